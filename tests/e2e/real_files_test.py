"""Public data files, checked against their known figures and an independent calculation."""

import bisect
import csv
import math
import random
from fractions import Fraction

import harness
from harness import cells, data_file, rfc3339, seconds_of

STATS = "count,sum,mean,min,max,first,last,variance,stddev,variance_pop,stddev_pop"
EVERY_S = {"7m": 420, "50m": 3000, "5h": 18000, "1d": 86400, "1w": 604800, "1000h": 3600000}


def read_columns(path, keep_repeats):
    """Each column's (Unix seconds, text) in rising time, for a file whose time comes first."""
    with path.open(newline="") as file:
        header, *rows = csv.reader(file)
    timed = [(seconds_of(row[0]), row) for row in rows]
    timed = sorted(timed if keep_repeats else dict(timed).items(), key=lambda pair: pair[0])
    return {name: [(t, row[i]) for t, row in timed] for i, name in enumerate(header) if i > 0}


def statistics(values):
    """Every statistic that is defined for some fractions."""
    n = len(values)
    if n == 0:
        return {"count": 0}
    total = sum(values)
    spread = sum(value * value for value in values) - total * total / n
    known = {"count": n, "sum": total, "mean": total / n, "min": min(values), "max": max(values),
             "first": values[0], "last": values[-1],
             "variance_pop": spread / n, "stddev_pop": math.sqrt(spread / n)}
    if n > 1:
        known.update(variance=spread / (n - 1), stddev=math.sqrt(spread / (n - 1)))
    return known


