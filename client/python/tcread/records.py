"""Verifies and decrypts sums, summaries, chunks and the tail: "Records"."""

from collections.abc import Iterator

from . import codec
from .aggregate import column_elements
from .crypto import AES, F, H, L, unsalt, unseal
from .definition import Series
from .encoding import Cursor, P, u64
from .errors import require
from .keys import BOUNDARY, CLOSING, SUMMARY, TAIL
from .manifest import Run, Tail
from .stream import Stream


def _pad_keys(stream: Stream, series: Series, run: Run) -> Iterator[tuple[int, bytes]]:
    """The signs and keys of the pads in a run's mask. All others have cancelled in the sum."""
    tree = stream.keys.tree(series.number, run.generation)
    at = run.windows.start
    while at < run.windows.stop:
        border = series.grid.next_border(at, stream.charter.epochs)
        end = run.windows.stop if border is None else min(border, run.windows.stop)
        closing = tree.key(end - 1, CLOSING) if end == border else tree.key(end, BOUNDARY)
        yield 1, AES(tree.key(at, BOUNDARY), run.salt)
        yield -1, AES(closing, run.salt)
        at = end


def open_sum(stream: Stream, series: Series, runs: list[Run], columns: list[int],
             data: bytes) -> dict[int, list[int]]:
    """Each column's fields, from the sum of the digests in `runs`, which have one generation."""
    size = column_elements(series.parts)
    mac_key = stream.keys.tree(series.number, runs[0].generation).mac_key
    pads = [(run.columns, *pad) for run in runs for pad in _pad_keys(stream, series, run)]
    fields = {}
    with Cursor(data, "a sum") as cursor:
        for column in columns:
            blocks = b"".join(u64(column, field) for field in range(size))
            masks = [0] * size
            for stored, sign, key in pads:
                if column < stored:
                    masks = [mask + sign * pad for mask, pad in zip(masks, F(AES(key, blocks)))]
            *sums, tag = (cursor.element() for _ in range(size))
            weighted = sum(z * s for z, s in zip(F(AES(mac_key, blocks)), sums))
            require(tag == (weighted + masks[-1]) % P, "a sum's tag is wrong")
            fields[column] = [(s - mask) % P for s, mask in zip(sums, masks)]
    return fields


def open_summary(stream: Stream, series: Series, run: Run, group: int, window: int,
                 sealed: bytes) -> tuple[bytes, bytes]:
    """The chunk ref, which a view lacks, and the stored columns' summaries."""
    key = stream.keys.tree(series.number, run.generation).key(window, SUMMARY)
    place = stream.id + u64(series.number, run.generation, run.columns, group, window) + run.salt
    plain = Cursor(unseal(AES(key, run.salt), group, place, sealed, "a summary"), "a summary")
    return plain.take(0 if series.number else 64), plain.rest()


def _times(stream: Stream, window: int) -> range:
    return stream.charter.series[0].grid.times(range(window, window + 1))


def open_chunk(stream: Stream, window: int, columns: list[int], ref: bytes,
               chunk: bytes) -> codec.Points:
    if not any(ref):
        require(not chunk, "there is a chunk for a window without points")
        return {}
    require(H("chunk", chunk) == ref[16:48], "a chunk is missing or was altered")
    return codec.decode(unseal(ref[:16], 0, b"", chunk, "a chunk"), _times(stream, window), columns)


def open_tail(stream: Stream, tail: Tail, segments: list[bytes]) -> codec.Points:
    chain = bytes(32)
    for segment in segments:
        chain = H("tail", chain + segment)
    require(chain == tail.chain, "the tail is not the manifest's")
    points: codec.Points = {}
    window, columns = _times(stream, tail.window), range(len(stream.columns))
    for segment in segments:
        cursor = Cursor(segment, "a segment")
        key = stream.keys.tree(0, cursor.varint()).key(tail.window, TAIL)
        plain = unsalt(key, L("segment"), cursor.rest(), "a segment")
        for column, new in codec.decode(plain, window, columns).items():
            replaced = {time for time, _ in new}
            points[column] = [old for old in points.get(column, []) if old[0] not in replaced] + new
    return points
