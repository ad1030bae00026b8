"""What Windows does differently, as far as it can be played on any system."""

import errno
import io
import mimetypes
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path, PureWindowsPath

import click
import pytest
from fastapi.testclient import TestClient
from support import CBR, TYPED, invoke, refused

from cbr.files.outputs import replacing
from cbr.store.database import sqlite_uri
from cbr.web.access import AccessRules
from cbr.web.app import create_app


def test_a_unc_path_has_no_host_in_its_uri(town):
    assert sqlite_uri(PureWindowsPath(r"\\server\share\a b.db")) == "file:////server/share/a%20b.db"
    assert sqlite_uri(PureWindowsPath(r"C:\data\x.db")) == "file:///C:/data/x.db"
    if sys.platform != "win32":
        # Here, two slashes before a path mean the same as one.
        with closing(sqlite3.connect(sqlite_uri(PureWindowsPath(f"/{town}")) + "?mode=ro", uri=True)) as base:
            assert base.execute("SELECT count(*) FROM cases").fetchone() == (74,)


def test_scripts_are_served_as_scripts(town):
    mimetypes.add_type("text/plain", ".js")
    client = TestClient(create_app(Path(town), AccessRules()), base_url="http://127.0.0.1")
    assert client.get("/static/main.js").headers["content-type"].startswith("text/javascript")


def test_a_console_that_lacks_a_letter(town):
    ran = subprocess.run(
        [*CBR, "correct", "105 Junīper Ave Apt Ł"], capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    )
    assert (ran.returncode, ran.stderr) == (0, b"")
    assert b"\\u0141" in ran.stdout


def gone(*_, **__):
    raise OSError(errno.EINVAL, "Invalid argument")


def test_a_closed_pipe_ends_quietly(town, monkeypatch):
    monkeypatch.setattr(click, "secho", gone)
    assert (result := invoke("correct", "105 Juniper Ave")).exit_code == 1 and not result.stderr
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(type("Pipe", (io.BytesIO,), {"write": gone})()))
    with pytest.raises(BrokenPipeError), replacing(Path("-")) as file:
        file.write(b"row")


@pytest.mark.parametrize("command", ["correct", "review"])
def test_an_output_that_excel_holds_is_refused_before_the_work(town, monkeypatch, command):
    Path("out.xlsx").write_bytes(b"hers")
    usual = Path.open

    def locked(path, mode="r", *more, **named):
        if path.name == "out.xlsx" and mode == "r+b":
            raise PermissionError(errno.EACCES, "Permission denied")
        return usual(path, mode, *more, **named)

    monkeypatch.setattr(Path, "open", locked)
    message = refused(command, "--input", TYPED, "--output", "out.xlsx")
    assert message.startswith("Error: Cannot write out.xlsx: it is open in another program")


def test_a_temporary_file_that_stays_does_not_hide_the_error(town, monkeypatch):
    def held(*_, **__):
        raise PermissionError(errno.EACCES, "The file is in use")

    Path("typed.csv").write_text("address,note\n2 N Main St," + "x" * 40_000)
    with monkeypatch.context() as patch:
        patch.setattr(os, "unlink", held)
        assert "does not fit in Excel" in invoke("correct", "--input", "typed.csv", "--output", "out.xlsx").stderr
