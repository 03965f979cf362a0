"""Follows docs/upgrading.md from the real programs of release 0.1.0, under a synthetic load.

TIMECRYPT_TEST_OLD_PREFIX  where that release is installed, with its example.c and firmware.elf
"""

import concurrent.futures
import contextlib
import os
import pathlib
import struct
import subprocess
import threading
import time

import cluster
import harness
import rig
from harness import cells

OLD = pathlib.Path(os.environ["TIMECRYPT_TEST_OLD_PREFIX"])
OLD_SERVER = OLD / "bin/timecryptd"
AS_OLD_CLIENT = ["sh", "-c", f'shift; exec "{OLD}/bin/timecrypt" "$@"', "-"]
START, SERIES, POINTS = 1735689600, 300, 50


class Load:
    """Calls `step` with 0, 1, 2 and so on. Any failure fails the test."""

    def __init__(self, pool, step):
        self.done, self._ended = 0, threading.Event()
        self._running = pool.submit(self._run, step)

    def _run(self, step):
        while not self._ended.wait(0.1):
            step(self.done)
            self.done += 1

    def progress(self):
        wanted = self.done + 3
        harness.wait_until(lambda: self.done >= wanted or self._running.done(), "the load")

    def end(self):
        self._ended.set()
        self._running.result()


def batch(number):
    return harness.csv_of((START + 600 * i, i)
                          for i in range(number * POINTS, (number + 1) * POINTS))


