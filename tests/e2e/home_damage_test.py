"""What commands say about a damaged home, and that their remedies work.

tests/home/ tries every file and kind of damage in one process, which is much cheaper.
"""

import pathlib
import random
import shutil
import sys

import harness
from harness import FAILURE, NOT_PERMITTED, NOT_VERIFIED, cells, csv_of

sys.path.insert(0, str(pathlib.Path(__file__).absolute().parents[1] / "gateway"))
import rig  # noqa: E402

REMEDY = "timecrypt repair-home"


def flip(path, rng):
    data = bytearray(path.read_bytes())
    data[rng.randrange(1, len(data))] ^= 0xFF
    path.write_bytes(data)


DAMAGES = {
    "flipped": flip,
    "cut": lambda path, rng: path.write_bytes(
        path.read_bytes()[:rng.randrange(path.stat().st_size - 1)]),
    "zeroed": lambda path, rng: path.write_bytes(bytes(path.stat().st_size)),
    "removed": lambda path, rng: path.unlink(),
}


class RollbackTest(harness.TestCase):
    """The old server lacks the second point of each stream, and a revocation."""

    def setUp(self):
        super().setUp()
        self.rng, self.home = random.Random(15), self.user.home
        self.guest = self.new_user()
        self.user.run("contact", "add", "guest", self.guest.id)
        self.user.load("heart", csv_of([(0, 1)]))
        self.user.load("plain", csv_of([(0, 1)]))
        self.user.run("grant", "heart", "guest")
        (self.definition,) = self.home.glob("definitions/*")
        self.server.stop()
        shutil.copytree(self.server.data, self.directory / "old" / "data")
        self.server.start()
        self.user.run("revoke", "heart", "guest")
        self.user.load("heart", csv_of([(1, 1)]))
        self.border = (self.home / "seen2").stat().st_size
        self.user.load("plain", csv_of([(1, 1)]))

    def old_server(self):
        old = harness.Server(self.directory / "old")
        self.addCleanup(old.stop)
        return old

    def copy_of_user(self, server):
        user = self.new_user(server, init=False)
        shutil.copytree(self.home, user.home)
        return user

    def counts(self, user, **keywords):
        done = user.run("query", "*", "--stats", "count", "--format", "csv", **keywords)
        return [line.rsplit(",", 1)[1] for line in done.stdout.splitlines()[1:]], done

    def cut_off_the_last_import(self):
        seen = self.home / "seen2"
        seen.write_bytes(seen.read_bytes()[:self.border])

    def test_each_damage_gives_the_right_answer_or_is_named(self):
        old = self.old_server()
        files = sorted(path.relative_to(self.home) for path in self.home.rglob("*")
                       if path.is_file() and path.stat().st_size and path.name != "identity")
        self.assertGreaterEqual(len(files), 6)
        for file in files:
            kinds = len(DAMAGES) if file.name == "seen2" else 1
            for kind, spoil in self.rng.sample(list(DAMAGES.items()), kinds):
                with self.subTest(file=file, kind=kind):
                    user, fooled = self.copy_of_user(self.server), self.copy_of_user(old)
                    spoil(user.home / file, self.rng)
                    spoil(fooled.home / file, self.rng)
                    counts, done = self.counts(user)
                    self.assertEqual(counts, ["2", "2"])
                    self.assertEqual(REMEDY in done.stderr,
                                     file.name in ("seen", "seen2", "contacts"), done.stderr)
                    done = fooled.run("query", "plain", code=(0, NOT_VERIFIED))
                    if done.returncode == 0:
                        self.assertRegex(done.stderr, f"warning: .*/{file} .*rolled.*{REMEDY}")

    def test_a_rollback_after_a_cut_is_warned_of_until_the_repair(self):
        self.cut_off_the_last_import()
        fooled = self.copy_of_user(self.old_server())
        for _ in range(2):
            self.assertRegex(fooled.run("query", "plain").stderr, f"warning: .*/seen2 .*{REMEDY}")
        self.assertIn("timecrypt recover", fooled.run("repair-home", code=NOT_VERIFIED).stderr)
        self.assertIn("Revoked again: guest", fooled.run("recover", "--all").stdout)
        self.assertIn("server's word", fooled.run("repair-home").stdout)
        self.assertEqual(fooled.run("streams").stderr, "")

        self.user.run("repair-home")
        self.assertIn("Nothing", self.user.run("repair-home").stdout)
        self.user.server = fooled.server
        self.user.run("query", "plain", code=NOT_VERIFIED)

    def test_a_writer_that_has_lost_its_anchors_does_not_go_back_to_retired_keys(self):
        writer, name = self.new_user(), f"{self.user.id}/heart"
        self.user.run("grant", "heart", writer.id, "--write")
        self.user.run("grant", "heart", "guest")
        self.server.stop()
        shutil.rmtree(self.directory / "old")
        shutil.copytree(self.server.data, self.directory / "old" / "data")
        self.server.start()
        self.user.run("revoke", "heart", "guest")
        writer.run("query", name)
        (writer.home / "seen2").unlink()
        writer.server = self.old_server()
        writer.run("repair-home", code=NOT_VERIFIED)
        writer.load(name, csv_of([(2, 1)]), code=NOT_VERIFIED)

    def test_a_damaged_definition_is_fetched_again_or_its_stream_is_named(self):
        flip(self.definition, self.rng)
        restored = self.copy_of_user(self.old_server())
        self.assertEqual(self.user.run("query", "plain").stderr, "")
        self.assertRegex(self.user.run("streams").stderr, "warning: heart: .* fetched again")
        self.assertEqual(self.user.run("streams").stderr, "")

        done = restored.run("recover", "--all", code=FAILURE)
        self.assertRegex(done.stderr, f"heart: .*/definitions/.* is damaged.*{REMEDY}")
        self.assertIn("revokes everyone", restored.run("repair-home", code=NOT_VERIFIED).stdout)
        self.assertIn("in force: guest", restored.run("recover", "--all").stdout)
        self.guest.server = restored.server
        self.guest.run("query", f"{self.user.id}/heart", code=NOT_PERMITTED)

    def test_a_stream_that_has_lost_both_its_anchor_and_its_definition_is_refused(self):
        flip(self.definition, self.rng)
        (self.home / "seen2").unlink()
        self.user.run("query", "plain")
        done = self.user.run("query", "heart", code=NOT_VERIFIED)
        self.assertRegex(done.stderr.splitlines()[-1], f"heart: .* is damaged.*{REMEDY}")
        self.user.run("repair-home")
        counts, done = self.counts(self.user)
        self.assertEqual((counts, done.stderr), (["2", "2"], ""))

    def test_the_gateway_logs_a_loss_at_its_start_and_while_it_runs(self):
        (self.home / "seen").write_bytes(b"")
        gateway = rig.Gateway(self.user)
        self.addCleanup(gateway.stop)
        self.assertIn("/seen was found damaged", gateway.log)
        self.cut_off_the_last_import()
        gateway.request("POST", "/write", "m v=1 1", code=204, db="db")
        harness.wait_until(lambda: "/seen2 was found damaged" in gateway.log, "the warning")


