"""Retention and decay: what goes, what stays, and what can still be changed."""

import random
import re
import time

import harness
import readings
from harness import FAILURE, USAGE, cells, seconds_of
from readings import DAY_S, at, between

# The retention ends in the gaps between these, whatever the time of day.
OLD = ("2024-01-01", "2024-02-10")
MIDDLE = ("2024-02-14", "2024-04-10")
NEW = ("2024-04-14", "2024-06-01")
EVER = ("2000-01-01", "2100-01-01")
EXACT = ("--stats", "count,sum,mean,min,max,first,last,stddev")


def since(date):
    return f"{int(time.time() - at(date)) // DAY_S}d"


class DecayTestCase(readings.TestCase):
    def decay(self, points="2024-04-12", windows="2024-02-12"):
        self.user.run("retention", "s", "--points", since(points),
                      "--windows", since(windows) if windows else "forever")
        return self.user.run("decay", "s").stdout

    def too_fine(self, user, *args):
        self.refused(user, *args, code=FAILURE, saying="decayed")


class DecayTest(DecayTestCase):
    def setUp(self):
        super().setUp()
        self.add({t: row for span in (OLD, MIDDLE, NEW)
                  for t, row in readings.readings(*span).items()}, "--window", "1h")

    def test_points_go_and_then_windows(self):
        self.assertIn("nothing is due", self.user.run("decay", "s").stdout)
        args = ("s", "--every", "1d", "--stats", "increase,time_mean")
        before = self.user.query(*args)
        self.assertIn("points before 2024-04-10T00:00:00+02:00\n", self.decay(windows=None))
        self.check(self.user, "--every", "1h", *EXACT, span=EVER)
        self.too_fine(self.user, "query", "--every", "30m")
        self.too_fine(self.user, "query", "--stats", "median")
        self.too_fine(self.user, "export", *between(*MIDDLE))
        told = self.decay()
        self.assertIn("windows before 2024-02-10T00:00:00+01:00", told)
        self.server.restart()
        self.assertEqual(self.user.run("decay").stdout, told)
        self.too_fine(self.user, "query", "--every", "1h")
        self.too_fine(self.user, "query", "--from", "2024-01-05T12:00:00")
        self.too_fine(self.user, "query", "--every", "1d", "--tz", "UTC")
        self.check(self.user, *EXACT, span=EVER)
        for every in ("1d", "1w", "1mo", "1y"):
            self.check(self.user, "--every", every, *EXACT, span=EVER)
        self.assertEqual(self.user.query(*args), before)
        self.check(self.user, "--every", "1h", *between(*MIDDLE), span=MIDDLE)
        self.check(self.user, "--stats", "median", "--from", NEW[0], span=NEW)
        self.check_export(self.user, "--from", MIDDLE[1], span=NEW)
        self.user.run("retention", "s", "--points", "forever", "--windows", "forever")
        self.too_fine(self.user, "export", *between(*OLD))

    def test_decayed_time_cannot_be_changed(self):
        self.decay()
        for day in ("2023-06-01", "2024-01-05", "2024-02-12", "2024-04-09"):
            text = readings.text_of({**readings.readings("2024-06-01", "2024-06-03"),
                                     at(day): {"bpm": 1, "steps": 1}})
            self.assertIn("decayed", self.user.load("s", text, code=USAGE).stderr)
        for span in (("2024-01-05", "2024-01-06"), ("2024-03-05T00:30:00", "2024-05-01")):
            self.refused(self.user, "delete", *between(*span), code=USAGE, saying="decayed")
        self.check(self.user, "--every", "1d", *EXACT, span=EVER)
        monthly = self.reader("--resolution", "1mo")
        self.add(readings.readings("2024-04-10", "2024-04-16"))
        self.delete("2024-04-20T00:30:00", "2024-04-22")
        for user in (self.user, monthly):
            self.check(user, "--every", "1mo", span=EVER)

    def test_a_refused_import_writes_to_no_stream(self):
        self.user.load("t", "m,k=b v=1 1704500000000000000\n")
        self.user.run("retention", "t.m,k=b", "--points", "1d")
        self.user.run("decay", "t.*")
        self.user.load("t", "m,k=a v=1 1704500000000000000\nm,k=b v=2 1704500000000000000\n",
                       code=USAGE)
        self.assertEqual(self.user.streams(), ["s", "t.m,k=b"])

    def test_whole_months_and_the_stream_can_be_deleted(self):
        monthly = self.reader("--resolution", "1mo")
        self.decay()
        for span in (("2024-03-01", "2024-04-01"), ("2024-01-01", "2024-02-01"),
                     ("2024-02-01", "2024-05-01")):
            self.delete(*span)
            self.check(self.user, "--every", "1d", *EXACT, span=EVER)
            self.check(self.user, span=EVER)
            self.check(monthly, "--every", "1mo", span=EVER)
        self.user.run("delete", "s", "--all")
        self.points = {}
        self.add(readings.readings(*OLD))
        self.check_export(self.user, span=EVER)

    def test_each_kind_of_reader(self):
        span = ("2024-01-10", "2024-05-10")
        ranged, writer = self.reader(*between(*span)), self.reader("--write")
        early = self.reader(*between("2024-01-10", "2024-01-20"))
        hourly, weekly = (self.reader("--resolution", length) for length in ("1h", "1w"))
        self.decay()
        self.user.run("revoke", "s", self.reader().id)
        self.check(early, *EXACT, span=("2024-01-10", "2024-01-20"))
        for args in ((), ("--every", "1d"), ("--every", "1mo")):
            self.check(ranged, *args, *EXACT, span=span)
            self.check(writer, *args, *EXACT, span=EVER)
        self.too_fine(ranged, "query", "--every", "1h")
        self.too_fine(early, "export", "--from", "2024-01-10")
        self.refused(early, "query", *between(*OLD))
        self.refused(weekly, "query", "--every", "1d")
        self.check_export(ranged, "--from", NEW[0], span=(NEW[0], span[1]))
        self.check(hourly, "--every", "1h", span=EVER)
        self.check(self.user, "--every", "1h", "--stats", "mean", span=EVER)
        self.check(weekly, "--every", "1w", span=EVER)
        self.refused(ranged, "decay")

    def test_a_range_that_starts_within_a_decayed_day(self):
        reader = self.reader("--from", "2024-01-10T12:00:00")
        self.decay()
        self.too_fine(reader, "query")
        self.check(reader, "--from", "2024-01-11", span=("2024-01-11", EVER[1]))

    def test_resolutions_granted_afterwards(self):
        self.decay()
        for length in ("1d", "1w", "1mo"):
            self.check(self.reader("--resolution", length), "--every", length, span=EVER)
        for length, span in (("1h", (MIDDLE[0], EVER[1])), ("30m", NEW)):
            reader = self.stranger()
            self.assertIn("Because of decay", self.grant(reader, "--resolution", length).stdout)
            self.check(reader, "--every", length, span=span)
            self.check(reader, span=span)
            self.refused(reader, "query", *between(*OLD), saying=f"{length}, from 2024-0")
            self.refused(self.user, "grant", reader.id, "--resolution", length,
                         *between("2024-01-01", "2024-02-01"), code=FAILURE, saying="decayed")

    def test_bad_retention(self):
        for args in (("--points", "2y", "--windows", "1y"), ("--points", "soon"),
                     ("--points", "0d"), ("--points", "forever", "--windows", "1y")):
            self.refused(self.user, "retention", *args, code=USAGE)
        self.assertIn("points for ever", self.user.run("retention", "s").stdout)


