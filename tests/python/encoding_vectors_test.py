"""The vectors of columns, moves and rules."""

import support  # noqa: F401
import harness
from pages import (HOUR, MAX_TIME, MIN_TIME, V, VectorCase, blob, period, salted, svarint, text,
                   varint)
from tcread import tables
from tcread.crypto import H, L, public_key_of
from tcread.encoding import Cursor, u64
from tcread.manifest import ColumnPage


class EncodingTest(VectorCase):
    def test_columns_that_are_deleted_boolean_or_have_a_unit(self):
        self.expect("column_names", blob(b"v", b"on", b"\2note", b"old") + b"\0"
                    + blob(b"\x08\0", b"\2\0") + varint(0) + blob(b"kWh"))
        page = (b"\x43\0" + V["public_key"]
                + salted(V["label_key"], L("columns"), V["column_names"], bytes(16)) + bytes(64))
        read = ColumnPage({H("page", page): page}, H("page", page), [V["label_key"]], 2)
        self.assertEqual((read.names, read.deleted, read.units),
                         (["v", "on", "\2note", "old"], 1 << 3, {0: "kWh"}))

    def test_text(self):
        whole = V["text"].encode()
        self.expect("words", b"".join(
            whole[at:at + 7].ljust(7, b"\0") + (b"\x7d" if at else b"\x7e")
            for at in range(0, len(whole), 7)))

    def test_a_move_and_its_floor(self):
        self.expect("move", b"\2" + b"\xed" * 16 + b"\xe0" * 16 + period(6 * HOUR) + varint(5))
        with Cursor(V["move"], "") as cursor:
            self.assertEqual(tables.read_stage(cursor), tables.MOVED)
        self.expect("later_catalog", b"\1\1" + b"\xe0" * 16 + u64(7) + b"\0\0\1" + V["table_id"]
                    + u64(5))
        catalog = tables.Catalog(2, V["later_catalog"])
        self.assertEqual((catalog.moves, catalog.tables, catalog.floors),
                         (1, [tables.ListedTable(b"\xe0" * 16, 7, None)], {V["table_id"]: 5}))

    def test_rules(self):
        grant = (public_key_of(V["reader_seed"]) + b"\1" + svarint(MIN_TIME, MAX_TIME)
                 + text("2025-01-01") + text() + period(1, unit=1) + varint(3) + b"\1" + text("v")
                 + varint(4102444800) + b"\1")
        self.expect("rules", blob(b"\0" + text("a*") + grant,
                                  b"\1" + text("b*") + text("30d") + text() + text("forever"),
                                  b"\2" + text("c*")))


if __name__ == "__main__":
    harness.main()
