"""The Python client reads synthetic data that the real `timecrypt` wrote to a real server."""

import contextlib
import csv
import decimal
import http.client
import io
import os
import random
import shutil
import subprocess
import sys
from fractions import Fraction
from unittest import mock

import support
import harness
from harness import FAILURE, NOT_PERMITTED, NOT_VERIFIED, UNAVAILABLE, USAGE, rfc3339, seconds_of
from tcread import connection, definition, identity
from tcread.__main__ import main
from tcread.anchors import Anchors
from tcread.grid import CELLS
from tcread.lookup import open_stream
from timecrypt.v1 import timecrypt_pb2 as pb

HOUR, DAY = 3600, 86400
MEASUREMENT = r"my\ meter,room=a\,b,floor=1/2"
STATISTICS = ("count", "sum", "mean", "min", "max")
# The zone's clocks change on 30 March.
MARCH, APRIL = seconds_of("2025-03-01T00:00+01:00"), seconds_of("2025-04-01T00:00+02:00")
CHANGE = seconds_of("2025-03-30T00:00+01:00")
START = seconds_of("2025-02-20")  # a border of windows in UTC


def exact(text):
    """What a number counts as in a sum, with 15 digits or fewer as written."""
    number = decimal.Decimal(text)
    if "." in text and len(number.as_tuple().digits) > 15:
        return round(Fraction(float(text)), 18)
    return Fraction(number)


def statistics(texts):
    if not texts:
        return {"count": 0}
    values, total = [float(t) if "." in t else int(t) for t in texts], sum(map(exact, texts))
    return {"count": len(texts), "sum": total, "mean": float(total / len(texts)),
            "min": min(values), "max": max(values)}


def parse(output):
    def cell(name, text):
        return Fraction(text) if name == "sum" or text.lstrip("-").isdigit() else float(text)
    return {row["column"]: {name: cell(name, row[name]) for name in STATISTICS if row[name]}
            for row in csv.DictReader(io.StringIO(output))}


def answers(items):
    """The items, cut after each end."""
    ends = [i + 1 for i, item in enumerate(items) if item.HasField("end")]
    return [items[first:end] for first, end in zip([0, *ends], ends)]


def lies(items):
    """Each item dropped or repeated, and each of its fields altered."""
    def variants(message):
        for field in message.DESCRIPTOR.fields:
            value = getattr(message, field.name)
            if field.containing_oneof and not message.HasField(field.name) or field.name == "end":
                continue
            if field.message_type:
                changes = variants(value)
            elif isinstance(value, bytes):
                changes = [value[:-1] + bytes([value[-1] ^ 1]) if value else b"\1"]
            else:
                changes = [type(value)(value + 1)]
            for change in changes:
                yield type(message)(**{**{f.name: v for f, v in message.ListFields()},
                                       field.name: change})

    for i, item in enumerate(items):
        repeated = [] if item.HasField("page") or i == len(items) - 1 else [[item, item]]
        for instead in [[], *repeated, *([variant] for variant in variants(item))]:
            yield items[:i] + instead + items[i + 1:]


