"""Recovery keys, rotation, groups, expiry and private grants, through the commands."""

import datetime
import shutil
import time

import cluster
import harness
from harness import FAILURE, NOT_PERMITTED, USAGE, cells, csv_of, seconds_of

START = seconds_of("2024-01-01")
DAY_S = 86400


def day(number):
    return csv_of((START + DAY_S * number + 3600 * i, i) for i in range(24))


def count(user, stream):
    return int(user.query(stream)[0]["count"])


class People(harness.TestCase):
    def share_heart(self):
        self.doctor, self.key = self.new_user(), self.directory / "recovery"
        self.user.load("heart", day(0))
        self.user.run("recovery-key", self.key)
        self.user.run("contact", "add", "doctor", self.doctor.id)
        self.user.run("grant", "heart", "doctor")
        self.doctor.run("contact", "add", "ann", self.user.id)

    def copy_home(self):
        copy = self.new_user(init=False)
        shutil.copytree(self.user.home, copy.home)
        return copy


class RotationTest(People):
    def test_a_stolen_home_is_cut_off_with_the_grant_that_it_made(self):
        secret = {"TIMECRYPT_PASSPHRASE": "a", "TIMECRYPT_NEW_PASSPHRASE": "a"}
        self.share_heart()
        thief, friend = self.copy_home(), self.new_user()
        thief.run("grant", "heart", friend.id, "--private")
        self.user.run("passphrase", env=secret)
        self.user.run("backup", self.directory / "old")
        (self.user.home / "gateway-token").write_bytes(b"stolen")

        said = self.user.run("rotate", "--recovery-key", self.key, env=secret).stdout
        self.assertRegex(said, f"Dropped.*a grant to {friend.id}.*on heart")
        self.assertFalse((self.user.home / "gateway-token").exists())
        self.assertIn("rotation", thief.load("heart", day(1), code=NOT_PERMITTED).stderr)
        self.assertEqual(friend.streams(), [])
        self.user.run("streams", code=NOT_PERMITTED)  # it still has its passphrase
        self.user.run("restore", self.directory / "old", env=secret, code=(FAILURE, USAGE))
        self.user.load("heart", day(1), env=secret)
        self.assertEqual(count(self.doctor, "ann/heart"), 48)

        self.user.run("backup", self.directory / "new")
        thief.run("restore", self.directory / "new", env=secret)
        self.assertEqual(thief.streams(env=secret), ["heart"])

    def test_an_empty_home_lists_what_it_has_not_seen_and_keeps_it_with_yes(self):
        self.share_heart()
        self.doctor.load("notes", day(0))
        self.doctor.run("grant", "notes", "ann")
        home = self.new_user(init=False)
        asked = home.run("rotate", "--recovery-key", self.key, code=USAGE)
        self.assertIn(f"a grant to {self.doctor.id}", asked.stdout)
        self.assertIn("--yes", asked.stderr)
        self.assertIn("timecrypt rotate", home.load("heart", day(1), code=NOT_PERMITTED).stderr)
        home.run("rotate", "--recovery-key", self.key, code=USAGE)
        home.run("rotate", "--recovery-key", self.key, "--yes")
        self.assertEqual(home.run("id").stdout.strip(), self.user.id)
        home.load("heart", day(1))
        self.assertEqual(cells(home.rows("grants", "heart"), "reader"), ["doctor"])
        self.assertEqual([count(self.doctor, "ann/heart"), count(home, "doctor/notes")], [48, 24])
        self.user.run("streams", code=NOT_PERMITTED)

    def test_a_wrong_file_is_named_and_changes_nothing(self):
        self.assertIn("recovery-key", self.new_user(init=False).run("init").stderr)
        self.share_heart()
        kept = self.key.read_text()
        self.assertEqual(self.key.stat().st_mode & 0o77, 0)
        self.user.run("recovery-key", self.key)
        self.assertIn("already has", self.user.run("recovery-key", self.directory / "second",
                                                   code=(FAILURE, USAGE)).stderr)
        self.assertIn("another identity",
                      self.doctor.run("rotate", "--recovery-key", self.key, code=USAGE).stderr)
        for text in ("", kept[:-10], (self.user.home / "identity").read_text()):
            done = self.user.run("rotate", "--recovery-key", self.write("bad", text), code=USAGE)
            self.assertIn("is not a recovery key", done.stderr)
        self.user.run("recovery-key", self.write("crlf", kept.replace("\n", "\r\n")))
        self.assertEqual(count(self.user, "heart"), 24)