class MisalignedTest(DecayTestCase):
    def test_windows_that_cut_days_across_daylight_saving(self):
        self.add(readings.readings("2024-03-01", "2024-05-01"), "--window", "7h")
        weekly = self.reader("--resolution", "1w")
        for points, windows in (("2024-03-30", None), ("2024-04-01", "2024-03-20"),
                                ("2024-04-09", "2024-04-01"), ("2024-04-16", "2024-04-16")):
            self.decay(points, windows)
            refusal = self.user.load("s", "time,bpm\n2024-03-02,1\n", code=USAGE).stderr
            border_s = seconds_of(re.search(r"before (\S+) has", refusal)[1])
            self.add({border_s + 1: {"bpm": 1, "steps": 1}})
            self.check(self.user, *EXACT, span=EVER)
            for every in ("1d", "1w", "1mo"):
                self.check(self.user, "--every", every, *EXACT, span=EVER)
            self.check(weekly, "--every", "1w", span=EVER)
        self.check(self.reader("--resolution", "1d"), "--every", "1d", span=EVER)

    def test_everything_decays(self):
        self.add(readings.readings("2024-03-25", "2024-04-03"), "--window", "7h")
        self.decay("2024-06-01", "2024-06-01")
        self.check(self.user, *EXACT, span=EVER)
        self.check(self.reader("--resolution", "1w"), span=EVER)
        self.add(readings.readings("2024-07-01", "2024-07-03"))
        self.check(self.user, "--every", "1d", *EXACT, span=EVER)


