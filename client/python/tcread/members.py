"""Who may use a stream, and the keys in their boxes: "The definition" and "Private grants"."""

import time

from .crypto import check_signature, unbox
from .encoding import Cursor
from .errors import NotFound, NotPermitted, NotVerified, require
from .identity import Identity
from .keys import Keys


class Member:
    def __init__(self, cursor: Cursor) -> None:
        self.id, flags, spans = cursor.take(32), cursor.choice(4), cursor.blob()
        self.may_commit = bool(flags & 1)
        self.is_relay = self.may_commit and spans == b"\1"
        self.spans = [] if self.is_relay else Cursor(spans, "a member").repeated(
            lambda c: (c.varint(), range(c.svarint(), c.svarint())))
        self.expiry, self.key_number = (cursor.varint(), cursor.varint()) if flags & 2 else (0, 0)
        self.key = cursor.take(32) if self.key_number else self.id


class Entry:
    """A member with its box."""

    def __init__(self, member: Member, box: bytes, is_private: bool = False) -> None:
        self.member, self.box, self.is_private = member, box, is_private

    @staticmethod
    def read_private(cursor: Cursor, definition_hash: bytes, owners_key: bytes) -> "Entry":
        entry, signed = cursor.with_bytes(lambda c: Entry(Member(c), c.blob(), is_private=True))
        check_signature(owners_key, "private grant", definition_hash + signed, cursor.take(64))
        require(not entry.member.may_commit, "a private member may commit")
        return entry


def open_entries(caller: Identity, entries: list[Entry], stream: bytes, generations: int) -> Keys:
    """Adds up what is granted to the caller and to its groups, and has not expired."""
    named = [entry for entry in entries if caller.stands_for(entry.member.id)]
    if not named:
        raise NotVerified("the server sent a definition that does not name you")
    keys, has_opened = Keys([]), False
    for entry in named:
        member = entry.member
        seed = caller.seed_of(member.id, member.key_number, member.key)
        if not seed or 0 < member.expiry <= time.time():
            continue
        with Cursor(unbox(seed, entry.box, "your keys"), "your grant") as cursor:
            require(cursor.take(16) == stream, "your keys are for another stream")
            if entry.is_private:
                cursor.blob()  # its grants, which the member's spans sum up
            keys.add(cursor, generations, member.spans)
        has_opened = True
    if not has_opened:
        raise NotFound("your grants have expired, or are for a key that you lack")
    if not keys.label_keys:
        raise NotPermitted("a relay has no keys to read with")
    return keys
