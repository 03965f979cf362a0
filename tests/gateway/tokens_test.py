"""Tokens that can only read, or only write, the streams of a pattern."""

import time

import remote
import rig
from rig import harness


class TokensTest(rig.TestCase):
    def setUp(self):
        super().setUp()
        self.gateway = self.new_gateway()
        self.gateway.write("open v=1 0\nsecret v=2 0")

    def use(self, *flags):
        self.gateway.token = self.user.run("gateway-token", "create", "t", *flags).stdout.strip()

    def ask(self, query, code=200):
        return self.gateway.request("GET", "/query", code=code, db="db", q=query)

    def test_a_collector_can_only_write_to_its_pattern(self):
        self.use("--write", "db.open*")
        self.ask("CREATE DATABASE db")
        self.gateway.write("opener v=3 0")
        self.assertIn("cannot write to db.secret", self.gateway.write(
            'open s="x" 1\nsecret v=9 0\nnew v=1', code=400).error)
        remote.send(self.gateway, remote.series({"__name__": "open"}, [(0, 1.0)]), code=400)
        self.ask("CREATE DATABASE db; SHOW MEASUREMENTS", 403)
        for path in ["/api/v1/labels", "/api/v1/label/a/values", "/dashboard/streams"]:
            self.gateway.request("GET", path, code=403)
        self.gateway.request("POST", "/api/v1/read", b"", code=403)
        self.assertEqual(harness.cells(self.user.query("*"), "stream", "max"),
                         harness.cells([{"s": f"db.{name}", "m": value} for name, value in [
                             ("open", "1"), ("opener", "3"), ("secret", "2")]], "s", "m"))

    def test_a_reader_sees_only_its_pattern(self):
        self.use("--read", "db.open")
        self.assertEqual([series["name"] for series in self.ask(
            "SELECT v FROM /./, (SELECT v FROM secret)").json["results"][0]["series"]], ["open"])
        self.assertEqual(self.gateway.request("GET", "/api/v1/label/__name__/values",
                                              db="db").json["data"], ["open_v"])
        self.assertNotIn(b"secret",
                         self.gateway.request("GET", "/dashboard/streams", code=200).body)
        self.gateway.request("GET", "/dashboard/stream", code=200, stream="db.open")
        for path in ["/dashboard/stream", "/dashboard/series"]:
            self.gateway.request("GET", path, code=404, stream="db.secret", column="v")
        self.gateway.write("open v=5", code=403)

    def test_a_token_ends_when_it_expires_or_is_removed(self):
        self.use("--read", "*", "--expires", "90d")
        row, = self.user.rows("gateway-token", "list")
        self.assertEqual([row["name"], row["access"], row["pattern"]], ["t", "read", "*"])
        self.assertAlmostEqual(harness.seconds_of(row["expires"]), time.time() + 90 * 86400,
                               delta=99)
        self.assertNotIn(self.gateway.token.encode(),
                         (self.user.home / "gateway-tokens").read_bytes())
        self.ask("SHOW DATABASES")
        self.user.run("gateway-token", "remove", "t")
        self.ask("SHOW DATABASES", 401)
        self.use("--read", "*", "--expires", "1ms")
        self.assertIn("expired", self.ask("SHOW DATABASES", 401).error)

    def test_mistakes_and_damage_are_named(self):
        for flags in [(), ("--read", "a", "--write", "a"),
                      ("--read", "a", "--expires", "2001-01-01")]:
            self.user.run("gateway-token", "create", "t", *flags, code=2)
        self.use("--read", "*")
        (self.user.home / "gateway-tokens").write_bytes(b"\x01" * 60)
        self.ask("SHOW DATABASES", 401)
        self.assertIn("gateway-tokens is damaged", self.gateway.log)
        self.assertIn("remove it", self.user.run("gateway-token", "list", code=1).stderr)


if __name__ == "__main__":
    harness.main()
