"""Writes while the server is away."""

import random
import shutil

import rig
from rig import harness


class SpoolTest(rig.TestCase):
    def files(self, pattern="*.spool"):
        return sorted((self.user.home / "spool").glob(pattern))

    def drained(self):
        harness.wait_until(lambda: not self.files() and not self.files("*.receipt"),
                           "the spool to drain")

    def values(self, stream="db.m"):
        return harness.cells(self.user.export(stream), "v")

    def spooling_gateway(self, *args):
        """A gateway that has never reached the server finds out quickly that it is away."""
        self.server.kill()
        return self.new_gateway(*args)

    def test_survives_kill_9_in_order_and_is_sealed(self):
        gateway = self.spooling_gateway()
        for value in range(20):
            gateway.write(f"m v={value} 1\nm v={value} {value + 2}\nblood_pressure v=1 1")
            if value % 10 == 9:
                gateway.kill()
                gateway.start()
        self.assertGreater(len(self.files()), 1)
        for path in self.files():
            self.assertNotIn(b"blood", path.read_bytes())
            self.assertNotIn(b"\x28\xb5\x2f\xfd", path.read_bytes())  # how zstd starts
            self.assertEqual(path.stat().st_mode & 0o077, 0)
        self.server.start()
        gateway.write("m v=99 2")
        self.drained()
        self.assertEqual(self.values(), [f"{v}.0" for v in [19, 99, *range(1, 20)]])
        self.assertEqual(self.files("*"), [])

    def test_a_frozen_server_holds_up_no_write(self):
        gateway = self.new_gateway()
        gateway.write("m v=1 1")
        self.server.freeze()
        try:
            for value in range(2, 30):
                gateway.write(f"m v={value} 1")
            self.assertTrue(self.files())
        finally:
            self.server.thaw()
        self.drained()
        self.assertEqual(self.values(), ["29.0"])
        gateway.write("m v=30 1")
        self.assertEqual((self.files(), self.values()), ([], ["30.0"]))

    def test_a_full_spool_gives_503_and_loses_nothing(self):
        gateway = self.spooling_gateway("--spool-size", "1M")
        draw, stored = random.Random(1), 0
        for batch in range(20):
            reply = gateway.write("".join(
                f"m v={draw.random()} {batch * 20_000 + n}\n" for n in range(20_000)), code=None)
            if reply.code != 204:
                break
            stored += 20_000
        self.assertEqual(reply.code, 503)
        self.assertIn("the spool is full", reply.error)
        self.assertEqual(gateway.public("/readyz", 503).body, b"the spool is full\n")
        self.assertLessEqual(sum(path.stat().st_size for path in self.files()), 2**20)
        second = self.user.run("gateway", "--listen", "127.0.0.1:0", code=harness.FAILURE)
        self.assertIn("has writes waiting", second.stderr)
        gateway.kill()
        gateway = self.new_gateway("--spool-size", "0")
        gateway.write("m v=1 1", 503)
        self.server.start()
        self.drained()
        self.assertIn("this one has no spool", self.new_gateway().log)
        self.assertGreater(stored, 0)
        self.assertEqual(self.user.query("db.m")[0]["count"], str(stored))

    def test_damage_costs_only_the_write_that_it_hits(self):
        gateway = self.spooling_gateway()
        gateway.write("m v=0 0")
        gateway.kill()
        self.server.start()
        gateway.start()
        self.drained()
        gateway.kill()
        gateway = self.spooling_gateway()
        for value in range(1, 7):
            gateway.write(f"m v={value} {value}")
        gateway.kill()
        # The write queue may have begun a new segment at any write, so they are joined.
        header, paths = b"timecrypt spool 1\n", self.files()
        records = bytearray(b"".join(path.read_bytes()[len(header):] for path in paths))
        for path in self.files("*"):  # without receipts, as release 0.1.0 left them
            path.unlink()
        size = len(records) // 6
        records[size + 20] ^= 1  # a write's ciphertext
        records[3 * size] ^= 1  # a write's length
        paths[0].write_bytes(header + records[:-5])  # a torn end

        newer = paths[0].with_name("00000000000000ff.spool")
        newer.write_bytes(b"timecrypt spool 3\n")
        refusal = self.user.run("gateway", "--listen", "127.0.0.1:0", code=harness.FAILURE)
        self.assertIn("needs a newer release", refusal.stderr)
        newer.unlink()

        self.server.start()
        gateway.start()
        self.drained()
        self.assertEqual(self.values(), ["0.0", "1.0", "3.0", "5.0"])
        self.assertEqual(self.files("*"), [paths[0].with_suffix(".kept")])

    def test_a_refused_write_is_kept_and_holds_up_no_other(self):
        gateway = self.spooling_gateway("--max-streams", "1")
        for line in ["m v=1 1", "other v=1 1", "m v=2 2"]:
            gateway.write(line)
        self.server.start()
        self.drained()
        self.assertEqual((self.values(), self.user.streams()), (["1.0", "2.0"], ["db.m"]))
        counted = harness.wait_until(
            lambda: (found := gateway.metrics())["points_written_total"] == 2 and found, "counts")
        self.assertEqual([counted[name] for name in (
            "points_refused_total", "writes_set_aside_total", "spool_kept_files",
            "spool_losses_total")], [1, 1, 1, 0])
        self.assertIn("--max-streams", gateway.log)
        gateway.stop()
        kept, = self.files("*.kept")
        kept.rename(kept.with_suffix(".spool"))
        self.new_gateway()
        self.drained()
        self.assertEqual(self.values("db.other"), ["1.0"])

    def test_another_owner_cannot_hold_up_writes_or_queries(self):
        owner = self.new_user()
        owner.load("db", "m v=1 1\n")
        owner.run("grant", "db.m", self.user.id, "--write")
        self.user.run("contact", "add", "ann", owner.id)
        self.server.stop()
        shutil.copytree(self.server.data, self.directory / "old")
        self.server.start()
        gateway = self.new_gateway()
        gateway.write("m v=2 2", db="ann/db")
        self.roll_back()
        # It is refused at once, or from the spool.
        gateway.write("m v=3 3", None, "ann/db")
        gateway.write("m v=4 4")
        self.drained()
        self.assertEqual(self.values(), ["4.0"])
        for database, code in [("db", 200), ("ann/db", 502), (f"{owner.id}/db", 400)]:
            gateway.request("POST", "/api/v1/read", b"\0", code=code, db=database)

    def roll_back(self):
        self.server.stop()
        shutil.rmtree(self.server.data)
        (self.directory / "old").rename(self.server.data)
        self.server.start()

    def test_after_a_rollback_writes_wait_for_recovery(self):
        gateway = self.new_gateway()
        gateway.write("m v=1 1")
        self.server.stop()
        shutil.copytree(self.server.data, self.directory / "old")
        self.server.start()
        gateway.write("m v=2 2")
        self.drained()
        self.roll_back()
        gateway.write("m v=3 3")
        harness.wait_until(lambda: "verification failed" in gateway.log, "the alarm")
        self.assertTrue(self.files())
        self.assertEqual(gateway.await_readiness("rollback"), 503)
        self.assertNotIn(b"db.m", gateway.public("/readyz").body)
        self.user.run("recover", "--all")
        self.drained()
        self.assertEqual(self.values(), ["1.0", "3.0"])


if __name__ == "__main__":
    harness.main()
