"""The gateway's limits on a request's head, and on connections where files are scarce."""

import http.client
import select
import socket
import time

import gateway_test
from capped import harness


class Heavy(gateway_test.GatewayTestCase):
    def test_the_seconds_of_a_head(self):
        began = time.monotonic()
        timely, late = (socket.create_connection(("127.0.0.1", self.gateway.port), 60)
                        for _ in range(2))
        for connection in (timely, late):
            self.addCleanup(connection.close)
            connection.sendall(b"GET /ping HTTP/1.1\r\nHost: localhost\r\n")
        time.sleep(8)
        timely.sendall(b"\r\n")
        late.sendall(b"Pad: x\r\n")
        self.assertEqual(timely.recv(12), b"HTTP/1.1 204")
        self.assertEqual(late.recv(1), b"")
        self.assertAlmostEqual(time.monotonic() - began, 12.5, delta=2.6)
        self.assertEqual(self.gateway.metrics()['connections_closed_total{reason="slow"}'], 1)

    def test_half_of_the_limit_on_open_files(self):
        def served():
            connection = self.start_request("GET /query?q=SHOW+DATABASES")
            reply = http.client.HTTPResponse(connection)
            reply.begin()
            self.assertEqual((reply.status, reply.read()[:1]), (200, b"{"))
            return connection

        self.gateway.stop()
        self.gateway = self.new_gateway(wrapper=["prlimit", "--nofile=64:256"])
        held = [served() for _ in range(128)]
        self.assertEqual(select.select(held, [], [], 1)[0], [])
        served()
        self.assertEqual(select.select(held, [], [], 10)[0], held[:1])


if __name__ == "__main__":
    harness.main()
