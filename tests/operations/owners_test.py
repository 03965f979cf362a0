"""Usage by owner, purging, and the access log."""

import json
import re

import harness
from harm import METRICS, metric, operate
from harness import NOT_PERMITTED, USAGE, csv_of, wait_until

POINTS = csv_of((3600 * i, i) for i in range(100))


class Owners(harness.TestCase):
    def first_server(self):
        self.access = self.directory / "access"
        return self.new_server(args=[*METRICS, "--max-streams", "4", "--access-log", self.access])

    def usage(self):
        rows = json.loads(operate("usage", "--data", self.server.data, "--format", "json"))
        return {row["owner"]: (row["streams"], row["bytes"]) for row in rows}

    def test_a_purge_takes_all_of_one_owner_and_nothing_of_another(self):
        leaver, data = self.new_user(), self.server.data
        for user, name in ((self.user, "mine"), (leaver, "a"), (leaver, "b")):
            user.load(name, POINTS)
        leaver.run("grant", "a", self.user.id)
        self.user.run("grant", "mine", leaver.id)
        before = self.usage()
        self.assertEqual([before[user.id][0] for user in (self.user, leaver)], [1, 2])
        self.assertEqual(metric(self.server, "stored_bytes"), sum(b for _, b in before.values()))
        self.assertEqual(metric(self.server, "quota_used_ratio"), 0.5)
        self.assertRegex(operate("usage", "--data", data), f"BYTES\n{leaver.id} +2 ")

        self.assertIn("2 streams", operate("purge", leaver.id, "--data", data, code=USAGE))
        operate("purge", leaver.id[:-1], "--data", data, "--yes", code=USAGE)
        self.assertEqual(self.usage(), before)
        self.assertIn(f"2 streams with {before[leaver.id][1]} bytes",
                      operate("purge", leaver.id, "--data", data, "--yes"))
        self.assertEqual(metric(self.server, "stored_bytes"), before[self.user.id][1])
        self.assertEqual(self.user.streams(), ["mine"])
        self.assertEqual(len(self.user.export("mine")), 100)

        self.server.stop()
        self.assertEqual(self.usage(), {self.user.id: before[self.user.id]})
        self.assertIn("Nothing is lost", operate("salvage", self.directory / "new", "--data", data))

    def accesses(self, user):
        found = re.findall(r'^time=\S+ level=info msg=(\w+) caller=(\w+) stream=(\w+|"") '
                           r"outcome=(\w+)$", self.access.read_text(), re.MULTILINE)
        self.assertEqual(len(found), self.access.read_text().count("\n"))
        return {(action, stream, outcome) for action, caller, stream, outcome in found
                if caller == user.id}

    def test_the_access_log_says_who_read_or_changed_which_stream(self):
        reader = self.new_user()
        self.user.load("s", POINTS)
        self.user.run("grant", "s", reader.id)
        stream = self.user.run("id", "s").stdout.strip()
        self.assertLessEqual({("define", stream, "ok"), ("write", stream, "ok")},
                             self.accesses(self.user))
        self.assertEqual(self.access.stat().st_mode & 0o777, 0o600)

        self.access.rename(self.directory / "access.1")
        wait_until(self.access.exists, "a new file")
        reader.query(f"{self.user.id}/s")
        reader.load(f"{self.user.id}/s", POINTS, code=NOT_PERMITTED)
        self.assertIn(("read", stream, "ok"), self.accesses(reader))
        self.assertNotIn(("write", stream, "ok"), self.accesses(reader))
        self.assertEqual(self.accesses(self.user), set())


if __name__ == "__main__":
    harness.main()
