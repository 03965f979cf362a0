"""The Python client against the specification's vectors, and against heads that no writer makes."""

import struct
import unittest
from datetime import datetime
from zoneinfo import ZoneInfo

import support  # noqa: F401
import harness
from nacl.signing import SigningKey
from pages import V
from tcread import aggregate, codec, crypto, grid, history, identity, keys, names, records, tables
from tcread.anchors import Anchor
from tcread.connection import read_items
from tcread.definition import Definition
from tcread.encoding import Cursor, split
from tcread.errors import Failure, NotPermitted, NotVerified
from tcread.manifest import Manifest
from tcread.stream import Stream, check_head, check_relayed, verify
from timecrypt.v1 import timecrypt_pb2 as pb

OWNER, READER = identity.Identity(V["seed"]), identity.Identity(V["reader_seed"])
DEFINITION = Definition(V["definition"], V["stream_id"])
PAGES = {crypto.H("page", V[name]): V[name] for name in ("column_page", "run_page")}
CONTENT = V["manifest"][:-98]  # without its batch signature, which has one sibling


def signed(content, seed=V["seed"]):
    key = SigningKey(crypto.M(seed, "signing"))
    root = crypto.H("manifest hash", content)
    return content + bytes(2) + key.sign(crypto.H("manifest", root)).signature


def head(manifest=V["manifest"], proof=b""):
    return pb.Head(version=4, manifest=manifest, peaks=V["peaks"], proof=proof)


