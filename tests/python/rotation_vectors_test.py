"""The vectors of key logs, and of the grants that follow the owner's rotation."""

import hashlib

import support  # noqa: F401
import harness
from pages import HOUR, MAX_TIME, V, VectorCase, blob, period, sign, svarint, varint
from tcread import identity, keys
from tcread.crypto import AES, H, M, public_key_of, unbox
from tcread.definition import Config, Definition
from tcread.encoding import Cursor, u64
from tcread.errors import NotVerified
from tcread.key_log import KeyLog, place_of
from tcread.members import Member
from tcread.stream import verify
from timecrypt.v1 import timecrypt_pb2 as pb

READER = identity.Identity(V["reader_seed"])
OWNER = identity.Identity(V["rotated_seed"], KeyLog(V["rotated_log"]))
LAST_WINDOW = 2**45


def box_in(entry):
    cursor = Cursor(entry, "")
    Member(cursor)
    return cursor.blob()


def rotated(*entries):
    return Definition(V["rotated_definition"] + b"".join(V[name] for name in entries),
                      V["stream_id"])


def granted(series, generation, windows, has_mac_key=True):
    """`series` has 256 added for the writers' tree. None of the page's spans ends at a border."""
    both = M([V["secret"], V["rotated_secret"]][generation],
             "writer series" if series >= 256 else "series", u64(series % 256))

    def node(leaf, height):
        first = leaf >> height << height
        return both[:16] if height == 64 else AES(node(leaf, height + 1), u64(first, height))

    leaf, end, nodes = windows.start + 2**63, windows.stop + 2**63, []
    while leaf < end:
        height = max(h for h in range(64) if leaf % 2**h == 0 and leaf + 2**h <= end)
        nodes.append(u64(leaf) + bytes([height]) + node(leaf, height))
        leaf += 2**height
    return (varint(series) + varint(generation) + (both[16:] if has_mac_key else bytes(16))
            + svarint(windows.stop) + b"\1" + AES(node(end, 0), u64(end, 256 + keys.BOUNDARY))
            + varint(len(nodes)) + b"".join(nodes))


def label_keys():
    return V["label_key"] + M(V["rotated_secret"], "labels")[:16]


class KeyLogTest(VectorCase):
    def test_a_rotation_follows_the_pin(self):
        first, second = KeyLog(V["first_log"]), KeyLog(V["rotated_log"])
        start = b"\x4b\1\0" + V["public_key"] + public_key_of(V["recovery_seed"])
        for log in first, second:
            self.assertEqual(log.pin, start + sign(V["seed"], "key pin", start))
        self.expect("log_place", place_of(first.id))
        self.assertEqual([(log.sequence, log.oldest, log.number) for log in (first, second)],
                         [(1, 0, 0), (2, 0, 1)])
        self.assertEqual((second.follows(first), first.follows(second)), (True, False))

    def test_the_recovery_key_opens_every_seed(self):
        for name, seeds in [("first_log", [V["seed"]]),
                            ("rotated_log", [V["seed"], V["rotated_seed"]])]:
            cursor = Cursor(V[name][131:], name)
            for read in cursor.varint, cursor.varint, cursor.blob, cursor.blob, cursor.blob:
                read()
            self.assertEqual(KeyLog(V[name]).seeds(unbox(V["recovery_seed"], cursor.take(80), "")),
                             seeds)

    def test_a_rotated_identity_keeps_its_id_and_signs_with_its_newest_key(self):
        file = (f"timecrypt identity 3\nid {V['public_id']}\nseed {V['rotated_seed'].hex()}\n"
                f"log {V['rotated_log'].hex()}\n")
        owner = identity.parse_identity(file.encode(), bytes)
        self.assertEqual(owner.public_key, V["public_key"])
        self.expect("rotated_token", owner.token(V["host"], int(V["expiry"])))

    def test_each_member_opens_the_groups_seeds(self):
        group = KeyLog(V["group_log"])
        self.assertEqual((group.is_group, group.id, group.sequence), (True, V["group_id"], 1))
        self.assertEqual({member: number for member, (number, _) in group.members.items()},
                         {OWNER.public_key: 1, READER.public_key: 0})
        for member in OWNER, READER:
            number, box = group.members[member.public_key]
            self.assertEqual(group.seeds(unbox(member.seeds[number], box, "")),
                             [bytes(32), V["group_seed"]])


