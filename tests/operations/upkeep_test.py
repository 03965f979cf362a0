"""What a server rides out without a restart: floods of connections, and new certificates."""

import json
import shutil
import socket
import time

import harness
from harm import METRICS, metric
from harness import UNAVAILABLE, csv_of, wait_until

POINT = csv_of([(0, 1)])


def connect(server):
    host, port = server.address.split(":")
    return socket.create_connection((host, int(port)), timeout=harness.TIMEOUT_S)


class Descriptors(harness.TestCase):
    def first_server(self):
        return self.new_server(args=METRICS, wrapper=["prlimit", "--nofile=200:200"])

    def test_it_carries_on_after_more_connections_than_it_has_descriptors(self):
        connections = [connect(self.server) for _ in range(400)]
        wait_until(lambda: "want of file descriptors" in self.server.log, "some to be refused")
        for connection in connections:
            connection.close()
        self.user.load("s", POINT)
        self.assertEqual(len(self.user.export("s")), 1)
        self.assertGreater(metric(self.server, "connections_refused_total"), 0)


class Certificates(harness.TestCase):
    def certify(self, name):
        directory = self.directory / name
        self.new_user(self, init=False).run("certs", directory, "127.0.0.1")
        return directory

    def serve(self, *args):
        self.live = self.certify("live")
        return self.new_server(args=[*args, "--tls-cert", self.live / "127.0.0.1.pem",
                                     "--tls-key", self.live / "127.0.0.1.key"])

    address = "127.0.0.1:0"  # for a user who calls no server

    def first_server(self):
        return self.serve(*METRICS)

    def test_new_files_are_taken_up_once_they_are_a_pair(self):
        new = self.certify("new")
        self.assertGreater(metric(self.server, "certificate_expiry_timestamp_seconds",
                                  use="clients"), time.time() + 700 * 86400)
        shutil.copy(new / "127.0.0.1.pem", self.live)
        wait_until(lambda: "keeping the previous certificates" in self.server.log, "a warning")
        self.user.load("s", POINT, "--ca", self.live / "ca.pem")
        shutil.copy(new / "127.0.0.1.key", self.live)
        wait_until(lambda: "reloaded the certificates" in self.server.log, "the reload")
        self.assertEqual(len(self.user.export("s", "--ca", new / "ca.pem")), 1)
        self.user.run("streams", "--ca", self.live / "ca.pem", code=UNAVAILABLE)

    def test_the_messages_of_grpc_keep_to_the_format(self):
        server = self.serve("--log-format", "json")
        with connect(server) as connection:
            connection.sendall(b"GET / HTTP/1.1\r\n\r\n")
            while connection.recv(100):
                pass
        server.stop()
        self.assertIn("from gRPC", [json.loads(line)["msg"] for line in server.log.splitlines()])


if __name__ == "__main__":
    harness.main()
