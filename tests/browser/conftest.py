import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.npm import npm_file
from tests.support.site import PASSWORD, running_site

expect.set_options(timeout=45_000)


# For one module at a time: while Playwright's event loop runs, Django refuses to touch the database.
@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        executable = shutil.which("chromium") or shutil.which("google-chrome")
        yield playwright.chromium.launch(executable_path=executable, args=["--disable-gpu"])


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with running_site(tmp_path_factory.mktemp("site")) as running:
        yield running


@pytest.fixture(scope="module")
def api(site):
    with site.administrator() as client:
        yield client


@pytest.fixture
def new_page(browser, site):
    """Each page is another person's browser. A script error, or a request to another site, fails the test."""
    contexts, faults = [], []

    def open_page(**options):
        context = browser.new_context(base_url=site.url, **{"viewport": {"width": 1360, "height": 850}, **options})
        contexts.append(context)
        context.on("weberror", lambda error: faults.append(error.error.stack))
        context.on("console", lambda note: "Content Security Policy" in note.text and faults.append(note.text))
        context.on("request", lambda sent: sent.url.startswith((site.url, "blob:")) or faults.append(sent.url))
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def signed_in(api, new_page):
    def open_page(**options):
        page = new_page(**options)
        page.goto("/sign-in/")
        page.get_by_label("Username").fill("admin")
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Sign in").click()
        page.wait_for_url("/")
        return page

    return open_page


@pytest.fixture(scope="session")
def violations(pytestconfig):
    """What axe finds serious or critical on a page."""

    def audit(page):
        if not page.evaluate("'axe' in window"):
            page.evaluate(npm_file(pytestconfig, "axe-core@4.14.1", "axe.min.js") + ";0")
        found = page.evaluate("axe.run({resultTypes: ['violations']}).then(result => result.violations)")
        grave = (each for each in found if each["impact"] in ("serious", "critical"))
        return [f"{page.url} {each['id']}: {node['html'][:160]}" for each in grave for node in each["nodes"][:3]]

    return audit


@pytest.fixture
def shoot(violations):
    """Set SCREENSHOTS to a folder to look at the pages that the tests pass through, and AXE to audit them too."""

    def screenshot(page, name):
        if os.environ.get("AXE"):
            assert not violations(page), name
        if folder := os.environ.get("SCREENSHOTS"):
            page.wait_for_timeout(1200)
            page.screenshot(path=Path(folder, f"{name}.png"), full_page=True)

    return screenshot
