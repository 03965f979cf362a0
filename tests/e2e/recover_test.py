"""What owners, readers and writers do after the server is restored from a backup."""

import re
import shutil

import harness
from harness import NOT_PERMITTED, NOT_VERIFIED, USAGE, cells, csv_of, seconds_of

START = seconds_of("2024-01-01")


def day(number):
    return csv_of((START + 86400 * number + 3600 * i, i) for i in range(24))


class RecoverTest(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.user.load("s", day(0))

    def back_up(self):
        self.server.stop()
        shutil.copytree(self.server.data, self.directory / "backup")
        self.server.start()

    def restore(self):
        self.server.stop()
        shutil.rmtree(self.server.data)
        shutil.copytree(self.directory / "backup", self.server.data)
        self.server.start()

    def guest(self, name, *args):
        guest = self.new_user()
        guest.run("contact", "add", "ann", self.user.id)
        self.user.run("contact", "add", name, guest.id)
        self.user.run("grant", "s", name, *args)
        return guest

    def count(self, user, stream):
        return int(user.query(stream)[0]["count"])

    def readers(self):
        return cells(self.user.rows("grants", "s"), "reader")

    def test_a_revocation_is_reapplied_and_the_loss_is_printed(self):
        doctor, spouse = self.guest("doctor"), self.guest("spouse")
        self.back_up()
        self.user.run("revoke", "s", "doctor")
        coach = self.guest("coach", "--from", "2024-01-01")
        self.user.load("s", day(1))
        self.assertEqual([self.count(who, "ann/s") for who in (spouse, coach)], [48, 48])
        self.restore()

        error = self.user.run("query", "s", code=NOT_VERIFIED).stderr
        self.assertIn("timecrypt recover", error)
        kept, seen = map(int, re.findall(r"version (\d+)", error))
        said = self.user.run("recover", "s").stdout
        self.assertIn(f"Versions {kept + 1} to {seen} are lost", said)
        self.assertEqual(re.findall(r"Revoked again: (\w+)", said), ["doctor"])
        self.assertEqual(re.findall(r"Lost; grant it again.*?: (\w+)", said), ["coach"])
        self.assertEqual(self.readers(), ["spouse"])
        self.user.load("s", day(2))
        doctor.run("query", "ann/s", code=NOT_PERMITTED)
        coach.run("query", "ann/s", code=NOT_PERMITTED)

        self.user.run("grant", "s", "coach")
        for who, name in ((spouse, "ann/s"), (coach, "--all")):
            self.assertIn("timecrypt recover", who.run("query", "ann/s", code=NOT_VERIFIED).stderr)
            self.assertIn("Accepted", who.run("recover", name).stdout)
            self.assertEqual(self.count(who, "ann/s"), 48)
        self.assertIn("Not rolled back", self.user.run("recover", "s").stdout)

    def test_all_covers_deleted_new_and_untouched_streams(self):
        doctor = self.guest("doctor")
        self.user.load("quiet", day(0))
        self.back_up()
        self.user.run("delete", "s", "--all")
        self.user.load("new", day(0))
        self.restore()
        self.assertEqual(self.count(doctor, "ann/s"), 24)

        said = self.user.run("recover", "--all").stdout
        self.assertRegex(said, r"(?m)^s\n  Version \d+ is lost.*\n  It had been deleted, and is")
        self.assertRegex(said, r"(?m)^quiet\n  Not rolled back")
        self.assertRegex(
            said, r"(?m)^the stream with id \w+\n  Versions 1 to .*\n  The stream is gone")
        self.assertEqual(self.user.streams(), ["quiet"])
        doctor.run("query", "ann/s", code=NOT_PERMITTED)
        for name in ("s", "new"):
            self.assertIn("24 points added", self.user.load(name, day(0)).stdout)

    def test_a_history_that_a_revoked_writer_continued(self):
        phone = self.guest("phone", "--write")
        self.back_up()
        self.user.run("revoke", "s", "phone")
        self.restore()
        phone.load("ann/s", day(1))
        self.assertIn("timecrypt recover", self.user.run("query", "s", code=NOT_VERIFIED).stderr)
        said = self.user.run("recover", "s").stdout
        for text in ("has been continued", "under the old keys", "Revoked again: phone"):
            self.assertIn(text, said)
        phone.load("ann/s", day(2), code=NOT_PERMITTED)
        self.assertEqual(self.count(self.user, "s"), 48)

    def test_a_revoked_writers_points_are_warned_of_below_the_homes_version_too(self):
        phone = self.guest("phone", "--write")
        self.back_up()
        self.user.run("revoke", "s", "phone")
        for number in range(1, 4):
            self.user.load("s", day(number))
        self.restore()
        phone.load("ann/s", day(9))
        kept, seen = map(int, re.findall(
            r"version (\d+)", self.user.run("query", "s", code=NOT_VERIFIED).stderr))
        self.assertLess(kept, seen)
        said = self.user.run("recover", "s").stdout
        self.assertIn(f"Versions {kept + 1} to {seen} are lost, and perhaps earlier ones", said)
        self.assertIn("changes by a revoked writer: phone signed the server's newest version", said)

    def test_a_writer_waits_for_the_owner_instead_of_using_retired_keys(self):
        phone = self.guest("phone", "--write")
        self.guest("doctor")
        self.back_up()
        self.user.run("revoke", "s", "doctor")
        phone.load("ann/s", day(1))
        self.restore()
        for name in ("ann/s", "--all"):
            refusal = phone.run("recover", name, code=NOT_VERIFIED).stderr
            self.assertIn("Have the owner run", refusal)
            phone.load("ann/s", day(1), code=NOT_VERIFIED)
        self.user.run("recover", "--all")
        phone.run("recover", "--all")
        phone.load("ann/s", day(1))
        self.assertEqual(self.count(self.user, "s"), 48)

    def test_a_revocation_after_forget_is_remembered(self):
        self.guest("doctor")
        self.back_up()
        for name in ("coach", "spouse"):
            self.guest(name)
        self.restore()
        self.user.run("forget", "s")
        self.user.run("revoke", "s", "doctor")
        self.restore()
        self.assertIn("Revoked again: doctor", self.user.run("recover", "s").stdout)
        self.assertEqual(self.readers(), [])

    def test_bad_usage(self):
        self.user.run("recover", code=USAGE)
        self.user.run("recover", "s", "--all", code=USAGE)
        self.assertIn("no such stream", self.user.run("recover", "t", code=NOT_PERMITTED).stderr)
        self.user.run("recover", f"{self.new_user().id}/s", code=NOT_PERMITTED)


if __name__ == "__main__":
    harness.main()
