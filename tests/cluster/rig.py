"""What the tests of a cluster share: a running load, and the checks that follow every fault."""

import os
import pathlib
import re
import shutil
import struct
import subprocess
import sys
import tempfile
import time
import types
import unittest

import grpc
from prometheus_client.parser import text_string_to_metric_families

import harness
from cluster import Cluster
from harness import cells, wait_until

LOAD = harness.built("tests/cluster/load")
METRICS = ["--metrics", "127.0.0.1:0"]
SHARDS = 64


def metric(server, name):
    families = text_string_to_metric_families(server.fetch("/metrics")[1])
    value, = (sample.value for family in families for sample in family.samples
              if sample.name == f"timecrypt_{name}")
    return value


def held_shards(row, credentials=None):
    """Asks the node in a row of the status of which shards its disk has any data."""
    options = [("grpc.enable_http_proxy", 0)]
    header = [("authorization", (struct.pack("<Q", int(row["node"], 16)) + bytes(32)).hex())]
    with (grpc.secure_channel(row["address"], credentials, options) if credentials else
          grpc.insecure_channel(row["address"], options)) as channel:
        checksum = channel.unary_unary("/timecrypt.cluster.v1.Storage/Checksum")
        return {shard for shard in range(SHARDS)
                if any(checksum(bytes([shard]), timeout=harness.TIMEOUT_S, metadata=header)[-32:])}


def fill(user, name, streams, points):
    """Stores points that do not compress, and returns their size in bytes."""
    subprocess.run([LOAD, name, str(streams), str(points)], env=user.environment(), check=True,
                   stdout=subprocess.DEVNULL, timeout=harness.TIMEOUT_S)
    return streams * points * 8


def measured(what, value):
    print(f"\nMEASURED: {what}: {value}", file=sys.stderr)


class Load:
    """A running load.c."""

    STREAMS = 24

    def __init__(self, user, directory):
        self._log = pathlib.Path(directory, "load")
        self._since = 0
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(
                [LOAD, "load", str(self.STREAMS)], env=user.environment(), bufsize=0,
                stdin=subprocess.PIPE, stdout=log, stderr=log)
        self._paused = False

    def lines(self, kind):
        """What follows that word in its lines since it was last resumed."""
        ended = self._process.poll() is not None
        text = self._log.read_text(errors="replace")
        if ended:
            raise AssertionError(f"the load exited with {self._process.returncode}:\n"
                                 f"{text[-2000:]}")
        return re.findall(rf"^{kind} (.*)\n", text[self._since:], re.MULTILINE)

    def resume(self):
        self._since = self._log.read_text(errors="replace").rfind("\n") + 1
        if self._paused:
            self._paused = False
            self._process.stdin.write(b".")
        self.advance()

    def advance(self, flushes=3):
        """Waits for that many more acknowledged flushes, of which one may be under way."""
        goal = len(self.lines("ack")) + flushes
        wait_until(lambda: len(self.lines("ack")) >= goal, "writes to be acknowledged")

    def pause(self):
        """Has it compare every point with what it wrote, and returns their number."""
        if not self._paused:
            self._paused = True
            self._process.stdin.write(b".")
        return int(wait_until(lambda: self.lines("checked"), "the points to be checked")[0])

    def longest_gap(self):
        times = [int(line.split()[0]) for line in self.lines("ack")]
        return f"{max(b - a for a, b in zip(times, times[1:])) / 1000:.2f} s"

    def stop(self):
        self._process.stdin.close()
        try:
            code = self._process.wait(harness.TIMEOUT_S)
        finally:
            self._process.kill()
            self._process.wait()
        if code != 0:
            raise AssertionError(f"the load exited with {code}:\n{self._log.read_text()[-2000:]}")


