"""Finds a stream and verifies its state. The numbers are those of the checks in "The head"."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from timecrypt.v1 import timecrypt_pb2 as pb

from .anchors import Anchor, Anchors
from .connection import Call, Connection
from .crypto import H, check_signature
from .definition import WRITE_GRANT, Definition, Series
from .errors import NotFound, NotVerified, require
from .grid import CELLS, MAX_TIME, MIN_TIME, overlap
from .history import history_root, marked, prove
from .identity import Identity
from .manifest import Body, ColumnPage, Manifest, Pages, Run, list_runs
from .names import own_stream_id, parse_stream
from .relayed import RelayBody, withdraw


def _leaf(manifest: Manifest, definition: Definition) -> bytes:
    return marked(manifest.hash) if definition.is_relay(manifest.signer) else manifest.hash


def _check_belongs(manifest: Manifest, definition: Definition) -> None:
    require((manifest.stream, manifest.definition_hash) == (definition.stream, definition.hash)
            and definition.number <= manifest.version, "the manifest is of another definition")
    require(definition.may_commit(manifest.signer), "the manifest's signer may not commit")


def _check_descends(definition: Definition, anchor: Anchor) -> None:
    is_namesake = anchor.format < 2 and definition.lineage[:16] != anchor.lineage[:16]
    require(definition.number > anchor.definition_number and definition.format >= anchor.format
            and (is_namesake or definition.lineage.startswith(anchor.lineage)),
            "the definition was rolled back")


def check_head(head: pb.Head, definition: Definition, anchor: Anchor | None) -> Manifest:
    """Checks 2 to 6."""
    manifest = Manifest(head.manifest)
    require(manifest.version == head.version and not head.hash
            and (definition.is_relay(manifest.signer) or not head.written_proof),
            "the manifest does not belong with this head")
    _check_belongs(manifest, definition)
    require(not (definition.deleted and manifest.body), "a deleted stream has a body")
    manifest.check_peaks(head.peaks)
    if anchor and manifest.version > anchor.version:
        leaf = anchor.version - 1
        found = prove(manifest.version - 1, head.peaks, leaf, anchor.manifest_hash, head.proof)
        require(found and anchor.history in (b"", history_root(leaf, found.peaks_before)),
                f"the history lacks version {anchor.version}, which was seen before")
    else:
        require(not head.proof, "there is a proof that was not asked for")
        if anchor:
            require(_leaf(manifest, definition) == anchor.manifest_hash,
                    f"the stream was rolled back from version {anchor.version}")
    if anchor and definition.hash != anchor.definition_hash:
        _check_descends(definition, anchor)
    return manifest


def check_relayed(head: pb.Head, definition: Definition, manifest: Manifest, pages: Pages,
                  anchor: Anchor | None) -> RelayBody | None:
    """Check 11, apart from the entries. None unless a relay of format 2 signed the manifest."""
    if not definition.is_relay(manifest.signer):
        return None
    relayed = RelayBody(manifest.body, pages)
    written = relayed.written
    _check_belongs(written, definition)
    found = prove(manifest.version - 1, head.peaks, written.version - 1, written.hash,
                  head.written_proof)
    if not found or not found.only_marked_after or definition.is_relay(written.signer):
        raise NotVerified("a relay has not built on the last manifest that a writer signed")
    written.check_peaks(found.peaks_before)
    if anchor and written.version <= anchor.version:
        require(written.version >= anchor.written_version, "a relay has gone back")
        relayed.check_continues(anchor.relayed_count, anchor.relayed_end, anchor.relayed_hash)
    return relayed


class Stream:
    """One version of a stream, as the caller can see it. Makes checks 7 to 10."""

    def __init__(self, caller: Identity, definition: Definition, manifest: Manifest, pages: Pages,
                 relayed: RelayBody | None = None, anchor: Anchor | None = None):
        self.id, self.version = definition.stream, manifest.version
        self.leaf = _leaf(manifest, definition)
        self.keys, self.config = definition.open(caller)
        self._member = definition.members.get(caller.public_key)
        # Only they can check the writers' MAC, and they need it once a reader has had keys.
        self.distrusts_readers = bool(
            self.keys.secrets and (definition.format > 1 or self.config.grants))
        manifest = relayed.written if relayed else manifest
        self.body = Body(manifest.body, len(self.config.series), definition.format)
        name = self.body.column_page
        self._page = page = ColumnPage(pages, name, self.keys.label_keys) if name else None
        self.columns = page.names if page else []
        self._runs = [self._checked_runs(series, list_runs(root, series.number, pages))
                      for series, root in zip(self.config.series, self.body.roots)]
        require(self.body.windows_before <= self.body.chunks_before, "chunks outlive their windows")
        require(self.names(self.config.pinned_names[0]) == self.config.pinned_names,
                "the column names are not those that the owner signed")
        if tail := self.body.tail:
            require(not self.runs(self.config.series[0], range(tail.window, tail.window + 1)),
                    "a run covers the tail")
        if relayed:
            self._add_frames(relayed.log)

        def could_write(who: bytes, generation: int | None = None) -> bool:
            return who == definition.owner or any(
                grant.holder == who and grant.kind == WRITE_GRANT
                and (not grant.revoked or generation is not None and generation < grant.generations)
                for grant in self.config.grants)

        if not could_write(manifest.signer):
            require(not tail, "a relay signed for a tail")
            if page:
                require(could_write(page.writer, page.generation), "no writer named the columns")
                check_signature(page.writer, "column names", page.content, page.signature)
            if anchor and anchor.name_count and anchor.lineage[:16] == definition.lineage[:16]:
                require(self.names(anchor.name_count) == (anchor.name_count, anchor.names_hash),
                        "a relay has changed the column names")

    def names(self, most: int) -> tuple[int, bytes]:
        """The number and the digest of the first column names."""
        count = min(most, len(self.columns))
        return count, self._page.digest(count) if self._page and count else bytes(32)

    def _add_frames(self, log: list[Run]) -> None:
        base, body = self.config.series[0], self.body
        added = sorted((replace(run, generation=len(self.keys.label_keys) - 1) for run in log),
                       key=lambda run: run.windows.start)
        require(not body.tail and all(
            run.windows.start >= max(body.relay_from, body.chunks_before)
            and base.grid.start(run.windows.start) >= body.writable_time for run in added),
            "a relay has added windows that it may not")
        self._runs[0] = self._checked_runs(
            base, sorted(self._runs[0] + added, key=lambda run: run.windows.start))
        for view in self.config.series[1:]:
            known = range(view.first_bucket, CELLS.stop)
            self._runs[view.number] = withdraw(self._runs[view.number], [
                overlap(known, view.grid.touching(base.grid.times(run.windows))) for run in added])

    def _checked_runs(self, series: Series, listed: Iterable[Run]) -> list[Run]:
        runs = []
        free = overlap(CELLS, series.grid.touching(range(MIN_TIME, MAX_TIME)))
        for run in listed:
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
    # Only its owner can derive a stream's id. Others look for the name in each stream config.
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
            relayed = check_relayed(head, definition, manifest, pages, anchor)
            stream = None if definition.deleted else Stream(
                caller, definition, manifest, pages, relayed, anchor)
            anchors.advance(stream_id, Anchor(
                manifest.version, _leaf(manifest, definition), definition.number, definition.hash,
                definition.format, manifest.history, definition.lineage,
                *(relayed.position() if relayed else (0, 0, b"")),
                *(stream.names(4096) if stream else (0, b"")),
                (relayed.written if relayed else manifest).version))
            if stream:
                yield stream, call
                return
    raise NotFound(f"there is no stream {text} that you may read")
