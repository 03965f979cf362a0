"""Broken streams, upgrades, checkpoints and strangers, through the command line."""

import shutil

import harness
from harness import NOT_PERMITTED, NOT_VERIFIED, USAGE, cells, csv_of, seconds_of

START = seconds_of("2024-01-01")
FORMAT_1 = {"TIMECRYPT_STREAM_FORMAT": "1"}


def day(number, value=1):
    return csv_of((START + 86400 * number + 3600 * i, value) for i in range(24))


class Case(harness.TestCase):
    def guest(self, name, stream=None, *args):
        guest = self.new_user()
        guest.run("contact", "add", "ann", self.user.id)
        self.user.run("contact", "add", name, guest.id)
        if stream:
            self.user.run("grant", stream, name, *args)
        return guest

    def total(self, user, *args):
        return int(user.query(*args, "--stats", "sum")[0]["sum"])


class BrokenTest(Case):
    def spoil(self, env=None):
        for name in ("s", "other"):
            self.user.load(name, day(0), "--window", "1h", env=env)
            self.user.run("retention", name, "--points", "100y")
        self.doctor = self.guest("doctor", "s")
        self.user.run("grant", "other", "doctor")
        self.phone = self.guest("phone", "s", "--write")
        self.phone.load("ann/s", day(1, 2))
        self.phone.spoil("ann/s")

    def test_it_is_named_and_set_aside(self):
        self.spoil()
        for user, owner in (self.user, ""), (self.doctor, "ann/"):
            error = user.run("query", owner + "s", code=NOT_VERIFIED).stderr
            self.assertRegex(error, f"{owner}s: the stream is broken.*timecrypt repair")
            self.assertIn(f"{owner}s: the stream is broken", user.run("streams").stderr)
            self.assertEqual(user.streams(), [owner + "other"])
            self.assertEqual(self.total(user, "*oth*"), 24)
            user.run("query", "*", "--combine", code=NOT_VERIFIED)
        self.user.load("s", day(2), code=NOT_VERIFIED)
        self.assertIn("other", self.user.run("decay").stdout)
        self.assertIn("It is broken", self.user.run("recover", "--all").stdout)
        self.assertEqual(cells(self.user.rows("grants", "s"), "reader"), ["doctor", "phone"])

    def check_repair(self):
        self.doctor.run("repair", "ann/s", code=NOT_PERMITTED)
        said = self.user.run("repair", "s").stdout
        self.assertRegex(said, r"in the name of phone, was unsound.*\nReturned to version")
        self.assertEqual([self.total(self.user, "s"), self.total(self.doctor, "ann/s")], [72, 72])
        self.assertIn("is sound", self.user.run("repair", "s").stdout)

    def test_repair_returns_to_the_last_sound_state(self):
        self.spoil()
        self.check_repair()

    def test_repair_works_in_format_1(self):
        self.spoil(FORMAT_1)
        self.check_repair()

    def test_the_owner_revokes_and_goes_on(self):
        self.spoil()
        self.assertIn("timecrypt repair", self.user.run("revoke", "s", "phone").stderr)
        self.phone.run("query", "ann/s", code=NOT_PERMITTED)
        self.user.load("s", day(2))
        self.assertEqual(self.total(self.doctor, "ann/s"), 96)

    def test_the_owner_deletes_it_and_makes_it_again(self):
        self.spoil()
        self.user.run("delete", "s", "--all")
        self.user.load("s", day(2))
        self.assertEqual(self.total(self.user, "s"), 24)

    def test_a_cohort_member_spoils_only_the_cohort(self):
        self.user.load("own", day(0))
        members = [self.guest(f"m{i}") for i in range(3)]
        self.user.run("cohort", "propose", "study", *(member.id for member in members), "--every",
                      "1d", "--from", "2024-01-01", "--to", "2024-01-03", "--column", "v")
        members[0].spoil("*.timecrypt-cohort,joined=*")
        self.assertEqual(self.user.run("streams").stderr, "")
        self.assertEqual(self.total(self.user, "*"), 24)
        self.assertIn("study", self.user.run("cohort", "list").stdout)
        self.user.run("decay")


class UpgradeTest(Case):
    def test_it_changes_no_answer_and_is_not_undone(self):
        for name in ("a", "b"):
            self.user.load(name, day(0) + day(40, 3).partition("\n")[2], "--window", "1h",
                           env=FORMAT_1)
        daily = self.guest("daily", "a", "--resolution", "1d")
        before = self.user.query("a", "--every", "7h"), daily.query("ann/a", "--every", "1d")
        self.assertEqual(self.user.run("upgrade", "*", "--dry-run").stdout,
                         "a: would be upgraded to format 2\nb: would be upgraded to format 2\n")
        daily.run("upgrade", "ann/a", code=NOT_PERMITTED)
        self.assertEqual(self.user.run("upgrade", "a").stdout, "a: upgraded to format 2\n")
        self.assertEqual((self.user.query("a", "--every", "7h"),
                          daily.query("ann/a", "--every", "1d")), before)
        self.user.run("delete", "a", "--all")
        self.user.load("a", day(0), env=FORMAT_1)
        self.assertEqual(self.user.run("upgrade", "*").stdout,
                         "a: has format 2\nb: upgraded to format 2\n")
        self.user.run("upgrade", "none*", code=NOT_PERMITTED)
        self.user.load("c", day(0), env={"TIMECRYPT_STREAM_FORMAT": "3"}, code=USAGE)

    def test_only_a_relay_grant_upgrades(self):
        self.user.load("s", day(0), env=FORMAT_1)
        relay = self.guest("phone", "s", "--write")
        self.assertIn("would be", self.user.run("upgrade", "s", "--dry-run").stdout)
        self.assertIn("Upgraded s to format 2",
                      self.user.run("grant", "s", self.new_user().id, "--relay").stdout)
        self.assertEqual(self.total(relay, "ann/s"), 24)


