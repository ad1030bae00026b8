"""The files of `cases/` and `config/`: inside the package in a wheel, beside it in a checkout."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).parent
_ROOT = _PACKAGE / "_bundled" if (_PACKAGE / "_bundled").is_dir() else _PACKAGE.parent
CASES = _ROOT / "cases"
CONFIG = _ROOT / "config"


@cache
def settings(name: str) -> dict[str, Any]:
    """Return the bundled file `config/NAME.toml`."""
    return tomllib.loads((CONFIG / f"{name}.toml").read_text(encoding="utf-8"))
