"""What can go wrong, with the exit codes of the `timecrypt` command."""


class Failure(Exception):
    exit_code = 1


class BadInput(Failure):
    exit_code = 2


class NotPermitted(Failure):
    exit_code = 3


class NotFound(NotPermitted):
    """There is no such stream, or none that the caller may use."""


class NotVerified(Failure):
    exit_code = 4

    def __init__(self, cause: str) -> None:
        super().__init__(f"verification failed: {cause}")


class Unavailable(Failure):
    exit_code = 5


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise NotVerified(otherwise)
