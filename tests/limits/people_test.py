"""The limits of rules, groups, timed writers and tokens. keys_test.c has those of key logs."""

import capped
from capped import harness, table
from harness import cells, rfc3339
from wire import Identity

S = ("--precision", "s")


class Heavy(capped.TestCase):
    def test_rules(self):
        def pattern(number):
            """Each command rewrites all rules, so only the last few are as long as they may be."""
            return f"{number:04}".ljust(4095 if number >= 1000 else 0, "x") + "*"

        reader = self.new_user()
        for number in range(1023):
            self.user.run("drop", pattern(number), "--yes")
        self.user.run("grant", "s*", reader.id, "--future")
        self.user.load("kept", table(1, 1), *S)
        rules = self.user.rows("rules", "list")
        self.assertEqual(len(rules), 1024)

        self.refused("1024 rules", "drop", "kept", "--yes")
        self.refused("1024 rules", "grant", "kept*", reader.id, "--future")
        self.assert_same_list(self.user.rows("rules", "list"), rules)
        self.assertEqual(self.user.rows("grants", "kept"), [])
        self.user.load("s", table(1, 1), *S)
        self.assertIn("drop", self.user.load(pattern(1022)[:-1], table(1, 1), *S).stderr)
        self.assertEqual(self.user.streams(), ["kept", "s"])
        self.assertEqual(reader.streams(), [f"{self.user.id}/s"])
        self.user.run("rules", "remove", 1)
        self.user.run("drop", "kept", "--yes")

    def test_the_groups_of_a_reader(self):
        """Others choose its groups, so one too many is left out with a warning, and not refused."""
        reader = self.new_user()

        def join(number):
            group = self.user.run("group", "create", f"g{number}").stdout.strip()
            self.user.run("group", "add", group, reader.id)
            self.user.load(f"s{number}", table(1, 1), *S)
            self.user.run("grant", f"s{number}", group)
            return group

        def read():
            done = reader.run("query", f"{self.user.id}/*", "--stats", "count", "--format", "csv")
            return cells(harness.rows_of(done.stdout), "stream", "count"), done.stderr

        for number in range(64):
            reader.run("contact", "add", f"g{number}", join(number))
        most, warnings = read()
        self.assertEqual(([count for _, count in most], warnings), (["1"] * 64, ""))
        join(64)
        past, warnings = read()
        self.assertEqual(past, most)
        self.assertIn("more than 64 groups", warnings)

    def test_the_starts_of_timed_writers(self):
        self.user.load("s", table(1, 20, step=3600), *S, "--window", "1h")
        writers, name = {hour: self.new_user() for hour in range(1, 17)}, f"{self.user.id}/s"
        for hour, writer in writers.items():
            self.user.run("grant", "s", writer.id, "--write", "--from", rfc3339(3600 * hour))
        another = ("grant", "s", Identity(b"another").id, "--write", "--from")
        self.refused("16 times", *another, rfc3339(3600 * 17))
        self.assertEqual(len(self.user.rows("grants", "s")), 16)
        self.user.run(*another, rfc3339(3600 * 16))
        for hour, writer in writers.items():
            writer.load(name, table(1, 1, first=3600 * hour + 1), *S)
            self.assertEqual(len(writer.export(name)), 20 - hour + 1)
        self.assertEqual(self.count("s"), 20 + 16)

    def test_restricted_tokens(self):
        def measurement(number):
            return f"m{number:03}".ljust(4096 - len("db."), "x")

        def create(number):
            return ("gateway-token", "create", f"{number:064}",
                    "--write", "db." + measurement(number))

        gateway = self.new_gateway()
        self.refused("4096 bytes", "gateway-token", "create", "long", "--write", "x" * 4097)
        tokens = [self.user.run(*create(number)).stdout.strip() for number in range(256)]
        self.refused("256 tokens", *create(256))
        self.assertEqual(len(self.user.rows("gateway-token", "list")), 256)
        for number, token in enumerate(tokens):
            headers = {"Authorization": f"Bearer {token}"}
            gateway.write(f"{measurement(number)} v=1 1", headers=headers)
            gateway.write(f"{measurement(number + 1)} v=1 2", 400, headers=headers)
        harness.wait_until(lambda: len(self.user.streams()) == 256, "the spool")
        self.assertEqual(self.count("db.*"), 256)

    def test_the_names_that_the_dashboard_lists(self):
        reader = self.new_user()
        self.user.load("db", "".join(f"m,n={number} v=1 1\n" for number in range(201)))
        self.user.run("grant", "*", reader.id)
        grants = self.new_gateway().request("GET", "/dashboard/grants", code=200).body
        self.assertEqual(grants.count(b"db.m,n="), 20)
        self.assertIn(b":201", grants)
        shared = self.new_gateway(user=reader).request("GET", "/dashboard/streams", code=200).body
        self.assertEqual(shared.count(b"db.m,n="), 200)


if __name__ == "__main__":
    harness.main()
