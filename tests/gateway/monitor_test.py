"""The gateway's /metrics and /readyz."""

import os
import shutil
import subprocess

import rig
from rig import harness


class MonitorTest(rig.TestCase):
    def test_metrics_count_what_happened_and_name_no_stream(self):
        gateway = self.new_gateway("--max-streams", "2")
        gateway.write("secret a=1,b=2 1\nsecret,k=hidden a=3 1")
        gateway.write("secret a=4 2\nrubbish", 400)
        gateway.write("secret a=5 3\nthird a=1,b=2 1", None)
        gateway.write("secret a=1", 401, headers={"Authorization": None})
        gateway.public("/secret", 404)
        expected = {
            'requests_total{route="/write",code="401"}': 1, "lines_refused_total": 1,
            'requests_total{route="other",code="404"}': 1, "points_refused_total": 2,
            "points_written_total": 5, "streams": 2, "ready": 1, "spool_files": 0,
            "spool_lag_seconds": 0, "spool_limit_bytes": 2**30}
        harness.wait_until(lambda: expected.items() <= gateway.metrics().items(), "the counts")
        text = gateway.public("/metrics").body
        self.assertNotRegex(text.decode(), f"secret|hidden|third|{gateway.token}|{self.user.id}")
        subprocess.run(["promtool", "check", "metrics"], input=text, check=True)
        gateway.request("GET", "/metrics", headers={"Origin": "https://page.example"}, code=403)

    def test_readiness_follows_the_server_with_and_without_writes(self):
        self.server.kill()
        gateway = self.new_gateway()
        self.assertEqual(gateway.public("/readyz", 503).body,
                         b"writes do not reach the server: it is unavailable\n")
        gateway.write("m v=1 1")
        gateway.stop()
        files = list((self.user.home / "spool").iterdir())
        for path in files:
            os.utime(path, (0, path.stat().st_mtime - 1000))
        gateway.start()
        counted = gateway.metrics()
        self.assertEqual([counted[name] for name in ("ready", "spool_files", "spool_bytes")],
                         [0, 1, sum(path.stat().st_size for path in files)])
        self.assertAlmostEqual(counted["spool_lag_seconds"], 1300, delta=300)

        self.server.start()
        self.assertEqual(gateway.await_readiness("ready"), 200)
        harness.wait_until(lambda: gateway.metrics()["spool_bytes"] == 0, "the spool to drain")
        self.server.freeze()
        try:
            self.assertEqual(gateway.await_readiness("unavailable"), 503)
            gateway.public("/ping", 204)
        finally:
            self.server.thaw()
        self.assertEqual(gateway.await_readiness("ready"), 200)

    def test_a_spool_that_cannot_be_written_is_not_ready(self):
        self.server.kill()
        gateway = self.new_gateway()
        shutil.rmtree(self.user.home / "spool")
        gateway.write("m v=1 1", 503)
        self.assertEqual(gateway.public("/readyz", 503).body, b"the spool cannot be written\n")
        self.assertIn("the spool takes no writes: cannot create", gateway.log)


if __name__ == "__main__":
    harness.main()
