"""Remote write and remote read, with a real Prometheus and with messages made here."""

import time

import snappy

import remote
import rig
from remote import STALE, field, query, series, varint
from rig import harness


class PrometheusTest(rig.TestCase):
    def setUp(self):
        super().setUp()
        self.gateway = self.new_gateway()

    def post(self, route, message, code, **keywords):
        return self.gateway.request("POST", f"/api/v1/{route}", snappy.compress(message),
                                    code=code, **keywords)

    def read(self, message, **keywords):
        return snappy.uncompress(self.post("read", message, 200, **keywords).body)

    def start_prometheus(self, name, configuration):
        ask = remote.start_prometheus(self, name, configuration)
        return lambda text, **more: ask("query", query=text, **more)["result"]

    def test_one_prometheus_reads_back_all_that_another_wrote(self):
        writer = self.start_prometheus("writer", {
            "global": {"scrape_interval": "500ms"},
            "scrape_configs": [{"job_name": "self", "static_configs": [{"targets": ["SELF"]}]}],
            "remote_write": [{"url": f"{self.gateway.url}/api/v1/write",
                              "authorization": {"credentials": rig.TOKEN},
                              "queue_config": {"batch_send_deadline": "100ms"},
                              "metadata_config": {"send_interval": "1s"}}]})
        reader = self.start_prometheus("reader", {
            "remote_read": [{"url": f"{self.gateway.url}/api/v1/read",
                             "basic_auth": {"username": "any", "password": rig.TOKEN}}]})

        def scrapes():
            return [sample for found in reader("up[1m]") for sample in found["values"]]

        harness.wait_until(lambda: len(scrapes()) >= 4, "four scrapes")
        at = scrapes()[2][0]
        for text in ['{job="self"}[600ms]', 'sum(rate(process_cpu_seconds_total[600ms]))',
                     '{__name__=~"go_gc_.*", quantile!~"0|1", missing=""}[600ms]']:
            expected = writer(text, time=at)
            self.assertTrue(expected, text)
            self.assert_same_list(reader(text, time=at), expected)
        self.assertEqual([found["value"][1] for found in writer(
            "prometheus_remote_storage_samples_failed_total")], ["0"])
        self.assertGreater(len(self.user.streams()), 300)

    def test_stale_markers_and_odd_labels_come_back_bit_for_bit(self):
        labels = {"Zone": "a,b=c d/e*\\", "__name__": "up:a.b", "job": "é"}
        samples = [(-5, 1.5), (1000, STALE), (2000, float("inf")), (3000, -0.0)]
        metadata = field(3, field(2, "up"))
        self.post("write", series({**labels, "empty": ""}, samples) + metadata, 204)
        self.post("write", metadata, 204)
        self.assertEqual(
            self.read(query(-2**63, 2**63 - 1, ("job", "=~", "e|é")) +
                      query(1000, 2000, ("Zone", "=", labels["Zone"])) +
                      query(1, 5000, ("__name__", "=~", "up"))),
            field(1, series(labels, samples)) + field(1, series(labels, samples[1:3])) +
            field(1, ""))

    def test_reads_what_came_as_line_protocol(self):
        self.gateway.write("cpu,host=a idle=7i,user=1 1000000\ncpu,host=a idle=8i 1000001")
        self.assertEqual(self.read(query(1, 1, ("__name__", "!=", "cpu_user")), db="db"),
                         field(1, series({"__name__": "cpu_idle", "host": "a"}, [(1, 8.0)])))

    def test_a_query_waits_for_the_spool(self):
        self.gateway.stop()
        self.server.kill()
        self.gateway.start()
        message = series({"__name__": "up"}, [(int(time.time()) * 1000, 1.0)])
        self.post("write", message, 204)
        self.server.start()
        self.assertEqual(self.read(query(1, 2**62)), field(1, message))

    def test_bad_messages(self):
        good = series({"__name__": "up", "long": "a" * 40 + "b"}, [(1, 1.0)])
        for bad, words in [(series({"job": "x"}, [(1, 1.0)]), "__name__"),
                           (series({"__name__": "a\0b"}, [(1, 1.0)]), "NUL"),
                           (series({"__name__": "up"}, [(2**62, 1.0)]), "years"),
                           (field(1, field(4, "")), "histograms"), (field(1, b"\xff"), "protobuf")]:
            self.assertIn(words, self.post("write", bad + good, 400).error)
        self.assertEqual(self.read(query(1, 1)), field(1, good))
        self.assertIn("protobuf", self.post("write", b"\xff", 400).error)
        self.post("write", good, 415, headers={
            "Content-Type": "application/x-protobuf;proto=io.prometheus.write.v2.Request"})
        for body, code in [(b"\x05junk", 400), (b"", 400), (varint(2**31) + b"\0", 413)]:
            self.gateway.request("POST", "/api/v1/write", body, code=code)
        for message, words in [(query(1, 1, ("long", "=~", "(")), "regexp"),
                               (query(1, 1, ("long", "=~", "(a|a)*")), "steps"),
                               (query(1, 1, ("long", "=~", "a" * 20_000)), "16384 bytes"),
                               (query(1, 1) * 65, "64 queries"), (field(2, 1), "SAMPLES")]:
            self.assertIn(words, self.post("read", message, 400).error)


if __name__ == "__main__":
    harness.main()
