"""Sharing from the dashboard: its routes and their guards, and the page."""

import urllib.parse

from selenium.webdriver.common.keys import Keys

import rig
import harness
from browser import PageTestCase

S, HOUR, DAY = 10**9, 3600, 86400
START = harness.seconds_of("2024-01-01")
FORM = {"Content-Type": "application/x-www-form-urlencoded"}


class Setting(rig.TestCase):
    """The user owns the stream s, and the reader knows them as ann."""

    def setUp(self):
        super().setUp()
        self.user.load("s", "time,a,b\n" + "".join(
            f"{START + 600 * i},{i % 7},1\n" for i in range(100 * 144)), "--window", "1d")
        self.reader = self.new_user()
        self.reader.run("contact", "add", "ann", self.user.id)
        self.gateway = self.new_gateway()

    def grants(self, pattern="s"):
        return harness.cells(self.user.rows("grants", pattern), "allows")


class RouteTest(Setting):
    def post(self, path, code=200, headers=None, **fields):
        return self.gateway.request("POST", f"/dashboard/{path}", urllib.parse.urlencode(fields),
                                    {**FORM, **(headers or {})}, code)

    def test_only_the_gateway_s_own_token_from_its_own_origin(self):
        self.user.run("grant", "s", self.reader.id, "--private")
        before, stranger = self.grants(), self.new_user().id
        tokens = [self.user.run("gateway-token", "create", flag[2:], flag, "*").stdout.strip()
                  for flag in ("--read", "--write")]
        refusals = [(401, {"Authorization": None}), (403, {"Origin": "http://example.org"}),
                    (403, {"Sec-Fetch-Site": "cross-site"}), (403, {"Host": "example.org"}),
                    *((403, {"Authorization": f"Bearer {token}"}) for token in tokens)]
        for code, headers in refusals:
            self.post("grant", code, headers, stream="s", reader=stranger)
            self.post("revoke", code, headers, stream="s", reader=self.reader.id)
            self.post("contact", code, headers, name="eve", id=stranger)
            self.post("group", code, headers, name="eves")
            for path in ("people", "grants"):
                self.gateway.request("GET", f"/dashboard/{path}", headers=headers, code=code)
        self.gateway.request("GET", "/dashboard/grant", code=405, stream="s", reader=stranger)
        self.assertEqual((self.grants(), self.user.rows("contact", "list")), (before, []))
        self.assertNotIn(self.reader.id.encode(), self.gateway.request(
            "GET", "/dashboard/stream", headers=refusals[4][1], code=200, stream="s").body)

    def test_a_preview_changes_nothing_and_says_what_the_grant_then_does(self):
        self.gateway.write("".join(f"m,n={n} x=1,y=2 {(START + HOUR * i) * S}\n"
                                   for n in range(20) for i in range(3)))
        warned = False
        for stream, fields in [
                ("s", {"from": (START + HOUR) * S, "to": (START + 5 * DAY + HOUR) * S}),
                ("s", {"from": (START + 9 * DAY) * S, "private": 1, "expires": "2200-01-01"}),
                ("s", {"resolution": "1w", "column": "b", "stat": "max"}),
                ("db.m,n=1", {}), ("db.m,n=2", {"resolution": "1d", "column": "y"})]:
            before = self.grants(stream)
            fields.update(stream=stream, reader=self.reader.id)
            preview = self.post("grant", preview=1, **fields).json
            self.assertEqual(self.grants(stream), before)
            self.assertEqual(self.post("grant", **fields).json, preview)
            self.assertIn(preview["disclosure"].split(".\n")[0], self.grants(stream))
            warned |= "gap" in preview["warnings"]
        self.assertTrue(warned)
        self.assertIn("from 2024-01-02T00:00:00Z until 2024-01-06T00:00:00Z", self.grants()[0])

    def test_bad_requests_name_their_cause(self):
        for path, cause, fields in [
                ("grant", "'reader'", {"stream": "s"}),
                ("grant", "nobody", {"stream": "s", "reader": "nobody"}),
                ("grant", "no whole window", {"stream": "s", "reader": self.reader.id, "from": 1,
                                              "to": 2, "preview": 1}),
                ("revoke", "'stream'", {"reader": self.reader.id}),
                ("revoke", "no grant", {"stream": "s", "reader": self.reader.id}),
                ("contact", "'id'", {"name": "bob"}), ("group", "'name'", {})]:
            self.assertIn(cause, self.post(path, 400, **fields).error)

    def test_everything_that_a_reader_has_is_listed_and_can_be_revoked(self):
        self.gateway.write("".join(f"m,n={n} x=1 {START * S}\n" for n in range(30)))
        other = self.new_user().id
        self.user.run("grant", "db.*", self.reader.id, "--future")
        self.user.run("grant", "s", other)
        listed = self.gateway.request("GET", "/dashboard/grants", code=200).json
        self.assertEqual([(one["reader"], one["count"], len(one["streams"]))
                          for one in listed["grants"]], [(self.reader.id, 30, 20), (other, 1, 1)])
        self.assertEqual(harness.cells(listed["rules"], "pattern"), ["db.*"])
        self.post("revoke", reader=self.reader.id, everything=1)
        self.assertEqual(harness.cells(self.user.rows("grants", "*"), "reader"), [other])
        self.assertEqual(self.reader.streams(), [])


