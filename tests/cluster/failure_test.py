"""Processes that die, pause and lose their disks, while a client writes and reads."""

import shutil

import harness
import rig
from harness import UNAVAILABLE, csv_of, wait_until


class FailureTest(rig.LoadedTestCase):
    def test_a_killed_frontend(self):
        for frontend in self.cluster.frontends:
            frontend.kill()
            self.load.advance()
            self.user.run("streams")
            frontend.start()
        rig.measured("longest gap between acknowledged flushes, kill -9 of a frontend",
                     self.load.longest_gap())
        self.check()

    def test_a_killed_primary(self):
        node = self.leader()
        others = [other for other in self.cluster.storage if other is not node]
        node.kill()
        self.outlast(node, "kill -9 of a primary")
        self.wait_for_status()
        self.wait_for_status("--strict", code=UNAVAILABLE, saying="lack a copy")
        wait_until(lambda: sum(rig.metric(n, "shards_degraded") for n in others) == rig.SHARDS,
                   "the metrics to show it")
        self.assertFalse(self.row(node)["up"])
        node.start()
        self.check()
        self.wait_for_status("--strict")

    def test_a_primary_that_wakes_after_its_lease(self):
        cluster, node = self.cluster, self.leader()
        sleeper = cluster.add_frontend()
        cluster.frontends.remove(sleeper)
        self.addCleanup(sleeper.stop)
        through_sleeper = {"TIMECRYPT_SERVER": sleeper.address}
        self.count("load.*", env=through_sleeper)
        for one in (sleeper, node):
            one.freeze()
            self.addCleanup(one.thaw)
        self.outlast(node, "SIGSTOP of a primary")
        self.wait_for_lease_to_end(node)
        points = self.load.pause()

        # Without etcd, the frontend and the node both wake up believing that it still leads.
        cluster.etcd.freeze()
        self.addCleanup(cluster.etcd.thaw)
        node.thaw()
        sleeper.thaw()
        retries = rig.metric(sleeper, "route_retries_total")
        query = self.user.start("query", "load.*", "--combine", "--stats", "count",
                                "--format", "csv", env=through_sleeper)
        self.addCleanup(query.kill)
        wait_until(lambda: query.poll() is not None or
                   rig.metric(sleeper, "route_retries_total") > retries + 10, "the node to refuse")
        cluster.etcd.thaw()
        answer, complaint = query.communicate(timeout=harness.TIMEOUT_S)
        self.assertEqual((query.returncode, complaint), (0, ""))
        self.assertTrue(answer.endswith(f",{points}\n"), answer)
        self.assertEqual(self.load.lines("error"), [])
        self.load.resume()
        self.check()
        wait_until(lambda: "the lease had expired" in node.log, "a new lease")

    def test_a_rolling_restart(self):
        for node in self.cluster.storage + self.cluster.frontends:
            node.stop()
            self.load.advance()
            node.start()
            wait_until(lambda: node.fetch("/readyz")[0] == 200, "the node to be ready")
        rig.measured("longest gap between acknowledged flushes, a rolling restart",
                     self.load.longest_gap())
        self.check()

    def replace_disk(self, node, source):
        """Restarts a node on a copy of `source`, or an empty disk, and sees it filled afresh."""
        name = self.row(node)["node"]
        node.kill()
        shutil.rmtree(node.data)
        if source is not None:
            shutil.copytree(source, node.data)
        node.start()
        wait_until(lambda: self.row(node)["node"] != name, "the node to get a new id")
        self.check()
        self.assertEqual(len(self.cluster.status()["nodes"]), 3)
        self.assertGreater(rig.metric(node, "copied_bytes_total"), 0)

    def test_a_wiped_disk(self):
        self.replace_disk(self.leader(), None)

    def test_an_old_copy_of_a_disk(self):
        node = self.leader()
        node.stop()
        old = shutil.copytree(node.data, self.directory / "old")
        node.start()
        self.wait_for(node, in_sync=rig.SHARDS)
        self.load.advance()
        self.replace_disk(node, old)
        self.assertIn("old copy", node.log)

    def test_etcd_down(self):
        cluster = self.cluster
        # A handover that etcd's death cut short would leave its shard unhealthy.
        wait_until(lambda: all(row["primary"] in (21, 22) for row in
                               cluster.wait_until_healthy()["nodes"]), "even primaries")
        cluster.etcd.kill()
        for node in cluster.storage + cluster.frontends:
            wait_until(lambda: rig.metric(node, "etcd_up") == 0, "etcd to be missed")
        self.load.advance(40)  # longer than a lease
        self.user.load("new", csv_of([(0, 1)]))
        self.assertEqual(self.count("new"), 1)
        self.assertEqual(cluster.frontends[0].fetch("/readyz")[0], 200)
        self.assertIn("etcd", cluster.operate("status", code=UNAVAILABLE).stderr)
        cluster.etcd.start()
        self.check()
        rig.measured("longest gap between acknowledged flushes, etcd down",
                     self.load.longest_gap())

    def test_everything_killed_at_once(self):
        cluster = self.cluster
        everything = [*cluster.storage, *cluster.frontends, cluster.etcd]
        for one in everything:
            one.freeze()
        for one in everything:
            one.kill()
        for one in everything:
            one.start()
        self.check(outage=True)

    def test_two_of_three_nodes_down(self):
        self.user.load("refused", csv_of([(0, 1)]))
        lost = self.cluster.storage[:2]
        for node in lost:
            node.kill()
        acknowledged = len(self.load.lines("ack"))
        self.wait_for_status(code=UNAVAILABLE, saying="64 of 64 shards refuse writes")
        self.assertIn("shard", self.user.load("refused", csv_of([(1, 1)]), code=UNAVAILABLE).stderr)
        self.assertLessEqual(len(self.load.lines("ack")), acknowledged + 1)
        lost[0].start()
        self.load.advance()
        self.user.load("refused", csv_of([(1, 1)]))
        self.assertEqual(self.count("refused"), 2)
        lost[1].start()
        self.check(outage=True)


if __name__ == "__main__":
    harness.main()
