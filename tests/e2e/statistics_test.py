"""Quantiles, lines, histograms, counters, filling and pooling, checked against fractions."""

import bisect
import collections
import csv
import math
import random
from fractions import Fraction

import harness
from harness import NOT_PERMITTED, USAGE, cells, csv_of, data_file, rfc3339, seconds_of

HOUR, DAY = 3600, 86400
START = seconds_of("2024-03-01")
EVERY_S = {"7m": 420, "1h": HOUR, "5h": 5 * HOUR, "1d": DAY, "1w": 7 * DAY, "1000h": 1000 * HOUR}

PLAIN = "count,sum,mean,min,max,first,last,variance,stddev,variance_pop,stddev_pop"
QUANTILES = "p0,p7,p29,median,p95,p99.9,p100"
LINE = "slope,intercept"
RUNNING = "time_mean,increase"
ALL = ",".join([PLAIN, QUANTILES, LINE, RUNNING])


def quantile(ordered, name):
    position = (len(ordered) - 1) * Fraction("50" if name == "median" else name[1:]) / 100
    below, above = ordered[math.floor(position)], ordered[math.ceil(position)]
    return below + (above - below) * (position % 1)


def dot(pairs):
    """The exact sum of products, without reducing a fraction at every step."""
    by_denominator = collections.Counter()
    for a, b in pairs:
        by_denominator[a.denominator * b.denominator] += a.numerator * b.numerator
    return sum(Fraction(top, bottom) for bottom, top in by_denominator.items())


def within(points, start, end):
    return points[bisect.bisect_left(points, (start,)):bisect.bisect_left(points, (end,))]


def steps(points, start, end):
    """The pairs of consecutive points that touch a range."""
    near = points[max(bisect.bisect_left(points, (start,)) - 1, 0):
                  bisect.bisect_left(points, (end,)) + 1]
    return zip(near, near[1:])


def running(streams, start, end):
    holds, rises = [], []
    for points in streams:
        for (t0, v0), (t1, v1) in steps(points, start, end):
            holds.append((max(min(t1, end) - max(t0, start), 0), v0))
            if start <= t1 < end:
                reset = 10 * abs(v1) < 9 * abs(v0)
                rises += [(1, v1), (0 if reset else -1, v0)]
    covered = sum(held for held, _ in holds)
    return {"time_mean": dot(holds) / covered if covered else None,
            "increase": dot(rises) if any(within(p, start, end) for p in streams) else None}


def line(points, start):
    mean_t = Fraction(sum(t for t, _ in points), len(points))
    spread = sum(t * t for t, _ in points) - mean_t * mean_t * len(points)
    if spread == 0:
        return {}
    total = dot((1, v) for _, v in points)
    slope = (dot(points) - mean_t * total) / spread
    return {"slope": slope, "intercept": total / len(points) + slope * (start - mean_t)}


def expected(streams, start, end):
    """The statistics that are defined for some lists of (Unix seconds, fraction), pooled."""
    points = sorted((p for s in streams for p in within(s, start, end)), key=lambda p: p[0])
    values = sorted((v for _, v in points), key=float)
    n, total = len(values), dot((1, v) for v in values)
    known = {"count": n, **running(streams, start, end)}
    if n > 0:
        spread = dot(zip(values, values)) - total * total / n
        known.update(line(points, start), sum=total, mean=total / n, min=values[0], max=values[-1],
                     first=max(v for t, v in points if t == points[0][0]),
                     last=max(v for t, v in points if t == points[-1][0]),
                     variance_pop=spread / n, stddev_pop=math.sqrt(spread / n))
        known.update({name: quantile(values, name) for name in QUANTILES.split(",")})
    if n > 1:
        known.update(variance=spread / (n - 1), stddev=math.sqrt(spread / (n - 1)))
    return known


def ends(row):
    return seconds_of(row["start"]), seconds_of(row["end"])


def between(start, end, every=None):
    return ["--from", rfc3339(start), "--to", rfc3339(end), *(["--every", every] if every else [])]


