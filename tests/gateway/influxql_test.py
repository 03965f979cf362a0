"""/query: against a real InfluxDB, with real clients, under grants and decay, and at its limits."""

import json
import math
import os
import pathlib
import random
import subprocess
import tempfile
import time
import unittest
import urllib.parse

import influxdb

import influxql_cases as cases
import rig
from influxd import InfluxDB
from rig import harness

DAY_S = 86400
JANUARY_S = 1704067200  # 2024-01-01T00:00:00Z


def ask(target, query, code=200, **parameters):
    form = urllib.parse.urlencode({"q": query})
    return target.request("POST", "/query", form, code=code, **{"db": "db", **parameters},
                          headers={"Content-Type": "application/x-www-form-urlencoded"})


def difference(got, wanted, path=""):
    """Where two JSON values differ, or None."""
    if type(got) is type(wanted) is dict and got.keys() == wanted.keys():
        parts = [(got[key], wanted[key], f"{path}.{key}") for key in got]
    elif type(got) is type(wanted) is list and len(got) == len(wanted):
        parts = [(*pair, f"{path}[{index}]") for index, pair in enumerate(zip(got, wanted))]
    elif {type(got), type(wanted)} in ({float}, {float, int}):
        # A difference of two means keeps the absolute error of InfluxDB's running sums.
        same = math.isclose(got, wanted, rel_tol=1e-12, abs_tol=1e-13)
        return None if same else f"{path}: {got}, not {wanted}"
    else:
        return None if got == wanted else f"{path}: {str(got)[:400]}, not {str(wanted)[:400]}"
    return next(filter(None, (difference(*part) for part in parts)), None)


class Shared(unittest.TestCase):
    """One server and one owner's gateway for all of a class's tests."""

    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory(dir=os.environ.get("TEST_TMPDIR"))
        cls.addClassCleanup(scratch.cleanup)
        cls.directory = pathlib.Path(scratch.name)
        cls.server = harness.Server(cls.directory / "server")
        cls.addClassCleanup(cls.server.stop)
        cls.user = harness.User(cls.directory / "owner", cls.server)
        cls.gateway = cls.gateway_of(cls.user)

    @classmethod
    def gateway_of(cls, user):
        gateway = rig.Gateway(user)
        cls.addClassCleanup(gateway.stop)
        return gateway


