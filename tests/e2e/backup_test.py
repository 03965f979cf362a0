"""timecryptd backup, backups and restore, on synthetic streams."""

import collections
import concurrent.futures
import contextlib
import functools
import hashlib
import pathlib
import random
import re
import shutil
import signal
import stat
import subprocess
import tempfile
import threading

import cluster
import harness
from harness import FAILURE, NOT_PERMITTED, NOT_VERIFIED, UNAVAILABLE, USAGE, cells, csv_of

START = harness.seconds_of("2024-01-01")
NOISE_POINTS = 600_000

Backup = collections.namedtuple("Backup", "read fetched name")


def day(number):
    return csv_of((START + 86400 * number + 3600 * i, i) for i in range(24))


def many(number, streams=48):
    """A day for each of enough streams to touch about half of the shards."""
    return "time,k,v\n" + "".join(
        f"{harness.rfc3339(START + 86400 * number + 3600 * i)},k{k},{i + k}\n"
        for k in range(streams) for i in range(24))


@functools.cache
def noise():
    """About 5 MB that do not compress, 10 points a second, and their count and sum."""
    generator = random.Random(1)
    values = [generator.getrandbits(62) for _ in range(NOISE_POINTS)]
    text = "".join(f"{START * 1000 + 100 * i},{v}\n" for i, v in enumerate(values))
    return "time,v\n" + text, [(str(len(values)), str(sum(values)))]


def totals(user, stream):
    return cells(user.query(stream, "--stats", "count,sum"), "count", "sum")


def parse(output):
    found = re.match(r"Read (\d+) bytes and fetched (\d+) for backup (\S+)\n", output)
    return Backup(int(found[1]), int(found[2]), found[3])


def flip(path, at=-1):
    contents = bytearray(path.read_bytes())
    contents[at] ^= 1
    path.write_bytes(contents)


def rewrite_piece_list(path, change):
    body = change(path.read_bytes()[:-32])
    path.write_bytes(body + hashlib.sha256(b"timecrypt backup manifest\0" + body).digest())


class Helpers:
    """For a test case with a `source`: the flags that name what is backed up."""

    @property
    def archive(self):
        return self.directory / "archive"

    def tool(self, *args, code=0):
        done = subprocess.run([harness.SERVER, *map(str, args)], capture_output=True,
                              encoding="utf-8", timeout=harness.TIMEOUT_S, cwd=self.directory)
        self.assertEqual(done.returncode, code, done.stdout + done.stderr)
        return done.stdout + done.stderr

    def back_up(self, *args):
        return parse(self.tool("backup", self.archive, *self.source, *args))

    def pieces(self):
        return sorted(self.archive.glob("pieces/*/*"), key=lambda path: path.stat().st_size)

    def names(self):
        return [line.split()[0] for line in self.tool("backups", self.archive).splitlines()[1:]]

    def new_place(self):
        return pathlib.Path(tempfile.mkdtemp(prefix="restored", dir=self.directory))

    def restore(self, *args):
        """Returns a directory with the restored data/ in it."""
        place = self.new_place()
        said = self.tool("restore", self.archive, "--data", place / "data", *args)
        self.assertIn("timecrypt recover --all", said)
        return place

    def serve(self, place):
        server = harness.Server(place)
        self.addCleanup(server.stop)
        return server

    def owner_at(self, server):
        """The owner in a new home, which has seen no versions."""
        identity = self.directory / "identity"
        if not identity.exists():
            self.user.run("backup", identity)
        owner = self.new_user(server, init=False)
        owner.run("restore", identity)
        return owner

    def caught(self, args, begun, finished, reset):
        """The tool, stopped after it has `begun` and before it has `finished`."""
        def attempt():
            reset()
            process = subprocess.Popen([harness.SERVER, *map(str, args)], encoding="utf-8",
                                       stdout=subprocess.PIPE, stderr=subprocess.PIPE)
            self.addCleanup(lambda: (process.kill(), process.__exit__(None, None, None)))
            while not begun() and process.poll() is None:
                pass
            process.send_signal(signal.SIGSTOP)
            state = pathlib.Path(f"/proc/{process.pid}/stat")
            harness.wait_until(lambda: process.poll() is not None or ") T " in state.read_text(),
                               "the tool to stop")
            if process.poll() is None and not finished():
                return process
            process.send_signal(signal.SIGCONT)
            error = process.communicate()[1]
            self.assertEqual(process.returncode, 0, error)
            return None
        return harness.wait_until(attempt, "a run that is caught halfway")

    def caught_backup(self):
        """A first backup, stopped with some of noise() fetched and the rest to come."""
        def fetched():
            return sum(path.stat().st_size for path in self.archive.glob("pieces/*/*"))
        return self.caught(["backup", self.archive, *self.source], lambda: fetched() > 0,
                           lambda: fetched() > 3_000_000,
                           lambda: shutil.rmtree(self.archive, ignore_errors=True))

    @contextlib.contextmanager
    def writing(self):
        """Appends to many() all the while. Yields a list of the days that are acknowledged."""
        days, stop = [], threading.Event()

        def write():
            while not stop.is_set():
                self.user.load("m", many(len(days)), "--tag", "k", "--no-tables")
                days.append(len(days))
        with concurrent.futures.ThreadPoolExecutor(1) as pool:
            writer = pool.submit(write)
            try:
                harness.wait_until(lambda: days or writer.done(), "the first write")
                yield days
            finally:
                stop.set()
                writer.result()

    def test_a_backup_under_writes_has_whole_streams_and_all_that_was_acknowledged(self):
        with self.writing() as days:
            first = self.back_up()
            harness.wait_until(lambda: len(days) >= 3, "more writes")
            acknowledged = len(days)
            second = self.back_up()
        for backup, least in ((first, 1), (second, acknowledged)):
            owner = self.owner_at(self.serve(self.restore("--backup", backup.name)))
            rows = owner.query("m,*", "--stats", "count,sum,median")
            self.assertEqual(len(rows), 48)
            for row in rows:
                k = int(row["stream"].removeprefix("m,k=k"))
                count, rest = divmod(int(row["count"]), 24)
                self.assertGreaterEqual(count, least)
                self.assertEqual((rest, int(row["sum"]), float(row["median"])),
                                 (0, count * (276 + 24 * k), k + 11.5))


