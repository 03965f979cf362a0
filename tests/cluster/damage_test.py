"""A cluster returns to three sound copies by itself, and no client notices."""

import contextlib
import json
import random

import harm
import harness
import rig
from harness import wait_until

STREAMS, POINTS = 24, 4000


class DamageTestCase(rig.LoadedTestCase):
    @classmethod
    def populate(cls):
        for zone in "abc":
            cls.cluster.add_storage(args=["--zone", zone])
        cls.cluster.add_frontend()
        cls.cluster.wait_until_healthy()
        rig.fill(cls.user, "old", STREAMS, POINTS)

    def check_sound(self):
        self.check()
        self.assertEqual(self.user.run("export", "old.*").stdout.count("\n"), 1 + STREAMS * POINTS)
        for node in self.cluster.storage:
            wait_until(lambda: not (node.data / "set-aside").exists(), "it to go")  # noqa: B023

    def restart_with(self, node, pattern, kind, rng):
        """Damages the largest such file, after a crash that has left both tables and a log."""
        node.stop()
        node.start()
        self.cluster.wait_until_healthy()
        self.load.advance()
        node.kill()
        for each in pattern.split():
            harm.damage(max(node.data.glob(each), key=lambda path: path.stat().st_size), kind, rng)
        node.start()

    def try_each_file(self, kinds_each):
        rng, node = random.Random(1), self.cluster.storage[0]
        harmless = "LOG OPTIONS-* IDENTITY LOCK WATERMARK SPARE-MANIFEST"
        for pattern in ("FORMAT", "CURRENT", "MANIFEST-*", "*.log", "*.sst", harmless):
            for kind in rng.sample(harm.KINDS, kinds_each):
                with self.subTest(pattern=pattern, kind=kind):
                    self.restart_with(node, pattern, kind, rng)
                    if pattern != harmless:
                        wait_until(lambda: "set the damaged data aside" in node.log, "a rebuild")
                    self.cluster.wait_until_healthy()
        self.check_sound()


class Quick(DamageTestCase):
    def test_each_file_is_damaged_in_one_way(self):
        self.try_each_file(1)

    def test_good_copies_serve_while_two_nodes_are_damaged_and_both_are_copied_afresh(self):
        nodes = self.cluster.storage[1:]
        for node in nodes:
            node.stop()
            node.start()
            self.cluster.wait_until_healthy()
        before = [self.row(node)["node"] for node in nodes]
        for node in nodes:
            harm.flip_in_largest_table(node.data)
        self.assertEqual(self.user.run("export", "old.*").stdout.count("\n"), 1 + STREAMS * POINTS)
        self.cluster.operate("backup", self.directory / "archive")

        def replaced():
            self.cluster.operate("verify", code=None)  # it is quicker than the next scrub
            return all(self.row(node)["node"] not in before for node in nodes)
        wait_until(replaced, "both to be rebuilt")
        self.check_sound()
        for node, zone in zip(nodes, "bc"):
            self.assertEqual((rig.metric(node, "rebuilds_total"), rig.metric(node, "damaged"),
                              self.row(node)["zone"]), (1, 0, zone))

    def test_a_purge_reaches_every_copy(self):
        leaver = self.new_user()
        rig.fill(leaver, "s", 40, 10)
        usage = json.loads(self.cluster.operate("usage", "--format", "json").stdout)
        self.assertEqual([row["owner"] for row in usage], [self.user.id, leaver.id])
        self.assertIn(f"Purged {usage[1]['streams']} streams",
                      self.cluster.operate("purge", leaver.id, "--yes").stdout)
        self.assertNotIn(leaver.id, self.cluster.operate("usage").stdout)
        self.check()
        self.assertEqual({rig.metric(node, "streams") for node in self.cluster.storage},
                         {usage[0]["streams"]})


class LastCopy(rig.TestCase):
    def test_a_damaged_node_keeps_its_data_while_no_other_copy_is_running(self):
        rig.fill(self.user, "s", STREAMS, 10)
        first, *others = self.cluster.storage
        for node in self.cluster.storage:
            node.kill()
        (first.data / "CURRENT").unlink()
        for node in others:
            self.wait_for_lease_to_end(node)
        first.launch()
        wait_until(lambda: "msg=monitoring" in first.log, "it to wait")
        self.assertEqual((first.fetch("/readyz")[0], rig.metric(first, "damaged")), (503, 1))
        self.assertFalse((first.data / "set-aside").exists())
        for node in others:
            node.start()
        self.assert_copies_equal()
        self.assertEqual(self.count("s.*"), STREAMS * 10)


class UnreadDamage(rig.TestCase):
    @classmethod
    def populate(cls):
        for _ in range(2):
            cls.cluster.add_storage(args=["--replicas", "2", "--scrub-rate", "0"])
        cls.cluster.add_frontend()
        cls.cluster.wait_until_healthy()

    def test_a_node_does_not_count_on_a_copy_that_nobody_has_read(self):
        first, second = self.cluster.storage
        rig.fill(self.user, "s", STREAMS, POINTS)
        for node in self.cluster.storage:
            node.stop()
        (first.data / "CURRENT").unlink()
        (first.data / "notes.txt").touch()
        harm.flip_in_largest_table(second.data)
        second.start()
        first.launch()

        def has_found_damage():
            """A compaction can find it while the node joins, which then starts over."""
            with contextlib.suppress(ConnectionError):
                return rig.metric(second, "damaged") == 1

        wait_until(lambda: "cannot replace the damaged data yet" in first.log, "it to wait")
        wait_until(has_found_damage, "it to be asked for its copy")
        for node in self.cluster.storage:
            self.assertFalse((node.data / "set-aside").exists())

        second.stop()
        harm.flip_in_largest_table(second.data)  # back again
        second.start()
        self.assert_copies_equal(2)
        self.assertEqual(self.count("s.*"), STREAMS * POINTS)


class Heavy(DamageTestCase):
    def test_each_file_is_damaged_in_every_way(self):
        self.try_each_file(len(harm.KINDS))


if __name__ == "__main__":
    harness.main()
