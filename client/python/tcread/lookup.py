"""Finds the stream or the table that has a name: "Finding a name"."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from .anchors import Anchors
from .connection import Call, Connection
from .definition import CATALOG, TABLE, Definition
from .errors import NotFound, NotVerified, Unavailable, require
from .groups import Shared, fetch_log
from .key_log import place_of
from .names import name_tag, own_stream_id, parse_stream, stream_id
from .stream import Stream, fetch_head, verify
from .tables import LEAVING, Catalog, ListedTable

CATALOG_NAME = ".timecrypt-catalog"
ATTEMPTS = 8


class _Outdated(Exception):
    """Streams have moved, or a group's key has changed, since the search began."""


class _Search:
    def __init__(self, connection: Connection, anchors: Anchors, owner: bytes, name: str) -> None:
        self._connection, self._anchors, self._owner, self._name = connection, anchors, owner, name
        self._caller = connection.caller
        self._is_own = owner == self._caller.public_key
        self._floors: dict[bytes, int] = {}
        self._groups: dict[bytes, list[bytes]] = {}  # through which each stream is read
        self._owners_logs = [self._caller.log] if self._is_own else []
        # An owner who has not rotated has no key but the first, whatever a log says.
        if not self._is_own or self._caller.log:
            self._owners_logs.append(fetch_log(connection, anchors, place_of(owner)))

    def call(self, stream: bytes) -> AbstractContextManager[Call]:
        return self._connection.read(self._groups.get(stream, []))

    def read(self, call: Call, stream: bytes) -> Stream | None:
        """None if it is deleted, or is a shared one whose definition rules the name out."""
        anchor = self._anchors.get(stream)
        try:
            head, pages = fetch_head(call, stream, anchor)
        except NotFound:
            if self._is_own and (anchor or stream in self._floors):
                raise NotVerified("the server has lost a stream that it had") from None
            raise
        definition = Definition(head.definition, stream)
        if not self._is_own:
            if definition.owner != self._owner or definition.deleted:
                return None
            config = definition.open(self._caller)[1]
            if config.kind != TABLE and config.name != self._name:
                return None
        for log in filter(None, self._owners_logs):
            definition.check_key(log)
        verified, newest = verify(self._caller, head, definition, pages, anchor)
        require(head.version >= self._floors.get(stream, 0),
                "a stream that has moved is older than your catalog has it")
        self._anchors.advance(stream, newest)
        if definition.log:
            self._anchors.advance_log(definition.log)
        return verified

    def _look(self, stream: bytes) -> Stream | None:
        with self.call(stream) as call:
            return self.read(call, stream)

    def _look_if_there(self, stream: bytes) -> Stream | None:
        try:
            return self._look(stream)
        except NotFound:
            return None

    def _catalog(self) -> Catalog:
        try:
            stream = self._look(own_stream_id(self._caller, CATALOG_NAME))
        except NotFound:
            return Catalog()
        if not stream or stream.config.kind != CATALOG:
            raise NotVerified(f"{CATALOG_NAME} is not a catalog")
        return Catalog(stream.version, stream.annex)

    def _table(self, catalog: Catalog, listed: ListedTable) -> Stream | None:
        try:
            table = self._look(stream_id(self._owner, listed.tag))
            if not table or (table.config.kind == TABLE
                             and table.revision in (listed.revision, listed.previous)):
                return table
        except NotFound:
            if listed.previous == 0:
                return None
        # A table that is read after the catalog can be ahead of it, if the catalog has changed too.
        require(self._catalog().version != catalog.version,
                "a table is missing, or is not as your catalog has it")
        raise _Outdated

    def _own_candidates(self, catalog: Catalog) -> Iterator[Stream | None]:
        tag = name_tag(self._caller, self._name)
        for each in [*reversed(catalog.aliases(tag)), tag]:
            yield self._look_if_there(stream_id(self._owner, each))
        for listed in catalog.tables:
            yield self._table(catalog, listed)

    def _find_own(self) -> bytes | None:
        catalog, found = self._catalog(), None
        self._floors = catalog.floors
        for stream in self._own_candidates(catalog):
            if stream and (number := stream.find(self._name)) is not None:
                if stream.residents[number].stage == LEAVING:
                    return stream.id
                found = found or stream.id
        if not found and self._catalog().moves != catalog.moves:
            raise _Outdated
        return found

    def _find_shared(self) -> bytes | None:
        shared = Shared(self._connection, self._anchors)
        self._caller, self._groups = self._caller.with_groups(shared.seeds), shared.streams
        failure = shared.failure
        for each in shared.streams:
            try:
                stream = self._look_if_there(each)
            except NotVerified as error:
                failure = failure or error  # it matters only if the name is nowhere else
                continue
            if stream and stream.find(self._name) is not None:
                return each
        if failure:
            raise failure
        again = Shared(self._connection, self._anchors)
        if again.streams.keys() - shared.streams.keys() or again.seeds != shared.seeds:
            raise _Outdated
        return None

    def find(self) -> bytes | None:
        """The id of the stream or the table."""
        return self._find_own() if self._is_own else self._find_shared()


@contextmanager
def open_stream(connection: Connection, text: str,
                anchors: Anchors) -> Iterator[tuple[Stream, int, Call]]:
    """Opens NAME or OWNER_ID/NAME. Gives its resident's number, which is 0 if it stands alone, and
    keeps the call that holds its snapshot."""
    owner, name = parse_stream(text, connection.caller)
    search = _Search(connection, anchors, owner, name)
    for _ in range(ATTEMPTS):
        try:
            found = search.find()
        except _Outdated:
            continue
        if not found:
            raise NotFound(f"there is no stream {text} that you may read")
        with search.call(found) as call:
            try:
                stream = search.read(call, found)
            except NotFound:
                continue
            if stream and (resident := stream.find(name)) is not None:
                yield stream, resident, call
                return
    raise Unavailable(f"the stream {text} keeps moving; try again")
