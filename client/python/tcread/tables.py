"""What tables and the catalog have beyond any stream: "Tables" and "The catalog"."""

from dataclasses import dataclass

from .encoding import Cursor, split
from .grid import MAX_TIME, MIN_TIME, Grid, overlap, read_period

SETTLED, LEAVING, MOVED, ARRIVING, DELETED = range(5)
MAX_RESIDENTS = 1024


def read_stage(cursor: Cursor) -> int:
    """Of a move, whose other fields only writers use."""
    stage = cursor.choice(5)
    if stage not in (SETTLED, DELETED):
        cursor.take(32)
        read_period(cursor)
        cursor.varint()
    return stage


@dataclass(frozen=True)
class Resident:
    name: str
    stage: int

    @staticmethod
    def read(cursor: Cursor) -> "Resident":
        stage, name = read_stage(cursor), cursor.terminated_text()
        cursor.check(stage != ARRIVING and (stage == DELETED) == (not name))
        return Resident(name, stage)


def read_residents(annex: bytes) -> tuple[int, list[Resident]]:
    """A table's revision and its residents."""
    cursor = Cursor(annex, "a table's annex")
    revision, residents = cursor.unsigned(8), cursor.repeated(Resident.read)
    cursor.check(len(residents) <= MAX_RESIDENTS)
    return revision, residents


@dataclass(frozen=True)
class Extent:
    points: int
    times: range

    @staticmethod
    def read(cursor: Cursor, window: range) -> "Extent":
        points, first = cursor.varint(), cursor.svarint()
        times = range(first, first + cursor.varint())
        cursor.check(points and times and overlap(times, window) == times)
        return Extent(points, times)


class Block:
    def __init__(self, cursor: Cursor, window: range, generations: int) -> None:
        self.number, self.id, self.generation = cursor.varint(), cursor.take(16), cursor.varint()
        self.extent, groups = Extent.read(cursor, window), cursor.blob()
        cursor.check(self.number and self.generation < generations and len(groups) <= 32)
        self.groups = int.from_bytes(groups, "little")  # a bit for each that has a piece


class OpenWindow:
    def __init__(self, cursor: Cursor, grid: Grid, generations: int) -> None:
        self.window, first_generation = cursor.svarint(), cursor.varint()
        cursor.check(self.window in grid.touching(range(MIN_TIME, MAX_TIME))
                     and first_generation < generations)
        times = grid.times(range(self.window, self.window + 1))
        self.columns = cursor.masks()
        self.blocks = cursor.counted(lambda c: Block(c, times, generations))
        self.segments, self.segment_extent, self.chain = cursor.varint(), Extent(0, range(0)), b""
        if self.segments:
            self.segment_extent, self.chain = Extent.read(cursor, times), cursor.take(32)
        points = self.segment_extent.points + sum(block.extent.points for block in self.blocks)
        cursor.check(len(self.blocks) <= 32 and self.segments <= 32 and 0 < points <= 2**22)


@dataclass(frozen=True)
class ListedTable:
    tag: bytes
    revision: int
    previous: int | None  # set while the revision is pending; 0 if the table did not exist

    @staticmethod
    def read(cursor: Cursor) -> "ListedTable":
        return ListedTable(cursor.take(16), cursor.unsigned(8),
                           cursor.unsigned(8) if cursor.choice(2) else None)


class Catalog:
    """Version 0, with an empty annex, stands for an owner who has none."""

    def __init__(self, version: int = 0, annex: bytes = b"") -> None:
        self.version = version
        with Cursor(annex or bytes(3), "the catalog") as cursor:
            self.moves, self.tables = cursor.varint(), cursor.counted(ListedTable.read)
            self._aliases = split(cursor.take(32 * cursor.varint()), 32)
            floors = split(cursor.take(24 * cursor.varint()), 24) if not cursor.at_end() else []
        self.floors = {each[:16]: int.from_bytes(each[16:], "little") for each in floors}

    def aliases(self, name_tag: bytes) -> list[bytes]:
        """The name tags of the streams that may have been given a name."""
        return sorted(alias[16:] for alias in self._aliases if alias[:16] == name_tag)
