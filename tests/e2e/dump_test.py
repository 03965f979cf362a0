"""dump and load: what arrives on another server, or with another window."""

import time

import harness
from harness import cells, csv_of

DAY_S = 86400
STATS = "count,sum,min,max,first,last,stddev,time_mean,increase"


class DumpTest(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.file = self.directory / "all.dump"
        self.other = self.new_server()

    def moved(self, user):
        """The same identity in a new home, on the other server."""
        copy = self.new_user(self.other, init=False)
        user.run("backup", self.directory / "identity")
        copy.run("restore", self.directory / "identity")
        (self.directory / "identity").unlink()
        copy.id = user.id
        return copy

    def everything(self, user):
        return [user.run(*command).stdout for command in (
            ["streams", "--format", "csv"], ["export", "*", "--format", "line", "--text"],
            ["query", "*", "--every", "1d", "--stats", STATS, "--format", "csv"],
            ["query", "*", "--every", "1mo", "--stats", STATS, "--format", "csv"],
            ["grants", "*", "--format", "csv"], ["retention", "*"], ["rules"])]

    def test_streams_arrive_whole(self):
        readers = [self.new_user() for _ in range(3)]
        self.user.load("a", "time,p,note\n" + "".join(
            f"{1711756800 + at * 1800},{at / 4} kW,n{at}\n" for at in range(200)),
            "--tz", "Europe/Amsterdam", "--window", "7h", "--epoch", "1mo", "--text", "note")
        self.user.load("dup", "time,v\n1711756800,1\n1711756800,inf\n", "--duplicates", "keep",
                       env={"TIMECRYPT_STREAM_FORMAT": "1"})
        self.user.load("t", "".join(f'm,k={k} on=t,n={at}i,s="é" {1711756800 + at}000000000\n'
                                    for k in range(20) for at in range(3)))
        self.user.run("digest", "a", "--histogram", "0:50:10", "--regression", "--column", "p")
        self.user.run("grant", "a", readers[0].id, "--resolution", "1d", "--column", "p",
                      "--stats", "max", "--expires", "2099-01-01", "--private")
        self.user.run("grant", "t.*", readers[1].id, "--future")
        self.user.run("grant", "a", readers[2].id)
        self.user.run("revoke", "a", readers[2].id)
        self.user.run("retention", "t.*", "--points", "80y", "--views", "90y", "--future")
        self.user.run("drop", "junk*", "--yes")
        self.assertIn("22 streams, with 322 points", self.user.run("dump", "*", self.file).stdout)
        self.assertNotIn(b"Amsterdam", self.file.read_bytes())
        self.assertIn("not overwritten", self.user.run("dump", "*", self.file, code=(1, 2)).stderr)

        owner = self.moved(self.user)
        for words in (f"20 grants to {readers[1].id}", "loaded 22"):
            self.assertIn(words, owner.run("load", self.file).stdout)
            self.assertEqual(self.everything(owner), self.everything(self.user))
        self.assertEqual(*(user.query("a", "--histogram") for user in (owner, self.user)))
        self.assertEqual([len(self.moved(each).streams()) for each in readers], [1, 20, 0])
        owner.run("revoke", "t.*", readers[1].id)
        owner.run("grant", "a", readers[0].id, "--resolution", "1d", "--column", "p", "--stats",
                  "max", "--expires", "1h", "--private")
        owner.run("retention", "t.*", "--points", "85y", "--future")
        restricted = self.everything(owner)
        self.assertIn("was revoked here", owner.run("load", self.file).stderr)
        self.assertEqual(self.everything(owner), restricted)

    def test_no_rule_applies_to_a_loaded_stream(self):
        reader = self.new_user()
        self.user.load("a", csv_of([(1704067200, 7)]))
        self.user.run("dump", "a", self.file)
        self.user.run("delete", "a", "--all")
        self.user.run("grant", "*", reader.id, "--future")
        self.user.run("retention", "*", "--points", "7d", "--future")
        self.user.run("load", self.file)
        self.user.run("decay")
        self.assertEqual((reader.streams(), cells(self.user.export("a"), "v")), ([], ["7"]))

    def test_what_decay_has_left_arrives(self):
        start = (int(time.time()) // DAY_S - 70) * DAY_S
        self.user.load("a", csv_of((start + at * 1800, at % 97) for at in range(69 * 48)),
                       "--window", "1h", "--tz", "America/Chicago")
        for hours in (7, 11, 13):  # some of these straddle the midnight before the first point
            self.user.load(f"odd{hours}", csv_of((start + at * 7200, at) for at in range(828)),
                           "--window", f"{hours}h")
        self.user.load("fine", csv_of((start + at * 7000, at) for at in range(800)), "--window=1m")
        self.user.load("t", "".join(f"m,k={k} v={at + k} {start + at * 43200}000000000\n"
                                    for k in range(16) for at in range(138)))
        self.user.run("retention", "*", "--points", "250h", "--windows", "30d")
        self.user.run("decay")
        self.user.run("dump", "*", self.file)
        owner, wanted = self.moved(self.user), self.everything(self.user)
        for _ in range(2):
            owner.run("load", self.file)
            self.assertEqual(self.everything(owner), wanted)
        hours = ["--every", "1h", "--from", harness.rfc3339(start + 45 * DAY_S)]
        self.assertEqual(*(user.query("a", "fine", *hours) for user in (owner, self.user)))

        owner.run("delete", "*", "--all", "--yes")
        owner.load("a", csv_of([(start, 1)]), "--window", "1d", "--tz", "America/Chicago")
        self.assertIn("would replace them", owner.run("load", self.file, "--window=1d",
                                                      code=2).stderr)
        owner.run("delete", "a", "--all")
        owner.load("a", csv_of([(start + 69 * DAY_S, 1)]), "--window=1h", "--tz=America/Chicago")
        owner.run("retention", "a", "--points", "1h")
        owner.run("decay")
        self.assertIn("cannot take", owner.run("load", self.file, code=2).stderr)
        owner.run("delete", "a", "--all")
        owner.run("load", self.file, "--window=1mo")
        self.assertEqual(self.everything(owner)[:4], wanted[:4])
        owner.run("delete", "*", "--all", "--yes")
        self.assertIn("fine keeps its window", owner.run("load", self.file, "--window=1d").stderr)
        self.assertEqual(self.everything(owner)[2:4], wanted[2:4])

    def test_another_window_narrows_grants(self):
        reader = self.new_user()
        self.user.load("a", csv_of((1704067200 + at * 3600, at) for at in range(96)), "--window=1h")
        self.user.run("grant", "a", reader.id, "--from", "2024-01-01T12:00:00Z", "--to",
                      "2024-01-03T12:00:00Z")
        brief = self.new_user()
        self.user.run("grant", "a", brief.id, "--expires", "2099-01-01T06:00:00Z")
        before = self.user.export("a")
        self.user.run("dump", "a", self.file)
        self.assertIn("delete it first",
                      self.user.run("load", self.file, "--window", "1d", code=2).stderr)
        self.user.run("delete", "a", "--all")
        self.user.run("load", self.file, "--window", "1d")
        self.assertEqual((self.user.export("a"), cells(self.user.rows("streams"), "window")),
                         (before, ["1d"]))
        self.assertEqual(reader.export(f"{self.user.id}/a"), before[24:48])
        self.user.load("a", "time,v\n2099-01-01T12:00:00Z,1\n")
        self.assertEqual(brief.export(f"{self.user.id}/a"), before)
        owner = self.moved(self.user)
        owner.run("load", self.file, "--no-grants")
        self.assertEqual(owner.rows("grants", "a"), [])

    def test_a_replaced_key_gets_nothing_on_the_other_server(self):
        reader, member = self.new_user(), self.new_user()
        thief = self.moved(reader)
        for user in (reader, self.user):
            user.run("recovery-key", user.home / "recovery")
            user.run("rotate", "--recovery-key", user.home / "recovery", "--yes")
        group = self.user.run("group", "create", "g").stdout.strip()
        self.user.run("group", "add", "g", member.id)
        self.user.load("a", csv_of([(1704067200, 7)]))
        for each in (reader.id, group):
            self.user.run("grant", "a", each)
        self.user.run("dump", "*", self.file)
        self.moved(self.user).run("load", self.file)
        name = f"{self.user.id}/a"
        self.assertEqual(thief.run("export", name, code=(3, 4)).stdout, "")
        for each in (reader, member):
            copy = self.moved(each)
            copy.run("recover", "--all")
            self.assertEqual(cells(copy.export(name), "v"), ["7"])

    def test_a_damaged_or_foreign_dump_stores_nothing(self):
        for name in "ab":
            self.user.load(name, csv_of([(1704067200, 7)]))
        self.user.run("dump", "*", self.file)
        self.assertIn("another identity", self.new_user().run("load", self.file, code=2).stderr)
        self.assertIn("use timecrypt load", self.user.run("import", "s", self.file, code=2).stderr)
        whole, owner = self.file.read_bytes(), self.moved(self.user)
        for at in range(0, len(whole), 41):
            for bad in (whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1:]):
                owner.run("load", self.write("bad", bad), code=2)
        owner.run("load", self.write("bad", whole + whole[24:]), code=2)
        self.assertEqual(owner.streams(), [])

    def test_both_go_on_where_they_stopped(self):
        for name in "abc":
            self.user.load(name, csv_of((1704067200 + at, at * at % 9973) for at in range(30000)))
        self.user.run("dump", "*", self.file)
        whole = self.file.read_bytes()
        self.file.unlink()
        self.write("all.dump.part", whole[:len(whole) // 2])
        self.assertIn("1 streams from an earlier try", self.user.run("dump", "*", self.file).stderr)
        self.assertEqual(self.file.read_bytes()[:len(whole) // 3], whole[:len(whole) // 3])

        # The quota stops the load. What is done is passed over, unless it is another stream by now.
        self.other.stop()
        self.other = self.new_server(args=["--max-streams", "2"])
        owner = self.moved(self.user)
        owner.run("load", self.file, code=(1, 2, 3, 5))
        self.assertEqual(owner.streams(), ["a", "b"])
        owner.run("delete", "a", "--from", "2024-01-01", "--to", "2024-01-01T00:00:01Z")
        owner.run("delete", "b", "--all")
        self.other.stop()
        owner.server = harness.Server(self.other.data.parent)
        self.addCleanup(owner.server.stop)
        owner.run("load", self.file)
        self.assertEqual(cells(owner.query("*"), "count"), ["29999", "30000", "30000"])
        self.assertEqual(list((owner.home / "loads").iterdir()), [])


if __name__ == "__main__":
    harness.main()
