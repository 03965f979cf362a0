"""Grants, revocation and contacts, as their owners and readers see them."""

import time

import harness
import readings
from harness import FAILURE, NOT_PERMITTED, USAGE, cells, csv_of, seconds_of
from readings import DAY_S, at, between

ALL = ("2024-01-01", "2024-05-01")
EVER = ("2000-01-01", "2100-01-01")
WEEK = ("2024-03-25", "2024-04-01")  # ends with a 23-hour day
EXACT = ("--stats", "count,sum,mean,min,max,first,last")


def stats_of(rows):
    return list(rows[0])[4:]


class HourlyTestCase(readings.TestCase):
    def setUp(self):
        super().setUp()
        self.add(readings.readings(*ALL), "--window", "1h")


class ClockChangeTest(HourlyTestCase):
    def test_elapsed_buckets_can_be_read_in_winter_and_in_summer(self):
        for length, hours in (("6h", 6), ("7h", 7)):
            reader = self.reader("--resolution", length)
            rows = reader.query("ann/s", "--every", length, "--column", "bpm")
            self.assertEqual({seconds_of(row["end"]) - seconds_of(row["start"]) for row in rows},
                             {hours * 3600})
            for row in (rows[20], rows[-20]):
                ends = ("--from", row["start"], "--to", row["end"], "--column", "bpm")
                self.assertEqual(cells(reader.query("ann/s", "--every", length, *ends), "mean"),
                                 cells(self.user.query("s", *ends), "mean"))


