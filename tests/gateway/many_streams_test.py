"""Commands on many streams at once, while a gateway writes synthetic series to tables."""

import concurrent.futures
import re
import subprocess
import threading
import time

import rig
from rig import harness

USAGE, cells = harness.USAGE, harness.cells
HOSTS = 24

TODAY = int(time.time()) // 86400 * 86400
START = TODAY - 3 * 86400


def lines(second, hosts=range(HOSTS), fields="v={host}i,w=1i"):
    return "".join(f"cpu,host=h{host:02} {fields.format(host=host)} {second}000000000\n"
                   for host in hosts)


def name(host):
    return f"db.cpu,host=h{host:02}"


def counts(user, pattern="*"):
    """By the last label's value."""
    rows = user.query(pattern, "--column", "v", "--stats", "count")
    return {row["stream"].rsplit("=", 1)[1]: int(row["count"]) for row in rows}


class Case(rig.TestCase):
    flags = ()

    def setUp(self):
        super().setUp()
        self.gateway = self.new_gateway(*self.flags)
        for step in range(3):
            self.gateway.write(lines(START + 15 * step))


class InTables(Case):
    def test_a_standing_grant_covers_later_streams_until_it_is_revoked(self):
        reader = self.new_user()
        self.user.run("contact", "add", "oncall", reader.id)
        pattern = "db.cpu,host=h1*"
        self.assertEqual(self.user.run("grant", pattern, "oncall", "--future", "--dry-run")
                         .stdout.count("Would grant"), 11)
        self.assertEqual(self.user.rows("grants", "*"), [])
        self.user.run("grant", pattern, "oncall", "--future")
        self.gateway.write(lines(START + 45, [*range(HOSTS), 100, 200]))
        self.assertEqual(counts(reader), {**{f"h{host}": 4 for host in range(10, 20)}, "h100": 1})
        self.assertEqual(cells(self.user.rows("grants", "*"), "stream", "reader", "kind"),
                         [*sorted((name(n), "oncall", "range") for n in [*range(10, 20), 100]),
                          (pattern, "oncall", "future")])

        self.assertIn("a rule still grants", self.user.run("revoke", name(10), "oncall").stderr)
        self.assertEqual(len(reader.streams()), 10)
        self.user.run("revoke", "*", "oncall")
        self.user.run("revoke", "*", "oncall")
        self.gateway.write(lines(START + 60, [101]))
        self.assertEqual((reader.streams(), self.user.rows("rules")), ([], []))
        self.assertEqual(counts(self.user)["h10"], 4)

    def test_a_standing_grant_of_a_resolution_gives_no_points(self):
        reader = self.new_user()
        self.user.run("grant", "db.cpu,host=h2*", reader.id, "--resolution", "1d", "--future")
        for second in (START, START + 86400):
            self.gateway.write(lines(second, [20, 200]))
        rows = reader.query(f"{self.user.id}/db.cpu,host=h20*", "--every", "1d", "--column", "v",
                            "--stats", "sum", "--from", harness.rfc3339(START),
                            "--to", harness.rfc3339(START + 86400))
        self.assertEqual([row["sum"] for row in rows], ["60", "200"])
        reader.run("export", f"{self.user.id}/{name(200)}", code=harness.NOT_PERMITTED)

    def test_a_drop_deletes_and_discards_until_its_rule_is_removed(self):
        self.assertIn("--yes", self.user.run("drop", "db.cpu,host=h0*", code=USAGE).stderr)
        self.user.run("drop", "db.cpu,host=h0*", "--yes")
        self.gateway.write(lines(START + 45))
        said = self.user.load("db", lines(START + 60, [1, 11])).stderr
        self.assertIn("1 stream that your rules drop", said)
        self.assertEqual(counts(self.user),
                         {f"h{host}": 4 + (host == 11) for host in range(10, HOSTS)})
        self.user.run("rules", "remove", 2, code=USAGE)
        self.user.run("rules", "remove", 1)
        self.gateway.write(lines(START + 75, [1]))
        self.assertEqual(counts(self.user)["h01"], 1)

    def test_deleting_by_pattern_needs_a_yes_and_a_dry_run_changes_nothing(self):
        self.user.run("delete", "*", "--all", code=USAGE)
        self.assertEqual(self.user.run("delete", "*", "--all", "--dry-run").stdout.count("would"),
                         HOSTS)
        self.user.run("delete", "*=h1*", "--from", harness.rfc3339(START + 1), "--to", "now",
                      "--yes")
        self.user.run("delete", "*=h2*", "--all", "--yes")
        self.assertEqual(counts(self.user), {f"h{n:02}": 3 - n // 10 * 2 for n in range(20)})

    def test_a_renamed_stream_keeps_its_data_and_grants_and_its_old_name_starts_afresh(self):
        reader = self.new_user()
        self.user.run("grant", name(2), reader.id)
        self.assertIn("already", self.user.run("rename", name(1), name(2), code=None).stderr)
        self.user.run("rename", name(1), "db.cpu,host=one")
        for _ in range(2):
            self.user.run("rename", "db.*", "--label", "host", "--from", "h02", "--to", "t w,o")
        self.gateway.write(lines(START + 45, [1, 2]) + f"cpu,host=one v=1i {START + 45}000000000")
        found = counts(self.user)
        self.assertEqual([found[key] for key in ("h01", "h02", "one", r"t\ w\,o")], [1, 1, 4, 3])
        self.assertEqual(counts(reader), {r"t\ w\,o": 3})

    def test_a_deleted_column_is_gone_and_comes_back_empty(self):
        self.user.run("delete", name(3), "--column", "w")
        self.assertEqual(list(self.user.export(name(3))[0]), ["time", "v"])
        self.gateway.write(lines(START + 45))
        self.assertEqual([row["w"] for row in self.user.export(name(3))], ["", "", "", "1"])
        self.user.run("delete", "*=h1*", "--column", "w", "--yes")
        self.assertEqual(len(self.user.query("*", "--column", "w")), HOSTS - 10)

    def test_an_export_of_a_pattern_can_be_imported(self):
        self.gateway.write(lines(START + 45, [1], "x=2.5"))
        rows = self.user.export("*=h0*")
        self.assertEqual((list(rows[0]), len(rows)), (["stream", "time", "v", "w", "x"], 31))
        text = self.user.run("export", "*", "--format", "line").stdout
        self.user.load("copy", text)
        self.assertEqual(counts(self.user, "copy.*"), counts(self.user, "db.*"))

    def test_past_its_views_a_dead_series_is_gone_and_a_live_one_stays(self):
        self.gateway.write(lines(TODAY - 200 * 86400, [50, 51], "v=1i") + lines(START, [51]))
        self.user.run("retention", "db.*", "--views", "90d", "--future")
        self.gateway.write(lines(START, [60]))
        self.assertIn("views for 90d", self.user.run("retention", name(60)).stdout)
        self.assertIn(f"{name(50)}: nothing was left", self.user.run("decay").stdout)
        self.assertEqual(counts(self.user),
                         {**{f"h{host:02}": 3 for host in range(HOSTS)}, "h51": 1, "h60": 1})

    def test_what_has_decayed_gives_the_same_answers_after_each_kind_of_move(self):
        first = TODAY - 70 * 86400
        self.gateway.write("".join(lines(second) for second in range(first, START, 7 * 3600)))
        self.user.run("retention", "*", "--points", "10d", "--windows", "30d")
        recent = harness.rfc3339(TODAY - 20 * 86400)

        def answers():
            return [self.user.query("*", "--stats", "count,sum,max", *flags) for flags in (
                ("--every", "1mo"), ("--every", "1d"), ("--every", "5h", "--from", recent))]

        before = answers()
        self.user.run("decay")
        points = self.user.export("*")
        self.assertLess(len(points), HOSTS * 35)
        reader = self.new_user()
        for command in (("upgrade", "*"), ("id", name(1)), ("grant", "*=h1*", reader.id),
                        ("retention", "*=h2*", "--points", "9d")):
            self.user.run(*command)
            for found, expected in zip(answers(), before):
                self.assert_same_list(found, expected)
            self.assert_same_list(self.user.export("*"), points)
        self.assertIn("decayed", self.gateway.write(lines(first, [1, 11]), code=400).error)

    def test_deleting_streams_fails_neither_the_writes_nor_the_queries_that_meet_them(self):
        done = threading.Event()

        def write():
            for step in range(3, 10_000):
                self.gateway.write(lines(START + 15 * step))
                if done.is_set():
                    return step + 1
            return None

        def ask():
            while not done.is_set():
                for text in ("SELECT count(v) FROM cpu GROUP BY host", "SELECT v FROM cpu LIMIT 9"):
                    reply = self.gateway.request("GET", "/query", db="db", q=text, code=200)
                    self.assertNotIn("error", reply.json["results"][0])
                self.user.query("db.*")

        with concurrent.futures.ThreadPoolExecutor() as pool:
            writer, asker = pool.submit(write), pool.submit(ask)
            try:
                for host in (1, 2, 1, 3, 4, 5, 1, 6):
                    harness.wait_until(lambda: name(host) in self.user.streams(),  # noqa: B023
                                       "the stream to be made again")
                    self.user.run("delete", name(host), "--all")
            finally:
                done.set()
            asker.result()
            self.assertEqual(counts(self.user)["h20"], writer.result())


class Alone(InTables):
    flags = ("--no-tables",)

    def test_an_upgrade_moves_streams_into_tables_while_they_are_written(self):
        self.assertNotIn("table", self.user.run("upgrade", "*", "--no-tables").stdout)
        with concurrent.futures.ThreadPoolExecutor() as pool:
            upgrade = pool.submit(self.user.run, "upgrade", "*")
            steps = 3
            while not upgrade.done() or steps < 5:
                self.gateway.write(lines(START + 15 * steps))
                steps += 1
            self.assertEqual(upgrade.result().stdout.count("in a table"), HOSTS)
        self.assertEqual(set(counts(self.user).values()), {steps})


class AtTheQuota(Case):
    def first_server(self):
        return self.new_server(args=["--max-streams", "2"])

    def test_a_revocation_that_needs_a_move_says_what_to_do_instead(self):
        reader = self.new_user()
        self.user.run("grant", "*", reader.id)
        said = self.user.run("revoke", name(1), reader.id, code=USAGE).stderr
        self.assertIn("still in force", said)
        self.user.run("revoke", "*", reader.id)
        self.assertEqual(reader.streams(), [])


class Backups(Case):
    def test_a_backup_that_is_taken_during_moves_restores_every_point(self):
        archive, identity = self.directory / "archive", self.directory / "identity"
        self.user.run("backup", identity)

        def tool(*args):
            return subprocess.run([harness.SERVER, *map(str, args)], check=True, text=True,
                                  capture_output=True, timeout=harness.TIMEOUT_S).stdout

        def move():
            for host in range(HOSTS // 2):
                self.user.run("id", name(host))

        taken = []
        with concurrent.futures.ThreadPoolExecutor() as pool:
            moves = pool.submit(move)
            while not moves.done() and len(taken) < 6:
                said = tool("backup", archive, "--data", self.server.data)
                taken.append(re.search(r"for backup (\S+)", said)[1])
            moves.result()
        for number, backup in enumerate(taken):
            place = self.directory / f"restored{number}"
            tool("restore", archive, "--backup", backup, "--data", place / "data")
            server = harness.Server(place)
            self.addCleanup(server.stop)
            owner = self.new_user(server, init=False)
            owner.run("restore", identity)
            owner.run("recover", "--all")
            for _ in range(2):
                self.assertEqual(counts(owner), {f"h{host:02}": 3 for host in range(HOSTS)})
                owner.run("decay")


if __name__ == "__main__":
    harness.main()
