"""Finds a stream and verifies its state. The numbers are those of the checks in "The head"."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from timecrypt.v1 import timecrypt_pb2 as pb

from .anchors import Anchor, Anchors
from .connection import Call, Connection
from .crypto import H, check_signature
from .definition import WRITE_GRANT, Definition, Series
from .errors import NotFound, NotVerified, require
from .grid import CELLS, MAX_TIME, MIN_TIME, overlap
from .identity import Identity
from .manifest import Body, ColumnPage, Manifest, Pages, Run, list_runs
from .names import own_stream_id, parse_stream


def check_head(head: pb.Head, definition: Definition, anchor: Anchor | None) -> Manifest:
    """Checks 2 to 6."""
    manifest = Manifest(head.manifest)
    require((manifest.stream, manifest.version, manifest.definition_hash)
            == (definition.stream, head.version, definition.hash)
            and definition.number <= manifest.version and not head.hash,
            "the manifest does not belong with this head")
    require(definition.may_commit(manifest.signer), "the manifest's signer may not commit")
    require(not (definition.deleted and manifest.body), "a deleted stream has a body")
    manifest.check_peaks(head.peaks)
    if anchor and manifest.version > anchor.version:
        require(
            manifest.descends_from(anchor.version, anchor.manifest_hash, head.proof, head.peaks),
            f"the history lacks version {anchor.version}, which was seen before")
    else:
        require(not head.proof, "there is a proof that was not asked for")
        if anchor:
            require(manifest.hash == anchor.manifest_hash,
                    f"the stream was rolled back from version {anchor.version}")
    if anchor:
        require(definition.number > anchor.definition_number
                or definition.hash == anchor.definition_hash, "the definition was rolled back")
    return manifest


class Stream:
    """One version of a stream, as the caller can see it. Makes checks 7 to 10."""

    def __init__(self, caller: Identity, definition: Definition, manifest: Manifest, pages: Pages):
        self.id, self.manifest = definition.stream, manifest
        self.keys, self.charter = definition.open(caller)
        self._member = definition.members.get(caller.public_key)
        self.body = Body(manifest.body, len(self.charter.series))
        name = self.body.column_page
        page = ColumnPage(pages, name, self.keys.label_keys) if name else None
        self.columns = page.names if page else []
        self._runs = [self._checked_runs(series, pages) for series in self.charter.series]
        require(self.body.windows_before <= self.body.chunks_before, "chunks outlive their windows")
        if tail := self.body.tail:
            require(not self.runs(self.charter.series[0], range(tail.window, tail.window + 1)),
                    "a run covers the tail")

        def could_write(who: bytes, generation: int | None = None) -> bool:
            return who == definition.owner or any(
                grant.holder == who and grant.kind == WRITE_GRANT
                and (not grant.revoked or generation is not None and generation < grant.generations)
                for grant in self.charter.grants)

        if not could_write(manifest.signer):
            require(not tail, "a relay signed for a tail")
            if page:
                require(could_write(page.writer, page.generation), "no writer named the columns")
                check_signature(page.writer, "column names", page.content, page.signature)

    def _checked_runs(self, series: Series, pages: Pages) -> list[Run]:
        runs = []
        free = overlap(CELLS, series.grid.touching(range(MIN_TIME, MAX_TIME)))
        for run in list_runs(self.body.roots[series.number], series.number, pages):
            require(free.start <= run.windows.start < run.windows.stop <= free.stop,
                    "a run is out of place")
            require(run.columns <= len(self.columns) and (run.columns or series.number)
                    and run.generation < len(self.keys.label_keys), "a run is malformed")
            free = range(run.windows.stop, free.stop)
            runs.append(run)
        return runs

    def runs(self, series: Series, windows: range) -> list[Run]:
        """The parts of the series' runs that lie in `windows`."""
        runs = self._runs[series.number] if windows else []
        first = bisect_right(runs, windows.start, key=lambda run: run.windows.stop)
        end = bisect_left(runs, windows.stop, key=lambda run: run.windows.start)
        return [replace(run, windows=overlap(run.windows, windows)) for run in runs[first:end]]

    def spans(self, series: Series) -> list[range]:
        """The windows that the caller may read."""
        if self.keys.secrets or not self._member:
            return [CELLS]
        return sorted((span for number, span in self._member.spans if number == series.number),
                      key=lambda span: span.start)


def _fetch(call: Call, stream: bytes, anchor: Anchor | None) -> tuple[pb.Head, Pages]:
    call.send(pb.StreamRead(stream=stream, trusted_version=anchor.version if anchor else 0))
    head, pages = call.take("head").head, {}
    while (item := call.take("page", "end")).HasField("page"):
        pages[H("page", item.page)] = item.page
    return head, pages


@contextmanager
def open_stream(connection: Connection, text: str,
                anchors: Anchors) -> Iterator[tuple[Stream, Call]]:
    """Opens NAME or OWNER_ID/NAME, and keeps the call that holds its snapshot."""
    caller = connection.caller
    owner, name = parse_stream(text, caller)
    is_own = owner == caller.public_key
    # Only its owner can derive a stream's id. Others look for the name in each charter.
    for stream_id in [own_stream_id(caller, name)] if is_own else connection.streams():
        anchor = anchors.get(stream_id)
        with connection.read() as call:
            try:
                head, pages = _fetch(call, stream_id, anchor)
            except NotFound:
                if is_own and anchor:
                    raise NotVerified("the server has lost a stream that it had") from None
                continue
            definition = Definition(head.definition, stream_id)
            if not is_own and (definition.owner != owner or definition.deleted
                               or definition.open(caller)[1].name != name):
                continue
            manifest = check_head(head, definition, anchor)
            stream = None if definition.deleted else Stream(caller, definition, manifest, pages)
            anchors.advance(stream_id, Anchor(
                manifest.version, manifest.hash, definition.number, definition.hash))
            if stream:
                yield stream, call
                return
    raise NotFound(f"there is no stream {text} that you may read")
