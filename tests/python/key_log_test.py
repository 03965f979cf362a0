"""The Python client reads through groups, rotations and private or expiring grants.

The data is synthetic, and the real `timecrypt` writes it to a real server.
"""

import contextlib
import csv
import io
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import support  # noqa: F401
import harness
from harness import FAILURE, NOT_PERMITTED, NOT_VERIFIED, USAGE, rfc3339, seconds_of
from nacl import bindings, pwhash
from tcread import connection, crypto, identity
from tcread.__main__ import main
from tcread.definition import Definition
from tcread.errors import NotVerified
from tcread.key_log import KeyLog, place_of
from tcread.names import own_stream_id
from timecrypt.v1 import timecrypt_pb2 as pb

HOUR, DAY = 3600, 86400
START = seconds_of("2025-03-01")
END = START + 9 * DAY
COLUMNS = "column", "count", "sum", "min", "max"


def caller_of(user):
    return identity.parse_identity((user.home / "identity").read_bytes(), bytes)


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 1]) + data[at:][1:]


class KeyLogTest(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.name, self.days = "meter", 0
        self.load("--window", "1h")

    def load(self, *flags, writer=None):
        """Adds the next day."""
        times = range(START + self.days * DAY, START + (self.days + 1) * DAY, 5000)
        self.days += 1
        writer = writer or self.user
        writer.load(self.path(writer), harness.csv_of((t, t % 997 / 4) for t in times), *flags)

    def path(self, user):
        return self.name if user.id == self.user.id else f"{self.user.id}/{self.name}"

    def grant(self, holder, *flags):
        self.user.run("grant", self.name, holder, *(flags or ("--from", rfc3339(START))))

    def new_group(self, *members):
        """Its administrator and its id."""
        administrator = self.new_user()
        group = administrator.run("group", "create", "team").stdout.strip()
        for member in members:
            administrator.run("group", "add", "team", member.id)
        return administrator, group

    def rotate(self, *users):
        """All at once, since each waits three seconds for servers to refuse its old key."""
        def one(user):
            key = user.home.parent / "recovery"
            user.run("recovery-key", key)
            user.run("rotate", "--recovery-key", key, "--yes")

        with ThreadPoolExecutor(len(users)) as pool:
            list(pool.map(one, users))

    def read(self, user, start=START, stop=END, code=0):
        """The rows, or after a failure its message."""
        out, err = io.StringIO(), io.StringIO()
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            got = main([self.path(user), "--server", self.server.address,
                        "--identity", str(user.home / "identity"),
                        "--state", str(user.home / "anchors"),
                        "--from", rfc3339(start), "--to", rfc3339(stop)])
        self.assertEqual(got, code, err.getvalue())
        if code:
            self.assertEqual(out.getvalue(), "")
        return err.getvalue() if code else list(csv.DictReader(io.StringIO(out.getvalue())))

    def check(self, user, start=START + 1, stop=END):
        """It prints what the CLI does."""
        expected = user.query(self.path(user), "--from", rfc3339(start), "--to", rfc3339(stop),
                              "--stats", ",".join(COLUMNS[1:]))
        self.assertGreater(int(expected[0]["count"]), 0)
        self.assertEqual(*([(column, *map(float, rest))
                            for column, *rest in harness.cells(rows, *COLUMNS)]
                           for rows in (self.read(user, start, stop), expected)))

    def head(self, user, stream):
        with (contextlib.closing(connection.Connection(self.server.address, caller_of(user))) as to,
              to.read() as call):
            call.send(pb.StreamRead(stream=stream))
            return call.take("head").head

    def log_of(self, public_id):
        return self.head(self.user, place_of(identity.parse_public_id(public_id))).definition

    def definition_for(self, user):
        return self.head(user, own_stream_id(caller_of(self.user), self.name)).definition

    @contextlib.contextmanager
    def lying(self, change):
        """Passes each head's definition, which may be a key log, through `change`."""
        def read_items(messages):
            for item in real(messages):
                if item.head.definition:
                    item.head.definition = change(item.head.definition)
                yield item

        real = connection.read_items
        with mock.patch.object(connection, "read_items", read_items):
            yield

    def refused_with(self, user, honest, instead):
        with self.lying(lambda sent: instead if sent == honest else sent):
            return self.read(user, code=NOT_VERIFIED)

    def test_a_group_that_loses_a_member(self):
        staying, leaving, late = (self.new_user() for _ in range(3))
        administrator, group = self.new_group(staying, leaving)
        self.grant(group)
        self.check(staying)
        self.check(leaving)
        self.read(administrator, code=NOT_PERMITTED)
        before = self.log_of(group)

        administrator.run("group", "remove", "team", leaving.id)
        self.check(staying)  # with the group's earlier key
        self.load()
        administrator.run("group", "add", "team", late.id)
        for user in staying, late:
            self.check(user)
        self.read(leaving, code=NOT_PERMITTED)
        self.assertIn("rolled back", self.refused_with(staying, self.log_of(group), before))

    def test_a_private_and_expiring_grant_to_a_group_on_a_table(self):
        lines = [f"m,n={n} v={n + i / 2} {START + i * 7000}\n" for n in range(20) for i in range(9)]
        self.user.load("home", "".join(lines), "--format", "line", "--precision", "s")
        member, leaving = self.new_user(), self.new_user()
        administrator, group = self.new_group(member, leaving)
        self.user.run("grant", "home.*", group, "--from", rfc3339(START), "--expires", "90d",
                      "--private")
        self.name = "home.m,n=3"
        self.check(member)
        administrator.run("group", "remove", "team", leaving.id)
        self.load()
        self.check(member)
        self.read(leaving, code=NOT_PERMITTED)

    def test_grants_add_up(self):
        self.load()
        self.load()
        reader = self.new_user()
        days = [rfc3339(START + n * DAY + 5 * HOUR) for n in range(4)]
        self.grant(reader.id, "--from", days[0], "--to", days[1])
        self.grant(reader.id, "--from", days[1], "--to", days[2], "--expires", "1d", "--private")
        self.grant(self.new_group(reader)[1], "--from", days[2], "--to", days[3])
        first, end = START + 5 * HOUR, START + 3 * DAY + 5 * HOUR
        self.check(reader, first, end)
        self.read(reader, first, end + 1, code=NOT_PERMITTED)
        with mock.patch("tcread.members.time", time=lambda: time.time() + 2 * DAY):
            self.read(reader, first, first + DAY)
            self.read(reader, first, end, code=NOT_PERMITTED)

    def test_a_private_grant(self):
        reader = self.new_user()
        self.grant(reader.id, "--from", rfc3339(START), "--private")
        self.check(reader)
        self.check(self.user)
        with self.lying(lambda sent: flipped(sent, -1)):
            for user in reader, self.user:
                self.assertIn("private grant", self.read(user, code=NOT_VERIFIED))

    def test_rotations(self):
        """One test for all that takes seconds to happen."""
        reader, writer, member, brief = (self.new_user() for _ in range(4))
        administrator, group = self.new_group(member)
        self.grant(reader.id)
        self.grant(group, "--from", rfc3339(START), "--expires", "1d", "--private")
        self.grant(writer.id, "--write")
        self.grant(brief.id, "--from", rfc3339(START), "--expires", "2s")
        self.check(member)
        group_log, definition = self.log_of(group), self.definition_for(reader)

        self.rotate(self.user, reader, writer, member, administrator)
        self.read(brief, code=NOT_PERMITTED)
        self.check(member)  # its box in the group's log is for its earlier key
        administrator.run("group", "add", "team", member.id)
        self.load()
        self.check(reader)
        self.load(writer=writer)
        for user in reader, writer, member, self.user:
            self.check(user)
        self.assertIn("rolled back", self.refused_with(member, self.log_of(group), group_log))
        self.check_a_replaced_key_is_refused(reader, definition)
        self.check_altered_logs_are_refused(member, self.log_of(group), self.log_of(self.user.id))
        self.check_identity_files(reader)

    def check_a_replaced_key_is_refused(self, reader, earlier_definition):
        owner, definition = caller_of(self.user), self.definition_for(reader)
        self.assertIn("replaced", self.refused_with(reader, definition, earlier_definition))
        # Whoever has the first key can pin a recovery key of their own.
        log = KeyLog(self.log_of(self.user.id))
        other = self.resigned(log, owner.seeds[0], bytes(32))
        self.assertIn("replaced", self.refused_with(reader, log.data, other.data))
        with self.assertRaisesRegex(NotVerified, "another key log"):
            Definition(definition, own_stream_id(owner, self.name)).check_key(other)

    def resigned(self, log, first_seed, recovery_seed):
        """A person's log, under another recovery key."""
        def signed(seed, label, content):
            return content + crypto.signing_key(seed).sign(crypto.H(label, content)).signature

        pin = signed(first_seed, "key pin", log.pin[:35] + crypto.public_key_of(recovery_seed))
        return KeyLog(signed(recovery_seed, "key entry", pin + log.data[len(pin):-64]))

    def check_altered_logs_are_refused(self, member, *logs):
        for log, other in logs, logs[::-1]:
            for at in range(0, len(log), 7):
                self.assertRaises(NotVerified, KeyLog, flipped(log, at))
            for instead in flipped(log, 140), other:
                self.refused_with(member, log, instead)

    def check_identity_files(self, user):
        file, seed = user.home / "identity", caller_of(user).seeds[-1]
        text = file.read_text().rstrip()
        for damaged in text[:-1] + "01"[text[-1] == "0"], text[:text.index("\nlog")]:
            file.write_text(damaged)
            self.read(user, code=USAGE)
        salt, nonce = bytes(16), bytes(24)
        sealed = bindings.crypto_aead_xchacha20poly1305_ietf_encrypt(
            seed, user.id.encode(), nonce, pwhash.argon2id.kdf(32, b"secret", salt, 1, 8 << 20))
        locked = (f"timecrypt identity 4\nid {user.id}\nargon2id 1 8192\n"
                  f"sealed {(salt + nonce + sealed).hex()}\n{text.splitlines()[-1]}\n")
        self.assertEqual(identity.parse_identity(locked.encode(), b"secret".lower).seeds[-1], seed)

    def test_an_unsound_group_hides_no_other_grant(self):
        member = self.new_user()
        log = self.log_of(self.new_group(member)[1])
        self.grant(member.id)
        with self.lying(lambda sent: flipped(sent, -1) if sent == log else sent):
            self.check(member)

    def test_a_server_that_has_lost_a_key_log(self):
        reader = self.new_user()
        self.grant(reader.id)
        self.server.stop()
        backup = shutil.copytree(self.server.data, self.directory / "backup/data")
        self.server.start()
        self.user.run("recovery-key", self.directory / "recovery")
        self.check(reader)
        self.server = harness.Server(backup.parent)
        self.addCleanup(self.server.stop)
        self.assertIn("lost a key log", self.read(reader, code=NOT_VERIFIED))

    def test_a_timed_writer_is_refused(self):
        reader, writer = self.new_user(), self.new_user()
        self.grant(reader.id)
        self.grant(writer.id, "--write", "--from", rfc3339(START + DAY))
        for user in reader, writer:
            self.assertIn("timed writer", self.read(user, code=FAILURE))
        self.name = "other"
        self.load()
        self.grant(reader.id)
        self.check(reader)


if __name__ == "__main__":
    harness.main()