class AloneTest(Helpers, harness.TestCase):
    @property
    def source(self):
        return ["--data", self.server.data]

    def test_later_backups_fetch_only_what_changed(self):
        text, expected = noise()
        for stream in "abc":
            self.user.load(stream, text, "--window", "1m")
        first = self.back_up()
        self.assertGreater(first.read, 3 * 7 * NOISE_POINTS)
        self.assertEqual(first.fetched, first.read)
        self.assertEqual(sum(path.stat().st_size for path in self.pieces()), first.read)
        self.assertLessEqual(self.pieces()[-1].stat().st_size, 1 << 20)
        self.assertEqual(self.back_up()[:2], (first.read, 0))

        # One point at each end, since fixed borders would all move with the first.
        self.user.load("b", csv_of([(START - 60, 1), (START + 86400, 1)]))
        third = self.back_up()
        print(f"two more points: fetched {third.fetched} of {third.read} bytes")
        self.assertTrue(0 < third.fetched < third.read / 4, third)
        owner = self.owner_at(self.serve(self.restore()))
        self.assertEqual(totals(owner, "a"), expected)
        self.assertEqual(totals(owner, "b"), totals(self.user, "b"))

    def test_a_value_larger_than_a_message(self):
        self.user.load("s", noise()[0], "--window", "1d")
        self.back_up()
        self.assertGreater(self.pieces()[-1].stat().st_size, 4 << 20)
        self.user.server = self.serve(self.restore())
        self.assertEqual(self.user.query("s", "--stats", "count,median")[0]["count"],
                         str(NOISE_POINTS))

    def test_a_stopped_or_killed_server_gives_the_same_pieces(self):
        self.user.load("m", many(0), "--tag", "k", "--no-tables")
        read = self.back_up().read
        for end in (self.server.stop, self.server.kill):
            end()
            self.assertEqual(self.back_up()[:2], (read, 0))
            self.server.start()
            self.assertEqual(self.back_up()[:2], (read, 0))

    def test_the_socket_is_private_and_takes_a_long_path(self):
        place = self.directory / ("long" * 50)
        (place / "data/private").mkdir(parents=True)
        (place / "data/private").chmod(0o777)
        self.server = self.serve(place)
        self.assertEqual(stat.S_IMODE((place / "data/private").stat().st_mode), 0o700)
        self.assertEqual(self.back_up().read, 0)
        self.assertEqual(self.new_user(self.serve(self.restore())).streams(), [])

    def test_a_server_that_cannot_make_its_socket_still_serves(self):
        self.server.stop()
        (self.server.data / "private").rmdir()
        (self.server.data / "private").touch()
        self.server.start()
        self.assertIn("backups will need this server stopped", self.server.log)
        self.user.load("s", day(0))
        self.assertIn("no server answers",
                      self.tool("backup", self.archive, *self.source, code=FAILURE))
        self.server.stop()
        self.assertGreater(self.back_up().read, 0)

    def test_a_backup_outlasts_a_restart_of_the_server(self):
        self.user.load("s", noise()[0], "--window", "1m")
        process = self.caught_backup()
        self.server.restart()
        process.send_signal(signal.SIGCONT)
        output, error = process.communicate(timeout=harness.TIMEOUT_S)
        self.assertEqual(process.returncode, 0, error)
        self.assertIn("trying shard", error)
        self.assertEqual(self.back_up()[:2], (parse(output).fetched, 0))

    def test_interrupted_runs_harm_nothing(self):
        text, expected = noise()
        self.user.load("s", text, "--window", "1m")
        process = self.caught_backup()
        for args in (["backup", *self.source], ["backups", "--check"], ["restore", "--data", "x"]):
            self.assertIn("in use", self.tool(*args, self.archive, code=UNAVAILABLE))
        process.kill()
        process.wait()
        self.assertEqual(self.names(), [])
        self.assertIn("no backup", self.tool("restore", self.archive, "--data", "x", code=USAGE))
        kept = sum(path.stat().st_size for path in self.pieces())
        backup = self.back_up()
        self.assertEqual(backup.fetched, backup.read - kept)

        data = self.new_place() / "data"
        args = ["restore", self.archive, "--data", data]
        process = self.caught(args, (data / "CURRENT").exists,
                              lambda: not (data / "RESTORING").exists(),
                              lambda: shutil.rmtree(data, ignore_errors=True))
        self.assertIn("in use", self.tool(*args, code=UNAVAILABLE))
        process.kill()
        process.wait()
        for command in (["--listen", "127.0.0.1:0"], ["backup", "other"]):
            self.assertIn("unfinished restore", self.tool(*command, "--data", data, code=USAGE))
        (data / "notes").touch()
        self.assertIn("already holds data", self.tool(*args, code=USAGE))
        (data / "notes").unlink()
        self.tool(*args)
        self.user.server = self.serve(data.parent)
        self.assertEqual(totals(self.user, "s"), expected)

    def test_damaged_and_missing_pieces_are_found_and_fetched_again(self):
        self.user.load("s", day(0))
        self.back_up()
        piece, data = self.pieces()[-1], self.new_place() / "data"
        size = piece.stat().st_size
        restore = ["restore", self.archive, "--data", data]
        for harm in (piece.unlink, lambda: piece.write_bytes(piece.read_bytes()[:-1])):
            harm()
            self.assertIn("missing or damaged", self.tool(*restore, code=FAILURE))
            self.assertFalse(data.exists())
            self.assertEqual(self.back_up().fetched, size)

        flip(piece)
        self.assertIn(f"{piece} is damaged", self.tool(*restore, code=FAILURE))
        self.assertIn("unfinished",
                      self.tool("--data", data, "--listen", "127.0.0.1:0", code=USAGE))
        said = self.tool("backups", self.archive, "--check", code=FAILURE)
        self.assertEqual(said.count("lacks 1 of its pieces"), 3)
        self.assertTrue((self.archive / "damaged" / piece.name).exists())
        self.assertEqual(self.back_up().fetched, size)
        self.assertEqual(self.tool("backups", self.archive, "--check").count("whole"), 4)
        self.tool(*restore)
        self.assertEqual(totals(self.owner_at(self.serve(data.parent)), "s"), [("24", "276")])

    def test_damaged_and_later_piece_lists_and_formats(self):
        self.user.load("s", day(0))
        piece_list = self.archive / "backups" / self.back_up().name
        good = piece_list.read_bytes()
        restore = ["restore", self.archive, "--data", self.new_place()]
        for harm, message in (
                (lambda: flip(piece_list, 0), "piece list is damaged"),
                (lambda: flip(piece_list, 70), "piece list is damaged"),
                (lambda: piece_list.write_bytes(b""), "piece list is damaged"),
                (lambda: rewrite_piece_list(piece_list, lambda b: b[:-1]), "piece list is damaged"),
                (lambda: rewrite_piece_list(piece_list, lambda b: b"\3" + b[1:]), "has format 3")):
            harm()
            self.assertIn(message, self.tool(*restore, code=FAILURE))
            self.assertIn(message, self.tool("backups", self.archive, code=FAILURE))
            piece_list.write_bytes(good)

        def move_to_another_shard(body):
            return b"\1" + (body[2:] + b"\0" if body[1] == 0 else b"\0" + body[1:-1])
        rewrite_piece_list(piece_list, move_to_another_shard)
        self.assertIn("does not belong to shard", self.tool(*restore, code=FAILURE))

        for text, message in (("timecrypt backups 2\n", "has format 2"), ("", "is damaged")):
            (self.archive / "format").write_text(text)
            for args in (restore, ["backups", self.archive],
                         ["backup", self.archive, *self.source]):
                self.assertIn(message, self.tool(*args, code=FAILURE))

    def test_keep_drops_old_backups_and_the_pieces_that_only_they_used(self):
        made = []
        for number in range(3):
            self.user.load("s", day(number))
            made.append(self.back_up("--keep", 2))
        self.assertEqual(self.names(), [backup.name for backup in made[1:]])
        self.tool("backups", self.archive, "--check")
        owner = self.owner_at(self.serve(self.restore("--backup", made[1].name)))
        self.assertEqual(totals(owner, "s"), [("48", "552")])

        before = self.pieces()
        flip(self.archive / "backups" / made[2].name)
        self.assertIn("nothing was dropped",
                      self.tool("backup", self.archive, *self.source, "--keep", 2, code=FAILURE))
        self.assertEqual(self.pieces(), before)
        last = self.back_up("--keep", 1)
        self.assertEqual(self.names(), [last.name])
        self.assertEqual(sum(path.stat().st_size for path in self.pieces()), last.read)

    def test_restore_fills_an_empty_mount_point_in_place(self):
        self.user.load("s", day(0))
        self.back_up()
        data = self.new_place() / "data"
        (data / "lost+found").mkdir(parents=True)
        inode = data.stat().st_ino
        self.tool("restore", self.archive, "--data", data)
        self.assertEqual(data.stat().st_ino, inode)
        self.user.server = self.serve(data.parent)
        self.assertEqual(totals(self.user, "s"), [("24", "276")])

    def test_refusals(self):
        self.user.load("s", day(0))
        self.back_up()
        restore = ["restore", self.archive, "--data"]
        for args, message in (
                (["backup", *self.source], "takes one DIR"),
                (["backup", "new", "--data", "nowhere"], "not a data directory"),
                (["backup", self.user.home, *self.source], "neither empty nor"),
                (["backup", "", *self.source], "path must have"),
                (["backup", "new", *self.source, "--etcd", self.server.address], "not both"),
                (["backup", "new", *self.source, "--keep", 0], "--keep takes"),
                (["backup", "new", *self.source, "--check"], "only for timecryptd backups"),
                (["backups", "nowhere"], "not a directory of backups"),
                (["restore", self.archive], "give --data"),
                ([*restore, self.server.data], "already holds data"),
                ([*restore, self.archive], "already holds data"),
                ([*restore, "new", "--backup", "../format"], "has no backup"),
                *(([*restore, "new", "--part", part], "--part takes")
                  for part in ("0/2", "3/2", "1/65", "1", "1/2x"))):
            self.assertIn(message, self.tool(*args, code=USAGE))
        for name in ("new", "nowhere"):
            self.assertFalse((self.directory / name).exists())
        self.server.restart()
        self.assertEqual(totals(self.user, "s"), [("24", "276")])


