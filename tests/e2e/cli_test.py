"""The command line's contract, on synthetic data."""

import concurrent.futures
import json
import random
import re
import shutil
import struct

import harness
from harness import (FAILURE, NOT_PERMITTED, NOT_VERIFIED, UNAVAILABLE, USAGE, cells, csv_of,
                     seconds_of)

HOUR = 3600
START = seconds_of("2024-01-01")
TWO_DAYS = csv_of((START + HOUR * i, i) for i in range(48))


def files_under(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


class UsageTest(harness.TestCase):
    def test_every_command_has_help(self):
        newcomer = self.new_user(init=False)
        commands = re.findall(r"^  (\w+) ", newcomer.run("--help").stdout, re.MULTILINE)
        self.assertLessEqual(
            {"init", "id", "status", "import", "query", "export", "delete", "streams", "forget"},
            set(commands))
        for command in commands:
            self.assertIn(f"Usage: timecrypt {command}", newcomer.run(command, "--help").stdout)
        self.assertFalse(newcomer.home.exists())

    def test_bad_usage_is_explained(self):
        self.user.load("s", TWO_DAYS)
        for line, named in [
            ("", "Usage"), ("frobnicate", "frobnicate"), ("query", "STREAM"),
            ("query s --frob", "--frob"), ("query s --from", "--from"),
            ("query s --from soon", "soon"), ("query s --every 1x", "1x"),
            ("query s --every 0h", "0h"), ("query s --stats mode", "mode"),
            ("query s --format xml", "xml"), ("query s --tz Mars/Base", "Mars/Base"),
            ("query s --column nothing", "nothing"), ("export s --column nothing", "nothing"),
            ("query s --from 2024-01-02 --to 2024-01-01", "range"),
            ("delete s --from 2024-01-02 --to 2024-01-01", "range"),
            ("delete s", "--all"), ("delete s --from 2024-01-01", "--to"),
            (f"import s {self.directory}/absent.csv", "absent.csv"),
        ]:
            with self.subTest(line):
                done = self.user.run(*line.split(), code=USAGE)
                self.assertIn(named, done.stderr)
                self.assertEqual(done.stdout, "")

    def test_an_unknown_stream_is_not_permitted(self):
        for args in (["query", "s"], ["query", "s*"], ["export", "s"], ["delete", "s", "--all"]):
            self.user.run(*args, code=NOT_PERMITTED)

    def test_a_stopped_server_is_unavailable(self):
        self.user.run("status")
        self.user.run("status", "--strict")
        self.server.stop()
        self.assertIn(self.server.address, self.user.run("status", code=UNAVAILABLE).stderr)
        self.user.load("s", TWO_DAYS, code=UNAVAILABLE)

    def test_a_missing_identity_points_to_init(self):
        self.assertIn("init", self.new_user(init=False).run("streams", code=FAILURE).stderr)

    def test_init_never_overwrites(self):
        before = files_under(self.user.home)
        self.user.run("init", code=FAILURE)
        self.assertEqual(files_under(self.user.home), before)
        self.assertEqual(self.user.run("id").stdout, self.user.id + "\n")
        self.assertEqual({path.stat().st_mode & 0o077 for path in before}, {0})


class ImportTest(harness.TestCase):
    def test_a_bad_row_is_named_and_nothing_is_written(self):
        for row in ("2024-01-03T00:00:00Z,12x", "2024-02-30T00:00:00Z,1", "soon,1",
                    "2024-01-03T00:00:00Z,1,2", '2024-01-03T00:00:00Z,"1'):
            with self.subTest(row):
                path = self.write("bad.csv", f"{TWO_DAYS}{row}\n2024-01-04T00:00:00Z,1\n")
                self.assertRegex(self.user.run("import", "s", path, code=USAGE).stderr,
                                 r"bad\.csv(:|, line )50\b")
                self.assertEqual(self.user.streams(), [])

    def test_missing_values_overwrite_nothing(self):
        self.user.load("s", csv_of((START + i, 7) for i in range(5)))
        self.user.load("s", csv_of(zip(range(START, START + 5), [8, "", "NA", "NaN", "null"])))
        self.assertEqual(cells(self.user.export("s"), "v"), ["8", "7", "7", "7", "7"])

    def test_an_ambiguous_date_order_needs_the_flag(self):
        text = "date,v\n01/02/2024,1\n03/04/2024,2\n"
        self.assertIn("--date-order", self.user.load("s", text, code=USAGE).stderr)
        for order, first in (("dmy", "2024-02-01"), ("mdy", "2024-01-02")):
            self.user.load(order, text, "--date-order", order)
            self.assertEqual(self.user.export(order)[0]["time"][:10], first)
        self.user.load("settled", text + "13/04/2024,3\n")
        self.assertEqual(self.user.export("settled")[0]["time"][:10], "2024-02-01")

    def test_spreadsheet_day_numbers_are_not_taken_for_seconds(self):
        text = "time,v\n45304.5,1\n45305,2\n"
        self.assertIn("--precision", self.user.load("s", text, code=USAGE).stderr)
        self.user.load("s", text, "--precision", "s")
        self.assertEqual(self.user.export("s")[1]["time"], "1970-01-01T12:35:05Z")

    def test_a_window_cannot_contradict_the_stream(self):
        self.user.load("s", TWO_DAYS, "--window", "1h")
        self.user.load("s", TWO_DAYS, "--window", "60m")
        done = self.user.load("s", csv_of([(START, 99)]), "--window", "1d", code=USAGE)
        self.assertIn("window", done.stderr)
        self.assertEqual(self.user.export("s")[0]["v"], "0")

    def test_repeated_times(self):
        text = csv_of([(START, 1), (START + 1, 2), (START, 3)])
        self.assertIn("repeat", self.user.load("default", text).stderr)
        self.user.load("last", text, "--duplicates", "last")
        for _ in range(2):
            self.user.load("keep", text, "--duplicates", "keep")
        self.user.load("error", text, "--duplicates", "error", code=USAGE)
        self.assertEqual(
            {name: cells(self.user.export(name), "v") for name in self.user.streams()},
            {"default": ["3", "2"], "last": ["3", "2"], "keep": ["1", "3", "2"]})

    def test_standard_input_reads_like_a_file(self):
        self.user.load("piped", TWO_DAYS)
        self.user.run("import", "named", self.write("in.csv", TWO_DAYS))
        self.assertEqual(self.user.export("piped"), self.user.export("named"))
        self.user.load("empty", "", code=USAGE)

    def test_a_correction_is_counted_and_deletes_nothing(self):
        self.user.load("s", TWO_DAYS)
        done = self.user.load("s", csv_of([(START - 1, 5), (START, 0), (START + HOUR, 11)]))
        self.assertIn("1 points added, 1 changed, 1 unchanged", done.stdout)
        self.assertEqual(cells(self.user.query("s", "--stats", "count,sum"), "count", "sum"),
                         [("49", str(sum(range(48)) + 15))])

    def test_a_repeated_local_hour_takes_both_offsets(self):
        clock = ["01:30", "02:00", "02:30", "02:00", "02:30", "03:00"]
        text = "time,v\n" + "".join(f"2024-10-27 {t},{i}\n" for i, t in enumerate(clock))
        self.user.load("s", text, "--tz", "Europe/Amsterdam")
        self.assertEqual(cells(self.user.export("s"), "time", "v"),
                         [(f"2024-10-27T{t}:00+0{2 if i < 3 else 1}:00", str(i))
                          for i, t in enumerate(clock)])


class QueryTest(harness.TestCase):
    def test_buckets_are_clipped_to_the_range(self):
        self.user.load("s", TWO_DAYS)
        rows = self.user.query("s", "--every", "1d", "--from", "2024-01-01T18:00:00Z",
                               "--to", "2024-01-02T02:00:00Z")
        self.assertEqual(list(rows[0]), "stream column start end count mean min max".split())
        self.assertEqual(
            [(seconds_of(r["start"]), seconds_of(r["end"]), r["min"], r["max"]) for r in rows],
            [(START + 18 * HOUR, START + 24 * HOUR, "18", "23"),
             (START + 24 * HOUR, START + 26 * HOUR, "24", "25")])

    def test_an_empty_bucket_has_only_a_count(self):
        self.user.load("s", csv_of([(START, 1), (START + 2 * HOUR, 3)]))
        self.assertEqual(cells(self.user.query("s", "--every", "1h"), "count", "mean", "min"),
                         [("1", "1", "1"), ("0", "", ""), ("1", "3", "3")])

    def test_weeks_start_on_monday(self):
        wednesday = seconds_of("2024-01-03")
        self.user.load("s", csv_of((wednesday + 24 * HOUR * i, 1) for i in range(14)))
        rows = self.user.query("s", "--every", "1w")
        self.assertEqual([(row["start"][:10], row["count"]) for row in rows],
                         [("2024-01-01", "5"), ("2024-01-08", "7"), ("2024-01-15", "2")])

    def test_json(self):
        self.user.load("s", f'time,"say ""a\\b"""\n{START},1.5\n{START + 2 * HOUR},3\n')
        rows = json.loads(self.user.run("query", "s", "--every", "1h", "--format", "json").stdout)
        self.assertEqual(cells(rows, "count", "mean"), [(1, 1.5), (0, None), (1, 3)])
        self.assertEqual(set(cells(rows, "stream", "column")), {("s", 'say "a\\b"')})

    def test_table_and_plot(self):
        self.user.load("meter", TWO_DAYS)
        self.assertEqual(self.user.run("query", "meter").stdout.split()[-4:],
                         ["48", "23.5", "0", "47"])
        self.user.load("single", csv_of([(START, 1)]))
        for args in (["meter"], ["meter", "--every", "1h"], ["single"]):
            plot = self.user.run("query", *args, "--plot").stdout
            self.assertIn(args[0], plot)
            self.assertRegex(plot, "[\u2580-\u259f\u2800-\u28ff]", "no bars and no dots")
        self.user.run("query", "meter", "--plot", "--format", "csv", code=USAGE)

    def test_a_table_aligns_wide_and_combining_characters(self):
        for name in ("abcdef", "\u6e29\u5ea6\u8ba1", "cafe\u0301"):
            self.user.load(name, TWO_DAYS)
        lines = self.user.run("streams").stdout.splitlines()[1:]
        self.assertEqual([line[:line.index("owner")] for line in lines],
                         ["abcdef  ", "cafe\u0301    ", "\u6e29\u5ea6\u8ba1  "])

    def test_wildcards(self):
        self.user.load("w", f"time,site,v\n{START},b,1\n{START},a,2\n{START},*,3\n",
                       "--tag", "site")
        self.user.load("other", TWO_DAYS)
        tagged = ["w,site=\\*", "w,site=a", "w,site=b"]
        self.assertEqual(self.user.streams("w*"), tagged)
        for pattern, names in [("w,site=*", tagged), ("*=a", ["w,site=a"]),
                               ("w,site=\\*", tagged[:1]), ("*", ["other", *tagged])]:
            self.assertEqual(cells(self.user.query(pattern), "stream"), names)

    def test_names_do_not_become_spreadsheet_formulas(self):
        self.user.load("@s", f"time,=1+1,+a,-b,@c\n{START},-1,2,3,4\n")
        safe = ["'+a", "'-b", "'=1+1", "'@c"]
        self.assertEqual(cells(self.user.query("@s"), "stream", "column"),
                         [("'@s", name) for name in safe])
        self.assertEqual(sorted(self.user.export("@s")[0]), [*safe, "time"])
        self.user.load("copy", self.user.run("export", "@s").stdout)
        self.assertEqual(cells(self.user.query("copy", "--column", "=1+1"), "min"), ["-1"])

    def test_an_export_imports_again(self):
        values = ["0.1", "-0.0", "5e-324", "1.7976931348623157e308", "0.30000000000000004",
                  "-9223372036854775808", "9223372036854775807", "1e22", "3"]
        text = 'time,a,"b, =c"\n' + "".join(
            f"1969-12-31T23:59:5{i}.00000000{i}Z,{value},{i if i % 2 else ''}\n"
            for i, value in enumerate(values))
        self.user.load("s,k=x\\ y", text)
        original = self.user.export("s,k=x\\ y")
        self.assertEqual([float(v).hex() for v in cells(original, "a")],
                         [float(v).hex() for v in values])
        self.assertEqual(cells(original, "a")[5:7], values[5:7])
        for form, copy in (("csv", "csv"), ("line", "line.s,k=x\\ y")):
            self.user.load(form, self.user.run("export", "s,k=x\\ y", "--format", form).stdout)
            self.assertEqual(self.user.export(copy), original)


class DeleteTest(harness.TestCase):
    def test_a_range(self):
        self.user.load("s", TWO_DAYS, "--window", "6h")
        self.user.run("delete", "s", "--from", "2024-01-01T03:00:00Z",
                      "--to", "2024-01-02T08:00:00Z")
        left = [*range(3), *range(32, 48)]
        self.assertEqual(cells(self.user.export("s"), "v"), [str(v) for v in left])
        self.assertEqual(cells(self.user.query("s", "--stats", "sum"), "sum"), [str(sum(left))])

    def test_a_deleted_name_can_be_used_again(self):
        self.user.load("s", TWO_DAYS, "--window", "1h")
        self.user.run("delete", "s", "--all")
        self.assertEqual(self.user.streams(), [])
        self.user.run("query", "s", code=NOT_PERMITTED)
        self.user.load("s", f"time,w\n{START},7\n", "--window", "1d")
        self.assertEqual(cells(self.user.query("s"), "column", "count", "max"), [("w", "1", "7")])


class TrustTest(harness.TestCase):
    def test_another_identity_sees_nothing(self):
        self.user.load("s", TWO_DAYS)
        other = self.new_user()
        self.assertEqual(other.streams(), [])
        for args in (["query", "s"], ["export", "s"], ["delete", "s", "--all"]):
            other.run(*args, code=NOT_PERMITTED)
        other.load("s", csv_of([(START, 99)]))
        self.assertEqual(cells(self.user.query("s"), "count", "max"), [("48", "47")])

    def assert_refused(self, explanation):
        for args in (["query", "s"], ["query", "*"], ["export", "s"], ["streams"]):
            with self.subTest(args):
                self.assertEqual(self.user.run(*args, code=NOT_VERIFIED).stdout, "")
        self.assertIn(explanation, self.user.load("s", TWO_DAYS, code=NOT_VERIFIED).stderr)

    def test_a_rollback_is_refused_until_forgotten(self):
        self.user.load("s", TWO_DAYS)
        self.server.stop()
        backup = shutil.copytree(self.server.data, self.directory / "backup")
        self.server.start()
        self.user.load("s", csv_of([(START - 1, 1)]))
        self.server.stop()
        shutil.rmtree(self.server.data)
        backup.rename(self.server.data)
        self.server.start()
        self.assert_refused("rolled back")
        self.user.run("forget", "s")
        self.assertEqual(cells(self.user.query("s"), "count"), ["48"])

    def test_a_wiped_server_is_refused_until_forgotten(self):
        self.user.load("s", TWO_DAYS)
        self.server.stop()
        shutil.rmtree(self.server.data)
        self.server.start()
        self.assert_refused("timecrypt forget")
        self.user.run("forget", "s")
        self.user.run("query", "s", code=NOT_PERMITTED)
        self.assertIn("48 points added", self.user.load("s", TWO_DAYS).stdout)

    def test_the_server_holds_no_plaintext(self):
        whole, fraction = 7310593858020254331, 98765.43210987654
        self.user.load("cardiology", f"time,patient,heartbeats,pressure\n"
                       f"{START},Wilhelmina,{whole},{fraction}\n",
                       "--tag", "patient", "--tz", "Europe/Amsterdam")
        self.server.kill()
        stored = b"".join(files_under(self.server.data).values()) + self.server.log.encode()
        secrets = [str(text).encode() for text in (
            "cardiology", "patient", "Wilhelmina", "heartbeats", "pressure", "Amsterdam",
            whole, fraction)]
        for order in "<>":
            secrets += [struct.pack(order + "q", whole), struct.pack(order + "d", fraction)]
        self.assertEqual([secret for secret in secrets if secret in stored], [])

    def test_portable_and_accelerated_aes_agree(self):
        portable = {"TIMECRYPT_PORTABLE": "1"}
        for name, writer, reader in (("a", None, portable), ("b", portable, None)):
            self.user.load(name, TWO_DAYS, "--window", "1h", env=writer)
            self.assertEqual(cells(self.user.query(name, env=reader), "mean"), ["23.5"])
            self.assertEqual(cells(self.user.export(name, env=reader), "v"),
                             [str(i) for i in range(48)])


class LoadTest(harness.TestCase):
    def test_processes_can_share_a_home(self):
        workers, rounds = 4, 15

        def work(worker):
            seen = 0
            for turn in range(rounds):
                self.user.load("s", csv_of([(START + 600 * turn + worker, 1)]), "--window", "1h")
                self.user.load(f"own{worker}.{turn}", csv_of([(START, 1)]))
                rows = self.user.query("*" if turn % 2 else "s")
                count = int(rows[-1]["count"])
                self.assertGreater(count, seen)
                seen = count

        with concurrent.futures.ThreadPoolExecutor(workers) as pool:
            list(pool.map(work, range(workers)))
        self.assertEqual(cells(self.user.query("s"), "count"), [str(workers * rounds)])

    def assert_round_trip(self, points, shuffled, *flags):
        """`points` are rising pairs of Unix nanoseconds and an integer."""
        lines = [f"m v={value}i {time_ns}" for time_ns, value in points]
        given = random.Random(2).sample(lines, len(lines)) if shuffled else lines
        self.user.run("import", "s", self.write("big.lp", "\n".join(given)), *flags)
        exported = self.user.run("export", "s.m", "--format", "line").stdout.splitlines()
        self.assert_same_list(exported, ["s." + line for line in lines])
        self.assertEqual(cells(self.user.query("s.m", "--stats", "count,sum"), "count", "sum"),
                         [(str(len(points)), str(sum(value for _, value in points)))])

    def test_a_window_larger_than_a_message(self):
        # Random values and times do not compress, which makes this window about 5 MB.
        rng = random.Random(1)
        points = [(START * 10**9 + (i << 27) + rng.getrandbits(27), rng.getrandbits(62))
                  for i in range(480000)]
        self.assert_round_trip(points, False, "--window", "1d")

    def test_a_shuffled_file_larger_than_the_sort_batch(self):
        # The importer sorts 32 MiB at a time, and a row takes at least 48 bytes there.
        self.assert_round_trip([((START + i) * 10**9, i % 1009) for i in range(800000)], True)


if __name__ == "__main__":
    harness.main()
