"""The limits of PromQL: at each one, and just past it."""

import time
import urllib.parse

import gateway_test
from capped import KIB, MIB, harness, names, within

BAD_DATA, EXECUTION, UNAVAILABLE = 400, 422, 503


class Heavy(gateway_test.GatewayTestCase):
    def send(self, query, code, **parameters):
        """A query at the time 0, or over a range if it has a step."""
        route, start = ("query_range", "start") if "step" in parameters else ("query", "time")
        form = urllib.parse.urlencode({"query": query, "db": "db", start: 0, **parameters})
        reply = self.gateway.request("POST", f"/api/v1/{route}", form, gateway_test.FORM)
        self.assertEqual(reply.code, code, reply.body[:200])
        return reply

    def result(self, query, **parameters):
        return self.send(query, 200, **parameters).json["data"]["result"]

    def number(self, query, **parameters):
        series, = self.result(query, **parameters)
        return float(series["value"][1])

    def refuses(self, code, words, query, **parameters):
        self.assertRegex(self.send(query, code, **parameters).error, words)

    def store(self, lines):
        self.gateway.write("\n".join(lines), precision="ms")
        self.await_spool()

    def test_the_size_of_a_query(self):
        def balanced(count):
            return "m" if count == 1 else f"({balanced(count // 2)}+{balanced(count - count // 2)})"

        self.store(["m value=1 0"])
        for words, most, query, answer in [
            ("256 KiB", 256 * KIB, "m".ljust, 1),
            ("256 deep", 256, lambda n: "(" * (n - 1) + "m" + ")" * (n - 1), 1),
            ("256 deep", 256, lambda n: "abs(" * (n - 1) + "m" + ")" * (n - 1), 1),
            ("256 deep", 256, lambda n: "m" + "+m" * n, 257),
            ("1024 selectors", 1024, balanced, 1024),
        ]:
            with self.subTest(query(3)):
                self.assertEqual(self.number(query(most)), answer)
                self.refuses(BAD_DATA, words, query(most + 1))

    def test_bombs_in_a_query(self):
        self.store(["m,t=a value=1 0"])
        for bomb in ("(" * 250000, "-" * 250000 + "m", "m^" * 125000 + "m", "sum(" * 60000):
            self.refuses(BAD_DATA, "256 deep", bomb)
        self.refuses(EXECUTION, "5000000 steps", "max_over_time(" * 100 + "m" + "[1h:1ms])" * 100)
        self.refuses(EXECUTION, "1 MiB", "label_join(" * 200 + "m" + ',"t","","t","t")' * 200)
        self.refuses(EXECUTION, "1 MiB", "label_replace(" * 200 + "m"
                     + ',"t","$1$1","t","(.*)")' * 200)

    @within(gateway=256)
    def test_steps(self):
        """Like Prometheus, it counts the steps after the start."""
        series, = self.result("vector(time())", end=11000, step=1)
        self.assertEqual(series["values"], [[n, str(n)] for n in range(11001)])
        self.refuses(BAD_DATA, "11,000", "vector(time())", end=11001, step=1)
        self.assertEqual(self.number("count_over_time(vector(1)[5000000ms:1ms])"), 5000000)
        self.refuses(EXECUTION, "5000000 steps", "count_over_time(vector(1)[5000001ms:1ms])")

    def test_seconds(self):
        began = time.monotonic()
        self.refuses(UNAVAILABLE, "timed out", "quantile_over_time(0.5, vector(time())[1d:100ms])",
                     end=11000, step=1, timeout="1h")
        self.assertAlmostEqual(time.monotonic() - began, 65, delta=5.1)

    @within(gateway=768)
    def test_series(self):
        """A series counts once for each selector that matches it."""
        self.store(f"m,n={n} {names('c{}=1', 100)} 0" for n in range(100))
        self.store(["one value=1 0"])
        most = "+".join(['count({n!=""})'] * 100)
        self.assertEqual(self.number(most), 1000000)
        self.refuses(EXECUTION, "1000000 series", most + "+count(one)")

    @within(gateway=768)
    def test_the_bytes_of_labels(self):
        def labelled(count):
            """Each series gets a label of 256 KiB that no other has."""
            sources = ',"n"' * (256 * KIB // 1024)
            chosen = "|".join(map(str, range(count)))
            return f'count(label_join(m{{i=~"{chosen}"}},"l",""{sources}))'

        self.store(f"m,i={n},n={n:01024} value=1 0" for n in range(1025))
        self.assertEqual(self.number(labelled(1000)), 1000)  # 250 MiB, and the stored labels
        self.refuses(EXECUTION, "256 MiB", labelled(1025))

    @within(gateway=384)
    def test_series_times_steps(self):
        """The sum is one more series."""
        self.store(f"m,n={n} {names('c{}=1', 49)} 0" for n in range(51))
        series, = self.result('sum({n!=""})', end="9.999", step="1ms")
        self.assertEqual([value for _, value in series["values"]], ["2499"] * 10000)
        self.refuses(EXECUTION, "25000000", 'sum({n!=""})', end=10, step="1ms")

    @within(gateway=768, client=256, server=256)
    def test_samples_that_wait_for_a_step(self):
        """The result is one more value."""
        most, path = 25000000, self.directory / "m.csv"
        with path.open("w") as file:
            file.write("time,value\n")
            file.writelines(f"{ms},0\n{ms + 1},1\n" for ms in range(0, most, 2))
        self.user.run("import", "db.m", path, "--precision", "ms")
        self.assertEqual(self.number("changes(m[1d])", time=(most - 2) / 1000), most - 2)
        self.refuses(EXECUTION, "25000000", "changes(m[1d])", time=(most - 1) / 1000)

    def test_a_label_that_label_join_makes(self):
        self.store([f"m,k={'x' * KIB},one=x value=1 0"])
        sources = ',"k"' * KIB
        series, = self.result(f'label_join(m,"l",""{sources})')
        self.assertEqual(len(series["metric"]["l"]), MIB)
        self.refuses(EXECUTION, "1 MiB", f'label_join(m,"l",""{sources},"one")')

    def test_a_label_that_label_replace_makes(self):
        def query(copies, more):
            return f'label_replace(m,"l","{"${1}" * copies}{"x" * more}","k","(.*)")'

        self.store([f"m,k={'x' * KIB} value=1 0"])
        for copies, more in [(KIB, 0), (KIB - 1, KIB)]:
            with self.subTest("at the limit", copies=copies):
                series, = self.result(query(copies, more))
                self.assertEqual(len(series["metric"]["l"]), MIB)
            with self.subTest("past it", copies=copies):
                self.refuses(EXECUTION, "1 MiB", query(copies, more + 1))

    @within(gateway=768)
    def test_a_reply(self):
        self.store(f"m,n={n} {names('c{}=0.1234567890123456', 10)} 0" for n in range(100))

        def steps(count):
            return {"start": 10000, "end": 10000 + count - 1, "step": 1, "lookback_delta": "1d"}

        one, two = (len(self.send('{n!=""}', 200, **steps(count)).body) for count in (1, 2))
        most = (256 * MIB - one) // (two - one) + 1
        body = self.send('{n!=""}', 200, **steps(most)).body
        self.assertEqual(body.count(b',"0.1234567890123456"]'), 1000 * most)
        self.refuses(EXECUTION, "256 MiB", '{n!=""}', **steps(most + 1))


if __name__ == "__main__":
    harness.main()