class RangeTest(HourlyTestCase):
    def test_a_week(self):
        doctor = self.reader(*between(*WEEK))
        rows = self.check(doctor, span=WEEK)
        self.assertEqual(stats_of(rows), ["count", "mean", "min", "max"])
        self.assertEqual(cells(rows, "stream", "column"), [("ann/s", "bpm"), ("ann/s", "steps")])
        self.assertEqual(doctor.streams(), ["ann/s"])
        for every, buckets in (("1h", 167), ("1d", 7), ("1w", 1), ("1mo", 1)):
            self.check(doctor, "--every", every, *EXACT, span=WEEK, buckets=buckets)
        self.check(doctor, "--stats", "median,stddev", span=WEEK)
        self.check_export(doctor, span=WEEK)
        part = ("2024-03-26T10:10:00", "2024-03-28T11:30:00")
        self.check(doctor, *between(*part), span=part)
        self.check(doctor, "--from", part[0], span=(part[0], WEEK[1]))
        self.check_export(doctor, "--to", part[1], span=(WEEK[0], part[1]))
        for command in ("query", "export"):
            for args in (between("2024-03-24T23:59:59", WEEK[1]), ("--from", "2024-03-24"),
                         between(WEEK[0], "2024-04-01T00:00:01"), ("--to", "2024-04-02"),
                         ("--from", WEEK[1]), ("--to", WEEK[0]), ("--from", "2024-04-10"),
                         between("2020-01-01", "2020-01-02")):
                self.refused(doctor, command, *args, saying="from 2024-03-25T00:00:00+01:00 until")
        self.refused(doctor, "delete", *between(*WEEK))
        doctor.load("ann/s", csv_of([(at(WEEK[0]), 1)]), code=NOT_PERMITTED)
        self.refused(self.stranger(), "query")

    def test_points_beside_the_grant_are_not_used(self):
        doctor = self.reader(*between(*WEEK))
        self.user.load("week", readings.text_of(
            {t: row for t, row in self.points.items() if at(WEEK[0]) <= t < at(WEEK[1])}))
        args = ("--stats", "increase,time_mean", "--every", "1d", "--tz", readings.ZONE_NAME)
        self.assertEqual(cells(doctor.query("ann/s", *args), "increase", "time_mean"),
                         cells(self.user.query("week", *args), "increase", "time_mean"))

    def test_an_open_end_includes_future_data_and_corrections(self):
        reader = self.stranger()
        self.assertIn("future data included", self.grant(reader, "--from", "2024-04-20").stdout)
        self.add(readings.readings("2024-04-28", "2024-05-03"))
        self.delete("2024-04-22T01:30:00", "2024-04-23")
        self.check(reader, span=("2024-04-20", EVER[1]))
        self.check_export(reader, span=("2024-04-20", EVER[1]))

    def test_grants_add_up(self):
        reader = self.reader(*between("2024-02-01", "2024-02-10T12:00:00"))
        self.assertEqual(self.grant(reader, *between("2024-02-10T12:00:00", "2024-03-01")).stderr,
                         "")
        self.check(reader, "--every", "1mo", *EXACT, span=("2024-02-01", "2024-03-01"))
        self.assertIn("gap from 2024-03-01T00:00:00+01:00 until 2024-03-25",
                      self.grant(reader, *between(*WEEK)).stderr)
        self.check(reader, *between(*WEEK), span=WEEK)
        for command in ("query", "export"):
            self.refused(reader, command, *between("2024-02-01", WEEK[1]), saying="; and ")
        self.assertEqual(cells(self.user.rows("grants", "s"), "reader", "kind"),
                         [(reader.id, "range")] * 3)

    def test_ends_lie_on_borders(self):
        reader = self.stranger()
        self.refused(self.user, "grant", reader.id, "--from", "2024-02-01T10:30:00", code=USAGE,
                     saying="2024-02-01T10:00:00+01:00 and 2024-02-01T11:00:00+01:00")
        self.refused(self.user, "grant", reader.id, "--resolution", "1mo", "--to", "2024-03-05",
                     code=USAGE, saying="2024-03-01T00:00:00+01:00 and 2024-04-01T00:00:00+02:00")
        for args in (("--write", "--to", WEEK[0]), ("--write", "--resolution", "1d"),
                     between(*reversed(WEEK)), ("--column", "bpm"), ("--stats", "min"),
                     ("--resolution", "1d", "--column", "none"), ("--resolution", "0d"),
                     ("--resolution", "1d", "--stats", "median")):
            self.refused(self.user, "grant", reader.id, *args, code=USAGE)
        self.assertEqual(self.user.rows("grants", "s"), [])
        before_s = time.time()
        words = self.grant(reader, *between("-7d", "now")).stdout.splitlines()[0][:-1].split()
        start_s, end_s = seconds_of(words[-3]), seconds_of(words[-1])
        self.assertEqual((start_s % 3600, end_s % 3600), (0, 0))
        self.assertTrue(before_s - 7 * DAY_S - 3600 <= start_s < end_s <= time.time())
        self.assertIn((end_s - start_s) // 3600, (166, 167, 168))


class ResolutionTest(HourlyTestCase):
    def test_monthly_means(self):
        insurer = self.stranger()
        told = self.grant(insurer, "--resolution", "1mo", "--column", "steps").stdout
        self.assertIn("count, sum, mean of 'steps' for each 1mo", told)
        self.assertIn("discloses its difference", told)
        rows = self.check(insurer, "--every", "1mo", span=ALL, buckets=4)
        self.assertEqual(stats_of(rows), ["count", "mean"])
        self.assertEqual(set(cells(rows, "column")), {"steps"})
        self.check(insurer, "--stats", "sum", span=ALL)
        self.check(insurer, "--every", "1y", span=ALL)
        for args in (("--every", "1d"), ("--every", "1w"), ("--column", "bpm"),
                     ("--stats", "max"), ("--stats", "stddev"), ("--stats", "median"),
                     ("--stats", "increase"), ("--stats", "slope"), ("--from", "2024-02-02"),
                     between("2024-02-01", "2024-03-31"), ("--every", "1mo", "--tz", "UTC")):
            self.refused(insurer, "query", *args, saying="of 'steps' for each 1mo")
        self.refused(insurer, "export", saying="for each 1mo")
        self.refused(insurer, "export", *between(*WEEK), saying="for each 1mo")
        self.add(readings.readings("2024-02-03", "2024-02-04"))
        self.delete("2024-03-03", "2024-03-05T01:30:00")
        self.check(insurer, "--every", "1mo", span=ALL)

    def test_chosen_statistics(self):
        reader = self.reader("--resolution", "1d", "--stats", "min,max", *between(*WEEK))
        rows = self.check(reader, "--every", "1d", span=WEEK)
        self.assertLessEqual({"min", "max"}, set(stats_of(rows)))
        self.refused(reader, "query", "--stats", "first")
        self.refused(reader, "query", "--from", "2024-03-24")
        reader = self.stranger()
        told = self.grant(reader, "--resolution", "1d", "--stats", "increase,time_mean").stdout
        self.assertIn("first and last points", told)
        args = ("--stats", "increase,time_mean", "--every", "1d", *between(*WEEK))
        self.assertEqual(cells(reader.query("ann/s", *args), "increase", "time_mean"),
                         cells(self.user.query("s", *args), "increase", "time_mean"))
        self.assertTrue(stats_of(reader.query("ann/s")))

    def test_weeks_and_months_together(self):
        reader = self.reader("--resolution", "1w")
        self.assertIn("differences finer", self.grant(reader, "--resolution", "1mo").stderr)
        self.check(reader, "--every", "1w", span=ALL, buckets=18)
        self.check(reader, "--every", "1mo", span=ALL, buckets=4)
        self.check(reader, span=ALL)
        for span in (("2024-01-29", "2024-03-04"), ("2024-03-01", "2024-04-08")):
            self.check(reader, *between(*span), span=span)
        self.refused(reader, "query", "--every", "1d")

    def test_finer_than_the_window(self):
        reader = self.reader("--resolution", "30m", *between(*WEEK))
        self.add(readings.readings("2024-03-26", "2024-03-27", 700))
        self.check(reader, "--every", "30m", span=WEEK, buckets=334)
        self.check(reader, "--every", "1d", span=WEEK, buckets=7)
        self.refused(reader, "query", "--every", "15m")

    def test_columns_add_up(self):
        reader = self.reader("--resolution", "1d", "--column", "bpm")
        self.assertEqual(self.grant(reader, "--resolution", "1d", "--column", "steps").stderr, "")
        for column in ("bpm", "steps"):
            self.check(reader, "--column", column, span=ALL)
        for args in ((), ("--column", "bpm", "--column", "steps")):
            self.assertEqual(cells(self.check(reader, *args, span=ALL), "column"), ["bpm", "steps"])

    def test_split_grants_agree_with_the_owner(self):
        reader = self.stranger()
        for column, length in (("bpm", "1d"), ("steps", "1mo")):
            for stats in ("stddev", "increase,time_mean,min"):
                self.grant(reader, "--resolution", length, "--column", column, "--stats", stats)
        args = ("--stats", "stddev,increase,time_mean,min", "--every", "1mo",
                *between("2024-02-01", "2024-04-01"))
        self.assertEqual([{**row, "stream": "s"} for row in reader.query("ann/s", *args)],
                         self.user.query("s", *args))

    def test_statistics_add_up(self):
        reader = self.reader("--resolution", "1d")
        self.grant(reader, "--resolution", "1d", "--stats", "max")
        self.check(reader, "--stats", "max", span=ALL)
        self.check(reader, "--stats", "mean,max", "--every", "1d", span=ALL)
        self.assertEqual(stats_of(self.check(reader, span=ALL)), ["count", "mean", "max"])
        self.refused(reader, "query", "--stats", "mean,min")

    def test_defaults_fit_the_buckets_that_are_asked_for(self):
        reader = self.reader("--resolution", "1mo", "--stats", "mean,min,max")
        self.grant(reader, "--resolution", "1d", "--column", "steps")
        self.assertEqual(stats_of(self.check(reader, "--every", "1mo", span=ALL)),
                         ["count", "mean", "min", "max"])
        rows = self.check(reader, "--every", "1d", "--stats", "mean", span=ALL)
        self.assertEqual(set(cells(rows, "column")), {"steps"})

    def test_default_statistics_fit_the_buckets_that_are_asked_for(self):
        reader = self.reader("--resolution", "1mo", "--stats", "mean,min,max")
        self.grant(reader, "--resolution", "1d")
        self.assertEqual(stats_of(self.check(reader, "--every", "1d")), ["count", "mean"])

    def test_extremes_from_different_grants_add_up(self):
        reader = self.reader("--resolution", "1d", "--stats", "min,first")
        self.grant(reader, "--resolution", "1d", "--stats", "max,last")
        self.assertEqual(stats_of(self.check(reader, "--every", "1d")), ["min", "max"])
        self.check(reader, "--every", "1mo", "--stats", "first,last,min,max")

    def test_a_range_beside_a_resolution(self):
        reader = self.reader("--resolution", "1mo")
        self.assertIn("differences finer", self.grant(reader, *between(*WEEK)).stderr)
        self.assertEqual(stats_of(self.check(reader, span=ALL)), ["count", "mean"])
        self.assertIn("max", stats_of(self.check(reader, *between(*WEEK), span=WEEK)))
        self.check_export(reader, span=WEEK)
        self.check(reader, "--every", "1mo", span=ALL)

    def test_the_present_bucket_is_not_published(self):
        reader = self.reader("--resolution", "1mo", "--column", "bpm")
        points = self.reader()
        # Tomorrow's month cannot end while this runs.
        self.add({int(time.time()) + DAY_S: {"bpm": 1, "steps": 1}})
        done = reader.run("query", "ann/s", "--every", "1mo", "--format", "csv")
        self.assertTrue(done.stdout.endswith(",,\n"), done.stdout)
        self.assertRegex(done.stderr, "warning.*published")
        self.refused(reader, "query", code=FAILURE, saying="published")
        self.check(reader, *between(*ALL), span=ALL)
        self.check(points, "--every", "1mo", *EXACT, span=EVER)


class WriteTest(HourlyTestCase):
    def test_a_writer_changes_data_and_nothing_else(self):
        writer, monthly = self.reader("--write"), self.reader("--resolution", "1mo")
        self.add(readings.readings("2024-04-29", "2024-05-04"), writer=writer)
        self.delete("2024-02-02T00:30:00", "2024-02-05", writer=writer)
        for args in (("grant", monthly.id), ("revoke", monthly.id), ("delete", "--all"),
                     ("retention", "--points", "1d"), ("digest", "--regression")):
            self.refused(writer, *args, saying="owner")
        writer.load("ann/new", csv_of([(0, 1)]), code=NOT_PERMITTED)
        for user in (self.user, writer, monthly):
            self.check(user, "--every", "1mo", span=EVER, buckets=5)
        self.check_export(writer, span=EVER)


class RevokeTest(HourlyTestCase):
    def test_only_the_revoked_lose_access(self):
        kinds = (("--from", "2024-02-01"), ("--resolution", "1w"), ("--write",))
        kept, revoked = ([self.reader(*kind) for kind in kinds] for _ in range(2))
        for user in revoked:
            self.check(user)
            self.user.run("revoke", "s", user.id)
            self.refused(user, "query")
            self.refused(user, "export")
            self.assertEqual(user.streams(), [])
        revoked[2].load("ann/s", csv_of([(0, 1)]), code=NOT_PERMITTED)
        self.refused(revoked[2], "delete", *between(*WEEK))
        self.assertEqual(cells(self.user.rows("grants", "s"), "reader"), [u.id for u in kept])
        self.add(readings.readings("2024-04-30", "2024-05-08"))
        self.add(readings.readings("2024-03-03", "2024-03-04"), writer=kept[2])
        self.server.restart()
        for user, kind in zip(revoked, kinds):
            self.grant(user, *kind)
        for users in (kept, revoked):
            for user, start in zip(users, ("2024-02-01", EVER[0], EVER[0])):
                self.check(user, span=(start, EVER[1]))
                self.check(user, "--every", "1w", span=(start, EVER[1]))
        self.refused(self.user, "revoke", self.stranger().id, code=USAGE)

    def test_revoked_grants_count_in_warnings_but_give_nothing(self):
        reader = self.reader(*between("2024-02-01", "2024-02-10"))
        self.user.run("revoke", "s", reader.id)
        self.assertIn("gap from 2024-02-10", self.grant(reader, *between(*WEEK)).stderr)
        self.check(reader, span=WEEK)
        self.refused(reader, "query", *between("2024-02-01", "2024-02-10"))
        self.assertRegex(self.grant(reader, "--resolution", "1mo").stderr, "finer.*revoked")

    def test_a_full_quota_does_not_prevent_revoking(self):
        reader, other = self.reader(), self.reader("--resolution", "1w")
        self.add(readings.readings("2024-05-01", "2024-05-02"))
        self.server.stop()
        self.server = harness.Server(self.server.data.parent, args=("--max-bytes", "1"),
                                     address=self.server.address)
        self.addCleanup(self.server.stop)
        self.user.load("s", csv_of([(0, 1)]), code=USAGE)
        self.user.run("revoke", "s", reader.id)
        self.refused(reader, "query")
        self.check(other, span=EVER)

    def test_a_new_stream_of_the_same_name_is_not_shared(self):
        reader = self.reader()
        self.check(reader)
        self.user.run("delete", "s", "--all")
        self.refused(reader, "query")
        self.points = {}
        self.add(readings.readings(*WEEK))
        self.refused(reader, "query")
        self.grant(reader)
        self.check(reader, span=EVER)


class EpochTest(readings.TestCase):
    def test_a_border_in_the_gap_needs_no_warning(self):
        self.add(readings.readings(*ALL), "--window", "1h", "--epoch", "1d")
        reader = self.reader(*between("2024-02-01", "2024-02-10"))
        self.assertEqual(self.grant(reader, *between(*WEEK)).stderr, "")
        self.grant(reader, *between("2024-04-05", "2024-04-05T03:00:00"))
        self.assertIn("gap from 2024-04-05T03", self.grant(
            reader, *between("2024-04-05T09:00:00", "2024-04-06")).stderr)
        self.check(reader, *between(*WEEK), *EXACT, span=WEEK)
        for user in (self.user, self.reader("--resolution", "1mo")):
            self.check(user, "--every", "1mo", span=ALL)
        self.user.load("s", csv_of([(0, 1)]), "--epoch", "1w", code=USAGE)
        self.user.load("plain", csv_of([(0, 1)]))
        self.user.load("plain", csv_of([(0, 1)]), "--epoch", "1d", code=USAGE)
        self.add(readings.readings(*WEEK), "--epoch", "1d")


class NamesTest(readings.TestCase):
    def test_wildcards_and_combining_across_owners(self):
        analyst, bob = self.stranger(), self.new_user()
        analyst.run("contact", "add", "bob", bob.id)
        for owner, name, value in ((self.user, "m,at=a/b", 1), (self.user, "m,at=private", 100),
                                   (bob, "m,at=c", 2), (analyst, "m,at=d", 6)):
            owner.load(name, csv_of((DAY_S * day + 60, value) for day in range(4)))
        self.user.run("grant", "m,at=a/b", analyst.id)
        bob.run("grant", "m,at=c", analyst.id, "--resolution", "1d")
        self.assertEqual(cells(analyst.query("ann/*"), "mean"), ["1"])
        self.assertEqual(cells(analyst.query(f"{bob.id}/m,at=c"), "mean"), ["2"])
        self.assertEqual(cells(analyst.query("m*"), "mean"), ["6"])
        self.assertEqual(cells(analyst.query("ann/m,at=a/b"), "mean"), ["1"])
        names = ("ann/m*", "bob/m*", "m*")
        self.assertEqual(cells(analyst.query(*names), "mean"), ["1", "2", "6"])
        self.assertEqual(cells(analyst.query(*names, "--combine"), "count", "mean"), [("12", "3")])
        self.assertEqual(cells(analyst.query(*names, "--combine", "--every", "1d"), "mean"),
                         ["3"] * 4)
        self.assertEqual(cells(analyst.query("*/m*", "--combine"), "count"), ["8"])
        analyst.query(*names, "--combine", "--stats", "max", code=NOT_PERMITTED)
        analyst.query("ann/m,at=private", code=NOT_PERMITTED)

    def test_contacts(self):
        self.add(readings.readings(*WEEK))
        doctor = self.new_user()
        self.user.run("contact", "add", "doctor", doctor.id)
        for name, key in (("a/b", doctor.id), ("", doctor.id), ("x", doctor.id[:-1]),
                          ("a*", doctor.id), ("a,b", doctor.id), (self.user.id, doctor.id)):
            self.user.run("contact", "add", name, key, code=USAGE)
        self.assertEqual(cells(self.user.rows("contact", "list"), "name", "id"),
                         [("doctor", doctor.id)])
        for reader in ("nobody", self.user.id):
            self.refused(self.user, "grant", reader, code=USAGE)
        self.user.run("grant", "s", "doctor")
        self.assertEqual(cells(self.user.rows("grants", "s"), "reader"), ["doctor"])
        self.assertEqual(doctor.streams(), [f"{self.user.id}/s"])
        self.user.run("contact", "remove", "doctor")
        self.assertEqual(cells(self.user.rows("grants", "s"), "reader"), [doctor.id])


if __name__ == "__main__":
    harness.main()