class GrantTest(VectorCase):
    def test_the_owner_derives_each_generation_from_its_own_key(self):
        definition = rotated("owners_entry")
        self.expect("rotated_secret", M(V["rotated_seed"], "generation",
                                        V["stream_id"] + b"\xb7" * 16))
        self.expect("rotation_mark", b"timecrypt key \0\1" + H("pin hash", OWNER.log.pin)[:16])
        self.assertEqual(definition.lineage[-32:], V["rotation_mark"])
        self.assertEqual(definition.open(OWNER)[0].secrets, [V["secret"], V["rotated_secret"]])
        self.assertRaises(NotVerified, rotated("readers_entry").open, OWNER)

    def test_the_boxes_hold_the_private_grant(self):
        grant = READER.public_key + bytes(3) + svarint(4 * HOUR, 8 * HOUR) + bytes(1) + bytes(2)
        self.expect("private_list", V["stream_id"] + grant)
        self.expect("private_keys", V["stream_id"] + blob(grant) + b"\0" + label_keys()
                    + granted(0, 0, range(4, 7)) + granted(0, 1, range(4, 8)))
        self.assertEqual(unbox(V["rotated_seed"], box_in(V["owners_entry"]), ""), V["private_list"])
        self.assertEqual(unbox(V["reader_seed"], box_in(V["readers_entry"]), ""), V["private_keys"])

    def test_a_private_entry_and_a_groups_member_add_up(self):
        member = READER.with_groups({V["group_id"]: [bytes(32), V["group_seed"]]})
        for caller, entries, span in [(READER, ["readers_entry"], range(4, 8)),
                                      (member, [], range(4)),
                                      (member, ["readers_entry"], range(8))]:
            held, config = rotated(*entries).open(caller)
            self.assertEqual(held.spans(0), [span])
            self.assertEqual([grant.holder for grant in config.grants], [V["group_id"]])
        self.assertEqual(held.tree(0, 0).key(4, keys.SUMMARY), V["summary_key_4"])
        self.assertRaises(NotVerified, rotated().open, READER)
        with self.assertRaisesRegex(NotVerified, "private grant"):
            Definition(V["rotated_definition"] + V["readers_entry"][:-64] + V["owners_entry"][-64:],
                       V["stream_id"])

    def test_the_manifest_names_the_key_that_signs(self):
        head = pb.Head(version=7, manifest=V["rotated_manifest"], peaks=V["rotated_peaks"])
        stream, _ = verify(READER, head, rotated("readers_entry"),
                           {H("page", V["column_page"]): V["column_page"]}, None)
        self.assertEqual([run.windows for run in stream.runs(stream.config.series[0], range(24))],
                         [range(4, 7)])

    def test_a_timed_writer(self):
        before_grants = V["stream_config"][:V["stream_config"].index(READER.public_key) - 1]
        grant = READER.public_key + b"\2\0\0" + svarint(6 * HOUR, MAX_TIME) + b"\0"
        additions = period() + b"\0" + period() + b"\0" + blob(b"") + b"\0" + b"\0\0\1\0"
        self.expect("timed_config", before_grants + b"\1" + grant + b"\1" + V["names_digest"]
                    + additions)
        [read] = Config(V["timed_config"], 2).grants
        self.assertEqual((read.own_generation, read.is_device), (1, False))

        spans = [(series, range(first, LAST_WINDOW)) for series, first in enumerate([6, 1, 1])]
        self.expect("timed_member", READER.public_key + b"\1" + blob(b"".join(
            varint(series) + svarint(span.start, span.stop) for series, span in spans)))
        needs = [(0, 0, range(6, 7))] + [(series, 1, span) for series, span in spans]
        held = b"\3" + label_keys() + b"".join(
            granted(series, generation, span) + granted(256 + series, generation, span, generation)
            for series, generation, span in needs)
        self.expect("timed_keys_hash", hashlib.sha256(held).digest())

    def test_a_fence(self):
        run = svarint(4) + varint(2) + varint(1 + 2**13) + varint(0) + V["salt"]
        self.expect("earlier", svarint(-2**45, -2**45, -2**63) + b"\0" + b"\1" + run + bytes(2))
        pending = b"\1" + svarint(0) + varint(1) + varint(0)
        statement = (svarint(-2**45) + b"\1" + V["names_digest"] + blob(b"")
                     + H("earlier data", V["earlier"]) + 2 * H("earlier data", pending)[:16])
        self.expect("fence", blob(statement) + varint(8) + V["public_key"] + sign(
            V["rotated_seed"], "fence", b"\7" * 32 + u64(6 * HOUR, 8) + statement))


if __name__ == "__main__":
    harness.main()
