"""What a commit signs, with its history and its pages: "The manifest"."""

from collections.abc import Iterator
from dataclasses import dataclass

from .crypto import H, L, check_signature, climb, unsalt
from .encoding import Cursor, split
from .errors import require
from .history import history_root

Pages = dict[bytes, bytes]  # by their hashes


class Manifest:
    """Checks the batch signature. Whether its signer may commit is for the definition to say."""

    def __init__(self, data: bytes) -> None:
        require(len(data) >= 66, "the manifest is cut short")
        index, levels, signature = data[-66], data[-65], data[-64:]
        require(levels <= 6 and index < 2**levels, "the manifest's batch signature is malformed")
        size = len(data) - 66 - 32 * levels
        whole = Cursor(data, "the manifest")
        content, siblings = whole.take(size), split(whole.take(32 * levels), 32)
        self.hash = H("manifest hash", content)
        cursor = Cursor(content, "the manifest")
        cursor.check(cursor.unsigned(1) == 1)
        self.stream, self.version = cursor.take(16), cursor.unsigned(8)
        self.definition_hash, self.history = cursor.take(32), cursor.take(32)
        self.signer, self.body = cursor.take(32), cursor.rest()
        root = climb("manifest batch", self.hash, index, siblings)
        check_signature(self.signer, "manifest", root, signature)
        cursor.check(self.version > 0)

    def check_peaks(self, peaks: bytes) -> None:
        require(history_root(self.version - 1, peaks) == self.history,
                "the history is not the manifest's")


@dataclass(frozen=True)
class Tail:
    segments: int
    window: int
    points: int
    chain: bytes
    first_generation: int


class Body:
    def __init__(self, data: bytes, series: int, stream_format: int = 1) -> None:
        with Cursor(data, "the manifest") as cursor:
            cursor.check(cursor.unsigned(1) == stream_format)
            self.column_page = cursor.take(32) if cursor.choice(2) else None
            self.frontier, self.closed_time = cursor.svarint(), cursor.svarint()
            self.chunks_before, self.windows_before = cursor.svarint(), cursor.svarint()
            self.writable_time = cursor.svarint()
            self.relay_from = cursor.svarint() if stream_format > 1 else -2**45
            self.tail = None
            if segments := cursor.varint():
                self.tail = Tail(
                    segments, cursor.svarint(), cursor.varint(), cursor.take(32), cursor.varint())
            self.roots = [cursor.blob() for _ in range(series)]


def find_page(pages: Pages, name: bytes) -> bytes:
    require(name in pages, "a page is missing or was altered")
    return pages[name]


class ColumnPage:
    def __init__(self, pages: Pages, name: bytes, label_keys: list[bytes]) -> None:
        page = find_page(pages, name)
        self.content, self.signature = page[:-64], page[-64:]
        cursor = Cursor(self.content, "the page of column names")
        cursor.check(cursor.unsigned(1) == 0x43)
        self.generation, self.writer = cursor.varint(), cursor.take(32)
        cursor.check(self.generation < len(label_keys))
        plain = unsalt(label_keys[self.generation], L("columns"), cursor.rest(), "the column page")
        self.names = Cursor(plain, "a column's name").repeated(Cursor.text)
        cursor.check(len(set(self.names)) == len(self.names) <= 4096)
        self._first_label_key, self._plain = label_keys[0], plain

    def digest(self, count: int) -> bytes:
        """Of the first `count` names."""
        chain = self._first_label_key + bytes(16)
        for name in Cursor(self._plain, "a column's name").repeated(Cursor.blob)[:count]:
            chain = H("names", chain + name)
        return chain


@dataclass(frozen=True)
class Run:
    windows: range
    columns: int  # 0 if it is pending
    generation: int = 0
    salt: bytes = b""
    tagged: bool = False

    @staticmethod
    def read(cursor: Cursor) -> "Run":
        first, count, packed = cursor.svarint(), cursor.varint(), cursor.varint()
        windows, columns = range(first, first + count), packed % 2**13
        cursor.check(packed < 3 * 2**14)  # only writers use the revisions
        if columns == 0:
            return Run(windows, 0)
        return Run(windows, columns, cursor.varint(), cursor.take(16), bool(packed & 2**13))


def list_runs(root: bytes, series: int, pages: Pages) -> Iterator[Run]:
    """Lazy, so that a caller who checks their order stops at the first page that is repeated."""

    def expand(entries: bytes, level: int) -> Iterator[Run]:
        if level == 0:
            yield from Cursor(entries, "a run").repeated(Run.read)
            return
        for name in split(entries, 32):
            page = Cursor(find_page(pages, name), "a page of runs")
            page.check((page.unsigned(1), page.varint(), page.unsigned(1))
                       == (0x52, series, level - 1))
            page.check(below := page.rest())
            yield from expand(below, level - 1)

    levels = Cursor(root, "a root of runs").repeated(Cursor.blob)
    require(len(levels) <= 16, "a root of runs has too many levels")
    for level in reversed(range(len(levels))):
        yield from expand(levels[level], level)
