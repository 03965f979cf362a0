"""Prometheus's query API: the language, the index, grants and limits."""

import collections
import math
import pathlib
import random
import time

import promql_script
import remote
import rig
from promql_script import are_close, ask, by_labels, samples_of
from remote import STALE, series
from rig import harness

HOUR, DAY = 3600, 86400


class Case(rig.TestCase):
    def setUp(self):
        super().setUp()
        self.gateway = self.new_gateway()

    def ask(self, route, code=200, **parameters):
        return ask(self.gateway, route, code, **parameters)


class LanguageTest(Case):
    def test_the_scripts_of_prometheus_pass(self):
        counts = collections.Counter()
        for path in sorted(harness.data_file("promql").glob("*.test")):
            counts += promql_script.Script(self, self.gateway, path.stem).run(path.read_text())
        print(counts)
        self.assertGreater(counts["passed"], 600)

    def test_subqueries_and_modifiers(self):
        text = pathlib.Path(__file__).with_name("promql_cases.test").read_text()
        self.assertEqual(promql_script.Script(self, self.gateway, "own").run(text), {"passed": 17})

    def test_each_type_of_result_is_spelt_as_prometheus_does(self):
        remote.send(self.gateway, series({"__name__": "m"}, [
            (-1500, 1.5e-7), (0, 1e21), (1001, 1.25e20), (1010, STALE), (2000, -math.inf),
            (3000, 2.5e-5)]))
        for query, kind, result in [
                ("1e21 + 0", "scalar", [3.5, "1000000000000000000000"]),
                ("-1.5e-7", "scalar", [3.5, "-0.00000015"]),
                (r'"a\n\u00e9"', "string", [3.5, "a\né"]),
                ("m * NaN", "vector", [{"metric": {}, "value": [3.5, "NaN"]}]),
                ("m[1m]", "matrix", [{"metric": {"__name__": "m"}, "values": [
                    [-1.5, "1.5e-07"], [0, "1e+21"], [1.001, "125000000000000000000"],
                    [2, "-Inf"], [3, "0.000025"]]}]),
                ("vector(time())[2s:1s]", "matrix",
                 [{"metric": {}, "values": [[2, "2"], [3, "3"]]}])]:
            self.assertEqual(self.ask("query", query=query, time="1970-01-01T01:00:03.5+01:00"),
                             {"status": "success", "data": {"resultType": kind, "result": result}})

    def test_any_label_is_stored_and_found(self):
        odd = ["a\nb\tc", "100%0a \x7f\x85", 'q"\\,= *', "x" * 30000, "%41"]
        remote.send(self.gateway, *(series({"__name__": "a.b\n", "k y": value}, [(0, 1.0)])
                                    for value in odd))
        self.assertEqual(self.ask("label/U__k_20_y/values")["data"], sorted(odd))
        for value in odd:
            literal = value.encode("unicode_escape").decode().replace('"', '\\"')
            selector = '{"a.b\\n", "k y"="' + literal.replace("\\x85", "\\u0085") + '"}'
            self.assertEqual(samples_of(self.ask("query", query=selector, time=0)["data"]),
                             [({"__name__": "a.b\n", "k y": value}, {0: 1})])

    def test_patterns_are_those_of_re2(self):
        remote.send(self.gateway, *(series({"__name__": "m", "v": value}, [(0, 1.0)])
                                    for value in ["a-b.c", "a\nb", "é", "{,2}", "aa"]))
        for pattern, found in [(r"[\w-.]+", ["a-b.c", "aa"]), ("^*$", []), ("a.b", ["a\nb"]),
                               (r"\pL", ["é"]), ("{,2}", ["{,2}"]), ("(?i)(?P<x>A)+", ["aa"])]:
            self.assertEqual(self.ask("label/v/values", **{"match[]": f"m{{v=~`{pattern}`}}"})[
                "data"], found, pattern)
        for pattern in [r"(a)\1", "a(?=a)", "a**"]:
            self.assertEqual(self.ask("query", 400, query=f"m{{v=~`{pattern}`}}")["errorType"],
                             "bad_data")

    def test_pickers_list_what_has_samples_in_their_range(self):
        self.gateway.write(f"cpu,host=a idle=1,value=2 0\ncpu,host=b,rack=1 idle=1 {9 * DAY}",
                           db="prometheus", precision="s")
        self.assertEqual(self.ask("label/__name__/values")["data"], ["cpu", "cpu_idle"])
        self.assertEqual(self.ask("labels", end=DAY)["data"], ["__name__", "host"])
        self.assertEqual(self.ask("series", start=5 * DAY,
                                  **{"match[]": ["cpu_idle", '{rack="1"}']}),
                         {"status": "success",
                          "data": [{"__name__": "cpu_idle", "host": "b", "rack": "1"}]})
        self.assertEqual(self.ask("label/host/values", limit=1), {
            "status": "success", "data": ["a"], "warnings": ["results truncated due to limit"]})
        self.assertEqual(len(self.ask("query", query='{host="a"}', time=0, limit=1)["data"][
            "result"]), 1)
        self.assertEqual(self.ask("labels", db="other")["data"], [])
        for route, data in [("metadata", {}), ("query_exemplars", [])]:
            self.assertEqual(self.gateway.request("GET", f"/api/v1/{route}").json["data"], data)
        self.assertEqual(self.gateway.request("GET", "/api/v1/status/buildinfo").json["data"][
            "version"], "3.5.0")

    def test_faults_and_limits_are_named(self):
        remote.send(self.gateway, *(series({"__name__": "m", "n": str(n)}, [(0, 1.0)])
                                    for n in range(10)))
        for code, query, words in [
                (400, "sum(", "1:5: parse error: unexpected end of input"),
                (400, "rate(m)", "expected type range vector"),
                (400, "limitk(1, m)", "experimental"),
                (400, "histogram_count(m)", "native histograms"),
                (400, "(" * 5000 + "1", "nests at most"),
                (400, "+".join(["1"] * 5000), "nests at most"),
                (400, "1" + " " * 300000, "at most 256 KiB"),
                (422, "m + on() m", "many-to-many"),
                (422, "sum_over_time(m[100y:1ms])", "a subquery has at most"),
                (422, "sum_over_time((m @ 0)[4000s:1ms])", "too many samples")]:
            self.assertIn(words, self.ask("query", code, query=query, time=0)["error"])
        for parameters, words in [({"step": 0}, "step"), ({"end": 11001}, "11,000"),
                                  ({"start": "noon"}, "timestamp"), ({"end": -1}, "before start"),
                                  ({"query": "m[1m]"}, "range query")]:
            self.assertIn(words, self.ask("query_range", 400, **{
                "query": "m", "start": 0, "end": 9, "step": 1, **parameters})["error"])
        self.assertIn("timed out", self.ask(
            "query_range", 503, query="sum_over_time(vector(1)[1d:100ms])", start=0, end=11000,
            step=1, timeout="50ms")["error"])
        self.assertIn("match[]", self.ask("series", 400)["error"])
        self.assertEqual(self.gateway.public("/api/v1/query", 401).json["status"], "error")


