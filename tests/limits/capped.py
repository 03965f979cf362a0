"""Runs every process under a cap on memory, and checks its peak at the end of each test.

Each test prints what it measured. The timeouts only turn a hang into a failure.
"""

import pathlib
import resource
import sys
import time

sys.path.insert(0, str(pathlib.Path(__file__).absolute().parents[1] / "gateway"))
import rig  # noqa: E402
from rig import harness  # noqa: E402

KIB, MIB = 1 << 10, 1 << 20
USUAL_MIB = 128

# The kernel's cap also counts what is mapped and never touched, such as 8 MiB for each thread, so
# it only stops a runaway. The bound on the peak is the real check.
UNTOUCHED_MIB = {"client": 1024, "server": 4096, "gateway": 6144}

harness.TIMEOUT_S = 600


def within(**mib):
    """Gives a test's `client`, `server` or `gateway` a bound other than the usual, in MiB."""
    def mark(test):
        test.mib = mib
        return test
    return mark


def names(pattern, count):
    return ",".join(pattern.format(number) for number in range(count))


def table(columns, rows, first=0, step=1):
    """CSV for --precision, in which every value is 1."""
    ones = ",1" * columns + "\n"
    return f"time,{names('c{}', columns)}\n" + "".join(
        f"{first + row * step}{ones}" for row in range(rows))


class TestCase(rig.TestCase):
    def setUp(self):
        self._began, self._daemons = time.monotonic(), []
        super().setUp()

    def tearDown(self):
        """Whatever was refused, every process still serves, and none has passed its bound."""
        self.user.run("status")
        peaks = {"client": max(map(int, (self.directory / "peaks").read_text().split()))}
        for role, daemon in self._daemons:
            if daemon.process is not None:
                if role == "gateway":
                    daemon.request("GET", "/query", code=200, q="CREATE DATABASE db")
                peaks[role] = max(peaks.get(role, 0), daemon.peak_kib())
        print(f"{time.monotonic() - self._began:.1f} s, MiB:",
              *(f"{role} {kib // KIB}" for role, kib in peaks.items()), "",
              end="", file=sys.stderr, flush=True)
        for role, kib in peaks.items():
            self.assertLessEqual(kib // KIB, self._bound_mib(role), f"the {role}'s peak")

    def _bound_mib(self, role):
        return getattr(getattr(self, self._testMethodName), "mib", {}).get(role, USUAL_MIB)

    def _cap_bytes(self, role):
        return (2 * self._bound_mib(role) + UNTOUCHED_MIB[role]) * MIB

    def cap(self, role, daemon):
        resource.prlimit(daemon.process.pid, resource.RLIMIT_DATA, (self._cap_bytes(role),) * 2)
        self._daemons.append((role, daemon))
        return daemon

    def new_server(self, **keywords):
        return self.cap("server", super().new_server(**keywords))

    def new_gateway(self, *args, **keywords):
        return self.cap("gateway", super().new_gateway(*args, **keywords))

    def new_user(self, server=None, init=True):
        user = super().new_user(server, init)
        # A child of this process would report this one's peak if that is higher.
        user.wrapper = [
            "/usr/bin/time", "--quiet", "--format=%M", "--append", "-o", self.directory / "peaks",
            "timeout", "--signal=KILL", str(harness.TIMEOUT_S - 10),
            "prlimit", f"--data={self._cap_bytes('client')}"]
        return user

    def refused(self, words, *args, user=None, **keywords):
        """The command must exit with 2, and name the limit."""
        done = (user or self.user).run(*args, code=harness.USAGE, **keywords)
        self.assertRegex(done.stderr, words)

    def count(self, pattern, *args):
        rows = self.user.query(pattern, "--combine", "--stats", "count", *args)
        return sum(int(row["count"]) for row in rows)
