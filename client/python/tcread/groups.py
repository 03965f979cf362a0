"""Fetches key logs, and finds what is shared with the caller: "Key logs and groups" in grpc.md."""

from timecrypt.v1 import timecrypt_pb2 as pb

from .anchors import Anchors
from .connection import Connection
from .crypto import unbox
from .errors import NotFound, NotVerified, require
from .key_log import PLACE_MARK, KeyLog, place_of

MAX_GROUPS = 64


def fetch_log(connection: Connection, anchors: Anchors, place: bytes) -> KeyLog | None:
    """The server's, which must be the one that is remembered or follow it. None if it has none."""
    seen = anchors.key_log(place)
    with connection.read() as call:
        call.send(pb.StreamRead(stream=place))
        try:
            log = KeyLog(call.take("head").head.definition)
        except NotFound:
            require(not seen, "the server has lost a key log that it had")
            return None
        call.take("end")
    require(place_of(log.id) == place, "a key log is of another id")
    require(not seen or log.data == seen.data or log.follows(seen),
            "a key log was rolled back or replaced")
    anchors.advance_log(log)
    return log


class Shared:
    """The caller's groups, and the streams that it or they can list."""

    def __init__(self, connection: Connection, anchors: Anchors) -> None:
        self.seeds: dict[bytes, list[bytes]] = {}  # of each group's keys
        self.streams: dict[bytes, list[bytes]] = {}  # with the groups to name in reading each
        # Anyone can put the caller in a group, so one that is unsound must not hide the rest.
        self.failure: NotVerified | None = None
        for each in connection.listed():
            if not each.endswith(PLACE_MARK):
                self.streams.setdefault(each, [])
            elif each != place_of(connection.caller.public_key):
                try:
                    self._add_group(connection, fetch_log(connection, anchors, each))
                except NotVerified as error:
                    self.failure = self.failure or error

    def _add_group(self, connection: Connection, log: KeyLog | None) -> None:
        caller = connection.caller
        if not log or caller.public_key not in log.members:
            return
        number, box = log.members[caller.public_key]
        if number >= len(caller.seeds):
            return
        self.seeds[log.id] = log.seeds(unbox(caller.seeds[number], box, "a group's key"))
        for each in connection.listed(log.id):
            if not each.endswith(PLACE_MARK):
                groups = self.streams.setdefault(each, [])
                if len(groups) < MAX_GROUPS:
                    groups.append(log.id)
