"""query --group-by, --profile, and the times of the first and the last point."""

import collections
import datetime
import random
import statistics
import zoneinfo

import harness

ZONE = zoneinfo.ZoneInfo("Europe/Zurich")
START = 1709251200  # 2024-03-01, and the data crosses a change of clocks
PARTS = {"hour": lambda time: time.hour, "weekday": lambda time: time.isoweekday(),
         "month": lambda time: time.month}


class PoolingTest(harness.TestCase):
    def setUp(self):
        super().setUp()
        draw = random.Random(8)
        self.points = {tags: [(START + at, draw.randrange(100))
                              for at in sorted(draw.sample(range(50 * 86400), 900))]
                       for tags in [",n=1,room=a", ",n=2,room=b\\ c", ",n=3,room=a", ",myroom=a"]}
        self.user.load("s", "".join(f"m{tags} v={value}i {at}\n" for tags, points in
                                    self.points.items() for at, value in points),
                       "--precision", "s", "--tz", "Europe/Zurich")

    def test_streams_are_pooled_by_a_label(self):
        rows = self.user.query("s.*", "--group-by", "room", "--stats",
                               "sum,median,first_time,last_time")
        self.assertEqual([row["stream"] for row in rows], ["room=", "room=a", "room=b\\ c"])
        for row, members in zip(rows, [[3], [0, 2], [1]]):
            times, values = zip(*(point for i in members for point in [*self.points.values()][i]))
            self.assertEqual(
                [int(row["sum"]), float(row["median"]), harness.seconds_of(row["first_time"]),
                 harness.seconds_of(row["last_time"])],
                [sum(values), statistics.median(values), min(times), max(times)])
        months = self.user.query("s.*", "--group-by", "room", "--every", "1mo", "--stats", "count")
        self.assertEqual([sum(int(row["count"]) for row in months[at:at + 2]) for at in (0, 2, 4)],
                         [900, 1800, 900])

    def test_a_profile_pools_by_local_time(self):
        for profile, part_of in PARTS.items():
            parts = collections.defaultdict(list)
            for at, value in sum(self.points.values(), []):
                parts[part_of(datetime.datetime.fromtimestamp(at, ZONE))].append(value)
            rows = self.user.query("s.*", "--combine", "--profile", profile, "--stats",
                                   "count,sum,median")
            self.assertEqual(len(rows), {"hour": 24, "weekday": 7, "month": 12}[profile])
            self.assertEqual({int(row[profile]): (int(row["sum"]), float(row["median"]))
                              for row in rows if row["count"] != "0"},
                             {part: (sum(values), statistics.median(values))
                              for part, values in parts.items()})

    def test_a_reader_of_days_has_weekdays_and_no_hours(self):
        reader, name = self.new_user(), "s.m,myroom=a"
        self.user.run("grant", name, reader.id, "--resolution", "1d")
        asked = "--profile", "weekday", "--stats", "mean"
        self.assertEqual([row["mean"] for row in reader.query(f"{self.user.id}/{name}", *asked)],
                         [row["mean"] for row in self.user.query(name, *asked)])
        reader.run("query", f"{self.user.id}/{name}", "--profile", "hour", code=3)
        for flags in [(*asked, "--every", "1d"), ("--group-by", "room", "--combine"),
                      ("--plot", "--stats", "last_time")]:
            self.user.run("query", name, *flags, code=2)


if __name__ == "__main__":
    harness.main()
