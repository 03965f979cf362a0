"""The Merkle tree of a stream's manifests: "The history"."""

from typing import NamedTuple

from .crypto import H
from .encoding import split, u64
from .errors import require

MARK = bytes(8)


def marked(node: bytes) -> bytes:
    return MARK + node[len(MARK):]


def history_root(leaves: int, peaks: bytes) -> bytes:
    require(len(peaks) == 32 * leaves.bit_count(), "the history is malformed")
    return H("history", u64(leaves) + peaks)


class Place(NamedTuple):
    """Where a manifest lies in a history."""

    version: int
    hash: bytes  # marked if it is a relay's
    leaves: int  # before its session
    session: bytes  # its name; empty for none

    def leaf(self) -> bytes:
        """Of the session that ends with this manifest."""
        if not self.session:
            return self.hash
        leaf = H("session leaf", self.session + u64(self.version) + self.hash)
        return marked(leaf) if self.hash.startswith(MARK) else leaf

    def shares_session(self, later: "Place") -> bool:
        return bool(self.session and (self.session, self.leaves) == (later.session, later.leaves)
                    and self.version < later.version
                    and not self.hash.startswith(MARK) and not later.hash.startswith(MARK))


class Context(NamedTuple):
    """What the proof of one leaf shows of the others."""

    peaks_before: bytes
    only_marked_after: bool


def prove(leaves: int, peaks: bytes, leaf: int, node: bytes, proof: bytes) -> Context | None:
    """None unless `proof` shows `node` at that leaf."""
    if not 0 <= leaf < leaves or len(proof) != 32 * (k := (leaves ^ leaf).bit_length() - 1):
        return None
    tops, own = split(peaks, 32), (leaves >> k).bit_count() - 1
    is_relays, left, right = node.startswith(MARK), b"", tops[own + 1:]
    for level, sibling in enumerate(split(proof, 32)):
        pair = (sibling, node) if leaf >> level & 1 else (node, sibling)
        if leaf >> level & 1:
            left = sibling + left
        else:
            right.append(sibling)
        node = H("history node", b"".join(pair))
        if all(child.startswith(MARK) for child in pair):
            node = marked(node)
        if node.startswith(MARK) and not is_relays:
            return None
    if node != tops[own]:
        return None
    return Context(b"".join(tops[:own]) + left, all(each.startswith(MARK) for each in right))


def descends(earlier: Place, later: Place, peaks: bytes, proof: bytes) -> Context | None:
    """None unless `proof` shows that `later`, which names these peaks, descends from `earlier`."""
    if earlier.leaves == later.leaves:
        return Context(peaks, False) if not proof and earlier.shares_session(later) else None
    last = earlier
    if earlier.session:
        if len(proof) < 40:
            return None
        last = earlier._replace(version=int.from_bytes(proof[:8], "little"), hash=proof[8:40])
        proof = proof[40:]
    if not (last == earlier or earlier.shares_session(last)) or last.version >= later.version:
        return None
    found = prove(later.leaves, peaks, last.leaves, last.leaf(), proof)
    return found and Context(found.peaks_before, found.only_marked_after and last == earlier)
