"""What was acknowledged survives crashes, power loss and a full disk."""

import concurrent.futures
import errno
import os
import pathlib
import random
import resource
import subprocess
import threading
import time

import harness
from harness import UNAVAILABLE, cells, csv_of, seconds_of, wait_until

START = seconds_of("2024-01-01")
BATCH_POINTS = 200


def batch(number):
    """Points that continue the previous batch, in its last window."""
    rng = random.Random(number)
    return [(START + 7 * (BATCH_POINTS * number + i), rng.getrandbits(50))
            for i in range(BATCH_POINTS)]


class BatchTestCase(harness.TestCase):
    def load(self, stream, number, **keywords):
        return self.user.load(stream, csv_of(batch(number)), "--window", "1h", **keywords)

    def assert_stored(self, stream, acknowledged, doubtful=()):
        """The stream has each acknowledged batch, and each doubtful one whole or not at all."""
        stored = [(seconds_of(t), int(v)) for t, v in cells(self.user.export(stream), "time", "v")]
        present = set(stored)
        numbers = {*acknowledged, *(n for n in doubtful if batch(n)[0] in present)}
        self.assert_same_list(stored, [point for n in sorted(numbers) for point in batch(n)])
        self.assertEqual(cells(self.user.query(stream, "--stats", "sum"), "sum"),
                         [str(sum(value for _, value in stored))])


class CrashTest(BatchTestCase):
    def crash_under_load(self, after_kill):
        acknowledged, doubtful = {"a": [], "b": []}, {"a": [], "b": []}
        finished = threading.Event()

        def write(stream):
            while not finished.is_set():
                number = len(acknowledged[stream]) + len(doubtful[stream])
                done = self.load(stream, number, code=(0, UNAVAILABLE))
                (doubtful if done.returncode else acknowledged)[stream].append(number)

        def await_progress(writers):
            before = {stream: len(numbers) for stream, numbers in acknowledged.items()}
            wait_until(lambda: any(writer.done() for writer in writers) or all(
                len(acknowledged[stream]) > count for stream, count in before.items()), "writes")

        rng = random.Random(1)
        with concurrent.futures.ThreadPoolExecutor(len(acknowledged)) as pool:
            writers = [pool.submit(write, stream) for stream in acknowledged]
            try:
                for _ in range(8):
                    await_progress(writers)
                    time.sleep(rng.uniform(0, 0.15))
                    self.server.kill()
                    after_kill()
                    self.server.start()
                await_progress(writers)
            finally:
                finished.set()
            for writer in writers:
                writer.result()
        self.server.kill()
        after_kill()
        self.server.start()
        for stream in acknowledged:
            self.assert_stored(stream, acknowledged[stream], doubtful[stream])

    def test_kill(self):
        self.crash_under_load(lambda: None)

    def test_power_loss(self):
        if harness.SANITIZED:
            harness.skip("AddressSanitizer does not run after another preloaded library")
        sync_log = self.directory / "synced"
        self.server = self.user.server = self.new_server(env={
            "LD_PRELOAD": str(harness.built("tests/e2e/sync_log.so")),
            "TIMECRYPT_TEST_SYNC_LOG": str(sync_log)})

        def drop_unsynced_bytes():
            lines = (line.partition(" ") for line in sync_log.read_text().splitlines())
            synced = {os.path.basename(path): int(length) for length, _, path in lines}
            logs = list(self.server.data.rglob("*.log"))
            self.assertTrue(logs, "there is no write-ahead log to cut")
            for path in logs:
                os.truncate(path, synced.get(path.name, 0))

        self.crash_under_load(drop_unsynced_bytes)


class FullDiskTest(BatchTestCase):
    def check_outage(self, take_room, give_room):
        self.load("s", 0)
        take_room()
        for _ in range(2):
            self.assertRegex(self.load("s", 1, code=UNAVAILABLE).stderr, "disk is full")
            self.assert_stored("s", [0])
            # The server tries to reopen its database a few times a second.
            time.sleep(0.3)
            self.assertIn("disk is full", self.user.run("status", code=UNAVAILABLE).stderr)
            self.assert_stored("s", [0])
        give_room()
        wait_until(lambda: "disk is full" not in self.user.run("status", code=None).stderr, "room")
        self.user.run("status")
        self.load("s", 2)
        self.assert_stored("s", [0, 2], doubtful=[1])

    def test_a_full_file_system(self):
        namespace = ["unshare", "-Urm", "sh", "-c"]
        mount = 'mount -t tmpfs -o size=32m tmpfs "$0"'
        if subprocess.run(["env", *namespace, mount, self.directory]).returncode != 0:
            harness.skip("mounting a tmpfs in a user namespace is not permitted here")
        disk = self.directory / "disk"
        disk.mkdir()
        self.user.server = harness.Server(disk, wrapper=[
            *namespace, mount + ' && exec "$@"', disk / "data"])
        server = self.user.server
        self.addCleanup(server.stop)
        # Only the server's mount namespace has the tmpfs.
        filler = pathlib.Path(f"/proc/{server.process.pid}/root{server.data}/filler")

        def fill():
            with self.assertRaises(OSError) as raised, filler.open("wb") as file:
                file.write(bytes(33 << 20))
            self.assertEqual(raised.exception.errno, errno.ENOSPC)

        self.check_outage(fill, filler.unlink)

    def check_file_size_limit(self, choose_limit):
        pid = self.server.process.pid
        usual = resource.prlimit(pid, resource.RLIMIT_FSIZE)
        self.check_outage(
            lambda: resource.prlimit(pid, resource.RLIMIT_FSIZE, (choose_limit(), usual[1])),
            lambda: resource.prlimit(pid, resource.RLIMIT_FSIZE, usual))
        self.server.restart()
        self.assert_stored("s", [0, 2], doubtful=[1])

    def test_a_write_that_fails_halfway(self):
        self.check_file_size_limit(
            lambda: max(path.stat().st_size for path in self.server.data.rglob("*.log")) + 100)

    def test_no_file_can_grow(self):
        self.check_file_size_limit(lambda: 0)

    def test_it_stops_cleanly_while_writes_fail(self):
        self.load("s", 0)
        resource.prlimit(self.server.process.pid, resource.RLIMIT_FSIZE, (0, 0))
        self.load("s", 1, code=UNAVAILABLE)
        self.server.stop()
        self.server.start()
        self.assert_stored("s", [0])


if __name__ == "__main__":
    harness.main()