class UpgradeTest(harness.TestCase):
    def first_server(self):
        nodes = cluster.Cluster(self.directory)
        self.addCleanup(nodes.stop)
        for add in [nodes.add_storage] * 3 + [nodes.add_frontend] * 2:
            add(binary=OLD_SERVER)
        nodes.wait_until_healthy()
        return nodes

    def old_user(self):
        user = self.new_user(init=False)
        user.wrapper = AS_OLD_CLIENT
        user.id = user.run("init").stdout.strip()
        return user

    def new_gateway(self, user):
        gateway = rig.Gateway(user, wrapper=user.wrapper)
        self.addCleanup(gateway.stop)
        return gateway

    def frames(self, image, hours):
        """What the old firmware sends for a reading each hour."""
        return subprocess.run(
            [OLD / "run.sh", OLD / "firmware.elf", image.name, "/dev/urandom"], cwd=image.parent,
            input=b"".join(struct.pack("<qiii", (START + 3600 * hour) * 10**9, hour, 0, 0)
                           for hour in hours), check=True, stdout=subprocess.PIPE).stdout.decode()

    def upgrade_nodes(self, loads):
        for node in self.server.storage + self.server.frontends:
            for load in loads:
                load.progress()
            node.stop()
            node.start(harness.SERVER)
            self.server.wait_until_healthy()
        for load in loads:
            load.progress()

    def upgrade_streams(self, user):
        """Kills the command later each time, until it ends by itself. Gives how often."""
        for kills in range(1000):
            process = user.start("upgrade", "*")
            time.sleep(0.05 * 1.3**kills)
            process.kill()
            _, complaints = process.communicate()
            if process.returncode >= 0:
                self.assertEqual(process.returncode, 0, complaints)
                return kills

    def assert_has_batches(self, user, stream, count):
        self.assert_same_list(cells(user.export(stream), "v"),
                              list(map(str, range(count * POINTS))))

    def assert_has_rounds(self, user, count):
        self.assertEqual(cells(user.query("db.*", "--stats", "count,sum"), "count", "sum"),
                         [(str(count), str(sum(range(count))))] * SERIES)

    def test_a_cluster_and_then_its_streams(self):
        owner, doctor, insurer = self.old_user(), self.old_user(), self.old_user()
        owner.load("s", batch(0), "--window", "1h")
        owner.run("grant", "s", doctor.id)
        owner.run("grant", "s", insurer.id, "--resolution", "1h")
        shared, gateway = f"{owner.id}/s", self.new_gateway(owner)
        image, relay = self.directory / "image", self.old_user()
        owner.run("provision", "sensor", image, "--window", "1h", "--column=v", "--column=b",
                  "--column=c")
        owner.run("grant", "sensor", relay.id, "--relay")
        relay.run("relay", stdin=self.frames(image, range(3)))
        backups = self.directory / "backups"
        subprocess.run([OLD_SERVER, "backup", backups, *self.server.args], check=True)

        def write_round(number):
            gateway.write("".join(f"m,n={n} v={number} {START + 60 * number}\n"
                                  for n in range(SERIES)), precision="s")

        def read(_):
            [row] = doctor.query(shared, "--stats", "count,sum")
            self.assertEqual(int(row["sum"]), sum(range(int(row["count"]))))

        with concurrent.futures.ThreadPoolExecutor(4) as pool, contextlib.ExitStack() as stack:
            loads = old_imports, new_imports, rounds, _ = [Load(pool, step) for step in (
                lambda number: owner.load("s", batch(number + 1)),
                lambda number: self.user.load("s", batch(number), "--window", "1h",
                                              env={"TIMECRYPT_STREAM_FORMAT": "1"}),
                write_round, read)]
            for load in loads:
                stack.callback(load.end)
            self.upgrade_nodes(loads)
        self.assert_has_batches(doctor, shared, old_imports.done + 1)
        self.assert_has_batches(self.user, "s", new_imports.done)
        hours = insurer.query(shared, "--every", "1h")

        # The old gateway is left with a write in its spool.
        for frontend in self.server.frontends:
            frontend.stop()
        write_round(rounds.done)
        gateway.kill()
        for frontend in self.server.frontends:
            frontend.start()
        relay.run("relay", stdin=self.frames(image, range(3, 6)))
        owner.wrapper = doctor.wrapper = insurer.wrapper = relay.wrapper = []
        gateway = self.new_gateway(owner)
        gateway.request("GET", "/query", code=200, db="db", q="SHOW MEASUREMENTS")
        self.assert_has_rounds(owner, rounds.done + 1)

        self.assertGreater(self.upgrade_streams(owner), 1)
        write_round(rounds.done + 1)
        gateway.stop()
        self.assert_has_rounds(owner, rounds.done + 2)
        self.assertEqual(insurer.query(shared, "--every", "1h"), hours)
        owner.load("s", batch(old_imports.done + 1))
        self.assert_has_batches(doctor, shared, old_imports.done + 2)
        relay.run("relay", stdin=self.frames(image, range(6, 9)))
        self.assertEqual(cells(owner.export("sensor"), "v"), list(map(str, range(9))))
        owner.wrapper = AS_OLD_CLIENT
        self.assertEqual(owner.streams(), [])  # so all have format 2

        restored = self.directory / "restored"
        subprocess.run([harness.SERVER, "restore", backups, "--data", restored / "data"],
                       check=True)
        doctor.server = harness.Server(restored)
        self.addCleanup(doctor.server.stop)
        doctor.run("recover", "--all")
        self.assert_has_batches(doctor, shared, 1)

    def test_an_old_node_proves_the_history_that_a_new_one_stored(self):
        """A reader's anchor is more than a pack of 64 commits behind."""
        owner, reader, streams = self.old_user(), self.old_user(), 12

        def write_round(number):
            owner.load("db", "".join(f"m,n={n} v=1 {START + number}\n" for n in range(streams)),
                       "--precision", "s")

        write_round(0)
        for n in range(streams):
            owner.run("grant", f"db.m,n={n}", reader.id)
        reader.query("*/db.*")
        first = self.server.storage[0]
        first.stop()
        first.start(harness.SERVER)
        self.server.wait_until_healthy()
        for node in self.server.storage[1:]:  # each hands its shards over
            node.stop()
            node.start()
            self.server.wait_until_healthy()
        for number in range(1, 70):
            write_round(number)
        first.stop()
        self.assertEqual(cells(reader.query("*/db.*"), "count"), ["70"] * streams)
        self.assertIn("needs a newer release", subprocess.run(
            [OLD_SERVER, "--data", first.data, "--listen", "127.0.0.1:0"], capture_output=True,
            encoding="utf-8", timeout=harness.TIMEOUT_S).stderr)

    def test_a_program_that_was_built_on_the_old_library(self):
        program, printed = self.directory / "example", []
        subprocess.run(["cc", OLD / "example.c", f"-I{OLD}/include", f"-L{OLD}/lib", "-ltimecrypt",
                        "-o", program], check=True)
        server = self.new_server()
        for prefix in (OLD, harness.CLIENT.parents[1]):
            user = self.old_user()
            user.server = server
            printed.append(subprocess.check_output(
                [program], env=user.environment({"LD_LIBRARY_PATH": f"{prefix}/lib"})))
        self.assertIn(b"77.49", printed[0])
        self.assertEqual(*printed)


if __name__ == "__main__":
    harness.main()
