"""The manual's examples work, and show what they say."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
import reference
from support import BLOCK, CASES, CONFIG, ROOT, install_examples, server

from cbr import Schema

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
# A release's examples must run unchanged. A page whose examples are still the same runs once.
RELEASED = sorted((ROOT / "tests" / "released").glob("*/*.md"))
EXAMPLES = {tuple(blocks): page for page in [*PAGES, *RELEASED] if (blocks := BLOCK.findall(page.read_text()))}


@pytest.mark.parametrize("blocks", EXAMPLES, ids=[f"{page.parent.name}/{page.name}" for page in EXAMPLES.values()])
def test_examples(blocks, monkeypatch):
    install_examples(monkeypatch)
    for folder in (CASES, CONFIG):
        shutil.copytree(folder, folder.name)
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}", "no_proxy": "*"}
    with ExitStack() as servers:
        for kind, block in blocks:
            if kind == "python":
                exec(block, {"__name__": "example"})
            elif kind == "toml" and not block.startswith("# pyproject"):
                Path("example.toml").write_text(block)
                assert Schema.load("example.toml").fields
            url = ""
            for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
                command, *shown = step.splitlines()
                if command.startswith("cbr serve"):
                    url = servers.enter_context(server(*command.split()[2:-1]))
                    continue
                command = command.replace("http://127.0.0.1:8000", url)
                result = subprocess.run(command, shell=True, env=env, capture_output=True, text=True)
                assert result.returncode == 0, result.stderr
                assert [line for line in shown if line not in result.stdout + result.stderr] == [], result.stdout


def test_links_lead_somewhere():
    links = [page.parent / target for page in PAGES for target in re.findall(r"\]\(([^)#]+)", page.read_text())]
    assert links
    assert [link for link in links if not link.exists()] == []


@pytest.mark.parametrize("page", reference.PAGES, ids=lambda page: page.name)
def test_a_generated_page_is_current(page):
    assert page.read_text() == reference.PAGES[page](), "Run `make docs`."
