"""What a commit signs, with its history and its pages: "The manifest"."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from .crypto import H, L, check_signature, climb, unsalt
from .definition import STREAM, TABLE, Config, Series
from .encoding import Cursor, split
from .errors import require
from .history import history_root
from .tables import OpenWindow

Pages = dict[bytes, bytes]  # by their hashes


class Manifest:
    """Checks the batch signature. Whether its key may commit is for the definition to say."""

    def __init__(self, data: bytes) -> None:
        require(len(data) >= 66, "the manifest is cut short")
        index, levels, signature = data[-66], data[-65], data[-64:]
        require(levels <= 6 and index < 2**levels, "the manifest's batch signature is malformed")
        size = len(data) - 66 - 32 * levels
        whole = Cursor(data, "the manifest")
        content, siblings = whole.take(size), split(whole.take(32 * levels), 32)
        self.hash = H("manifest hash", content)
        cursor = Cursor(content, "the manifest")
        cursor.check((envelope := cursor.unsigned(1)) in (1, 2, 3))
        self.stream, self.version = cursor.take(16), cursor.unsigned(8)
        self.definition_hash, self.history = cursor.take(32), cursor.take(32)
        self.signer, self.leaves, self.session = cursor.take(32), self.version - 1, b""
        if envelope > 1:
            self.leaves, session_id = cursor.varint(), cursor.take(16)
            cursor.check(self.leaves < self.version and any(session_id))
            self.session = H("session", self.signer + session_id)
        self.key = cursor.take(32) if envelope == 3 else self.signer
        self.body = cursor.rest()
        root = climb("manifest batch", self.hash, index, siblings)
        check_signature(self.key, "manifest", root, signature)
        cursor.check(self.version > 0)

    def check_peaks(self, peaks: bytes) -> None:
        require(history_root(self.leaves, peaks) == self.history,
                "the history is not the manifest's")


@dataclass(frozen=True)
class Tail:
    segments: int
    window: int
    points: int
    chain: bytes
    first_generation: int


class Body:
    def __init__(self, data: bytes, config: Config, stream_format: int, generations: int) -> None:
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
            self.roots = [cursor.blob() for _ in config.series]
            self.annex = cursor.take(32) if config.kind != STREAM else None
            self.open: dict[int, OpenWindow] = {}
            if config.kind == TABLE:
                listed = cursor.counted(lambda c: OpenWindow(c, config.series[0].grid, generations))
                self.open = {each.window: each for each in listed}
                cursor.check(not self.tail and len(listed) <= 2
                             and [each.window for each in listed] == sorted(self.open)
                             and all(window >= self.chunks_before for window in self.open))

    def unclosed(self) -> list[int]:
        """The tail's window, or a table's open ones."""
        return [self.tail.window] if self.tail else list(self.open)


def find_page(pages: Pages, name: bytes) -> bytes:
    require(name in pages, "a page is missing or was altered")
    return pages[name]


def open_annex(pages: Pages, name: bytes, label_keys: list[bytes]) -> bytes:
    cursor = Cursor(find_page(pages, name), "the annex")
    cursor.check(cursor.unsigned(1) == 0x41)
    cursor.check((generation := cursor.varint()) < len(label_keys))
    return unsalt(label_keys[generation], L("annex"), cursor.rest(), "the annex")


class ColumnPage:
    def __init__(self, pages: Pages, name: bytes, label_keys: list[bytes],
                 stream_format: int) -> None:
        page = find_page(pages, name)
        self.content, self.signature = page[:-64], page[-64:]
        cursor = Cursor(self.content, "the page of column names")
        cursor.check(cursor.unsigned(1) == 0x43)
        self.generation, self.writer = cursor.varint(), cursor.take(32)
        cursor.check(self.generation < len(label_keys))
        plain = unsalt(label_keys[self.generation], L("columns"), cursor.rest(), "the column page")
        self._names: list[bytes] = []
        self.deleted = 0  # bit c for column c
        self.units: dict[int, str] = {}
        with Cursor(plain, "the column names") as cursor:
            while not cursor.at_end():
                if not (column := cursor.blob()):
                    self.deleted = cursor.masks()
                    booleans = 0 if cursor.at_end() else cursor.masks()
                    cursor.check(stream_format > 1
                                 and not (self.deleted | booleans) >> len(self._names))
                    while not cursor.at_end():
                        number, unit = cursor.varint(), cursor.blob()
                        cursor.check(max(self.units, default=-1) < number < len(self._names)
                                     and 0 < len(unit) <= 64)
                        self.units[number] = unit.decode(errors="backslashreplace")
                    break
                self._names.append(column)
        self.names = [column.decode(errors="backslashreplace") for column in self._names]
        cursor.check(len(set(self.names)) == len(self.names) <= 4096)
        self._first_label_key = label_keys[0]

    def digest(self, count: int) -> bytes:
        """Of the first `count` names."""
        chain = self._first_label_key + bytes(16)
        for name in self._names[:count]:
            chain = H("names", chain + name)
        return chain


@dataclass(frozen=True)
class Run:
    windows: range
    columns: int  # 0 if it is pending
    generation: int = 0
    salt: bytes = b""
    tagged: bool = False
    absent: int = 0  # in a table: bit c if its records leave column c out

    @staticmethod
    def read(cursor: Cursor) -> "Run":
        first, count, packed = cursor.svarint(), cursor.varint(), cursor.varint()
        windows, columns = range(first, first + count), packed % 2**13
        tagged, revisions, has_absent = bool(packed & 2**13), packed >> 14 & 3, packed >> 16
        cursor.check(revisions < 3 and has_absent <= tagged and (columns or not tagged))
        if columns == 0:
            return Run(windows, 0)
        generation, salt = cursor.varint(), cursor.take(16)
        absent = cursor.masks() if has_absent else 0
        cursor.check(absent.bit_length() <= -(-columns // 16) * 16)
        return Run(windows, columns, generation, salt, tagged, absent)

    def present(self, columns: Iterable[int]) -> list[int]:
        return [column for column in columns if not self.absent >> column & 1]

    def stored(self, series: Series, group: int) -> list[int]:
        """The columns of its records in a group."""
        return self.present(series.columns(group, self.columns))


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
