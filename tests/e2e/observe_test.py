"""The server's logs, metrics and health checks."""

import json
import pathlib
import socket
import subprocess
import time

from prometheus_client.parser import text_string_to_metric_families

import harness
from harness import wait_until

METRICS = ["--metrics", "127.0.0.1:0"]
POINTS = harness.csv_of([(0, 1), (60, 2)])


class MonitorTest(harness.TestCase):
    def first_server(self):
        return self.new_server(args=[*METRICS, "--max-streams", "1"])

    def value(self, name, **labels):
        status, text = self.server.fetch("/metrics")
        self.assertEqual(status, 200)
        found = [sample.value for family in text_string_to_metric_families(text)
                 for sample in family.samples
                 if (sample.name, sample.labels) == (f"timecrypt_{name}", labels)]
        self.assertEqual(len(found), 1, name)
        return found[0]

    def test_counters_follow_the_traffic(self):
        self.assertEqual(self.value("stream_commits_total", outcome="ok"), 0)
        self.user.load("s", POINTS)
        self.assertGreater(self.value("stream_commits_total", outcome="ok"), 0)
        self.assertEqual(self.value("stream_commits_total", outcome="limit"), 0)
        self.user.load("second", POINTS, code=harness.USAGE)
        self.assertGreater(self.value("stream_commits_total", outcome="limit"), 0)
        reads = self.value("stream_reads_total")
        self.user.query("s")
        wait_until(lambda: self.value("stream_reads_total") > reads, "the reads to count")
        for _ in range(3):
            self.user.run("status")
        wait_until(lambda: self.value("requests_total", method="status", status="ok") == 3,
                   "the calls to count")
        self.assertEqual(self.value("request_duration_seconds_count", method="status"), 3)

    def test_metrics_are_typed_and_name_nobody(self):
        self.user.load("s", POINTS)
        for family in text_string_to_metric_families(self.server.fetch("/metrics")[1]):
            self.assertRegex(family.name, "^timecrypt_")
            self.assertIn(family.type, ("counter", "gauge", "histogram"))
            for sample in family.samples:
                self.assertLessEqual(set(sample.labels),
                                     {"method", "status", "outcome", "le", "version"})

    def test_process_metrics_are_plausible(self):
        self.assertTrue(1 << 20 < self.value("process_resident_memory_bytes") < 1 << 32)
        self.assertTrue(2 < self.value("process_threads") < 1000)
        self.assertGreater(self.value("process_cpu_seconds_total"), 0)
        self.assertAlmostEqual(self.value("process_start_time_seconds"), time.time(), delta=3600)

    def test_paths_and_methods(self):
        self.assertEqual(self.server.fetch("/healthz"), (200, "ok\n"))
        self.assertEqual(self.server.fetch("/readyz"), (200, "ok\n"))
        self.assertEqual(self.server.fetch("/readyz", "HEAD"), (200, ""))
        self.assertEqual(self.server.fetch("/")[0], 404)
        self.assertEqual(self.server.fetch("/metrics", "POST")[0], 405)

    def test_an_idle_connection_blocks_nobody_and_is_closed(self):
        address = self.server.monitor.split(":")
        with socket.create_connection(address, harness.TIMEOUT_S) as idle:
            self.assertEqual(self.server.fetch("/healthz")[0], 200)
            self.assertEqual(idle.recv(1), b"")

    def test_a_full_disk_is_healthy_but_not_ready(self):
        namespace = ["unshare", "-Urm", "sh", "-c"]
        mount = 'mount -t tmpfs -o size=32m tmpfs "$0"'
        if subprocess.run(["env", *namespace, mount, self.directory]).returncode != 0:
            harness.skip("mounting a tmpfs in a user namespace is not permitted here")
        disk = self.directory / "disk"
        server = harness.Server(disk, args=METRICS, wrapper=[
            *namespace, mount + ' && exec "$@"', disk / "data"])
        self.addCleanup(server.stop)
        filler = pathlib.Path(f"/proc/{server.process.pid}/root{server.data}/filler")
        with self.assertRaises(OSError):
            filler.write_bytes(bytes(33 << 20))
        wait_until(lambda: server.fetch("/readyz")[0] == 503, "the server to notice")
        self.assertIn("disk is full", server.fetch("/readyz")[1])
        self.assertEqual(server.fetch("/healthz")[0], 200)
        filler.unlink()
        wait_until(lambda: server.fetch("/readyz")[0] == 200, "room")

    def test_failures_at_start(self):
        for args, code, pattern in [
                (["--metrics", "9100"], harness.USAGE, "^timecryptd: '9100' is not an address"),
                (["--log-format", "xml"], harness.USAGE, "^timecryptd: --log-format takes"),
                (["--metrics", self.server.monitor], harness.FAILURE,
                 'level=error msg="cannot run" error=".*already in use"')]:
            done = subprocess.run(
                [harness.SERVER, "--data", self.directory / "other", "--listen", "127.0.0.1:0",
                 *args], capture_output=True, text=True, timeout=harness.TIMEOUT_S)
            self.assertEqual(done.returncode, code, done.stderr)
            self.assertRegex(done.stderr, pattern)


class LogTest(harness.TestCase):
    def test_by_default_it_logs_logfmt_and_serves_no_metrics(self):
        self.assertRegex(self.server.log, r"\Atime=\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z "
                                          r"level=info msg=listening address=\S+\n\Z")

    def test_json_carries_any_file_name(self):
        admitted = self.write('a "b"\nlevel=error \u00e9', "")
        server = self.new_server(args=["--log-format", "json", "--admit", admitted])
        self.write("next", self.user.id).rename(admitted)
        wait_until(lambda: "reloaded" in server.log, "the list to be read")
        first, second = map(json.loads, server.log.splitlines())
        self.assertEqual((first["msg"], first["address"]), ("listening", server.address))
        self.assertAlmostEqual(harness.seconds_of(first["time"]), time.time(), delta=3600)
        self.assertEqual((second["level"], second["file"]), ("info", str(admitted)))


if __name__ == "__main__":
    harness.main()
