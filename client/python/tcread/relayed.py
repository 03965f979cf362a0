"""What relays have added to a writer's manifest: "A relay's manifest"."""

from dataclasses import replace

from .crypto import H
from .encoding import Cursor, u64
from .errors import require
from .grid import joined, without
from .manifest import Manifest, Pages, Run, find_page


def _entries(cursor: Cursor, least: int) -> list[Run]:
    def entry(c: Cursor) -> Run:
        first, count, columns = c.svarint(), c.varint(), c.choice(17)
        c.check(count and columns)
        return Run(range(first, first + count), columns, salt=c.take(16))

    entries = cursor.repeated(entry)
    cursor.check(least <= len(entries) <= 64)
    return entries


class RelayBody:
    def __init__(self, data: bytes, pages: Pages) -> None:
        cursor = Cursor(data, "a relay's manifest")
        cursor.check(cursor.unsigned(1) == 2)
        self.written, self.frontier = Manifest(cursor.blob()), cursor.svarint()
        before = cursor.take(32)
        parts = [_entries(cursor, int(any(before)))]
        while any(before):
            page = Cursor(find_page(pages, before), "a page of a relay's log")
            page.check(page.unsigned(1) == 0x46 and len(parts) < 2**14)
            before = page.take(32)
            parts.append(_entries(page, 64))
        self.log = [entry for part in reversed(parts) for entry in part]

    def _hash(self, count: int, end: int) -> bytes:
        chain = bytes(32)
        for number, entry in enumerate(self.log[:count], 1):
            span = u64(entry.windows.start, entry.windows.stop if number < count else end)
            chain = H("relay log", chain + span + bytes([entry.columns]) + entry.salt)
        return chain

    def position(self) -> tuple[int, int, bytes]:
        end = self.log[-1].windows.stop if self.log else 0
        return len(self.log), end, self._hash(len(self.log), end)

    def check_continues(self, count: int, end: int, its_hash: bytes) -> None:
        require(count == 0 or (count <= len(self.log) and self.log[count - 1].windows.stop >= end
                               and self._hash(count, end) == its_hash),
                "a relay has taken back frames that were seen before")


def withdraw(runs: list[Run], buckets: list[range]) -> list[Run]:
    """A view's runs, with these rising ranges of buckets made pending."""
    pending = joined(buckets)
    kept = [replace(run, windows=part) for run in runs for part in without(run.windows, pending)]
    return sorted(kept + [Run(each, 0) for each in pending], key=lambda run: run.windows.start)
