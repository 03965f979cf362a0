"""timecrypt model and timecrypt infer, as people use them."""

import threading

import grpc
import numpy as np

import cluster
import harness
import reference
import running
import wire
from harness import FAILURE, NOT_PERMITTED, NOT_VERIFIED, USAGE, cells
from proxy import Proxy

START = 1700000000
MODEL = running.small_model()
INPUTS = np.random.default_rng(2).standard_normal((70, 2, 10)).round(3)
INFER = "/timecrypt.v1.TimeCrypt/Infer"


def load(user, without=()):
    """Each input is 10 seconds of the stream s."""
    rows = INPUTS.transpose(0, 2, 1).reshape(-1, 2).tolist()
    user.load("s", "time,b,a\n" + "".join(f"{START + i},{b},{a}\n"
                                          for i, (b, a) in enumerate(rows) if i not in without))


class StreamTest(running.TestCase):
    def setUp(self):
        super().setUp()
        self.assertIn("server sees the weights", self.add("m", MODEL).stdout)

    def test_buckets_are_inputs_and_columns_are_channels(self):
        load(self.user)
        rows = self.user.rows("infer", "m", "s", "--every", "10s")
        self.assertEqual(list(rows[0]), ["start", "end", "class", "score0", "score1", "score2"])
        wanted = [reference.scores(MODEL, one) for one in INPUTS]
        self.assert_same_list(list(map(running.scores_of, rows)), wanted)
        self.assertEqual(cells(rows, "class"), list(map(str, np.argmax(wanted, 1))))
        rows = self.user.rows("infer", "m", "s", "--every", "10s", "--column", "a", "--column", "b",
                              "--from", harness.rfc3339(START + 20),
                              "--to", harness.rfc3339(START + 30))
        self.assertEqual(cells(rows, "start", "end"),
                         [(harness.rfc3339(START + 20), harness.rfc3339(START + 30))])
        self.assertEqual(running.scores_of(rows[0]), reference.scores(MODEL, INPUTS[2][::-1]))

    def test_channels_can_be_the_last_dimension(self):
        load(self.user)
        for number, shape in enumerate([["batch", 10, 2], [10, 2]]):
            self.add(f"last{number}", reference.model(shape, [("Add", "x x", "y")]))
            rows = self.user.rows("infer", f"last{number}", "s", "--every", "10s")
            self.assertEqual(running.scores_of(rows[1]), (2 * INPUTS[1].T).ravel().tolist())

    def test_inputs_that_rounding_would_erase_get_a_warning(self):
        for offset, warns in [(0, False), (10, False), (1000, True)]:
            done = self.user.run("infer", "m", "--input", self.input_file(INPUTS + offset))
            self.assertEqual("BatchNormalization" in done.stderr, warns)

    def test_a_bucket_with_the_wrong_number_of_points_is_empty(self):
        load(self.user, without={13, *range(30, 40)})
        done = self.user.run("infer", "m", "s", "--every", "10s", "--format", "csv")
        self.assertRegex(done.stderr, "warning: 2 of 70 buckets.* 10 points.* has 9")
        self.assertEqual([i for i, line in enumerate(done.stdout.splitlines()[1:])
                          if line.endswith(",,,,")], [1, 3])

    def test_labels_can_be_granted_without_the_signal(self):
        load(self.user)
        for _ in range(2):
            self.user.run("infer", "m", "s", "--every", "10s", "--into", "labels")
        reader = self.new_user()
        self.user.run("grant", "labels", reader.id)
        self.assertEqual(cells(reader.export(f"{self.user.id}/labels"), "class"),
                         cells(self.user.rows("infer", "m", "s", "--every", "10s"), "class"))
        reader.run("export", f"{self.user.id}/s", code=NOT_PERMITTED)

    def test_mistakes_are_named(self):
        load(self.user)
        for words, flags in [("--every", ["s"]), ("either", []),
                             ("2 channels", ["s", "--every", "10s", "--column", "a"]),
                             ("another stream", ["s", "--every", "10s", "--into", "s"])]:
            self.assertIn(words, self.user.run("infer", "m", *flags, code=USAGE).stderr)
        line = ",".join("1" * 20) + "\n"
        for words, text in [("3 numbers", line + "1,2,3\n"), ("no header", "a,b\n" + line)]:
            done = self.user.run("infer", "m", "--input", self.write("in.csv", text), code=USAGE)
            self.assertIn(words, done.stderr)
            self.assertEqual(done.stdout, "")
        for command in (["infer", "m", "--input"], ["model", "add", "n"]):
            self.assertIn("missing", self.user.run(*command, "missing", code=USAGE).stderr)

    def test_a_file_as_a_spreadsheet_saves_it(self):
        clean = self.input_file(INPUTS[:3]).read_text()
        wanted = self.user.rows("infer", "m", "--input", "-", stdin=clean)
        self.assertEqual(len(wanted), 3)
        saved = clean.replace(",", ", ").replace("\n", ",\r\n") + "\r\n"
        for encoding in ("utf-8-sig", "utf-16"):
            path = self.write("saved.csv", saved.encode(encoding))
            self.assertEqual(self.user.rows("infer", "m", "--input", path), wanted)


