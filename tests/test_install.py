"""What an installed copy offers."""

import ast
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from support import ROOT, cbr, refused


def test_the_wheel_runs_the_demo_away_from_the_checkout():
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", Path.cwd()]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(Path().glob("*.whl"))) as wheel:
        wheel.extractall("site")
    assert all(Path("site/cbr", name).exists() for name in ("py.typed", "web/static/index.html"))
    script = "import cbr.cli; print(cbr.__file__); cbr.cli.main(['demo'])"
    printed = subprocess.check_output(
        [sys.executable, "-c", script], env=os.environ | {"PYTHONPATH": "site"}, text=True
    )
    assert printed.startswith(str(Path("site").resolve()))
    assert "is corrected to 748 Heron Point Rd" in printed and "Ward 2" in printed


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "cbr", "--help"]
    imported = {
        line.split()[-1] for line in subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    }
    assert "click" in imported
    assert imported.isdisjoint(["numpy", "polars", "sqlmodel", "pydantic", "rich"])


def test_version_and_completion():
    assert cbr("--version").stdout.startswith("cbr, version")
    env = os.environ | {"_CBR_COMPLETE": "bash_complete", "COMP_WORDS": "cbr cor", "COMP_CWORD": "1"}
    assert b"correct" in subprocess.check_output([Path(sys.executable).with_name("cbr")], env=env)


@pytest.mark.parametrize(
    ("module", "words", "extra"),
    [
        ("fastapi", ["serve"], "web"),
        ("matplotlib", ["evaluate", "--report", "out.html"], "plot"),
        ("distributed", ["correct", "-i", "in.csv", "-o", "out.csv", "--scheduler", "127.0.0.1:1"], "dask"),
    ],
)
def test_a_missing_extra_is_named(town, monkeypatch, module, words, extra):
    monkeypatch.setitem(sys.modules, module, None)
    assert f'pip install ".[{extra}]"' in refused(*words)


def test_no_module_uses_another_packages_private_names():
    def private(name):
        return (
            name.startswith("_") and not name.endswith("__") and name not in ("_asdict", "_fields", "_replace", "_exit")
        )

    defined, used = {}, set()
    for path in (ROOT / "cbr").rglob("*.py"):
        package = path.relative_to(ROOT / "cbr").parts[0]
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom):
                used |= {(package, f"import {alias.name}") for alias in node.names if private(alias.name)}
            elif isinstance(node, ast.FunctionDef):
                defined.setdefault(package, set()).add(node.name)
            elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
                defined.setdefault(package, set()).add(node.attr)
            elif isinstance(node, ast.Attribute) and private(node.attr) and ast.unparse(node.value) != "self":
                used.add((package, node.attr))
    assert {(package, name) for package, name in used if name not in defined.get(package, ())} == set()
