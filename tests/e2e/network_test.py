"""TLS, admission and limits: what a server needs in order to face a network."""

import concurrent.futures
import os
import random
import re
import shutil
import struct
import subprocess
import sys
import types

import grpc

import harness
from harness import NOT_PERMITTED, UNAVAILABLE, USAGE, cells, csv_of, wait_until
from wire import Identity, digest, field, values

COMMIT, LIST = "/timecrypt.v1.TimeCrypt/Commit", "/timecrypt.v1.TimeCrypt/List"
OK, LIMIT = 0, 2
NO_PROXY = [("grpc.enable_http_proxy", 0)]
DAY_S = 86400
START_S = 19000 * DAY_S
ONE_POINT = csv_of([(START_S, 1)])


def noise(days, first_day=0):
    """About 12 KB a day, which does not compress."""
    rng = random.Random(first_day)
    return csv_of((START_S + first_day * DAY_S + 60 * i, rng.random()) for i in range(1440 * days))


def call(channel, method, token, request=b""):
    return b"".join(channel.stream_stream(method)(
        iter([request]), timeout=harness.TIMEOUT_S, metadata=[("authorization", token)]))


def openssl(*args):
    return subprocess.run(["openssl", *args], check=True, capture_output=True, text=True).stdout


class NetworkTestCase(harness.TestCase):
    def first_server(self):
        return types.SimpleNamespace(address="127.0.0.1:0")

    def serve(self, *args, **keywords):
        self.server = self.user.server = self.new_server(args=args, **keywords)

    def certify(self, hosts, name="certs"):
        """Makes a certificate, and returns the server's flags and the authority's file."""
        directory = self.directory / name
        self.new_user(init=False).run("certs", directory, hosts)
        stem = directory / hosts.split(",")[0]
        return ["--tls-cert", f"{stem}.pem", "--tls-key", f"{stem}.key"], directory / "ca.pem"

    def admit(self, text, logged="reloaded"):
        """Replaces the admission list, and waits for the server to say so."""
        before = self.server.log.count(logged)
        self.write("draft", text).replace(self.directory / "admit")
        wait_until(lambda: self.server.log.count(logged) > before, "the list to be read")

    def refusal(self, *args):
        data = self.directory / "unused"
        done = subprocess.run([harness.SERVER, "--data", data, "--listen", "127.0.0.1:0", *args],
                              capture_output=True, text=True, timeout=harness.TIMEOUT_S)
        self.assertEqual(done.returncode, USAGE, done.stderr)
        self.assertFalse(data.exists())
        return done.stderr


class CertsTest(NetworkTestCase):
    def test_certificates_suit_servers_and_clients(self):
        (_, certificate, _, key), ca = self.certify("db.example,10.1.2.3,fd00::1")
        for purpose in ("sslserver", "sslclient"):
            for name in (("-verify_hostname", "db.example"), ("-verify_ip", "fd00::1")):
                openssl("verify", "-x509_strict", "-CAfile", ca, "-purpose", purpose, *name,
                        certificate)
        self.assertIn("P-256", openssl("x509", "-noout", "-text", "-in", certificate))
        for secret in (key, ca.with_suffix(".key")):
            self.assertEqual(os.stat(secret).st_mode & 0o777, 0o600)

    def test_a_second_run_keeps_the_authority_and_every_key(self):
        _, ca = self.certify("one")
        before = {path.name: path.read_bytes() for path in ca.parent.iterdir()}
        self.user.run("certs", ca.parent, "one,alias", "two")
        changed = [name for name in before if (ca.parent / name).read_bytes() != before[name]]
        self.assertEqual(changed, ["one.pem"])
        openssl("verify", "-CAfile", ca, ca.parent / "one.pem", ca.parent / "two.pem")

        ca.with_suffix(".key").unlink()
        self.assertIn("lacks its key", self.user.run("certs", ca.parent, "x", code=USAGE).stderr)

    def test_bad_hosts(self):
        for host in ("", "../x", "a b", "a:7410", "*.example", "a,", "a..b", "1.2.3", "ca"):
            self.user.run("certs", self.directory / "none", "good", host, code=USAGE)
        self.assertFalse((self.directory / "none").exists())


