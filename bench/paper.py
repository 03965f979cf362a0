"""The experiments of the TimeCrypt paper, on synthetic data. experiments/ describes each.

In a figure's name, 2p20 stands for 2^20 windows. The index grows to 2^24 of them, or with
TIMECRYPT_BENCH_INDEX_BITS=26 to the paper's 2^26, which takes about five minutes and 6 GB.
"""

import contextlib
import json
import subprocess
from collections.abc import Iterator

from lab import experiment, on_new_server
from rig import Figure, Rig
from stores import free_port, serving, wait_until

COPIES = 3
SHARDS = 64


@contextlib.contextmanager
def etcd(rig: Rig) -> Iterator[str]:
    directory, address = rig.directory("etcd"), f"127.0.0.1:{free_port()}"
    client, peer = f"http://{address}", f"http://127.0.0.1:{free_port()}"
    command = ["etcd", "--data-dir", str(directory / "data"), "--name", "bench",
               "--listen-client-urls", client, "--advertise-client-urls", client,
               "--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer,
               "--initial-cluster", f"bench={peer}"]
    with serving(command, directory / "log", address, "/health"):
        yield address


def is_healthy(rig: Rig, etcd_address: str) -> bool:
    done = subprocess.run([rig.program("server/timecryptd"), "status", "--etcd", etcd_address,
                           "--format", "json"], capture_output=True)
    if done.returncode != 0:
        return False
    status = json.loads(done.stdout)
    return bool(status["healthy"] == SHARDS and sum(n["up"] for n in status["nodes"]) == COPIES)


def copies(rig: Rig) -> list[Figure]:
    with contextlib.ExitStack() as stack:
        single, address = stack.enter_context(rig.server()), stack.enter_context(etcd(rig))
        nodes = [stack.enter_context(rig.server("--role", role, "--etcd", address))
                 for role in ["storage"] * COPIES + ["frontend"]]
        wait_until(lambda: is_healthy(rig, address), "the cluster")
        figures = experiment(rig, "copies", "all nodes share this machine's cores and disk",
                             single.address, nodes[-1].address)
    return figures


def run(rig: Rig) -> list[Figure]:
    return [
        *experiment(rig, "index", "in process, with the narrowest digest: a sum and its tag"),
        *experiment(rig, "keys", "for one series, at a random start"),
        *on_new_server(rig, "epochs", "the mean of a year in windows of 1h"),
        *on_new_server(rig, "health", "30 days of 12 columns at 50 Hz"),
        *on_new_server(rig, "trend", "a slope for each of 100 hosts over 30 days"),
        *on_new_server(rig, "energy", "1,000 households grant 30 days at a resolution of 1d"),
        *copies(rig),
    ]
