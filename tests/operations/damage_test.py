"""A single node with damaged files. tests/sdk/disk_damage_test.c tries every file."""

import random
import re
import time

import harness
from harm import METRICS, flip_in_largest_table, metric, operate
from harness import FAILURE, UNAVAILABLE, USAGE, wait_until

STREAMS, POINTS = 6, 3000


class Damage(harness.TestCase):
    def first_server(self):
        return self.new_server(args=METRICS)

    def load(self):
        rng = random.Random(1)
        self.user.load("s", "".join(f"m,n={n} v={rng.random()} {60 * i}\n" for n in range(STREAMS)
                                    for i in range(POINTS)), "--format", "line", "--precision", "s")

    def refusal(self, code=FAILURE):
        return operate("--data", self.server.data, "--listen", "127.0.0.1:0", code=code)

    def contents(self):
        return {path.name: path.read_bytes() for path in self.server.data.iterdir()
                if path.is_file()}

    def exported(self, code):
        """The number of rows that each stream gives."""
        text = self.user.run("export", "s.*", code=code).stdout
        return sorted(text.count(f"n={n}") for n in range(STREAMS))

    def test_without_current_it_refuses_each_time_and_salvage_loses_nothing(self):
        self.load()
        self.server.stop()
        (self.server.data / "CURRENT").unlink()
        before = self.contents()
        for _ in range(2):
            self.assertRegex(self.refusal(), "CURRENT is missing.*timecryptd salvage")
        new = self.directory / "new"
        said = operate("salvage", new / "data", "--data", self.server.data)
        self.assertIn("Nothing is lost", said)
        self.assertEqual(self.contents(), before)
        self.user.server = harness.Server(new)
        self.addCleanup(self.user.server.stop)
        self.assertEqual(self.exported(0), [POINTS] * STREAMS)

    def test_a_removed_log_is_a_refusal_that_says_what_is_lost(self):
        self.load()
        self.assertIn("another server", operate("salvage", self.directory / "new", "--data",
                                                self.server.data, code=FAILURE))
        self.server.kill()
        max(self.server.data.glob("*.log")).unlink()
        self.assertIn("acknowledged writes are lost", self.refusal())

    def test_a_directory_with_another_use_is_refused_untouched(self):
        photos = self.directory / "photos"
        photos.mkdir()
        (photos / "cat.jpg").touch()
        self.assertIn("cat.jpg", operate("--data", photos, "--listen", "127.0.0.1:0", code=USAGE))
        self.assertIn("not a data directory",
                      operate("salvage", self.directory / "new", "--data", photos, code=USAGE))
        self.assertEqual([path.name for path in photos.iterdir()], ["cat.jpg"])

    def test_a_damaged_stream_is_named_and_the_rest_goes_on(self):
        archive = self.directory / "archive"
        self.load()
        self.assertEqual(metric(self.server, "last_backup_timestamp_seconds"), 0)
        operate("backup", archive, "--data", self.server.data)
        backed_up = metric(self.server, "last_backup_timestamp_seconds")
        self.assertAlmostEqual(backed_up, time.time(), delta=harness.TIMEOUT_S)
        self.server.stop()
        flip_in_largest_table(self.server.data)
        self.server.start()

        # Nobody has asked for it.
        named = wait_until(lambda: re.search(r'"a stream is damaged" stream=(\w+) owner=(\w+)',
                                             self.server.log), "the scrubber to name it")
        self.assertEqual(named[2], self.user.id)
        wait_until(lambda: metric(self.server, "damaged_streams") == 1, "it to be counted")
        self.assertEqual(metric(self.server, "damaged"), 1)
        self.assertEqual(self.server.fetch("/readyz")[0], 503)
        self.assertIn("damaged", self.user.run("status", "--strict", code=UNAVAILABLE).stderr)
        self.assertEqual(self.exported(FAILURE)[1:], [POINTS] * (STREAMS - 1))

        said = operate("backup", archive, "--data", self.server.data, "--keep", 1, code=FAILURE)
        self.assertIn(f"stream {named[1]} of {self.user.id} lacks", said)
        self.assertEqual(metric(self.server, "last_backup_timestamp_seconds"), backed_up)
        self.assertRegex(operate("backups", archive), "not checked\n.*of damaged data")
        self.assertIn(named[1], operate("restore", archive, "--data", self.directory / "new/data"))

        failure = self.user.run("export", "s.*", code=FAILURE).stderr
        self.user.run("delete", re.search(r"s\.m,n=\d", failure)[0], "--all")
        self.assertEqual(self.exported(0), [0] + [POINTS] * (STREAMS - 1))
        operate("backup", archive, "--data", self.server.data)

        self.user = self.new_user_with_the_same_identity(harness.Server(self.directory / "new"))
        self.assertEqual(self.exported(harness.NOT_VERIFIED)[1:], [POINTS] * (STREAMS - 1))
        failure = self.user.run("export", "*", code=harness.NOT_VERIFIED).stderr
        name = re.search(r"s\.m,n=\d", failure)[0]
        self.assertIn("Dropped", self.user.run("repair", name).stdout)
        self.assertTrue(0 < self.exported(0)[0] < POINTS)

    def new_user_with_the_same_identity(self, server):
        self.addCleanup(server.stop)
        user = self.new_user(server, init=False)
        user.home.mkdir(mode=0o700)
        (user.home / "identity").touch(mode=0o600)
        (user.home / "identity").write_bytes((self.user.home / "identity").read_bytes())
        return user


if __name__ == "__main__":
    harness.main()
