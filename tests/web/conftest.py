import shutil

import pytest

from tests.sandbox import need
from tests.web import sample
from tests.web.serving import CHROMIUM_FLAGS, KEY, elsewhere, served


@pytest.fixture
def api(repo):
    """A client that has the key of a server in `repo`."""
    with served(repo) as client:
        yield client


@pytest.fixture
def ids(repo):
    return sample.fill(repo)


@pytest.fixture
def site():
    with elsewhere() as other:
        yield other


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = need(shutil.which("chromium"), "install Chromium to test the pages")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)


@pytest.fixture
def page(browser, api):
    """Opened with the link. The test fails on any script error, broken policy, alert or request off this machine."""
    trouble = []

    def watch(opened):
        opened.on("pageerror", trouble.append)
        opened.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        opened.on(
            "console",
            lambda said: "Content Security Policy" in said.text and trouble.append(said.text),
        )

    with browser.new_context(base_url=str(api.base_url)) as context:
        own = ("http://127.0.0.1:", "http://localhost:")
        context.on(
            "request", lambda request: request.url.startswith(own) or trouble.append(request.url)
        )
        context.on("page", watch)
        opened = context.new_page()
        opened.goto(f"/?key={KEY}")
        yield opened
    assert trouble == []
