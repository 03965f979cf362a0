"""Runs a cluster of real processes on loopback: etcd, storage nodes and frontends."""

import json
import pathlib
import signal
import subprocess
import tempfile

import harness


class Etcd:
    """One etcd member, with its data and log under `directory`.

    With `certificates`, a directory that timecrypt certs has filled, it requires mutual TLS.
    """

    def __init__(self, directory, host="127.0.0.1", certificates=None):
        self.directory = pathlib.Path(directory)
        port, peer_port = harness.free_ports(2)
        self.address, self._peer = f"{host}:{port}", f"127.0.0.1:{peer_port}"
        self._tls = [] if certificates is None else [
            "--client-cert-auth", "--trusted-ca-file", certificates / "ca.pem",
            "--cert-file", certificates / f"{host}.pem", "--key-file", certificates / f"{host}.key"]
        self.process = None
        self.start()

    def start(self):
        client, peer = f"http{'s' if self._tls else ''}://{self.address}", f"http://{self._peer}"
        with (self.directory / "log").open("ab") as log:
            self.process = subprocess.Popen(
                ["etcd", "--data-dir", self.directory / "data", "--name", "test",
                 "--listen-client-urls", client, "--advertise-client-urls", client,
                 "--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer,
                 "--initial-cluster", f"test={peer}", *self._tls],
                stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def kill(self):
        process, self.process = self.process, None
        if process is not None:
            process.kill()
            process.wait()

    def freeze(self):
        harness.freeze(self.process)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)


class Cluster:
    """`args` go to every node, and further keywords to Etcd.

    Its `address` lists the frontends, so a User can talk to it.
    """

    def __init__(self, directory, args=(), **keywords):
        self.directory = pathlib.Path(tempfile.mkdtemp(prefix="cluster", dir=directory))
        self.etcd = Etcd(tempfile.mkdtemp(prefix="etcd", dir=self.directory), **keywords)
        self.args = ["--etcd", self.etcd.address, *args]
        self.storage, self.frontends = [], []

    def _add(self, role, directory, args, keywords):
        directory = directory or tempfile.mkdtemp(prefix=role, dir=self.directory)
        flags = ["--role", role, "--cache", "16M", *self.args, *args]
        return harness.Server(directory, args=flags, **keywords)

    def add_storage(self, directory=None, args=(), **keywords):
        """Starts a storage node on `directory`/data, with the keywords of harness.Server."""
        self.storage.append(self._add("storage", directory, args, keywords))
        return self.storage[-1]

    def add_frontend(self, args=(), **keywords):
        self.frontends.append(self._add("frontend", None, args, keywords))
        return self.frontends[-1]

    @property
    def address(self):
        return ",".join(frontend.address for frontend in self.frontends)

    def operate(self, *args, code=0):
        """Runs an operator's command, and requires the exit `code` unless that is None."""
        done = subprocess.run([harness.SERVER, *map(str, args), *self.args], capture_output=True,
                              encoding="utf-8", timeout=harness.TIMEOUT_S)
        if code is not None and done.returncode != code:
            raise AssertionError(f"timecryptd {' '.join(map(str, args))} exited with "
                                 f"{done.returncode}, not {code}:\n{done.stdout}{done.stderr}")
        return done

    def status(self):
        """The operator's status as JSON, or None while there is no shard map."""
        done = self.operate("status", "--format", "json", code=None)
        return json.loads(done.stdout) if done.returncode == 0 else None

    def wait_until_healthy(self):
        """Waits until every running storage node has joined and all copies are in sync."""
        running = {node.address for node in self.storage if node.process is not None}

        def healthy():
            status = self.status()
            up = status and {node["address"] for node in status["nodes"] if node["up"]}
            return status and status["healthy"] == 64 and running <= up and status
        return harness.wait_until(healthy, "the cluster to be healthy")

    def stop(self):
        """Stops the nodes together, and requires that each exits with 0."""
        nodes = [node for node in self.frontends + self.storage if node.process is not None]
        for node in nodes:
            node.process.terminate()
        failures = []
        for node in nodes:
            try:
                node.stop()
            except (AssertionError, subprocess.TimeoutExpired) as failure:
                failures.append(failure)
        self.etcd.kill()
        if failures:
            raise failures[0]


class ClusterTestCase(harness.TestCase):
    """Its `server`, also called `cluster`, has three storage nodes and two frontends."""

    def new_cluster(self, storage=3, frontends=2, args=()):
        cluster = Cluster(self.directory, args)
        self.addCleanup(cluster.stop)
        for _ in range(frontends):
            cluster.add_frontend()
        for _ in range(storage):
            cluster.add_storage()
        return cluster

    def first_server(self):
        self.cluster = self.new_cluster()
        self.cluster.wait_until_healthy()
        return self.cluster
