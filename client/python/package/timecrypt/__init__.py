"""The client of TimeCrypt, an end-to-end encrypted time-series store, for pandas and NumPy.

    with timecrypt.connect() as db:
        db.write("meter", frame)
        points = db.read("meter", start="2025-01-01", end="2025-02-01")
        daily = db.query("meter", stats=["count", "mean"], every="1d")

Keys stay in libtimecrypt, which encrypts what is written and verifies all that is read.
"""

import importlib
import pkgutil
from typing import TYPE_CHECKING

from ._errors import (ConflictError, DeniedError, Error, ExistsError, FileError, FormatError,
                      IncompleteError, InvalidError, LimitError, NoSpaceError, NotFoundError,
                      OutOfMemoryError, TimeCryptWarning, UnavailableError, VerificationError)

if TYPE_CHECKING:
    from ._client import Client, connect, init

__version__ = "0.2.0"
__all__ = [
    "Client", "ConflictError", "DeniedError", "Error", "ExistsError", "FileError", "FormatError",
    "IncompleteError", "InvalidError", "LimitError", "NoSpaceError", "NotFoundError",
    "OutOfMemoryError", "TimeCryptWarning", "UnavailableError", "VerificationError", "connect",
    "init",
]

# Programs that call the gRPC API have protoc write timecrypt.v1 somewhere else on their path. They
# must find it, and must not need pandas or the library, which are therefore loaded on first use.
__path__ = pkgutil.extend_path(__path__, __name__)

if not TYPE_CHECKING:
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module("._client", __name__), name)


def __dir__() -> list[str]:
    return sorted({*__all__, "__version__"})
