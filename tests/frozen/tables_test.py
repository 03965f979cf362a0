"""What each release since 0.2.0 stored of story_of_tables.py opens, whole, in this one."""

import release
import harness
import rig
import stored
from harness import NOT_PERMITTED, cells


class TableTests(stored.StoredData):
    def new_user(self):
        return self.old.user("eve")

    def names(self, ending=""):
        """Eve's streams of numbers."""
        found = sorted(path.stem.removeprefix("eve.")
                       for path in (self.old.path / "expected").glob(f"eve.*{ending}.csv"))
        self.assertTrue(found)
        return [name for name in found if name != "door"]

    def expected(self, name):
        return self.old.expected(f"eve.{name}")

    def check_everything(self, user):
        self.assertEqual(user.streams(), sorted([*self.names(), "door"]))
        for name in self.names():
            self.check_stream(user, name, self.expected(name))
        self.assertEqual(user.export("door", "--text"), self.expected("door"))

    def test_the_owner_reads_every_value_before_and_after_finishing_a_move(self):
        self.check_everything(self.user)
        self.user.run("decay")
        self.check_everything(self.user)

    def test_packed_history_proves_an_early_version(self):
        self.check_stream(self.old.user("nurse"), "study/first", self.old.expected("study.first"))
        self.old.user("study").run("checkpoint", "first", self.old.facts["checkpoint"])

    def test_booleans_and_text_come_out_of_the_spool(self):
        phone = self.old.user("phone")
        self.addCleanup(rig.Gateway(phone).stop)
        harness.wait_until(lambda: len(phone.export("db.lamp")) == 2, "the spool")
        lines = phone.run("export", "db.lamp", "--text", "--format", "line").stdout.splitlines()
        self.assertEqual([set(line.split()[1].split(",")) for line in lines],
                         [{"power=1.5", "on=true", 'mode="warm"'}, {"on=false", 'mode="cold"'}])
        self.assertIn("W", phone.rows("streams", "db.lamp")[0]["units"])

    def test_a_rotated_identity_opens_with_its_passphrase(self):
        self.assertEqual(self.old.user("eve-locked").query(
            "db.*", env={"TIMECRYPT_PASSPHRASE": release.PASSPHRASE}), self.user.query("db.*"))
        self.old.user("stolen").run("query", "sleep", code=NOT_PERMITTED)

    def test_each_grant_opens_what_it_did(self):
        nurse, study = self.old.user("nurse"), self.old.user("study")
        self.assertEqual(nurse.streams("eve/*"),
                         [f"eve/{name}" for name in self.names("team=a")])
        for name in self.names("team=a"):
            self.check_stream(nurse, f"eve/{name}", self.expected(name))
        self.assertEqual(self.old.user("former").streams(), [])
        for name in ("sleep", "upgraded"):
            self.check_stream(study, f"eve/{name}", self.expected(name))
        self.assertIn("study", cells(self.user.rows("grants", "sleep"), "reader"))
        self.assertEqual(len(self.old.user("phone").rows("grants", "eve/sleep")), 1)

    def test_a_timed_writer_goes_on(self):
        phone, row = self.old.user("phone"), {"time": "2024-04-09T00:00:00Z", "bpm": "70.5"}
        phone.load("eve/sleep", "time,bpm\n{time},{bpm}\n".format(**row))
        phone.run("export", "eve/sleep", "--from", "2024-03-29", code=NOT_PERMITTED)
        self.check_stream(self.user, "sleep", [*self.expected("sleep"), row])

    def test_rules_and_tokens_hold_and_tables_take_new_writes(self):
        gateway = rig.Gateway(self.user)
        self.addCleanup(gateway.stop)
        row = {"time": "2024-03-30T00:30:00Z", "v": "1.5"}
        names = [name.removeprefix("db.") for name in self.names() if name.startswith("db.")]
        gateway.write("".join(f"{name} v=1.5 {harness.seconds_of(row['time'])}\n"
                              for name in [*names, "m,n=new,team=a", "junk"]), precision="s")
        for name in names:
            self.check_stream(self.user, f"db.{name}", [*self.expected(f"db.{name}"), row])
        self.check_stream(self.old.user("nurse"), "eve/db.m,n=new,team=a", [row])
        self.assertNotIn("db.junk", self.user.streams())
        self.assertIn("200y", self.user.run("retention", "db.m,n=new,team=a").stdout)
        self.user.load("later", "time,v\n2024-03-31,1\n2024-04-01,2\n2024-04-02,4\n")
        self.assertEqual(cells(self.old.user("study").query("eve/later", "--every", "1d", "--stats",
                                                            "sum"), "sum"), ["2", "4"])
        gateway.token = self.old.facts["reader's token"]
        reply = gateway.request("GET", "/query", code=200, db="db", q="SHOW MEASUREMENTS")
        self.assertEqual(reply.json["results"][0]["series"][0]["values"], [["renamed"]])

    def test_the_recovery_key_rotates_again_and_the_group_changes(self):
        self.user.run("rotate", "--recovery-key", self.old.path / "recovery-key")
        self.user.run("group", "add", "ward", "former")
        self.check_everything(self.user)
        name = self.names("team=a")[0]
        self.check_stream(self.old.user("former"), f"eve/{name}", self.expected(name))

    def test_a_model_runs_for_its_reader(self):
        """The steps from one reading to the next are 0, 1 and 5: see tools/demo_model.txtpb."""
        inputs = self.write("inputs.csv", "".join(
            ",".join(str(i % 2 * step) for i in range(50)) + "\n" for step in (0, 1, 5)))
        rows = self.old.user("nurse").rows("infer", "eve/activity", "--input", inputs)
        self.assertEqual(cells(rows, "class"), ["0", "1", "2"])

    def test_a_dump_loads_on_another_server(self):
        moved = harness.User(self.directory / "moved", self.new_server(), init=False)
        moved.run("restore", self.user.home / "identity")
        moved.run("load", self.old.path / "eve.dump")
        self.check_everything(moved)
        self.assertEqual(len(moved.rows("rules")), 4)


globals().update(stored.test_cases(TableTests, release.every()[1:]))

if __name__ == "__main__":
    harness.main()
