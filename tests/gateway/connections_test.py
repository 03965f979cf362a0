"""Slow clients, too many of them, too few descriptors, and TLS."""

import contextlib
import http.client
import os
import resource
import shutil
import socket
import ssl
import subprocess
import time
import warnings

import rig
from rig import harness


def is_closed(connection):
    try:
        while connection.recv(4096, socket.MSG_DONTWAIT):
            pass
    except BlockingIOError:
        return False
    except ConnectionError:
        pass
    return True


class ConnectionsTest(rig.TestCase):
    def connect(self, gateway, start=b""):
        connection = socket.create_connection(("127.0.0.1", gateway.port), harness.TIMEOUT_S)
        self.addCleanup(connection.close)
        connection.sendall(start)
        connection.settimeout(None)
        return connection

    def new_pair(self, name):
        self.user.run("certs", self.directory / name, "127.0.0.1")
        return [self.directory / name / file for file in ("127.0.0.1.pem", "127.0.0.1.key")]

    def tls_gateway(self):
        certificate, key = self.new_pair("first")
        gateway = self.new_gateway("--tls-cert", certificate, "--tls-key", key)
        self.trust(gateway, "first")
        return gateway, certificate, key

    def trust(self, gateway, name):
        context = ssl.create_default_context(cafile=self.directory / name / "ca.pem")
        gateway.connect = lambda: http.client.HTTPSConnection(
            "127.0.0.1", gateway.port, context=context, timeout=harness.TIMEOUT_S)
        return context

    def test_clients_that_send_a_byte_now_and_then_lock_nobody_out_and_are_closed(self):
        gateway, secure = self.new_gateway(), self.tls_gateway()[0]
        kept = gateway.connect()
        self.addCleanup(kept.close)

        def write_on_kept():
            kept.request("POST", f"/write?db=db&p={gateway.token}", "m v=1 1")
            reply = kept.getresponse()
            self.assertEqual((reply.status, reply.read()), (204, b""))

        write_on_kept()
        starts = [b"", b"GET /", b"GET /ping HTTP/1.1\r\nPad: ",
                  b"GET /ping HTTP/1.1\r\nHost: localhost\r\n\r\nGET /ping HTTP/1.1\r\nPad: "]
        slow = [self.connect(gateway, starts[number % 4]) for number in range(540)]
        slow.append(self.connect(secure, b"\x16\x03\x01\x3f\x00"))  # of a long ClientHello
        gateway.write("m v=2 2")
        for _ in range(harness.TIMEOUT_S // 2):
            slow = [one for one in slow if not is_closed(one)]
            for one in slow:
                with contextlib.suppress(ConnectionError):
                    one.send(b"x")
            if not slow:
                break
            time.sleep(1)
        self.assertEqual(slow, [])
        write_on_kept()
        counted = gateway.metrics()
        self.assertEqual(counted['connections_closed_total{reason="slow"}']
                         + counted['connections_closed_total{reason="displaced"}'], 540)
        self.assertEqual(secure.metrics()['connections_closed_total{reason="slow"}'], 1)

    def test_it_raises_its_limit_on_descriptors_and_leaves_some_for_the_spool(self):
        self.server.kill()
        gateway = self.new_gateway(wrapper=["prlimit", "--nofile=48:96"])
        self.assertEqual(resource.prlimit(gateway.process.pid, resource.RLIMIT_NOFILE), (96, 96))
        self.assertIn("room for only 48 connections", gateway.log)
        for _ in range(100):
            self.connect(gateway)
        gateway.write("m v=1 1")
        self.assertEqual(gateway.metrics()["accept_failures_total"], 0)

    def test_it_carries_on_after_running_out_of_descriptors(self):
        gateway = self.new_gateway()
        gateway.write("m v=1 1")
        pid = gateway.process.pid
        limits = resource.prlimit(pid, resource.RLIMIT_NOFILE)
        resource.prlimit(pid, resource.RLIMIT_NOFILE,
                         (len(os.listdir(f"/proc/{pid}/fd")) + 8, limits[1]))
        for _ in range(12):
            self.connect(gateway)
        gateway.public("/ping", 204)
        self.assertEqual(gateway.log.count("connections have to wait: Too many open files"), 1)
        resource.prlimit(pid, resource.RLIMIT_NOFILE, limits)
        gateway.write("m v=2 2")
        self.assertGreater(gateway.metrics()["accept_failures_total"], 0)

    def test_only_tls_1_2_and_later(self):
        gateway = self.tls_gateway()[0]
        versions = ssl.TLSVersion
        for version in (versions.TLSv1, versions.TLSv1_1, versions.TLSv1_2, versions.TLSv1_3):
            with self.subTest(version.name), warnings.catch_warnings(action="ignore"):
                context = self.trust(gateway, "first")
                context.set_ciphers("ALL:@SECLEVEL=0")
                context.minimum_version = context.maximum_version = version
                if version >= versions.TLSv1_2:
                    gateway.public("/ping", 204)
                else:
                    # Not an error of the client's own, for having no such protocol.
                    with self.assertRaisesRegex(OSError, "EOF|ALERT|reset"):
                        gateway.public("/ping")

    def test_a_new_certificate_is_taken_up_and_a_bad_one_is_not(self):
        gateway, certificate, key = self.tls_gateway()
        earlier = gateway.connect()
        self.addCleanup(earlier.close)
        earlier.request("GET", f"/query?q=SHOW+DATABASES&p={gateway.token}")
        earlier.getresponse().read()
        second, second_key = self.new_pair("second")

        def put(source, target):
            os.replace(shutil.copy(source, self.directory / "draft"), target)

        def signed_for(days):
            made = self.directory / f"{days}.pem"
            request = subprocess.check_output(
                ["openssl", "req", "-new", "-key", second_key, "-subj", "/CN=gateway",
                 "-addext", "subjectAltName=IP:127.0.0.1"])
            subprocess.run(["openssl", "x509", "-req", "-copy_extensions", "copy", "-out", made,
                            "-days", str(days), "-CA", second.with_name("ca.pem"),
                            "-CAkey", second.with_name("ca.key")], input=request, check=True)
            return made

        for change, words in [(lambda: put(signed_for(0), certificate), "do not match"),
                              (lambda: put(second_key, key), "has expired"),
                              (certificate.unlink, "No such file")]:
            change()
            harness.wait_until(lambda: words in gateway.log, words)
            self.assertEqual(gateway.metrics()["certificate_refused"], 1)
        self.assertEqual(gateway.log.count("the old certificate stays in use"), 3)

        put(signed_for(30), certificate)
        harness.wait_until(lambda: "the certificate was reloaded" in gateway.log, "the reload")
        self.trust(gateway, "second")
        harness.wait_until(lambda: gateway.metrics()["certificate_refused"] == 0, "the metric")
        self.assertAlmostEqual(gateway.metrics()["certificate_expiry_timestamp_seconds"],
                               time.time() + 30 * 86400, delta=3600)
        earlier.request("GET", "/ping")
        self.assertEqual(earlier.getresponse().status, 204)


if __name__ == "__main__":
    harness.main()
