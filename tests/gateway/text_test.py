"""Text and booleans, from line protocol and CSV to every reader; and backslashes in tags."""

import random
import time

import rig
from rig import harness

DAY = 86400
START = (int(time.time()) // DAY - 9) * DAY


def quoted(text):
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


class TextTest(rig.TestCase):
    def texts(self, name, user=None):
        return {int(harness.seconds_of(row["time"])): row["s"]
                for row in (user or self.user).export(name, "--text", "--column", "s")}

    def test_text_survives_corrections_the_spool_and_moves(self):
        draw, expected = random.Random(4), {}
        gateway = self.new_gateway()
        for round_number in range(12):
            lines = []
            for _ in range(30):
                at = START + draw.randrange(60) * 1800
                expected[at] = "".join(draw.choices('ab "\\\n,é', k=draw.choice([0, 6, 7, 8, 99])))
                lines += [f"m,n={n} s={quoted(expected[at])},on=t {at}" for n in range(3)]
            if round_number == 8:
                self.server.stop()
            gateway.write("\n".join(lines), precision="s")
        gateway.kill()
        self.server.start()
        gateway.start()
        fields = gateway.request("GET", "/query", db="db", q="SHOW FIELD KEYS").json
        self.assertEqual(fields["results"][0]["series"][0]["values"],
                         [["on", "boolean"], ["s", "string"]])
        self.assertEqual(self.texts("db.m,n=0"), expected)
        reader = self.new_user()
        self.user.run("grant", "db.m,n=1", reader.id)
        self.assertEqual(self.texts(f"{self.user.id}/db.m,n=1", reader), expected)
        self.assertIn(" on=true,s=", self.user.run("export", "db.m,n=1", "--text", "--format",
                                                   "line").stdout)
        self.user.run("delete", "db.m,n=2", "--column", "s", "--yes")
        self.assertEqual(list(self.user.export("db.m,n=2", "--text")[0]), ["time", "on"])

    def test_text_is_seen_only_when_it_is_asked_for(self):
        done = self.user.load("db", 'm v=1,s="a long one",on=F 1\nm s="b" 2\n')
        self.assertEqual(done.stdout.splitlines(),
                         ["2 points added, 0 changed, 0 unchanged, in 1 stream", "2 texts stored"])
        self.assertEqual(self.user.run("export", "db.m", "--format", "line").stdout,
                         "db.m v=1.0,on=0i 1\n")
        self.assertEqual(self.user.run("export", "db.m", "--format", "line", "--text").stdout,
                         'db.m v=1.0,on=false,s="a long one" 1\ndb.m s="b" 2\n')
        done = self.user.run("query", "db.m", "--format", "csv")
        self.assertEqual((len(done.stdout.splitlines()), done.stderr), (3, ""))
        self.assertIn("0 points added, 0 changed, 0 unchanged",
                      self.user.load("db", 'm s="b" 2\n').stdout)
        self.assertEqual(self.user.rows("streams")[0]["columns"], "v, on")
        self.assertIn("add --text", self.user.run("export", "db.m", "--column", "s", code=2).stderr)

    def test_csv_has_text_in_the_columns_that_are_named(self):
        text = f'time,s,v,other\n{START},007,1,x\n{START + 1},"=1+1,\n2",2,y\n{START + 2},,3,z\n'
        self.assertIn("skipped text in 'other'; --text",
                      self.user.load("a", text, "--text", "s").stderr)
        exported = self.user.run("export", "a", "--text").stdout
        self.assertEqual(self.texts("a"), {START: "007", START + 1: "'=1+1,\n2"})
        self.user.load("b", exported, "--text", "s")
        self.assertIn('s="=1+1,\n2"',
                      self.user.run("export", "b", "--text", "--format", "line").stdout)

    def test_a_resolution_grant_shows_nothing_of_text(self):
        self.user.load("db", "".join(f'm v=1,s="{"x" * hour}" {START + hour * 3600}\n'
                                     for hour in range(72)), "--precision", "s")
        reader, name = self.new_user(), f"{self.user.id}/db.m"
        self.user.run("grant", "db.m", reader.id, "--resolution", "1d", "--stats",
                      "count,sum,min,max,first,last")
        reader.run("export", name, "--text", code=3)
        done = reader.run("query", name, "--column", "\x02s", "--every", "1d", "--stats",
                          "count,max,first", "--format", "csv")
        self.assertEqual([line.split(",")[4:] for line in done.stdout.splitlines()[1:]],
                         [["0", "", ""]] * 3)
        self.assertEqual(done.stderr, "")
        self.user.run("attest", "db.m")
        self.user.run("audit", "db.m")
        everything, text = self.new_gateway(user=reader).request(
            "GET", "/query", db=f"{self.user.id}/db",
            q="SELECT count(*) FROM m; SELECT last(s) FROM m").json["results"]
        self.assertEqual(everything["series"][0]["columns"], ["time", "count_v"])
        self.assertIn("needs single points", text["error"])

    def test_a_stream_of_format_1_keeps_its_numbers_and_says_what_to_do(self):
        lines = 'm v=1,s="a" 1\n'
        self.assertIn("timecrypt upgrade", self.user.load(
            "db", lines, env={"TIMECRYPT_STREAM_FORMAT": "1"}).stderr)
        gateway = self.new_gateway()
        gateway.write('m v=2,s="b" 2', rp="week")
        self.assertIn("not stored in streams of format 1, such as db.m", gateway.log)
        self.assertIn("timecrypt retention", gateway.log)
        self.assertEqual([row["v"] for row in self.user.export("db.m", "--text")], ["1.0", "2.0"])

    def test_the_lines_of_a_string_are_never_points(self):
        gateway, inside = self.new_gateway(), "\nfalse v=1 1" * 3000 + "\n"
        gateway.write(f'm s="{inside}" 0')
        self.assertEqual(self.texts("db.m"), {0: inside})
        for line in [f'm v=oops,s="{inside}" 0', f'm,bad s="{inside}" 0', f'm s="{inside * 40}" 0']:
            gateway.write(f"{line}\nafter v=1", code=400)
        self.assertIn("not closed", gateway.write(f'before v=1\nm s="{inside}', code=400).error)
        self.assertEqual(self.user.streams(), ["db.after", "db.before", "db.m"])

    def test_text_that_overfills_a_window_leaves_the_numbers(self):
        lines = "".join(f'm v=1,s="{"x" * 2**20}" {at}\n' for at in range(30))
        # With a spool, a slow machine would acknowledge the write before it is refused.
        gateway = self.new_gateway("--no-tables", "--spool-size", "0")
        self.assertIn("string fields were left out", gateway.write(lines, code=400).error)
        self.assertEqual(self.user.query("db.m")[0]["count"], "30")

    def test_names_of_the_first_release_keep_their_points(self):
        self.user.load(r"db.disk,path=\\nas\\share", "time,v\n1970-01-01,1\n")
        self.user.load(r"db.disk,path=C:\\", "time,v\n1970-01-01,1\n")
        lines = "\n".join([r"disk,path=\\nas\share v=2 1", r"disk,path=\\new\share v=2 1",
                           r"disk,path=C:\\ v=2 1", r"disk,path=C:\\ Label v=2 1"])
        self.new_gateway().write(lines)
        counts = {r"db.disk,path=\\nas\\share": "2", r"db.disk,path=\\\\new\\share": "1",
                  r"db.disk,path=C:\\": "2", r"db.disk,path=C:\\\ Label": "1"}
        self.user.load("db", lines)
        self.assertEqual({row["stream"]: row["count"] for row in self.user.query("db.*")}, counts)
        self.user.load("copy", self.user.run("export", "db.*", "--format", "line").stdout)
        self.assertEqual({row["stream"][5:]: row["count"] for row in self.user.query("copy.*")},
                         counts)


if __name__ == "__main__":
    harness.main()
