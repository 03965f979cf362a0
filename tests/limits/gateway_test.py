"""The limits of the gateway and of InfluxQL: at each one, and just past it."""

import concurrent.futures
import contextlib
import gzip
import http.client
import json
import select
import socket
import time
import urllib.parse

import snappy

import capped
from capped import KIB, MIB, harness, names, table, within
from wire import field, values, varint

FORM = {"Content-Type": "application/x-www-form-urlencoded"}
MS = ("--precision", "ms")
REGEX = 2


def matcher(name, value, kind=0):
    return field(3, field(1, kind) + field(2, name) + field(3, value))


def remote_query(end_ms, matchers=matcher(b"absent", b"")):
    return field(1, field(2, end_ms) + matchers)


class GatewayTestCase(capped.TestCase):
    def setUp(self):
        super().setUp()
        self.gateway = self.new_gateway()

    def ask(self, query, **parameters):
        form = urllib.parse.urlencode({"q": query, "db": "db", "epoch": "ms", **parameters})
        return self.gateway.request("POST", "/query", form, FORM)

    def results(self, query, **parameters):
        reply = self.ask(query, **parameters)
        self.assertEqual(reply.code, 200, reply.body[:200])
        results = reply.json["results"]
        self.assertEqual([result["error"] for result in results if "error" in result], [])
        return results

    def rows(self, query, **parameters):
        return self.results(query, **parameters)[-1]["series"][0]["values"]

    def fails(self, words, query, **parameters):
        reply = self.ask(query, **parameters).json
        errors = [part["error"] for part in (reply, *reply.get("results", ())) if "error" in part]
        self.assertRegex("".join(errors[:1]), words)

    def await_spool(self):
        harness.wait_until(lambda: self.ask("SHOW MEASUREMENTS").code == 200, "the spool")

    def remote(self, route, message, code):
        return self.gateway.request("POST", f"/api/v1/{route}", snappy.compress(message), code=code,
                                    db="db")

    def start_request(self, line, headers=""):
        connection = socket.create_connection(("127.0.0.1", self.gateway.port), harness.TIMEOUT_S)
        self.addCleanup(connection.close)
        connection.sendall(f"{line} HTTP/1.1\r\nAuthorization: Token {self.gateway.token}\r\n"
                           f"Host: localhost\r\n{headers}\r\n".encode())
        return connection


