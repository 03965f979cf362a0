"""Calls a server, as docs/grpc.md describes. Nothing that it returns has been verified."""

import ipaddress
import queue
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Literal

# Debian has no types for these two. Those of the messages come from protoc.
import grpc  # type: ignore[import]
from google.protobuf.message import DecodeError  # type: ignore[import]
from timecrypt.v1 import timecrypt_pb2 as pb

from .encoding import split
from .errors import BadInput, Failure, NotFound, NotPermitted, NotVerified, Unavailable, require
from .identity import Identity

SERVICE = "/timecrypt.v1.TimeCrypt/"
DEADLINE_S = 300
MAX_RESPONSE = 96 << 20

STATUSES = {"UNAUTHENTICATED": NotPermitted, "PERMISSION_DENIED": NotPermitted,
            "UNAVAILABLE": Unavailable, "RESOURCE_EXHAUSTED": Unavailable,
            "DEADLINE_EXCEEDED": Unavailable}
OUTCOMES: dict[int, type[Failure]] = {
    pb.Outcome.NOT_FOUND: NotFound, pb.Outcome.DENIED: NotPermitted, pb.Outcome.LIMIT: BadInput,
    pb.Outcome.UNAVAILABLE: Unavailable, pb.Outcome.NO_SPACE: Unavailable}


@contextmanager
def _failures() -> Iterator[None]:
    try:
        yield
    except grpc.RpcError as error:
        status = error.code().name
        raise STATUSES.get(status, Failure)(f"{status}: {error.details()!r}") from None
    except DecodeError:
        raise NotVerified("a response is malformed") from None


def read_items(messages: Iterable[bytes]) -> Iterator[pb.Item]:
    """The items of a Read call's responses, whose fragments it joins."""
    fragments = bytearray()
    with _failures():
        for message in messages:
            response = pb.ReadResponse.FromString(message)
            if fragments or response.fragment:
                fragments += response.fragment
                require(not response.items and len(fragments) <= MAX_RESPONSE,
                        "a response's fragments are malformed")
                if not response.last_fragment:
                    continue
                response = pb.ReadResponse.FromString(bytes(fragments))
                fragments.clear()
            yield from response.items


class Call:
    """One Read call. All its requests see the same snapshot, and name the same groups."""

    def __init__(self, requests: "queue.SimpleQueue[bytes | None]", items: Iterator[pb.Item],
                 groups: Iterable[bytes] = ()) -> None:
        self._requests, self._items, self._groups = requests, items, b"".join(groups)

    def send(self, read: pb.StreamRead) -> None:
        read.groups = self._groups
        self._requests.put(pb.ReadRequest(reads=[read]).SerializeToString())

    def take(self, *kinds: Literal["head", "page", "sum", "record", "segment", "end"]) -> pb.Item:
        """The next item, which must be of one of these kinds."""
        item = next(self._items, pb.Item())
        if item.end.code != pb.Outcome.OK:
            raise OUTCOMES.get(item.end.code, Failure)(f"the server says {item.end.message!r}")
        kind = item.WhichOneof("content")
        require(kind in kinds, f"expected {' or '.join(kinds)}, and got {kind or 'nothing'}")
        return item


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Connection:
    """Uses TLS, unless the server is on loopback and no certificate authority is given."""

    def __init__(self, address: str, caller: Identity, authority: bytes | None = None) -> None:
        if not (found := re.fullmatch(r"(?:\[([0-9a-fA-F:.]+)\]|([\w.-]+)):\d+", address)):
            raise BadInput(f"the server {address!r} is not HOST:PORT")
        host = found[1] or found[2]
        self.caller = caller
        self._tls_host = None if authority is None and _is_loopback(host) else host
        target, options = f"dns:///{address}", [("grpc.enable_http_proxy", 0)]
        if self._tls_host:
            credentials = grpc.ssl_channel_credentials(authority)
            self._channel = grpc.secure_channel(target, credentials, options)
        else:
            self._channel = grpc.insecure_channel(target, options)

    def close(self) -> None:
        self._channel.close()

    def _metadata(self) -> list[tuple[str, str]]:
        token = self.caller.token(self._tls_host, int(time.time()) + 600)
        return [("authorization", f"Bearer {token}")]

    def listed(self, group: bytes = b"") -> Iterator[bytes]:
        """The ids of the streams and the places of the key logs of the caller, or of its group."""
        method, first = self._channel.unary_unary(SERVICE + "List"), b""
        while True:
            request = pb.ListRequest(first=first, format=2, group=group).SerializeToString()
            with _failures():
                response = pb.ListResponse.FromString(
                    method(request, timeout=DEADLINE_S, metadata=self._metadata()))
            yield from split(response.streams, 16)
            if not response.next:
                return
            require(response.streams and response.next > first, "the list does not advance")
            first = response.next

    @contextmanager
    def read(self, groups: Iterable[bytes] = ()) -> Iterator[Call]:
        requests: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        responses = self._channel.stream_stream(SERVICE + "Read")(
            iter(requests.get, None), timeout=DEADLINE_S, metadata=self._metadata())
        try:
            yield Call(requests, read_items(responses), groups)
        finally:
            requests.put(None)
            responses.cancel()
