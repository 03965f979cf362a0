"""timecrypt-bench against a real server."""

import json
import pathlib
import re
import signal
import subprocess
import sys

sys.path.insert(0, str(pathlib.Path(__file__).absolute().parents[1] / "e2e"))

import harness  # noqa: E402

BENCH = harness.program("bench/load/timecrypt-bench")
KINDS = ["recent", "short", "long", "aligned", "bucketed", "minmax"]
EVERY_KIND = "--mix " + ",".join(KINDS)


class LoadTest(harness.TestCase):
    def first_server(self):
        return self.new_server(args=["--metrics", "127.0.0.1:0"])

    def start(self, flags, program=BENCH):
        self.temporary = self.directory / "tmp"
        self.temporary.mkdir(exist_ok=True)
        process = subprocess.Popen(
            [program, *flags.split()], env=self.user.environment({"TMPDIR": str(self.temporary)}),
            stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8")
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process

    def finish(self, process, code=0):
        out, errors = process.communicate(timeout=harness.TIMEOUT_S)
        self.assertEqual(process.returncode, code, errors)
        self.assertEqual(list(self.temporary.iterdir()), [])
        return out, errors

    def report(self, flags, **keywords):
        return json.loads(self.finish(self.start(f"{flags} --format json", **keywords))[0])

    def start_querying(self, flags=""):
        """Starts a run that only queries 100 points, and waits until they are there."""
        process = self.start(f"--home {self.user.home} --threads 1 --preload 100 --points 0 "
                             f"--rate 200 --duration 1h --format json {flags}")
        stream = harness.wait_until(self.user.streams, "the stream")[0]
        harness.wait_until(lambda: len(self.user.export(stream)) == 100, "the points")
        return process, stream

    def test_every_kind_is_run_checked_and_reported(self):
        metrics = re.search(r"monitoring address=(\S+)", self.server.log)[1]
        report = self.report(
            f"--threads 2 --streams 5 --columns 3 --points 70 --window 1m --preload 1000 "
            f"--operations 300 {EVERY_KIND} --metrics http://{metrics}/metrics")
        self.assertEqual((report["operations"], report["points"], report["errors"]),
                         (300, 60 * 70 * 3, 0))
        self.assertEqual(list(report["kinds"]), ["write", *KINDS])
        for kind in report["kinds"].values():
            self.assertTrue(0 < kind["p50_ms"] <= kind["p99_ms"] <= kind["max_ms"])
        self.assertEqual(report["latency"], "service_time")
        for side in "client", "servers":
            self.assertGreater(min(report[side].values()), 0)

    def test_answers_match_in_awkward_layouts(self):
        for flags in ["--interval 7s --window 2s --points 3",
                      "--interval 1ns --window 1ms --points 1",
                      "--interval 11m --window 7h --bulk",
                      "--interval 1h --window 3d --columns 20",
                      "--preload 300000 --points 0"]:
            with self.subTest(flags):
                report = self.report(f"--threads 1 --operations 40 {EVERY_KIND} {flags}")
                self.assertEqual((report["operations"], report["errors"]), (40, 0))

    def test_a_rate_fixes_how_many_operations_are_due(self):
        for flags, due in ("--rate 50 --duration 200ms", 10), ("--rate 999000 --duration 1ms", 999):
            report = self.report(flags)
            self.assertEqual(report["operations"] + report["unsent"], due)
            self.assertEqual(report["latency"], "from_due_time")

    def test_failures_are_counted_and_several_in_a_row_end_the_run(self):
        process, stream = self.start_querying()
        self.user.run("delete", stream, "--all")
        out, errors = process.communicate(timeout=harness.TIMEOUT_S)
        self.assertEqual((process.returncode, json.loads(out)["errors"]),
                         (harness.NOT_PERMITTED, 4), errors)

    def test_streams_are_deleted_unless_kept(self):
        flags = f"--home {self.user.home} --threads 2 --operations 10"
        table, _ = self.finish(self.start(flags))
        self.assertRegex(table, r"(?m)^write +2 ")
        self.assertIn("service time only", table)
        self.assertEqual(self.user.streams(), [])
        name = self.report(f"{flags} --keep")["name"]
        self.assertEqual(self.user.streams(), [f"{name},n=0", f"{name},n=1"])
        self.assertEqual(len(self.user.export(f"{name},n=1")), 500)

    def test_streams_are_deleted_after_a_refusal(self):
        self.user.server = self.new_server(args=["--max-streams", "2"])
        _, errors = self.finish(self.start(f"--home {self.user.home}"), harness.USAGE)
        self.assertIn("streams", errors)
        self.assertEqual(self.user.streams(), [])

    def test_a_value_that_another_writer_changes_by_a_hundredth_is_noticed(self):
        process, stream = self.start_querying("--mix recent --keep")
        point = self.user.export(stream)[50]
        self.user.load(stream, f"time,c0\n{point['time']},{float(point['c0']) + 0.01:.2f}\n")
        out, errors = self.finish(process, harness.NOT_VERIFIED)
        self.assertIn(f"wrong answer: the sum of c0 in {stream}", errors)
        self.assertEqual(json.loads(out)["wrong_answers"], 1)

    def test_an_extra_zero_is_noticed(self):
        process, stream = self.start_querying("--mix recent --keep")
        self.user.load(stream, "time,c0\n2000-01-01T00:00:10.5Z,0\n")
        self.assertIn("is 101, not 100", self.finish(process, harness.NOT_VERIFIED)[1])

    def test_an_interrupted_run_cleans_up(self):
        process, _ = self.start_querying()
        process.send_signal(signal.SIGINT)
        process.communicate(timeout=harness.TIMEOUT_S)
        self.assertEqual(self.user.streams(), [])

    def test_no_server_is_exit_5(self):
        self.server.stop()
        self.assertIn("unavailable", self.finish(self.start(""), harness.UNAVAILABLE)[1])

    def test_bad_flags_are_exit_2_and_are_named(self):
        self.assertIn("--rate N", self.finish(self.start("--help"))[0])
        for flags in ["--nothing", "--threads", "--threads 0", "--rate=-1", "--points 1.5",
                      "--window 1mo", "--duration 5", "--mix fast", "--mix long=0", "--mix long=x",
                      "--streams 2", "--keep", "--points 0", "--format csv", "--metrics nowhere",
                      "--interval 366d"]:
            with self.subTest(flags):
                out, errors = self.finish(self.start(flags), harness.USAGE)
                self.assertEqual(out, "")
                self.assertIn(re.match(r"--\w+", flags)[0], errors)

    def test_the_plain_build_gives_right_answers_but_only_to_itself(self):
        plain = harness.built("bench/plain/timecrypt-bench")
        self.finish(self.start("--operations 1", plain), harness.NOT_PERMITTED)
        self.user.server = self.new_server(binary=harness.built("bench/plain/timecryptd"))
        for flags in "", "--bulk":
            report = self.report(f"--window 5m --operations 200 {EVERY_KIND} {flags}",
                                 program=plain)
            self.assertEqual((report["operations"], report["errors"]), (200, 0))


if __name__ == "__main__":
    harness.main()