def variance(values):
    mean = sum(values) / len(values)
    return sum((value - mean) * (value - mean) for value in values) / len(values)


def extreme(choose):
    return lambda values: choose([v for v in values if not math.isnan(v)] or [math.nan])


REDUCERS = {"sum": sum, "count": len, "avg": lambda values: sum(values) / len(values),
            "min": extreme(min), "max": extreme(max), "last": lambda values: values[-1],
            "present": lambda values: 1, "stdvar": variance,
            "stddev": lambda values: math.sqrt(variance(values))}


class IndexTest(Case):
    START = (int(time.time()) // DAY - 10) * DAY

    def over_days(self, gateway, query, **parameters):
        answer = ask(gateway, "query_range", 200, query=query, start=self.START + DAY,
                     end=self.START + 4 * DAY, step="1d", **parameters)
        return ([[(at // 1000 - self.START) // DAY, value] for _, values in
                 samples_of(answer["data"]) for at, value in values.items()],
                " ".join(answer.get("warnings", [])))

    def test_long_ranges_give_what_the_points_do(self):
        chance = random.Random(17)
        odd = [STALE, math.nan, math.inf, 1e30] + [1.0, 2.0] * 90
        kinds = {"gauge": lambda i: round(chance.gauss(0, 50), 2), "counter": float,
                 "flat": lambda i: 7.1, "tiny": lambda i: chance.random() * 1e-17,
                 "spikes": lambda i: 1e15 if i % 6 == 0 else 0.1 + i % 2,
                 "odd": lambda i: chance.choice(odd)}
        data = {(kind, shift): [((self.START + i * 600) * 1000 + shift, value(i))
                                for i in range(600) if chance.random() < 0.9 and not 300 < i < 390]
                for kind, value in kinds.items() for shift in (0, 1)}
        remote.send(self.gateway, *(
            series({"__name__": "m", "kind": kind, "shift": str(shift)}, points)
            for (kind, shift), points in data.items()))
        for name, reduce in REDUCERS.items():
            for length, step, late in [(DAY, DAY, 0), (HOUR, 5 * HOUR, 0), (2 * DAY, 7 * HOUR, 77)]:
                ends = range(self.START + late, self.START + 5 * DAY, step)
                expected = [
                    ({"kind": kind, "shift": str(shift),
                      **({"__name__": "m"} if name == "last" else {})},
                     {end * 1000: reduce(values) for end in ends if (values := [
                         value for at, value in points
                         if end - length < at / 1000 <= end and value is not STALE])})
                    for (kind, shift), points in data.items()]
                got = samples_of(self.ask("query_range", query=f"{name}_over_time(m[{length}s])",
                                          start=ends[0], end=ends[-1], step=step)["data"])
                self.assertEqual(len(got), len(expected))
                for ours, theirs in zip(by_labels(got), by_labels(expected)):
                    if theirs[0]["kind"] == "flat" and name.startswith("std"):
                        theirs = theirs[0], dict.fromkeys(theirs[1], 0)
                    self.assertTrue(are_close([ours], [theirs], 1e-9), (name, length, ours, theirs))

    def load_days(self):
        """On each day, the number of that day at half past each hour."""
        remote.send(self.gateway, series({"__name__": "m"}, [
            ((self.START + hour * HOUR + 1800) * 1000, hour // 24 + 1.0) for hour in range(120)]))

    def reader_with(self, *grant):
        reader = self.new_user()
        self.user.run("grant", "prometheus.m", reader.id, *grant)
        return self.new_gateway(user=reader)

    def test_a_resolution_grant_serves_whole_buckets_and_says_so(self):
        self.load_days()
        reader, db = self.reader_with("--resolution", "1d"), f"{self.user.id}/prometheus"
        means, warnings = self.over_days(reader, "avg_over_time(m[36h])", db=db)
        self.assertEqual(means, [[1, 1], [2, 2], [3, 3], [4, 4]])
        self.assertIn("because of the grant, there are only buckets of 1d", warnings)
        self.assertEqual(self.over_days(reader, "sum_over_time(m[2d])", db=db)[0],
                         [[1, 24], [2, 72], [3, 120], [4, 168]])
        for query in ["m", "rate(m[1d])"]:
            found, warnings = self.over_days(reader, query, db=db)
            self.assertEqual(found, [])
            self.assertIn("leaves those out", warnings)

    def test_a_range_grant_clips_the_answer_and_says_so(self):
        self.load_days()
        reader = self.reader_with("--from", harness.rfc3339(self.START + DAY + 12 * HOUR),
                                  "--to", harness.rfc3339(self.START + 3 * DAY))
        for query, expected in [("count_over_time(m[1d])", [[2, 12], [3, 24]]),
                                ("last_over_time(m[40m])", [[2, 2], [3, 3]])]:
            found, warnings = self.over_days(reader, query, db=f"{self.user.id}/prometheus")
            self.assertEqual(found, expected)
            self.assertIn("no grant allows for this query before", warnings)
            self.assertIn("no grant allows for this query from", warnings)

    def test_decayed_time_still_has_its_statistics(self):
        self.load_days()
        self.assertEqual(self.over_days(self.gateway, "changes(m[1d])"),
                         ([[day, 0] for day in (1, 2, 3, 4)], ""))
        self.gateway.stop()
        self.user.run("retention", "prometheus.m", "--points", "8d", "--windows", "9d")
        self.user.run("decay")
        self.gateway.start()
        sums, warnings = self.over_days(self.gateway, "sum_over_time(m[3d])")
        self.assertEqual(sums, [[1, 24], [2, 72], [3, 144], [4, 216]])
        self.assertIn("because of decay", warnings)
        found, warnings = self.over_days(self.gateway, "changes(m[1d])")
        self.assertEqual((found[0][0] > 2, found[-1]), (True, [4, 0]))
        self.assertIn("leaves those out", warnings)


class PeerTest(Case):
    """Prometheus 2 counts a sample at the very start of a range, and extrapolates a young counter
    otherwise. No range here starts on a sample, or before the first."""

    QUERIES = [
        '{__name__=~"node_(cpu|memory|load|network|filesystem).*"}',
        'sum by (instance) (irate(node_cpu_seconds_total{mode!="idle"}[R])) / on (instance) '
        'group_left sum by (instance) (irate(node_cpu_seconds_total[R]))',
        '100 * (1 - avg(rate(node_cpu_seconds_total{mode="idle", instance=~"[\\\\w-.:]+"}[R])))',
        "scalar(node_load1) * 100 / count(count(node_cpu_seconds_total) by (cpu))",
        "(node_memory_MemTotal_bytes - node_memory_MemFree_bytes) / node_memory_MemTotal_bytes",
        "node_time_seconds - node_boot_time_seconds",
        "increase(node_context_switches_total[R]) > bool 0",
        "rate(node_network_receive_bytes_total[R] offset 500ms) * 8",
        "up * on (instance) group_left (release) node_uname_info",
        'label_replace(up, "host", "$1", "instance", "(.*):.*")',
        'count_values("up", up) or absent(nothing{job="x"})',
        "quantile_over_time(0.9, scrape_duration_seconds[R])",
        "deriv(node_time_seconds[R]) + stddev_over_time(scrape_duration_seconds[R])",
        "predict_linear(node_context_switches_total[R], 3600)",
        "max_over_time(sum(irate(node_intr_total[R]))[R:250ms])",
        "node_time_seconds @ end() - timestamp(node_time_seconds)",
        "topk(3, avg_over_time(node_scrape_collector_duration_seconds[R]))",
        "histogram_quantile(0.9, sum by (le) (prometheus_http_request_duration_seconds_bucket))",
        "quantile by (job) (0.25, go_gc_duration_seconds) unless changes(up[R]) > 0"]

    def test_a_node_exporter_reads_as_in_a_real_prometheus(self):
        exporter = f"127.0.0.1:{harness.free_ports(1)[0]}"
        remote.start_process(
            self, "prometheus-node-exporter", f"--web.listen-address={exporter}",
            "--log.level=error", "--collector.disable-defaults",
            *(f"--collector.{name}"
              for name in "cpu meminfo loadavg netdev stat time uname".split()))
        peer = remote.start_prometheus(self, "peer", {
            "global": {"scrape_interval": "500ms"},
            "scrape_configs": [{"job_name": job, "static_configs": [{"targets": [target]}]}
                               for job, target in (("node", exporter), ("self", "SELF"))],
            "remote_write": [{"url": f"{self.gateway.url}/api/v1/write",
                              "authorization": {"credentials": rig.TOKEN},
                              "queue_config": {"batch_send_deadline": "100ms"}}]})

        def scrapes(query):
            found = samples_of(self.ask("query", query=query + "[5m]")["data"])
            return [at for _, values in found for at in values]

        harness.wait_until(lambda: len(scrapes("node_load1")) >= 14, "fourteen scrapes")
        taken, start = set(scrapes("up")), scrapes("node_load1")[9]
        while taken & {start + step * 500 - 1625 for step in range(-1, 4)} or start % 125 == 0:
            start += 1
        times = {"start": start / 1000, "end": (start + 1000) / 1000, "step": 0.5}
        for query in (each.replace("[R", "[1625ms") for each in self.QUERIES):
            with self.subTest(query):
                expected = samples_of(peer("query_range", query=query, **times))
                got = samples_of(self.ask("query_range", query=query, **times)["data"])
                self.assertTrue(expected and are_close(got, expected, 1e-9), f"{got}\n{expected}")
        for route, parameters in [("series", {"match[]": "node_cpu_seconds_total"}),
                                  ("labels", {"match[]": '{job="node"}'}),
                                  ("label/mode/values", {})]:
            self.assertCountEqual(self.ask(route, **parameters)["data"], peer(route, **parameters))


if __name__ == "__main__":
    harness.main()
