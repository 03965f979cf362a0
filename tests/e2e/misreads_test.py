"""Tables that can be misread: each gives the right points, or says what would."""

import harness
import importing
from importing import CASES, advice


class MisreadsTest(importing.TestCase):
    def test_ordinary_files_need_no_flag(self):
        for name, column, wanted, warning in [
                ("year_first", "Temp", ("2022-06-29T23:30", 4, 57.5), "year first"),
                ("compact_hour", "TT", ("2021-03-05T22:00", 3, 9), "text"),
                ("hour_number", "Consumo_kWh", ("2023-05-14T01:00", 4, 2.5), "hour 24"),
                ("total_row", "Verbruik", ("2022-01-01T00:00", 3, 16), r"a total \(line 5"),
                ("period_columns", "Valeur", ("2024-02-13T00:30", 3, 1500), "Horodate"),
                ("blank_times", "Glucose Value (mg/dL)", ("2023-09-14T08:00:05Z", 3, 360),
                 "2 rows without a time"),
                ("footer", "Stand", ("2024-01-14T08:00", 2, 204), "line 5"),
                ("span_cell", "kWh", ("2022-08-14T23:30", 3, 1.5), "^$"),
                ("split_time", "GHI", ("2020-06-14T11:00", 2, 1450), "^$"),
                ("colon_time", "T2m", ("2019-03-14T00:10", 2, 6.5), "^$"),
                ("dashes", "gust", ("2023-04-14T06:00", 3, 42), "^$"),
                ("units_in_cells", "hall", ("2023-10-14T01:30", 2, 38.5), "^$")]:
            with self.subTest(name):
                self.assertRegex(self.bring(CASES / f"{name}.csv"), warning)
                self.assertEqual(self.totals(column), wanted)
        self.assertEqual(self.units(), ["hall=°C, cost=$"])
        self.bring(CASES / "title_with_date.csv", "--encoding", "UTF-16LE")
        self.assertEqual(self.totals("Historic Glucose(mg/dL)"), ("2023-03-13T11:50", 2, 210))

    def test_the_flag_that_a_warning_names_gives_the_right_result(self):
        meters = "time,meter,v\n" + "".join(f"2024-01-0{d},{m},1.5\n" for d in "123" for m in "78")
        for source, flag, column, wanted in [
                (CASES / "zone_in_header.csv", "--tz", "Temp",
                 ("2023-07-14T12:00:00+02:00", 2, 43.5)),
                (CASES / "millis.lp", "--precision", "flow", ("2023-11-14T22:13:20Z", 2, 6)),
                (CASES / "sentinel.csv", "--missing", "wind", ("2023-01-14T00:00", 2, 6)),
                (CASES / "false_zero.csv", "--missing", "kwh", ("2024-05-14T10:00", 2, 1641.2)),
                (CASES / "repeated_hour.csv", "--tz Europe/Berlin", "Wh",
                 ("2023-10-29T01:00:00+02:00", 4, 1000)),
                ("time,v,n\n2024-01-01,1 W,1\n2024-01-02,2 W,1\n2024-01-03,off,1\n", "--missing",
                 "v", ("2024-01-01T00:00", 2, 3)),
                ("time (PDT),v\n2024-07-01 12:00,1\n", "--tz", "v",
                 ("2024-07-01T12:00:00-07:00", 1, 1)),
                ('{"timezone":"Asia/Tokyo","d":{"time":["2024-07-01T12:00"],"v":[1]}}', "--tz", "v",
                 ("2024-07-01T12:00:00+09:00", 1, 1)),
                ('"time, GMT-07:00",v\n2018-11-04 01:30,1\n2018-11-04 01:30,2\n',
                 "--tz America/Los_Angeles", "v", ("2018-11-04T01:30:00-07:00", 2, 3)),
                ("time,n,v\n2024-01-01,50,0\n2024-01-02,0,0\n2024-01-03,51,1\n", "--missing", "v",
                 ("2024-01-01T00:00", 3, 1)),
                ("date,v\n24.03.15,1\n", "--date-order", "v", ("2024-03-15T00:00", 1, 1))]:
            with self.subTest(source):
                warning = self.bring(source)
                self.assertIn(flag, warning)
                flags = flag.split() if " " in flag else advice(warning, flag)
                self.assertEqual(self.bring(source, *flags), "")
                self.assertEqual(self.totals(column), wanted)
        self.assertEqual(self.bring(meters, *advice(self.bring(meters), "--tag")), "")
        self.assertEqual(len(self.points()), 6)

    def test_a_header_in_utc_contradicts_another_zone(self):
        text = "time (UTC),v\n2024-07-01 12:00,1\n"
        self.assertEqual(self.bring(text), "")
        self.assertIn("--tz +00:00", self.bring(text, "--tz", "Europe/Paris"))

    def test_spellings_of_times(self):
        for head, first, second in [
                ("t", "20240314T1030Z", "20240314T1045Z"),
                ("t", "2024031410:30", "2024031410:45"),
                ("t", '"Thu, 14 Mar 2024 10:30:00 GMT"', '"Thu, 14 Mar 2024 11:45:00 CET"'),
                ("t", '"Mar 14, 2024 at 10:30\u202fAM"', "14 mrt 2024 10:45"),
                ("t", "2024年3月14日 10:30", "2024-03-14_10:45"),
                ("t", "14.03.2024 10:30 - 14.03.2024 10:45", "14.03.2024 10:45 - 11:00"),
                ("t", "2024-03-14 10:30-10:45", "2024-03-14 10:45-11:00"),
                ("day,span", "2024-03-14,10:30 - 10:45", "2024-03-14,10:45 - 11:00"),
                ("date,hour", "2024-03-14,1030", "2024-03-14,1045"),
                ("date,hour,minute", "2024-03-14,10,30", "2024-03-14,10,45"),
                ("YEAR,DOY,HR,MI", "2024,74,10,30", "2024,74,10,45"),
                ("minute,year,month,day,hour", "30,2024.0,3.0,14.0,10", "45,2024.0,3.0,14.0,10"),
                ("Day,Month,Year,Time", "14,Mar,2024,10:30", "14,Mar,2024,10:45")]:
            with self.subTest(first):
                self.bring(f"{head},v\n{first},1\n{second},2\n")
                self.assertEqual(self.points(), ["2024-03-14T10:30 v=1", "2024-03-14T10:45 v=2"])

    def test_six_columns_make_a_time(self):
        self.bring("a,b,c,d,e,f,v\n2024,3,14,10,30,1.5,7\n", *(f"--time={n}" for n in "abcdef"))
        self.assertEqual(self.points(), ["2024-03-14T10:30:01.500Z v=7"])
        self.assertIn("'26' in column 'b'", self.bring("a,b,v\n2024-03-14,26,7\n", "--time=a",
                                                       "--time=b", code=2))

    def test_numbered_hours_cross_a_clock_change(self):
        days = {"25/03/2023": 24, "26/03/2023": 23, "29/10/2023": 25}
        self.bring("Fecha;Hora;v\n" + "".join(f"{day};{hour + 1};1\n" for day in days
                                              for hour in range(days[day])), "--tz=Europe/Madrid")
        self.assertEqual(self.totals("v")[1], 72)
        self.assertEqual(self.points()[-1], "2023-10-30T00:00:00+01:00 v=1")

    def test_what_was_read_rightly_stays_so(self):
        for text, wanted in [
                ("date,v\n14.03.22 10:00,1\n15.03.22 10:00,2\n",
                 ["2022-03-14T10:00 v=1", "2022-03-15T10:00 v=2"]),
                ("date,hour,v\n2024-01-01,5,1\n2024-01-02,6,2\n",
                 ["2024-01-01T00:00 hour=5 v=1", "2024-01-02T00:00 hour=6 v=2"]),
                ("time,v\n1801011200,1\n", ["2027-01-27T00:53:20Z v=1"]),
                ("time,v,note\n2024-01-01,1,5 min\n2024-01-02,2,2 h\n",
                 ["2024-01-01T00:00 v=1", "2024-01-02T00:00 v=2"]),
                ("<DATE>,<OPEN>\n20240102,1\n", ["2024-01-02T00:00 <OPEN>=1"]),
                ("time,v\n2024-01-01 10:00-05:00,1\n2024-01-01 11:00-05:00,2\n",
                 ["2024-01-01T15:00 v=1", "2024-01-01T16:00 v=2"])]:
            with self.subTest(text):
                self.bring(text)
                self.assertEqual(self.points(), wanted)

    def test_only_what_follows_the_last_row_is_a_footer(self):
        rows = "time,v\n2024-01-01,1\nSubtotal,1\n2024-01-02,2\n"
        self.assertRegex(self.bring(rows + "Printed by,5\n17,3,4\n"), r"(?s)a total.*2 rows after")
        self.assertEqual(self.totals("v")[1:], (2, 3))
        for rest, line in [("soon,5\n2024-01-03,3\n", 5), ("2024-01-32,3\n", 5), ("2024-01-0", 5)]:
            self.assertIn(f"input:{line}:", self.bring(rows + rest, code=2))

    def test_a_total_may_have_the_end_of_the_period(self):
        days = [(2, 1, 4), (3, 2, 5), (4, 3, 6), (4, 1, 15)]
        self.bring("to,from,v\n" + "".join("2024-01-0%d,2024-01-0%d,%d\n" % day for day in days))
        self.assertEqual(self.totals("v")[1:], (3, 15))

    def test_the_user_chooses_among_tables(self):
        text = "time,a\n2024-01-01,1\n2024-01-02,2\n\ntime,b\n2024-01-01,3\n"
        self.assertIn("--header 1 or --header 5", self.bring(text, code=2))
        for line, column, total in ((1, "a", 3), (5, "b", 3)):
            self.bring(text, "--header", line)
            self.assertEqual(self.totals(column)[2], total)

    def test_a_day_is_not_timed_by_its_sunrise_nor_a_phase_taken_for_a_unit(self):
        self.bring("time,sunrise,Power (A)\n2024-01-01,2024-01-01T08:15,1\n")
        self.assertEqual((self.points(), self.units()), (["2024-01-01T00:00 Power (A)=1"], [""]))

    def test_units_are_kept_and_never_mixed(self):
        self.bring("time,p,e (kWh),t\n,,,°C\n2024-01-01,950 W,1,2\n2024-01-02,1.2 kW,1,2\n")
        self.assertEqual((self.units(), self.totals("p")[2]), (["p=W, e (kWh)=kWh, t=°C"], 2150))
        self.assertIn("p [W], e (kWh), t [°C]", self.user.run("streams").stdout)
        later = "time,p\n2024-01-03,2 kW\n"
        self.assertIn("is in W, and the file has it in kW",
                      self.user.load(self.stream, later, code=2).stderr)
        self.user.load(self.stream, "time,p\n2024-01-03,5\n", "--unit", "p=watt")
        self.user.run("delete", self.stream, "--column", "t")
        self.user.load(self.stream, "time,t\n2024-01-03,5\n")
        self.assertEqual(self.units(), ["p=watt, e (kWh)=kWh"])

    def test_units_follow_a_stream_out_of_its_table_and_stay_sealed(self):
        self.bring("time,k,v\n" + "".join(f"2024-01-01,k{at},1 {'mmol/L' if at else '%'}\n"
                                          for at in range(20)), "--tag", "k")
        reader = self.new_user()
        self.user.run("grant", self.stream + ",k=k1", reader.id, "--resolution", "1d")
        self.assertEqual(self.units(), ["v=%"] + ["v=mmol/L"] * 19)
        self.assertEqual([row["units"] for row in reader.rows("streams")], ["v=mmol/L"])
        self.assertEqual([path for path in self.directory.glob("server*/**/*")
                          if path.is_file() and b"mmol/L" in path.read_bytes()], [])