def counter(rng, count, start=START):
    """Irregular readings with long gaps, repeats, small falls and resets."""
    points, t, cents = [], start, 50000
    for _ in range(count):
        t += rng.randrange(DAY, 3 * DAY) if rng.random() < 0.01 else rng.randrange(1, 1500)
        cents = rng.choices([cents + rng.randrange(900), cents, cents * 95 // 100,
                             rng.randrange(cents // 2 + 1)], [85, 8, 5, 2])[0]
        points.append((t, Fraction(cents, 100)))
    return points


def lines_of(points, column="v"):
    return "".join(f"m {column}={float(v)} {t}000000000\n" for t, v in points)


def read_column(name, time, column, **where):
    with data_file(name).open(newline="") as file:
        return sorted({seconds_of(row[time]): Fraction(row[column]) for row in csv.DictReader(file)
                       if row[column] != "NA" and where.items() <= row.items()}.items())


class StatisticsCase(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.rng = random.Random(self._testMethodName)

    def store(self, stream, points, *flags):
        self.user.load(stream, csv_of((t, float(v)) for t, v in points), *flags)

    def ranges(self, points, count):
        """Query flags: for all the data and more, then for ranges that cut windows."""
        spans = [(points[0][0] - 5000, points[-1][0] + 5000)]
        for _ in range(count):
            first = self.rng.randrange(len(points))
            last = min(first + int(len(points) ** self.rng.uniform(0, 0.9)), len(points) - 1)
            start = points[first][0] + self.rng.choice([0, 1, -self.rng.randrange(9000)])
            end = points[last][0] + self.rng.choice([0, 1, self.rng.randrange(9000)])
            spans.append((start, max(end, start + 1)))
        for start, end in spans:
            fitting = [name for name, length in EVERY_S.items() if end - start < 150 * length]
            for every in [None, *fitting[:1]]:
                yield between(start, end, every)

    def assert_row(self, row, known, stats):
        for stat in stats.split(","):
            if known.get(stat) is None:
                self.assertEqual(row[stat], "", (stat, row))
            else:
                self.assertTrue(
                    row[stat] and math.isclose(float(row[stat]), known[stat], rel_tol=1e-11),
                    (stat, float(known[stat]), row))

    def check(self, streams, *args, stats=ALL, user=None):
        rows = (user or self.user).query(*args, "--stats", stats)
        self.assertTrue(rows)
        for row in rows:
            self.assert_row(row, expected(streams, *ends(row)), stats)
        return rows

    def check_histogram(self, streams, edges, *args, user=None):
        """The bins, and the bounds of approximate quantiles."""
        user, names = user or self.user, QUANTILES.split(",")
        rows = user.query(*args, "--approx", "--stats",
                          ",".join(f"{name}_low,{name},{name}_high" for name in names))
        exact = user.query(*args, "--stats", QUANTILES)
        bins, width = [], edges[1] - edges[0]
        for row, exact_row in zip(rows, exact):
            values = sorted(float(v) for s in streams for _, v in within(s, *ends(row)))
            below = [0, *(bisect.bisect_left(values, edge) for edge in edges), len(values)]
            bins += [(row["start"], low, high, b - a) for low, high, a, b
                     in zip([None, *edges], [*edges, None], below, below[1:])]
            for name in names:
                texts = [row[name + "_low"], row[name], row[name + "_high"], exact_row[name]]
                if not values:
                    self.assertEqual(texts, [""] * 4)
                    continue
                low, guess, high, true = map(float, texts)
                self.assertTrue(math.isclose(true, quantile(values, name), rel_tol=1e-11), row)
                self.assertTrue(low <= guess <= high and low <= true <= high, (name, true, row))
                if edges[0] <= values[0] and values[-1] < edges[-1]:
                    self.assertLessEqual(high - low, width * (1 + 1e-12), (name, row))
        self.assertTrue(bins)
        self.assert_same_list(
            [(row["start"], *(float(row[s]) if row[s] else None for s in ("low", "high")),
              int(row["count"])) for row in user.query(*args, "--histogram")], bins)

    def check_before_and_after_digests(self, points, count, low, high, bins):
        ranges = list(self.ranges(points, count))
        before = [cells(self.check([points], "s", *flags), *LINE.split(",")) for flags in ranges]
        self.user.run("digest", "s", "--regression", "--histogram", f"{low}:{high}:{bins}")
        for flags, from_points in zip(ranges, before):
            rows = self.user.query("s", *flags, "--stats", LINE)
            self.assert_same_list(cells(rows, *LINE.split(",")), from_points)
            self.check_histogram([points], range(low, high + 1, (high - low) // bins), "s", *flags)


class SyntheticTest(StatisticsCase):
    def test_ranges_that_cut_windows(self):
        points = counter(self.rng, 1200)
        self.store("s", points, "--window", "1h")
        self.check_before_and_after_digests(points, 6, 50, 450, 16)

    def test_negative_values_before_1970(self):
        points = [(t, v - 200) for t, v in counter(self.rng, 500, start=-5 * DAY)]
        self.store("s", points, "--window", "6h")
        self.check_before_and_after_digests(points, 2, -128, 128, 128)

    def test_a_quantile_that_falls_on_a_point_is_that_point(self):
        self.store("s", [(START + i, i * i) for i in range(101)])
        [row] = self.user.query("s", "--stats", ",".join(f"p{i}" for i in range(1, 61)))
        self.assertEqual([row[f"p{i}"] for i in range(1, 61)], [str(i * i) for i in range(1, 61)])

    def test_an_intercept_does_not_cancel(self):
        self.store("s", [(START + day * DAY + t, Fraction(7 * t + 1, 10))
                         for day in range(20) for t in self.rng.sample(range(DAY), 3)])
        rows = self.user.query("s", "--every", "1d", "--stats", LINE)
        self.assertEqual(cells(rows, "slope", "intercept"), [("0.7", "0.1")] * 20)

    def test_a_line_through_extreme_times_and_values(self):
        points = [(seconds_of(f"{year}-01-01"), Fraction(sign * 9 * 10 ** 18 + year))
                  for year, sign in [(1680, -1), (1900, 1), (2200, 1), (2260, -1)]]
        self.user.load("s", csv_of(points))
        flags = ["s", *between(points[0][0] - 1, points[-1][0] + 1)]
        self.check([points], *flags, stats=",".join([PLAIN, LINE, RUNNING]))
        # Quantiles are doubles, and so are the values that they lie between.
        self.check([[(t, Fraction(float(v))) for t, v in points]], *flags, stats=QUANTILES)

    def test_digests_follow_small_imports_corrections_and_deletions(self):
        points = counter(self.rng, 600)
        parts = [points[i:i + 15] for i in range(0, len(points), 15)]
        self.rng.shuffle(parts)
        self.store("s", parts[0], "--window", "1h")
        self.user.run("digest", "s", "--regression", "--histogram", "0:600:12")
        for part in parts[1:]:
            self.store("s", part)

        def check():
            for flags in self.ranges(points, 2):
                self.check([points], "s", *flags)
                self.check_histogram([points], range(0, 601, 50), "s", *flags)

        check()
        for _ in range(2):
            changed = {t + self.rng.randrange(2): Fraction(self.rng.randrange(-2, 15) * 50)
                       for t, _ in self.rng.sample(points, 40)}
            self.store("s", changed.items())
            points = sorted({**dict(points), **changed}.items())
            at = self.rng.randrange(len(points) - 90)
            self.user.run("delete", "s", *between(points[at][0], points[at + 80][0]))
            del points[at:at + 80]
            check()

    def test_each_column_has_its_own_histogram(self):
        columns = {f"c{i:02}": counter(self.rng, 60) for i in range(20)}
        self.user.load("s", "".join(lines_of(p, name) for name, p in columns.items()))
        self.user.run("digest", "s.m", "--column", "c01", "--histogram", "0:800:4")
        self.assertIn("digest", self.user.run("query", "s.m", "--histogram", code=USAGE).stderr)
        self.user.run("digest", "s.m", "--histogram", "0:700:7")
        self.user.run("digest", "s.m", "--column", "c18", "--histogram", "500:600:20")
        self.user.run("digest", "s.m", "--column", "c02", "--histogram", "100:800:7")
        together = self.user.query("s.m", "--every", "1d", "--histogram")
        flags = ["s.m", *between(ends(together[0])[0], ends(together[-1])[1], "1d")]
        for name, edges in [("c01", range(0, 701, 100)), ("c02", range(100, 801, 100)),
                            ("c18", range(500, 601, 5)), ("c19", range(0, 701, 100))]:
            self.check_histogram([columns[name]], edges, *flags, "--column", name)
            self.assertEqual([row for row in together if row["column"] == name],
                             self.user.query(*flags, "--column", name, "--histogram"))

    def test_the_histogram_that_was_asked_for_last_is_used(self):
        points = counter(self.rng, 50)
        self.store("s", points)
        for bins in (2, 4, 2, 2, 4):
            self.user.run("digest", "s", "--histogram", f"0:800:{bins}")
            points.append((points[-1][0] + HOUR, Fraction(bins)))
            self.store("s", points[-1:])
            self.check_histogram([points], range(0, 801, 800 // bins), "s", "--every", "1d")

    def test_resets_small_falls_and_neighbours(self):
        self.store("s", [(START + minutes * 60, value) for minutes, value in
                         [(-9000, 80), (30, 100), (150, 90), (180, 80), (210, 85)]])
        rows = self.user.query("s", *between(START, START + 5 * HOUR, "1h"), "--stats", RUNNING)
        self.assertEqual(cells(rows, "time_mean", "increase"),
                         [("90", "20"), ("100", ""), ("95", "-10"), ("80", "85"), ("", "")])
        [row] = self.user.query("s", *between(START + HOUR, START + 2 * HOUR), "--stats", RUNNING)
        self.assertEqual((row["time_mean"], row["increase"]), ("100", ""))

    def test_filling(self):
        points = [(START + hour * HOUR + 60 * i, Fraction(self.rng.randrange(1000), 10))
                  for hour in (2, 3, 7, 9) for i in range(5)]
        self.store("s", points)
        flags = ["s", *between(START, START + 12 * HOUR, "1h")]
        known = [expected([points], START + h * HOUR, START + (h + 1) * HOUR) for h in range(12)]
        full = [hour for hour in range(12) if known[hour]["count"]]
        for stats in ("count,mean,max,median,slope,time_mean", "min", "p95", "slope"):
            for fill in ("previous", "linear"):
                rows = self.user.query(*flags, "--fill", fill, "--stats", stats)
                self.assertEqual(len(rows), 12)
                for hour, row in enumerate(rows):
                    a = max((h for h in full if h < hour), default=None)
                    b = a if fill == "previous" else min((h for h in full if h > hour),
                                                         default=None)
                    filled = {} if a is None or b is None else {
                        stat: known[a][stat] + (known[b][stat] - known[a][stat])
                        * Fraction(hour - a, b - a or 1) for stat in stats.split(",")}
                    own = {stat: v for stat, v in known[hour].items() if v is not None}
                    self.assert_row(row, {**filled, **own}, stats)

    def test_nan_and_infinities_are_left_out(self):
        points = counter(self.rng, 300)
        odd = [(t - 1, self.rng.choice(["NaN", "+Inf", "-Inf", "1e300"]))
               for (before, _), (t, _) in zip(points, points[1:]) if t - before > 1200]
        odd += [(points[0][0] - DAY, "NaN"), (points[-1][0] + DAY, "+Inf")]
        self.user.load("s", lines_of(points) + "".join(f"m v={v} {t}000000000\n" for t, v in odd),
                       "--window", "10m")
        self.check([points], "s.m", "--every", "5h")
        self.user.run("digest", "s.m", "--regression", "--histogram", "0:800:8")
        for flags in self.ranges(points, 4):
            self.check([points], "s.m", *flags)
            self.check_histogram([points], range(0, 801, 100), "s.m", *flags)
        for stat in ("min", "median", "slope", "increase"):
            self.assertIn(f"leave out {len(odd)} values",
                          self.user.run("query", "s.m", "--stats", stat).stderr)

    def test_bad_arguments(self):
        self.store("s", counter(self.rng, 5))
        too_many = ",".join(f"p{i}" for i in range(65))
        for stats in ["", "count,", "p", "p101", "p-1", "p5x", "pnan", "p1e999", "mean_low",
                      "p95_low_high", "average", too_many]:
            self.user.run("query", "s", "--stats", stats, code=USAGE)
        for flags in [["--fill", "next"], ["--histogram"], ["--approx", "--stats", "p95"],
                      ["--histogram", "--stats", "mean"]]:
            self.user.run("query", "s", *flags, code=USAGE)
        for text in ["", "0:1", "0:1:", "0:1:2:3", "1:1:4", "2:1:4", "0:1:0", "0:1:129", "0:1:-1",
                     "0:1:2.5", "nan:1:2", "0:inf:2", "0:1e300:2", "a:b:c", "0:1:4294967297"]:
            self.user.run("digest", "s", "--histogram", text, code=USAGE)
        self.user.run("digest", "s", code=USAGE)
        self.user.run("digest", "s", "--regression", "--column", "absent", code=USAGE)


class CombineTest(StatisticsCase):
    def test_different_spans_windows_and_digests(self):
        streams = [counter(self.rng, 300, START + days * DAY) for days in (0, 2, 30)]
        for name, points, window in zip("abc", streams, ("1h", "1d", "10m")):
            self.store(f"s,k={name}", points, "--window", window)
            self.user.run("digest", f"s,k={name}", "--histogram", "0:800:8")
        self.user.run("digest", "s,k=b", "--regression")
        self.store("s,k=emptied", streams[0][:3])
        self.user.run("digest", "s,k=emptied", "--histogram", "0:800:8")
        self.user.run("delete", "s,k=emptied", *between(START, START + 99 * DAY))
        for flags in [["--every", "1d"], ["--every", "5h", "--from", rfc3339(START + DAY + 7)],
                      ["--every", "5h"], ["--to", rfc3339(START + 3 * DAY)],
                      *self.ranges(sorted(sum(streams, [])), 2)]:
            self.check(streams, "s,*", "--combine", *flags)
            self.check_histogram(streams, range(0, 801, 100), "s,*", "--combine", *flags)
        for stat in ALL.split(","):
            [row] = self.user.query("s,*", "--combine", "--stats", stat)
            self.assert_row(row, expected(streams, ends(row)[0], START + 99 * DAY), stat)
        self.user.run("digest", "s,k=a", "--histogram", "0:400:8")
        self.user.run("query", "s,*", "--combine", "--histogram", code=USAGE)

    def test_different_columns_and_zones(self):
        x, y_east, y_west, z = (counter(self.rng, 200) for _ in range(4))
        self.user.load("east", lines_of(y_east, "y") + lines_of(x, "x"), "--tz", "Asia/Kolkata")
        self.user.load("west", lines_of(z, "z") + lines_of(y_west, "y"), "--tz", "America/Chicago")
        for flags in (["--every", "1d"], ["--from", "2024-03-02"]):
            self.assertIn("--tz", self.user.run("query", "*", "--combine", *flags,
                                                code=USAGE).stderr)
        columns = {"x": [x], "y": [y_east, y_west], "z": [z]}
        rows = self.user.query("*", "--combine", "--every", "1d", "--tz", "Europe/Paris",
                               "--stats", ALL)
        self.assertEqual(sum(map(int, cells(rows, "count"))), 800)
        for row in rows:
            self.assert_row(row, expected(columns[row["column"]], *ends(row)), ALL)
        self.check([z], "*", "--combine", "--column", "z", "--every", "1d", "--tz", "UTC")


class ReaderTest(StatisticsCase):
    def setUp(self):
        super().setUp()
        self.points = counter(self.rng, 1200)
        self.store("s", self.points, "--window", "1h")
        self.reader, self.shared = self.new_user(), f"{self.user.id}/s"

    def grant(self, *flags):
        self.user.run("grant", "s", self.reader.id, *flags)

    def test_a_range_reader_sees_no_neighbour_beyond_its_range(self):
        start, end = START + 3 * DAY + 5 * HOUR, START + 14 * DAY + 7 * HOUR
        seen = within(self.points, start, end)
        self.grant(*between(start, end))
        ranges = [["--every", "1d"], between(start, end), between(start, end, "5h"),
                  between(start + DAY + 77, end - DAY - 77, "5h")]
        for flags in ranges:
            self.check([seen], self.shared, *flags, user=self.reader)
        self.user.run("digest", "s", "--regression", "--histogram", "0:800:8")
        for flags in ranges:
            self.check([seen], self.shared, *flags, user=self.reader)
            self.check_histogram([seen], range(0, 801, 100), self.shared, *flags, user=self.reader)
        self.reader.query(self.shared, *between(start - 1, end), "--stats", "median",
                          code=NOT_PERMITTED)

    def test_a_resolution_reader(self):
        stats = "increase,time_mean,slope,intercept"
        self.grant("--resolution", "1d", "--stats", "increase,time_mean,slope")
        end = self.points[-1][0] // DAY * DAY + DAY
        for flags in [between(START, end), between(START, end, "1d"), between(START, end, "1w"),
                      *(between(t, t + DAY) for t in range(START, end, DAY))]:
            self.check([self.points], self.shared, *flags, stats=stats, user=self.reader)
        for flags in [["--every", "1h", "--stats", "slope"], ["--stats", "median"],
                      ["--stats", "max"], [*between(START + HOUR, end), "--stats", "increase"]]:
            self.reader.query(self.shared, *flags, code=NOT_PERMITTED)

    def test_a_value_holds_until_a_point_that_is_not_yet_published(self):
        future = (seconds_of("2200-01-01"), Fraction(1))
        self.store("s", [future])
        self.grant("--resolution", "1d", "--stats", RUNNING)
        self.assertIn("not yet published", self.reader.run(
            "query", self.shared, "--every", "1y", "--stats", RUNNING).stderr)
        day = self.points[-1][0] // DAY * DAY
        for flags in [between(day, day + DAY), between(day, day + 3 * DAY, "1d")]:
            self.check([self.points + [future]], self.shared, *flags, stats=RUNNING,
                       user=self.reader)

    def test_a_resolution_reader_of_a_range(self):
        start, end = START + 2 * DAY, START + 12 * DAY
        self.grant("--resolution", "1d", "--stats", RUNNING, *between(start, end))
        for flags in [["--every", "1d"], between(start, end), between(start + DAY, end - DAY)]:
            self.check([within(self.points, start, end)], self.shared, *flags, stats=RUNNING,
                       user=self.reader)


class RealFilesTest(StatisticsCase):
    def test_machine_temperature(self):
        name = "nab_machine_temperature.csv"
        self.user.run("import", "s", data_file(name))
        self.check_before_and_after_digests(read_column(name, "timestamp", "value"), 2, 0, 120, 60)

    def test_home_assistant_counter(self):
        name, total = "homeassistant_history.csv", Fraction("3862.02221484375")
        self.user.run("import", "s", data_file(name))
        for flags in ([], ["--every", "1mo"], ["--every", "1d"], ["--every", "5h"]):
            rows = self.user.query("s", *flags, "--stats", "increase")
            self.assertEqual(sum(Fraction(text or 0) for text in cells(rows, "increase")), total)
        with data_file(name).open(newline="") as file:
            points = [(seconds_of(row["last_changed"])
                       + Fraction(row["last_changed"][19:-1] or 0), Fraction(row["state"]))
                      for row in csv.DictReader(file)]
        self.check([points], "s", "--every", "1w")

    def test_weather_stations_combine(self):
        name = "nyc_weather_2013.csv"
        self.user.run("import", "s", data_file(name), "--tag", "origin")
        flags = ["s,*", "--combine", "--column", "temp"]
        rows = self.user.query(*flags, "--stats", "count,sum,min,max")
        self.assertEqual(cells(rows, "count", "sum", "min", "max"),
                         [("26114", "1443069.88", "10.94", "100.04")])
        self.check([read_column(name, "time_hour", "temp", origin=origin)
                    for origin in ("EWR", "JFK", "LGA")], *flags, "--every", "1mo")


if __name__ == "__main__":
    harness.main()
