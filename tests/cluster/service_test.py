"""Founding a cluster, and what clients and operators can do with one."""

import os
import pathlib
import re
import shutil
import stat
import subprocess
import time

import harness
import rig
from cluster import Cluster
from harness import NOT_PERMITTED, UNAVAILABLE, USAGE, cells, csv_of, wait_until

POINTS = csv_of((60 * i, i) for i in range(100))
DAY_S = 86400


class ServiceTest(rig.TestCase):
    @classmethod
    def new_cluster(cls):
        return Cluster(cls.directory, [*rig.METRICS, "--max-streams", "300", "--max-bytes", "1M"])

    def setUp(self):
        super().setUp()
        self.user = self.new_user()

    def test_many_streams(self):
        text = "time,room,v\n" + "".join(
            f"{harness.rfc3339(60 * i)},{room:03},{room}\n" for room in range(250) for i in (0, 1))
        self.user.load("heat", text, "--tag", "room")
        names = [f"heat,room={room:03}" for room in range(250)]
        self.assertEqual(self.user.streams(), names)
        self.assertEqual(cells(self.user.query("heat*", "--stats", "sum"), "stream", "sum"),
                         [(name, str(2 * room)) for room, name in enumerate(names)])
        self.assertEqual(self.count("heat,room=1*"), 200)
        self.user.run("delete", names[0], "--all")
        self.assertEqual(self.user.streams(), names[1:])
        self.assertEqual(self.new_user().streams(), [])

    def test_sharing(self):
        reader, writer, name = self.new_user(), self.new_user(), f"{self.user.id}/s"
        self.user.load("s", POINTS, "--window", "1h")
        reader.query(name, code=NOT_PERMITTED)
        self.user.run("grant", "s", reader.id)
        self.user.run("grant", "s", writer.id, "--write")
        self.assertEqual(reader.streams(), [name])
        reader.load(name, csv_of([(DAY_S, 1)]), code=NOT_PERMITTED)
        writer.load(name, csv_of([(DAY_S, 1)]))
        self.assertEqual(cells(reader.query(name), "count"), ["101"])
        self.user.run("revoke", "s", reader.id)
        reader.query(name, code=NOT_PERMITTED)
        self.assertEqual(reader.streams(), [])

    def test_decay(self):
        now = int(time.time())
        self.user.load("s", csv_of((now - day * DAY_S, day) for day in (40, 39, 1)),
                       "--window", "1h")
        self.user.run("retention", "s", "--points", "30d")
        self.assertIn("points before", self.user.run("decay", "s").stdout)
        self.assertIn("decayed", self.user.run("export", "s", "--from", "-50d", "--to", "-35d",
                                               code=harness.FAILURE).stderr)
        self.assertEqual(cells(self.user.export("s", "--from", "-20d"), "v"), ["1"])
        self.assertEqual(self.count("s"), 3)
        self.assert_copies_equal()

    def test_quotas_count_every_shard(self):
        rig.fill(self.user, "s", 299, 1)
        self.user.load("last", POINTS)
        self.assertIn("--max-streams", self.user.load("more", POINTS, code=USAGE).stderr)
        self.user.run("delete", "last", "--all")
        self.user.load("more", POINTS)

        self.user = self.new_user()
        rig.fill(self.user, "s", 20, 5000)
        noise = csv_of((i, pow(3, i + 99, 2 ** 61 - 1)) for i in range(40000))
        self.assertIn("--max-bytes", self.user.load("more", noise, code=USAGE).stderr)

    def test_frontends_keep_nothing_on_disk(self):
        for frontend in self.cluster.frontends:
            self.user.load("s", POINTS, "--server", frontend.address)
            self.assertEqual(list(frontend.data.iterdir()), [])
            for fd in pathlib.Path(f"/proc/{frontend.process.pid}/fd").iterdir():
                try:
                    self.assertTrue(int(fd.name) <= 2 or not stat.S_ISREG(fd.stat().st_mode) or
                                    not fd.lstat().st_mode & stat.S_IWUSR, os.readlink(fd))
                except FileNotFoundError:
                    pass  # a connection has closed

    def test_metrics_and_status(self):
        nodes = self.cluster.storage
        self.user.load("s", POINTS)
        self.wait_for_status("--strict")
        for node in nodes + self.cluster.frontends:
            wait_until(lambda: node.fetch("/readyz")[0] == 200, "readiness")
            wait_until(lambda: rig.metric(node, "etcd_up") == 1, "etcd to be up")
        for name, total in (("assigned", 192), ("in_sync", 192), ("led", 64), ("degraded", 0),
                            ("unwritable", 0)):
            wait_until(lambda: sum(rig.metric(n, f"shards_{name}") for n in nodes) == total, name)
        self.assertGreater(sum(rig.metric(node, "replication_seconds_count") for node in nodes), 0)
        for node in nodes:
            self.assertGreater(rig.metric(node, "disk_write_seconds_count"), 0)
            self.assertEqual(rig.metric(node, "disk_failures_total"), 0)
        table = wait_until(lambda: re.match(r"64 shards with 3 copies each: 64 healthy.*",
                                            self.cluster.operate("status", "--shards").stdout,
                                            re.DOTALL), "a healthy table")[0]
        self.assertEqual(table.count("(in sync, lag "), 2 * rig.SHARDS)
        for node in nodes:
            self.assertIn(node.address, table)

    def test_verify_names_a_copy_that_differs_and_has_it_replaced(self):
        self.user.load("s", POINTS)
        self.assert_copies_equal()
        node = self.cluster.storage[1]
        node.stop()
        shard = int(subprocess.check_output([harness.built("tests/cluster/flip_bit"), node.data]))
        node.start()
        row = self.wait_for(node, in_sync=rig.SHARDS, up=True)
        done = self.cluster.operate("verify", code=harness.FAILURE)
        self.assertIn(f"shard {shard}: the copy on {row['node']} at {node.address} differs",
                      done.stdout)
        self.assertEqual(done.stdout.count("differs"), 1)
        wait_until(lambda: "set the damaged data aside" in node.log, "the node to rebuild")
        self.assert_copies_equal()

    def test_bad_flags(self):
        etcd = ["--etcd", self.cluster.etcd.address]
        storage = ["--role", "storage", *etcd]
        for args, cause in (
                (["--role", "storage"], "--etcd"), (etcd, "--role"), (["status"], "--etcd"),
                (["--role", "both", *etcd], "frontend|storage"),
                (["--role", "frontend", "--etcd", "127.0.0.1:x"], "127.0.0.1:x"),
                ([*storage, "--replicas", "0"], "--replicas"),
                ([*storage, "--zone", "a b"], "--zone"),
                ([*storage, "--access-log", "log"], "frontends"),
                ([*storage, "--replicas", "6"], "--replicas"),
                ([*storage, "--repair-after", "soon"], "--repair-after"),
                ([*storage, "--cluster", "a/b"], "--cluster"),
                ([*storage, "--advertise", "127.0.0.1:x"], "127.0.0.1:x"),
                ([*storage, "--cluster-ca", "missing"], "--cluster-cert"),
                ([*storage, "--cluster-cert", "missing"], "--cluster-key"),
                (["status", *etcd, "--format", "xml"], "table|json"),
                (["status", "extra", *etcd], "only flags"), (["mend", *etcd], "mend")):
            with self.subTest(args):
                self.assertIn(cause, self.refusal("--listen", "127.0.0.1:0", *args))
                self.assertFalse((self.directory / "timecrypt-data").exists())
        self.assertIn("keeps 3 copies",
                      self.storage_refusal(self.directory / "other", "--replicas", "2"))