class SharingTest(People):
    def test_a_clinic_needs_one_command_from_each_patient(self):
        clinic, doctors = self.new_user(), [self.new_user() for _ in range(2)]
        ward = clinic.run("group", "create", "ward").stdout
        self.assertRegex(ward, r"^tc1\w+\n$")
        text = "time,kind,v\n" + "".join(f"2024-01-01T00:00:00Z,{i},{i}\n" for i in range(40))
        self.user.load("vitals", text, "--tag", "kind")
        self.user.run("grant", "*", ward.strip(), "--private", "--expires", "90d", "--future")
        self.user.load("heart", day(0))
        for doctor in doctors:
            clinic.run("group", "add", "ward", doctor.id)
            self.assertEqual(len(doctor.streams()), 41)
        self.assertEqual(cells(doctors[0].rows("group", "list"), "name", "members"),
                         [("ward", "2")])
        clinic.run("group", "remove", "ward", doctors[0].id)
        self.assertEqual(cells(self.user.rows("group", "list", ward.strip()), "id"),
                         [doctors[1].id])
        self.assertEqual(doctors[0].streams(), [])
        self.user.load("heart", day(1))
        self.assertEqual(count(doctors[1], f"{self.user.id}/heart"), 48)
        for row in self.user.rows("grants", "heart") + self.user.rows("grants", "*")[-1:]:
            self.assertRegex(row["allows"], "expiring at .*, in private")

    def test_terms_that_cannot_be_are_refused(self):
        self.user.load("heart", day(0))
        reader = self.new_user().id
        for flags, cause in ((["--expires", "2020-01-01"], "expired"), (["--expires", "x"], "90d"),
                             (["--expires", "9999y"], "2261|length"),
                             (["--private", "--write"], "private")):
            self.assertRegex(self.user.run("grant", "heart", reader, *flags, code=USAGE).stderr,
                             cause)
        self.assertEqual(self.user.rows("grants", "heart"), [])

    def test_a_grant_that_needs_format_2_upgrades_the_stream_and_says_so(self):
        self.user.load("heart", day(0), env={"TIMECRYPT_STREAM_FORMAT": "1"})
        reader = self.new_user()
        self.assertIn("format 2",
                      self.user.run("grant", "heart", reader.id, "--expires", "1d").stderr)
        self.assertEqual(count(reader, f"{self.user.id}/heart"), 24)

    def test_elapsed_times_round_inward_for_a_resolution_reader(self):
        today = int(time.time()) // DAY_S * DAY_S
        self.user.load("s", csv_of((today - 3600 * i, 1) for i in range(1, 241)), "--tz", "UTC")
        reader, name = self.new_user(), f"{self.user.id}/s"
        self.user.run("grant", "s", reader.id, "--resolution", "1d")
        rows = reader.query(name, "--every", "1d", "--from", "-7d", "--to", "-2d")
        self.assertEqual(cells(rows, "count"), ["24"] * 4)
        noon = datetime.datetime.fromtimestamp(today - DAY_S * 3.5, datetime.timezone.utc)
        self.assertIn("borders", reader.run("query", name, "--every", "1d", "--from",
                                            noon.isoformat(), code=NOT_PERMITTED).stderr)

    def test_a_phone_writes_from_now_on_and_cannot_touch_history(self):
        phone, name = self.new_user(), f"{self.user.id}/heart"
        self.user.load("heart", day(0))
        granted = self.user.run("grant", "heart", phone.id, "--write", "--from", "now")
        self.assertIn("every point from", granted.stdout + granted.stderr)
        phone.load(name, csv_of([(int(time.time()), 61)]))
        self.assertEqual([count(phone, name), count(self.user, "heart")], [1, 25])
        self.assertIn("from", phone.load(name, day(1), code=NOT_PERMITTED).stderr)
        phone.run("export", name, "--from", "2024-01-01", code=NOT_PERMITTED)
        phone.run("delete", name, "--from", "2024-01-01", "--to", "2024-01-02", code=NOT_PERMITTED)
        self.assertEqual(count(self.user, "heart"), 25)
        self.user.run("grant", "heart", phone.id, "--write", "--to", "2030-01-01", code=USAGE)


class ClusterTest(cluster.ClusterTestCase, People):
    def test_every_frontend_soon_refuses_a_removed_member_and_an_old_key(self):
        self.share_heart()
        first, second = self.server.frontends
        thief, member, name = self.copy_home(), self.new_user(second), f"{self.user.id}/heart"
        self.user.server, thief.server = first, second
        self.user.run("group", "create", "ward")
        self.user.run("group", "add", "ward", member.id)
        self.user.run("grant", "heart", "ward")
        self.assertEqual([count(member, name), count(thief, "heart")], [24, 24])
        self.user.run("group", "remove", "ward", member.id)
        self.user.run("rotate", "--recovery-key", self.key)  # which waits for the frontends
        thief.query("heart", code=NOT_PERMITTED)
        member.query(name, code=NOT_PERMITTED)
        self.user.server = second
        self.user.load("heart", day(1))
        self.assertEqual(count(self.doctor, "ann/heart"), 48)


if __name__ == "__main__":
    harness.main()