class Quick(GatewayTestCase):
    def test_the_size_of_a_query(self):
        self.gateway.write("".join(f"m,t=a v={number} {number}\n" for number in range(1, 11)),
                           precision="ms")
        plain = "SELECT v FROM m"
        for words, most, query, first in [
            ("262144 bytes", 256 * KIB, plain.ljust, [1, 1]),
            ("100 statements", 100, lambda n: f"{plain};" * n, [1, 1]),
            ("128 regexes", 128, lambda n: f"{plain} WHERE " + " OR ".join(["t=~/a/"] * n), [1, 1]),
            ("32 deep", 32, lambda n: f"SELECT {'abs(' * n}v{')' * n} FROM m", [1, 1]),
            ("1024 operators", 1024, lambda n: f"SELECT v{'+v' * n} FROM m", [1, 1025]),
            ("8 deep", 8, lambda n: f"SELECT {'cumulative_sum(' * n}sum(v){')' * n} FROM m "
                                    "WHERE time >= 0 AND time < 1s GROUP BY time(1s)", [0, 55]),
            ("16384 bytes", 16 * KIB, lambda n: f"SELECT v FROM /{'m|'.ljust(n, 'x')}/", [1, 1]),
            ("4096 columns", 4096, lambda n: f"SELECT {names('v', n)} FROM m", [1] * 4097),
            ("4096 columns", 4096, lambda n: f"SELECT {names('sum(v)', n)} FROM m",
             [0] + [55] * 4096),
            ("256 tags", 256, lambda n: f"{plain} GROUP BY {names('t{}', n)}", [1, 1]),
        ]:
            with self.subTest(words):
                self.assertEqual(self.rows(query(most))[0], first)
                self.fails(words, query(most + 1))
        repeated, = self.results("SELECT v, v AS v_2, v, v, v AS v_4, v FROM m")[0]["series"]
        self.assertEqual(repeated["columns"], ["time", "v", "v_2", "v_1", "v_3", "v_4", "v_5"])
        bound, past = (json.dumps({f"p{n}": n for n in range(count)}) for count in (1024, 1025))
        self.assertEqual(self.rows("SELECT v + $p1023 FROM m", params=bound)[0], [1, 1024])
        self.fails("at most 1024", plain, params=past)
        self.fails("1000000 buckets",
                   "SELECT count(v) FROM m WHERE time >= 0 AND time <= 1000s GROUP BY time(1ms)")

    def test_bombs_in_a_query(self):
        self.gateway.write("".join(f"m,t={'a' * 17}!{n} v=1 1\n" for n in range(3))
                           + f"long,t={'a' * 4000}! v=1 1")
        self.fails("32 deep", "SELECT " + "(" * 250000)
        self.fails("depth", "SHOW SERIES", params="[" * 250000)
        self.fails("1000000 steps", "SELECT v FROM long WHERE t =~ /^(a|a)*$/")
        self.fails("1000000 steps", "SELECT v FROM long WHERE t =~ /a*a*a*a*[bc]/")
        self.fails("regexp", "SELECT v FROM /((a{999}){999}){999}/")
        self.fails("4096 columns", f"SELECT {names('*', 100000)} FROM m")
        self.fails("buckets", "SELECT count(v) FROM m WHERE time > 0 GROUP BY time(1ns)")
        self.assertNotIn("series", self.results("SELECT moving_average(v, 999999) FROM m")[0])
        self.assertEqual(len(self.rows("SELECT v FROM m LIMIT 9000000000000000000")), 3)

    @within(gateway=256)
    def test_bombs_in_a_body(self):
        write = self.gateway.write
        for encoding, body in [("gzip", gzip.compress(bytes(MIB)) * 4096),
                               ("snappy", varint(2**32 - 1) + b"\0x"),
                               ("snappy", snappy.compress(bytes(32 * MIB + 1)))]:
            self.assertIn("32 MiB", write(body, 413, headers={"Content-Encoding": encoding}).error)
        self.assertIn("zstd", write(b"\x28\xb5\x2f\xfd", 415,
                                    headers={"Content-Encoding": "zstd"}).error)
        self.assertIn("32 MiB", write(b"", 413, headers={"Content-Length": str(2**62)}).error)
        self.assertIn("65536 bytes", write(b"m" * (31 * MIB) + b" v=1", 400).error)
        self.assertIn("65536 fields", write(b"m v=1" + b",v=1" * (7 * MIB), 400).error)
        self.assertEqual(self.start_request("GET /ping", f"Pad: {'x' * 256 * KIB}\r\n").recv(12),
                         b"HTTP/1.1 431")

    def test_remote_reads_and_the_dashboard(self):
        self.gateway.write("".join(f"m,n={n} value=1 1\n" for n in range(201)), precision="ms")
        one = matcher(b"n", b"7")
        reply = snappy.uncompress(self.remote("read", remote_query(9, one * 64) * 64, 200).body)
        self.assertEqual([len(values(result, 1)) for result in values(reply, 1)], [1] * 64)
        self.assertIn("64 matchers", self.remote("read", remote_query(9, one * 65), 400).error)
        self.assertIn("64 queries", self.remote("read", remote_query(9, one) * 65, 400).error)
        self.assertIn("16384 bytes", self.remote(
            "read", remote_query(9, matcher(b"n", b"x" * (16 * KIB + 1), REGEX)), 400).error)
        listed = self.gateway.request("GET", "/dashboard/streams", code=200, search="m")
        self.assertEqual(listed.body.count(b"db.m,n="), 200)
        for buckets, code in [(15, 400), (16, 200), (2000, 200), (2001, 400)]:
            reply = self.gateway.request("GET", "/dashboard/series", code=code, stream="db.m,n=7",
                                         column="value", buckets=buckets, to=10**9, **{"from": 0})
            self.assertEqual(b"16 to 2000" in reply.body, code == 400)


