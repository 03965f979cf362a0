"""The same synthetic readings, saved in the many ways that programs and people save them."""

import gzip
import itertools
import subprocess

import harness
from harness import USAGE, cells

HEADER = "time,temp,load\n"
ROWS = "2024-01-13 10:00,1.5,7\n2024-01-14 11:00,-2.25,8\n"
PLAIN = HEADER + ROWS
EUROPEAN = PLAIN.replace(",", ";").replace(".", ",")


class DialectsTest(harness.TestCase):
    numbers = itertools.count()

    def read(self, content, *flags):
        """Imports into a new stream, and returns its rows and the warnings."""
        stream = f"s{next(self.numbers)}"
        done = self.user.run("import", stream, self.write("in.csv", content), *flags)
        return self.user.export(stream), done.stderr

    def assert_plain(self, content, *flags):
        with self.subTest(content):
            self.assertEqual(self.read(content, *flags)[0], [
                {"time": "2024-01-13T10:00:00Z", "temp": "1.5", "load": "7"},
                {"time": "2024-01-14T11:00:00Z", "temp": "-2.25", "load": "8"}])

    def assert_refused(self, content, cause, *flags):
        with self.subTest(cause):
            done = self.user.run("import", "bad", self.write("in.csv", content), *flags, code=USAGE)
            self.assertIn(cause, done.stderr)

    def test_encodings_and_line_ends(self):
        for content in (
                PLAIN.encode("utf-16"), ("\ufeff" + PLAIN).encode("utf-16-be"),
                PLAIN.replace("\n", "\r"), gzip.compress(PLAIN.encode()),
                gzip.compress(HEADER.encode()) + gzip.compress(ROWS.encode()),
                gzip.compress(PLAIN.replace("\n", "\r").encode("utf-16"))):
            self.assert_plain(content)
        latin = PLAIN.replace("temp", "°C").encode("cp1252")
        self.assert_refused(latin, "--encoding")
        self.assert_refused(latin, "klingon", "--encoding", "klingon")
        self.assertIn("°C", self.read(latin, "--encoding", "windows-1252")[0][0])
        self.assert_refused(PLAIN.encode("utf-16")[:-1], "in.csv:3: the text is not valid UTF-16")

    def test_gzip_on_standard_input_spans_many_pieces(self):
        text = "time,\U0001f321\n" + "".join(f"{1700000000 + i},{i}\n" for i in range(30000))
        subprocess.run([harness.CLIENT, "import", "s", "-"], env=self.user.environment(),
                       input=gzip.compress(text.encode("utf-16"), 0), check=True,
                       capture_output=True, timeout=harness.TIMEOUT_S)
        self.assertEqual(cells(self.user.query("s", "--stats", "sum"), "column", "sum"),
                         [("\U0001f321", str(sum(range(30000))))])

    def test_bad_gzip_is_refused(self):
        packed = gzip.compress(PLAIN.encode())
        self.assert_refused(packed[:-3], "cut short")
        self.assert_refused(packed[:-8] + bytes(8), "damaged gzip")
        self.assert_refused(gzip.compress(b"\n" * 2**20) * 200, "expands more than")
        self.assertEqual(self.user.streams(), [])

    def test_lines_around_the_header(self):
        for content in (
                "sep=;\n" + EUROPEAN, "sep=~\n" + PLAIN.replace(",", "~"),
                "Readings, January, 2024\n\n" + EUROPEAN, "Time series,,\n,,\n" + PLAIN,
                '"Shed" readings\n' + PLAIN, "# made by a, b, c\n" + PLAIN,
                "Exported,2024-02-01\nSerial,123\n\n" + PLAIN,
                "lat,lon,height\n52.5,13.4,38\n\n" + PLAIN,
                HEADER + "UTC,°C,kW\n" + ROWS, "[UTC],[°C],[kW]\n" + PLAIN,
                "TOA5,shed,CR1000,17\n" + HEADER + "TS,Deg C,kW\n,Avg,Smp\n" + ROWS,
                PLAIN.replace("\n", "\n\n,,\n"), HEADER.replace("\n", ",\n") + ROWS):
            self.assert_plain(content)

    def test_the_chosen_header_is_named_and_can_be_changed(self):
        text = "Shed\n" + HEADER + "when,inside,outside\n" + ROWS
        self.assertIn("line 2 names the columns", self.read(text)[1])
        self.assertIn("inside", self.read(text, "--header", "3")[0][0])
        self.assert_refused(text, "--header", "--header", "0")
        self.assert_refused(text, "--header", "--header", "99")

    def test_a_bad_first_row_is_not_taken_for_a_header(self):
        for row in ("soon,1,2", "2024-02-30 10:00,1,2", "2024-01-12 10:00,1", '"a"b,1,2'):
            self.assert_refused(f"{HEADER}{row}\n{ROWS}", "in.csv:2:")

    def test_a_first_row_of_words_is_not_taken_for_a_header(self):
        text = "kind,v,at,w\ntimer,NA,1700000000,1\nfan,2,1700000001,3\n"
        rows, _ = self.read(text, "--time", "at")
        self.assertEqual(cells(rows, "w"), ["1", "3"])

    def test_thousands_are_read_or_asked_about(self):
        def table(separator, *values):
            return f"time{separator}v\n" + "".join(f'{1700000000 + i}{separator}"{value}"\n'
                                                   for i, value in enumerate(values))

        for text in (table(";", "1\u00a0200,5", "\u2212950"), table(";", "1.200,5", "-950"),
                     table(",", "1,200.5", "-950")):
            self.assertEqual(cells(self.read(text)[0], "v"), ["1200.5", "-950"])
        for separator, big, mark in ((",", "1,200", "point"), ("\t", "1,200", "point"),
                                     (";", "1,200", "point"), (";", "1.200", "comma")):
            text = table(separator, big, 950)
            self.assert_refused(text, "--decimal")
            self.assertEqual(cells(self.read(text, "--decimal", mark)[0], "v"), ["1200", "950"])
        self.assertEqual(cells(self.read(table(";", "1,200", 9, "0,125"))[0], "v"),
                         ["1.2", "9", "0.125"])

    def test_day_numbers_before_1970_are_not_taken_for_seconds(self):
        self.assert_refused("Date,v\n21245,1\n21276,2\n", "day numbers")

    def test_row_names(self):
        rows = "".join(f'"{i}",{row}\n' for i, row in enumerate(ROWS.splitlines()))
        for front in ('"",', "Unnamed: 0,", ""):
            self.assert_plain(front + HEADER + rows)

    def test_unnamed_repeated_and_broken_names(self):
        rows, _ = self.read('time,a,,a,"two\r\nlines",note\n1700000000,1,2,3,4,"x\ny"\n')
        self.assertEqual(rows, [{"time": "2023-11-14T22:13:20Z", "a": "1", "column 3": "2",
                                 "a (2)": "3", "two lines": "4"}])
        self.user.load("lp", 'm note="x\ny",v=1i 1700000000000000000\n')
        self.assertEqual(cells(self.user.export("lp.m"), "v"), ["1"])

    def test_a_dry_run_describes_the_file_and_writes_nothing(self):
        text = ("Shed\nDate;Time;room;temp;n;note\n13.01.2024;10:00;a;1,5;7;x\n"
                "14.01.2024;11:00;a;2,5;8;y\n")
        args = ["import", "s", self.write("in.csv", text.encode("utf-16")), "--tag", "room"]
        shown = self.user.run(*args, "--dry-run").stdout
        self.assertEqual([" ".join(line.split()) for line in shown.splitlines()], [
            "encoding: UTF-16", "format: CSV", "separator: ';'", "decimal mark: comma",
            "header: line 2", "first row: line 3",
            "time: 'Date', 'Time', as dates with the day first", "tag: 'room'",
            "column: 'temp', 2 doubles", "column: 'n', 2 integers", "skipped: 'note', text",
            "stream: s,room=a (new), 2 rows, 2024-01-13T10:00:00Z to 2024-01-14T11:00:00Z, "
            "window 1d, zone UTC", "This was a dry run: nothing was written."])
        self.assertEqual(self.user.streams(), [])
        self.user.run(*args, "--window", "1h")
        self.assertRegex(self.user.run(*args, "--dry-run").stdout, r"\(exists\).*window 1h")
        self.assertIn("s.m (new)", self.user.load("s", "m v=1 1\n", "--dry-run").stdout)

    def test_names_never_run_as_formulas_and_import_again(self):
        names = ["=1+1", "+a", "-b", "@c", "'=d", "time"]
        self.user.load("=s", "m " + ",".join(name.replace("=", "\\=") + "=1i" for name in names)
                       + " 1700000000000000000\n")
        [stream] = self.user.streams()
        self.assertRegex(stream, r"^['\\]")
        exported = self.user.run("export", stream.lstrip("'")).stdout
        guarded = sorted(name if name == "time" else "'" + name for name in names)
        self.assertEqual(sorted(exported.splitlines()[0].split(",")[1:]), guarded)
        self.user.load("@again", exported)
        self.assertEqual(self.user.run("export", "@again").stdout, exported)
        self.assertEqual(sorted(cells(self.user.query("@again"), "stream", "column")),
                         [("'@again", name) for name in guarded])
        self.assertIn("'@again", self.user.streams())


if __name__ == "__main__":
    harness.main()
