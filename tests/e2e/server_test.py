"""The server as an operator and a stock gRPC client see it."""

import itertools
import queue
import random
import subprocess
import time

import grpc

import harness
from harness import FAILURE, USAGE, cells, csv_of
from wire import Identity, field, signed_field, values

Code = grpc.StatusCode
COMMIT, READ, LIST, STATUS = (
    f"/timecrypt.v1.TimeCrypt/{name}" for name in ("Commit", "Read", "List", "Status"))
CHECK, WATCH = "/grpc.health.v1.Health/Check", "/grpc.health.v1.Health/Watch"
SERVING, NOT_SERVING, SERVICE_UNKNOWN = (field(1, status) for status in (1, 2, 3))
OK, INVALID, LIMIT, NOT_FOUND, DENIED, CONFLICT = range(6)
FORMAT = 9
REFUSALS = {Code.INVALID_ARGUMENT, Code.OUT_OF_RANGE, Code.UNIMPLEMENTED,
            INVALID, LIMIT, NOT_FOUND, DENIED, CONFLICT, FORMAT}
FRAGMENT, LAST_FRAGMENT = 15, 14
MIB = 1 << 20


def span(first=0, end=1, series=0, group=0):
    return field(1, series) + field(2, group) + signed_field(3, first) + signed_field(4, end)


def put(window=0, series=0, digest=bytes(32), mac=bytes(16), summary=b"s", chunk=b"chunk"):
    return field(6, field(1, series) + signed_field(3, window) + field(4, digest) + field(5, mac)
                 + field(6, summary) + field(7, chunk))


def ask(kind=0, where=span(), mask=1, elements=2):
    return field(4, field(1, kind) + field(2, where) + field(3, mask) + field(4, elements))


