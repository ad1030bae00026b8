import pytest
from browsing import CHROMIUM
from playwright.sync_api import sync_playwright


@pytest.fixture
def page():
    """A tab. `page.context.new_page()` opens another."""
    flags = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=flags, chromium_sandbox=False)
        tabs, faults = browser.new_context(), []
        tabs.on("weberror", lambda error: faults.append(error.error))
        tabs.on("request", lambda request: request.url.startswith("http://127.0.0.1") or faults.append(request.url))
        yield tabs.new_page()
        browser.close()
    assert not faults