class ModelTest(running.TestCase):
    def test_adding_listing_and_removing(self):
        for _ in range(2):
            self.add("m", MODEL)
        other = running.small_model(1)
        self.assertIn("remove that first", self.add("m", other, code=FAILURE).stderr)
        self.assertEqual(cells(self.user.rows("model", "list"), "model"), ["m"])
        self.assertEqual(self.user.streams(), [])
        self.user.run("model", "remove", "m")
        self.assertEqual(self.user.rows("model", "list"), [])
        done = self.user.run("model", "remove", "m", code=NOT_PERMITTED)
        self.assertIn("no such model", done.stderr)
        self.add("m", other)
        self.assert_is_reference("m", other, INPUTS[:1])

    def test_sharing(self):
        self.add("m", MODEL)
        reader = self.new_user()
        reader.run("contact", "add", "lab", self.user.id)
        attempt = ("infer", "lab/m", "--input", self.input_file(INPUTS[:1]))
        reader.run(*attempt, code=NOT_PERMITTED)
        self.user.run("model", "share", "m", reader.id)
        self.assertEqual(cells(reader.rows("model", "list"), "model"), ["lab/m"])
        self.assert_is_reference("lab/m", MODEL, INPUTS[:2], user=reader)
        reader.run("model", "remove", "lab/m", code=NOT_PERMITTED)
        self.user.run("model", "unshare", "m", reader.id)
        reader.run(*attempt, code=NOT_PERMITTED)

    def test_a_reader_cannot_change_a_model(self):
        self.add("m", MODEL)
        reader = self.new_user()
        self.user.run("model", "share", "m", reader.id)
        stream = f"{self.user.id}/.timecrypt-model,name=m"
        reader.run("export", stream)
        for command in (["import", stream, self.write("points.csv", "time,x\n0,1\n")],
                        ["delete", stream, "--all"]):
            reader.run(*command, code=NOT_PERMITTED)
        self.assert_is_reference("m", MODEL, INPUTS[:1])

    def test_rules_for_all_streams_leave_models_alone(self):
        reader = self.new_user()
        load(self.user)
        self.user.run("grant", "*", reader.id, "--future")
        self.user.run("retention", "*", "--points", "1d", "--future")
        self.add("m", MODEL)
        self.user.run("decay", "*")
        self.assertEqual(reader.rows("model", "list"), [])
        self.assert_is_reference("m", MODEL, INPUTS[:1])

    def test_a_model_counts_against_the_quota(self):
        user = self.new_user(self.new_server(args=["--max-bytes", "100K"]))
        weights = np.random.default_rng(1).standard_normal((1000, 2000))
        large = reference.model([1, 1000], [("MatMul", "x w", "y")], w=weights)
        self.assertIn("limit of 102400 bytes", self.add("large", large, user, code=USAGE).stderr)
        self.assertEqual(user.rows("model", "list"), [])

    def test_an_operator_can_turn_inference_off(self):
        user = self.new_user(self.new_server(args=["--inference-threads", "0"]))
        self.add("m", MODEL, user)
        done = user.run("infer", "m", "--input", self.input_file(INPUTS), code=NOT_PERMITTED)
        self.assertIn("turned inference off", done.stderr)
        self.assertEqual(len(self.infer("m", INPUTS, "--local", user=user)), len(INPUTS))


