"""The vector of a dump follows the page, and is what `load` reads and `dump` writes."""

import itertools

import support  # noqa: F401
import harness
from pages import HOUR, MIN_TIME, V, VectorCase, blob, period, salted, svarint, text, varint
from tcread import aggregate
from tcread.crypto import unsalt
from tcread.encoding import Cursor, u64

MARK, DAY = b"TCDUMP\n\1", 24 * HOUR


def description():
    utc = blob(b"UTC", b"") + bytes(2)
    periods = period(HOUR) + period(6 * HOUR) + 3 * period() + period(HOUR)
    streams = b"\1" + blob(b"a") + b"\1" + blob(b"v", b"kWh") + b"\0"
    return b"\2\0\0" + utc + periods + svarint(0, DAY, MIN_TIME, DAY) + streams + b"\0"


def record(start):
    units = [aggregate.fixed(value) for value in (1.5, -2, 0.1)]
    totals = [Cursor(total.to_bytes(48, "little", signed=True), "").repeated(Cursor.i64)
              for total in (sum(units), sum(x * x for x in units))]
    return (svarint(start) + varint(0) + varint(3) + varint(0)
            + svarint(*itertools.chain(*zip(*totals))) + V["column_summary"])


def parts():
    row = b"\1" + b"\0\0\1" + svarint(25 * HOUR) + b"\x13" + svarint(7)
    return [b"\0*", b"\2" + description(), b"\3" + blob(row), b"\4\0" + record(4 * HOUR),
            b"\4\2" + record(0), b"\5\1", b"\6" + blob(b"\2" + text("c*"))]


def purpose(file, offset):
    return f"dump {file[8:24].hex()} {offset}".encode()


def opened(file):
    at = len(MARK) + 16
    while at < len(file):
        end = at + 8 + int.from_bytes(file[at:at + 8], "little")
        yield unsalt(V["local_key"], purpose(file, at), file[at + 9:end], "a part")
        at = end


class FileTest(VectorCase):
    def test_it_follows_the_page(self):
        self.expect("description", description())
        file = MARK + b"\xd1" * 16
        for number, part in enumerate(parts()):
            sealed = b"\1" + salted(V["local_key"], purpose(file, len(file)), part,
                                    bytes([0xd2 + number]) * 16)
            file += u64(len(sealed)) + sealed
        self.expect("dump", file)


class ClientTest(harness.TestCase):
    def test_it_loads_and_is_dumped_again_with_the_same_parts(self):
        owner = self.new_user(init=False)
        owner.run("restore", self.write(
            "identity", f"timecrypt identity 1\nid {V['public_id']}\nseed {V['seed'].hex()}\n"))
        owner.run("load", self.write("given.dump", V["dump"]))
        self.assertEqual(
            harness.cells(owner.query("a", "--every", "1d", "--stats", "count,sum"),
                          "count", "sum"), [("3", "-0.4"), ("1", "7")])
        owner.run("dump", "*", self.directory / "made.dump")
        self.assertEqual(list(opened((self.directory / "made.dump").read_bytes())), parts())


if __name__ == "__main__":
    harness.main()
