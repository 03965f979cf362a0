"""Which keys stand for an id, and who is in a group: "Key logs"."""

from nacl.bindings import crypto_core_ed25519_is_valid_point

from .crypto import H, M, check_signature, public_key_of, unsalt
from .encoding import Cursor, split
from .errors import require

PLACE_MARK = b"keylog"
MAX_ROTATIONS, MAX_GROUP_KEYS, MAX_MEMBERS = 255, 4096, 4096
SEED_BOX = 32 + 48


def place_of(public_key: bytes) -> bytes:
    return H("key log", public_key)[:10] + PLACE_MARK


class KeyLog:
    """A log that is validly signed. Whether it is the newest is for the caller to find out."""

    def __init__(self, data: bytes, may_be_group: bool = True) -> None:
        self.data, content = data, data[:-64]
        with Cursor(content, "a key log") as cursor:
            start, pin_signature = cursor.take(67), cursor.take(64)
            cursor.check(start[:2] == b"\x4b\1" and start[2] <= may_be_group)
            self.pin, self.is_group = start + pin_signature, bool(start[2])
            self.id, administrator = start[3:35], start[35:]
            self.sequence, self.oldest = cursor.varint(), cursor.varint()
            self.keys = [self.id, *split(cursor.blob(), 32)]  # by their numbers
            self.number = len(self.keys) - 1
            embedded, members = cursor.blob(), split(cursor.blob(), 33 + SEED_BOX)
            cursor.take(SEED_BOX)  # the administrator's
            self._secrets = cursor.blob()
        cursor.check(self.is_group or not (embedded or members))
        self._administrator = its_log = read_embedded(embedded, administrator)
        self._signed_with = its_log.number if its_log else 0
        if self.is_group:
            cursor.check(0 < self.number <= MAX_GROUP_KEYS + self._signed_with
                         and self.oldest == 0 and len(members) <= MAX_MEMBERS)
        else:
            cursor.check(self.oldest <= self.number <= MAX_ROTATIONS)
        cursor.check(crypto_core_ed25519_is_valid_point(self.keys[-1]))
        check_signature(self.id, "key pin", start, pin_signature)
        check_signature(its_log.keys[-1] if its_log else administrator, "key entry", content,
                        data[-64:])
        # The number of each member's key, and its box. Of two with one id, the first counts.
        self.members = {each[:32]: (each[32], each[33:]) for each in reversed(members)}

    def agrees(self, other: "KeyLog | None") -> bool:
        return not other or self.pin == other.pin and all(
            a == b for a, b in zip(self.keys, other.keys))

    def follows(self, earlier: "KeyLog") -> bool:
        return (self.agrees(earlier)
                and (not self._administrator or self._administrator.agrees(earlier._administrator))
                and self.number >= earlier.number and self.oldest >= earlier.oldest
                and (self._signed_with, self.sequence) > (earlier._signed_with, earlier.sequence))

    def seeds(self, newest: bytes) -> list[bytes]:
        """Of all its keys, by their numbers."""
        require(public_key_of(newest) == self.keys[-1], "a seed is not that of its key log")
        what = "a key log's list of seeds"
        cursor = Cursor(unsalt(M(newest, "earlier seeds")[:16], self.id, self._secrets, what), what)
        seeds = split(cursor.blob(), 32)
        cursor.check(len(seeds) == len(self.keys) and seeds[-1] == newest)
        return seeds


def read_embedded(data: bytes, person: bytes) -> KeyLog | None:
    """The log that a person puts into what they sign, which is empty until they rotate."""
    if not data:
        return None
    log = KeyLog(data, may_be_group=False)
    require(log.id == person and log.number, "a key log is not that of its signer's rotation")
    return log
