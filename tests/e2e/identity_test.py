"""An identity's passphrase, and its backups."""

import os
import pty
import re
import select
import signal
import termios

import harness
from harness import FAILURE, NOT_PERMITTED, USAGE, cells, csv_of

ONE_POINT = csv_of([(1700000000, 1)])


def phrases(present="", new=""):
    return {"TIMECRYPT_PASSPHRASE": present, "TIMECRYPT_NEW_PASSPHRASE": new}


class IdentityTestCase(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.file = self.user.home / "identity"
        self.backup = self.directory / "backup"
        self.user.load("s", ONE_POINT)

    def protect(self):
        self.user.run("passphrase", env=phrases(new="sésame ouvre"))

    def assert_reads(self, user, passphrase=""):
        self.assertEqual(cells(user.query("s", env=phrases(passphrase)), "count"), ["1"])


class PassphraseTest(IdentityTestCase):
    def test_set_change_and_remove(self):
        plain = self.file.read_text()
        self.protect()
        self.assertNotIn(plain.split()[-1], self.file.read_text())
        self.assertEqual(self.file.stat().st_mode & 0o777, 0o600)
        self.assertEqual(self.user.run("id").stdout, self.user.id + "\n")
        self.assertIn("TIMECRYPT_PASSPHRASE", self.user.run("streams", code=NOT_PERMITTED).stderr)
        self.assert_reads(self.user, "sésame ouvre")

        self.user.run("passphrase", env=phrases("sésame ouvre", "second"))
        for args in (["streams"], ["passphrase", "--remove"]):
            done = self.user.run(*args, env=phrases("sésame ouvre"), code=NOT_PERMITTED)
            self.assertIn("wrong", done.stderr)
        self.user.run("passphrase", "--remove", env=phrases("second"))
        self.assertEqual(self.file.read_text(), plain)

    def test_init(self):
        for env in (phrases(new="word"), phrases("word")):
            user = self.new_user(init=False)
            self.assertIn("TIMECRYPT_NEW_PASSPHRASE",
                          user.run("init", "--passphrase", code=USAGE).stderr)
            user.run("init", "--passphrase", env=env)
            user.run("init", "--passphrase", env=env, code=FAILURE)
            user.run("streams", code=NOT_PERMITTED)
            user.load("s", ONE_POINT, env=phrases("word"))

    def test_a_linked_identity_leaves_no_plain_copy(self):
        self.file.rename(self.backup)
        self.file.symlink_to(self.backup)
        self.protect()
        self.assertNotIn("seed", self.backup.read_text())

    def test_altered_files(self):
        self.protect()
        good = self.file.read_text()
        for pattern, replacement, code in (
                (r"argon2id \d+", "argon2id 4000000000", FAILURE),
                (r"argon2id \d+", "argon2id 0", FAILURE),
                (r"65536\n", "999999999999\n", FAILURE),
                (r"..\n\Z", "\n", FAILURE),
                ("identity 2", "identity 3", FAILURE),
                (r"argon2id \d+", "argon2id 1", NOT_PERMITTED),
                (self.user.id, self.new_user().id, NOT_PERMITTED)):
            self.file.write_text(re.sub(pattern, replacement, good))
            done = self.user.run("streams", env=phrases("sésame ouvre"), code=code)
            self.assertIn(str(self.file), done.stderr)

    def converse(self, args, *answers):
        """Types an answer at each prompt. Returns the exit code and what the terminal showed."""
        pid, terminal = pty.fork()
        if pid == 0:
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            os.execve(harness.CLIENT, [harness.CLIENT, *args], self.user.environment(phrases()))
        self.addCleanup(os.close, terminal)
        shown, answers = b"", list(answers)
        while select.select([terminal], [], [], harness.TIMEOUT_S)[0]:
            try:
                shown += os.read(terminal, 4096)
            except OSError:
                break
            if answers and shown.endswith(b": "):
                os.write(terminal, answers.pop(0).encode())
        else:
            os.kill(pid, signal.SIGKILL)
        code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        self.assertTrue(termios.tcgetattr(terminal)[3] & termios.ECHO)
        return code, shown.decode()

    def test_the_terminal(self):
        self.assertEqual(self.converse(["passphrase"], "one\n", "other\n")[0], USAGE)
        self.assertEqual(self.converse(["passphrase"], "\n", "\n")[0], USAGE)
        self.assertEqual(self.converse(["passphrase"], "hidden\n", "hidden\n")[0], 0)
        code, shown = self.converse(["query", "s"], "hidden\n")
        self.assertEqual(code, 0, shown)
        self.assertNotIn("hidden", shown)
        self.assertEqual(self.converse(["streams"], "\x03")[0], -signal.SIGINT)
        self.assertEqual(self.converse(["streams"], "\x04")[0], USAGE)


class BackupTest(IdentityTestCase):
    def test_a_backup_reads_the_data_elsewhere(self):
        for _ in range(2):
            self.user.run("backup", self.backup)
        self.assertEqual(self.backup.stat().st_mode & 0o777, 0o600)
        heir = self.new_user(init=False)
        self.assertEqual(heir.run("restore", self.backup).stdout.strip(), self.user.id)
        self.assert_reads(heir)

    def test_a_backup_keeps_its_passphrase(self):
        self.protect()
        self.user.run("backup", self.backup)
        heir = self.new_user(init=False)
        heir.run("restore", self.backup, env=phrases("guess"), code=NOT_PERMITTED)
        self.assertFalse(heir.home.exists())
        heir.run("restore", self.backup, env=phrases("sésame ouvre"))
        heir.run("streams", code=NOT_PERMITTED)
        self.assert_reads(heir, "sésame ouvre")

    def test_it_mends_a_forgotten_passphrase_or_a_damaged_file(self):
        self.user.run("backup", self.backup)
        for spoil in (self.protect, lambda: self.file.write_text(self.file.read_text()[:-9])):
            spoil()
            self.user.run("restore", self.backup)
            self.assert_reads(self.user)

    def test_nothing_else_is_overwritten(self):
        self.new_user().run("backup", self.backup)
        theirs = self.backup.read_text()
        self.user.run("backup", self.backup, code=FAILURE)
        self.assertEqual(self.backup.read_text(), theirs)
        for ours in (self.file.read_text(), "timecrypt identity 9\n"):
            self.file.write_text(ours)
            done = self.user.run("restore", self.backup, code=FAILURE)
            self.assertIn("another identity", done.stderr)
            self.assertEqual(self.file.read_text(), ours)

    def test_bad_backups(self):
        good, heir = self.file.read_text(), self.new_user(init=False)
        for text in ("", ONE_POINT, good[:-3], good[:-9] + "0" * 8 + "\n", good + "x" * 5000):
            heir.run("restore", self.write("bad", text), code=USAGE)
        heir.run("restore", self.directory / "missing", code=USAGE)
        self.assertFalse(heir.home.exists())


if __name__ == "__main__":
    harness.main()
