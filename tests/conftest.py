import shutil
import signal

import pytest
from hypothesis import HealthCheck, Phase, settings
from support import CASES, CONFIG, cbr

from cbr.address import Corrector

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=25,
    phases=[Phase.explicit, Phase.generate],
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
# A run in the background ignores Ctrl-C, and the commands that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bases")
    cbr("import", CASES / "town.csv", "--db", folder / "town.db")
    for name in ("flats", "jobs"):
        cbr("import", CASES / f"{name}.csv", "--db", folder / f"{name}.db", "--schema", CONFIG / f"{name}.toml")
    return folder


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("CBR_DB", raising=False)


@pytest.fixture
def town(originals, tmp_path):
    """The sample town as cases.db, the default base."""
    return shutil.copy(originals / "town.db", tmp_path / "cases.db")


@pytest.fixture
def flats(originals, tmp_path):
    return shutil.copy(originals / "flats.db", tmp_path / "cases.db")


@pytest.fixture
def jobs(originals, tmp_path):
    return shutil.copy(originals / "jobs.db", tmp_path / "cases.db")


@pytest.fixture(scope="session")
def corrector(originals):
    """Shared, so only for reading."""
    with Corrector.open(originals / "town.db") as opened:
        yield opened
