"""The limits of the server and its API: at each one, and just past it."""

import concurrent.futures
import http.client
import queue
import re
import socket
import subprocess
import time

import grpc

import capped
from capped import KIB, MIB, harness, within
from wire import Identity, digest, field, signed_field, values, varint

COMMIT, READ, STATUS = (f"/timecrypt.v1.TimeCrypt/{name}" for name in ("Commit", "Read", "Status"))
BOMB = bytes(64 * MIB)
LAST_FRAGMENT, FRAGMENT = 14, 15
BATCH_SIGNATURE_BYTES = 66


def record(series=0, group=0, window=0, elements=1, summary=1, chunk=1):
    return field(6, field(1, series) + field(2, group) + signed_field(3, window)
                 + field(4, bytes(16 * elements)) + field(5, bytes(16))
                 + field(6, bytes(summary)) + field(7, bytes(chunk)))


class ApiTestCase(capped.TestCase):
    def setUp(self):
        super().setUp()
        self.channel = grpc.insecure_channel(self.server.address, [("grpc.enable_http_proxy", 0)])
        self.addCleanup(self.channel.close)
        self.identity, self.streams = Identity(b"owner"), 0

    def open(self, method, messages, lifetime_s=600):
        return self.channel.stream_stream(method)(
            iter(messages), timeout=harness.TIMEOUT_S,
            metadata=[("authorization", self.identity.token(lifetime_s))])

    def complaints(self, method, request, piece=3 * MIB, **keywords):
        """The message of the call's status, or else of each outcome, which is empty for OK."""
        messages = [request] if len(request) <= piece else [
            field(FRAGMENT, request[at:at + piece])
            + field(LAST_FRAGMENT, int(at + piece >= len(request)))
            for at in range(0, len(request), piece)]
        try:
            outcomes = values(b"".join(self.open(method, messages, **keywords)), 1)
        except grpc.RpcError as error:
            return [error.details()]
        if method == READ:
            outcomes = [end for item in outcomes for end in values(item, 6)]
        return [b"".join(values(outcome, 2)).decode() for outcome in outcomes]

    def creation(self, more=b""):
        self.streams += 1
        return field(1, self.identity.creation(self.streams)[1] + more)

    def creation_of(self, size):
        """A request of exactly that size."""
        guess = size - KIB
        return self.creation(record(chunk=guess + size - len(self.creation(record(chunk=guess)))))

    def accepted(self, request, method=COMMIT, count=1, **keywords):
        self.assert_same_list(self.complaints(method, request, **keywords), [""] * count)

    def rejected(self, words, request, method=COMMIT, **keywords):
        self.assertRegex(self.complaints(method, request, **keywords)[0], words)


class Quick(ApiTestCase):
    def test_records_messages_and_clocks(self):
        for words, name, most, step in [
            ("65535|65536", "series", 65535, 1), ("65535|65536", "group", 65535, 1),
            (r"2\^45", "window", 2**45 - 1, 1), (r"2\^45", "window", -2**45, -1),
            ("1024", "elements", 1024, 1), ("8192", "summary", 8 * KIB, 1),
        ]:
            with self.subTest(name):
                self.accepted(self.creation(record(**{name: most})))
                self.rejected(words, self.creation(record(**{name: most + step})))
        self.rejected(str(4 * MIB), self.creation_of(4 * MIB + 1), piece=5 * MIB)
        self.accepted(self.creation_of(4 * MIB), piece=5 * MIB)
        for minutes in (-9, 9):
            self.accepted(self.creation(), lifetime_s=600 + 60 * minutes)
        for minutes in (-11, 11):
            self.rejected("clock", self.creation(), lifetime_s=600 + 60 * minutes)

    @within(server=384)
    def test_bombs(self):
        for method in (COMMIT, READ):
            self.rejected("not a valid", b"\x0a" + varint(2**31 - 1) + b"x", method)
            self.rejected("16384 streams|decodes to more than", field(1, b"") * MIB, method)

    @within(server=80)
    def test_a_compressed_request_is_not_inflated(self):
        with self.assertRaises(grpc.RpcError) as caught:
            self.channel.unary_unary(STATUS)(BOMB, compression=grpc.Compression.Gzip)
        self.assertIn("'gzip' is disabled", caught.exception.details())

    @within(client=64)
    def test_a_compressed_response_is_not_inflated(self):
        service, method = STATUS[1:].split("/")
        mock = grpc.server(concurrent.futures.ThreadPoolExecutor(1), [
            grpc.method_handlers_generic_handler(
                service, {method: grpc.unary_unary_rpc_method_handler(lambda *_: BOMB)})
        ], compression=grpc.Compression.Gzip)
        port = mock.add_insecure_port("127.0.0.1:0")
        mock.start()
        self.addCleanup(lambda: mock.stop(None).wait())
        refusal = self.user.run("status", "--server", f"127.0.0.1:{port}", code=harness.FAILURE)
        self.assertIn("gzip", refusal.stderr)

    def test_flags_and_the_admission_file(self):
        def admitting(size):
            listed = self.user.id + "\n" + (Identity(b"other").id + " #").ljust(127) + "\n"
            return "--admit", self.write("admitted", (listed + "#" * size)[:size])

        for words, flags in [
            ("64K", ("--max-request", 64 * KIB - 1)), ("96M", ("--max-request", 96 * MIB + 1)),
            (str(8 * MIB), admitting(8 * MIB + 1)),
        ]:
            done = subprocess.run(
                [harness.SERVER, "--data", self.directory / "unused", "--listen", "127.0.0.1:0",
                 *map(str, flags)], capture_output=True, text=True, timeout=harness.TIMEOUT_S)
            self.assertEqual(done.returncode, harness.USAGE)
            self.assertIn(words, done.stderr)
        self.user.server = self.new_server(args=["--max-request", "96M", *admitting(8 * MIB)])
        self.assertEqual(self.user.streams(), [])


