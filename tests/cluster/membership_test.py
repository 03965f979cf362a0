"""Nodes that join and leave, while a client writes and reads."""

import os
import shutil

import harness
import rig
from cluster import Cluster
from harness import USAGE, wait_until

FREEZE = {"LD_PRELOAD": str(harness.built("tests/cluster/freeze.so")),
          "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"}


class MembershipTest(rig.LoadedTestCase):
    """Each test starts from where the one before it ended."""

    def held(self, node):
        return rig.held_shards(self.row(node))

    def placement(self):
        """For each node's id, the shards of which it has a copy."""
        status = self.cluster.wait_until_healthy()
        return {row["node"]: {shard["shard"] for shard in status["shards"] if row["node"] in
                              (shard["primary"], *(other["node"] for other in shard["others"]))}
                for row in status["nodes"]}

    def assert_refused(self, *args, saying):
        self.assertIn(saying, self.cluster.operate(*args, code=USAGE).stderr)

    def test_1_three_nodes_cannot_spare_one(self):
        node = self.cluster.storage[0]
        self.assert_refused("drain", node.address, saying="too few")
        self.assert_refused("remove", node.address, saying="drain it first")
        for command in ("drain", "resume", "remove"):
            self.assert_refused(command, "127.0.0.1:1", saying="no node")
            self.assert_refused(command, saying="one NODE")
        self.assertEqual(self.row(node)["state"], "active")

    def test_2_a_fourth_node_gets_a_quarter(self):
        cluster, old = self.cluster, list(self.cluster.storage)
        # Many equal streams, and no growth meanwhile, so that the bytes can be compared.
        size = 4 * self.load.pause() + rig.fill(self.user, "even", 400, 5000)
        before = self.placement()
        copied = [rig.metric(node, "copied_bytes_total") for node in old]
        new = cluster.add_storage()
        name = self.wait_for(new, in_sync=48, assigned=48)["node"]
        after = self.placement()
        self.assertEqual([len(shards) for shards in after.values()], [48] * 4)
        self.assertEqual(set(after), {*before, name})
        self.assertEqual([rig.metric(node, "copied_bytes_total") for node in old], copied)
        share = rig.metric(new, "copied_bytes_total") / (3 * size)
        rig.measured("bytes copied to a fourth node, of all stored", f"{share:.1%}")
        self.assertAlmostEqual(share, 0.25, delta=0.07)
        for node in old:
            kept = after[self.row(node)["node"]]
            wait_until(lambda: self.held(node) <= kept, "the moved shards to be dropped")
            self.assertGreater(len(self.held(node)), 40)
        self.load.resume()
        self.check()
        self.assertEqual(self.count("even.*"), 400 * 5000)

    def test_3_drain_resume_and_remove(self):
        cluster, node = self.cluster, self.cluster.storage[0]
        name = self.row(node)["node"]
        self.assertIn("is drained", cluster.operate("drain", node.address).stdout)
        self.wait_for(node, state="draining", assigned=0, in_sync=0, primary=0)
        self.assert_refused("drain", cluster.storage[1].address, saying="too few")
        wait_until(lambda: not self.held(node), "the node to drop its shards")
        cluster.operate("resume", name)
        self.wait_for(node, state="active", assigned=48, in_sync=48)
        self.load.advance()
        cluster.operate("drain", name)
        cluster.operate("remove", name)
        self.assertEqual(node.process.wait(harness.TIMEOUT_S), harness.FAILURE)
        node.process = None
        self.assertIn("has been removed", node.log)
        self.assertIsNone(self.row(node))
        self.assert_refused("resume", name, saying="no node")
        self.assertIn("empty its data directory", self.storage_refusal(node.data))
        shutil.rmtree(node.data)
        cluster.storage.remove(node)
        rig.measured("longest gap between acknowledged flushes, moving shards",
                     self.load.longest_gap())
        self.check()

    def catch_mid_move(self, node):
        wait_until(lambda: harness.is_frozen(node.process), "the node to be caught copying")
        row = self.row(node)
        self.assertLess(row["in_sync"], row["assigned"])

    def test_4_kills_in_the_middle_of_a_move(self):
        # Shards of several chunks, and far more than one write of the new node can take.
        rig.fill(self.user, "large", 16, 250000)
        source = self.leader()
        new = self.cluster.add_storage(env=FREEZE)
        self.addCleanup(lambda: new.process and new.thaw())
        self.catch_mid_move(new)
        new.restart()
        self.catch_mid_move(new)
        source.kill()
        new.thaw()
        self.load.advance()
        self.wait_for(source, primary=0)
        source.start()
        self.check()
        self.assertEqual([len(shards) for shards in self.placement().values()], [48] * 4)
        self.assertEqual(len(self.user.export("large.0000", "--from", "2023-11-17")), 70800)
        self.assertEqual(self.count("large.*"), 16 * 250000)

    def test_5_a_dead_node_can_be_removed(self):
        node = self.leader()
        node.kill()
        wait_until(lambda: self.cluster.operate("remove", node.address, code=None).returncode == 0,
                   "its lease to expire")
        self.assertIsNone(self.row(node))
        self.check()
        self.assertEqual([len(shards) for shards in self.placement().values()], [rig.SHARDS] * 3)


class RepairTest(rig.LoadedTestCase):
    @classmethod
    def new_cluster(cls):
        return Cluster(cls.directory, ["--repair-after", "1s"])

    def test_the_shards_of_a_node_that_stays_away_go_elsewhere(self):
        self.wait_for(self.cluster.add_storage(), in_sync=48)
        self.cluster.wait_until_healthy()
        node = self.leader()
        node.kill()
        self.wait_for(node, state="lost", assigned=0, in_sync=0)
        self.check()
        self.load.resume()
        node.start()
        self.wait_for(node, state="active", assigned=48, in_sync=48)
        self.check()


if __name__ == "__main__":
    harness.main()