class ClusterTest(Helpers, cluster.ClusterTestCase):
    @property
    def source(self):
        return ["--etcd", self.cluster.etcd.address]

    def first_server(self):
        self.cluster = self.new_cluster(frontends=1)
        self.cluster.wait_until_healthy()
        return self.cluster

    def found(self, places, empty_nodes):
        founded = self.new_cluster(storage=0, frontends=1)
        for place in places:
            founded.add_storage(place)
        for _ in range(empty_nodes):
            founded.add_storage()
        return founded

    def check_recovery(self, server, homes, expected):
        """Gives the restored `server` copies of the owner's and the revoked reader's homes."""
        owner, doctor = (self.new_user(server, init=False) for _ in homes)
        for user, home in zip((owner, doctor), homes):
            shutil.copytree(home, user.home)
        self.assertIn("timecrypt recover", owner.run("query", "s", code=NOT_VERIFIED).stderr)
        self.assertIn("Revoked again: doctor", owner.run("recover", "--all").stdout)
        self.assertEqual(totals(owner, "m,*"), expected)
        owner.load("s", day(2))
        self.assertEqual(totals(owner, "s"), [("48", "552")])
        doctor.run("query", "ann/s", code=NOT_PERMITTED)

    def test_restoring_alone_to_a_cluster_and_in_parts_and_then_recovering(self):
        self.user.load("m", many(0), "--tag", "k", "--no-tables")
        self.user.load("s", day(0))
        doctor = self.new_user()
        doctor.run("contact", "add", "ann", self.user.id)
        self.user.run("contact", "add", "doctor", doctor.id)
        self.user.run("grant", "s", "doctor")
        self.assertEqual(totals(doctor, "ann/s"), [("24", "276")])
        backup = self.back_up()
        self.user.run("revoke", "s", "doctor")
        self.user.load("s", day(1))
        homes, expected = (self.user.home, doctor.home), totals(self.user, "m,*")
        self.assertEqual(len(expected), 48)
        member = ["backup", "other", "--data", self.cluster.storage[0].data]
        self.assertIn("use --etcd", self.tool(*member, code=FAILURE))
        self.cluster.stop()
        self.assertIn("belongs to a cluster", self.tool(*member, code=USAGE))

        self.check_recovery(self.serve(self.restore()), homes, expected)

        self.cluster = self.found([self.restore()], 2)
        self.cluster.wait_until_healthy()
        self.check_recovery(self.cluster, homes, expected)
        self.cluster.stop()

        parts = [self.restore("--part", f"{i}/3") for i in (1, 2, 3)]
        self.assertIn("--role storage", self.tool("--data", parts[0] / "data",
                                                  "--listen", "127.0.0.1:0", code=USAGE))
        self.cluster = self.found(parts[:2], 1)
        harness.wait_until(lambda: self.cluster.storage[-1].log.count("waiting for more"),
                           "a third node")
        self.assertIn("waiting for the other parts",
                      self.tool("backup", self.archive, *self.source, code=UNAVAILABLE))
        self.cluster.add_storage(parts[2])
        self.cluster.wait_until_healthy()
        self.assertEqual(self.back_up()[:2], (backup.read, 0))
        self.check_recovery(self.cluster, homes, expected)

    def test_a_primary_is_killed_while_its_shard_is_fetched(self):
        text, expected = noise()
        self.user.load("s", text, "--window", "1m")
        status = self.cluster.status()
        primary = max(status["shards"], key=lambda shard: shard["batches"])["primary"]
        address, = (node["address"] for node in status["nodes"] if node["node"] == primary)
        victim, = (node for node in self.cluster.storage if node.address == address)
        process = self.caught_backup()
        victim.kill()
        process.send_signal(signal.SIGCONT)
        output, error = process.communicate(timeout=harness.TIMEOUT_S)
        self.assertEqual(process.returncode, 0, error)
        self.assertIn("trying shard", error)
        backup = parse(output)
        self.assertEqual(backup.fetched, backup.read, "the other copy was cut differently")
        self.user.server = self.serve(self.restore())
        self.assertEqual(totals(self.user, "s"), expected)


if __name__ == "__main__":
    harness.main()
