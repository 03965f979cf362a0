"""Runs deploy/compose.yaml, unchanged, with podman. run.sh prepares the images and the network."""

import csv
import datetime
import io
import json
import pathlib
import random
import re
import subprocess
import sys
import tempfile
import time
import unittest

COMPOSE_FILE = pathlib.Path(__file__).absolute().parents[2] / "deploy/compose.yaml"
PROJECT = "timecrypt-test"
SERVICES = ["etcd", "storage1", "storage2", "storage3", "frontend1", "frontend2"]
FRONTENDS = ["127.0.0.1:7410", "127.0.0.1:7420"]
TIMEOUT_S = 180
STREAMS = 32  # enough for each storage node to lead some
HOURS = 240


def run(*args, code=0):
    """Requires the exit `code`, unless that is None."""
    done = subprocess.run(args, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8",
                          timeout=TIMEOUT_S)
    if code is not None and done.returncode != code:
        raise AssertionError(f"{' '.join(map(str, args))} exited with {done.returncode}, not "
                             f"{code}:\n{done.stdout}{done.stderr}")
    return done


def compose(*args):
    return run("podman-compose", "-p", PROJECT, "-f", COMPOSE_FILE, *args)


def admin(*args):
    """What it printed. podman-compose 1.0 adds lines of its own, and hides the exit status."""
    done = compose("run", "--rm", "--no-deps", "-T", "admin", *args)
    return done.stdout + done.stderr


def container(service):
    return f"{PROJECT}_{service}_1"


def inspect(service):
    return json.loads(run("podman", "inspect", container(service)).stdout)[0]


def wait_until(condition, what):
    deadline = time.monotonic() + TIMEOUT_S
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what}")
        time.sleep(0.5)


def wait_until_healthy():
    for service in SERVICES:
        check = ["podman", "healthcheck", "run", container(service)]
        wait_until(lambda: run(*check, code=None).returncode == 0, f"{service}'s health check")
    wait_until(lambda: " 64 healthy" in admin("status"), "three copies of each shard")


def print_logs():
    for service in ["admin", *SERVICES]:
        done = run("podman", "logs", "--tail", "15", container(service), code=None)
        print(f"--- {service}\n{done.stdout}{done.stderr}", file=sys.stderr)


def setUpModule():
    unittest.addModuleCleanup(compose, "down", "--volumes")
    compose("up", "--detach", "--no-build")
    try:
        wait_until_healthy()
    except AssertionError:
        print_logs()
        raise


class User:
    """The image's own client, outside the cluster's networks, with a new identity."""

    def __init__(self, test):
        directory = tempfile.TemporaryDirectory()
        test.addCleanup(directory.cleanup)
        self.home = pathlib.Path(directory.name)
        self.points = []
        self._random = random.Random(1)
        self.call("init")
        self.id = self.call("id").stdout.strip()
        (self.home / "ca.pem").write_text(compose("run", "--rm", "--no-deps", "-T", "admin", "ca")
                                          .stdout)

    def call(self, *args, server=",".join(FRONTENDS), code=0):
        return run("podman", "run", "--rm", "--network=host", "--user=0", "--volume",
                   f"{self.home}:/home:z", "--env=TIMECRYPT_HOME=/home",
                   f"--env=TIMECRYPT_SERVER={server}", "--entrypoint=timecrypt",
                   "localhost/timecrypt", *args, code=code)

    def wait_for_exit(self, code):
        for server in FRONTENDS:
            wait_until(lambda: self.call("streams", server=server, code=None).returncode == code,
                       f"exit {code} from {server}")

    def write_more(self):
        """Imports further hours of synthetic readings into every stream."""
        first = datetime.datetime(2024, 1, 1) + datetime.timedelta(hours=len(self.points) / STREAMS)
        points = [(f"{first + datetime.timedelta(hours=hour):%Y-%m-%dT%H:%M:%SZ}", f"s{site}",
                   str(self._random.randrange(10 ** 6)))
                  for hour in range(HOURS) for site in range(STREAMS)]
        (self.home / "in.csv").write_text(
            "time,site,v\n" + "".join(",".join(point) + "\n" for point in points))
        self.call("import", "meter", "/home/in.csv", "--tag", "site")
        self.points += points

    def read(self, **keywords):
        """Each hour's sum, which is its one point."""
        text = self.call("query", "meter,*", "--every=1h", "--stats=sum", "--format=csv",
                         **keywords).stdout
        return [(row["start"], row["stream"].removeprefix("meter,site="), row["sum"])
                for row in csv.DictReader(io.StringIO(text))]


