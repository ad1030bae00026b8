"""Running the product as a user does."""

import csv
import json
import os
import re
import subprocess
import sys
import tomllib
import zipfile
from contextlib import contextmanager
from pathlib import Path

import openpyxl
import pytest
from click.testing import CliRunner

from cbr.cli import main

ROOT = Path(__file__).resolve().parents[1]
CASES, CONFIG = ROOT / "cases", ROOT / "config"
TYPED = CASES / "typed.csv"
SHARED = Path(os.environ.get("CBR_SHARED", ROOT.parent / "shared"))
CBR = [sys.executable, "-m", "cbr"]
BLOCK = re.compile(r"^```(console|python|toml)\n(.*?)^```", re.MULTILINE | re.DOTALL)
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the public suites are absent")


def invoke(*words, keys=None):
    return CliRunner().invoke(main, list(map(str, words)), input=keys, catch_exceptions=False, prog_name="cbr")


def cbr(*words, keys=None):
    result = invoke(*words, keys=keys)
    assert result.exit_code == 0, result.output
    return result


def as_json(*words):
    return json.loads(cbr(*words, "--json").stdout)


def refused(*words):
    """The message of a command that must fail and leave no new file."""
    before = set(Path().iterdir())
    result = invoke(*words)
    assert result.exit_code != 0, result.output
    assert set(Path().iterdir()) == before
    return result.stderr


def read_rows(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def write_rows(path, rows):
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(name for row in rows for name in row)))
        writer.writeheader()
        writer.writerows(rows)
    return path


def write_grid(path, rows):
    """Rows of cells, with no header of their own, as CSV or as a workbook."""
    if str(path).endswith(".xlsx"):
        return write_book(path, {"Sheet": rows})
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def write_book(path, sheets, *hidden):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def edit_part(path, part, change):
    """Give a workbook's part other XML, or make replacements in it."""
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    for old, new in ({parts[part].decode(): change} if isinstance(change, str) else change).items():
        parts[part] = parts[part].replace(old.encode(), new.encode())
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in parts.items():
            archive.writestr(name, data)
    return path


def corrected(source=TYPED, *flags):
    cbr("correct", "--input", source, "--output", "results.csv", *flags)
    return read_rows("results.csv")


def decide(decisions, name="decisions.csv"):
    write_rows(name, [{"address": text, "cbr_decision": said} for text, said in decisions.items()])
    return cbr("retain", "--input", name)


@contextmanager
def server(*flags):
    """A real `cbr serve` on loopback, and its address."""
    process = subprocess.Popen([*CBR, "serve", "--port", "0", *map(str, flags)], stderr=subprocess.PIPE, text=True)
    try:
        yield re.search(r"http://[^/]+", process.stderr.readline())[0]
    finally:
        process.terminate()
        log = process.communicate(timeout=60)[1]
    assert "Traceback" not in log, log


def listed(text):
    """A list in Connecticut, from `STREET LINE, CITY ZIP` entries. Each id is its entry without the ZIP."""
    entries = re.findall(r"\s*([^;\n]+), ([^;\n]+?)(?: (\d{5}))? *(?:;|$)", text, re.MULTILINE)
    return [
        {"id": f"{line}, {city}", "address": line, "city": city, "state": "CT", "zip": z} for line, city, z in entries
    ]


def install_examples(monkeypatch):
    """Install the package of docs/extending.md, for the processes that start from here on."""
    blocks = [block for _, block in BLOCK.findall((ROOT / "docs" / "extending.md").read_text())]
    module, project = (block for block in blocks if block.startswith("# "))
    (about := Path("site", "hardware-1.dist-info")).mkdir(parents=True)
    Path("site", "hardware.py").write_text(module)
    (about / "METADATA").write_text("Metadata-Version: 2.1\nName: hardware\nVersion: 1\n")
    groups = tomllib.loads(project)["project"]["entry-points"].items()
    lines = [line for group, points in groups for line in (f"[{group}]", *map(" = ".join, points.items()))]
    (about / "entry_points.txt").write_text("\n".join(lines))
    monkeypatch.setenv("PYTHONPATH", str(Path("site").resolve()))
