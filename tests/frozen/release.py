"""Finds the folders under releases/, and opens a scratch copy of one."""

import csv
import json
import pathlib
import shutil
import sys
import urllib.request

TESTS = pathlib.Path(__file__).absolute().parents[1]
sys.path[:0] = [str(TESTS / "e2e"), str(TESTS / "gateway")]
import harness  # noqa: E402

RELEASES = TESTS / "frozen" / "releases"
PASSPHRASE = "only for this test"


def every():
    return sorted(RELEASES.iterdir())


def call_etcd(etcd, method, request):
    """One call of etcd's JSON gateway, once it answers."""
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def attempt():
        try:
            with opener.open(f"http://{etcd.address}/v3/kv/{method}", json.dumps(request).encode(),
                             harness.TIMEOUT_S) as reply:
                return json.load(reply)
        except OSError:
            return None
    return harness.wait_until(attempt, "etcd")


class Copy:
    """A release's stored files in a test's scratch directory, with a server on its data."""

    def __init__(self, test, release):
        self.path = test.directory / release.name
        shutil.copytree(release / "stored", self.path, copy_function=shutil.copyfile)
        self.facts = json.loads((self.path / "facts.json").read_text())
        self.server = harness.Server(self.path)
        test.addCleanup(self.server.stop)

    def user(self, name, server=None):
        return harness.User(self.path / "homes" / name, server or self.server, init=False)

    def expected(self, name):
        with (self.path / "expected" / f"{name}.csv").open(newline="") as file:
            return list(csv.DictReader(file))
