"""Sends live data to a gateway or to VictoriaMetrics, and measures what that costs."""

import contextlib
import http.client
import pathlib
import re
import resource
import subprocess
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from rig import Rig, Server, announced, running
from sources import Request
from stores import directory_bytes, free_port, serving

TOKEN = "bench"


@dataclass
class Account:
    """One store's data, and what it has cost over all the times that it was started."""

    data: pathlib.Path
    home: str = ""
    points: int = 0
    cpu_s: float = 0
    peak_bytes: int = 0

    @property
    def cpu_us(self) -> float:
        return self.cpu_s * 1e6 / self.points

    @property
    def bytes_each(self) -> float:
        return directory_bytes(self.data) / self.points

    @contextlib.contextmanager
    def charged(self) -> Iterator[None]:
        """Adds the CPU time of the processes that start and end within."""
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        yield
        self.cpu_s += sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


@dataclass
class Receiver:
    address: str
    account: Account
    looked_s: float = field(default=0, init=False)

    def send(self, requests: Iterable[Request]) -> None:
        """One at a time, each after the last one's answer."""
        lines = "/write?db=live&precision=s", {"Authorization": f"Token {TOKEN}"}
        remote = "/api/v1/write?db=live", {**lines[1], "Content-Encoding": "snappy"}
        with contextlib.closing(http.client.HTTPConnection(self.address)) as connection:
            for each in requests:
                path, headers = remote if each.is_remote_write else lines
                connection.request("POST", path, each.body, headers)
                reply = connection.getresponse()
                if (text := reply.read()) or reply.status != 204:
                    raise RuntimeError(f"a write gave {reply.status}: {text!r}")
                self.account.points += each.points
                if time.monotonic() > self.looked_s + 0.25:
                    self.look()
        self.look()

    def look(self) -> None:
        # Requests that piled up in the spool would share their commits, and so look cheaper.
        while self.account.home and any(pathlib.Path(self.account.home, "spool").glob("*.spool")):
            time.sleep(0.01)
        self.account.peak_bytes = max(self.account.peak_bytes, directory_bytes(self.account.data))
        self.looked_s = time.monotonic()


@dataclass
class Gateway(Receiver):
    process: "subprocess.Popen[bytes]"
    server: Server


def new_account(rig: Rig, with_home: bool = True) -> Account:
    return Account(rig.directory("store") / "data", rig.new_home() if with_home else "")


def client(rig: Rig, account: Account, server: Server, *arguments: str) -> list[str]:
    return [rig.program("client/cli/timecrypt"), "--home", account.home, "--server", server.address,
            *arguments]


def output(command: list[str]) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


@contextlib.contextmanager
def gateway_to(rig: Rig, account: Account, server: Server, *flags: str) -> Iterator[Gateway]:
    log = rig.directory("gateway") / "log"
    command = ["env", f"TIMECRYPT_GATEWAY_TOKEN={TOKEN}",
               *client(rig, account, server, "gateway", "--listen", "127.0.0.1:0", *flags)]
    with running(command, log) as process:
        address = announced(process, log, r"listening: http://(\S+)\n")[1]
        yield Gateway(address, account, process, server)


@contextlib.contextmanager
def gateway(rig: Rig, account: Account, *flags: str) -> Iterator[Gateway]:
    with account.charged(), rig.server(data=account.data) as server, \
            gateway_to(rig, account, server, *flags) as receiver:
        yield receiver


@contextlib.contextmanager
def victoria(rig: Rig, account: Account, *flags: str) -> Iterator[Receiver]:
    address = f"127.0.0.1:{free_port()}"
    command = ["victoria-metrics", f"-httpListenAddr={address}", "-retentionPeriod=100y",
               f"-storageDataPath={account.data}", *flags]
    with account.charged(), serving(command, rig.directory("victoria") / "log", address, "/health"):
        yield Receiver(address, account)


def check_count(rig: Rig, account: Account) -> None:
    """That the store has every point, after its size has been taken."""
    with rig.server(data=account.data) as server:
        check_count_on(rig, account, server)


def check_count_on(rig: Rig, account: Account, server: Server) -> None:
    done = subprocess.run(client(rig, account, server, "query", "live*", "--combine", "--stats",
                                 "count", "--format", "csv"),
                          check=True, capture_output=True, text=True)
    count = sum(map(int, re.findall(r",(\d+)$", done.stdout, re.MULTILINE)
                    + re.findall(r"leave out (\d+) values", done.stderr)))
    if count != account.points:
        raise RuntimeError(f"the server has {count} of {account.points} points")