class ServerTestCase(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.channel = grpc.insecure_channel(self.server.address, [("grpc.enable_http_proxy", 0)])
        self.addCleanup(self.channel.close)
        self.identity = Identity(b"owner")
        self.token = self.identity.token()

    def open(self, method, requests):
        """Starts a call. On the wire, every kind of method is a stream in both directions."""
        return self.channel.stream_stream(method)(
            iter(requests), timeout=harness.TIMEOUT_S,
            metadata=[("authorization", self.token)] if self.token else [])

    def result(self, method, *requests):
        """The call's status if it failed, else the first Outcome that is not OK, else OK."""
        try:
            responses = list(self.open(method, requests))
        except grpc.RpcError as error:
            return error.code()
        outcomes = values(b"".join(responses), 1) if method in (COMMIT, READ, STATUS) else []
        if method == READ:
            outcomes = [end for item in outcomes for end in values(item, 6)]
        return next((code for outcome in outcomes for code in values(outcome, 1)), OK)


class LifeCycleTest(ServerTestCase):
    def test_health_check(self):
        self.token = None
        for service in (b"", b"timecrypt.v1.TimeCrypt"):
            self.assertEqual(list(self.open(CHECK, [field(1, service)])), [SERVING])
        self.assertEqual(self.result(CHECK, field(1, b"other")), Code.NOT_FOUND)
        self.assertEqual(self.result(STATUS, b""), OK)

    def test_health_watch(self):
        self.token = None
        unknown, known = self.open(WATCH, [field(1, b"other")]), self.open(WATCH, [b""])
        self.assertEqual((next(unknown), next(known)), (SERVICE_UNKNOWN, SERVING))
        unknown.cancel()
        self.server.stop()
        self.assertEqual(next(known), NOT_SERVING)

    def test_it_stops_despite_an_open_call(self):
        requests = queue.Queue()
        self.addCleanup(requests.put, None)
        requests.put(field(1, field(1, bytes(16))))
        call = self.open(READ, iter(requests.get, None))
        next(call)
        # Well before the idle call would end by itself, at 30 seconds.
        self.server.stop(timeout_s=20)
        self.assertNotEqual(call.code(), Code.OK)

    def refusal(self, code, data, *args):
        done = subprocess.run([harness.SERVER, "--data", data, *args], capture_output=True,
                              text=True, timeout=harness.TIMEOUT_S)
        self.assertEqual(done.returncode, code, done.stderr)
        self.assertNotIn("listening", done.stderr)
        return done.stderr

    def test_it_refuses_to_listen_beyond_loopback(self):
        data = self.directory / "unused"
        self.assertIn("loopback", self.refusal(USAGE, data, "--listen", "0.0.0.0:0"))
        self.assertFalse(data.exists())

    def test_a_port_in_use(self):
        self.assertIn(self.server.address, self.refusal(
            FAILURE, self.directory / "second", "--listen", self.server.address))
        self.user.run("status")

    def test_a_data_directory_in_use(self):
        self.assertIn(str(self.server.data),
                      self.refusal(FAILURE, self.server.data, "--listen", "127.0.0.1:0"))
        self.user.run("status")


class KeptCallTest(ServerTestCase):
    def keep(self):
        requests = queue.Queue()
        self.addCleanup(requests.put, None)
        return requests, self.open(READ, iter(requests.get, None))

    def outcome(self, call):
        ends = [end for item in values(next(call), 1) for end in values(item, 6)]
        return next(iter(values(ends[0], 1)), OK)

    def test_only_an_empty_request_brings_a_new_snapshot(self):
        stream, creation = self.identity.creation(0)
        read = field(1, field(1, stream))
        requests, call = self.keep()
        requests.put(read)
        self.assertEqual(self.outcome(call), NOT_FOUND)
        self.assertEqual(self.result(COMMIT, field(1, creation)), OK)
        requests.put(read)
        self.assertEqual(self.outcome(call), NOT_FOUND)
        requests.put(b"")
        requests.put(read)
        self.assertEqual(self.outcome(call), OK)

    def test_a_last_request_keeps_its_snapshot_only_if_there_is_news(self):
        known, first = self.identity.creation(0)
        self.assertEqual(self.result(COMMIT, field(1, first)), OK)
        for number, (cached, outcome) in enumerate([(0, NOT_FOUND), (1, OK)], 1):
            stream, creation = self.identity.creation(number)
            requests, call = self.keep()
            requests.put(field(1, field(1, known) + field(2, cached)) + field(2, 1))
            self.assertEqual(self.outcome(call), OK)
            self.assertEqual(self.result(COMMIT, field(1, creation)), OK)
            requests.put(field(1, field(1, stream)))
            self.assertEqual(self.outcome(call), outcome)

    def test_it_takes_no_snapshot_after_its_token_has_expired(self):
        self.token = self.identity.token(lifetime_s=2)
        requests, call = self.keep()
        with self.assertRaises(grpc.RpcError) as raised:
            for _ in range(harness.TIMEOUT_S * 10):
                requests.put(field(1, field(1, bytes(16))))
                next(call)
                requests.put(b"")
                time.sleep(0.1)
        self.assertIn("token has expired", raised.exception.details())


class BadRequestTest(ServerTestCase):
    def setUp(self):
        super().setUp()
        self.user.load("s", csv_of([(1700000000, 1)]))
        self.numbers = itertools.count()
        self.stream, creation = self.identity.creation(next(self.numbers))
        self.assertEqual(self.result(COMMIT, field(1, creation + put())), OK)

    def tearDown(self):
        self.user.load("s", csv_of([(1700000001, 2)]))
        self.assertEqual(cells(self.user.query("s"), "count"), ["2"])

    def creation(self, more=b""):
        """A CommitRequest for a new stream. A field in `more` replaces one of the same number."""
        return field(1, self.identity.creation(next(self.numbers))[1] + more)

    def read(self, more=b""):
        return field(1, field(1, self.stream) + more)

    def assert_refused(self, method, cases):
        for name, request in cases.items():
            with self.subTest(name):
                self.assertIn(self.result(method, request), REFUSALS)

    def test_a_bad_token(self):
        sign = self.identity.token
        for self.token in (None, "Basic eDp5", "Bearer x", "Bearer " + "A" * 183, sign() + "A",
                           sign(lifetime_s=-3600), sign(lifetime_s=86400),
                           sign(audience=b"x" * 32), sign(label="manifest")):
            for method in (COMMIT, READ, LIST):
                self.assertEqual(self.result(method, b""), Code.UNAUTHENTICATED, self.token)

    def test_a_stranger(self):
        creation = self.creation()
        self.token = Identity(b"stranger").token()
        self.assertEqual(self.result(READ, self.read(ask())), NOT_FOUND)
        self.assertEqual(self.result(COMMIT, field(1, field(1, self.stream) + field(2, 1))),
                         NOT_FOUND)
        self.assertEqual(self.result(COMMIT, creation), DENIED)
        self.assertEqual(list(self.open(LIST, [b""])), [b""])

    def test_an_unknown_method(self):
        for method in ("/timecrypt.v1.TimeCrypt/Drop", "/other.Service/Read"):
            self.assertEqual(self.result(method, b""), Code.UNIMPLEMENTED)

    def test_garbage(self):
        rng = random.Random(1)
        for method in (COMMIT, READ, LIST, STATUS, CHECK, WATCH):
            for _ in range(40):
                # Noise alone may be a valid message of unknown fields; wire type 7 never is.
                noise = field(99, rng.randbytes(rng.randrange(50))) + b"\x0f" + rng.randbytes(50)
                self.assertEqual(self.result(method, noise), Code.INVALID_ARGUMENT)
        for method in (COMMIT, READ, LIST):
            for _ in range(100):
                noise = field(1, rng.randbytes(rng.randrange(17, 200)))
                self.assertIn(self.result(method, noise), REFUSALS)

    def test_mutated_requests(self):
        rng = random.Random(2)
        for _ in range(500):
            for method, valid in (
                    (COMMIT, self.creation(field(5, span(2, 9)) + put(0) + put(70) + put(-1))),
                    (READ, self.read(field(3, 1) + ask() + ask(1, span(-99, 99)) + ask(2)))):
                request = bytearray(valid)
                for _ in range(rng.randint(1, 3)):
                    request[-1 - int(len(request) * rng.random() ** 2)] = rng.randrange(256)
                self.assertIn(self.result(method, bytes(request)), REFUSALS | {OK}, request.hex())

    def test_malformed_commits(self):
        self.assertEqual(self.result(COMMIT), Code.INVALID_ARGUMENT)
        self.assert_refused(COMMIT, {
            "empty commit": field(1, b""),
            "short id": self.creation(field(1, bytes(15))),
            "another id": self.creation(field(1, bytes(16))),
            "future version": self.creation(field(2, 2**64 - 1)),
            "no manifest": self.creation(field(3, b"")),
            "short manifest": self.creation(field(3, b"\1")),
            "no definition": self.creation(field(4, b"")),
            "short definition": self.creation(field(4, b"\1" * 60)),
            "one stream twice": self.creation() * 2,
            "too many streams": b"".join(
                field(1, field(1, n.to_bytes(16, "little"))) for n in range(16385)),
            "backward delete": self.creation(field(5, span(5, 1))),
            "endless delete": self.creation(field(5, span(-2**63, 2**63 - 1))),
            "overlapping deletes": self.creation(field(5, span(0, 5)) + field(5, span(4, 9))),
            "one record twice": self.creation(put() * 2),
            "far window": self.creation(put(window=2**45)),
            "last window": self.creation(put(window=2**63 - 1)),
            "high series": self.creation(put(series=65536)),
            "short MAC": self.creation(put(mac=b"x")),
            "ragged digest": self.creation(put(digest=bytes(17))),
            "long digest": self.creation(put(digest=bytes(16 * 1025))),
            "digest past the modulus": self.creation(put(digest=b"\xff" * 16)),
            "long summary": self.creation(put(summary=bytes(8193))),
            "short page hash": self.creation(field(7, field(1, b"x") + field(2, b"page"))),
            "far tail": self.creation(field(9, b"segment") + signed_field(10, -2**63)),
        })
        self.assertEqual(list(self.open(LIST, [b""])), [field(1, self.stream)])

    def test_a_later_releases_commit_is_refused_and_never_half_applied(self):
        for number in (3, 4):
            self.assertEqual(self.result(COMMIT, self.creation(field(number, b"\7" * 200))), FORMAT)
        for unknown in (field(99, 1), field(5, span() + field(99, 1))):
            self.assertEqual(self.result(COMMIT, self.creation(unknown)), Code.UNIMPLEMENTED)
        self.assertEqual(self.result(COMMIT, self.creation()), OK)

    def test_malformed_reads(self):
        self.assertEqual(self.result(READ, self.read(ask())), OK)
        self.assert_refused(READ, {
            "no id": field(1, b""),
            "unknown stream": self.read(field(1, bytes(16))),
            "too many streams": self.read() * 16385,
            "unknown kind": self.read(ask(kind=9)),
            "backward span": self.read(ask(where=span(5, 1))),
            "endless span": self.read(ask(where=span(-2**63, 2**63 - 1))),
            "high group": self.read(ask(where=span(group=2**32 - 1))),
            "wide mask": self.read(ask(mask=2**32 - 1)),
            "no elements": self.read(ask(elements=0)),
            "too many elements": self.read(ask(elements=2**32 - 1)),
        })

    def test_fragments(self):
        request = self.creation(put(chunk=bytes(MIB)))
        last = field(LAST_FRAGMENT, 1)
        head, rest = field(FRAGMENT, request[:MIB]), field(FRAGMENT, request[MIB:])
        trickle = [field(FRAGMENT, request[:99]), field(FRAGMENT, request[99:]) + last]
        for pieces in ([head], [head, rest], [head + last], [head, request], trickle):
            self.assertIn(self.result(COMMIT, *pieces), REFUSALS)
        self.assertEqual(self.result(COMMIT, head, rest + last), OK)

    def test_oversize_requests(self):
        for method in (COMMIT, READ, LIST, STATUS, CHECK):
            self.assertEqual(self.result(method, field(99, bytes(4 * MIB))),
                             Code.RESOURCE_EXHAUSTED)
        piece = field(FRAGMENT, field(99, bytes(3 * MIB)))
        for method in (COMMIT, READ):
            self.assertIn(self.result(method, *[piece] * 32, piece + field(LAST_FRAGMENT, 1)),
                          REFUSALS)


if __name__ == "__main__":
    harness.main()