class PageTest(PageTestCase, Setting):
    def confirm(self, selector):
        self.page.click(selector)
        self.page.click("#confirm")

    def test_sharing_the_view_and_revoking_it(self):
        page = self.open(self.gateway, sharing=1)
        self.assertEqual(page.text("#own-id code"), self.user.id)
        page.press("#new-contact [name=name]", "bob")
        page.press("#new-contact [name=id]", self.reader.id, Keys.ENTER)
        self.assertEqual(page.texts("#contacts strong"), ["bob"])

        self.open(self.gateway, "s", (START * S, (START + 98 * DAY) * S))
        page.click("#share")
        page.press("[name=expires]", "After a week")
        page.press("[name=reader]", "bob", Keys.ENTER)
        self.assertRegex(page.text("#confirm-text"), "^Count, sum, mean of 'a' per 3 hours, from "
                         "1 Jan 2024 until 8 Apr 2024, 00:00, expiring at .*, in private")
        self.assertEqual(self.grants(), [])
        page.click("#confirm")
        self.assertEqual(page.texts("#grants strong"), ["You", "bob", "The server"])
        self.assertEqual(len(self.reader.query("ann/s", "--every", "1d")), 98)
        self.reader.run("export", "ann/s", code=harness.NOT_PERMITTED)

        page.click("#open-sharing")
        self.assertEqual(page.texts("#readers h3, #readers a"), ["bob", "s"])
        self.confirm("#readers .tag button")
        self.assertIn("Nobody but you", page.text("#readers"))
        self.assertEqual(self.reader.streams(), [])

    def test_a_group(self):
        self.user.run("contact", "add", "bob", self.reader.id)
        page = self.open(self.gateway, sharing=1)
        page.press("#new-group input", "doctors", Keys.ENTER)
        page.press("#groups input", "bob", Keys.ENTER)
        page.click("#confirm")
        self.open(self.gateway, "s")
        page.click("#share")
        page.press("[name=resolution]", "Every point")
        page.press("[name=reader]", "doctors", Keys.ENTER)
        page.click("#confirm")
        self.assertEqual(len(self.reader.export("ann/s")), 100 * 144)
        page.click("#open-sharing")
        self.confirm("#groups .tag button")
        self.assertIn("No members yet", page.text("#groups"))
        self.assertEqual(self.reader.streams(), [])

    def test_changes_from_the_command_line_show_at_the_next_zoom(self):
        page = self.open(self.gateway, "s")
        self.user.run("grant", "s", self.reader.id)
        page.click("#zoom-in")
        self.assertIn(self.reader.id, page.texts("#grants strong"))

        self.open(self.new_gateway(user=self.reader), "ann/s")
        self.assertFalse(page.find("#share").is_displayed())
        self.user.run("revoke", "s", self.reader.id)
        page.click("#zoom-in")
        self.assertEqual(page.text("#problem-title"), "This is no longer shared with you")
        self.assertFalse(page.find("#access").is_displayed())
        self.expect_refusals(404)


if __name__ == "__main__":
    harness.main()
