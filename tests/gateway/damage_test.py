"""Damaged files, in the spool and on the server: the right answer, or a loss that is named."""

import random
import re
import shutil

import rig
from damaging_proxy import DamagingProxy
from rig import harness

HEADER_BYTES = len(b"timecrypt spool 2\n")
HOUR = 3600


def receipt_of(segment):
    found, = segment.parent.glob(f"{segment.stem}.*.receipt")
    return found


def flip(data, at, bit=1):
    return data[:at] + bytes([data[at] ^ bit]) + data[at + 1:]


class SpoolDamageTest(rig.TestCase):
    def setUp(self):
        super().setUp()
        self.spool = self.user.home / "spool"

    def make_spool(self, *segments):
        """Leaves a segment for each list of values. Returns where each write ends in its file."""
        self.server.kill()
        gateway = self.new_gateway()
        for value in (value for values in segments for value in values):
            gateway.write(f"m v={value}i {value}")
        gateway.kill()
        # The write queue may have begun a new segment at any write, so they are laid out again.
        paths = sorted(self.spool.glob("*.spool"))
        for path in paths:
            self.assertEqual(int(receipt_of(path).name.split(".")[1], 16), path.stat().st_size)
        header = paths[0].read_bytes()[:HEADER_BYTES]
        records = b"".join(path.read_bytes()[HEADER_BYTES:] for path in paths)
        self.files, ends = {}, {}
        for number, values in enumerate(segments, 1):
            name, data = f"{number:016x}.spool", header
            for value in values:
                size = 8 + int.from_bytes(records[:4], "little")
                data, records = data + records[:size], records[size:]
                ends[value] = name, len(data) - size, len(data)
            self.files[name] = data
            self.files[f"{number:016x}.{len(data):016x}.receipt"] = b""
        self.server.start()
        return ends

    def deliver(self, files):
        """Returns the values that arrive from such a spool, the files named lost, and the log."""
        shutil.rmtree(self.spool)
        self.spool.mkdir()
        for name, data in files.items():
            if data is not None:
                (self.spool / name).write_bytes(data)
        gateway = self.new_gateway()
        reply = harness.wait_until(lambda: gateway.request(
            "GET", "/query", db="db", q="SELECT v FROM m").json.get("results"), "the spool")
        values = [row[1] for series in reply[0].get("series", []) for row in series["values"]]
        counted = gateway.metrics()
        gateway.stop()
        lost = re.findall(r"spooled writes are lost: \S+/(\w+\.spool) is", gateway.log)
        self.assertEqual((counted["spool_losses_total"], counted["spool_kept_files"]),
                         (len(lost), len(lost)))
        self.assertEqual(sorted(path.name for path in self.spool.iterdir()),
                         [name.replace(".spool", ".kept") for name in lost])
        if values:
            self.user.run("delete", "db.m", "--from", "1970-01-01", "--to", "1971-01-01", "--yes")
        return values, lost, gateway.log

    def test_each_file_flipped_cut_zeroed_and_removed(self):
        places = self.make_spool([1, 2], [3, 4, 5], [6, 7])
        draw = random.Random(1)
        for name, data in self.files.items():
            damages = {"removed": None}
            if data:  # a receipt is empty
                at, last = draw.randrange(len(data)), max(
                    start for file, start, _ in places.values() if file == name)
                damages.update({
                    "flipped": flip(data, draw.randrange(len(data)), 1 << draw.randrange(8)),
                    "cut": data[:draw.randrange(len(data))], "cut between writes": data[:last],
                    "zeroed": bytes(len(data)), "partly zeroed": data[:at].ljust(len(data), b"\0")})
            if name == "0000000000000002.spool":
                damages.update({"of another format": flip(data, HEADER_BYTES - 2, 2),
                                "emptied": b"", "of another length": flip(data, last + 1)})
            for kind, damaged in damages.items():
                with self.subTest(file=name, damage=kind):
                    sound = [value for value, (file, start, end) in places.items()
                             if file != name or (damaged or b"")[start:end] == data[start:end]]
                    self.assertEqual(self.deliver({**self.files, name: damaged})[:2],
                                     (sound, [name] if len(sound) < len(places) else []))

    def test_what_a_crash_can_leave_raises_no_alarm(self):
        places = self.make_spool([1], [2], [3], [4, 5], [6, 7], [8, 9])
        segments = [name for name in self.files if name.endswith(".spool")]
        files = {}

        def add(number, data, acknowledged):
            files[segments[number]] = data
            files[f"{segments[number][:16]}.{acknowledged:016x}.receipt"] = b""

        whole = [self.files[name] for name in segments]
        add(0, None, 0)  # while it was made or removed
        add(1, whole[1], 0)
        add(2, whole[2] + bytes(4096), HEADER_BYTES)  # the receipt's rename was lost
        add(3, whole[3][:-5], places[4][2])  # within the last write
        add(4, whole[4][:-20] + bytes(20), places[6][2])
        add(5, whole[5][:places[8][2] + 3], places[8][2])
        values, _, log = self.deliver(files)
        self.assertEqual(values, [2, 3, 4, 6, 8])
        self.assertNotIn("lost", log)

    def test_damage_under_a_running_gateway(self):
        self.server.kill()
        gateway = self.new_gateway()
        gateway.write("m v=1i 1")
        gateway.write("m v=2i 2")
        for path in self.spool.iterdir():
            path.unlink(missing_ok=True)
        gateway.write("m v=3i 3")
        self.server.start()
        harness.wait_until(lambda: gateway.metrics()["spool_files"] == 0, "the spool")
        self.assertEqual(harness.cells(self.user.export("db.m"), "v")[-1], "3")
        if len(self.user.export("db.m")) < 3:  # unless it had read them already
            self.assertIn("is missing", gateway.log)
            self.assertGreater(gateway.metrics()["spool_losses_total"], 0)