class SpaceTest(DecayTestCase):
    def stored_bytes(self):
        self.server.stop()
        size = sum(path.stat().st_size for path in self.server.data.rglob("*") if path.is_file())
        self.server.start()
        return size

    def test_disk_space_comes_back(self):
        draw, rows, start_s = random.Random(1), 250_000, at(OLD[0])
        line = ",".join(["%d"] * 9) + "\n"
        self.user.load("s", "time,a,b,c,d,e,f,g,h\n" + "".join(
            line % (start_s + i, *[draw.getrandbits(40) for _ in range(8)]) for i in range(rows)))
        before, full = self.user.query("s", "--every", "1d"), self.stored_bytes()
        self.assertGreater(full, rows * 8 * 5)
        self.decay(windows=None)
        self.assertLess(self.stored_bytes(), full / 4)
        self.assertEqual(self.user.query("s", "--every", "1d"), before)
        self.assertEqual(cells(self.user.query("s"), "count"), [str(rows)] * 8)


class ManyStreamsTest(harness.TestCase):
    def load(self, count):
        """Each stream gets 20 old points and 20 new ones."""
        rng = random.Random(count)
        times = [seconds_of(day) + 3600 * i for day in (OLD[0], NEW[0]) for i in range(20)]
        self.user.load("m", "time,n,v\n" + "".join(
            f"{t},{n},{rng.random()}\n" for n in range(count) for t in times),
            "--tag", "n", "--window", "1h")

    def written_bytes(self):
        with open(f"/proc/{self.server.process.pid}/io", encoding="ascii") as counters:
            return int(re.search(r"wchar: (\d+)", counters.read())[1])

    def test_a_pattern_sets_the_policy_of_your_own_matching_streams(self):
        self.load(3)
        self.user.load("other", "time,v\n2024-01-01,1\n")
        friend = self.new_user()
        friend.load("m,n=0", "time,v\n2024-01-01,1\n")
        friend.run("grant", "m,n=0", self.user.id, "--write")

        def policies():
            return re.findall(r"^(\S+) keeps points for (\w+)",
                              self.user.run("retention", "*").stdout, re.MULTILINE)

        told = self.user.run("retention", "*m*", "--points", "9d", "--dry-run").stdout
        self.assertEqual(told.count("would get"), 3)
        self.assertEqual({kept for _, kept in policies()}, {"ever"})
        for _ in range(2):
            self.user.run("retention", "*m*", "--points", "9d")
            self.assertEqual(policies(), [*((f"m,n={n}", "9d") for n in range(3)),
                                          ("other", "ever")])
        self.assertIn("none of your streams", self.user.run(
            "retention", "x*", "--points", "9d", code=harness.NOT_PERMITTED).stderr)

    def test_decay_writes_less_than_three_times_what_the_load_did(self):
        began = self.written_bytes()
        self.load(100)
        loaded = self.written_bytes() - began
        self.user.run("retention", "m*", "--points", since("2024-04-12"))
        began = self.written_bytes()
        told = self.user.run("decay").stdout
        self.assertLess(self.written_bytes() - began, 3 * loaded)
        self.assertEqual(re.findall(r"^(\S+): gone are the points", told, re.MULTILINE),
                         self.user.streams("m*"))
        self.assertEqual(cells(self.user.query("m*", "--stats", "count"), "count"), ["40"] * 100)
        self.assertEqual(len(self.user.export("m,n=57")), 20)


if __name__ == "__main__":
    harness.main()