class Heavy(ApiTestCase):
    @within(server=512)
    def test_the_streams_of_a_request(self):
        most = b"".join(self.creation() for _ in range(16384))
        self.rejected("16384 streams", most + self.creation())
        self.accepted(most, count=16384)
        reads = [field(1, field(1, self.identity.creation(1 + n)[0])) for n in range(16385)]
        self.rejected("16384 streams", b"".join(reads), READ)
        self.accepted(b"".join(reads[:-1]), READ, count=16384)

    @within(server=768)
    def test_the_bytes_of_a_request(self):
        self.rejected(str(96 * MIB), self.creation_of(96 * MIB + 1))
        self.accepted(self.creation_of(96 * MIB))

    @within(server=768)
    def test_a_request_of_nothing_but_empty_messages(self):
        for method, part in [(COMMIT, 6), (READ, 4)]:
            self.rejected("decodes to more than",
                          field(1, field(1, bytes(16)) + field(part, b"") * (47 * MIB)), method)

    @within(server=256)
    def test_a_manifest_and_a_tail(self):
        stream, creation = self.identity.creation(0)
        self.accepted(field(1, creation))
        (manifest,), (definition,), peaks = values(creation, 3), values(creation, 4), []

        def commit(earlier, body=b"", more=b""):
            made = self.identity.manifest(stream, definition, earlier, peaks, body)
            return made, field(1, field(1, stream) + field(2, earlier) + field(3, made) + more)

        for version in range(1, 4098):
            peaks.append(digest("manifest hash", manifest[:-BATCH_SIGNATURE_BYTES]))
            while len(peaks) > version.bit_count():
                peaks[-2:] = [digest("history node", *peaks[-2:])]
            manifest, request = commit(version, more=field(9, b"segment"))
            if version <= 4096:
                self.accepted(request)
        self.rejected("4096 segments", request)
        room = 16 * MIB - len(manifest)
        self.rejected(str(16 * MIB), commit(version, bytes(room + 1))[1])
        self.accepted(commit(version, bytes(room))[1])

    def test_an_idle_call(self):
        requests = queue.Queue()
        self.addCleanup(requests.put, None)
        began = time.monotonic()
        self.assertNotEqual(self.open(READ, iter(requests.get, None)).code(), grpc.StatusCode.OK)
        self.assertTrue(29 <= time.monotonic() - began < harness.TIMEOUT_S)

    def test_the_connections_of_the_monitor(self):
        server = self.new_server(args=["--metrics", "127.0.0.1:0"])
        port = int(re.search(r"msg=monitoring address=\S+:(\d+)", server.log)[1])

        def connect(peer):
            connection = http.client.HTTPConnection(
                "127.0.0.1", port, source_address=(f"127.0.0.{peer}", 0), timeout=harness.TIMEOUT_S)
            self.addCleanup(connection.close)
            connection.connect()
            return connection

        def code(connection, size=1):
            try:
                connection.request("GET", "/healthz", headers={"Pad": "x" * size})
                return connection.getresponse().status
            except ConnectionError:
                return None

        self.assertEqual(code(connect(9), 12 * KIB), 200)
        self.assertIn(code(connect(9), 16 * KIB), (431, None))
        held = [connect(1) for _ in range(16)]
        self.assertIsNone(code(connect(1)))
        held += [connect(2 + number // 16) for number in range(48)]
        self.assertEqual([code(one) for one in held[1:]], [200] * 63)
        self.assertEqual(held[0].sock.recv(1, socket.MSG_PEEK), b"")  # closed for being idle


if __name__ == "__main__":
    harness.main()
