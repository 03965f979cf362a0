"""The limits of tables, names, units, text and dumps: at each one, and just past it."""

import random
import struct

import gateway_test
from capped import KIB, MIB, harness, names, table, within
from harness import cells

S = ("--precision", "s")
DUMP_HEADER_BYTES = 24


def distinct_texts(count, size, first=1):
    """Line protocol with one text in each second."""
    return "".join(f'm t="{str(n).ljust(size, "x")}" {n}\n' for n in range(first, first + count))


class Heavy(gateway_test.GatewayTestCase):
    def test_the_streams_of_a_table(self):
        """The server's quota counts a table as one stream, and the catalog as another."""
        def lines(count):
            return "".join(f"m,n={n:04}".ljust(4096 - len("db."), "x") + f" v={n} 1\n"
                           for n in range(count))

        for tables, streams in [(1, 1024), (2, 1025)]:
            self.user = self.new_user(self.new_server(args=["--max-streams", str(tables + 1)]))
            self.user.load("db", lines(streams), *S)
            self.refused("streams", "import", "alone", "-", *S, stdin=table(1, 1))
            self.assert_same_list([float(v) for v in cells(self.user.export("db.*"), "v")],
                                  range(streams))

    def test_a_new_name_and_a_pattern(self):
        most = "n" * 4096
        self.user.load("s", table(1, 1), *S)
        self.refused("4096 bytes", "rename", "s", most + "n")
        self.user.run("rename", "s", most)
        self.assertEqual(self.count(most[1:] + "*"), 1)
        self.refused("4096 bytes", "drop", most + "*", "--yes")
        self.assertEqual(self.user.streams(), [most])

    def test_a_unit_for_every_column(self):
        units = [f"c{n}={n:064}" for n in range(4096)]
        self.refused("64 bytes", "import", "s", "-", *S, f"--unit={units[0]}u", stdin=table(1, 1))
        self.assertEqual(self.user.streams(), [])
        self.user.load("s", table(4096, 1), *S, *(f"--unit={unit}" for unit in units))
        listed = self.user.run("streams", "--format", "csv").stdout
        self.assertEqual([unit for unit in units if unit not in listed], [])

    def test_a_text(self):
        most = "é" * (MIB // 2)
        for stream, text, flags in [("csv", "time,t\n{1},{0}\n", ("--text", "t")),
                                    ("line", 'm t="{0}" {1}\n', ())]:
            self.user.load(stream, text.format(most, 1), *S, *flags)
            self.refused(f"{MIB} bytes", "import", stream, "-", *S, *flags,
                         stdin=text.format(most + "x", 2))
            exported = self.user.run("export", stream + "*", "--text", "--format", "csv").stdout
            self.assertEqual((exported.count("\n"), exported.count(most)), (1 + 1, 1))
        self.gateway.write(f'm t="{most}" 1', precision="ms")
        self.assertIn(f"{MIB} bytes", self.gateway.write(f'm t="{most}x" 2', 400).error)
        self.assertTrue(self.rows("SELECT t FROM m") == [[1, most]])

    def test_the_name_of_a_series(self):
        most = "x" * (64 * KIB - len("db.m,k="))
        self.gateway.write(f"m,k={most} v=1 1", precision="ms")
        self.assertIn("65536 bytes", self.gateway.write(f"m,k={most}x v=1 1", 400).error)
        self.assertTrue(self.rows("SELECT v, k FROM m") == [[1, 1, most]])

    @within(client=384)
    def test_the_text_of_a_window(self):
        """Each 7 bytes are one of its 4,194,304 points."""
        most = distinct_texts(28, 10**6)
        self.user.load("db", most, *S, "--window", "1h")
        self.refused("4194304 points", "import", "db", "-", *S, stdin=distinct_texts(2, 10**6, 29))
        self.assertEqual(self.user.run("export", "db.m", "--text").stdout.count("x" * 999990), 28)

    @within(client=256, gateway=256)
    def test_the_distinct_texts_of_an_import_and_of_a_statement(self):
        """Each counts with a few more bytes, so 127 of 1 MiB are the most."""
        self.refused("128 MiB", "import", "db", self.write("past", distinct_texts(129, MIB)), *S)
        self.assertEqual(self.user.streams(), [])
        self.user.run("import", "db", self.write("most", distinct_texts(127, MIB)), *S)
        self.user.load("db", distinct_texts(2, MIB, 128), *S)
        self.assertEqual(self.rows("SELECT count(distinct(t)) FROM m WHERE time <= 127s"),
                         [[0, 127]])
        self.fails("128 MiB", "SELECT count(distinct(t)) FROM m")

    @within(gateway=512)
    def test_subqueries(self):
        self.user.load("db.m", table(1, 500000), "--precision", "ms")
        one = "(SELECT c0 FROM m WHERE time < 1ms)"
        self.assertEqual(self.rows(f"SELECT count(c0) FROM {names(one, 100)}"), [[0, 100]])
        self.fails("100 subqueries", f"SELECT count(c0) FROM {names(one, 101)}")
        self.fails("32 deep|100 subqueries", "SELECT c0 FROM (" * 15000)
        # A row's time counts as a value.
        fifth = "(SELECT c0, c0 AS a, c0 AS b FROM m)"
        self.assertEqual(self.rows(f"SELECT count(c0) FROM {names(fifth, 5)}"), [[0, 2500000]])
        self.fails("10000000 values", f"SELECT count(c0) FROM {names(fifth, 5)},{one}")

    @within(client=768, server=768)
    def test_the_largest_parts_of_a_dump(self):
        """They hold a full window that does not compress, and the names of the widest stream."""
        draw = random.Random(1).getrandbits
        self.user.run("import", "full", self.write("full.csv", "time,v\n" + "".join(
            f"{row << 20 | draw(20)},{draw(63)}\n" for row in range(1 << 22))),
            "--precision", "ns", "--window", "1d")
        self.user.load("n" * 65536, f"time,{names('c{:01023}', 4096)}\n1{',1' * 4096}\n", *S)

        def contents():
            return [self.user.run(*command, "--format", "csv").stdout for command in (
                ("query", "full", "--every", "1m", "--stats", "count,sum,min,max"),
                ("export", "n*"))]

        before, path = contents(), self.directory / "all.dump"
        self.user.run("dump", "*", path)
        self.user.run("delete", "*", "--all", "--yes")
        self.user.run("load", path)
        self.assertTrue(contents() == before)

    @within(client=640)
    def test_a_dump_that_claims_a_longer_part(self):
        """A part of up to 256 MiB is read before its seal fails."""
        path = self.directory / "s.dump"
        self.user.load("s", table(1, 1), *S)
        self.user.run("dump", "s", path)
        self.user.run("delete", "s", "--all")
        for length in (256 * MIB, 256 * MIB + 1, 1 << 39, 2**64 - 1):
            with path.open("r+b") as file:
                file.seek(DUMP_HEADER_BYTES)
                file.write(struct.pack("<Q", length))
                file.truncate(1 << 40)
            self.refused("damaged", "load", path)
        self.assertEqual(self.user.streams(), [])


if __name__ == "__main__":
    harness.main()