class TestCase(unittest.TestCase):
    """The tests of a class share a `directory`, a `cluster` and a `user`, in order of name."""

    maxDiff = 2000
    cluster = types.SimpleNamespace(address="127.0.0.1:0")  # until there is one

    @classmethod
    def setUpClass(cls):
        cls.directory = pathlib.Path(tempfile.mkdtemp(dir=os.environ.get("TEST_TMPDIR")))
        cls.addClassCleanup(shutil.rmtree, cls.directory)
        cls.user = cls.new_user()
        cls.cluster = cls.user.server = cls.new_cluster()
        cls.addClassCleanup(cls.cluster.stop)
        cls.populate()

    @classmethod
    def new_cluster(cls):
        return Cluster(cls.directory, METRICS)

    @classmethod
    def populate(cls):
        for _ in range(3):
            cls.cluster.add_storage()
        for _ in range(2):
            cls.cluster.add_frontend()
        cls.cluster.wait_until_healthy()

    @classmethod
    def new_user(cls):
        home = pathlib.Path(tempfile.mkdtemp(prefix="user", dir=cls.directory), "home")
        return harness.User(home, cls.cluster)

    def setUp(self):
        began = time.monotonic()
        self.addCleanup(lambda: print(f"{time.monotonic() - began:.1f} s ", end="",
                                      file=sys.stderr))

    def row(self, node):
        """A storage node's row in the operator's status, or None."""
        rows = wait_until(self.cluster.status, "a status")["nodes"]
        return next((row for row in rows if row["address"] == node.address), None)

    def wait_for(self, node, **figures):
        def matching_row():
            row = self.row(node)
            return row and figures.items() <= row.items() and row
        return wait_until(matching_row, f"{node.address} to have {figures}")

    def wait_for_lease_to_end(self, node):
        """For a node that is needed: remove then refuses for another reason than that it is up."""
        wait_until(lambda: "is up" not in self.removal_refusal(node), "the lease to end")

    def removal_refusal(self, node):
        return self.cluster.operate("remove", node.address, code=harness.USAGE).stderr

    def leader(self):
        """The storage node that leads the most shards, and so almost surely some of the load's."""
        rows = wait_until(self.cluster.status, "a status")["nodes"]
        address = max(rows, key=lambda row: row["primary"])["address"]
        return next(node for node in self.cluster.storage if node.address == address)

    def wait_for_status(self, *flags, code=0, saying=""):
        def says():
            done = self.user.run("status", *flags, code=(0, harness.UNAVAILABLE))
            return done.returncode == code and saying in done.stderr
        wait_until(says, f"the client's status to give {code} {saying}")

    def count(self, pattern, **keywords):
        rows = self.user.query(pattern, "--combine", "--stats", "count", **keywords)
        return int(*cells(rows, "count"))

    def assert_copies_equal(self, copies=3):
        def verified():
            self.cluster.wait_until_healthy()
            done = self.cluster.operate("verify", code=None)
            self.assertIn(done.returncode, (0, harness.UNAVAILABLE), done.stdout + done.stderr)
            return f"equal copies, {copies * SHARDS} in all" in done.stdout
        wait_until(verified, "every copy to be compared")

    def refusal(self, *args, code=harness.USAGE):
        """What timecryptd says as it refuses to run."""
        done = subprocess.run([harness.SERVER, *map(str, args)], cwd=self.directory,
                              capture_output=True, encoding="utf-8", timeout=harness.TIMEOUT_S)
        self.assertEqual(done.returncode, code, done.stderr)
        return done.stderr

    def storage_refusal(self, data, *args):
        return self.refusal("--role", "storage", "--listen", "127.0.0.1:0", "--data", data,
                            *self.cluster.args, *args)


class LoadedTestCase(TestCase):
    """Each test runs under a `load`, and ends with `check`."""

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.load = Load(cls.user, cls.directory)
        cls.addClassCleanup(cls.load.stop)

    def setUp(self):
        super().setUp()
        self.load.resume()

    def check(self, outage=False):
        """Every acknowledged point is there once, on equal copies. Without an `outage` the SDK
        has given no error; in any case one that is not temporary ends the load."""
        self.cluster.wait_until_healthy()
        self.load.advance()
        self.assertEqual(self.load.pause(), self.count("load.*"))
        self.assert_copies_equal()
        if not outage:
            self.assertEqual(self.load.lines("error"), [])

    def outlast(self, node, what):
        """Waits until the others do all the work of a node that has just been lost."""
        self.load.advance()
        self.wait_for(node, in_sync=0, primary=0)
        self.load.advance()
        measured(f"longest gap between acknowledged flushes, {what}", self.load.longest_gap())
