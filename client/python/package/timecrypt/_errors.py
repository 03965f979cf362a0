"""An exception for each status of the C library."""


class Error(Exception):
    """Any failure. `status` and `cause` are the numbers of tc_status and tc_cause."""

    status = -1
    cause = 0


class InvalidError(Error, ValueError):
    """A bad argument or bad input."""

    status = 1


class LimitError(Error):
    """Past a stated limit."""

    status = 2


class NotFoundError(Error, LookupError):
    """There is no such stream for this caller."""

    status = 3


class DeniedError(Error):
    """Not permitted, or beyond the caller's grants."""

    status = 4


class VerificationError(Error):
    """The server's answer was altered, incomplete or rolled back."""

    status = 5


class UnavailableError(Error):
    """No answer came in time. Trying again may work."""

    status = 6


class NoSpaceError(Error):
    """The server's disk is full. Trying again may work."""

    status = 7


class ExistsError(Error):
    """It would overwrite something."""

    status = 8


class ConflictError(Error):
    """Another writer came first."""

    status = 9


class FormatError(Error):
    """The data needs a newer release, and was left as it is."""

    status = 10


class FileError(Error):
    """A file could not be read or written, here or on the server."""

    status = 11


class OutOfMemoryError(Error, MemoryError):
    """The library could not get the memory that it needed."""

    status = 12


class IncompleteError(Error):
    """The answer needs data that has decayed, or is not yet published."""

    status = 13


class TimeCryptWarning(UserWarning):
    """Something that the command line would print as a warning."""


def error_for(status: int, cause: int, message: str) -> Error:
    """A status from a later release gives a plain Error."""
    kind = next((kind for kind in Error.__subclasses__() if kind.status == status), Error)
    error = kind(message)
    error.status, error.cause = status, cause
    return error
