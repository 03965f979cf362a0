"""Verifies and decrypts sums, summaries, chunks, segments and pieces: "Records" and "Tables"."""

import hmac
from collections.abc import Iterator

from . import codec
from .aggregate import column_elements
from .crypto import AES, F, H, L, M, unsalt, unseal
from .definition import Series
from .encoding import Cursor, P, u64
from .errors import require
from .keys import BOUNDARY, CLOSING, SUMMARY, TAIL, Tree
from .manifest import Run, Tail
from .stream import Stream
from .tables import Block, OpenWindow


def _pad_keys(stream: Stream, series: Series, tree: Tree, run: Run) -> Iterator[tuple[int, bytes]]:
    """The signs and keys of the pads in a run's mask. All others have cancelled in the sum."""
    at = run.windows.start
    while at < run.windows.stop:
        border = series.grid.next_border(at, stream.config.epochs)
        end = run.windows.stop if border is None else min(border, run.windows.stop)
        closing = tree.key(end - 1, CLOSING) if end == border else tree.key(end, BOUNDARY)
        yield 1, AES(tree.key(at, BOUNDARY), run.salt)
        yield -1, AES(closing, run.salt)
        at = end


class _Tag:
    """The multipliers and pads that one tree gives for some runs."""

    def __init__(self, stream: Stream, series: Series, tree: Tree, runs: list[Run]) -> None:
        self._mac_key = tree.mac_key
        self._pads = [(run.columns, *pad) for run in runs
                      for pad in _pad_keys(stream, series, tree, run)]

    def masks(self, column: int, size: int) -> list[int]:
        blocks, masks = b"".join(u64(column, field) for field in range(size)), [0] * size
        for stored, sign, key in self._pads:
            if column < stored:
                masks = [mask + sign * pad for mask, pad in zip(masks, F(AES(key, blocks)))]
        return masks

    def check(self, column: int, sums: list[int], mask: int, tag: int) -> None:
        multipliers = F(AES(self._mac_key, b"".join(u64(column, f) for f in range(len(sums)))))
        require(tag == (sum(z * s for z, s in zip(multipliers, sums)) + mask) % P,
                "a sum's tag is wrong")


def open_sum(stream: Stream, series: Series, runs: list[Run], columns: list[int],
             data: bytes) -> dict[int, list[int]]:
    """Each column's fields, from the sum of the digests in `runs`. Those have one generation, and
    all or none are tagged. None of the columns is absent from any."""
    size, run = column_elements(series.parts), runs[0]
    first = _Tag(stream, series, stream.keys.tree(series.number, run.generation), runs)
    tree = stream.keys.writers_tree(series.number, run.generation) if run.tagged else None
    second = _Tag(stream, series, tree, runs) if tree else None
    fields = {}
    with Cursor(data, "a sum") as cursor:
        for column in columns:
            masks = first.masks(column, size)
            *sums, tag = (cursor.element() for _ in range(size))
            first.check(column, sums, masks[-1], tag)
            writers_tag = cursor.element() if run.tagged else 0
            if second:
                second.check(column, sums, second.masks(column, 1)[0], writers_tag)
            fields[column] = [(s - mask) % P for s, mask in zip(sums, masks)]
    return fields


def _place(stream: Stream, series: Series, run: Run, group: int, window: int) -> bytes:
    return stream.id + u64(series.number, run.generation, run.columns, group, window) + run.salt


def check_mac(stream: Stream, series: Series, run: Run, group: int, window: int,
              digest: bytes, summary: bytes, mac: bytes) -> None:
    covered = _place(stream, series, run, group, window) + u64(len(digest)) + digest + summary
    tree = stream.keys.writers_tree(series.number, run.generation) if run.tagged else None
    key = tree.key(window, SUMMARY) + bytes(16) if tree else stream.keys.secrets[run.generation]
    expected = M(key, "record", covered)[:16]
    require(hmac.compare_digest(expected, mac), "a record is not a writer's")


def open_summary(stream: Stream, series: Series, run: Run, group: int, window: int,
                 sealed: bytes) -> tuple[bytes, bytes]:
    """The chunk ref, which a view lacks, and the stored columns' summaries."""
    key = stream.keys.tree(series.number, run.generation).key(window, SUMMARY)
    place = _place(stream, series, run, group, window)
    plain = Cursor(unseal(AES(key, run.salt), group, place, sealed, "a summary"), "a summary")
    return plain.take(0 if series.number else 64), plain.rest()


def _times(stream: Stream, window: int) -> range:
    return stream.config.series[0].grid.times(range(window, window + 1))


def open_chunk(stream: Stream, window: int, columns: list[int], ref: bytes,
               chunk: bytes) -> codec.Points:
    if not any(ref):
        require(not chunk, "there is a chunk for a window without points")
        return {}
    require(H("chunk", chunk) == ref[16:48], "a chunk is missing or was altered")
    return codec.decode(unseal(ref[:16], 0, b"", chunk, "a chunk"), _times(stream, window), columns)


def overlay(points: codec.Points, later: codec.Points) -> None:
    for column, new in later.items():
        replaced = {time for time, _ in new}
        points[column] = [old for old in points.get(column, []) if old[0] not in replaced] + new


def open_segments(stream: Stream, of: Tail | OpenWindow, segments: list[bytes]) -> codec.Points:
    chain = bytes(32)
    for segment in segments:
        chain = H("tail", chain + segment)
    require(chain == of.chain, "the segments are not the manifest's")
    points: codec.Points = {}
    window, columns = _times(stream, of.window), range(len(stream.columns))
    for segment in segments:
        cursor = Cursor(segment, "a segment")
        key = stream.keys.tree(0, cursor.varint()).key(of.window, TAIL)
        plain = unsalt(key, L("segment"), cursor.rest(), "a segment")
        overlay(points, codec.decode(plain, window, columns))
    return points


def open_piece(stream: Stream, window: int, block: Block, group: int, piece: bytes) -> codec.Points:
    sealed, mac, place = piece[:-16], piece[-16:], block.id + u64(group)
    if stream.keys.secrets:
        expected = M(stream.keys.secrets[block.generation], "piece", place + sealed)[:16]
        require(hmac.compare_digest(expected, mac), "a piece is not a writer's")
    key = stream.keys.tree(0, block.generation).key(window, TAIL)
    points = codec.decode(unsalt(key, L("piece") + place, sealed, "a piece"), block.extent.times,
                          stream.config.series[0].columns(group, len(stream.columns)))
    require(sum(map(len, points.values())) <= block.extent.points, "a block has too many points")
    return points
