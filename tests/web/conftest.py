import os
import shutil

import pytest

from tests.sandbox import TOOLS, need
from tests.web import sample
from tests.web.serving import CHROMIUM_FLAGS, KEY, elsewhere, served
from tests.web.tabs import ChromiumTab, FirefoxTab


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


@pytest.fixture(scope="package")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = need(shutil.which("chromium"), "install Chromium to test the pages")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)


@pytest.fixture
def page(browser, api):
    """A page that was opened with the link.

    The test fails on any script error, broken policy, alert or request off this machine.
    """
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


@pytest.fixture(scope="package")
def firefox(tmp_path_factory):
    from selenium import webdriver

    program = need(shutil.which("firefox-esr") or shutil.which("firefox"), "install Firefox")
    search_path = f"{TOOLS / 'geckodriver/bin'}{os.pathsep}{os.environ['PATH']}"
    driver = need(shutil.which("geckodriver", path=search_path), "install geckodriver")
    options = webdriver.FirefoxOptions()
    options.binary_location = program
    options.add_argument("--headless")
    # A process for each site would take several times the memory and the time.
    options.set_preference("fission.autostart", False)
    options.set_preference("dom.ipc.processPrelaunch.enabled", False)
    environment = {"HOME": str(tmp_path_factory.mktemp("firefox")), "PATH": os.environ["PATH"]}
    with webdriver.Firefox(options, webdriver.FirefoxService(driver, env=environment)) as opened:
        yield opened


@pytest.fixture(params=["chromium", "firefox"])
def tab(request, api):
    """A tab of each browser in turn, opened with the link."""
    origin = str(api.base_url).rstrip("/")
    if request.param == "chromium":
        opened = ChromiumTab(request.getfixturevalue("page"), origin)
    else:
        opened = FirefoxTab(request.getfixturevalue("firefox"), origin)
        opened.resize(1280, 800)
        opened.open(f"/?key={KEY}")
    yield opened
    # Firefox keeps its one tab, and a later test's server may get the same port.
    opened.run("sessionStorage.clear()")
    opened.go("about:blank")
