"""Inputs that other time-series stores have got wrong."""

import harness
from harness import cells, csv_of, seconds_of


class CasesTest(harness.TestCase):
    def lines(self, stream):
        return self.user.run("export", stream, "--format", "line").stdout.splitlines()

    def test_a_repeated_hour_is_two_buckets(self):
        midnight = seconds_of("2022-11-06T00:00:00-05:00")
        self.user.load("s", csv_of((midnight + 60 * i, 1) for i in range(25 * 60)))
        rows = self.user.query("s", "--every", "1h", "--tz", "America/Chicago")
        self.assertEqual(cells(rows, "count"), ["60"] * 25)
        self.assertEqual(cells(rows[1:3], "start"),
                         ["2022-11-06T01:00:00-05:00", "2022-11-06T01:00:00-06:00"])

    def test_local_time_is_read_in_the_zone(self):
        self.user.load("s", "time,v\n2025-07-13 00:00,1\n", "--tz", "Europe/Amsterdam")
        self.assertEqual(self.lines("s"), ["s v=1i 1752357600000000000"])

    def test_days_before_1970(self):
        days = [(f"1968-10-0{day}", 5 * day) for day in (1, 2, 3, 4)]
        self.user.load("s", "time,v\n" + "".join(f"{d}T01:00:00Z,{v}\n" for d, v in days))
        rows = self.user.query("s", "--every", "1d", "--stats", "mean")
        self.assertEqual([(seconds_of(row["start"]), float(row["mean"])) for row in rows],
                         [(seconds_of(day), value) for day, value in days])

    def test_a_fractional_epoch_keeps_its_nanoseconds(self):
        self.user.load("s", "time,v\n1551129661.954561233,1.5\n")
        self.assertEqual(self.lines("s"), ["s v=1.5 1551129661954561233"])

    def test_a_byte_order_mark_is_ignored(self):
        text = csv_of([(1700000000, 1.5), (1700000060, 2.5)])
        self.user.load("clean", text)
        self.user.run("import", "marked", self.write("marked.csv", "\ufeff" + text),
                      "--time", "time")
        self.assertEqual(self.user.export("marked"), self.user.export("clean"))
        self.assertEqual(cells(self.user.export("marked"), "v"), ["1.5", "2.5"])

    def test_line_protocol_with_crlf(self):
        text = "m,k=a v=1.5 1700000000000000000\nm,k=a v=2i 1700000001000000000\n"
        self.user.load("clean", text)
        self.user.run("import", "crlf", self.write("crlf.lp", text.replace("\n", "\r\n")))
        self.assertEqual(self.user.export("crlf.m,k=a"), self.user.export("clean.m,k=a"))
        self.assertEqual(cells(self.user.export("crlf.m,k=a"), "v"), ["1.5", "2"])

    def test_a_second_import_changes_nothing(self):
        text = csv_of((1700000000 + i, i) for i in range(100))
        self.assertIn("100 points added, 0 changed, 0 unchanged", self.user.load("s", text).stdout)
        self.assertIn("0 points added, 0 changed, 100 unchanged", self.user.load("s", text).stdout)
        self.assertEqual(cells(self.user.query("s"), "count"), ["100"])

    def test_variance_does_not_cancel(self):
        self.user.load("s", csv_of((1700000000 + i, 10**12 + i) for i in range(7)))
        [row] = self.user.query("s", "--stats", "variance_pop")
        self.assertEqual(float(row["variance_pop"]), 4)

    def test_a_large_integer_keeps_its_digits(self):
        self.user.load("s", csv_of([(1700000000, 1702878157125929618)]))
        self.assertEqual(cells(self.user.export("s"), "v"), ["1702878157125929618"])

    def test_a_field_may_change_its_type(self):
        self.user.load("s", "m v=537.5 1700000000000000000\n")
        self.user.load("s", "m v=537i 1700000001000000000\n")
        self.assertEqual([line.split()[1] for line in self.lines("s.m")], ["v=537.5", "v=537i"])

    def test_an_infinity_does_not_lose_the_batch(self):
        self.user.load("s", "".join(f"m v={value} {1700000000 + i}000000000\n"
                                    for i, value in enumerate(["1.5", "+Inf", "2.5"])))
        [row] = self.user.query("s.m", "--stats", "count,sum")
        self.assertEqual((int(row["count"]), float(row["sum"])), (2, 4))

    def test_a_time_weighted_mean_holds_each_value(self):
        start = seconds_of("2024-01-01")
        self.user.load("s", csv_of([(start, 1), (start + 45 * 60, 2), (start + 60 * 60, 2)]))
        for flags in (["--every", "1h"], ["--to", "2024-01-01T01:00:00Z"]):
            rows = self.user.query("s", "--stats", "time_mean", *flags)
            self.assertEqual(rows[0]["time_mean"], "1.25")

    def test_a_range_that_ends_inside_a_window_keeps_its_points(self):
        start = seconds_of("2024-01-01")
        self.user.load("s", csv_of((start + 60 * i, 1) for i in range(180)), "--window", "1h")
        self.assertEqual(cells(self.user.query("s", "--to", "2024-01-01T01:30:00Z"), "count"),
                         ["90"])

    def test_a_sum_may_pass_64_bits(self):
        value = 2**63 - 1
        self.user.load("s", csv_of((1700000000 + 3600 * i, value) for i in range(5)),
                       "--window", "1h")
        self.assertEqual(cells(self.user.query("s", "--stats", "sum"), "sum"), [str(5 * value)])

    def test_a_stream_may_span_more_than_a_million_windows(self):
        self.user.load("s", csv_of((1700000000 + 2**20 * i, i) for i in range(5)),
                       "--window", "1s")
        self.assertEqual(cells(self.user.query("s", "--stats", "count,sum"), "count", "sum"),
                         [("5", "10")])


if __name__ == "__main__":
    harness.main()