class OracleTest(Shared):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.real = InfluxDB(cls.directory)
        cls.addClassCleanup(cls.real.kill)
        harness.wait_until(cls.real.is_up, "influxd to listen")
        for target in (cls.gateway, cls.real):
            ask(target, "CREATE DATABASE db")
            target.write(cases.lines(), precision="ms")

    def compare(self, query, **parameters):
        got, wanted = ([json.loads(line) for line in ask(target, query, **parameters).body
                        .splitlines()] for target in (self.gateway, self.real))
        with self.subTest(query=query, **parameters):
            self.assertIsNone(difference(got, wanted))

    def test_replies_are_influxdbs(self):
        for query in filter(None, cases.queries()):
            self.compare(query)

    def test_options_are_influxdbs(self):
        for epoch in ("ns", "u", "ms", "s", "m", "h"):
            self.compare("SELECT v FROM old, cpu LIMIT 3", epoch=epoch)
        for size in ("", "1", "3", "6"):
            self.compare("SELECT v FROM tie GROUP BY h; SELECT v FROM absent; SHOW DATABASES",
                         chunked="true", chunk_size=size)
        self.compare("SELECT v FROM cpu WHERE host = $h AND v > $v AND time > $t LIMIT 4",
                     params=json.dumps({"h": "b", "v": 50.5, "t": "2024-03-31T00:00:00Z"}))
        self.compare("SELECT v FROM cpu WHERE host = $h", params='{"h": "a\' OR host = \'b"}')
        self.compare("SELECT v FROM cpu", db="")
        self.compare("SELECT v FROM db..old", db="")

    def test_the_python_client(self):
        client = influxdb.InfluxDBClient("127.0.0.1", self.gateway.port, "anyone", rig.TOKEN, "db")
        self.addCleanup(client.close)
        client.create_database("db")
        self.assertIn({"name": "db"}, client.get_list_database())
        self.assertEqual(client.get_list_series(measurement="old"), ["old"])
        found = client.query("SELECT sum(v) FROM tie WHERE h = $h", bind_params={"h": "a"})
        self.assertEqual(list(found.get_points()), [{"time": "1970-01-01T00:00:00Z", "sum": 15}])
        chunks = client.query("SELECT v FROM old", chunked=True, chunk_size=2)
        self.assertEqual([[p["v"] for p in chunk.get_points()] for chunk in chunks], [[1, 2], [4]])
        with self.assertRaisesRegex(influxdb.exceptions.InfluxDBClientError, "DROP is not"):
            client.drop_database("db")

    def test_the_shell(self):
        script = ("use db\ninsert tie,h=shell v=1.5 1000\nselect * from tie where h = 'shell'\n"
                  "show tag values from tie with key = h\nselect mean(v) from tie group by h")
        got, wanted = (subprocess.run(
            ["influx", "-host", "127.0.0.1", "-port", str(target.port), "-username", "anyone",
             "-password", rig.TOKEN, "-execute", script], capture_output=True, text=True,
            env={**os.environ, "HOME": self.directory}, timeout=harness.TIMEOUT_S,
            check=True).stdout
            for target in (self.gateway, self.real))
        self.assertRegex(got, r"1000 +shell +1.5")
        self.assertEqual(got, wanted)

    def test_a_bad_request_is_a_400_that_names_its_cause(self):
        for query, cause, parameters in [
            (" ", 'missing required parameter "q"', {}),
            ("SELECT v FROM", "error parsing query: found EOF, expected identifier", {}),
            ("SELECT v FROM (" * 101, "at most 100 subqueries", {}),
            ("SELECT v FROM (SELECT v FROM cpu tz('Asia/Tokyo')) tz('UTC')", "another zone", {}),
            ("SELECT v INTO copy FROM cpu", "SELECT INTO is not supported", {}),
            ("SHOW DATABASES; DELETE FROM cpu", "DELETE is not supported", {}),
            ("SHOW CONTINUOUS QUERIES", "SHOW CONTINUOUS QUERIES is not supported", {}),
            ("SHOW SERIES CARDINALITY", "CARDINALITY is not supported", {}),
            ("CREATE USER x", "CREATE USER is not supported", {}),
            ("CREATE DATABASE x WITH DURATION 1d", "retention policy is not supported", {}),
            ('from(bucket: "db") |> range(start: -1h)', "Flux is not supported", {}),
            ("SELECT v FROM /(/", "error parsing regexp", {}),
            ("SELECT v FROM cpu tz('../../etc')", "unknown time zone", {}),
            ("SELECT v FROM cpu WHERE host = $h", "missing parameter: h", {}),
            ("SHOW SERIES", "query parameters", {"params": "{"}),
            ("SHOW SERIES", "h is not a string", {"params": '{"h": []}'}),
            ("SHOW SERIES", "epoch is one of", {"epoch": "days"}),
            ("SELECT " + "(" * 9999, "nest at most", {}),
            ("SHOW SERIES" + " " * 300000, "at most 262144 bytes", {}),
        ]:
            with self.subTest(query=query[:80]):
                self.assertIn(cause, ask(self.gateway, query, code=400, **parameters).error)

    def test_a_bad_statement_has_an_error_and_stops_the_rest(self):
        days = "time >= '2024-03-29' AND time < '2024-04-03'"
        for query, cause in [
            ("SELECT holt_winters(mean(v), 1, 1) FROM cpu", "holt_winters() is not supported"),
            ("SELECT percentile(v) FROM cpu", "percentile() takes a field and a number"),
            ("SELECT mean() FROM cpu", "mean() takes one field"),
            ("SELECT mean(state) FROM door", "mean() takes numbers, and state has strings"),
            ("SELECT v FROM (SELECT v FROM cpu ORDER BY time DESC)", "the same direction"),
            ("SELECT 'v' FROM cpu", "names take double quotes"),
            ("SELECT v FROM cpu WHERE time = 1s OR time = 2s", "OR between ranges of time"),
            ("SELECT v FROM cpu WHERE time > now() + 15000w", "overflows"),
            ("SELECT v FROM cpu WHERE time > 99999999999999999999", "overflows"),
            ("SELECT v FROM cpu WHERE time > '2999-01-01'", "outside the years"),
            ("SELECT v FROM cpu WHERE time > 'soon'", "soon is not a time"),
            ("SELECT v FROM cpu WHERE mean(v) > 1", "invalid function call"),
            ("SELECT v FROM cpu WHERE host = /a/", "must follow =~"),
            ("SHOW SERIES WHERE v > 1", "v is a field"),
            (f"SELECT mean(v) FROM cpu WHERE {days} GROUP BY time(1ns)", "1000000 buckets"),
            ("SELECT median(v) FROM cpu GROUP BY time(1s)", "1000000 buckets"),
            ("SELECT " + "*," * 999 + "v FROM cpu", "4096 columns"),
            ("SELECT " + "".join(f"a{i}::field," for i in range(500)) + "v FROM dense",
             "4000000 values"),
            (f'SELECT v AS "{"x" * 9000}" FROM dense', "64 MiB"),
        ]:
            with self.subTest(query=query[:80]):
                body = ask(self.gateway, f"SHOW DATABASES; {query}; SHOW DATABASES",
                           chunked="true", chunk_size=1).body
                before, failed, after = (json.loads(line)["results"][0]
                                         for line in body.splitlines())
                self.assertIn("series", before)
                self.assertIn(cause, failed["error"])
                self.assertEqual(after, {"statement_id": 2, "error": "not executed"})

    def test_spliced_queries_get_an_answer_or_an_error(self):
        draw = random.Random(6)
        queries = [query.split() for query in cases.queries() if "FROM" in query]
        answered = 0
        for _ in range(400):
            words = list(draw.choice(queries))
            words[draw.randrange(1, len(words))] = draw.choice(draw.choice(queries))
            reply = ask(self.gateway, " ".join(words), code=None)
            self.assertIn(reply.code, (200, 400), words)
            answered += "results" in reply.json
        self.assertGreater(answered, 20)


