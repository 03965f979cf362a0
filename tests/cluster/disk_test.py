"""Starting a node on the wrong disk must never cost the last copy of some data."""

import shutil

import harness
import rig
from harness import wait_until


class OneNodeTestCase(rig.TestCase):
    @classmethod
    def populate(cls):
        cls.cluster.add_frontend()

    def count_alone(self, directory):
        self.user.server = single = harness.Server(directory)
        self.addCleanup(single.stop)
        return self.count("s.*")


class OldImageTest(OneNodeTestCase):
    def test_an_old_image_is_refused_while_nobody_has_newer_data(self):
        node = self.cluster.add_storage(args=["--replicas", "1"])
        self.cluster.wait_until_healthy()
        rig.fill(self.user, "s", 20, 100)
        node.stop()
        old = shutil.copytree(node.data, self.directory / "old")
        node.start()
        self.cluster.wait_until_healthy()
        node.stop()
        self.assertIn("is an old copy", self.storage_refusal(old))
        node.start()
        self.assertEqual(self.count("s.*"), 20 * 100)


class MissedFoundingTest(OneNodeTestCase):
    def test_data_that_misses_the_founding_can_still_run_alone(self):
        directory = self.directory / "seed"
        self.user.server = single = harness.Server(directory)
        self.addCleanup(single.stop)
        rig.fill(self.user, "s", 20, 100)
        single.stop()
        seed = self.cluster.add_storage(directory, args=["--replicas", "2"])
        wait_until(lambda: "waiting for more" in seed.log, "the node to be listed")
        seed.stop()

        # As if its volume had not been mounted.
        self.cluster.add_storage(address=seed.address)
        self.cluster.add_storage()
        self.cluster.wait_until_healthy()
        self.assertIn("not join one", self.storage_refusal(seed.data))
        self.assertEqual(self.count_alone(directory), 20 * 100)


if __name__ == "__main__":
    harness.main()