class FoundingTest(rig.TestCase):
    @classmethod
    def populate(cls):
        cls.cluster.add_frontend()

    def assert_waiting(self, saying):
        self.assertIsNone(self.cluster.status())
        self.wait_for_status(code=UNAVAILABLE, saying=saying)
        for node in self.cluster.storage + self.cluster.frontends:
            self.assertEqual(node.fetch("/readyz")[0], 503)
            self.assertEqual(node.fetch("/healthz")[0], 200)

    def test_a_single_node_becomes_a_cluster(self):
        cluster, first, second = self.cluster, self.directory / "first", self.directory / "second"
        self.user.server = single = harness.Server(first)
        self.addCleanup(single.stop)
        rig.fill(self.user, "old", 100, 100)
        answers = self.user.query("old.*")
        single.stop()
        self.user.server = cluster
        shutil.copytree(first, second)

        self.assert_waiting("no storage node has joined")
        for directory in (None, first):
            node = cluster.add_storage(directory)
            wait_until(lambda: "waiting for more" in node.log, "the node to be listed")
            self.assert_waiting("once 3 storage nodes are up")
        self.assertIn("cannot be merged", self.storage_refusal(second / "data"))
        cluster.add_storage()
        self.assert_copies_equal()
        self.assertIn("not join one", self.storage_refusal(second / "data"))

        node.stop()
        self.assertEqual(self.user.query("old.*"), answers)
        self.user.load("old.0000", POINTS)
        self.assertIn("cluster", self.refusal("--listen", "127.0.0.1:0", "--data", node.data))
        self.assertIn("belongs to a cluster", self.storage_refusal(node.data, "--cluster", "other"))

        # The refusals have left the second directory as it was.
        self.user.server = single = harness.Server(second)
        self.addCleanup(single.stop)
        self.assertEqual(self.user.query("old.0001"), answers[1:2])


class OneCopyTest(rig.TestCase):
    @classmethod
    def populate(cls):
        cls.cluster.add_frontend()
        cls.cluster.add_storage(args=["--replicas", "1"])

    def test_shards_have_one_copy(self):
        self.assert_copies_equal(1)
        self.wait_for_status("--strict")
        rig.fill(self.user, "s", 100, 100)
        first, second = self.cluster.storage[0], self.cluster.add_storage()
        self.wait_for(second, in_sync=32, primary=32)
        self.assert_copies_equal(1)
        first.kill()
        self.wait_for_status(code=UNAVAILABLE, saying="32 of 64 shards refuse writes")
        self.wait_for_lease_to_end(first)
        self.assertIn("last copy", self.removal_refusal(first))
        first.start()
        self.assertEqual(self.count("s.*"), 100 * 100)
        self.cluster.operate("drain", first.address)
        first.stop()
        self.assertEqual(self.count("s.*"), 100 * 100)


if __name__ == "__main__":
    harness.main()
