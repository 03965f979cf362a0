"""A server with more calls, or more bytes of requests, than it takes at once."""

import concurrent.futures
import subprocess
import threading

import grpc

import harness
from harness import UNAVAILABLE, cells, csv_of
from wire import Identity, field

COMMIT, READ, STATUS = (f"/timecrypt.v1.TimeCrypt/{name}" for name in ("Commit", "Read", "Status"))
CHECK = "/grpc.health.v1.Health/Check"
OVERLOADED = (grpc.StatusCode.UNAVAILABLE, "the server is overloaded; try again")
SLOTS, FRAGMENT, MIB = 256, 15, 1 << 20
OUTCOME_UNAVAILABLE = 6


class OverloadTest(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.channel = grpc.insecure_channel(self.server.address, [("grpc.enable_http_proxy", 0)])
        self.addCleanup(self.channel.close)
        self.token = Identity(b"owner").token()
        self.release = threading.Event()
        self.addCleanup(self.release.set)

    def open(self, method, requests):
        return self.channel.stream_stream(method)(
            iter(requests), timeout=harness.TIMEOUT_S, metadata=[("authorization", self.token)])

    def stall(self, method, requests=(), sent=None):
        """Starts a call that stays open after its requests, until `self.release` is set."""
        def then_wait():
            yield from requests
            if sent is not None:
                sent.set()
            self.release.wait()
        return self.open(method, then_wait())

    def peak_mib(self):
        peak_mib = self.server.peak_kib() // 1024
        print(f"peak RSS: {peak_mib} MiB")
        return peak_mib

    def fill_the_slots(self):
        self.calls = [self.stall(READ) for _ in range(SLOTS + 50)]
        harness.wait_until(lambda: sum(call.done() for call in self.calls) == 50, "refusals")
        self.assertEqual({(c.code(), c.details()) for c in self.calls if c.done()}, {OVERLOADED})

    def test_the_client_waits_for_a_slot_and_health_checks_do_not(self):
        path = self.write("points.csv", csv_of([(60, 1), (120, 2)]))
        self.fill_the_slots()
        self.assertEqual(list(self.open(CHECK, [b""])), [field(1, 1)])
        with self.user.start("import", "s", path) as client:
            try:
                # Well past the second after which it gives up on a server that is not there.
                self.assertRaises(subprocess.TimeoutExpired, client.wait, 2.5)
            finally:
                self.release.set()
            self.assertEqual(client.wait(harness.TIMEOUT_S), 0, client.stderr.read())
        self.assertEqual(cells(self.user.export("s"), "v"), ["1", "2"])

    def test_large_requests_take_bounded_memory(self):
        """Offers 3.4 GiB in requests that never finish."""
        fragments = [field(FRAGMENT, bytes(3 * MIB))] * 24
        sent = [threading.Event() for _ in range(48)]
        calls = [self.stall(COMMIT, fragments, event) for event in sent]
        harness.wait_until(lambda: all(c.done() or e.is_set() for c, e in zip(calls, sent)),
                           "the requests to be taken or refused")
        self.assertEqual({(c.code(), c.details()) for c in calls if c.done()}, {OVERLOADED})
        self.assertIn(sum(not call.done() for call in calls), range(1, 8))
        self.user.load("s", csv_of([(60, 1)]))
        if not harness.SANITIZED:
            # The budget of 512 MiB, gRPC's 256, and what malloc keeps of freed memory.
            self.assertLess(self.peak_mib(), 2048)

    def test_grpc_does_not_buffer_a_message_of_any_size(self):
        with self.assertRaises(grpc.RpcError) as caught:
            list(self.open(COMMIT, [bytes(600 * MIB)]))
        self.assertEqual(caught.exception.code(), grpc.StatusCode.RESOURCE_EXHAUSTED)
        self.user.run("status")
        if not harness.SANITIZED:
            self.assertLess(self.peak_mib(), 512)


class StatusTest(harness.TestCase):
    def ailing_frontend(self):
        """The address of a mock that answers Status with UNAVAILABLE, and the calls it has had."""
        calls = []

        def answer(request, _context):
            calls.append(request)
            return field(1, field(1, OUTCOME_UNAVAILABLE) + field(2, b"a shard has no primary"))

        service, method = STATUS[1:].split("/")
        server = grpc.server(concurrent.futures.ThreadPoolExecutor(1), [
            grpc.method_handlers_generic_handler(
                service, {method: grpc.unary_unary_rpc_method_handler(answer)})])
        port = server.add_insecure_port("127.0.0.1:0")
        server.start()
        self.addCleanup(lambda: server.stop(None).wait())
        return f"127.0.0.1:{port}", calls

    def test_each_frontend_is_asked_once(self):
        (one, one_calls), (other, other_calls) = self.ailing_frontend(), self.ailing_frontend()
        done = self.user.run("status", "--server", f"{one},{other}", code=UNAVAILABLE)
        self.assertIn("a shard has no primary", done.stderr)
        self.assertEqual((len(one_calls), len(other_calls)), (1, 1))
        self.user.run("status", "--server", f"{one},{self.server.address}")


if __name__ == "__main__":
    harness.main()
