"""What the benchmarks share: the built programs, temporary servers, and the figures."""

import contextlib
import pathlib
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

START_TIMEOUT_S = 60


@dataclass
class Figure:
    """One row of the table. `name` is its key in the JSON line."""

    name: str
    value: float
    note: str = ""


@dataclass
class Server:
    process: "subprocess.Popen[bytes]"
    address: str
    data: pathlib.Path


@dataclass
class Rig:
    """`scale` shrinks the data for a quick trial; figures count only at 1."""

    built: pathlib.Path
    scratch: pathlib.Path
    scale: float = 1

    def program(self, path: str) -> str:
        """A program that Bazel built, given its path in the workspace."""
        return str(self.built / path)

    def directory(self, prefix: str) -> pathlib.Path:
        return pathlib.Path(tempfile.mkdtemp(prefix=prefix, dir=self.scratch))

    def new_home(self) -> str:
        """A home with a new identity."""
        home = str(self.directory("home") / "home")
        subprocess.run([self.program("client/cli/timecrypt"), "init"], check=True,
                       env={"TIMECRYPT_HOME": home}, capture_output=True)
        return home

    @contextlib.contextmanager
    def server(self, *flags: str, program: str = "server/timecryptd",
               data: pathlib.Path | None = None) -> Iterator[Server]:
        """A timecryptd on a loopback port, stopped with SIGTERM afterwards."""
        directory = self.directory("server")
        data, log = data or directory / "data", directory / "log"
        command = [self.program(program), "--data", str(data), "--listen", "127.0.0.1:0", *flags]
        with running(command, log) as process:
            yield Server(process, announced(process, log, r"listening address=(\S+)\n")[1], data)


def announced(process: "subprocess.Popen[bytes]", log: pathlib.Path, pattern: str) -> re.Match[str]:
    """Waits for a process to log that it has started."""
    deadline = time.monotonic() + START_TIMEOUT_S
    while not (found := re.search(pattern, log.read_text())):
        if process.poll() is not None or time.monotonic() > deadline:
            raise RuntimeError(f"a server did not start:\n{log.read_text()}")
        time.sleep(0.01)
    return found


@contextlib.contextmanager
def running(command: Sequence[str], log: pathlib.Path) -> Iterator["subprocess.Popen[bytes]"]:
    """A process that logs to a file, stopped with SIGTERM afterwards."""
    with log.open("wb") as out:
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=out, stderr=out)
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(START_TIMEOUT_S)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def peak_mb(process: "subprocess.Popen[bytes]") -> float:
    status = pathlib.Path(f"/proc/{process.pid}/status").read_text()
    return int(re.findall(r"VmHWM:\s+(\d+)", status)[0]) / 1024
