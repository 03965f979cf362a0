"""Seeded readings, and their statistics worked out without the client."""

import bisect
import datetime
import random
import statistics
import zoneinfo

import harness

ZONE_NAME = "Europe/Berlin"
ZONE = zoneinfo.ZoneInfo(ZONE_NAME)
DAY_S = 86400


def stddev(values):
    mean = statistics.fmean(values)
    return (sum((value - mean) ** 2 for value in values) / (len(values) - 1)) ** 0.5


STATS = {"count": len, "sum": sum, "mean": statistics.fmean, "min": min, "max": max,
         "first": lambda values: values[0], "last": lambda values: values[-1],
         "median": statistics.median, "stddev": stddev}


def at(text):
    """Unix seconds of a date or time in the zone."""
    return int(datetime.datetime.fromisoformat(text).replace(tzinfo=ZONE).timestamp())


def between(start, end):
    return "--from", start, "--to", end


def readings(start, end, step_s=1500):
    """Maps each time to its values by column."""
    draw = random.Random(start)
    return {t: {"bpm": draw.randrange(200, 720) / 4, "steps": draw.randrange(500)}
            for t in range(at(start) + 60, at(end), step_s)}


def text_of(points):
    return "time,bpm,steps\n" + "".join(
        f"{harness.rfc3339(t)},{row['bpm']},{row['steps']}\n" for t, row in points.items())


class TestCase(harness.TestCase):
    """`user` owns the stream s, which holds `points`; others know it as ann/s."""

    def setUp(self):
        super().setUp()
        self.points = {}

    def add(self, points, *args, writer=None):
        (writer or self.user).load("ann/s" if writer else "s", text_of(points), "--tz", ZONE_NAME,
                                   *args)
        self.points.update(points)

    def delete(self, start, end, writer=None):
        (writer or self.user).run("delete", "ann/s" if writer else "s", *between(start, end))
        gone = range(at(start), at(end))
        self.points = {t: row for t, row in self.points.items() if t not in gone}

    def grant(self, reader, *args, **keywords):
        return self.user.run("grant", "s", reader.id, *args, **keywords)

    def stranger(self):
        user = self.new_user()
        user.run("contact", "add", "ann", self.user.id)
        return user

    def reader(self, *args):
        user = self.stranger()
        self.grant(user, *args)
        return user

    def name_for(self, user):
        return "s" if user is self.user else "ann/s"

    def check(self, user, *args, span=None, buckets=None):
        """Queries, and compares every cell. The rows must cover the points of `span`."""
        rows = user.query(self.name_for(user), *args)
        self.assertTrue(rows)
        times = sorted(self.points)

        def within(start_s, end_s):
            return times[bisect.bisect_left(times, start_s):bisect.bisect_left(times, end_s)]

        seen = []
        for row in rows:
            # A total ends a nanosecond after its last point.
            end_s = harness.seconds_of(row["end"]) + ("." in row["end"])
            inside = within(harness.seconds_of(row["start"]), end_s)
            values = [self.points[t][row["column"]] for t in inside]
            seen += inside if row["column"] == rows[0]["column"] else []
            for stat in list(row)[4:]:
                if len(values) >= {"count": 0, "stddev": 2}.get(stat, 1):
                    self.assertNotEqual(row[stat], "", row)
                    self.assertAlmostEqual(float(row[stat]), STATS[stat](values), 6, row)
                elif stat != "sum":
                    self.assertEqual(row[stat], "", row)
        if span is not None:
            self.assert_same_list(seen, within(*map(at, span)))
        if buckets is not None:
            self.assertEqual(len({row["start"] for row in rows}), buckets)
        return rows

    def check_export(self, user, *args, span):
        rows = user.export(self.name_for(user), *args)
        wanted = range(*map(at, span))
        self.assert_same_list(
            [(harness.seconds_of(r["time"]), float(r["bpm"]), int(r["steps"])) for r in rows],
            [(t, r["bpm"], r["steps"]) for t, r in sorted(self.points.items()) if t in wanted])

    def refused(self, user, command, *args, code=harness.NOT_PERMITTED, saying=""):
        with self.subTest(command=command, args=args):
            done = user.run(command, self.name_for(user), *args, code=code)
            self.assertIn(saying, done.stderr)
            self.assertEqual(done.stdout, "")
