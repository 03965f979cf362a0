"""The stores that `peers` compares, each on loopback with new data.

The peers run without a result cache, and with their limits raised where a workload needs it.
"""

import contextlib
import http.client
import os
import pathlib
import re
import shutil
import socket
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from rig import Rig, running

WAIT_S = 120

CLICKHOUSE_CONFIG = """<yandex>
  <logger><level>warning</level><console>1</console></logger>
  <listen_host>127.0.0.1</listen_host>
  <http_port>{port}</http_port>
  <keep_alive_timeout>600</keep_alive_timeout>
  <path>{data}/</path>
  <timezone>UTC</timezone>
  <mark_cache_size>5368709120</mark_cache_size>
  <uncompressed_cache_size>1073741824</uncompressed_cache_size>
  <profiles><default>
    <max_threads>{threads}</max_threads>
    <use_uncompressed_cache>1</use_uncompressed_cache>
  </default></profiles>
  <users><default>
    <password></password>
    <networks><ip>127.0.0.1</ip></networks>
    <profile>default</profile>
    <quota>default</quota>
  </default></users>
  <quotas><default></default></quotas>
</yandex>
"""


@dataclass
class Store:
    """`settle` waits until a workload is searchable and merged, the state that suits it best."""

    name: str
    address: str
    data: pathlib.Path
    settle: Callable[[str], None] = lambda workload: None
    environment: dict[str, str] = field(default_factory=dict)

    @property
    def argument(self) -> str:
        return f"{self.name}={self.address}"

    def size(self) -> int:
        return directory_bytes(self.data)


def directory_bytes(directory: pathlib.Path) -> int:
    total = 0
    for parent, _, names in os.walk(directory):
        for name in names:
            with contextlib.suppress(FileNotFoundError):  # a running store has removed it
                total += os.stat(os.path.join(parent, name)).st_size
    return total


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def request(address: str, path: str, body: str | None = None) -> str:
    with contextlib.closing(http.client.HTTPConnection(address, timeout=WAIT_S)) as connection:
        connection.request("GET" if body is None else "POST", path, body)
        response = connection.getresponse()
        text = response.read().decode()
    if response.status != 200:
        raise RuntimeError(f"{address}{path}: {text}")
    return text


def wait_until(condition: Callable[[], bool], what: str) -> None:
    deadline = time.monotonic() + WAIT_S
    while not condition():
        if time.monotonic() > deadline:
            raise RuntimeError(f"gave up waiting for {what}")
        time.sleep(0.05)


@contextlib.contextmanager
def serving(command: list[str], log: pathlib.Path, address: str, path: str) -> Iterator[None]:
    """A process, from when it answers at an HTTP path."""
    with running(command, log) as process:
        def answers() -> bool:
            if process.poll() is not None:
                raise RuntimeError(f"{command[0]} did not start:\n{log.read_text()}")
            with contextlib.suppress(ConnectionError, RuntimeError):
                return bool(request(address, path))
            return False

        wait_until(answers, command[0])
        yield


@contextlib.contextmanager
def timecrypt(rig: Rig) -> Iterator[Store]:
    with rig.server() as server:
        yield Store("timecrypt", server.address, server.data,
                    environment={"TIMECRYPT_HOME": rig.new_home(),
                                 "TIMECRYPT_SERVER": server.address})


@contextlib.contextmanager
def victoria(rig: Rig) -> Iterator[Store]:
    directory, address = rig.directory("victoria"), f"127.0.0.1:{free_port()}"

    def is_idle() -> bool:
        counts = re.findall(r"^vm_active_(?:force_)?merges\S* (\d+)$",
                            request(address, "/metrics"), re.MULTILINE)
        return set(counts) == {"0"}

    def settle(_: str) -> None:
        for step in ("force_flush", "force_merge"):
            request(address, f"/internal/{step}")
            time.sleep(0.2)  # a merge starts after the reply
            wait_until(is_idle, "VictoriaMetrics' merges")

    command = ["victoria-metrics", f"-httpListenAddr={address}", "-retentionPeriod=100y",
               f"-storageDataPath={directory}/data", "-search.disableCache",
               "-search.maxSamplesPerSeries=1000000000", "-search.maxQueryDuration=10m"]
    with serving(command, directory / "log", address, "/health"):
        yield Store("victoria", address, directory / "data", settle)


@contextlib.contextmanager
def clickhouse(rig: Rig) -> Iterator[Store]:
    directory, port = rig.directory("clickhouse"), free_port()
    address, data, config = f"127.0.0.1:{port}", directory / "data", directory / "config.xml"
    # By default it counts only physical cores, and the other stores use all.
    config.write_text(CLICKHOUSE_CONFIG.format(port=port, data=data,
                                               threads=len(os.sched_getaffinity(0))))

    def settle(table: str) -> None:
        def is_one_part() -> bool:
            request(address, "/", f"OPTIMIZE TABLE {table}")
            return len(list(data.glob(f"data/default/{table}/*all_*"))) == 1

        wait_until(is_one_part, "ClickHouse's merges")

    program = shutil.which("clickhouse-server") or "/usr/sbin/clickhouse-server"
    with serving([program, f"--config-file={config}"], directory / "log", address, "/ping"):
        yield Store("clickhouse", address, data, settle)


@contextlib.contextmanager
def duckdb(rig: Rig, python: str) -> Iterator[Store]:
    """`python` is one that has the package."""
    directory, port = rig.directory("duckdb"), free_port()
    script = pathlib.Path(__file__).with_name("duckdb_server.py")
    with serving([python, "-I", str(script), str(directory / "data"), str(port)], directory / "log",
                 f"127.0.0.1:{port}", "/"):
        yield Store("duckdb", f"127.0.0.1:{port}", directory)
