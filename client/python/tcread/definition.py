"""What the owner signs, and the keys and the stream config inside it: "The definition"."""

from dataclasses import dataclass

from .aggregate import HISTOGRAM
from .crypto import H, L, M, check_signature, unsalt
from .encoding import Cursor, split
from .errors import Failure, NotVerified, require
from .grid import Grid, Zone, read_period
from .identity import Identity
from .keys import Keys
from .names import stream_id
from .tables import SETTLED, read_stage

RANGE_GRANT, WRITE_GRANT = 0, 2
STREAM, TABLE, CATALOG = range(3)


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
        cursor.varint()  # its expiry, which the server enforces and the keys bound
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
        if any(g.kind == WRITE_GRANT and g.own_generation and not g.is_device for g in self.grants):
            raise Failure("this reader does not support streams that have had a timed writer")
        cursor.check((self.kind == TABLE) == (nominal_window > 0))
        cursor.check(self.kind == STREAM or not self.attestation
                     and all(grant.kind == RANGE_GRANT for grant in self.grants))


class Member:
    def __init__(self, cursor: Cursor) -> None:
        self.public_key, self.may_commit = cursor.take(32), cursor.choice(2)
        spans = cursor.blob()
        self.is_relay = bool(self.may_commit) and spans == b"\1"
        self.spans = [] if self.may_commit else Cursor(spans, "a member").repeated(
            lambda c: (c.varint(), range(c.svarint(), c.svarint())))


class Definition:
    """Makes check 1 of "The head"."""

    def __init__(self, data: bytes, stream: bytes) -> None:
        self.stream, self.hash = stream, H("definition hash", data)
        content, signature = data[:-64], data[-64:]
        cursor = Cursor(content, "the definition")
        cursor.check(cursor.unsigned(1) == 1)
        self.owner, name_tag = cursor.take(32), cursor.take(16)
        require(stream_id(self.owner, name_tag) == stream, "the definition is of another stream")
        check_signature(self.owner, "definition", content, signature)
        self.number, self.deleted = cursor.unsigned(8), cursor.choice(2)
        self.members = {m.public_key: m for m in cursor.inner().repeated(Member)}
        self.format, self._nonces, self.lineage = 1, b"", b""
        if body := cursor.rest():
            cursor = Cursor(body, "the definition")
            self.format, self._nonces = cursor.signed_format(), cursor.blob()
            self.lineage = cursor.blob() if self.format > 1 else self._nonces
        self._sealed = cursor.rest()
        cursor.check(not (self.deleted and (self.members or self._nonces or self._sealed)))

    def is_relay(self, signer: bytes) -> bool:
        return signer in self.members and self.members[signer].is_relay

    def may_commit(self, signer: bytes) -> bool:
        return signer == self.owner or bool(
            signer in self.members and self.members[signer].may_commit)

    def open(self, caller: Identity) -> tuple[Keys, Config]:
        """Makes check 7."""
        with Cursor(self._sealed, "the definition") as cursor:
            nonces, config = split(self._nonces, 16), cursor.blob()
            boxes = {member: cursor.blob() for member in self.members}
            cursor.check(nonces)
        if caller.public_key == self.owner:
            keys = Keys([M(caller.seed, "generation", self.stream + nonce) for nonce in nonces])
        elif caller.public_key in boxes:
            with Cursor(caller.unbox(boxes[caller.public_key]), "your grant") as cursor:
                require(cursor.take(16) == self.stream, "your keys are for another stream")
                keys = Keys.read(cursor, len(nonces))
        else:
            raise NotVerified("the server sent a definition that does not name you")
        plain = unsalt(keys.label_keys[-1], L("definition"), config, "the stream config")
        return keys, Config(plain, self.format)