class ServerDamageTest(rig.TestCase):
    def damage_the_server(self):
        """Leaves it stopped, with a sound copy."""
        self.server.stop()
        self.server.start()  # which turns its log into table files
        self.server.stop()
        shutil.copytree(self.server.data, self.directory / "sound")
        largest = max(self.server.data.rglob("*.sst"), key=lambda path: path.stat().st_size)
        data = largest.read_bytes()
        largest.write_bytes(flip(data, len(data) // 2))

    def ask(self, gateway, query):
        reply = gateway.request("GET", "/query", db="db", q=query).json
        return reply.get("error") or reply["results"][0].get("error") or (
            reply["results"][0]["series"][0]["values"][0][1])

    def test_a_write_to_a_damaged_stream_is_set_aside_and_the_rest_goes_on(self):
        draw, hours = random.Random(1), range(20)
        self.user.load("db.bad", harness.csv_of(
            (second, draw.random()) for second in range(0, 20 * HOUR, 4)), "--window", "1h")
        self.user.load("db.good", harness.csv_of([(0, 1)]))
        self.damage_the_server()
        late = "".join(f"bad v=2 {hour * HOUR + 1}\n" for hour in hours)

        gateway = self.new_gateway()
        gateway.write(late + "good v=10 1", precision="s")
        gateway.write("good v=100 2", precision="s")
        self.server.start()
        harness.wait_until(lambda: gateway.metrics()["writes_set_aside_total"] == 1, "the spool")
        self.assertRegex(gateway.log, "refused: db.bad: its data on the server is damaged")
        self.assertEqual(self.ask(gateway, "SELECT sum(v) FROM good"), 111)

        reply = gateway.write(late + "good v=1000 3\nnew v=1 1", None, precision="s")
        if reply.code != 204:  # as it is if the server was slow
            self.assertEqual(reply.code, 400)
            self.assertRegex(reply.error, r"db.bad: its data .* damaged .* kept in \S+\.kept$")
        self.assertEqual(self.ask(gateway, "SELECT sum(v) FROM good"), 1111)
        self.assertEqual(self.ask(gateway, "SELECT sum(v) FROM new"), 1)
        self.assertIn("db.bad: its data", self.ask(gateway, "SELECT median(v) FROM bad"))
        counted = gateway.metrics()
        self.assertEqual([counted[name] for name in (
            "writes_set_aside_total", "points_refused_total", "spool_kept_files", "spool_files")],
            [2, 40, 2, 0])
        self.assertEqual(self.user.streams("db.*"), ["db.bad", "db.good", "db.new"])
        self.assertIn("db.bad: its data on the server is damaged",
                      self.user.run("export", "db.bad", code=harness.FAILURE).stderr)

        # After a restore, the second kept file has what the first has of that stream.
        gateway.stop()
        self.server.stop()
        shutil.rmtree(self.server.data)
        (self.directory / "sound").rename(self.server.data)
        self.server.start()
        self.user.run("recover", "--all")
        first, second = sorted((self.user.home / "spool").glob("*.kept"))
        second.rename(second.with_suffix(".spool"))
        gateway.start()
        harness.wait_until(lambda: gateway.metrics()["spool_files"] == 0, "the spool")
        self.assertEqual(self.ask(gateway, "SELECT count(v) FROM bad WHERE v = 2"), len(hours))
        first.unlink()
        harness.wait_until(lambda: gateway.metrics()["spool_bytes"] == 0, "the room")

    def behind_a_proxy(self, *args):
        proxy = DamagingProxy(self.server.address)
        self.addCleanup(proxy.stop)
        self.user.server = proxy
        gateway = self.new_gateway(*args)
        gateway.write("good v=1 1\nbad v=1 1")
        self.assertEqual(self.ask(gateway, "SELECT sum(v) FROM bad"), 1)
        return proxy, gateway

    def test_a_damaged_head_is_named_and_never_left_out_in_silence(self):
        proxy, gateway = self.behind_a_proxy("--no-tables")
        bad = self.user.run("id", "db.bad").stdout.strip()
        proxy.damaged = {bytes.fromhex(bad)}
        self.assertEqual(self.ask(gateway, "SELECT sum(v) FROM good"), 1)
        self.assertIn("db.bad: its data", self.ask(gateway, "SELECT sum(v) FROM /./"))
        self.assertIn("cannot be seen: db.bad: its data", gateway.log)
        proxy.fails_lists = True
        self.assertEqual(self.ask(gateway, "SELECT sum(v) FROM good"), 1)
        proxy.fails_lists = False

        gateway.stop()
        gateway.start()
        gateway.write("bad v=2 2\ngood v=2 2\nnew v=2 2", None)
        harness.wait_until(lambda: gateway.metrics()["writes_set_aside_total"] == 1, "the write")
        self.assertEqual(harness.cells(self.user.export("db.good"), "v"), ["1.0", "2.0"])
        self.assertEqual(len(self.user.export("db.new")), 1)
        self.assertIn("db.bad: its data", self.user.run("export", "db.bad", code=1).stderr)
        listed = self.user.run("streams")
        self.assertIn("db.good", listed.stdout)
        self.assertRegex(listed.stderr, f"left out: .*{bad}")
        # Its name is in the head, so it could be any.
        self.assertIn(bad, self.user.run("query", "db.g*", code=1).stderr)
        self.assertIn(bad, self.ask(gateway, "SELECT sum(v) FROM /./"))

        proxy.after_head = True
        self.assertEqual(len(self.user.query("db.g*")), 1)
        self.assertIn("db.bad: its data", self.user.run("query", "db.*", code=1).stderr)

    def test_a_damaged_table_spares_other_databases(self):
        proxy, gateway = self.behind_a_proxy()
        self.user.load("other.m", harness.csv_of([(0, 7)]))
        proxy.seen.clear()
        self.user.streams("other.*")
        others = set(proxy.seen)
        self.user.streams()
        proxy.damaged = proxy.seen - others
        self.assertEqual(len(proxy.damaged), 1)
        gateway.stop()
        gateway.start()
        self.assertEqual(self.ask(gateway, "SELECT sum(v) FROM other..m"), 7)
        self.assertIn("a table of your streams: its data",
                      self.ask(gateway, "SELECT sum(v) FROM good"))
        gateway.write("good v=2 2", None)
        harness.wait_until(lambda: "refused: db.good: a table" in gateway.log, "the refusal")

    def test_a_call_that_fails_as_a_whole_is_tried_again(self):
        proxy, gateway = self.behind_a_proxy()
        proxy.fails_commits = True
        gateway.write("good v=2 2")
        self.assertEqual(gateway.await_readiness("the gateway's log says why"), 503)
        proxy.fails_commits = False
        self.assertEqual(self.ask(gateway, "SELECT sum(v) FROM good"), 3)
        self.assertEqual(gateway.metrics()["spool_kept_files"], 0)


if __name__ == "__main__":
    harness.main()
