"""attest and audit, as owners, writers and readers run them."""

import json
import time

import harness
from harness import FAILURE, NOT_PERMITTED, USAGE, csv_of, seconds_of

START = seconds_of("2024-01-01")
HOUR_S = 3600


class AuditTest(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.add(self.user, "s", [(START + i * 1800, i / 10) for i in range(96)])

    def add(self, user, stream, points):
        user.load(stream, csv_of(points), "--window", "1h")

    def guest(self, name, *terms):
        guest = self.new_user()
        self.user.run("contact", "add", name, guest.id)
        guest.run("contact", "add", "ann", self.user.id)
        self.user.run("grant", "s", name, *terms)
        return guest

    def test_attest_then_audit(self):
        self.assertIn("timecrypt attest", self.user.run("audit", "s", code=USAGE).stderr)
        self.user.run("attest", "s", "--scheme", "rsa", code=USAGE)
        self.assertEqual(self.user.run("attest", "s").stdout,
                         "s is attested with ed25519; signed 48 stored windows\n")
        self.user.run("attest", "s", "--scheme", "lms")
        writer = self.guest("bob", "--write")
        self.add(writer, "ann/s", [(START, 1000)])
        self.assertIn("with lms; signed 0", writer.run("attest", "ann/s").stdout)
        writer.run("attest", "ann/s", "--scheme", "ed25519", code=NOT_PERMITTED)
        self.user.run("revoke", "s", "bob")
        self.assertEqual(self.user.run("audit", "s", "--format", "table").stdout.splitlines(), [
            "s passes: 96 points, 48 windows, 3 buckets of views",
            "1 window signed with lms by bob (revoked writer)",
            f"47 windows signed with ed25519 by {self.user.id} (owner)",
            "column  count   sum",
            "v          96  1456"])

    def test_readers(self):
        self.user.run("attest", "s")
        reader = self.guest("bob", "--from", "2024-01-02", "--to", "2024-01-03")
        done = reader.run("audit", "ann/s", "--to", "2024-01-02T01:00:00", "--format", "json")
        self.assertEqual(json.loads(done.stdout), [{"column": "v", "count": 2, "sum": 9.7}])
        self.assertIn("1 window signed with ed25519 by ann (owner)", done.stderr)
        reader.run("audit", "ann/s", "--from", "2024-01-01", code=NOT_PERMITTED)
        reader.run("attest", "ann/s", code=NOT_PERMITTED)
        self.guest("cy", "--resolution", "1d").run("audit", "ann/s", code=NOT_PERMITTED)

    def test_decay_is_reported(self):
        self.add(self.user, "s", [(int(time.time()) - 2 * HOUR_S, 1)])
        self.user.run("attest", "s")
        self.user.run("retention", "s", "--points", "30d")
        self.user.run("decay", "s")
        report = self.user.run("audit", "s", "--format", "table").stdout
        self.assertIn("s passes: 1 point, 1 window", report)
        self.assertIn("Not audited: the points before 2024-01-03T00:00:00Z have decayed", report)
        self.assertIn("decayed",
                      self.user.run("audit", "s", "--from", "2024-01-01", code=FAILURE).stderr)


if __name__ == "__main__":
    harness.main()
