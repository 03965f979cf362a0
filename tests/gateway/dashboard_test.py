"""The dashboard's API, and its page in a real browser, against what the command line prints."""

import contextlib
import math
import os
import pathlib
import tempfile
import time
import unittest

from selenium.webdriver.common.keys import Keys

import rig
import harness
from browser import PageTestCase

S, HOUR, DAY = 10**9, 3600, 86400
START = harness.seconds_of("2024-01-01T00:00:00+01:00")
AMSTERDAM = ("--tz", "Europe/Amsterdam", "--window", "1h")
MARKUP = "<img src=x onerror=alert(1)>"
ALL_STATS = "count,sum,mean,min,max"

world = contextlib.ExitStack()


def ns(text):
    return harness.seconds_of(text) * S


def exact(time_ns):
    return f"{harness.rfc3339(time_ns // S)[:-1]}.{time_ns % S:09d}Z"


def hourly(days):
    return harness.csv_of((START + HOUR * i, i % 97 / 4) for i in range(24 * days))


def setUpModule():
    """Ann owns synthetic streams, and shares some of them with Bob in different ways."""
    global directory, server, ann, bob, anns, bobs
    directory = pathlib.Path(world.enter_context(
        tempfile.TemporaryDirectory(dir=os.environ.get("TEST_TMPDIR"))))
    unittest.addModuleCleanup(world.close)
    server = harness.Server(directory / "server")
    world.callback(server.stop)
    ann, bob = (harness.User(directory / name, server) for name in ("ann", "bob"))
    ann.run("contact", "add", "bob", bob.id)
    bob.run("contact", "add", "ann", ann.id)

    # Two years, without the days from 300 to 359.
    ann.load("heart", "time,bpm,steps\n" + "".join(
        f"{START + 1800 * i},{70 + 9 * math.sin(i / 7.64) + i % 13:.1f},{i % 50}\n"
        for i in range(731 * 48) if not 300 <= i // 48 < 360), *AMSTERDAM[:2], "--window", "1d")
    ann.run("grant", "heart", "bob", "--resolution", "1d", "--column", "bpm")
    ann.load("fast", "time,v\n" + "".join(
        f"{exact(-10**6 + 250 * i)},{2**62 + i}\n" for i in range(8000)))
    ann.load(MARKUP.replace(" ", "\\ ").replace("=", "\\="), f"time,{MARKUP}\n{START},1\n")
    ann.load("empty", hourly(1))
    ann.run("delete", "empty", "--from", "2023-01-01", "--to", "2025-01-01")

    for name in ("ranges", "mixed", "odd", "peaks", "old"):
        ann.load(name, hourly(100), *AMSTERDAM)
    for start, end in (("2024-01-10", "2024-01-20"), ("2024-02-10", "2024-02-20")):
        ann.run("grant", "ranges", "bob", "--from", start, "--to", end)
    ann.run("grant", "mixed", "bob", "--from", "2024-02-01", "--to", "2024-02-08")
    for stats in ("mean", "min,max"):
        ann.run("grant", "mixed", "bob", "--resolution", "1d", "--stats", stats)
    ann.run("grant", "odd", "bob", "--resolution", "7h")
    ann.run("grant", "peaks", "bob", "--resolution", "1w", "--stats", "max")
    age = int(time.time() - START) // DAY
    ann.run("retention", "old", "--points", f"{age - 70}d", "--windows", f"{age - 40}d")
    ann.run("decay", "old")

    today = int(time.time()) // DAY * DAY
    ann.load("live", harness.csv_of((today + DAY * i, i) for i in (*range(-9, -1), 2)))
    ann.run("grant", "live", "bob", "--resolution", "1d")
    ann.load("many", "".join(f"m,host=h{i:03d} v={i} {START * S}\n" for i in range(230)))

    anns = rig.Gateway(ann)
    world.callback(anns.stop)
    bobs = rig.Gateway(bob, token=None)
    world.callback(bobs.stop)


def series(gateway, stream, column="v", span=None, code=200, **parameters):
    if span:
        parameters.update({"from": span[0], "to": span[1]})
    return gateway.request("GET", "/dashboard/series", code=code, stream=stream, column=column,
                           **parameters).json


def between(span):
    return ("--from", exact(span[0]), "--to", exact(span[1])) if span else ()


def printed_totals(user, stream, column="v", span=None, stats=ALL_STATS):
    [row] = user.query(stream, "--column", column, "--stats", stats, *between(span))
    return {name: float(row[name]) for name in stats.split(",")}


def numbers(totals):
    return {name: float(totals[name]) for name in ALL_STATS.split(",") if name in totals}


def span_of(part):
    return int(part["from"]["ns"]), int(part["to"]["ns"])


class ApiTest(unittest.TestCase):
    def check_part(self, stream, part, column="v", stats=("mean", "min", "max")):
        """Compares its rows with those that the owner's command line prints."""
        rows = ann.query(stream, "--column", column, "--every", part["every"],
                         *between(span_of(part)))
        self.assertGreater(len(part["rows"]), 0)
        self.assertEqual(
            [(row["from"]["text"], *(float(row[key]) for key in ("value", "min", "max")
                                     if row[key] is not None)) for row in part["rows"]],
            [(row["start"], *(float(row[name]) for name in stats)) for row in rows if row["mean"]])

    def test_the_page_is_public_and_its_data_is_not(self):
        stranger = {"Authorization": None}
        page = anns.request("GET", "/", headers=stranger, code=200)
        self.assertIn("default-src 'none'; script-src 'self';",
                      page.headers["Content-Security-Policy"])
        anns.request("GET", "/assets/main.js", headers=stranger, code=200)
        anns.request("GET", "/assets/../BUILD", headers=stranger, code=404)
        for path in ("streams", "stream", "series"):
            anns.request("GET", f"/dashboard/{path}", headers=stranger, code=401, stream="heart")

    def test_buckets_follow_the_zoom_and_match_the_command_line(self):
        for end, buckets, every in (("2026-01-01", 200, "1w"), ("2025-01-01", 800, "1d"),
                                    ("2024-08-01", 1000, "1d"), ("2024-04-01", 200, "3h"),
                                    ("2024-03-25", 200, "2h")):
            span = ns("2024-03-13T10:20:30"), ns(end)
            with self.subTest(end=end):
                reply = series(anns, "heart", "bpm", span, buckets=buckets)
                [part] = reply["parts"]
                self.assertEqual(part["every"], every)
                self.check_part("heart", part, "bpm")
                self.assertEqual(numbers(reply["totals"]),
                                 printed_totals(ann, "heart", "bpm", span))

    def test_marks_stay_at_round_hours_when_the_clocks_change(self):
        reply = series(anns, "heart", "bpm", (ns("2024-03-30"), ns("2024-04-02")))
        self.assertEqual({tick["text"][11:16] for tick in reply["ticks"]},
                         {"00:00", "06:00", "12:00", "18:00"})

    def test_replies_are_bounded_for_any_range(self):
        least, most = -2**63, 2**63 - 1
        for gateway, stream, column in ((anns, "heart", "bpm"), (bobs, "ann/heart", "bpm"),
                                        (bobs, "ann/odd", "v"), (anns, "old", "v")):
            for span in ((least, most), (least, least + 1), (most - 1, most), (0, 1), None):
                for buckets in (16, 2000):
                    with self.subTest(stream=stream, span=span, buckets=buckets):
                        reply = series(gateway, stream, column, span, buckets=buckets)
                        self.assertLessEqual(sum(len(part["rows"]) for part in reply["parts"]),
                                             buckets + 2)
                        self.assertFalse([part for part in reply["parts"] if "problem" in part])
        for count, every in ((32, None), (33, "1us")):
            [part] = series(anns, "fast", span=(0, 250 * count), buckets=16)["parts"]
            self.assertEqual(part["every"], every)

    def test_bad_requests_name_their_cause(self):
        for parameters, code, cause in (
                ({"buckets": 2001}, 400, "16 to 2000"), ({"buckets": 0}, 400, "16 to 2000"),
                ({"from": "1.5"}, 400, "'from'"), ({"to": 2**63}, 400, "'to'"),
                ({"span": (5, 5)}, 400, "end after"), ({"column": "x"}, 400, "no column 'x'"),
                ({"stream": "hear"}, 404, "hear"), ({"stream": ""}, 400, "'stream'")):
            reply = series(anns, **{"stream": "heart", "column": "bpm", **parameters}, code=code)
            self.assertIn(cause, reply["error"])
        self.assertIn("not shared", series(bobs, "ann/heart", "steps", code=403)["error"])
        anns.request("GET", "/dashboard/streams", code=400, search="x" * 5000)

    def test_the_finest_grant_wins_in_each_stretch(self):
        reply = series(bobs, "ann/mixed", span=(ns("2024-01-29T07:00"), ns("2024-02-10T07:00")))
        before, week, after = reply["parts"]
        self.assertEqual([part["every"] for part in reply["parts"]], ["1d", None, "1d"])
        self.assertEqual(len(week["rows"]), 7 * 24)
        self.check_part("mixed", before)
        self.check_part("mixed", after)
        self.assertEqual(numbers(reply["totals"]),
                         printed_totals(ann, "mixed", span=span_of(reply["totals"])))

    def test_totals_leave_out_the_time_between_two_ranges(self):
        reply = series(bobs, "ann/ranges")
        one, other = (printed_totals(bob, "ann/ranges", span=span_of(part))
                      for part in reply["parts"])
        self.assertEqual(reply["totals"]["count"], "480")
        self.assertEqual(float(reply["totals"]["sum"]), one["sum"] + other["sum"])

    def test_a_resolution_need_not_divide_a_day(self):
        for day, buckets, every in ((3, 800, "7h"), (4, 800, "7h"), (5, 40, "28h")):
            reply = series(bobs, "ann/odd", span=(ns(f"2024-03-0{day}"), ns("2024-04-05")),
                           buckets=buckets)
            self.assertEqual(reply["parts"][0]["every"], every)
            self.assertEqual(sum(int(row["count"]) for row in reply["parts"][0]["rows"]),
                             int(reply["totals"]["count"]))
            self.assertEqual(numbers(reply["totals"]), printed_totals(
                ann, "odd", span=span_of(reply["totals"]), stats="count,sum,mean"))

    def test_without_the_mean_the_line_is_what_was_granted(self):
        reply = series(bobs, "ann/peaks")
        self.assertEqual((reply["line"], numbers(reply["totals"])), ("max", {"max": 24}))
        self.assertEqual({row["min"] for row in reply["parts"][0]["rows"]}, {None})

    def test_decay_leaves_days_and_then_windows(self):
        for day, floor in (("2024-01-10", "1d"), ("2024-02-25", "1h"), ("2024-04-01", None)):
            start = ns(day) + 600 * S
            reply = series(anns, "old", span=(start, start + HOUR * S))
            [part] = reply["parts"]
            self.assertEqual((part["floor"], part["every"]), (floor, floor))
            self.assertEqual(reply["atLimit"], floor is not None)
            self.assertEqual(numbers(reply["totals"]),
                             printed_totals(ann, "old", span=span_of(part)))
        self.assertEqual(numbers(series(anns, "old")["totals"]), printed_totals(ann, "old"))


class PageTest(PageTestCase):
    def check_totals(self, user, stream, column, stats=ALL_STATS):
        span = self.page.range if "from" in self.page.place else None
        self.assertEqual(numbers(self.page.totals),
                         printed_totals(user, stream, column, span, stats))

    def test_zooming_from_years_to_points(self):
        page = self.open(anns, "heart")
        self.assertEqual(page.place, {"stream": "heart", "column": "bpm"})
        self.assertRegex(page.text("#verdict"), r"Verified in [\d,]+ ms")
        self.assertEqual(page.texts(".key"), ["Mean per day", "Minimum to maximum"])
        self.check_totals(ann, "heart", "bpm")
        self.assertGreater(page.ink(0.2), 100)
        self.assertEqual(page.ink(330 / 731), 0)

        page.drag(0.6, 0.8)
        start, end = page.range
        self.assertAlmostEqual((start / S - START) / DAY, 0.6 * 731, delta=2)
        self.assertAlmostEqual((end / S - START) / DAY, 0.8 * 731, delta=2)
        self.check_totals(ann, "heart", "bpm")
        page.wheel(-960)
        self.assertAlmostEqual((end - start) / (page.range[1] - page.range[0]), 16, delta=0.1)
        page.drag(0.55, 0.45)
        self.assertEqual(page.texts(".key"), ["Single points"])
        points = harness.cells(ann.export("heart", *between(page.range)), "time", "bpm")
        self.assertEqual([(at, float(value)) for at, value in page.table],
                         [(at, float(value)) for at, value in points])
        page.hover(0.5)
        clock, value = page.texts(".tip strong")[0][-5:], page.texts(".tip span")[1]
        self.assertIn((clock, float(value)),
                      [(at[11:16], float(value)) for at, value in points[18:27]])

        before = page.range
        page.driver.refresh()
        page.settle()
        self.assertEqual(page.range, before)
        self.assertEqual(page.totals["count"], str(len(points)))

    def test_buttons_and_keys(self):
        page = self.open(anns, "heart")
        page.click("#preset-Week")
        self.assertEqual(page.text("#range"), "25 Dec 2025 – 31 Dec 2025")
        page.press("#end", Keys.ENTER)
        start, end = page.range
        week = 7 * DAY * S
        self.assertEqual((end - start, end), (week, (START + 731 * DAY) * S))
        page.record_labels()
        page.click("#earlier")
        self.assertEqual(page.range, (start - week // 2, end - week // 2))
        self.assertEqual(page.run("return labels")[:3], ["22 Dec", "2025", "23 Dec"])
        page.press("#chart", "+")
        self.assertEqual(page.range, (start - week // 4, end - week * 3 // 4))
        page.press("#chart", Keys.RIGHT)
        self.assertEqual(page.range, (start, end - week // 2))
        page.drag(0.25, 0.75, holding=Keys.SHIFT)
        self.assertAlmostEqual(page.range[0], start - week // 4, delta=week // 100)
        page.click("#back")
        harness.wait_until(lambda: page.range == (start, end - week // 2), "the view before")
        page.press("#column", "steps")
        self.check_totals(ann, "heart", "steps")
        page.press("#chart", "0")
        self.assertEqual(page.place, {"stream": "heart", "column": "steps"})

    def test_nanoseconds_before_1970_and_long_integers(self):
        page = self.open(anns, "fast")
        self.assertIn("31 Dec 1969, 23:59:59.999", page.text("#range"))
        page.drag(0.24, 0.26)
        page.drag(0.4, 0.6)
        points = harness.cells(ann.export("fast", *between(page.range)), "time", "v")
        self.assertEqual(page.table, [list(point) for point in points])
        self.assertEqual(page.text("#total-max"), f"{int(points[-1][1]):,}")

        # Here a double's step is 256 ns.
        start = (START + 1800) * S
        page = self.open(anns, "heart", (start - 7, start + 9))
        page.click("#zoom-in")
        self.assertEqual((page.range, page.totals["count"]), ((start - 3, start + 5), "1"))

    def test_a_reader_of_daily_means(self):
        page = self.open(bobs, "ann/heart")
        self.assertEqual(page.texts(".key"), ["Mean per day"])
        self.assertEqual(page.texts("option:disabled"), ["steps (not shared)"])
        self.assertEqual(page.text("#total-max"), "Not shared")
        self.check_totals(bob, "ann/heart", "bpm", "count,sum,mean")
        self.assertEqual(page.texts("#grants strong"), ["ann", "You", "The server"])
        page.drag(0.1, 0.12)
        page.drag(0.5, 0.52)
        self.assertIn("The zoom stops here. You were granted one figure per day",
                      page.text("#notes"))
        stopped = page.range
        self.assertEqual(stopped[1] - stopped[0], 4 * DAY * S)
        page.wheel(-240)
        page.click("#zoom-in")
        self.assertEqual(page.range, stopped)
        days = {row["start"]: row["mean"] for row in bob.query("ann/heart", "--every", "1d")}
        self.assertEqual([float(row[1]) for row in page.table],
                         [float(days[row[0]]) for row in page.table])
        self.assertLess(page.ink(0.5), 40)

    def test_it_says_why_something_is_missing(self):
        page = self.open(bobs, "ann/ranges")
        self.assertEqual(page.texts(".shade"), ["Not shared with you"])
        self.assertEqual((page.ink(0.5), page.totals["count"]), (0, "480"))
        page = self.open(bobs, "ann/live")
        self.assertIn("not yet published", page.text("#notes"))
        self.assertEqual((page.totals["count"], page.totals["sum"]), ("8", "-44"))
        page.record_labels()
        page.drag(0.8, 0.95)
        self.assertIn("12:00", page.run("return labels"))
        page = self.open(anns, "old", (ns("2024-01-10"), ns("2024-01-11")))
        self.assertIn("The zoom stops here. Older points have decayed", page.text("#notes"))
        self.assertEqual(self.open(anns, "empty").text("#empty-title"), "No data yet")

    def test_searching_and_names_that_look_like_markup(self):
        page = self.open(anns, "heart")
        harness.wait_until(lambda: "Showing 200 of 240" in page.text("#matches"), "the list")
        self.assertIn("bob", page.texts("#grants strong"))
        page.press("#search", "H229 many")
        harness.wait_until(lambda: page.texts("nav a") == ["many.m,host=h229"], "the search")
        page.click("nav a")
        self.assertEqual(page.totals["mean"], "229")
        page.press("#search", Keys.BACKSPACE * 9, "onerror", Keys.ENTER)
        harness.wait_until(lambda: page.texts("#column option") == [MARKUP], "the stream")
        self.assertEqual(page.text("#name"), MARKUP)
        self.assertEqual(page.texts("img[src=x]"), [])

    def test_a_late_reply_does_not_replace_a_newer_one(self):
        page = self.open(anns, "heart")
        page.run("""
            const real = fetch;
            window.fetch = async (url) => {
                window.fetch = real;
                const token = sessionStorage.getItem('timecrypt-token');
                const reply = await real(url, {headers: {Authorization: `Bearer ${token}`}});
                const body = await reply.json();
                await new Promise(resolve => window.release = resolve);
                return {ok: true, json: async () => body};
            };""")
        page.find("#preset-Year").click()
        harness.wait_until(lambda: page.run("return !!window.release"), "the first reply")
        page.click("#preset-Day")
        page.run("release(); return new Promise(resolve => setTimeout(resolve))")
        self.assertEqual(page.totals["count"], "48")

    def test_a_phone(self):
        self.page.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": False})
        self.addCleanup(self.page.driver.execute_cdp_cmd,
                        "Emulation.clearDeviceMetricsOverride", {})
        page = self.open(anns, "heart")
        self.assertLessEqual(page.run("return document.documentElement.scrollWidth"), 360)
        self.assertLess(page.run("return chart.getBoundingClientRect().bottom"), 740)
        page.click("#preset-Month")
        page.pinch(0.6, 0.3)
        wide = page.range
        self.assertAlmostEqual((wide[1] - wide[0]) / (30 * DAY * S), 2, delta=0.1)
        page.pinch(0.2, 0.8)
        self.assertAlmostEqual((wide[1] - wide[0]) / (page.range[1] - page.range[0]), 4, delta=0.2)
        page.click("#browse")
        page.click("[data-stream=fast] a")
        self.assertEqual((page.text("#name"), page.text("#streams")), ("fast", ""))

    def test_from_no_token_and_no_streams_to_a_server_that_lies(self):
        own = harness.Server(directory / "other")
        self.addCleanup(own.stop)
        user = harness.User(directory / "eve", own)
        gateway = rig.Gateway(user)
        self.addCleanup(gateway.stop)
        page = self.open(gateway, token=False)
        page.press("#token", "wrong", Keys.ENTER)
        self.assertIn("did not accept", page.text("#login-error"))
        self.expect_refusals(401)
        page.press("#token", gateway.token, Keys.ENTER)
        self.assertEqual(page.text("#empty-title"), "No streams yet")
        self.assertIn(user.id, page.texts("#empty code"))

        user.load("s", hourly(10), "--window", "1h")
        page.wait_for("#total-count", "240")
        # A gateway that has never reached its server gives up sooner.
        gateway.stop()
        own.stop()
        page.click("#zoom-in")
        self.assertEqual(page.text("#problem-title"), "The gateway does not answer")
        self.assertNotIn("Error", page.text("#problem"))
        gateway.start()
        page.wait_for("#problem-title", "The server is unreachable")

        liar = harness.Server(directory / "other", args=["flip", "sum", "0"], address=own.address,
                              binary=harness.built("tests/support/lying_server"))
        self.addCleanup(liar.stop)
        page.wait_for("#problem-title", "Verification failed")
        page.click("#problem.alarm #retry")
        self.assertEqual(page.focus, "retry")
        for selector in ("canvas", "#totals", "#verdict", "#values"):
            self.assertFalse(page.find(selector).is_displayed(), selector)
        self.expect_refusals("ERR_CONNECTION_REFUSED", 503, 502)
        gateway.stop()


if __name__ == "__main__":
    harness.main()