class Liar(Proxy):
    """Passes calls on to a server, and gives the products of each inference to `lie`."""

    def __init__(self, address):
        self.lie = None
        super().__init__(address)

    def answer(self, name, requests, forward, context):
        for reply in forward(requests):
            products = name == "Infer" and wire.values(reply, 1)
            yield from self.lie(products[0]) if products else [reply]


class Flipper(Proxy):
    """Flips a bit of what a server sends for reads, at `place` among all of their `sent` bytes."""

    def __init__(self, address):
        self.place, self.sent = -1, 0
        super().__init__(address)

    def answer(self, name, requests, forward, context):
        for reply in map(bytearray, forward(requests)):
            if name == "Read":
                if 0 <= self.place - self.sent < len(reply):
                    reply[self.place - self.sent] ^= 1
                self.sent += len(reply)
            yield bytes(reply)


class Watcher(Proxy):
    """Passes calls on to a server, and notes the size of each message of an inference."""

    def __init__(self, address):
        self.sizes = []
        super().__init__(address)

    def answer(self, name, requests, forward, context):
        return forward(map(self._note, requests) if name == "Infer" else requests)

    def _note(self, request):
        self.sizes.append(len(request))
        return request


class ServerTest(running.TestCase):
    def test_every_lie_is_exit_4(self):
        self.add("m", MODEL)
        load(self.user)
        liar = self.user.server = Liar(self.server.address)
        self.addCleanup(liar.stop)
        liar.lie = lambda products: [wire.field(1, products)]
        self.assert_is_reference("m", MODEL, INPUTS[:1])
        for number, lie in enumerate([
                lambda products: [wire.field(1, bytes([products[0] ^ 1]) + products[1:])],
                lambda products: [wire.field(1, bytes(len(products)))],
                lambda products: [wire.field(1, b"\xff" * len(products))],
                lambda products: [wire.field(1, products[:-1])],
                lambda products: [b"\xff"], lambda products: [b""], lambda products: []]):
            liar.lie = lie
            with self.subTest(number):
                done = self.user.run("infer", "m", "s", "--every", "10s", "--into", "labels",
                                     "--format", "csv", code=NOT_VERIFIED)
                self.assertEqual(done.stdout, "")
        self.assertEqual(self.user.streams(), ["s"])

    def test_a_server_cannot_alter_a_stored_model(self):
        self.add("m", MODEL)
        flipper = self.user.server = Flipper(self.server.address)
        self.addCleanup(flipper.stop)
        command = ("infer", "m", "--local", "--input", self.input_file(INPUTS[:3]))
        honest, total, refused = self.user.run(*command).stdout, flipper.sent, 0
        for place in range(0, total, total // 30):
            flipper.place, flipper.sent = place, 0
            done = self.user.run(*command, code=(0, NOT_VERIFIED))
            self.assertEqual(done.stdout, honest if done.returncode == 0 else "")
            refused += done.returncode == NOT_VERIFIED
        self.assertGreater(refused, 20)

    def test_a_model_cannot_signal_by_overflowing(self):
        """Inputs above 0 become infinite between its two linear layers."""
        scalings = [("BatchNormalization", f"s{i} huge zero zero one", f"s{i + 1}")
                    for i in range(12)]
        self.add("m", reference.model([1, 4], [
            ("MatMul", "x w", "a"), ("Relu", "a", "s0"), *scalings, ("MatMul", "s12 w", "y")],
            w=np.eye(4), huge=np.full(4, 1e38), zero=np.zeros(4), one=np.ones(4)))
        self.infer("m", np.zeros((1, 4)))  # the server now has the weights
        watcher = self.user.server = Watcher(self.server.address)
        self.addCleanup(watcher.stop)

        def sizes(value, *flags):
            watcher.sizes = []
            self.infer("m", np.full((1, 4), value), *flags)
            return watcher.sizes

        self.assertEqual(len(sizes(-5.0)), 2)
        self.assertEqual(sizes(5.0), sizes(-5.0))
        self.assertEqual(sizes(5.0, "--local"), [])

    def test_the_call_needs_a_token_and_weights_that_have_their_hash(self):
        field, weights = wire.field, b"\3"
        request = b"".join([field(1, 1), field(2, 1), field(3, b"\0"),
                            field(4, wire.digest("weights", weights)), field(5, 1), field(6, 1),
                            field(7, 1), field(8, bytes(32)), field(9, b"\1" + bytes(12800))])

        def call(who, *messages):
            metadata = [("authorization", wire.Identity(who).token())] if who else []
            try:
                return list(channel.stream_stream(INFER)(iter(messages), harness.TIMEOUT_S,
                                                         metadata))
            except grpc.RpcError as error:
                return error.code()

        with grpc.insecure_channel(self.server.address, [("grpc.enable_http_proxy", 0)]) as channel:
            self.assertEqual(call(None, request), grpc.StatusCode.UNAUTHENTICATED)
            self.assertEqual(call(b"a", request, field(10, b"\4")),
                             grpc.StatusCode.INVALID_ARGUMENT)
            asking, products = call(b"a", request, field(10, weights))
            self.assertEqual((asking, len(wire.values(products, 1)[0])), (field(2, 1), 12807))
            self.assertEqual(call(b"a", request), [products])
            # Nobody learns from the cache which weights another has sent.
            self.assertEqual(call(b"b", request, field(10, weights)), [asking, products])

    def test_one_caller_s_idle_calls_keep_nobody_out(self):
        self.add("m", MODEL)
        ended = threading.Event()
        with grpc.insecure_channel(self.server.address, [("grpc.enable_http_proxy", 0)]) as channel:
            calls = [channel.stream_stream(INFER)(iter(ended.wait, True), metadata=[
                ("authorization", wire.Identity(b"idle").token())]) for _ in range(16)]
            self.addCleanup(ended.set)
            harness.wait_until(lambda: sum(call.done() for call in calls) >= 7, "refusals")
            self.assert_is_reference("m", MODEL, INPUTS[:1])
            self.assertFalse(all(call.done() for call in calls))

    def test_more_clients_than_the_server_takes_at_once(self):
        self.add("m", MODEL)
        path = self.input_file(INPUTS)
        clients = [self.user.start("infer", "m", "--input", path, "--format", "csv")
                   for _ in range(5)]
        load(self.user)
        outputs = [client.communicate(timeout=harness.TIMEOUT_S) for client in clients]
        self.assertEqual(set(outputs), {(self.user.run(
            "infer", "m", "--input", path, "--format", "csv", "--local").stdout, "")})


class ClusterTest(running.Running, cluster.ClusterTestCase):
    def test_a_model_outlasts_a_storage_node_and_a_frontend(self):
        self.add("m", MODEL)
        self.assert_is_reference("m", MODEL, INPUTS[:3])
        self.cluster.storage[0].kill()
        self.cluster.frontends[0].kill()
        self.assert_is_reference("m", MODEL, INPUTS[:3])


if __name__ == "__main__":
    harness.main()
