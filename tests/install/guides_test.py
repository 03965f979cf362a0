"""Runs each guide's commands in one shell, in an empty home and a network of its own."""

import os
import pathlib
import re
import subprocess
import tempfile
import unittest

import harness

# Ending the first process of the namespace ends whatever a guide has left running.
APART = ["unshare", "--user", "--map-root-user", "--net", "--pid", "--fork", "--kill-child"]


class GuidesTest(unittest.TestCase):
    def follow(self, guide, *patterns):
        if subprocess.run([*APART, "true"]).returncode != 0:
            harness.skip("cannot make namespaces")
        blocks = re.findall(r"^```sh\n(.*?)^```", harness.built(f"docs/guides/{guide}.md")
                            .read_text(), re.M | re.S)
        with tempfile.TemporaryDirectory(dir=os.environ.get("TEST_TMPDIR")) as home:
            path = [pathlib.Path(one).parent for one in (harness.CLIENT, harness.SERVER)]
            done = subprocess.run(
                [*APART, "bash", "-ec", "".join(["ip link set lo up\n", *blocks])], cwd=home,
                env={"HOME": home, "PATH": ":".join(map(str, [*path, "/usr/sbin", "/usr/bin"]))},
                stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8",
                timeout=harness.TIMEOUT_S)
        self.assertEqual(done.returncode, 0, done.stderr)
        for pattern in patterns:
            self.assertRegex(done.stdout, re.compile(pattern, re.M))

    def test_meters(self):
        self.follow("meters", r"^2025-12 .*█", r"^2025-03-01T23:00:00\+01:00,0\.\d+$",
                    r"^customer/meter +kwh +2025-12-01", "^refused$", "^Revoked")

    def test_monitoring(self):
        self.follow("monitoring", r'"result":\[\{"metric":\{.*"job":"node"',
                    r"^ops/prometheus\.node_load15,")

    def test_clinic(self):
        self.follow("clinic", r"^patient-1/heart +bpm +2025-03-09", "^refused$",
                    r"^heart +cardiology +range", "^Revoked")


if __name__ == "__main__":
    harness.main()