class ComposeTest(unittest.TestCase):
    def test_data_outlives_a_storage_container_and_then_all_containers(self):
        user = User(self)
        admin("admit", user.id)
        self.assertIn(user.id, admin("admitted"))
        user.wait_for_exit(0)
        user.write_more()

        compose("stop", "storage1")
        state = inspect("storage1")["State"]
        self.assertEqual((state["Running"], state["ExitCode"]), (False, 0))
        self.assertCountEqual(user.read(), user.points)
        user.write_more()
        self.assertIn(" 64 degraded", admin("status"))

        compose("start", "storage1")
        wait_until_healthy()
        self.assertIn("All 64 shards have equal copies, 192 in all.", admin("verify"))
        for server in FRONTENDS:
            self.assertCountEqual(user.read(server=server), user.points)

        compose("down")
        compose("up", "--detach", "--no-build")
        wait_until_healthy()
        self.assertCountEqual(user.read(), user.points)

    def test_only_admitted_identities_with_the_authority_get_in(self):
        user = User(self)
        user.call("streams", code=3)
        admin("admit", user.id, "streams=5")
        user.wait_for_exit(0)
        self.assertIn(f"{user.id} streams=5", admin("admitted"))

        self.assertRegex(admin("admit", "misspelt"), r"timecryptd: .*line \d")
        self.assertNotIn("misspelt", admin("admitted"))

        admin("dismiss", user.id)
        user.wait_for_exit(3)
        (user.home / "ca.pem").unlink()
        user.call("status", code=5)

    def test_the_backup_service_makes_one_backup_a_period(self):
        # Its first try may have come before the cluster was whole.
        compose("restart", "backup")
        stamp = ["podman", "exec", container("backup"), "cat", "/backups/last"]
        wait_until(lambda: run(*stamp, code=None).returncode == 0, "a backup")
        made = run(*stamp).stdout
        compose("restart", "backup")
        run("podman", "exec", container("backup"), "timecryptd", "backups", "/backups/archive")
        self.assertEqual(run(*stamp).stdout, made)

    def test_the_gateway_takes_writes_and_passes_its_health_check(self):
        user = User(self)
        admin("admit", user.id)
        user.wait_for_exit(0)
        run("podman", "run", "--detach", "--name=gateway", "--network=host", "--user=0",
            "--read-only", "--volume", f"{user.home}:/data/home:z",
            f"--env=TIMECRYPT_SERVER={FRONTENDS[0]}", "--env=TIMECRYPT_GATEWAY_TOKEN=token",
            "localhost/timecrypt-gateway")
        self.addCleanup(run, "podman", "rm", "--force", "--volumes", "gateway")
        inside = ["podman", "exec", "gateway", "sh", "-c"]
        check = re.search(r"test: (.*)", (COMPOSE_FILE.parent / "gateway/compose.yaml").read_text())
        wait_until(lambda: run(*inside, check[1], code=None).returncode == 0, "its health check")
        run(*inside, "wget -q -O - --no-check-certificate --post-data 'm v=7i 1' "
                     "'https://127.0.0.1:8086/write?db=db&p=token'")
        self.assertIn(",7", user.call("export", "db.m", "--format=csv").stdout)

    def test_services_are_confined(self):
        for service in [*SERVICES, "backup"]:
            with self.subTest(service):
                details = inspect(service)
                status = pathlib.Path(f"/proc/{details['State']['Pid']}/status").read_text()
                self.assertRegex(status, r"Uid:(\t10001){4}\n")
                self.assertRegex(status, r"CapBnd:\t0+\n")
                self.assertIn("NoNewPrivs:\t1", status)
                self.assertTrue(details["HostConfig"]["ReadonlyRootfs"])
                ports = (details["HostConfig"]["PortBindings"] or {}).values()
                self.assertEqual([one["HostIp"] for port in ports for one in port or []],
                                 ["127.0.0.1"] if service.startswith("frontend") else [])

    def test_each_service_has_one_key_of_its_own(self):
        digests = set()
        for service in SERVICES:
            volumes = {mount["Name"]: pathlib.Path(mount["Source"])
                       for mount in inspect(service)["Mounts"]}
            self.assertNotIn(f"{PROJECT}_authority", volumes)
            keys = [key for volume in volumes.values() for key in volume.rglob("*.key")]
            self.assertEqual([key.name for key in keys], ["tls.key"])
            digests.add(hash(keys[0].read_bytes()))
        self.assertEqual(len(digests), len(SERVICES))


if __name__ == "__main__":
    unittest.main()
