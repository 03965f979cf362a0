"""InfluxDB's write routes, as its clients use them."""

import concurrent.futures
import gzip
import time

import influxdb

import rig
from rig import harness


class WriteTest(rig.TestCase):
    def setUp(self):
        super().setUp()
        self.gateway = self.new_gateway()

    def lines(self, stream):
        return self.user.run("export", stream, "--format", "line").stdout.splitlines()

    def test_the_python_client_writes_and_the_next_query_sees_it(self):
        client = influxdb.InfluxDBClient("127.0.0.1", self.gateway.port, "any", rig.TOKEN, "home")
        self.addCleanup(client.close)
        self.assertTrue(client.ping().startswith("1.8"))
        client.write_points([
            {"measurement": "°C", "tags": {"entity_id": "a b,c=d", "domain": "sensor"},
             "time": "2025-01-01T00:00:00Z",
             "fields": {"value": 21.5, "name": 'two\nlines, "quoted" x=1', "n": 2**62,
                        "on": True}}])
        name = r"home.°C,domain=sensor,entity_id=a\ b\,c\=d"
        self.assertEqual(self.user.streams(), [name])
        self.assertEqual(self.user.export(name), [
            {"time": "2025-01-01T00:00:00Z", "n": str(2**62), "on": "1", "value": "21.5"}])
        self.assertEqual(self.user.export(name, "--text")[0]["name"], r'two\nlines, "quoted" x=1')

    def test_what_telegraf_and_home_assistant_send(self):
        self.gateway.write("\n")
        self.gateway.write('state,entity_id=door state="open" 1')
        self.assertEqual(self.user.streams(), ["db.state,entity_id=door"])
        members = [gzip.compress(b"cpu,b=2,a=1 v=1 1\n"), gzip.compress(b"cpu,a=1,b=2 v=2 2\n")]
        self.gateway.write(iter(members), headers={"Content-Encoding": "gzip"}, precision="s")
        for number, bucket in enumerate(["db", "db/", "db/autogen"], 3):
            self.gateway.request("POST", "/api/v2/write", f"cpu,a=1,b=2 v={number}i {number}000",
                                 code=204, org="any", bucket=bucket, precision="ms")
        # curl calls any body a form.
        self.gateway.write("cpu,a=1,b=2 v=1e+2 1", precision="m",
                           headers={"Content-Type": "application/x-www-form-urlencoded"})
        self.assertEqual(self.lines("db.cpu,a=1,b=2"), [
            f"db.cpu,a=1,b=2 v={v} {t}000000000"
            for t, v in [(1, "1.0"), (2, "2.0"), (3, "3i"), (4, "4i"), (5, "5i"), (60, "100.0")]])
        before = time.time()
        self.gateway.write("now v=1", precision="s")
        stamp = int(self.lines("db.now")[0].split()[-1])
        self.assertEqual(stamp % 10**9, 0)
        self.assertTrue(before - 1 <= stamp / 1e9 <= time.time())

    def test_bad_lines_are_named_and_the_good_ones_stored(self):
        bad = [b"m v=", b"m", b"m,t v=1 5", b"m v=1 soon", b"m,t=1,t=2 v=1 5", b"m\xff v=1 5",
               b"m,t=a\0b v=1 5", b"m v=1,\x01=2 5", b"m v=1 9223372036854775807",
               b"m,t=" + b"x" * 70000 + b" v=1 5", b"m v=99999999999999999999i 5"]
        error = self.gateway.write(b"\n".join([b"m v=1 1", *bad, b"m v=2 2", b'm s="open']),
                                   code=400).error
        self.assertRegex(error, f"^partial write: line:2: .*'v'.* dropped={len(bad) + 1}$")
        self.assertEqual(self.user.streams(), ["db.m"])
        self.assertEqual(self.lines("db.m"), ["db.m v=1.0 1", "db.m v=2.0 2"])

    def test_bad_requests_say_what_is_wrong(self):
        request = self.gateway.request
        for reply, words in [
            (request("POST", "/write", "m v=1", code=400), "database is required"),
            (request("POST", "/api/v2/write", "m v=1", code=400), "bucket is required"),
            (request("POST", "/api/v2/query", "buckets()", code=400), "Flux"),
            (request("GET", "/write", code=405), "use POST"),
            (request("GET", "/debug/vars", code=404), "no such path"),
            (self.gateway.write("m v=1", code=400, db=""), "a database is"),
            (self.gateway.write("m v=1", code=400, db="a\0b"), "NUL"),
            (self.gateway.write("m v=1", code=400, db="nobody/db"), "nobody"),
            (self.gateway.write("m v=1", code=400, precision="days"), "precision"),
            (self.gateway.write("m v=1", code=415, headers={"Content-Encoding": "br"}), "br"),
            (self.gateway.write(gzip.compress(b"m v=1")[:-3], code=400,
                                headers={"Content-Encoding": "gzip"}), "cut short"),
        ]:
            self.assertIn(words, reply.error)
        self.assertEqual(self.user.streams(), [])

    def test_size_limits(self):
        zipped = {"Content-Encoding": "gzip"}
        most = b"#" + b"x" * 1022 + b"\n"
        most = most * (32 * 1024)
        self.gateway.write(gzip.compress(most, 1), headers=zipped)
        for body, headers in [(gzip.compress(most + b"\n", 1), zipped), (iter([most, b"\n"]), {}),
                              (b"", {"Content-Length": str(2**40)})]:
            self.assertIn("32 MiB", self.gateway.write(body, code=413, headers=headers).error)
        self.assertIn("a string has at most", self.gateway.write(
            'm v=1,a="' + "x" * (2**20 + 1) + '"', code=400).error)
        many = "".join(f"m,n={n} v=1\n" for n in range(100_001))
        self.assertIn("100000 series", self.gateway.write(many, code=413).error)
        self.assertEqual(self.user.streams(), [])

        small = self.new_gateway("--max-streams", "2", "--spool-size", "0")
        self.assertIn("--max-streams of 2", small.write("a v=1\nb v=1\nc v=1", code=400).error)
        small.write("a v=2")
        self.assertEqual(self.user.streams(), ["db.a", "db.b"])

    def test_a_write_that_the_server_finds_too_large_is_refused_and_holds_up_nothing(self):
        server = self.new_server(args=("--max-request", "64K"))
        gateway = self.new_gateway(user=self.new_user(server))
        gateway.write("".join(f"m v={n ** 3.3} {n * n}\n" for n in range(50_000)), 400)
        gateway.write("m v=1 1")
        self.assertEqual(len(gateway.user.export("db.m")), 1)

    def test_concurrent_writes_are_each_blamed_only_for_themselves(self):
        wide = ",".join(f"c{n}=1" for n in range(4096))
        self.gateway.write(f"wide {wide} 1")
        self.gateway.stop()
        self.gateway.start()

        def write(n):
            extra = f"\nwide extra{n}=1 1" if n % 10 == 0 else ""
            return self.gateway.write(f"m,w={n % 3} v={n} {n}{extra}", code=None).code

        with concurrent.futures.ThreadPoolExecutor(8) as pool:
            codes = list(pool.map(write, range(60)))
        self.assertEqual(codes, [400 if n % 10 == 0 else 204 for n in range(60)])
        total = self.user.query("db.m,*", "--combine", "--stats", "count,sum")
        self.assertEqual(harness.cells(total, "count", "sum"), [("60", str(sum(range(60))))])

    def test_follows_what_other_programs_do_to_its_streams(self):
        self.gateway.write("m v=1 1")
        self.user.load("db", "m v=2 2\n")
        self.gateway.write("m v=3 3")
        self.assertEqual(len(self.lines("db.m")), 3)
        self.user.run("delete", "db.m", "--all")
        self.gateway.write("m v=4 4")
        self.assertEqual(self.lines("db.m"), ["db.m v=4.0 4"])

    def test_writes_to_a_shared_stream_while_it_may(self):
        owner = self.new_user()
        owner.load("db", "m v=1 1\nr v=1 1\n")
        owner.run("grant", "db.m", self.user.id, "--write")
        owner.run("grant", "db.r", self.user.id)
        self.user.run("contact", "add", "ann", owner.id)
        self.gateway.write("m v=2 2", db="ann/db")
        self.assertIn("ann/db.r", self.gateway.write("r v=2 2\nm v=3 3", 400, "ann/db").error)
        self.assertIn("ann/db.new", self.gateway.write("new v=2 2", 400, "ann/db").error)
        owner.run("revoke", "db.m", self.user.id)
        self.gateway.write("m v=4 4", 400, "ann/db")
        self.assertEqual([len(owner.export(name)) for name in ("db.m", "db.r")], [3, 1])

    def test_applies_retention_and_gives_it_to_new_streams(self):
        now, day = int(time.time()), 86400
        self.gateway.stop()
        gateway = self.new_gateway("--keep-points", "7d", "--tz", "Asia/Tokyo", "--window", "1d")
        gateway.write(f"m v=1 {now - 40 * day}\nm v=2 {now}", precision="s")
        self.assertIn("points for 7d", self.user.run("retention", "db.m").stdout)
        gateway.stop()
        gateway.start()
        harness.wait_until(lambda: len(self.user.export("db.m")) == 1, "the point to decay")
        error = gateway.write(f"m v=3 {now - 41 * day}\nm v=4 {now - 1}", 400, precision="s").error
        self.assertIn("beyond retention policy", error)
        rows = self.user.export("db.m")
        self.assertEqual(harness.cells(rows, "v"), ["4.0", "2.0"])
        self.assertTrue(rows[0]["time"].endswith("+09:00"))


if __name__ == "__main__":
    harness.main()
