"""The forms of "Notation": numbers, blobs and lists."""

import struct
from collections.abc import Callable
from typing import TypeVar

from .errors import Failure, NotVerified, require

P = 2**127 - 1
T = TypeVar("T")


def u64(*numbers: int) -> bytes:
    """Each number in 8 bytes. With two numbers, this is the block B(a, b)."""
    return b"".join((number % 2**64).to_bytes(8, "little") for number in numbers)


def split(data: bytes, size: int) -> list[bytes]:
    require(len(data) % size == 0, f"a list of {size}-byte fields is cut short")
    return [data[i:i + size] for i in range(0, len(data), size)]


class Cursor:
    """Reads the fields of `what` in order. As a context, it refuses bytes that are left over."""

    def __init__(self, data: bytes, what: str) -> None:
        self._data, self._what, self._at = data, what, 0

    def __enter__(self) -> "Cursor":
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if error is None:
            self.check(self.at_end())

    def check(self, condition: object) -> None:
        if not condition:
            raise NotVerified(f"{self._what} is malformed")

    def take(self, size: int) -> bytes:
        self.check(0 <= size <= len(self._data) - self._at)
        self._at += size
        return self._data[self._at - size:self._at]

    def at_end(self) -> bool:
        return self._at == len(self._data)

    def rest(self) -> bytes:
        return self.take(len(self._data) - self._at)

    def unsigned(self, size: int) -> int:
        return int.from_bytes(self.take(size), "little")

    def choice(self, choices: int) -> int:
        """A u8 that is below `choices`."""
        number = self.unsigned(1)
        self.check(number < choices)
        return number

    def signed_format(self) -> int:
        """The number of a format, where a signature has shown that the server did not choose it."""
        number = self.unsigned(1)
        if number > 2:
            raise Failure(f"{self._what} has format {number}, which needs a newer client")
        self.check(number > 0)
        return number

    def i64(self) -> int:
        return int.from_bytes(self.take(8), "little", signed=True)

    def f64(self) -> float:
        return float(struct.unpack("<d", self.take(8))[0])

    def element(self) -> int:
        number = self.unsigned(16)
        self.check(number < P)
        return number

    def varint(self) -> int:
        number = 0
        for shift in range(0, 64, 7):
            byte = self.unsigned(1)
            number |= (byte & 127) << shift
            if byte < 128:
                break
        self.check(byte < 128 and number < 2**64 and (byte or not shift))
        return number

    def svarint(self) -> int:
        number = self.varint()
        return ~(number >> 1) if number & 1 else number >> 1

    def blob(self) -> bytes:
        return self.take(self.varint())

    def text(self) -> str:
        return self.blob().decode(errors="backslashreplace")

    def terminated_text(self) -> str:
        size = self._data.find(0, self._at) - self._at
        return self.take(size + 1 if size >= 0 else -1)[:-1].decode(errors="backslashreplace")

    def masks(self) -> int:
        """`blob of u16 mask...`, as a number with bit c for column c."""
        masks = self.blob()
        self.check(len(masks) % 2 == 0)
        return int.from_bytes(masks, "little")

    def inner(self) -> "Cursor":
        """A cursor over the blob that comes next."""
        return Cursor(self.blob(), self._what)

    def with_bytes(self, read: Callable[["Cursor"], T]) -> tuple[T, bytes]:
        """What `read` gives, and the bytes that it took."""
        start = self._at
        return read(self), self._data[start:self._at]

    def counted(self, read: Callable[["Cursor"], T]) -> list[T]:
        """`list of X`"""
        return [read(self) for _ in range(self.varint())]

    def repeated(self, read: Callable[["Cursor"], T]) -> list[T]:
        """`X...`"""
        items = []
        while not self.at_end():
            items.append(read(self))
        return items
