"""Cohorts, as their analysts and members see them."""

import json
import os
import shutil

import harness
from harness import FAILURE, NOT_PERMITTED, USAGE, cells, csv_of, seconds_of

NAMES = ("ann", "bob", "cy")
# The clocks go forward on the second day, which starts at 23:00 UTC and ends at 22:00.
TERMS = ("--every", "1d", "--tz", "Europe/Amsterdam", "--from", "2024-03-30", "--to", "2024-04-02",
         "--column", "kwh")
FEW = ("--minimum", 3)
AS_V = ("--column", "kwh=v")


def points(*pairs):
    return csv_of((seconds_of("2024-" + time), value) for time, value in pairs)


class CohortTest(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.members = [self.new_user() for _ in NAMES]
        self.ann, self.bob, self.cy = self.members
        for name, member in zip(NAMES, self.members):
            self.user.run("contact", "add", name, member.id)
        self.ann.load("meter", points(("03-30T22:59:59", 0.1), ("03-31T22:00:00", 5)))
        self.bob.load("meter", points(("03-30T12:00:00", 0.2), ("03-30T23:00:00", -4)),
                      "--tz", "Asia/Tokyo")
        self.cy.load("meter", points(("03-30T01:00:00", 0.6), ("03-31T21:59:59", 1)))
        self.id = self.propose(*NAMES, *TERMS, "--stats", "count,sum,mean,variance")

    def propose(self, *args):
        return self.user.run("cohort", "propose", "power", *args).stdout.strip()

    def join(self, member, **keywords):
        return member.run("cohort", "join", self.id, "meter", *FEW, *AS_V, **keywords)

    def publish(self, member, *args, **keywords):
        return member.run("cohort", "publish", self.id, *args, **keywords)

    def totals(self, *args):
        return cells(self.user.rows("cohort", "query", self.id, *args), "count", "sum", "missing")

    def refused(self, user, code, saying, *args):
        self.assertIn(saying, user.run("cohort", *args, code=code).stderr)

    def test_from_proposal_to_totals(self):
        self.ann.run("contact", "add", "utility", self.user.id)
        self.ann.run("contact", "add", "bob", self.bob.id)
        self.assertEqual(
            cells(self.ann.rows("cohort", "list"), "cohort", "role", "members", "analyst", "id"),
            [("power", "invited", "3", "utility", self.id)])
        seen = self.ann.run("cohort", "inspect", self.id)
        self.assertIn("count, sum, mean and variance", seen.stdout)
        self.assertIn("1 of the 2 other members is not among your contacts", seen.stderr)
        self.refused(self.ann, NOT_PERMITTED, "your minimum is 10", "join", self.id, "meter", *AS_V)
        self.refused(self.ann, USAGE, "'kwh'; name its own with --column",
                     "join", self.id, "meter", *FEW)
        self.refused(self.ann, NOT_PERMITTED, "not joined", "publish", self.id)
        self.join(self.ann)
        self.join(self.ann)
        self.join(self.cy)
        self.assertCountEqual(
            cells(self.ann.rows("cohort", "inspect", self.id), "member", "known", "joined"),
            [(self.ann.id, "you", "yes"), ("bob", "contact", "no"),
             (self.cy.id, "stranger", "yes")])
        self.refused(self.ann, FAILURE, "waiting for bob", "publish", self.id, "--until", "now")
        self.assertEqual(self.user.streams("*/.timecrypt-cohort*"), [])

        self.join(self.bob)
        self.assertIn("until 2024-04-01T00:00:00+02:00", self.publish(self.ann).stdout)
        self.publish(self.bob, "--until", "2024-04-02")
        self.publish(self.cy)
        first, second, third = self.totals()
        self.assertEqual((first, second), (("3", "0.9", ""), ("", "", "cy")))
        self.assertCountEqual(third[2].split(), ["ann", "cy"])
        self.assertEqual(self.totals("--every", "1mo")[0], ("", "", "cy"))

        self.ann.load("meter", points(("03-30T22:59:59", 100)))
        for member in self.members:
            self.assertIn("cohort's end", self.publish(member, "--until", "now").stdout)
        self.assertEqual(self.totals(), [("3", "0.9", ""), ("2", "-3", ""), ("1", "5", "")])
        self.assertEqual(self.totals("--every", "1mo"), [("5", "-2.1", ""), ("1", "5", "")])
        text = self.user.run("cohort", "query", self.id, "--to", "2024-03-31", "--format", "json")
        self.assertEqual(json.loads(text.stdout), [{
            "stream": "power", "column": "kwh", "start": "2024-03-30T00:00:00+01:00",
            "end": "2024-03-31T00:00:00+01:00", "count": 3, "sum": 0.9, "mean": 0.3,
            "variance": 0.07, "missing": []}])
        self.assertIn("0.07", self.user.run("cohort", "query", self.id).stdout)

        self.assertEqual(self.user.streams(), [])
        self.assertEqual(self.ann.streams(), ["meter"])
        self.assertEqual(cells(self.ann.query("*"), "stream"), ["meter"])
        self.assertEqual(len(self.ann.streams(".timecrypt-cohort*")), 1)
        self.assertEqual(cells(self.user.rows("cohort", "list"), "role"), ["analyst"])

    def test_processes_that_race_or_are_killed_send_one_value(self):
        for member in self.members:
            self.join(member)
        racing = [self.ann.start("cohort", "publish", self.id, "--until", until)
                  for until in ("2024-03-31", "2024-04-01", "2024-04-02") * 2]
        harness.wait_until(lambda: list(self.ann.home.glob("cohorts/*/sent-0")), "a record")
        for process in racing[:3]:
            process.kill()
        said = [process.communicate()[1] for process in racing]
        self.assertEqual([process.returncode for process in racing[3:]], [0, 0, 0], said)
        for member in (self.bob, self.cy):
            self.publish(member, "--until", "now")
        self.assertEqual(self.totals(), [("3", "0.9", ""), ("2", "-3", ""), ("1", "5", "")])

    def test_a_copy_of_a_home_does_not_publish(self):
        for member in self.members:
            self.join(member)
        linked = self.new_user(init=False)
        shutil.copytree(self.ann.home, linked.home, copy_function=os.link)
        self.refused(linked, NOT_PERMITTED, "copy of the home", "publish", self.id)
        (state,) = self.ann.home.glob("cohorts/*/state")
        shutil.copy(state, state.with_suffix(".crash"))
        copy = self.new_user(init=False)
        shutil.copytree(self.ann.home, copy.home)
        self.refused(copy, NOT_PERMITTED, "copy of the home", "publish", self.id)
        self.publish(copy, "--moved")
        self.refused(self.ann, NOT_PERMITTED, "another copy", "publish", self.id)
        self.ann.run("delete", f".timecrypt-cohort,totals={self.id}", "--all")
        self.refused(self.ann, FAILURE, "cannot be made again", "publish", self.id)
        self.assertEqual([path.name for path in sorted(state.parent.iterdir())], ["lock", "state"])
        (state,) = copy.home.glob("cohorts/*/state")
        state.write_bytes(state.read_bytes()[:-1])
        self.refused(copy, FAILURE, "is damaged", "publish", self.id)

    def test_a_rollback_is_not_taken_for_a_missing_member(self):
        for member in self.members:
            self.join(member)
        self.publish(self.ann)
        self.server.stop()
        shutil.copytree(self.server.data, self.directory / "old")
        self.server.start()
        self.publish(self.ann, "--until", "now")
        self.totals()
        self.server.stop()
        shutil.rmtree(self.server.data)
        (self.directory / "old").rename(self.server.data)
        self.server.start()
        self.refused(self.user, harness.NOT_VERIFIED, "shared by ann", "query", self.id)

    def test_similar_rosters_are_pointed_out(self):
        self.join(self.ann)
        more = (*NAMES, self.new_user().id, *TERMS)
        later = self.propose(*more, "--from", "2024-04-02", "--to", "2024-05-01")
        self.assertNotIn("overlaps", self.ann.run("cohort", "inspect", later).stderr)
        self.id = self.propose(*more)
        self.assertIn("only 1 member.", self.ann.run("cohort", "inspect", self.id).stderr)
        self.assertIn("only 1 member.", self.join(self.ann).stderr)

    def test_refusals(self):
        for saying, args in (
                ("at least 3 members", ("ann", "bob", *TERMS)),
                ("twice", (*NAMES, self.ann.id, *TERMS)),
                ("analyst cannot", (*NAMES, self.user.id, *TERMS)),
                ("statistics are", (*NAMES, *TERMS, "--stats", "max")),
                ("at most 32768 buckets", (*NAMES, *TERMS, "--every", "1s")),
                ("whole buckets", (*NAMES, *TERMS, "--every", "1mo")),
                ("at most 32 columns", (*NAMES, *TERMS, *(f"--column=c{i}" for i in range(32)))),
                ("needs --every", NAMES),
                ("not a flag", (*NAMES, *TERMS, "--moved"))):
            self.refused(self.user, USAGE, saying, "propose", "power", *args)
        self.assertEqual(len(self.user.rows("cohort", "list")), 1)
        self.refused(self.user, USAGE, "not a cohort's id", "query", "power")
        self.refused(self.user, NOT_PERMITTED, "no such cohort", "query", "0" * 64)
        self.refused(self.user, NOT_PERMITTED, "disclose max", "query", self.id, "--stats", "max")
        self.refused(self.user, NOT_PERMITTED, "would cut", "query", self.id, "--every", "1h")
        self.refused(self.user, USAGE, "no column", "query", self.id, "--column", "v")
        self.refused(self.ann, NOT_PERMITTED, "analyst", "query", self.id)
        self.refused(self.ann, USAGE, "at least 3", "join", self.id, "meter", "--minimum", 2)
        self.bob.run("grant", "meter", self.ann.id)
        self.refused(self.ann, NOT_PERMITTED, "own streams",
                     "join", self.id, self.bob.id + "/meter", *FEW, *AS_V)


if __name__ == "__main__":
    harness.main()