class CounterTest(importing.TestCase):
    def increase(self, *flags, user=None, name=None):
        done = (user or self.user).run("query", name or self.stream, "--stats", "increase",
                                       "--format", "csv", *flags)
        return [line.split(",")[-1] for line in done.stdout.split()[1:]], done.stderr

    def test_a_reset_is_a_move_towards_zero(self):
        self.bring(CASES / "negative_counter.csv")
        self.assertEqual(self.increase(), (["-30"], ""))
        values = [-100, -110, -105, -5, -20, 3, 9, -1, 40, 50]
        text = harness.csv_of((1704067200 + at * 43200, v) for at, v in enumerate(values))
        steps = [0] + [b if abs(b) < 0.9 * abs(a) else b - a for a, b in zip(values, values[1:])]
        for tail in ("", "".join(f"m,k={at} v=1 1704067200000000000\n" for at in range(16))):
            self.bring(tail + "".join(f"m v={v} {1704067200 + at * 43200}000000000\n"
                                      for at, v in enumerate(values)) if tail else text)
            name = self.stream + (".m" if tail else "")
            self.assertEqual(self.increase(name=name)[0], [str(sum(steps))])
            self.assertEqual(self.increase("--every", "1d", name=name)[0],
                             [str(sum(steps[at:at + 2])) for at in range(0, 10, 2)])

    def test_without_the_points_a_negative_counter_has_no_increase(self):
        self.bring(harness.csv_of((1704067200 + at * 21600, v)
                                  for at, v in enumerate([-5, -6, -7, -8, 1, 2, 3, 4])))
        reader = self.new_user()
        self.user.run("grant", self.stream, reader.id, "--resolution", "1d", "--stats", "increase")
        self.user.run("retention", self.stream, "--points", "1d")
        self.user.run("decay")
        for user, name in ((self.user, self.stream), (reader, f"{self.user.id}/{self.stream}")):
            values, warning = self.increase("--every", "1d", user=user, name=name)
            self.assertEqual(values, ["", "4"])
            self.assertIn("cannot be had for 1 row", warning)

    def test_a_reader_finds_negative_values_between_others(self):
        self.bring(harness.csv_of(enumerate([0, -10, -11, -12, 0], 1704067200)))
        reader, name = self.new_user(), f"{self.user.id}/{self.stream}"
        for flags, wanted in ((["--resolution", "1d", "--stats", "increase"], ""), ([], "-12")):
            self.user.run("grant", self.stream, reader.id, *flags)
            self.assertEqual(self.increase("--every", "1d", user=reader, name=name)[0], [wanted])

    def test_a_reset_that_the_next_point_undoes_is_named(self):
        self.bring(CASES / "false_zero.csv")
        for flags in ([], ["--every", "1m"], ["--every", "1s"]):
            self.assertIn("reset at 2024-05-14T10:10:00Z that was undone", self.increase(*flags)[1])
        self.bring(harness.csv_of(enumerate([5, 9, 0, 2, 6, 11], 1704067200)))
        self.assertEqual(self.increase(), (["15"], ""))


if __name__ == "__main__":
    harness.main()
