"""The dashboard as people use it: totals that they can trust, comparing, following and saving."""

import csv
import datetime
import random
import zoneinfo

from selenium.webdriver.common.keys import Keys

import rig
import harness
from browser import PageTestCase

S, HOUR, DAY = 10**9, 3600, 86400
ZONE = zoneinfo.ZoneInfo("Europe/Amsterdam")
START = harness.seconds_of("2024-01-01T00:00:00+01:00")


def load(user, name, days=366, columns="v", value=lambda i: i % 97 / 4):
    user.load(name, f"time,{columns}\n" + "".join(
        f"{START + HOUR * i},{value(i)}\n" for i in range(24 * days)),
        "--tz", ZONE.key, "--window", "1h")


def day(number):
    return str(datetime.date(2024, 1, 1) + datetime.timedelta(number))


class Setting:
    """The user owns streams, and knows the reader as bob, who knows them as ann."""

    def add_reader(self):
        reader = self.new_user()
        self.user.run("contact", "add", "bob", reader.id)
        reader.run("contact", "add", "ann", self.user.id)
        return reader

    def assert_totals(self, got, user, stream, *span):
        names = [name for name in ("count", "sum", "mean", "min", "max") if got.get(name)]
        [row] = user.query(stream, "--stats", ",".join(names), *span)
        self.assertEqual({name: float(got[name]) for name in names},
                         {name: float(row[name]) for name in names})


class TotalsTest(Setting, rig.TestCase):
    def series(self, gateway, stream, **parameters):
        return gateway.request("GET", "/dashboard/series", code=200, stream=stream, column="v",
                               **parameters).json

    def test_they_are_the_command_line_s_for_random_grants_and_ranges(self):
        choose, bob = random.Random(21), self.add_reader()
        gateway, compared = self.new_gateway(user=bob), 0
        for number in range(10):
            name = f"s{number}"
            load(self.user, name)
            for _ in range(choose.randint(1, 3)):
                kind = choose.choice([None, None, "1d", "1w", "1mo", "1mo"])
                ends = sorted(choose.sample(range(12), 2))
                span = ([f"2024-{end + 1:02d}-01" for end in ends] if kind == "1mo"
                        else [day(28 * end) for end in ends] if kind == "1w"
                        else [day(28 * end + choose.randrange(20)) for end in ends])
                self.user.run("grant", name, "bob", "--from", span[0], "--to", span[1],
                              *(["--resolution", kind] if kind else []))
            for _ in range(8):
                ends = sorted(choose.sample(range(366 * 24), 2))
                view = dict(zip(("from", "to"), ((START + HOUR * end) * S for end in ends)))
                totals = self.series(gateway, f"ann/{name}", **view)["totals"]
                span = ("--from", totals["from"]["text"], "--to", totals["to"]["text"])
                with self.subTest(name=name, span=span):
                    if totals["from"] == totals["to"]:
                        self.assertIsNone(totals["count"])
                    elif totals["hasGaps"]:
                        bob.run("query", f"ann/{name}", "--stats", "count", *span,
                                code=harness.NOT_PERMITTED)
                    else:
                        self.assert_totals(totals, bob, f"ann/{name}", *span)
                        compared += 1
        self.assertGreater(compared, 40)

    def test_a_week_of_points_takes_nothing_from_its_month(self):
        bob = self.add_reader()
        load(self.user, "s")
        self.user.run("grant", "s", "bob", "--resolution", "1mo")
        self.user.run("grant", "s", "bob", "--from", "2024-03-11", "--to", "2024-03-18")
        gateway = self.new_gateway(user=bob)
        reply = self.series(gateway, "ann/s", start="2024-01-01", end="2024-12-01")
        self.assert_totals(reply["totals"], bob, "ann/s", "--to", "2024-12-01")
        self.assertEqual([(part["from"]["text"][5:10], part["floor"]) for part in reply["parts"]],
                         [("01-01", "1mo"), ("03-11", None), ("03-18", "1mo")])

    def test_unpublished_buckets_and_a_reader_of_the_increase(self):
        bob, today = self.add_reader(), int(datetime.datetime.now().timestamp()) // DAY * DAY
        self.user.load("s", harness.csv_of((today + DAY * i, 20 + i) for i in (*range(-9, -1), 3)))
        self.user.run("grant", "s", "bob", "--resolution", "1d")
        load(self.user, "meter", 10, value=lambda i: 2 * i)
        self.user.run("grant", "meter", "bob", "--resolution", "1d", "--stats", "increase")
        gateway = self.new_gateway(user=bob)
        totals = self.series(gateway, "ann/s", **{"from": (today + DAY) * S,
                                                  "to": (today + 5 * DAY) * S})["totals"]
        self.assertEqual((totals["sum"], totals["count"]), (None, None))
        self.assertEqual(self.series(gateway, "ann/meter")["totals"]["increase"],
                         bob.query("ann/meter", "--stats", "increase")[0]["increase"])

    def test_searching(self):
        for name in ("Été", "wx,city=A\\ B", "wx2", "newx"):
            load(self.user, name, 1)
        gateway = self.new_gateway()
        for words, found in [("été", ["Été"]), ("ETE", ["Été"]), ("wx*", ["wx,city=A\\ B", "wx2"]),
                             ("*x*2", ["wx2"]), ("b city=a", ["wx,city=A\\ B"]), ("x*", [])]:
            listed = gateway.request("GET", "/dashboard/streams", code=200, search=words).json
            self.assertEqual(harness.cells(listed["streams"], "name"), found, words)