class OtherFilesTest(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.rng, self.home = random.Random(15), self.user.home
        self.user.load("plain", csv_of([(0, 1)]))

    def test_a_damaged_line_costs_only_its_contact(self):
        guest = self.new_user()
        self.user.run("contact", "add", "guest", guest.id)
        self.user.run("contact", "add", "self", self.user.id)
        contacts = self.home / "contacts"
        contacts.write_text(damaged := contacts.read_text().replace("guest tc1", "guest tc?"))
        done = self.user.run("grant", "plain", "guest", code=FAILURE)
        self.assertRegex(done.stderr, f"contacts is damaged at line 2.*\n.*'guest'.*{REMEDY}")
        self.user.run("repair-home")
        self.assertEqual(cells(self.user.rows("contact", "list"), "name"), ["self"])
        self.assertEqual((self.home / "contacts.damaged").read_text(), damaged)

        with contacts.open("a") as file:  # as release 0.1.0 adds one
            file.write(f"guest {guest.id}\n")
        self.assertNotIn("contacts", self.user.run("grant", "plain", "guest").stderr)

    def test_a_backup_mends_the_identity(self):
        identity, backup = self.home / "identity", self.directory / "backup"
        self.user.run("backup", backup)
        for spoil in DAMAGES.values():
            spoil(identity, self.rng)
            done = self.user.run("streams", code=FAILURE)
            self.assertRegex(done.stderr, "/identity is .*restore it from a backup\n")
            done = self.user.run("restore", backup, code=(0, FAILURE))
            if done.returncode != 0:
                self.assertIn("move it away", done.stderr)
                identity.rename(self.directory / "damaged")
                self.user.run("restore", backup)
        self.assertEqual(self.user.streams(), ["plain"])

    def test_a_damaged_authority_or_token_is_named(self):
        self.user.run("certs", self.directory / "certs", "localhost")
        authority = pathlib.Path(shutil.copy(self.directory / "certs" / "ca.pem", self.home))
        DAMAGES["zeroed"](authority, self.rng)
        self.assertIn(f"cannot use {authority}", self.user.run("streams", code=None).stderr)
        authority.unlink()

        first = rig.Gateway(self.user, token=None)
        first.stop()
        flip(self.home / "gateway-token", self.rng)
        done = self.user.run("gateway", "--listen", "127.0.0.1:0", code=FAILURE,
                             env={"TIMECRYPT_GATEWAY_TOKEN": ""})
        self.assertIn("gateway-token is damaged; remove it", done.stderr)
        (self.home / "gateway-token").unlink()
        second = rig.Gateway(self.user, token=None)
        second.stop()
        self.assertNotEqual(first.token, second.token)


if __name__ == "__main__":
    harness.main()