class TlsTest(NetworkTestCase):
    def setUp(self):
        super().setUp()
        self.flags, self.ca = self.certify("127.0.0.1,Other.Example")

    def test_each_way_to_name_the_authority(self):
        self.serve(*self.flags)
        self.assertIn("--ca", self.user.run("status", code=UNAVAILABLE).stderr)
        self.user.load("s", ONE_POINT, "--ca", self.ca, env={"TIMECRYPT_CA": "missing"})
        self.user.run("--ca", self.ca, "status")
        self.assertEqual(self.user.streams(env={"TIMECRYPT_CA": str(self.ca)}), ["s"])
        shutil.copy(self.ca, self.user.home)
        self.assertEqual(cells(self.user.query("s"), "count"), ["1"])
        self.new_user(init=False).run("status", "--home", self.user.home)

    def test_an_unusable_authority(self):
        self.serve()
        for path in (self.directory / "missing", self.write("empty", ""), self.flags[3]):
            self.assertIn(str(path), self.user.run("streams", "--ca", path, code=USAGE).stderr)
            self.user.run("streams", env={"TIMECRYPT_CA": str(path)}, code=USAGE)

    def failure(self, ca):
        return self.user.load("s", ONE_POINT, "--ca", ca, code=UNAVAILABLE).stderr

    def test_certificates_that_are_refused(self):
        self.serve(*self.flags)
        _, other_ca = self.certify("127.0.0.1", "other")
        self.assertIn(f"not signed by {other_ca}", self.failure(other_ca))
        self.serve(*self.certify("elsewhere.example")[0])
        self.assertIn("certificate is not for 127.0.0.1", self.failure(self.ca))

    def test_it_never_falls_back_to_plaintext(self):
        self.serve()
        self.assertIn("TLS", self.failure(self.ca))
        self.assertEqual(self.user.streams(), [])

    def test_each_frontend_gets_its_own_token(self):
        misnamed = self.new_server(args=self.flags, address="127.0.0.2:0")
        self.serve(*self.flags)
        self.user.load("s", ONE_POINT, "--ca", self.ca,
                       "--server", f"{misnamed.address},{self.server.address}")

    def test_a_token_for_another_host_is_refused(self):
        self.serve(*self.flags)
        roots, caller = grpc.ssl_channel_credentials(self.ca.read_bytes()), Identity(b"caller")
        with grpc.secure_channel(self.server.address, roots, NO_PROXY) as channel:
            for host in (b"127.0.0.1", b"other.example"):
                call(channel, LIST, caller.token(audience=digest("audience", host)))
            for audience in (bytes(32), digest("audience", b"relay.example")):
                with self.assertRaises(grpc.RpcError) as refused:
                    call(channel, LIST, caller.token(audience=audience))
                self.assertEqual(refused.exception.code(), grpc.StatusCode.UNAUTHENTICATED)

    def test_bad_server_files(self):
        _, certificate, _, key = self.flags
        self.assertIn("together", self.refusal("--tls-cert", certificate))
        ca_key = self.ca.with_suffix(".key")
        for cause, files in {"does not belong": (certificate, ca_key),
                             "alternative names": (self.ca, ca_key),
                             "no certificate": (key, key),
                             "private key": (certificate, certificate),
                             "cannot open": (certificate, self.directory / "missing")}.items():
            self.assertIn(cause, self.refusal("--tls-cert", files[0], "--tls-key", files[1]))