class CheckpointTest(Case):
    def test_two_people_find_out_that_they_are_shown_different_histories(self):
        self.user.load("s", day(0))
        doctor, phone = self.guest("doctor", "s"), self.guest("phone", "s", "--write")
        shared = self.user.run("checkpoint", "s").stdout.strip()
        self.server.stop()
        shutil.copytree(self.server.data, self.directory / "fork" / "data")
        self.server.start()
        phone.server = doctor.server = harness.Server(self.directory / "fork")
        self.addCleanup(phone.server.stop)
        self.user.load("s", day(1))
        ours = self.user.run("checkpoint", "s").stdout.strip()
        self.assertIn("ann has seen version",
                      doctor.run("checkpoint", "ann/s", ours, code=NOT_VERIFIED).stderr)
        for number in (2, 3):
            phone.load("ann/s", day(number))
        theirs = doctor.run("checkpoint", "ann/s").stdout.strip()
        self.assertIn("as ann saw it is not in the history",
                      doctor.run("checkpoint", "ann/s", ours, code=NOT_VERIFIED).stderr)
        self.user.run("checkpoint", "s", theirs, code=NOT_VERIFIED)
        phone.run("checkpoint", "ann/s", theirs)
        wrapped = "\r\n".join(shared[at:at + 70] for at in range(0, len(shared), 70))
        self.assertIn("ann saw version", doctor.run("checkpoint", "ann/s", wrapped).stdout)
        self.assertEqual(self.total(self.user, "s"), 48)

    def test_an_altered_or_misplaced_one_is_bad_input(self):
        for name in ("a", "b"):
            self.user.load(name, day(0))
        text = self.user.run("checkpoint", "a").stdout.strip()
        altered = text[:90] + "AB"[text[90] == "A"] + text[91:]
        for stream, given, cause in [("b", text, "another stream"), ("a", text[:-9], "cut short"),
                                     ("a", altered, "altered"), ("a", "hello", "not a checkpoint")]:
            self.assertIn(cause, self.user.run("checkpoint", stream, given, code=USAGE).stderr)


class StrangerTest(Case):
    def setUp(self):
        super().setUp()
        self.user.load("temp", day(0))
        self.friend, self.stranger = self.guest("bob"), self.new_user()
        for who, value in (self.friend, 10), (self.stranger, 100):
            who.load("temp", day(0, value))
            who.run("grant", "temp", self.user.id)

    def test_a_patterns_text_matches_no_part_of_an_id(self):
        self.assertEqual(self.total(self.user, "t*", "--combine"), 24)
        for pattern in ("tc1*", f"*{self.stranger.id[5:20]}*", f"{self.stranger.id[:-1]}*"):
            self.assertEqual(self.user.streams(pattern), [])
        self.assertEqual(self.total(self.user, "b*", "--combine"), 240)
        self.assertEqual(self.total(self.user, f"{self.stranger.id}/t*"), 2400)

    def test_a_leading_asterisk_matches_them_with_a_warning(self):
        self.assertEqual(self.total(self.user, "*temp", "--combine"), 2664)
        warning = self.user.run("query", "*temp").stderr
        self.assertIn(f"{self.stranger.id}, who is not a contact", warning)
        self.assertNotIn(self.friend.id, warning)
        self.assertEqual(self.total(self.user, "*temp", "--combine", "--contacts-only"), 264)

    def test_one_that_cannot_answer_is_left_out(self):
        for name in ("coarse", "spoilt"):
            self.stranger.load(f"{name}/temp".replace("/", "\\/"), day(0, 1000))
        self.stranger.run("grant", "coarse\\/temp", self.user.id, "--resolution", "1mo")
        self.stranger.run("grant", "spoilt\\/temp", self.user.id)
        self.stranger.spoil("spoilt*")
        query = ("*temp", "--combine", "--every", "1d")
        self.assertEqual(self.total(self.user, *query), 2664)
        self.assertEqual(self.user.run("query", *query).stderr.count("left out: "), 2)

    def test_a_declined_owner_stays_hidden(self):
        self.user.run("decline", self.stranger.id)
        self.stranger.load("later", day(0))
        self.stranger.run("grant", "later", self.user.id)
        self.assertEqual(self.user.streams(), ["bob/temp", "temp"])
        self.assertEqual(self.user.run("query", "*temp").stderr, "")
        self.assertEqual(self.user.run("decline").stdout, self.stranger.id + "\n")
        self.user.run("decline", self.user.id, code=USAGE)
        self.user.run("decline", self.stranger.id, "--undo")
        self.assertEqual(len(self.user.streams()), 4)


if __name__ == "__main__":
    harness.main()
