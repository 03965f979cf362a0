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
