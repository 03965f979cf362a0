"""The key trees of "Streams and their keys", from a secret or from a grant."""

from dataclasses import dataclass, field

from .crypto import AES, M
from .encoding import Cursor, u64
from .errors import NotPermitted
from .grid import CELLS, joined

BOUNDARY, SUMMARY, TAIL, CLOSING = range(4)
WRITERS_KEYS, RELAYS_KEYS = 1, 2


@dataclass(repr=False)
class Tree:
    """What the caller knows of one series in one generation."""

    mac_key: bytes
    nodes: dict[tuple[int, int], bytes] = field(default_factory=dict)  # by first leaf and height
    ends: dict[int, bytes] = field(default_factory=dict)  # BOUNDARY keys at the ends of spans

    def _node(self, leaf: int, height: int) -> bytes:
        place = (leaf >> height << height, height)
        if place not in self.nodes:
            if height == 64:
                raise NotPermitted("your grants have no key for a part of this range")
            self.nodes[place] = AES(self._node(leaf, height + 1), u64(*place))
        return self.nodes[place]

    def key(self, window: int, purpose: int) -> bytes:
        if purpose == BOUNDARY and window in self.ends:
            return self.ends[window]
        leaf = window + 2**63
        return AES(self._node(leaf, 0), u64(leaf, 256 + purpose))


class Keys:
    """An owner or a writer has each generation's secret. A reader has only what was granted."""

    def __init__(self, secrets: list[bytes]) -> None:
        self._set_secrets(secrets)
        self._trees: dict[tuple[int, int], Tree] = {}
        self._spans: list[tuple[int, range]] = []

    def _set_secrets(self, secrets: list[bytes]) -> None:
        self.secrets = secrets
        self.label_keys = [M(secret, "labels")[:16] for secret in secrets]

    def add(self, cursor: Cursor, generations: int, spans: list[tuple[int, range]]) -> None:
        """The `keys` in a member's box, which open its spans of each series."""
        kind = cursor.choice(4)
        if kind == WRITERS_KEYS:
            self._set_secrets([cursor.take(32) for _ in range(generations)])
            self._trees.clear()
        elif kind == RELAYS_KEYS or self.secrets:
            cursor.rest()
        else:
            self.label_keys = [cursor.take(16) for _ in range(generations)]
            cursor.repeated(self._read_granted)
            self._spans += spans

    def spans(self, series: int) -> list[range]:
        """The windows that they open."""
        if self.secrets:
            return [CELLS]
        return joined(span for number, span in self._spans if number == series)

    def _read_granted(self, cursor: Cursor) -> None:
        tree = self._trees.setdefault((cursor.varint(), cursor.varint()), Tree(cursor.take(16)))
        end = cursor.svarint()
        if cursor.choice(2):
            tree.ends[end] = cursor.take(16)
        tree.nodes.update(cursor.counted(lambda c: ((c.unsigned(8), c.choice(65)), c.take(16))))

    def writers_tree(self, series: int, generation: int) -> Tree | None:
        """That of the writers' tag, which a reader lacks."""
        if generation >= len(self.secrets):
            return None
        both = M(self.secrets[generation], "writer series", u64(series))
        return Tree(both[16:], {(0, 64): both[:16]})

    def tree(self, series: int, generation: int) -> Tree:
        if (series, generation) not in self._trees:
            if generation >= len(self.secrets):
                raise NotPermitted(f"your grants have no keys of generation {generation}")
            both = M(self.secrets[generation], "series", u64(series))
            self._trees[series, generation] = Tree(both[16:], {(0, 64): both[:16]})
        return self._trees[series, generation]