class ReachTest(Shared):
    """Each stream has the value of its day of January 2024, every hour for ten days."""

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        text = harness.csv_of((JANUARY_S + hour * 3600, hour // 24 + 1) for hour in range(240))
        reader = harness.User(cls.directory / "reader", cls.server)
        reader.run("contact", "add", "ann", cls.user.id)
        for name, grants in {
            "db.daily": [["--resolution", "1d"]],
            "db.some": [["--from", "2024-01-03", "--to", "2024-01-04"],
                        ["--from", "2024-01-04", "--to", "2024-01-05"]],
            "db.mixed,h=a": [["--resolution", "1d", "--stats", "mean,max"]],
            "db.mixed,h=b": [["--from", "2024-01-02"]],
            "db.decayed": [],
        }.items():
            cls.user.load(name, text, "--window", "6h", "--tz", "UTC")
            for grant in grants:
                cls.user.run("grant", name, reader.id, *grant)
        cls.user.load("db.live", harness.csv_of([(int(time.time()), 1)]), "--tz", "UTC")
        cls.user.run("grant", "db.live", reader.id, "--resolution", "1y")
        age = int(time.time() - JANUARY_S) // DAY_S
        cls.user.run("retention", "db.decayed", "--points", f"{age - 6}d")
        cls.user.run("decay", "db.decayed")
        cls.reader = cls.gateway_of(reader)

    def result(self, query, own=False):
        gateway, db = (self.gateway, "db") if own else (self.reader, "ann/db")
        return gateway.request("GET", "/query", code=200, q=query, db=db,
                               epoch="s").json["results"][0]

    def check(self, query, rows, *warnings, own=False):
        """`rows` have days of January for times."""
        result = self.result(query, own)
        self.assertNotIn("error", result)
        self.assertEqual([((t - JANUARY_S) / DAY_S + 1, value)
                          for series in result.get("series", [])
                          for t, value in series["values"]], rows)
        texts = [message["text"] for message in result.get("messages", [])]
        self.assertEqual(len(texts), len(warnings), texts)
        for text, warning in zip(texts, warnings):
            self.assertIn(warning, text)

    def test_shared_streams_are_listed(self):
        self.assertEqual(self.result("SHOW DATABASES")["series"][0]["values"], [["ann/db"]])
        self.assertEqual(self.result("SHOW MEASUREMENTS")["series"][0]["values"],
                         [["daily"], ["live"], ["mixed"], ["some"]])

    def test_a_resolution_grant_gives_whole_buckets(self):
        ragged = "FROM daily WHERE time >= '2024-01-02T03:04:05Z' AND time < '2024-01-05T06:00:00Z'"
        whole = "only 2024-01-03T00:00:00Z to 2024-01-05T00:00:00Z in whole buckets of 1d"
        days = [(3, 3), (4, 4)]
        self.check(f"SELECT mean(v) {ragged}", [(3, 3.5)], whole)
        self.check(f"SELECT mean(v) {ragged} GROUP BY time(1d) fill(0)", days, whole)
        self.check(f"SELECT count(v) {ragged} GROUP BY time(1w)", [(-3, 24), (4, 24)], whole)
        for grouping in ("time(1ms)", "time(36h)", "time(1d) tz('Asia/Tokyo')"):
            self.check(f"SELECT mean(v) {ragged} GROUP BY {grouping}", days, "whole buckets",
                       "has buckets of 1d in UTC")
        self.check("SELECT mean(v) FROM daily WHERE time < '2024-01-03' GROUP BY time(1d)",
                   [(1, 1), (2, 2)])
        self.check("SELECT count(v) FROM daily", [(1 - JANUARY_S / DAY_S, 240)])
        self.check("SELECT mean(v) FROM daily WHERE time > '2024-01-02' AND time < '2024-01-03'",
                   [], "none of the range can be read in whole buckets of 1d")

    def test_what_a_grant_lacks_is_an_error(self):
        for query, cause in [("SELECT v FROM daily", "needs single points"),
                             ("SELECT median(v) FROM daily", "needs single points"),
                             ("SELECT mean(v) FROM daily WHERE v > 1", "needs single points"),
                             ("SELECT max(v) FROM daily", "no grant allows the max of v")]:
            self.assertIn(cause, self.result(query)["error"])

    def test_a_range_grant_clips(self):
        clipped = "covers only 2024-01-03T00:00:00Z to 2024-01-05T00:00:00Z"
        self.check("SELECT count(v) FROM some GROUP BY time(1d)", [(3, 24), (4, 24)], clipped)
        self.check("SELECT v FROM some LIMIT 1", [(3, 3)], clipped)
        self.check("SELECT max(v) FROM some", [(4, 4)], clipped)
        self.check("SELECT v FROM some WHERE time = '2024-01-04'", [(4, 4)])
        self.check("SELECT v FROM some WHERE time > '2024-01-06'", [], "none of the range")

    def test_grafana_is_shown_what_is_missing(self):
        def result(query):
            return self.reader.request("GET", "/query", headers={"User-Agent": "Grafana/12.1.0"},
                                       q=query, db="ann/db").json["results"][0]

        series, = result("SELECT sum(v) FROM mixed WHERE h = 'b' GROUP BY h")["series"]
        self.assertRegex(series["name"], r"^mixed \(incomplete: because of the grant, .*-01-02T")
        self.assertEqual(series["tags"], {"h": "b (incomplete)"})
        self.assertIn("none of the range", result("SELECT v FROM some WHERE time < 0")["error"])
        self.assertEqual(result("SELECT v FROM some WHERE time = '2024-01-04'")["series"][0][
            "name"], "some")

    def test_series_with_different_grants(self):
        mixed = "FROM mixed WHERE time >= '2024-01-01' AND time < '2024-01-03'"
        self.check(f"SELECT count(v) {mixed} GROUP BY time(1d)", [(2, 48)], "only 2024-01-02")
        self.check(f"SELECT count(v) {mixed} GROUP BY time(12h), h",
                   [(1, 24), (2, 24), (2, 12), (2.5, 12)], "only 2024-01-02", "buckets of 1d")
        self.check(f"SELECT max(v) {mixed} AND h = 'a'", [(1, 2)], "the time is the range's")

    def test_an_unpublished_bucket_is_null_whatever_the_fill(self):
        result = self.result("SELECT count(v) FROM live WHERE time > now() - 200w AND "
                             "time < now() + 54w GROUP BY time(1d) fill(0)")
        counts = [count for _, count in result["series"][0]["values"]]
        self.assertEqual((counts[0], counts.count(None)), (0, 1))
        self.assertIn("not yet published", result["messages"][-1]["text"])

    def test_decayed_points_leave_their_windows(self):
        first = "FROM decayed WHERE time > '2024-01-01' AND time < '2024-01-01T18:00:00Z'"
        self.check(f"SELECT count(v) {first} GROUP BY time(1m)", [(1.25, 6), (1.5, 6)],
                   "because of decay", "buckets of 6h", own=True)
        self.check(f"SELECT v {first}", [], "because of decay, none", own=True)
        self.check("SELECT v FROM decayed ORDER BY time DESC LIMIT 1 OFFSET 23", [(10, 10)],
                   "because of decay", own=True)


class DifferenceTest(rig.TestCase):
    def test_a_bucket_with_an_offset_starts_by_the_clock(self):
        gateway = self.new_gateway()
        for first, hours in [("2021-03-26", [24, 23, 24]), ("2021-10-29", [24, 25, 24])]:
            start = harness.seconds_of(f"{first}T00:00:00Z")
            gateway.write("\n".join(f"gas v=1 {int(start) + hour * 3600}" for hour in range(99)),
                          precision="s")
            result, = ask(gateway, f"SELECT sum(v) FROM gas WHERE time >= '{first} 06:00:00' "
                          "GROUP BY time(24h, 6h) LIMIT 3 tz('Europe/Vienna')").json["results"]
            self.assertEqual([(at[11:16], value) for at, value in result["series"][0]["values"]],
                             [("06:00", value) for value in hours])

    def test_a_database_is_there_once_it_is_created(self):
        shown, keys, found = ask(self.new_gateway(), "CREATE DATABASE db; SHOW DATABASES; "
                                 "SHOW TAG KEYS; SELECT v FROM m").json["results"][1:]
        self.assertEqual(shown["series"][0]["values"], [["db"]])
        self.assertEqual([keys, found], [{"statement_id": 2}, {"statement_id": 3}])


class FailureTest(rig.TestCase):
    def test_a_lost_server_is_a_503_and_a_rolled_back_one_a_502(self):
        gateway = self.new_gateway()
        gateway.write("m v=1 1\nm v=1e30 2")
        result = ask(gateway, "SELECT count(v) FROM m").json["results"][0]
        self.assertIn("beyond 2^63 are left out", result["messages"][0]["text"])
        self.server.stop()
        gateway.stop()  # one that has never reached its server gives up sooner
        gateway.start()
        ask(gateway, "CREATE DATABASE other")
        ask(gateway, "SELECT count(v) FROM m", code=503)
        self.server.data.rename(self.directory / "lost")
        self.server.data.mkdir()
        self.server.start()
        ask(gateway, "SELECT count(v) FROM m", code=502)


if __name__ == "__main__":
    harness.main()
