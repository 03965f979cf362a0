"""What the owner signs, and the keys and the stream config inside it: "The definition"."""

from dataclasses import dataclass

from .aggregate import HISTOGRAM
from .crypto import H, L, M, check_signature, unsalt
from .encoding import Cursor, split
from .errors import require
from .grid import Grid, Zone, read_period
from .identity import Identity
from .key_log import KeyLog, read_embedded
from .keys import Keys
from .members import Entry, Member, open_entries
from .names import stream_id
from .tables import SETTLED, read_stage

RANGE_GRANT, WRITE_GRANT = 0, 2
STREAM, TABLE, CATALOG = range(3)
ROTATION_MARK = b"timecrypt key \0"


@dataclass(frozen=True)
class Series:
    number: int
    grid: Grid
    first_bucket: int
    parts: int
    masks: list[int]

    @staticmethod
    def read(cursor: Cursor, number: int, zone: Zone) -> "Series":
        grid, first_bucket, parts = Grid.read(cursor, zone), cursor.svarint(), cursor.varint()
        cursor.check(grid.count > 0)
        if parts & HISTOGRAM:
            cursor.take(16)  # its bounds
        masks = cursor.inner().repeated(lambda c: c.unsigned(2))
        return Series(number, grid, first_bucket, parts, masks)

    def columns(self, group: int, below: int) -> list[int]:
        """The columns of `group` that it has, of the stream's first `below`."""
        mask = self.masks[group] if group < len(self.masks) else 0 if self.masks else 0xffff
        return [c for c in range(16 * group, min(16 * group + 16, below)) if mask >> c % 16 & 1]


class Grant:
    def __init__(self, cursor: Cursor) -> None:
        self.holder, self.kind, self.revoked = cursor.take(32), cursor.choice(4), cursor.choice(2)
        self.series, self.times = cursor.varint(), range(cursor.svarint(), cursor.svarint())
        self.generations = cursor.varint()
        self.own_generation, self.is_device = 0, False

    def read_further_terms(self, cursor: Cursor) -> None:
        cursor.varint()  # its expiry, which its member has too
        if cursor.varint():
            cursor.take(48)  # the key of that number, and who named it
        if self.kind == WRITE_GRANT:
            self.own_generation, self.is_device = cursor.varint(), bool(cursor.choice(2))


class Config:
    def __init__(self, data: bytes, stream_format: int = 1) -> None:
        with Cursor(data, "the stream config") as cursor:
            self.name, self.zone = cursor.text(), Zone(cursor)
            self.epochs = Grid.read(cursor, self.zone)
            self.retention = read_period(cursor), read_period(cursor)
            self.attestation = cursor.choice(3)
            self.series = [Series.read(cursor, n, self.zone) for n in range(cursor.varint())]
            self.grants = cursor.counted(Grant)
            self.pinned_names = (0, bytes(32))
            if stream_format > 1:
                self.pinned_names = cursor.varint(), cursor.take(32)
            self.kind, self.stage = STREAM, SETTLED
            if stream_format > 1 and not cursor.at_end():
                self._read_additions(cursor)
            cursor.check(3 <= len(self.series) <= 64)

    def _read_additions(self, cursor: Cursor) -> None:
        read_period(cursor)  # to keep views
        self.kind, (_, nominal_window) = cursor.choice(3), read_period(cursor)
        self.stage = read_stage(cursor)
        cursor.blob()  # the rules, which only writers use
        if not cursor.at_end():
            cursor.varint()  # the views that are shared in private
            for grant in self.grants:
                grant.read_further_terms(cursor)
        cursor.check((self.kind == TABLE) == (nominal_window > 0))
        cursor.check(self.kind == STREAM or not self.attestation
                     and all(grant.kind == RANGE_GRANT for grant in self.grants))


