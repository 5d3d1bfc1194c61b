"""One way to drive a tab of Chromium or of Firefox, with real clicks and keys.

Playwright drives only its own build of Firefox, so Debian's is driven through geckodriver.
"""

import json
import time

PATIENCE = 30


class Tab:
    """A subclass supplies `go`, `run`, `click_at`, `type`, `press`, `back` and `resize`."""

    def open(self, address):
        self.go(self.origin + address)
        self.wait_for_page()

    def wait_for_page(self):
        self.wait(
            "document.readyState === 'complete' && 'ready' in document.documentElement.dataset"
        )

    def reload(self):
        self.run("(window.isOld = true, location.reload())")
        self.wait("!window.isOld")
        self.wait_for_page()

    def wait(self, expression):
        """Returns the expression's value, once that is true."""
        deadline = time.monotonic() + PATIENCE
        while True:
            try:
                value = self.run(expression)
            except Exception as error:
                # The page may be just loading.
                value, cause = None, error
            else:
                cause = None
            if value:
                return value
            if time.monotonic() > deadline:
                shown = self.run("document.querySelector('main').innerText")
                raise AssertionError(f"never true: {expression}\n{cause}\n{shown}")
            time.sleep(0.05)

    def find(self, selector, text=""):
        """Returns JavaScript for the first visible match that holds the text."""
        matches = f"[...document.querySelectorAll({json.dumps(selector)})]"
        holds = f"one.textContent.includes({json.dumps(text)})"
        return f"{matches}.find((one) => one.checkVisibility() && {holds})"

    def expect(self, selector, text=""):
        self.wait(f"!!{self.find(selector, text)}")

    def count(self, selector):
        return self.run(f"document.querySelectorAll({json.dumps(selector)}).length")

    def read(self, selector, property="value"):
        self.expect(selector)
        return self.run(f"{self.find(selector)}.{property}")

    def locate(self, selector, text=""):
        self.wait_for_page()
        return self.wait(f"""((one) => {{
            one?.scrollIntoView({{block: "nearest"}});
            const box = one?.getClientRects()[0];
            return box && [Math.round(box.x + box.width / 2), Math.round(box.y + box.height / 2)];
        }})({self.find(selector, text)})""")

    def click(self, selector, text=""):
        self.click_at(*self.locate(selector, text))

    def fill(self, selector, text):
        self.click(selector)
        self.run("document.activeElement.select()")
        self.type(text)


class ChromiumTab(Tab):
    def __init__(self, page, origin):
        self.page = page
        self.origin = origin
        self.go = page.goto
        self.run = page.evaluate
        self.click_at = page.mouse.click
        self.type = page.keyboard.type
        self.press = page.keyboard.press
        self.back = page.go_back

    def resize(self, width, height):
        self.page.set_viewport_size({"width": width, "height": height})


class FirefoxTab(Tab):
    def __init__(self, driver, origin):
        self.driver = driver
        self.origin = origin
        self.go = driver.get
        self.back = driver.back
        self.resize = driver.set_window_size

    def run(self, expression):
        return self.driver.execute_script(f"return {expression}")

    def click_at(self, x, y):
        actions = self._start_actions()
        actions.w3c_actions.pointer_action.move_to_location(x, y).click()
        actions.perform()

    def type(self, text):
        from selenium.webdriver import Keys

        self._start_actions().send_keys(text.replace("\n", Keys.RETURN)).perform()

    def press(self, key):
        from selenium.webdriver import Keys

        if key == "Control+Enter":
            actions = self._start_actions().key_down(Keys.CONTROL).send_keys(Keys.RETURN)
            actions.key_up(Keys.CONTROL).perform()
        else:
            self.type({"Enter": "\n", "Escape": Keys.ESCAPE}.get(key, key))

    def _start_actions(self):
        from selenium.webdriver import ActionChains

        return ActionChains(self.driver, duration=0)