class Heavy(GatewayTestCase):
    @within(gateway=768, server=256)
    def test_the_points_of_a_write(self):
        most = "".join(f"m {names('c{}=1', 64)} {at}\n" for at in range(65536))
        self.assertIn("4194304 points", self.gateway.write(most + "m c0=1 0", 413).error)
        self.gateway.write(most, precision="s")
        self.await_spool()
        self.assertEqual(self.rows("SELECT count(*) FROM m"), [[0] + [65536] * 64])

    @within(gateway=512)
    def test_bodies_of_nothing_but_separators(self):
        size = 32 * MIB - 16
        for body in (b"\n" * size, b"m" + b",a=b" * (size // 8 - 4) + b" v=1"):
            self.assertIn(self.gateway.write(body, None).code, (204, 400))
        for value in ("1", '""'):
            self.assertIn(self.gateway.write("".join(
                f"m {names(f'{line:x}_{{:x}}={value}', 4096)}\n" for line in range(700)
            ), None).code, (204, 413))
        self.gateway.write(b"x\n" * (size // 2), 400)
        self.assertIn(self.gateway.request("POST", "/query", b"a&" * (size // 2), FORM).code,
                      (400, 413))
        for route in ("write", "read"):
            for message in (field(1, b"") * (size // 2), field(1, field(1, b"") * (size // 2))):
                self.assertIn(self.remote(route, message, None).code, (200, 204, 400, 413))

    @within(gateway=100000 * 24 // 1024, server=768, client=2048)
    def test_series_and_streams(self):
        most = "".join(f"m,n={number} v=1 1\n" for number in range(100000))
        self.assertIn("100000 series", self.gateway.write(most + "m v=1 1", 413).error)
        self.gateway.write(most)
        self.await_spool()
        self.assertEqual(self.rows("SELECT count(v) FROM m"), [[0, 100000]])
        self.assertEqual(len(self.results("SELECT sum(v) FROM m GROUP BY n")[0]["series"]), 100000)
        self.assertIn("--max-streams of 100000", self.gateway.write("m v=1 1", 400).error)
        self.user.load("db", "m v=1 1\n")
        harness.wait_until(lambda: b"100000 series" in self.ask("SHOW SERIES LIMIT 1").body,
                           "the new stream to be seen")
        self.fails("100000 series", "SELECT count(v) FROM m")

    @within(gateway=1024)
    def test_buckets(self):
        self.gateway.write("m v=1 0")
        buckets = "FROM m WHERE time >= 0 AND time < 1000s GROUP BY time(1ms)"
        self.assertEqual(len(self.rows(f"SELECT {names('count(v)', 4)} {buckets}")), 1000000)
        self.fails("800000 buckets", f"SELECT {names('count(v)', 5)} {buckets}")
        self.fails("976 buckets|4000000 values", f"SELECT {names('count(v)', 4096)} {buckets}")
        self.fails("976 buckets|4000000 values", f"SELECT {names('median(v)', 4096)} {buckets}")
        self.fails("64 MiB", f"SELECT count(v) {buckets};" * 100)

    @within(gateway=768, client=512, server=256)
    def test_values_and_samples(self):
        self.user.run("import", "db.m", self.write("m.csv", table(1, 5000001)), *MS)
        self.assertEqual(self.rows("SELECT median(c0) FROM m WHERE time < 4000s"), [[0, 1]])
        self.fails("4000000 values", "SELECT median(c0) FROM m WHERE time <= 4000s")
        self.assertGreater(len(self.ask("SELECT c0 FROM m WHERE time < 4000s").body), 40 * MIB)
        self.fails("64 MiB", "SELECT c0 FROM m WHERE time < 4000s", epoch="")
        reply = snappy.uncompress(self.remote("read", remote_query(4999999), 200).body)
        self.assertEqual(reply.count(b"\x09\0\0\0\0\0\0\xf0\x3f"), 5000000)
        self.assertIn("5000000 samples", self.remote("read", remote_query(5000000), 400).error)

    @within(gateway=256, client=512)
    def test_points_read_and_seconds(self):
        self.user.load("db.m", table(1, 500001), *MS)
        most = "SELECT c0 FROM m WHERE c0 = 2 AND time < 500s;" * 99
        self.assertEqual(len(self.results(most + "SELECT c0 FROM m WHERE c0 = 2 AND time < 500s")),
                         100)
        self.fails("50000000 points", most + "SELECT c0 FROM m WHERE c0 = 2")
        slow = " OR ".join([f"({'+'.join(['pow(c0,1.5)'] * 900)}) = 0"] * 20)
        self.fails("60 s", f"SELECT c0 FROM m WHERE {slow}")

    def test_the_time_of_all_regexes(self):
        self.gateway.write("".join(f"m,t={'a' * 16}!{n} v=1 1\n" for n in range(100)))
        slow = "t =~ /^(a|a)*$/"
        self.results(f"SELECT v FROM m WHERE t = '{'a' * 16}!0' AND {slow}")
        self.fails("2000 ms", "SELECT v FROM m WHERE " + " OR ".join([slow] * 128))

    @within(gateway=1024)
    def test_the_bytes_of_a_remote_read(self):
        wide = f"{names('c{}=1', 1024)} 1\n"
        self.gateway.write("".join(f"m,t={letter * 4000} {wide}" for letter in "ab"))
        self.await_spool()
        reply = snappy.uncompress(self.remote("read", remote_query(9) * 32, 200).body)
        self.assertGreater(len(reply), 250 * MIB)
        self.assertIn("256 MiB", self.remote("read", remote_query(9) * 33, 400).error)

    @within(gateway=256)
    def test_bodies_at_once(self):
        size = 32 * MIB
        held = [self.start_request("POST /write?db=db", f"Content-Length: {size}\r\n")
                for _ in range(4)]
        for connection in held:
            connection.sendall((b"#" * 1023 + b"\n") * (size // 1024 - 1) + b"#" * 1023)
        reply = harness.wait_until(
            lambda: (reply := self.gateway.write("#####", None)).code == 503 and reply, "a 503")
        self.assertIn("too many requests", reply.error)
        for connection in held:
            connection.sendall(b"\n")
            self.assertEqual(connection.recv(12), b"HTTP/1.1 204")

    @within(gateway=1536, client=512)
    def test_queries_at_once_and_unread_replies(self):
        self.user.load("db.m", table(1, 2000000), *MS)
        line = "GET /query?db=db&q=SELECT+c0+FROM+m"

        def start(_):
            connection = self.start_request(line)
            return connection, connection.recv(12)

        size = len(self.ask("SELECT c0 FROM m", epoch="").body)
        most = 512 * MIB // size + 1
        with concurrent.futures.ThreadPoolExecutor(6) as pool:
            unread = dict(pool.map(start, range(most)))
        self.assertEqual(list(unread.values()), [b"HTTP/1.1 200"] * most)
        self.assertIn("unread replies", self.ask("SELECT c0 FROM m").error)
        for connection in unread:
            connection.close()
        harness.wait_until(lambda: self.ask("SELECT c0 FROM m").code == 200, "room for a reply")

    @within(gateway=256)
    def test_connections(self):
        def served():
            connection = self.start_request("GET /query?q=SHOW+DATABASES")
            reply = http.client.HTTPResponse(connection)
            reply.begin()
            self.assertEqual((reply.status, reply.read()[:1]), (200, b"{"))
            connection.settimeout(2 * harness.TIMEOUT_S)
            return connection

        held = [served() for _ in range(512)]
        self.assertEqual(select.select(held[:1], [], [], 0)[0], [])
        began = time.monotonic()
        held.append(served())
        self.assertEqual(held[0].recv(1), b"")
        self.assertEqual([one.recv(1) for one in held], [b""] * 513)
        self.assertGreaterEqual(time.monotonic() - began, 119)
        closed = self.gateway.metrics()
        self.assertEqual(closed['connections_closed_total{reason="displaced"}'], 1)

    def test_the_rate_of_a_body(self):
        line = b"#" * 2047 + b"\n"
        steady, slow = (
            self.start_request("POST /write?db=db", f"Content-Length: {40 * len(line)}\r\n")
            for _ in range(2))
        for _ in range(40):
            steady.sendall(line)
            with contextlib.suppress(ConnectionError):
                slow.sendall(line[:512])
            time.sleep(1)
        self.assertEqual(steady.recv(12), b"HTTP/1.1 204")
        self.assertEqual(self.gateway.metrics()['connections_closed_total{reason="slow"}'], 1)


if __name__ == "__main__":
    harness.main()
