"""The limits of the command line and the SDK: at each one, and just past it."""

import gzip
import random
import socket
import time

import capped
from capped import MIB, harness, names, table, within
from harness import cells, rfc3339
from wire import Identity

MS, S = ("--precision", "ms"), ("--precision", "s")


class Quick(capped.TestCase):
    def test_times_and_windows(self):
        first, last = "1678-01-01T00:00:00Z", "2261-12-31T23:59:59.999999999Z"
        for window in ("1ms", "1mo"):
            self.user.load(window, f"time,v\n{first},1\n{last},2\n", "--window", window)
            self.assertEqual(cells(self.user.export(window), "time"), [first, last])
            self.assertEqual(len(self.user.query(window, "--every", "1y")), 2261 - 1678 + 1)
        for past in ("1677-09-01T00:00:00Z", "2262-05-01T00:00:00Z"):
            self.refused("1678", "import", "1mo", "-", stdin=f"time,v\n{first},1\n{past},1\n")
            self.refused("1678", "query", "1mo", "--from", past)
        self.refused("at least 1ms", "import", "s", "-", "--window", "999us", stdin=table(1, 1))

    def test_columns_and_names(self):
        name = "n" * 65536
        widest = f"time,{names('c{:01023}', 4096)}\n2020-01-01{',1' * 4096}\n"
        self.user.load(name, widest)
        self.assertEqual(len(self.user.export(name)[0]), 1 + 4096)
        for words, stream, text in [("4096 columns", name, "time,more\n2020-01-01,1\n"),
                                    ("4096 columns", "s", table(4097, 1)),
                                    ("65536 bytes", name + "n", table(1, 1)),
                                    ("1024 bytes", "s", f"time,{'c' * 1025}\n1,1\n")]:
            self.refused(words, "import", stream, "-", *S, stdin=text)
        self.assertEqual(self.user.run("streams", "--format", "csv").stdout.count("\n"), 1 + 1)

    def refused_first(self, words, *args):
        for mode in (["--dry-run"], []):
            self.refused(words, "import", *args, *S, *mode)

    def test_a_window_that_would_be_too_full_is_refused_first(self):
        rows, wide = table(4096, 1024, first=86400), ",1" * 4096
        most = self.write("most.csv", rows + f"86400{wide}\n0{wide}\n")
        self.user.run("import", "s", most, *S, "--window", "1d", "--dry-run")
        past = self.write("past.csv", rows + f"0{wide}\n90000,1{',' * 4095}\n")
        self.refused_first("past.csv:2: in s, the window of 1d at 1970-01-02T00:00:00Z would hold "
                           "4194305 points .* 4194304 points; choose a shorter --window",
                           "s", past, "--window", "1d")
        self.assertEqual(self.user.streams(), [])

        self.user.load("s", "time,c0\n90000,1\n", *S, "--window", "1d")
        self.refused("4194305 points .* with those that it has.* to a new one",
                     "import", "s", most, *S)
        self.assertEqual(self.count("s"), 1)

    @within(server=256)
    def test_other_limits_of_a_stream_are_refused_first(self):
        self.user.load("s,k=b", table(4096, 1), *S)
        self.user.run("delete", "s,k=b", "--column", "c0")
        more = self.write("more.csv", "time,k,more\n1,a,1\n1,b,1\n")
        self.refused_first("s,k=b: it would have 4097 columns with those that were deleted.*--skip",
                           "s", more, "--tag", "k")
        self.refused_first("--epoch 1h is shorter", "t", more, "--tag", "k",
                           "--window", "1d", "--epoch", "1h")
        self.assertEqual(self.user.streams(), ["s,k=b"])
        self.user.load("s,k=b", table(1, 1), *S)

        # The limit is each stream's, and not the file's.
        wide = f"time,k,{names('c{}', 4097)}\n1,a,{',1' * 4096}\n1,b,1{',' * 4096}\n"
        self.user.load("t", wide, *S, "--tag", "k")
        self.assertEqual(self.count("t,*"), 4097)

    def test_rows(self):
        def noted(note):
            return f"time,v,note\n1,1,a\n2,2,{note}\n3,3,a\n"

        for words, most, past in [
            (str(16 * MIB), noted("x" * (16 * MIB - 4)), noted("x" * (16 * MIB - 3))),
            ("65536 cells", noted("a" + "," * 65533), noted("a" + "," * 65534)),
            ("1000 lines", noted('"' + "x\n" * 999 + '"'), noted('"' + "x\n" * 1000 + '"')),
        ]:
            self.user.load("s", most, *S, "--skip", "note")
            self.refused(words, "import", "s", "-", *S, "--skip", "note", stdin=past)
        self.assertEqual(self.count("s"), 3)

    def test_bombs(self):
        endless = self.write("endless.csv", table(1, 1000) + "1,")
        with endless.open("r+b") as file:
            file.truncate(1 << 40)
        for words, path in [
            (str(16 * MIB), endless),
            ("250 times", self.write("bomb.gz", gzip.compress(b"\n" * MIB) * 10000)),
            ("65536 cells", self.write("cells.csv", "time,v\n1,1\n2" + "," * (16 * MIB - 1))),
            ("header|cells", self.write("header.csv", "," * (16 * MIB - 1) + "\n1,1\n")),
            ("65536 bytes", self.write("tags.lp", "m" + ",a=b" * (2 * MIB) + " v=1 1\n")),
            ("65536 fields", self.write("fields.lp", "m v=1" + ",v=1" * (2 * MIB) + " 1\n")),
        ]:
            with self.subTest(path.name):
                self.refused(words, "import", "s", path, *S)
        self.assertEqual(self.user.streams(), [])

    def test_queries_and_digests(self):
        self.user.load("s", table(1, 10), *S, "--window", "4096s")
        self.assertEqual(self.user.query("s", "--stats", names("p1.{:02}1", 64))[0]["p1.631"], "1")
        self.refused("64 quantiles", "query", "s", "--stats", names("p1.{:02}1", 65))
        self.refused("4194304 rows", "query", "s", "--every", "1ms", "--from", rfc3339(0),
                     "--to", "1970-01-01T01:09:54.305Z")
        self.user.run("digest", "s", "--histogram", "0:10:128")
        self.assertEqual(len(self.user.query("s", "--histogram")), 128 + 2)
        self.refused("128", "digest", "s", "--histogram", "0:10:129")
        reader = Identity(b"reader").id
        self.user.run("grant", "s", reader, "--resolution", "1s")
        self.refused("1/4096", "grant", "s", reader, "--resolution", "999ms")
        self.user.run("contact", "add", "c" * 64, reader)
        self.refused("64", "contact", "add", "c" * 65, Identity(b"other").id)

    def test_rosters(self):
        members = [Identity(b"%d" % number).id for number in range(1001)]

        def proposal(name=64, count=1000, columns=32, buckets=32768):
            return ("cohort", "propose", "n" * name, *members[:count], "--every", "1s",
                    "--from", rfc3339(0), "--to", rfc3339(buckets),
                    *(f"--column=c{number:01023}" for number in range(columns)))

        self.user.run(*proposal())
        self.refused("64 bytes", *proposal(name=65))
        self.refused("1000 members", *proposal(count=1001))
        self.refused("3", *proposal(count=2))
        self.refused("32 columns", *proposal(columns=33))
        self.refused("32768 buckets", *proposal(buckets=32769))
        self.assertEqual(len(self.user.rows("cohort", "list")), 1)

    def test_devices(self):
        def provision(columns=16, decimals=9, batch=64):
            return ("provision", "s", self.directory / "image", "--window", "1h",
                    "--attest", "ed25519", "--batch", batch,
                    *(f"--column=c{number}:{decimals}" for number in range(columns)))

        self.refused("16 columns", *provision(columns=17))
        self.refused("9", *provision(decimals=10))
        self.refused("64", *provision(batch=65))
        self.user.run(*provision())
        self.assertTrue((self.directory / "image").exists())


