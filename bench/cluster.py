"""A cluster on loopback that keeps three copies."""

import contextlib
import json
import subprocess
from collections.abc import Iterator

from rig import Rig, Server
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


@contextlib.contextmanager
def cluster(rig: Rig) -> Iterator[Server]:
    """Gives its frontend."""
    with contextlib.ExitStack() as stack:
        address = stack.enter_context(etcd(rig))
        nodes = [stack.enter_context(rig.server("--role", role, "--etcd", address))
                 for role in ["storage"] * COPIES + ["frontend"]]
        wait_until(lambda: is_healthy(rig, address), "the cluster")
        yield nodes[-1]
