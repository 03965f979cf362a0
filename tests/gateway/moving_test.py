"""A database goes from a real InfluxDB to TimeCrypt and back."""

import gzip
import os
import re
import subprocess

import rig
from influxd import InfluxDB
from rig import harness

LINES = r"""cpu,host=a,path=\\nas\share f=1,g=-2.5e-30,n=9007199254740993i,on=t 1700000000000000000
cpu,host=a,path=\\nas\share on=f,s="a \"b\" \\ c
# d" 1700000000000000001
cpu,host=b\ c\,d\=e f=2,odd\ key\,x\=y=3i,s="" -1000
°C\ x\,y.z,é=/*\\,x v=0.1 1700000000000000000
""" + "".join(f"many,k={at % 20} v={at}i {1700000000 + at}000000000\n" for at in range(200))


class MovingTest(rig.TestCase):
    def setUp(self):
        super().setUp()
        self.real = InfluxDB(self.directory)
        self.addCleanup(self.real.stop)
        harness.wait_until(self.real.is_up, "influxd to listen")

    def ask(self, query, db=""):
        return self.real.request("POST", "/query", code=200, q=query, db=db, epoch="ns").json

    def contents(self, db):
        return [self.ask(query, db) for query in ("SELECT * FROM /./ GROUP BY *",
                                                  "SHOW FIELD KEYS", "SHOW SERIES")]

    def dump_of(self, *databases):
        """What InfluxDB holds, as influx_inspect writes it, which Debian does not package."""
        def escaped(text, specials=", ="):
            return re.sub(f"[{specials}]", r"\\\g<0>", text)

        spell = {"float": repr, "integer": "{}i".format, "boolean": lambda v: str(v).lower(),
                 "string": lambda v: '"' + escaped(v, r'"\\') + '"'}
        lines = ["# INFLUXDB EXPORT", "# DDL", *(f"CREATE DATABASE {db}" for db in databases),
                 "# DML"]
        for db in databases:
            lines += [f"# CONTEXT-DATABASE:{db}", "# CONTEXT-RETENTION-POLICY:autogen"]
            points, fields, _ = (each["results"][0]["series"] for each in self.contents(db))
            types = {each["name"]: dict(each["values"]) for each in fields}
            for series in points:
                key = escaped(series["name"], ", ") + "".join(
                    f",{escaped(k)}={escaped(v)}" for k, v in series.get("tags", {}).items() if v)
                lines += [f"{key} {escaped(name)}={spell[types[series['name']][name]](v)} {row[0]}"
                          for row in series["values"]
                          for name, v in zip(series["columns"][1:], row[1:]) if v is not None]
        return "\n".join(lines)

    def test_a_database_comes_back_the_same(self):
        for db in ("house", "shed"):
            self.ask(f"CREATE DATABASE {db}")
            self.real.write(LINES if db == "house" else "cpu f=7 1", db=db)
        wanted = self.contents("house")
        dump = self.write("dump.gz", gzip.compress(self.dump_of("house", "shed").encode()))
        self.user.run("import", "house", dump, "--database", "house")
        back = self.user.run("export", "house.*", "--format", "line", "--database", "house").stdout

        self.ask("CREATE DATABASE posted")
        self.real.write(back, db="posted")
        self.assertEqual(self.contents("posted"), wanted)
        self.assertEqual(len(wanted[0]["results"][0]["series"]), 23)
        self.user.load("again", back)
        self.assertEqual(self.user.run("export", "again.*", "--database", "again").stdout,
                         back.replace("house", "again"))

    def test_influxdb_accepts_what_it_never_wrote(self):
        self.user.load("db.m,k=a", "t,v,time\n2024-01-01,19,1\n2024-01-02,inf,\n", "--time=t")
        self.user.load("db", 'm,k=b v=19.5 1\nm,k=b v="off" 2\n')
        done = self.user.run("export", "db.*", "--database", "db")
        self.assertRegex(done.stderr, "(?s)left out 1 value.*2 values are under another field")
        self.ask("CREATE DATABASE db")
        subprocess.run(["influx", "-host", "127.0.0.1", "-port", str(self.real.port), "-import",
                        "-path", self.write("lines", done.stdout)], check=True,
                       capture_output=True, env={**os.environ, "HOME": self.directory},
                       timeout=harness.TIMEOUT_S)
        [series] = self.ask("SELECT v, v_text, time_ FROM m", "db")["results"][0]["series"]
        self.assertEqual([row[1:] for row in series["values"]],
                         [[19.5, None, None], [None, "off", None], [19, None, 1]])


if __name__ == "__main__":
    harness.main()
