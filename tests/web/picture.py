"""Takes docs/images/web.png, of the sample project: `python -m tests.web.picture`."""

import shutil

from playwright.sync_api import expect, sync_playwright

from benchmarks.harness import sandbox
from tests.sandbox import PROJECT
from tests.web import sample
from tests.web.serving import CHROMIUM_FLAGS, KEY, served


def main():
    with sandbox() as box, sync_playwright() as playwright:
        repo = box.init("checkout")
        ids = sample.fill(repo)
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=CHROMIUM_FLAGS
        )
        with served(repo) as api:
            page = browser.new_page(
                viewport={"width": 1320, "height": 900}, device_scale_factor=1.25
            )
            page.goto(str(api.base_url.join(f"/memories/{ids['charge']}?key={KEY}")))
            expect(page.locator("#stale-count")).to_have_text("2", timeout=30_000)
            page.screenshot(path=PROJECT / "docs/images/web.png")


if __name__ == "__main__":
    main()