class RealFilesTest(harness.TestCase):
    def load(self, name, *flags):
        return self.user.run("import", "s", data_file(name), *flags)

    def assert_figures(self, stream, column, **expected):
        [row] = self.user.query(stream, "--column", column, "--stats", ",".join(expected))
        self.assertEqual({stat: Fraction(row[stat]) for stat in expected},
                         {stat: Fraction(text) for stat, text in expected.items()})

    def before_and_after_a_crash(self, check):
        check()
        self.server.restart()
        check()

    def assert_statistics(self, row, values):
        known = statistics(values)
        for stat in STATS.split(","):
            if stat not in known:
                self.assertEqual(row[stat], "", row)
            elif stat in ("count", "min", "max", "first", "last"):
                self.assertEqual(float(row[stat]), float(known[stat]), (stat, row))
            else:
                # Text of 17 digits is stored as its nearest double, and a spread magnifies that.
                tolerance = 1e-15 if stat in ("sum", "mean") else 1e-11
                self.assertTrue(math.isclose(float(row[stat]), known[stat], rel_tol=tolerance),
                                (stat, float(known[stat]), row))

    def check_range(self, column, times, values, start, end, every):
        rows = self.user.query("s", "--column", column, "--stats", STATS, "--from", rfc3339(start),
                               "--to", rfc3339(end), *(["--every", every] if every else []))
        starts, ends = ([seconds_of(t) for t in cells(rows, side)] for side in ("start", "end"))
        self.assertEqual(starts + [end], [start] + ends)
        if every:
            lengths = [b - a for a, b in zip(starts, ends)]
            self.assertLessEqual(max(lengths), EVERY_S[every])
            self.assertLessEqual(set(lengths[1:-1]), {EVERY_S[every]})
        else:
            self.assertEqual(len(rows), 1)
        for row, a, b in zip(rows, starts, ends):
            self.assert_statistics(
                row, values[bisect.bisect_left(times, a):bisect.bisect_left(times, b)])

    def check_column(self, column, points, rng):
        times, values = [t for t, _ in points], [Fraction(text) for _, text in points]
        exported = self.user.export("s", "--column", column)
        self.assert_same_list(
            [(seconds_of(row["time"]), float(row[column]).hex()) for row in exported],
            [(t, float(text).hex()) for t, text in points])
        [whole] = self.user.query("s", "--column", column, "--stats", STATS)
        self.assert_statistics(whole, values)
        for _ in range(12):
            first = rng.randrange(len(times))
            last = min(first + int(len(times) ** rng.uniform(0.2, 1)), len(times) - 1)
            start = times[first] - rng.choice([0, 1, rng.randrange(1, 9000)])
            end = max(start + 1, times[last] + rng.choice([0, 1, rng.randrange(1, 9000)]))
            fitting = [name for name, length in EVERY_S.items() if end - start < 300 * length]
            for every in [None, *fitting[:2]]:
                self.check_range(column, times, values, start, end, every)

    def check_against_fractions(self, name, *flags):
        columns = read_columns(data_file(name), keep_repeats="keep" in flags)
        self.load(name, *flags)
        rng = random.Random(name)
        self.before_and_after_a_crash(
            lambda: [self.check_column(*column, rng) for column in columns.items()])

    def test_machine_temperature(self):
        self.check_against_fractions("nab_machine_temperature.csv")
        self.assert_figures("s", "value", count=22683)

    def test_disk_writes(self):
        self.check_against_fractions("nab_ec2_disk_write_bytes.csv",
                                     "--duplicates", "keep", "--window", "1h")
        self.assert_figures("s", "value", count=4730, sum="31130782430.2", min=0, max=547457000)

    def test_carbon_dioxide(self):
        self.check_against_fractions("mauna_loa_co2.csv")
        self.assert_figures("s", "CO2", count=741, sum="263285.40", min="313.21", max="416.18")

    def test_meter_days_and_months_follow_the_zone(self):
        column = "Electricity 1 (Dutch Users: Low Tariff)"
        self.load("dsmr_hourly_2024.csv", "--tz", "Europe/Amsterdam")

        def buckets(every):
            rows = self.user.query("s", "--column", column, "--every", every,
                                   "--stats", "count,sum")
            return {row["start"]: (int(row["count"]), Fraction(row["sum"])) for row in rows}

        def check():
            days, months = buckets("1d"), buckets("1mo")
            self.assertEqual((len(days), len(months)), (366, 12))
            self.assertEqual(days["2024-03-31T00:00:00+01:00"], (23, Fraction("7.280")))
            self.assertEqual(days["2024-10-27T00:00:00+02:00"], (25, Fraction("6.852")))
            self.assertEqual(months["2024-02-01T00:00:00+01:00"], (696, Fraction("98.583")))
            self.assertEqual(months["2024-10-01T00:00:00+02:00"], (745, Fraction("183.289")))
            self.assertEqual(buckets("1y"),
                             {"2024-01-01T00:00:00+01:00": (8754, Fraction("1828.818"))})

        self.before_and_after_a_crash(check)

    def test_household_power(self):
        self.load("uci_household_power.txt")
        self.assert_figures("s", "Global_active_power",
                            count=37283, sum="63830.612", min="0.194", max="9.132")

    def check_tagged(self, name, tag, column, flags, streams, count, total):
        self.assertIn(f"--tag {tag}", self.user.run(
            "import", "s", data_file(name), *flags, code=harness.USAGE).stderr)
        self.load(name, "--tag", tag, *flags)
        self.assertEqual(len(self.user.streams(f"s,{tag}=*")), streams)
        rows = self.user.query("s,*", "--column", column, "--stats", "count,sum,min,max")
        self.assertEqual(sum(map(int, cells(rows, "count"))), count)
        self.assertEqual(sum(map(Fraction, cells(rows, "sum"))), Fraction(total))
        return rows

    def test_weather_stations(self):
        rows = self.check_tagged("nyc_weather_2013.csv", "origin", "temp", [],
                                 streams=3, count=26114, total="1443069.88")
        self.assertEqual(min(map(float, cells(rows, "min"))), 10.94)
        self.assertEqual(max(map(float, cells(rows, "max"))), 100.04)

    def test_grid_operator_registers(self):
        rows = self.check_tagged("fluvius_15min.csv", "Register", "Volume",
                                 ["--tz", "Europe/Brussels"], streams=4, count=1282, total="18.192")
        self.assertEqual(max(map(float, cells(rows, "max"))), 0.253)

    def test_grid_operator_repeated_hour(self):
        # The file has no volumes in that hour, so each row gets its number as a synthetic one.
        text = data_file("fluvius_15min.csv").read_text(encoding="utf-8-sig")
        header, *rows = (line.split(";") for line in text.splitlines())
        seen, expected = set(), []
        for number, row in enumerate(rows):
            row[header.index("Volume")] = str(number)
            day, clock, register = row[0], row[1], row[header.index("Register")]
            if day == "31-10-2021" and clock.startswith("02:"):
                offset = "+01:00" if (clock, register) in seen else "+02:00"
                seen.add((clock, register))
                expected.append((f"2021-10-31T{clock}{offset}", str(number)))
        self.user.load("s", "\n".join(map(";".join, [header, *rows])),
                       "--tag", "Register", "--tz", "Europe/Brussels")
        stored = [(row["time"], row["Volume"]) for stream in self.user.streams()
                  for row in self.user.export(stream) if row["time"].startswith("2021-10-31T02:")]
        self.assertEqual(len(expected), 16)
        self.assertEqual(sorted(stored), sorted(expected))

    def test_pulse_with_repeated_times(self):
        self.load("heartpy_ppg.csv", "--duplicates", "keep")
        self.assert_figures("s", "hr", count=68476, sum=34881316, min=0, max=978)

    def test_home_assistant_history(self):
        self.assertIn("entity_id", self.load("homeassistant_history.csv").stderr)
        self.assert_figures("s", "state", count=14516, first="5051.02978515625", last="8913.052")

    def test_telegraf_snapshot(self):
        expected, booleans = {}, {"false": 0, "true": 1}
        for line in data_file("telegraf_influxdb_stats.lp").read_text().splitlines():
            series, rest = line.split(" ", 1)
            measurement, *tags = series.split(",")
            tags.sort(key=lambda tag: tag.partition("=")[0])
            stream = ",".join([f"s.{measurement}", *tags])
            for field in rest.rsplit(" ", 1)[0].split(","):
                key, _, value = field.partition("=")
                if not value.startswith('"'):
                    expected[stream, key] = Fraction(booleans.get(value, value.rstrip("iu")))
        self.load("telegraf_influxdb_stats.lp")
        rows = self.user.query("s.*", "--stats", "last")
        self.assert_same_list([((r["stream"], r["column"]), Fraction(r["last"])) for r in rows],
                              sorted(expected.items()))


if __name__ == "__main__":
    harness.main()
