"""Owns a tc_client, and runs work on it so that Ctrl-C can stop that."""

import ctypes
import os
import threading
import warnings
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from ._errors import InvalidError, TimeCryptWarning
from ._library import Handle, decode, lib, make

Result = TypeVar("Result")

WarningHandler = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int, ctypes.c_char_p)


class Work:
    """One call of a Client's method. What it warns of is issued in the caller's thread."""

    def __init__(self, client: Handle) -> None:
        self.client = client
        self.warnings: list[str] = []


class Canceller:
    """A tc_canceller that lasts as long as any thread refers to it."""

    def __init__(self) -> None:
        self._free = lib.tc_canceller_free
        self.handle: Handle | None = None
        self.handle = make(lib.tc_canceller_new)

    def __del__(self) -> None:
        self._free(self.handle)


def run_interruptibly(action: Callable[[], Result]) -> Result:
    """Python handles signals only in its main thread, and only between calls into C. So that thread
    just waits, and on an exception such as KeyboardInterrupt it cancels the call."""
    if threading.current_thread() is not threading.main_thread():
        return action()
    canceller = Canceller()
    outcome: Future[Result] = Future()

    def work() -> None:
        lib.tc_canceller_attach(canceller.handle)
        try:
            outcome.set_result(action())
        except BaseException as error:
            outcome.set_exception(error)
        finally:
            lib.tc_canceller_attach(None)

    thread = threading.Thread(target=work, name="timecrypt")
    try:
        thread.start()
        # With a timeout, since the signal may have gone to one of gRPC's threads.
        while thread.is_alive():
            thread.join(0.1)
    except BaseException:
        lib.tc_canceller_cancel(canceller.handle)
        if thread.ident is not None:
            outcome.exception()
        raise
    return outcome.result()


class Connection:
    """The handle is freed once it is closed and the last work on it has ended."""

    def __init__(self, client: Handle) -> None:
        self._client = client
        self._process = os.getpid()
        self._lock = threading.RLock()
        self._users = 0
        self._is_closed = False
        found: list[str] = []
        self._library_warnings = found
        self._handler = WarningHandler(lambda _, __, message: found.append(decode(message)))
        lib.tc_client_set_warning_handler(client, self._handler, None)

    def run(self, action: Callable[[Work], Result]) -> Result:
        if os.getpid() != self._process:
            raise InvalidError("a client does not survive fork; connect in the child instead, and "
                               'start processes with the "spawn" method')
        work = Work(self._client)
        try:
            return run_interruptibly(lambda: self._use(action, work))
        finally:
            with self._lock:
                messages = self._library_warnings[:]
                del self._library_warnings[:len(messages)]
            for message in messages + work.warnings:
                warnings.warn(message, TimeCryptWarning, stacklevel=3)

    def _use(self, action: Callable[[Work], Result], work: Work) -> Result:
        with self._lock:
            if self._is_closed:
                raise InvalidError("the client is closed")
            self._users += 1
        try:
            return action(work)
        finally:
            with self._lock:
                self._users -= 1
                if self._is_closed and self._users == 0:
                    lib.tc_client_close(self._client)

    def close(self) -> None:
        if os.getpid() != self._process:
            return
        with self._lock:
            was_closed, self._is_closed = self._is_closed, True
            if not was_closed and self._users == 0:
                lib.tc_client_close(self._client)