class VectorsTest(unittest.TestCase):
    def test_notation(self):
        self.assertEqual(Cursor(V["varint_300"], "").varint(), 300)
        self.assertEqual(Cursor(V["svarint_minus_65"], "").svarint(), -65)
        self.assertEqual(Cursor(V["blob_abc"], "").blob(), b"abc")
        self.assertEqual(crypto.F(b"\xff" * 16), [Cursor(V["element_of_ones"], "").element()])
        for bad in (b"", b"\x80", b"\x80\0", b"\xff" * 9 + b"\2", b"\x80" * 11, b"\1\0"):
            with self.assertRaises(NotVerified), Cursor(bad, "") as cursor:
                cursor.varint()

    def test_identity_token_and_name(self):
        self.assertEqual(identity.public_id(OWNER.public_key), V["public_id"])
        self.assertEqual(OWNER.token(V["host"], int(V["expiry"])), V["token"])
        self.assertEqual(names.canonical(V["name"]), V["canonical_name"])
        self.assertEqual(names.own_stream_id(OWNER, V["canonical_name"]), V["stream_id"])
        file = (f"timecrypt identity 2\r\nid {V['public_id']}\nargon2id 1 8192\n"
                f"sealed {V['locked_seed'].hex()}\n").encode()
        self.assertEqual(identity.parse_identity(file, V["passphrase"].encode).seeds,
                         [V["seed"]])
        self.assertRaises(NotPermitted, identity.parse_identity, file, b"wrong".lower)

    def test_keys(self):
        own, granted = (DEFINITION.open(who)[0].tree(0, 0) for who in (OWNER, READER))
        self.assertEqual(own.key(-1, keys.BOUNDARY), V["boundary_key_minus_1"])
        self.assertRaises(NotPermitted, granted.key, 3, keys.BOUNDARY)
        self.assertRaises(NotPermitted, granted.key, 8, keys.SUMMARY)
        for tree in own, granted:
            self.assertEqual(tree.mac_key, V["mac_key"])
            for purpose, name in enumerate(
                    ["boundary_key_4", "summary_key_4", "tail_key_7", "closing_key_5"]):
                self.assertEqual(tree.key(int(name[-1]), purpose), V[name])

    def test_calendar(self):
        zone = grid.Zone(Cursor(V["zone"], ""))
        cells = [(grid.DAYS, 20177), (grid.DAYS, 20178), (grid.WEEKS, 2883), (grid.MONTHS, 663)]
        for (unit, cell), start in zip(cells, map(int, V["starts"].split()), strict=True):
            calendar = grid.Grid(zone, unit, 1, 0)
            self.assertEqual(calendar.start(cell), start)
            self.assertEqual((calendar.cell(start - 1), calendar.cell(start)), (cell - 1, cell))

    def test_midnights_that_are_skipped_or_repeated(self):
        footer = b"CST5CDT,M3.2.0/0,M11.1.0/1"
        zone = grid.Zone(Cursor(bytes([0, len(footer)]) + footer + bytes(2), ""))
        for day in range(19723, 20089):
            local = datetime.utcfromtimestamp(day * 86400)
            expected = local.replace(tzinfo=ZoneInfo("America/Havana")).timestamp()
            self.assertEqual(zone.instant(day * 86400), expected)

    def test_numbers(self):
        self.assertEqual([aggregate.fixed(v) for v in (0.1, 0.1 + 0.2, -1.5e-18, 2.0**63)],
                         list(map(int, V["fixed"].split())))
        view = 1 | 2 | aggregate.REGRESSION | aggregate.HISTOGRAM | 2 << 16
        self.assertEqual(aggregate.column_elements(view), len(V["view_fields"]) // 16 + 1)

    def test_codec(self):
        decoded = codec.decode(V["codec"], range(10000), range(16))
        self.assertEqual(
            [struct.pack("<qBq", t, 1, v) if type(v) is int else struct.pack("<qBd", t, 2, v)
             for points in decoded.values() for t, v in points], split(V["codec_points"], 17))
        self.assertRaises(NotVerified, codec.decode, V["codec"], range(8000), range(16))
        self.assertRaises(NotVerified, codec.decode, V["codec"], range(10000), range(1))

    def test_records(self):
        for who in OWNER, READER:
            stream = Stream(who, DEFINITION, check_head(head(), DEFINITION, None), PAGES)
            self.assertEqual((stream.config.name, stream.columns), (V["canonical_name"], ["v"]))
            series = stream.config.series[0]
            for windows, name in (range(4, 5), "digest"), (range(4, 7), "sum"):
                runs = stream.runs(series, windows)
                fields = records.open_sum(stream, series, runs, [0], V[name])[0]
                self.assertEqual(fields, Cursor(V["fields"], "").repeated(Cursor.element))
            ref, summary = records.open_summary(stream, series, runs[0], 0, 4, V["summary"])
            total = aggregate.Aggregate()
            total.add_fields(fields, 511)
            with Cursor(summary, "") as cursor:
                total.add_summary(cursor, 511)
            self.assertEqual(total, aggregate.Aggregate(3, 0, -4 * 10**17, -2, 1.5))
            self.assertEqual(records.open_chunk(stream, 4, [0], ref, V["chunk"]), {
                0: [((14400 + i) * 10**9, value) for i, value in enumerate([1.5, -2, 0.1])]})
            self.assertEqual(records.open_segments(stream, stream.body.tail, [V["segment"]]),
                             {0: [(25200 * 10**9, 7)]})

    def test_anchors(self):
        first, proof = Anchor(1, b"\1" * 32, 1, b""), V["history_proof"]
        same = Anchor(4, V["manifest_hash"], 2, V["definition_hash"])
        for anchor, sent in (first, proof), (same, b""), (Anchor(3, b"\3" * 32, 1, b""), b""):
            self.assertEqual(check_head(head(proof=sent), DEFINITION, anchor).hash, same[1])
        for anchor, sent in [
                (None, proof), (first, b""), (first._replace(manifest_hash=bytes(32)), proof),
                (Anchor(5, b"\5" * 32, 1, b""), b""), (same._replace(manifest_hash=bytes(32)), b""),
                (first._replace(definition_number=2), proof),
                (first._replace(definition_number=3), proof)]:
            self.assertRaises(NotVerified, check_head, head(proof=sent), DEFINITION, anchor)

    def test_a_reader_cannot_sign_a_manifest(self):
        forged = signed(CONTENT.replace(OWNER.public_key, READER.public_key), V["reader_seed"])
        with self.assertRaisesRegex(NotVerified, "may not commit"):
            check_head(head(forged), DEFINITION, None)
        # Were it allowed to commit, it would be a relay.
        with self.assertRaisesRegex(NotVerified, "relay"):
            Stream(OWNER, DEFINITION, Manifest(forged), PAGES)

    def test_a_newer_format_is_not_taken_for_damage(self):
        content = V["definition"][:-64].replace(b"\1\x10" + V["nonce"], b"\3\x10" + V["nonce"])
        key = SigningKey(crypto.M(V["seed"], "signing"))
        with self.assertRaisesRegex(Failure, "newer client") as caught:
            Definition(content + key.sign(crypto.H("definition", content)).signature,
                       V["stream_id"]).open(OWNER)
        self.assertEqual(caught.exception.exit_code, 1)

    def test_format_2(self):
        definition = Definition(V["upgraded_definition"], V["stream_id"])
        sent = pb.Head(version=6, manifest=V["relays_manifest"], peaks=V["later_peaks"],
                       proof=V["later_proof"])
        anchor = Anchor(4, V["manifest_hash"], 2, V["definition_hash"], 1, lineage=V["nonce"])
        manifest = check_head(sent, definition, anchor)
        relayed = check_relayed(sent, definition, manifest, PAGES, anchor)
        self.assertEqual(relayed.position(), (1, 10, V["log_chain"]))
        forged = V["tagged_digest"][:-16] + bytes(16)
        for who in READER, OWNER:
            stream = Stream(who, definition, manifest, PAGES, relayed, anchor)
            self.assertEqual((stream.hash, stream.names(1)[1]),
                             (V["relays_leaf"], V["names_digest"]))
            series = stream.config.series[0]
            runs = stream.runs(series, range(4, 5))
            self.assertEqual([run.windows for run in stream.runs(series, range(7, 20))],
                             [range(9, 10)])
            self.assertEqual(records.open_sum(stream, series, runs, [0], V["tagged_digest"])[0],
                             Cursor(V["fields"], "").repeated(Cursor.element))
        self.assertRaises(NotVerified, records.open_sum, stream, series, runs, [0], forged)
        revoked_since = anchor._replace(lineage=V["nonce"] + bytes(16))
        self.assertRaises(NotVerified, check_head, sent, definition, revoked_since)
        seen_more = anchor._replace(version=5, relayed_count=2)
        self.assertRaises(NotVerified, check_relayed, sent, definition, manifest, PAGES, seen_more)

    def table_head(self, proof=b""):
        return pb.Head(version=5, manifest=V["table_manifest"], peaks=V["session_leaf"],
                       proof=proof)

    def test_sessions(self):
        definition, proof = Definition(V["table_definition"], V["table_id"]), V["session_proof"]
        self.assertEqual(history.Place(3, b"\3" * 32, 0, V["first_session"]).leaf(),
                         V["session_leaf"])
        last = Anchor(3, b"\3" * 32, 1, definition.hash, 2, history.history_root(0, b""),
                      session=V["first_session"])
        earlier = last._replace(version=2, manifest_hash=b"\2" * 32)
        newest = Manifest(V["table_manifest"])
        same = earlier._replace(version=4, history=newest.history, leaves=1, session=newest.session)
        for anchor, sent in (last, proof), (earlier, proof), (same, b""):
            check_head(self.table_head(sent), definition, anchor)
        for anchor, sent in [
                (last, b""), (last, proof[:-1]), (same, proof), (last._replace(version=4), proof),
                (last._replace(manifest_hash=b"\2" * 32), proof),
                (earlier._replace(session=newest.session), proof),
                (earlier._replace(manifest_hash=history.marked(b"\2" * 32)), proof),
                (earlier._replace(history=newest.history), proof),
                (earlier._replace(session=b""), proof),
                (same._replace(session=V["first_session"]), b""),
                (same._replace(history=last.history), b""), (same._replace(version=6), b"")]:
            self.assertRaises(NotVerified, check_head, self.table_head(sent), definition, anchor)

    def test_a_stream_of_format_1_has_no_sessions(self):
        content = b"\2" + CONTENT[1:121] + b"\3" + b"\xe9" * 16 + CONTENT[121:]
        with self.assertRaisesRegex(NotVerified, "no sessions"):
            check_head(head(signed(content)), DEFINITION, None)

    def test_table(self):
        pages = {crypto.H("page", V[name]): V[name] for name in ("table_columns", "annex")}
        definition = Definition(V["table_definition"], V["table_id"])
        table, _ = verify(OWNER, self.table_head(), definition, pages, None)
        self.assertEqual([table.find(name) for name in ("a", "b", ".timecrypt-table")],
                         [0, 1, None])
        self.assertEqual([table.columns_of(0), table.columns_of(1)], [{0: "v"}, {2: "v"}])
        series = table.config.series[0]
        self.assertEqual([run.stored(series, 0) for run in table.runs(series, range(2))], [[0]])
        [block] = table.body.open[1].blocks
        self.assertEqual(records.open_piece(table, 1, block, 0, V["piece"]),
                         {2: [(25200 * 10**9, 7)]})
        for group, piece in (1, V["piece"]), (0, V["piece"][:-16] + bytes(16)), (0, b""):
            self.assertRaises(NotVerified, records.open_piece, table, 1, block, group, piece)

        catalog = tables.Catalog(1, V["catalog"])
        [listed] = catalog.tables
        self.assertEqual((names.stream_id(OWNER.public_key, listed.tag), listed.revision,
                          listed.previous), (table.id, table.revision, 0))
        self.assertEqual(catalog.aliases(b"\xeb" * 16), [b"\xec" * 16])

    def test_fragments(self):
        items = [pb.Item(page=bytes(2 << 20)), pb.Item(end=pb.Outcome())]
        whole = pb.ReadResponse(items=items).SerializeToString()
        pieces = [pb.ReadResponse(fragment=whole[:1 << 20]).SerializeToString(),
                  pb.ReadResponse(fragment=whole[1 << 20:], last_fragment=True).SerializeToString()]
        self.assertTrue(list(read_items(pieces + [whole] + pieces)) == items * 3)


if __name__ == "__main__":
    harness.main()
