"""Using the page as a person does, in headless Chromium."""

import re
import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
needs_browser = pytest.mark.skipif(not CHROMIUM, reason="no Chromium on the PATH, so the page is not tested")
expect.set_options(timeout=30_000)


def says(page, text):
    expect(page.locator("main")).to_contain_text(text)


def press(page, key, then):
    page.keyboard.press(key)
    says(page, then)


def click(page, name, then):
    page.get_by_role("button", name=name).or_(page.get_by_role("link", name=name)).first.click()
    says(page, then)


def drop(page, path, then):
    page.get_by_role("link", name="Files", exact=True).click()
    page.get_by_label("Drop a file").set_input_files(path)
    says(page, then)


def downloaded(page, path):
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    download.value.save_as(path)
    return download.value.suggested_filename


def check_view(page):
    """What holds for every view: axe-core finds nothing serious, no flag is named, and it fits 320 px."""
    assert not re.search(r"--[a-z]|`cbr ", page.locator("main").inner_text())
    usual = page.viewport_size
    for size in ({"width": 320, "height": 640}, usual):
        page.set_viewport_size(size)
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]
        found = Axe().run(page).response["violations"]
        assert not [(own["id"], own["nodes"][0]["html"]) for own in found if own["impact"] in ("serious", "critical")]