class Definition:
    """Makes check 1 of "The head"."""

    def __init__(self, data: bytes, stream: bytes) -> None:
        self.stream = stream
        cursor = Cursor(data, "the definition")
        cursor.check((envelope := cursor.unsigned(1)) in (1, 2))
        self.owner, name_tag = cursor.take(32), cursor.take(16)
        require(stream_id(self.owner, name_tag) == stream, "the definition is of another stream")
        self.number, self.deleted = cursor.unsigned(8), cursor.choice(2)
        self._members = cursor.inner().repeated(Member)
        if envelope == 1:
            rest = cursor.rest()
            cursor.check(len(rest) >= 64)
            log, self._key_numbers, self._private_list, body = b"", b"", b"", rest[:-64]
            private = b""
        else:
            log, self._key_numbers, self._private_list, body = (cursor.blob() for _ in range(4))
            cursor.take(64)
            private = cursor.rest()
        signed = data[:len(data) - len(private)]
        self.hash, self.log = H("definition hash", signed), read_embedded(log, self.owner)
        self._key_number = self.log.number if self.log else 0
        self._key = self.log.keys[-1] if self.log else self.owner
        check_signature(self._key, "definition", signed[:-64], signed[-64:])
        self._private = Cursor(private, "a private grant").repeated(
            lambda c: Entry.read_private(c, self.hash, self._key))
        self._read_body(Cursor(body, "the definition"))
        cursor.check(envelope <= self.format)
        if self.format > 1:
            self._check_rotations()

    def _read_body(self, cursor: Cursor) -> None:
        self.format, nonces, self.lineage = 1, b"", b""
        if not cursor.at_end():
            self.format, nonces = cursor.signed_format(), cursor.blob()
            self.lineage = cursor.blob() if self.format > 1 else nonces
        self._nonces, self._sealed = split(nonces, 16), cursor.rest()
        cursor.check(not (self.deleted and (self._members or nonces or self._sealed)))

    def _check_rotations(self) -> None:
        parts, numbers = split(self.lineage, 16), list(self._key_numbers)
        marks = [(part[-1], pin) for part, pin in zip(parts, parts[1:])
                 if part.startswith(ROTATION_MARK)]
        marked = [0, *(number for number, _ in marks)]
        require(marked == sorted(set(marked)) and marked[-1] == self._key_number
                and all(self.log and pin == H("pin hash", self.log.pin)[:16] for _, pin in marks)
                and len(numbers) == (len(self._nonces) if self.log else 0)
                and numbers == sorted(numbers) and numbers[-1:] in ([], [self._key_number]),
                "the definition is not under its owner's newest key")

    def check_key(self, known: KeyLog) -> None:
        """Against a log of the owner's that came from elsewhere."""
        require(known.agrees(self.log), "the definition has another key log than its owner's")
        require(self.deleted or self._key_number >= known.oldest,
                "the definition is signed by a key that its owner has replaced")

    def _committer(self, signer: bytes) -> Member | None:
        return next((each for each in self._members if each.id == signer and each.may_commit), None)

    def is_relay(self, signer: bytes) -> bool:
        member = self._committer(signer)
        return bool(member and member.is_relay)

    def commit_key(self, signer: bytes) -> bytes | None:
        """The key with which someone signs manifests. None unless they may commit."""
        if signer == self.owner:
            return self._key
        member = self._committer(signer)
        return member.key if member else None

    def _owners_keys(self, owner: Identity) -> Keys:
        require(owner.seed_of(self.owner, self._key_number, self._key),
                "the stream is under a key that this copy of the identity lacks")
        require(not self._private_list or any(
            H("private list", entry.box) == self._private_list for entry in self._private),
            "the definition lacks its list of private grants")
        numbers = self._key_numbers or bytes(len(self._nonces))
        return Keys([M(owner.seeds[number], "generation", self.stream + nonce)
                     for number, nonce in zip(numbers, self._nonces)])

    def open(self, caller: Identity) -> tuple[Keys, Config]:
        """Makes check 7."""
        with Cursor(self._sealed, "the definition") as cursor:
            config = cursor.blob()
            entries = [Entry(member, cursor.blob()) for member in self._members]
            cursor.check(self._nonces)
        if caller.public_key == self.owner:
            keys = self._owners_keys(caller)
        else:
            keys = open_entries(caller, entries + self._private, self.stream, len(self._nonces))
        plain = unsalt(keys.label_keys[-1], L("definition"), config, "the stream config")
        return keys, Config(plain, self.format)