class BeyondLoopbackTest(NetworkTestCase):
    """Each test runs itself again in a network namespace of its own, which has only HOST."""

    HOST = "192.0.2.1"

    def isolated(self):
        if os.environ.get("TIMECRYPT_TEST_ISOLATED"):
            return True
        script = f'ip link set lo up && ip address add {self.HOST}/32 dev lo && exec "$@"'
        enter = ["unshare", "-Urn", "sh", "-c", script, "sh"]
        env = {**os.environ, "TIMECRYPT_TEST_ISOLATED": "1",
               "PATH": os.environ["PATH"] + ":/usr/sbin:/sbin"}
        if not shutil.which("unshare") or subprocess.run([*enter, "true"], env=env).returncode:
            harness.skip("cannot make a network namespace")
        done = subprocess.run([*enter, sys.executable, "-B", __file__, self.id().split(".", 1)[1]],
                              env=env, capture_output=True, text=True, timeout=harness.TIMEOUT_S)
        self.assertEqual(done.returncode, 0, done.stderr)
        return False

    def test_it_takes_both_tls_and_a_list(self):
        if not self.isolated():
            return
        flags, ca = self.certify(self.HOST)
        admit, listen = ["--admit", self.write("admit", self.user.id)], f"{self.HOST}:0"
        self.assertIn("--admit", self.refusal("--listen", listen, *flags))
        self.assertIn("--tls-cert", self.refusal("--listen", listen, *admit))

        self.serve(*flags, *admit, address=listen)
        self.user.load("s", ONE_POINT, "--ca", ca)
        self.assertEqual(cells(self.user.query("s", "--ca", ca), "count"), ["1"])
        self.new_user().run("streams", "--ca", ca, code=NOT_PERMITTED)
        self.assertIn("system's authorities", self.user.run("streams", code=UNAVAILABLE).stderr)


class AdmissionTest(NetworkTestCase):
    def setUp(self):
        super().setUp()
        self.list = self.write("admit", f"# staff\r\n\n  {self.user.id}\t# first\r\n")
        self.serve("--admit", self.list)
        self.other = self.new_user()

    def test_changes_need_no_restart(self):
        self.user.load("s", ONE_POINT)
        self.other.run("status")
        for args in (["streams"], ["query", "s"], ["import", "s", "-"]):
            done = self.other.run(*args, stdin=ONE_POINT, code=NOT_PERMITTED)
            self.assertIn(self.other.id, done.stderr)
        self.admit(self.other.id)
        self.other.load("s", ONE_POINT)
        self.user.run("query", "s", code=NOT_PERMITTED)

    def test_a_broken_file_keeps_the_previous_list(self):
        self.admit(f"{self.other.id}\ntc1oops\n", logged="line 2")
        self.list.unlink()
        wait_until(lambda: "cannot open" in self.server.log, "the server to miss the list")
        self.user.run("streams")
        self.other.run("streams", code=NOT_PERMITTED)
        self.admit(self.other.id)
        self.other.run("streams")
        self.assertEqual(self.server.log.count("keeping the previous"), 2)

    def test_bad_settings_stop_the_server_from_starting(self):
        one = self.user.id
        for line in (one[:-1], one[:-1] + "ab"[one[-1] == "a"], f"{one} bytes=1X", f"{one} bytes=",
                     f"{one} streams=-1", f"{one} bytes={10**17}T", f"{one} rows=1", "\0",
                     self.other.id):
            bad = self.write("bad", f"{self.other.id}\n{line}\n")
            self.assertIn(f"{bad}, line 2", self.refusal("--admit", bad))
        for flag, value in (("--admit", "missing"), ("--max-streams", "1K"), ("--max-bytes", "x"),
                            ("--cache", "1GB"), ("--cache", "256"), ("--max-req", "1M"),
                            ("--format", "json"), ("--max-request", "97M"), ("--max-request", "0")):
            self.assertIn(flag, self.refusal(flag, value))