class Heavy(capped.TestCase):
    def lines_of(self, *args):
        """Counts the lines of an output that is too large to keep."""
        path = self.directory / "output"
        self.user.wrapper += ["sh", "-c", 'exec "$@" >"$0"', path]
        self.user.run(*args, "--format", "csv")
        del self.user.wrapper[-4:]
        with path.open("rb") as file:
            return sum(1 for _ in file)

    @within(client=768, server=768)
    def test_a_full_window_that_does_not_compress(self):
        rng, points, at = random.Random(1), 4194304, 0
        with (path := self.directory / "noise.csv").open("w") as file:
            file.write("time,v\n")
            for _ in range(points):
                at += 1 + rng.getrandbits(24)
                file.write(f"{at},{rng.getrandbits(53)}e{rng.getrandbits(8) - 256}\n")
        self.user.run("import", "s", path, "--precision", "ns", "--window", "1d")
        self.refused("4194304 points", "import", "s", "-", *S, stdin="time,v\n0,1\n")
        self.assertEqual(self.count("s"), points)
        self.assertEqual(self.lines_of("export", "s"), 1 + points)

    @within(client=768, server=256)
    def test_a_full_window_of_every_column(self):
        self.user.load("s", table(4096, 1024), *S, "--window", "1d")
        self.refused("4194304 points", "import", "s", "-", *S, stdin=table(1, 1, first=1024))
        self.assertEqual(self.count("s"), 4194304)
        self.user.load("s", table(1, 1, first=1023), *S)  # which replaces a point

    @within(client=4096, server=1024)
    def test_the_streams_of_an_import(self):
        most = "".join(f"m,n={number} v=1 1\n" for number in range(200000))
        self.refused("200000 streams", "import", "db", "-", stdin=most + "m v=1 1\n")
        self.user.load("db", most)
        self.assertEqual(self.count("db.*"), 200000)

    @within(client=4194304 * 550 // MIB, server=256)
    def test_the_rows_of_a_result(self):
        self.user.load("s", table(1, 4194304), *S)
        self.assertEqual(self.lines_of("query", "s", "--every", "1s", "--from", rfc3339(0),
                                       "--to", rfc3339(4194304)), 1 + 4194304)

    @within(client=4194304 // 8 * 1700 // MIB)
    def test_an_eighth_of_those_rows_with_histograms(self):
        self.user.load("s", table(1, 512, step=1024), *S)
        self.user.run("digest", "s", "--histogram", "0:10:128")
        self.assertEqual(self.lines_of("query", "s", "--every", "1s", "--stats", "p50", "--approx",
                                       "--from", rfc3339(0), "--to", rfc3339(524288)), 1 + 524288)

    @within(client=1024, server=1024)
    def test_the_windows_of_a_bucket(self):
        self.user.load("s", table(1, 1048577), *S, "--window", "1s", "--epoch", "1s")
        self.refused("1048576 windows", "query", "s", "--stats", "median")
        rows = self.user.query("s", "--stats", "count,median", "--to", rfc3339(1048576))
        self.assertEqual(cells(rows, "count", "median"), [("1048576", "1")])

    @within(client=1280, server=256)
    def test_the_points_of_exact_quantiles(self):
        rows = 1048576
        self.user.run("import", "s", self.write("s.csv", table(64, rows + 1)), *MS)
        self.refused("67108864 points", "query", "s", "--stats", "median")
        found = self.user.query("s", "--stats", "count,median", "--to", "1970-01-01T00:17:28.576Z")
        self.assertEqual(cells(found, "count", "median"), [(str(rows), "1")] * 64)

    def grant_until(self, words, most):
        """Grants a range to strangers until that is refused. Revoking must then still work."""
        for number in range(most + 1):
            done = self.user.run("grant", "s", Identity(b"%d" % number).id, "--from", rfc3339(3600),
                                 "--to", "1973-01-01", code=(0, harness.USAGE))
            if done.returncode != 0:
                break
        self.assertIn(words, done.stderr)
        self.user.run("revoke", "s", Identity(b"0").id)
        return number

    @within(client=256, server=768)
    def test_grants(self):
        self.user.load("s", table(2, 100, step=3600), *S, "--window", "1h")
        self.assertEqual(self.grant_until("1024 grants", 1024), 1024)

    @within(client=256, server=768)
    def test_views_and_the_bytes_of_keys(self):
        self.user.load("s", table(2, 100, step=3600), *S, "--window", "1h")
        reader = self.new_user()
        own_views = 2  # of days and of months
        for hours in range(25, 25 + 63 - own_views):
            self.user.run("grant", "s", reader.id, "--resolution", f"{hours}h")
        self.refused("63 views", "grant", "s", reader.id, "--resolution", "2h")
        self.refused("63 views", "digest", "s", "--regression")
        self.grant_until(f"{8 * MIB} bytes", 1024)
        rows = reader.query(f"{self.user.id}/s", "--every", "25h", "--stats", "count")
        self.assertEqual(sum(int(row["count"] or 0) for row in rows), 200)

    @within(client=1024, server=768)
    def test_every_bucket_and_column_of_a_cohort(self):
        members = [self.new_user() for _ in range(3)]
        cohort = self.user.run(
            "cohort", "propose", "c", *(member.id for member in members), "--every", "1m",
            "--from", rfc3339(0), "--to", rfc3339(32768 * 60), "--stats", "count,variance",
            *(f"--column=c{number}" for number in range(32))).stdout.strip()
        for member in members:
            member.load("s", table(32, 32769, step=60), *S)
            member.run("cohort", "join", cohort, "s", "--minimum", 3)
        for member in members:
            member.run("cohort", "publish", cohort)
        self.assertEqual(self.lines_of("cohort", "query", cohort), 1 + 32 * 32768)
        rows = self.user.rows("cohort", "query", cohort, "--column", "c31")
        self.assertEqual(cells(rows, "count"), ["3"] * 32768)

    def test_timeout_with_a_server_that_never_answers(self):
        with socket.create_server(("127.0.0.1", 0)) as silent:
            began = time.monotonic()
            self.user.run("streams", "--server", f"127.0.0.1:{silent.getsockname()[1]}",
                          code=harness.UNAVAILABLE)
        self.assertGreaterEqual(time.monotonic() - began, 15)


if __name__ == "__main__":
    harness.main()
