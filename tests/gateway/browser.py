"""Drives the dashboard in headless Chromium."""

import json
import os
import pathlib
import shutil
import tempfile
import unittest
import urllib.parse

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.common.by import By

import harness

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
         "--disable-background-networking", "--disable-component-update", "--disable-sync",
         "--disable-dev-shm-usage", "--no-proxy-server", "--window-size=1280,1000"]


class Browser:
    def __init__(self, directory):
        chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
        if not chromium or not driver:
            raise AssertionError("this test needs chromium and chromedriver on the PATH")
        options = webdriver.ChromeOptions()
        options.binary_location = chromium
        for flag in [*FLAGS, f"--user-data-dir={directory}/profile"]:
            options.add_argument(flag)
        if os.geteuid() == 0:
            options.add_argument("--no-sandbox")
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        # Chromium puts a socket in $TMPDIR, and Bazel's is too long a path for one.
        env = {**os.environ, "HOME": str(directory), "TMPDIR": "/tmp"}
        self.driver = webdriver.Chrome(service=Service(driver, env=env), options=options)
        self.downloads = pathlib.Path(directory, "downloads")
        self.driver.execute_cdp_cmd("Browser.setDownloadBehavior",
                                    {"behavior": "allow", "downloadPath": str(self.downloads)})
        self.driver.get("about:blank")
        self.requests()

    def quit(self):
        self.driver.quit()

    def open(self, url):
        self.driver.get("about:blank")
        self.driver.get(url)
        self.settle()

    def settle(self):
        """Waits until the page has an answer, or wants a token."""
        harness.wait_until(lambda: self.run(
            "return !document.querySelector('form[aria-busy=true]') &&"
            "document.querySelector('main[aria-busy=false], #login:not([hidden])')"), "the page")

    def wait_for(self, selector, text):
        """Waits until the page shows that by itself."""
        harness.wait_until(lambda: text in self.texts(selector), f"{text} in {selector}")

    @property
    def focus(self):
        return self.run("return document.activeElement.id")

    def download(self, ending):
        self.click(f"#download-{ending}")
        return harness.wait_until(lambda: next(self.downloads.glob(f"*.{ending}"), None), "a file")

    def pinch(self, start, end):
        """Two fingers about the middle, so far apart as fractions of the chart's width."""
        area = self.run("return document.querySelector('.u-over').getBoundingClientRect()")
        for kind, apart in (("touchStart", start), ("touchMove", (start + end) / 2),
                            ("touchMove", end), ("touchEnd", None)):
            self.driver.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [
                {"id": side + 1, "x": area["x"] + area["width"] * (1 + side * apart) / 2,
                 "y": area["y"] + 50} for side in (-1, 1) if apart]})
        self.settle()

    def run(self, script, *args):
        return self.driver.execute_script(script, *args)

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def text(self, selector):
        """What is visible of it."""
        return self.find(selector).text

    def texts(self, selector):
        return self.run("return [...document.querySelectorAll(arguments[0])]"
                        ".map(element => element.textContent)", selector)

    def click(self, selector):
        self.find(selector).click()
        self.settle()

    def press(self, selector, *keys):
        self.find(selector).send_keys(*keys)
        self.settle()

    def _pointer_at(self, actions, fraction):
        area = self.find(".u-over")
        return actions.move_to_element_with_offset(
            area, round((fraction - 0.5) * area.size["width"]), 0)

    def _actions(self):
        return webdriver.ActionChains(self.driver, duration=0)

    def hover(self, fraction):
        self._pointer_at(self._actions(), fraction).perform()

    def drag(self, start, end, holding=None):
        """From one fraction of the chart's width to another."""
        actions = self._actions().key_down(holding) if holding else self._actions()
        self._pointer_at(self._pointer_at(actions, start).click_and_hold(), end).release()
        (actions.key_up(holding) if holding else actions).perform()
        self.settle()

    def wheel(self, pixels):
        """At the middle of the chart."""
        origin = ScrollOrigin.from_element(self.find(".u-over"))
        self._actions().scroll_from_origin(origin, 0, pixels).perform()
        self.settle()

    @property
    def place(self):
        return dict(urllib.parse.parse_qsl(urllib.parse.urlsplit(self.driver.current_url).fragment))

    @property
    def range(self):
        place = self.place
        return int(place["from"]), int(place["to"])

    @property
    def totals(self):
        """With all their digits."""
        return self.run("return Object.fromEntries([...document.querySelectorAll('#totals dd')]"
                        ".filter(dd => dd.title).map(dd => [dd.id.slice(6), dd.title]))")

    @property
    def table(self):
        self.run("document.querySelector('#values').open = true")
        return harness.wait_until(lambda: self.run(
            "return [...document.querySelectorAll('tbody tr')]"
            ".map(row => [...row.cells].map(cell => cell.textContent))"), "the table")

    def ink(self, fraction):
        """How many pixels of the line's or the band's colour the canvas has at some x."""
        return self.run("""
            const canvas = document.querySelector('canvas');
            const area = document.querySelector('.u-over');
            const x = (area.offsetLeft + arguments[0] * area.clientWidth) * devicePixelRatio;
            const {data} = canvas.getContext('2d').getImageData(x, 0, 1, canvas.height);
            return data.filter((red, i) => i % 4 == 0 && data[i + 1] > red + 50).length;
            """, fraction)

    def record_labels(self):
        """From now on, `window.labels` has the texts of the canvas's latest drawing."""
        self.run("""
            const context = document.querySelector('canvas').getContext('2d');
            const {clearRect, fillText} = context;
            context.clearRect = (...a) => { window.labels = []; clearRect.apply(context, a); };
            context.fillText = (...a) => { labels.push(a[0]); fillText.apply(context, a); };""")

    def complaints(self):
        """The console's errors since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser")
                if entry["level"] == "SEVERE"]

    def requests(self):
        """The URLs that pages asked for since the last call."""
        events = (json.loads(entry["message"])["message"]
                  for entry in self.driver.get_log("performance"))
        return [event["params"]["request"]["url"] for event in events
                if event["method"] == "Network.requestWillBeSent"]


class PageTestCase(unittest.TestCase):
    """Requires that the page logs no error, and asks nothing of any other origin."""

    @classmethod
    def setUpClass(cls):
        if harness.SANITIZED:
            harness.skip("the page is the same in every build")
        scratch = tempfile.TemporaryDirectory(dir=os.environ.get("TEST_TMPDIR"))
        cls.addClassCleanup(scratch.cleanup)
        cls.page = Browser(scratch.name)
        cls.addClassCleanup(cls.page.quit)

    def setUp(self):
        super().setUp()
        self.origins = set()

    def tearDown(self):
        self.page.driver.get("about:blank")
        requests = self.page.requests()
        self.assertEqual(self.page.complaints(), [])
        self.assertEqual([url for url in requests
                          if url.startswith("http") and not url.startswith(tuple(self.origins))],
                         [])

    def open(self, gateway, stream=None, span=None, token=True, **more):
        self.origins.add(gateway.url + "/")
        fields = {"token": token and gateway.token, "stream": stream, **more,
                  **(dict(zip(("from", "to"), map(str, span))) if span else {})}
        self.page.open(gateway.url + "/#" + urllib.parse.urlencode(
            {name: value for name, value in fields.items() if value}))
        return self.page

    def expect_refusals(self, *statuses):
        """Chromium itself logs each reply that is not a success."""
        complaints = self.page.complaints()
        self.assertTrue(complaints)
        self.assertEqual([text for text in complaints
                          if not any(str(status) in text for status in statuses)], [])