class ClientTest(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.random = random.Random(1)
        self.points = {}  # by column, then by time
        self.name = f"home.{MEASUREMENT}"
        self.shared = f"{self.user.id}/{self.name}"

    def new_row(self, at, columns):
        """Makes up decimals, integers and arbitrary doubles, and remembers them."""
        kinds = [lambda: f"{self.random.uniform(-50, 50):.2f}",
                 lambda: str(self.random.randrange(-2**63, 2**63)),
                 lambda: repr(self.random.uniform(-1, 1))]
        row = {f"c{i}": kinds[i % 3]() for i in range(columns)}
        for name, text in row.items():
            self.points.setdefault(name, {})[at] = text
        return row

    def new_line(self, at, columns):
        return "{} {} {}".format(MEASUREMENT, ",".join(
            f"{name}={text}{'' if '.' in text else 'i'}"
            for name, text in self.new_row(at, columns).items()), at)

    def load(self, times, *flags, columns=3):
        lines = [["time", *(f"c{i}" for i in range(columns))],
                 *([rfc3339(at), *self.new_row(at, columns).values()] for at in times)]
        self.user.load(self.name, "".join(",".join(line) + "\n" for line in lines), *flags)

    @contextlib.contextmanager
    def gateway(self, *flags):
        """Yields a function like `load`. Unlike an import, it leaves the last window open."""
        def write(times, columns=3, others=()):
            lines = [*others, *(self.new_line(at, columns) for at in times)]
            with contextlib.closing(http.client.HTTPConnection(address)) as client:
                client.request("POST", "/write?db=home&precision=s", "\n".join(lines),
                               {"Authorization": f"Token {token}"})
                self.assertEqual(client.getresponse().status, 204)

        with self.user.start("gateway", "--listen", "127.0.0.1:0", "--spool-size", "0",
                             *flags) as process:
            try:
                address = process.stdout.readline().strip().removeprefix("listening: http://")
                token = process.stdout.readline().split()[-1]
                yield write
            finally:
                process.kill()

    def delete(self, start, stop):
        self.user.run("delete", self.name, "--from", rfc3339(start), "--to", rfc3339(stop))
        self.points = {name: {at: text for at, text in points.items() if not start <= at < stop}
                       for name, points in self.points.items()}

    def grant(self, *flags):
        reader = self.new_user()
        self.user.run("grant", self.name, reader.id, *flags)
        return reader

    def arguments(self, user, start, stop):
        start, stop = (rfc3339(t) if type(t) is int else t for t in (start, stop))
        return [self.name if user is self.user else self.shared, "--server", user.server.address,
                "--identity", str(user.home / "identity"), "--state", str(user.home / "anchors"),
                "--from", start, "--to", stop]

    def read(self, user, start, stop, *flags, code=0):
        """The rows, or after a failure its message."""
        out, err = io.StringIO(), io.StringIO()
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            got = main([*self.arguments(user, start, stop), *map(str, flags)])
        self.assertEqual(got, code, err.getvalue())
        if code:
            self.assertEqual(out.getvalue(), "")
        return err.getvalue() if code else parse(out.getvalue())

    def expected(self, start, stop, columns=None, known=STATISTICS):
        rows = {name: statistics([text for at, text in points.items() if start <= at < stop])
                for name, points in self.points.items() if not columns or name in columns}
        return {name: {k: v for k, v in row.items() if k in known} for name, row in rows.items()}

    def check(self, user, start, stop, *flags, **only):
        self.assertEqual(self.read(user, start, stop, *flags), self.expected(start, stop, **only))

    def test_each_kind_of_grant(self):
        self.load(range(MARCH - DAY, CHANGE - 2 * DAY, 6 * HOUR + 60),
                  "--window", "1h", "--tz", "Europe/Amsterdam", "--epoch", "1d")
        first, end = CHANGE - 4 * DAY + 5 * HOUR, APRIL + 7 * HOUR
        ranged = self.grant("--from", rfc3339(first), "--to", rfc3339(end))
        monthly = self.grant("--resolution", "1mo")
        revoked = self.grant("--write")
        self.load(range(CHANGE - DAY, CHANGE + 9 * HOUR, 1700))
        self.check(revoked, MARCH + 1, CHANGE + 4000)
        self.user.run("revoke", self.name, revoked.id)
        self.load(range(CHANGE + 9 * HOUR, APRIL + DAY, 2900), columns=19)
        self.load([CHANGE - 3 * DAY + 7, CHANGE + 2 * HOUR + 1], columns=18)
        self.delete(CHANGE - 7 * HOUR - 900, CHANGE - 3 * HOUR + 900)
        daily = self.grant("--resolution", "1d", "--column", "c1", "--column", "c17",
                           "--stats", "sum,max,count")

        self.check(self.user, seconds_of("1700-01-01"), seconds_of("2260-01-01"))
        self.check(self.user, CHANGE - 6 * HOUR, CHANGE - 5 * HOUR)
        self.check(ranged, first, end)
        self.check(ranged, CHANGE + 1, CHANGE + 22 * HOUR)
        self.check(ranged, CHANGE + 600, CHANGE + 3000, "--column", "c2", columns=["c2"])
        for _ in range(4):
            self.check(ranged, *sorted(self.random.sample(range(first, end), 2)))
        self.check(monthly, MARCH, APRIL, known=("count", "sum", "mean"))
        # March lies inside these weeks, but would leave parts of them.
        self.user.run("grant", self.name, monthly.id, "--resolution", "1w")
        self.check(monthly, MARCH - 5 * DAY, APRIL + 6 * DAY, known=("count", "sum", "mean"))
        narrow = {"columns": ["c1", "c17"], "known": ("count", "sum", "mean", "max")}
        self.check(daily, MARCH, APRIL, **narrow)
        self.assertEqual(self.read(daily, "2025-03-30", "2025-03-31"),
                         self.expected(CHANGE, CHANGE + 23 * HOUR, **narrow))

        for user, *arguments in [
                (ranged, first - 1, end), (ranged, first, end + 1), (monthly, MARCH, CHANGE),
                (daily, CHANGE, CHANGE + DAY), (daily, MARCH, APRIL, "--column", "c0"),
                (revoked, MARCH, APRIL)]:
            self.read(user, *arguments, code=NOT_PERMITTED)

        # As a program, it prints the same digits as the CLI.
        done = subprocess.run(
            [sys.executable, "-m", "tcread", *self.arguments(ranged, first + 1, end)], check=True,
            env={**os.environ, "PYTHONPATH": ":".join(support.PATH)}, stdout=subprocess.PIPE,
            text=True, timeout=harness.TIMEOUT_S)
        rows = ranged.query(self.shared, "--from", rfc3339(first + 1), "--to", rfc3339(end),
                            "--stats", "count,sum")
        self.assertCountEqual(*(harness.cells(table, "column", "count", "sum")
                                for table in (rows, csv.DictReader(io.StringIO(done.stdout)))))

    @contextlib.contextmanager
    def recording(self):
        """Yields the items that the server sends."""
        seen, real = [], connection.read_items
        with mock.patch.object(connection, "read_items",
                               lambda messages: (seen.append(i) or i for i in real(messages))):
            yield seen

    def test_tail_and_unpublished_buckets(self):
        day = seconds_of("2025-03-03")
        with self.gateway("--no-tables") as write:
            write([day - DAY, day - HOUR, day + 1, day + HOUR + 1, day + HOUR + 2])
            ranged, daily = self.grant("--from", rfc3339(day)), self.grant("--resolution", "1d")
            self.user.run("grant", self.name, ranged.id,
                          "--from", rfc3339(day - DAY), "--to", rfc3339(day - 2 * HOUR))
            self.user.run("revoke", self.name, self.grant("--write").id)
            write([day + HOUR + 2, day + HOUR + 3], columns=17)
            write([day + HOUR + 3], columns=2)
        for user in self.user, ranged:
            with self.recording() as items:
                self.check(user, day, day + DAY)
            self.assertGreater(sum(item.HasField("segment") for item in items), 1)
            self.check(user, day + HOUR + 2, day + HOUR + 3)
        self.check(ranged, day - DAY, day - 2 * HOUR)
        self.read(ranged, day - DAY, day + DAY, code=NOT_PERMITTED)
        self.check(daily, day - DAY, day, known=("count", "sum", "mean"))
        self.assertIn("unpublished", self.read(daily, day - DAY, day + DAY, code=FAILURE))

    def container(self, user):
        """The stream or the table in which `user` finds the name."""
        caller = identity.parse_identity((user.home / "identity").read_bytes(), bytes)
        with (contextlib.closing(connection.Connection(user.server.address, caller)) as server,
              contextlib.closing(Anchors(":memory:")) as anchors,
              open_stream(server, self.name if user is self.user else self.shared,
                          anchors) as (stream, _, _)):
            return stream

    def grant_on_all(self, *flags):
        """A grant on every stream leaves them in their table."""
        reader = self.new_user()
        self.user.run("grant", "home.*", reader.id, *flags)
        return reader

    def rename(self, name):
        self.user.run("rename", self.name, name)
        former, self.name = self.name, name
        self.shared = f"{self.user.id}/{name}"
        return former

    def check_is_gone(self, name, *readers):
        with mock.patch.multiple(self, name=name, shared=f"{self.user.id}/{name}"):
            for user in self.user, *readers:
                self.assertIn("no stream", self.read(user, MARCH, APRIL, code=NOT_PERMITTED))

    def import_table(self):
        """The stream's columns span two groups, and have gaps where its neighbours have none."""
        days = range(START, START + 40 * DAY, DAY)
        lines = [f"before,n={n} v={n} {at + n}" for n in range(14) for at in days[n % 3::3]]
        lines += [self.new_line(at + second, 1 + i % 4) for i, at in enumerate(days) if i % 5 < 3
                  for second in (7, 5 * HOUR, 20 * HOUR)]
        lines += [f"after,n={n} v={n} {at}" for n in range(5) for at in days[::n + 1]]
        self.user.load("home", "\n".join(lines) + "\n", "--format", "line", "--precision", "s",
                       "--window", "1h")

    def test_closed_windows_of_a_table(self):
        self.import_table()
        first, end = START + 2 * DAY, START + 36 * DAY
        reader = self.grant_on_all("--from", rfc3339(first), "--to", rfc3339(end))
        for user in self.user, reader:
            table = self.container(user)
            self.assertEqual(table.config.kind, definition.TABLE)
            self.assertTrue(any(run.absent for run in table.runs(table.config.series[0], CELLS)))
            self.check(user, first, end)
            self.check(user, START + 3 * DAY, START + 5 * DAY)
            self.check(user, first + 8, end - 5 * HOUR, "--column", "c2", columns=["c2"])
            for _ in range(4):
                self.check(user, *sorted(self.random.sample(range(first, end), 2)))
        self.check(self.user, seconds_of("1700-01-01"), seconds_of("2260-01-01"))
        self.read(reader, first - 1, end, code=NOT_PERMITTED)
        self.read(reader, first, end, "--column", "v", code=USAGE)
        self.check_is_gone("home.none", reader)
        self.check_is_gone(".timecrypt-catalog", reader)
        self.check_is_gone(".timecrypt-table", reader)

    def test_open_windows_of_a_table(self):
        others = [f"other,n={n} v={n} {START + 1}" for n in range(15)]
        with self.gateway() as write:
            write([], others=others)
            write([START - DAY, START + 1])
            reader, revoked = (self.grant_on_all("--from", rfc3339(START)) for _ in range(2))
            for second in range(70):  # later writes replace points of blocks and of segments
                write([START + DAY - 100 + second % 45], columns=1 + second % 3)
                if second == 40:
                    self.user.run("revoke", "home.*", revoked.id)
            write([START + DAY + 1], columns=2)
        for user in self.user, reader:
            windows = list(self.container(user).body.open.values())
            self.assertEqual(len(windows), 2)
            self.assertTrue(len(windows[0].blocks) > 1 and windows[0].segments)
            self.check(user, START, START + 2 * DAY)
            self.check(user, START, START + 2)
            self.check(user, START + DAY - 90, START + DAY - 60)
            self.check(user, START + DAY - 1, START + DAY + 2, "--column", "c2", columns=["c2"])
        self.check(self.user, START - DAY, APRIL)
        self.read(reader, START - DAY, APRIL, code=NOT_PERMITTED)
        self.read(revoked, START, START + DAY, code=NOT_PERMITTED)

    def check_renaming_and_deleting(self, reader, kind):
        for name in "home.second", "home.third":
            self.check_is_gone(self.rename(name), reader)
        self.user.run("delete", self.name, "--column", "c1")
        del self.points["c1"]
        self.user.run("retention", "home.*", "--views", "200y")
        for user in self.user, reader:
            self.assertEqual(self.container(user).config.kind, kind)
            self.check(user, START + 8, START + 35 * DAY + HOUR)
            self.read(user, START, APRIL, "--column", "c1", code=USAGE)

    def test_renaming_and_deleting_a_column(self):
        self.load(range(START, START + 3 * DAY, 5000), "--window", "1h")
        original = self.name
        self.check_renaming_and_deleting(self.grant("--from", rfc3339(START)), definition.STREAM)
        # The renamed stream still has the id that goes with this name.
        self.name, self.points = original, {}
        self.load([START])
        self.check(self.user, START, APRIL)

    def test_renaming_and_deleting_in_a_table(self):
        self.import_table()
        reader = self.grant_on_all("--from", rfc3339(START))
        self.check_renaming_and_deleting(reader, definition.TABLE)
        self.user.run("delete", self.name, "--all")
        self.check_is_gone(self.name, reader)

    def test_a_stream_that_has_left_its_table(self):
        self.import_table()
        self.check(self.user, START, APRIL)
        reader = self.grant("--from", rfc3339(START + HOUR))
        for user in self.user, reader:
            self.assertEqual(self.container(user).config.kind, definition.STREAM)
            self.check(user, START + HOUR, APRIL)

    def test_rollback_within_a_session_and_past_its_end(self):
        with self.gateway() as write:
            write([START])
            write([START + 1])
            with self.recording() as older:
                self.check(self.user, START, APRIL)
            first = self.container(self.user)
            write([START + 2])
            with self.recording() as items:
                self.check(self.user, START, APRIL)
            self.assertFalse(any(item.head.proof for item in items))
            write([START + 3])
        self.load([START + 4])
        self.assertEqual(self.container(self.user).id, first.id)
        with self.recording() as items:
            self.check(self.user, START, APRIL)
        self.assertEqual({len(item.head.proof) % 32 for item in items if item.head.proof}, {8})
        self.assertIn("rolled back", self.replay(older, self.user, START, APRIL, code=NOT_VERIFIED))

    def test_a_table_must_be_as_the_catalog_has_it(self):
        self.import_table()
        with self.recording() as before:
            self.check(self.user, START, APRIL)
        for name in "home.second", "home.third":  # the revision before a pending one would pass
            self.rename(name)
        (self.user.home / "anchors").unlink()
        with self.recording() as after:
            self.check(self.user, START, APRIL)
        # Each has the catalog, the name's own id, which is not found, and then the table.
        (catalog, missing, *_), (_, _, old_table, *_) = answers(after), answers(before)
        for table in missing, old_table:
            (self.user.home / "anchors").unlink()
            self.assertIn("catalog", self.replay(catalog + missing + table + catalog,
                                                 self.user, START, APRIL, code=NOT_VERIFIED))

    def test_kept_duplicates_and_values_that_are_left_out(self):
        points = [(MARCH + 1, value) for value in ("1e300", "2", "3")]
        self.user.load(self.name, harness.csv_of(points), "--duplicates", "keep")
        for stop in MARCH + 2, APRIL:  # from the chunk, and from a digest
            self.assertEqual(self.read(self.user, MARCH, stop), {"v": statistics(["2", "3"])})

    def test_decay(self):
        self.load(range(MARCH, MARCH + 4 * DAY, 5000), "--window", "1h", "--tz", "Europe/Amsterdam")
        self.user.run("retention", self.name, "--points", "1d")
        self.user.run("decay")
        self.check(self.user, MARCH + HOUR, MARCH + 30 * HOUR)
        self.assertIn("decayed", self.read(self.user, MARCH + 1, APRIL, code=FAILURE))
        self.user.run("retention", self.name, "--points", "1d", "--windows", "2d")
        self.user.run("decay")
        self.check(self.user, MARCH - 999, MARCH + 2 * DAY)
        self.assertIn("decayed", self.read(self.user, MARCH + HOUR, APRIL, code=FAILURE))

    def test_every_item_of_an_answer_is_checked(self):
        with self.gateway("--no-tables") as write:
            write([MARCH + 1, MARCH + HOUR, MARCH + 2 * HOUR])
            write([MARCH + 2 * HOUR + 1])
        self.check_every_item(self.user, MARCH + 1, MARCH + 3 * HOUR)

    def test_every_item_of_an_answer_from_a_table_is_checked(self):
        with self.gateway() as write:
            write([START + 1, START + DAY, START + 2 * DAY + HOUR])
            for second in range(1, 34):  # the 33rd segment makes a block
                write([START + 2 * DAY + HOUR + second])
        self.assertTrue(any(window.blocks and window.segments
                            for window in self.container(self.user).body.open.values()))
        self.check_every_item(self.user, START + 1, START + 3 * DAY)

    def check_every_item(self, *arguments):
        self.check(*arguments)
        with self.recording() as items:
            self.check(*arguments)
        self.assertEqual({item.WhichOneof("content") for item in items},
                         {field.name for field in pb.Item.DESCRIPTOR.fields})
        self.replay(items, *arguments, code=0)
        for answer in lies(items):
            self.replay(answer, *arguments, code=NOT_VERIFIED)

    def replay(self, items, *arguments, code):
        call = connection.Call(mock.Mock(), iter(items))
        with mock.patch.object(connection.Connection, "read",
                               lambda *_: contextlib.nullcontext(call)):
            return self.read(*arguments, code=code)

    def test_lying_server(self):
        self.load(range(MARCH, MARCH + DAY, 1000), "--window", "1h")
        reader = self.grant("--from", rfc3339(MARCH))
        self.server.stop()
        for lie in ("add-prime sum 0", "narrow sum 0", "reorder record 0", "end-early head 0"):
            reader.server = harness.Server(self.server.data.parent, args=lie.split(),
                                           binary=harness.built("tests/support/lying_server"))
            self.addCleanup(reader.server.stop)
            self.read(reader, MARCH + 1, MARCH + 9 * HOUR, code=NOT_VERIFIED)
            reader.server.stop()

    def test_rollback(self):
        self.load([MARCH], "--window", "1h")
        reader = self.grant("--from", rfc3339(MARCH))
        self.server.stop()
        backup = shutil.copytree(self.server.data, self.directory / "backup/data")
        self.server.start()
        self.load([MARCH + 1])
        for user in self.user, reader:
            self.check(user, MARCH, APRIL)
        old = harness.Server(backup.parent)
        self.addCleanup(old.stop)
        for user, server in (self.user, old), (reader, old), (self.user, self.new_server()):
            self.read(user, MARCH, APRIL, "--server", server.address, code=NOT_VERIFIED)
        self.user.run("delete", self.name, "--all")
        self.read(self.user, MARCH, APRIL, code=NOT_PERMITTED)

    def test_tls_and_bad_input(self):
        certs = self.directory / "certs"
        self.user.run("certs", certs, "127.0.0.1")
        shutil.copy(certs / "ca.pem", self.user.home)
        self.user.server = self.new_server(
            args=["--tls-cert", certs / "127.0.0.1.pem", "--tls-key", certs / "127.0.0.1.key"])
        self.load([MARCH])
        tls, junk = ("--ca", certs / "ca.pem"), self.write("junk", "junk" * 99)
        self.check(self.user, MARCH, APRIL, *tls)
        self.read(self.user, MARCH, APRIL, code=UNAVAILABLE)
        self.read(self.user, MARCH, APRIL, *tls, "--state", junk, code=FAILURE)
        for flags in [("--from", "2025-02-30"), ("--to", "2020-01-01"), ("--to", "9999-01-01"),
                      ("--identity", junk), ("--ca", certs / "none"), ("--server", "x y"),
                      ("--column", "none")]:
            self.read(self.user, MARCH, APRIL, *tls, *flags, code=USAGE)


if __name__ == "__main__":
    harness.main()