class LimitTest(NetworkTestCase):
    def test_streams(self):
        self.serve("--max-streams", "2")
        for name in ("a", "b"):
            self.user.load(name, ONE_POINT)
        self.server.restart()
        self.assertIn("--max-streams", self.user.load("c", ONE_POINT, code=USAGE).stderr)
        self.user.load("a", noise(1))
        self.new_user().load("c", ONE_POINT)
        self.user.run("delete", "a", "--all")
        self.user.load("c", ONE_POINT)
        self.user.load("a", ONE_POINT, code=USAGE)

    def usage(self):
        """What the server says that the user stores, as it refuses more."""
        refusal = self.user.load("s", noise(30, 100), code=USAGE).stderr
        self.assertIn("--max-bytes", refusal)
        return int(re.search(r"stores (\d+) bytes", refusal)[1])

    def test_bytes(self):
        self.serve("--max-bytes", "160K")
        self.user.load("s", noise(10))
        full = self.usage()
        self.server.restart()
        self.assertEqual(self.usage(), full)
        self.user.load("s", noise(8, 10), code=USAGE)
        self.user.run("delete", "s", "--from", harness.rfc3339(START_S),
                      "--to", harness.rfc3339(START_S + 9 * DAY_S))
        self.assertLess(self.usage(), full / 2)
        self.user.load("s", noise(8, 10))
        self.user.run("delete", "s", "--all")
        self.user.load("t", noise(10))

    def test_the_list_overrides_and_deleting_always_works(self):
        self.serve("--max-bytes", "1", "--admit", self.write("admit", f"{self.user.id} bytes=1G"))
        self.user.load("s", noise(3))
        self.admit(f"{self.user.id} streams=0")
        self.user.load("s", noise(1, 5), code=USAGE)
        for at_s in (600, 3 * DAY_S - 600):
            self.user.run("delete", "s", "--from", harness.rfc3339(START_S + at_s),
                          "--to", harness.rfc3339(START_S + at_s + 1))
        self.assertEqual(cells(self.user.query("s"), "count"), [str(3 * 1440 - 2)])
        self.user.run("delete", "s", "--all")

    def test_request_size(self):
        self.serve("--max-request", "64K")
        self.user.load("s", noise(1))
        self.assertIn("--max-request", self.user.load("s", noise(10, 1), code=USAGE).stderr)

    def commit(self, caller, commit):
        with grpc.insecure_channel(self.server.address, NO_PROXY) as channel:
            outcome, = values(call(channel, COMMIT, caller.token(), field(1, commit)), 1)
        return (values(outcome, 1) or [OK])[0]

    def test_concurrent_commits_cannot_pass_a_limit_together(self):
        self.serve("--max-bytes", "1M")
        owner = Identity(b"owner")
        commits = [owner.creation(n)[1] + field(9, bytes(100_000)) for n in range(32)]
        with concurrent.futures.ThreadPoolExecutor(16) as pool:
            outcomes = list(pool.map(lambda commit: self.commit(owner, commit), commits))
        self.assertEqual(sorted(outcomes), [OK] * 10 + [LIMIT] * 22)

    def test_a_writer_spends_the_owners_bytes(self):
        owner, writer = Identity(b"owner"), Identity(b"writer")
        self.serve("--admit", self.write("admit", f"{owner.id} bytes=64K\n{writer.id} bytes=0"))
        stream, creation = owner.creation(0, [writer])
        self.assertEqual(self.commit(owner, creation), OK)
        (first,), (definition,) = values(creation, 3), values(creation, 4)
        history = digest("history", struct.pack("<Q", 1), digest("manifest hash", first[:-66]))
        second = field(1, stream) + field(2, 1) + field(3, writer.vouch(b"".join([
            b"\1", stream, struct.pack("<Q", 2), digest("definition hash", definition), history,
            writer.key])))
        self.assertEqual(self.commit(writer, second + field(9, bytes(70_000))), LIMIT)
        self.assertEqual(self.commit(writer, second + field(9, bytes(60_000))), OK)
        self.assertEqual(self.commit(owner, owner.creation(1)[1] + field(9, bytes(9000))), LIMIT)


if __name__ == "__main__":
    harness.main()