class PageTest(Setting, PageTestCase, rig.TestCase):
    def type_dates(self, start, end):
        self.page.press("#start", Keys.CONTROL + "a" + Keys.NULL, start)
        self.page.press("#end", Keys.CONTROL + "a" + Keys.NULL, end, Keys.ENTER)

    def heading_as_flags(self):
        first, _, last = self.page.text("#range").partition(" – ")
        last = last or first
        last = last if len(last) > 5 else f"{first.split(',')[0]}, {last}"
        ends = [datetime.datetime.strptime(end, "%d %b %Y, %H:%M" if "," in end else "%d %b %Y")
                for end in (first, last)]
        ends[1] += datetime.timedelta("," not in last)
        return "--from", ends[0].isoformat(), "--to", ends[1].isoformat()

    def test_the_heading_says_what_the_totals_cover(self):
        choose, bob = random.Random(7), self.add_reader()
        load(self.user, "s", 400)
        self.user.run("grant", "s", "bob", "--resolution", "1mo")
        self.user.run("grant", "s", "bob", "--from", "2024-03-11", "--to", "2024-03-18")
        for user, name in ((self.user, "s"), (bob, "ann/s")):
            page = self.open(self.new_gateway(user=user), name, **{"from": START * S,
                                                                   "to": (START + 300 * DAY) * S})
            for _ in range(4):
                self.assert_totals(page.totals, user, name, *self.heading_as_flags())
                left = choose.uniform(0.05, 0.4)
                page.drag(left, left + 0.3)
            if user is self.user:
                for preset in ("Year", "Week", "Day", "All"):
                    page.click(f"#preset-{preset}")
                    self.assert_totals(page.totals, user, name, *self.heading_as_flags())

    def test_typed_dates_and_a_repeated_hour(self):
        load(self.user, "s")
        page = self.open(self.new_gateway(), "s")
        self.type_dates("2024-02-01", "2024-02-29")
        self.assertEqual((page.text("#range"), page.totals["count"]),
                         ("1 Feb 2024 – 29 Feb 2024", str(29 * 24)))
        self.type_dates("2024-02-01", "2024-02-30")
        self.assertIn("2024-02-30", page.text("#dates-error"))
        self.expect_refusals(400)
        self.type_dates("2024-10-27 01:00", "2024-10-27 03:00")
        for fraction, text in ((1 / 3, "02:00 (+02:00)"), (2 / 3, "02:00 (+01:00)")):
            page.hover(fraction)
            self.assertEqual(page.text(".tip strong"), f"27 Oct 2024, {text}")

    def test_comparing_and_saving(self):
        for name, days in (("in", 10), ("\\=out<b>", 20)):
            load(self.user, name, days, "hum,temp", lambda i: f"{40 + i % 9} %,{days + i % 5} °C")
        page = self.open(self.new_gateway(), "in", column="temp")
        self.type_dates("2024-01-03", "2024-01-04")
        before = page.range
        page.click("[data-stream*=out] a")
        self.assertEqual((page.place["column"], page.range, page.totals["min"]),
                         ("temp", before, "20"))
        page.click("[data-stream=in] button")
        page.press("#another", "hum")
        names = ["=out<b> · temp", "in · temp", "=out<b> · hum"]
        self.assertEqual((page.texts("#totals h2"), page.texts("#units span")),
                         (names, ["°C", "%"]))
        page.hover(0.5)
        self.assertEqual(page.texts(".tip .key"), names)

        with page.download("csv").open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.DictReader(file))
        self.assertEqual(rows[0]["stream"], "'=out<b>")
        self.assertEqual(
            harness.cells(rows[48:96], "start", "value", "unit"),
            [(row["time"], row["temp"], "°C")
             for row in self.user.export("in", "--from", "2024-01-03", "--to", "2024-01-05")])
        saved, figures = page.download("html"), page.texts("#totals dd")
        page.click("#preset-All")
        self.assertEqual(page.text("#range"), "1 Jan 2024 – 20 Jan 2024")
        page.click("#totals button")
        self.assertEqual(page.texts("#totals h2"), names[1:])

        self.assertNotRegex(saved.read_text(), f"<script|<b>|{rig.TOKEN}|tc1")
        page.driver.get(saved.as_uri())
        self.assertEqual((page.texts("#totals dd"), len(page.texts("tbody tr"))), (figures, 3 * 48))
        self.assertGreater(page.run("return document.querySelector('img').naturalWidth"), 500)

    def test_new_points_and_an_outage(self):
        load(self.user, "s", 2, "a,b", lambda i: "1,2")
        gateway = self.new_gateway()
        page = self.open(gateway, "s")
        page.click("#preset-Hour")
        self.user.load("s", f"time,a,b\n{START + 3 * DAY},5,6\n")
        page.click("#refresh")
        self.assertEqual(page.totals["max"], "5")
        page.click("#live")
        self.user.load("s", f"time,a,b\n{START + 3 * DAY + 60},7,8\n")
        page.wait_for("#total-max", "7")
        page.click("#live")

        self.server.stop()
        page.find("#column").send_keys("b")
        self.assertFalse(page.find("#totals").is_displayed())
        page.wait_for("#problem-title", "The server is unreachable")
        self.assertNotIn("no answer within", page.text("#problem"))  # as after the long timeout
        page.find("#retry").click()
        self.server.start()
        page.wait_for("#total-max", "8")
        page.settle()
        self.assertEqual(page.focus, "chart")
        self.expect_refusals(503)

    def test_a_skip_link_and_a_bookmark_from_before_a_contact(self):
        reader = self.new_user()
        load(self.user, "s", 2)
        self.user.run("grant", "s", reader.id)
        gateway = self.new_gateway(user=reader)
        page = self.open(gateway, f"{self.user.id}/s")
        page.press("body", Keys.TAB)
        page.driver.switch_to.active_element.send_keys(Keys.ENTER)
        self.assertEqual(page.focus, "chart")
        reader.run("contact", "add", "ann", self.user.id)
        for name in (f"{self.user.id}/s", "ann/s"):
            self.assertEqual(self.open(gateway, name).totals["count"], "48")
            self.assertEqual(page.place["stream"], "ann/s")


if __name__ == "__main__":
    harness.main()
