"""Verifies a stream's state. The numbers are those of the checks in "The head"."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import replace

from timecrypt.v1 import timecrypt_pb2 as pb

from .anchors import Anchor
from .connection import Call
from .crypto import H, check_signature
from .definition import STREAM, TABLE, WRITE_GRANT, Definition, Series
from .errors import Failure, NotVerified, require
from .grid import CELLS, MAX_TIME, MIN_TIME, overlap
from .history import Place, descends, history_root, marked
from .identity import Identity
from .manifest import Body, ColumnPage, Manifest, Pages, Run, list_runs, open_annex
from .relayed import RelayBody, withdraw
from .tables import LEAVING, MAX_RESIDENTS, SETTLED, Resident, read_residents


def _place(manifest: Manifest, definition: Definition) -> Place:
    its_hash = marked(manifest.hash) if definition.is_relay(manifest.signer) else manifest.hash
    return Place(manifest.version, its_hash, manifest.leaves, manifest.session)


def _check_belongs(manifest: Manifest, definition: Definition) -> None:
    require((manifest.stream, manifest.definition_hash) == (definition.stream, definition.hash)
            and definition.number <= manifest.version, "the manifest is of another definition")
    require(definition.commit_key(manifest.signer) == manifest.key,
            "the manifest's signer may not commit, or not with that key")
    require(definition.format > 1 or not manifest.session, "a stream of format 1 has no sessions")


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
        seen = anchor.place()
        found = descends(seen, _place(manifest, definition), head.peaks, head.proof)
        require(found and anchor.history in (b"", history_root(seen.leaves, found.peaks_before)),
                f"the history lacks version {anchor.version}, which was seen before")
    else:
        require(not head.proof, "there is a proof that was not asked for")
        if anchor:
            require(_place(manifest, definition).hash == anchor.manifest_hash,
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
    found = descends(_place(written, definition), _place(manifest, definition), head.peaks,
                     head.written_proof)
    if (not found or not found.only_marked_after or definition.is_relay(written.signer)
            or manifest.version - written.version != manifest.leaves - written.leaves):
        raise NotVerified("a relay has not built on the last manifest that a writer signed")
    written.check_peaks(found.peaks_before)
    if anchor and written.version <= anchor.version:
        require(written.version >= anchor.written_version, "a relay has gone back")
        relayed.check_continues(anchor.relayed_count, anchor.relayed_end, anchor.relayed_hash)
    return relayed


class Stream:
    """One version of a stream, table or catalog, as the caller can see it. Makes checks 7 to 10."""

    def __init__(self, caller: Identity, definition: Definition, manifest: Manifest, pages: Pages,
                 relayed: RelayBody | None = None, anchor: Anchor | None = None):
        self.id, self.version = definition.stream, manifest.version
        self.hash = _place(manifest, definition).hash
        self.keys, self.config = definition.open(caller)
        if any(g.own_generation and not g.is_device for g in self.config.grants):
            raise Failure("this reader does not support streams that have had a timed writer")
        # Only they can check the writers' MAC, and they need it once a reader has had keys.
        self.distrusts_readers = bool(
            self.keys.secrets and (definition.format > 1 or self.config.grants))
        manifest = relayed.written if relayed else manifest
        label_keys = self.keys.label_keys
        self.body = Body(manifest.body, self.config, definition.format, len(label_keys))
        name = self.body.column_page
        self._page = page = ColumnPage(pages, name, label_keys, definition.format) if name else None
        self.columns = page.names if page else []
        self.annex = open_annex(pages, self.body.annex, label_keys) if self.body.annex else b""
        self.revision, self.residents = self._read_residents()
        self._runs = [self._checked_runs(series, list_runs(root, series.number, pages))
                      for series, root in zip(self.config.series, self.body.roots)]
        require(self.body.windows_before <= self.body.chunks_before, "chunks outlive their windows")
        require(self.names(self.config.pinned_names[0]) == self.config.pinned_names,
                "the column names are not those that the owner signed")
        for window in self.body.unclosed():
            require(not self.runs(self.config.series[0], range(window, window + 1)),
                    "a run covers the tail or an open window")
        if relayed:
            self._add_frames(relayed.log)

        def could_write(who: bytes, generation: int | None = None) -> bool:
            return who == definition.owner or any(
                grant.holder == who and grant.kind == WRITE_GRANT
                and (not grant.revoked or generation is not None and generation < grant.generations)
                for grant in self.config.grants)

        if not could_write(manifest.signer):
            require(not self.body.tail, "a relay signed for a tail")
            if page:
                require(could_write(page.writer, page.generation), "no writer named the columns")
                check_signature(page.writer, "column names", page.content, page.signature)
            if anchor and anchor.name_count and anchor.lineage[:16] == definition.lineage[:16]:
                require(self.names(anchor.name_count) == (anchor.name_count, anchor.names_hash),
                        "a relay has changed the column names")

    def _read_residents(self) -> tuple[int, list[Resident]]:
        """A stream that stands alone is its own resident 0."""
        if self.config.kind != TABLE:
            alone = Resident(self.config.name, self.config.stage)
            return 0, [alone] if self.config.kind == STREAM else []
        for column in self.columns:
            found = re.fullmatch(r"(0|[1-9][0-9]{0,3})/.+", column, re.DOTALL)
            require(found and int(found[1]) < MAX_RESIDENTS, "a table's column has no resident")
        require(not any(each.columns >> len(self.columns) for each in self.body.open.values()),
                "an open window has a column that has no name")
        return read_residents(self.annex)

    def find(self, name: str) -> int | None:
        """The number of the resident that has a name, unless it has moved or not yet arrived."""
        return next((self.residents.index(each) for stage in (LEAVING, SETTLED)
                     if (each := Resident(name, stage)) in self.residents), None)

    def columns_of(self, resident: int) -> dict[int, str]:
        """The names of its columns of numbers that are not deleted, by their numbers."""
        prefix = f"{resident}/" if self.config.kind == TABLE else ""
        deleted = self._page.deleted if self._page else 0
        return {column: name.removeprefix(prefix) for column, name in enumerate(self.columns)
                if name.startswith(prefix) and not deleted >> column & 1
                and not name.startswith(prefix + "\x02")}

    def names(self, most: int) -> tuple[int, bytes]:
        """The number and the digest of the first column names."""
        count = min(most, len(self.columns))
        return count, self._page.digest(count) if self._page and count else bytes(32)

    def _add_frames(self, log: list[Run]) -> None:
        base, body = self.config.series[0], self.body
        devices = [g for g in self.config.grants
                   if g.is_device and g.own_generation and not g.revoked]
        generation = devices[-1].own_generation if devices else len(self.keys.label_keys) - 1
        start = min((g.times.start for g in devices), default=MIN_TIME)
        added = sorted((replace(run, generation=generation) for run in log),
                       key=lambda run: run.windows.start)
        require(not body.tail and all(
            run.windows.start >= max(body.relay_from, body.chunks_before)
            and base.grid.start(run.windows.start) >= body.writable_time
            and base.grid.start(run.windows.start + 1) > start for run in added),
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
                    and run.generation < len(self.keys.label_keys)
                    and (self.config.kind == TABLE or not run.absent), "a run is malformed")
            free = range(run.windows.stop, free.stop)
            runs.append(run)
        return runs

    def runs(self, series: Series, windows: range) -> list[Run]:
        """The parts of the series' runs that lie in `windows`."""
        runs = self._runs[series.number] if windows else []
        first = bisect_right(runs, windows.start, key=lambda run: run.windows.stop)
        end = bisect_left(runs, windows.stop, key=lambda run: run.windows.start)
        return [replace(run, windows=overlap(run.windows, windows)) for run in runs[first:end]]

    def may_have(self, series: Series, windows: range, columns: list[int]) -> bool:
        """Whether a run in `windows` may have points of these columns of one group."""
        return any(self.config.kind != TABLE or not run.columns
                   or set(columns) & set(run.stored(series, columns[0] // 16))
                   for run in self.runs(series, windows))

    def spans(self, series: Series) -> list[range]:
        """The windows that the caller may read."""
        return self.keys.spans(series.number)


def fetch_head(call: Call, stream: bytes, anchor: Anchor | None) -> tuple[pb.Head, Pages]:
    read = pb.StreamRead(stream=stream)
    if anchor:
        read.trusted_version = anchor.version
        read.trusted_continuations = anchor.version - 1 - anchor.place().leaves
    call.send(read)
    head, pages = call.take("head").head, {}
    while (item := call.take("page", "end")).HasField("page"):
        pages[H("page", item.page)] = item.page
    return head, pages


def verify(caller: Identity, head: pb.Head, definition: Definition, pages: Pages,
           anchor: Anchor | None) -> tuple[Stream | None, Anchor]:
    """Checks 2 to 11. Gives the stream unless it is deleted, and its next anchor."""
    manifest = check_head(head, definition, anchor)
    relayed = check_relayed(head, definition, manifest, pages, anchor)
    stream = None if definition.deleted else Stream(
        caller, definition, manifest, pages, relayed, anchor)
    return stream, Anchor(
        manifest.version, _place(manifest, definition).hash, definition.number, definition.hash,
        definition.format, manifest.history, definition.lineage,
        *(relayed.position() if relayed else (0, 0, b"")),
        *(stream.names(4096) if stream and definition.format == 1 else (0, b"")),
        (relayed.written if relayed else manifest).version, manifest.leaves, manifest.session)
