"""Answers as a server does that cannot read the heads of some streams. A flipped byte would also
hit whatever shares their block."""

import collections
import concurrent.futures

import grpc

from wire import field, values

HEAD, END, FAILED = 1, 6, 8
DAMAGE = field(END, field(1, FAILED) + field(2, b"a bad block"))


class DamagingProxy(grpc.GenericRpcHandler):
    def __init__(self, address):
        self.damaged, self.seen = set(), set()  # the ids of streams
        self.after_head = False  # the damage is in what follows it
        self.fails_lists = self.fails_commits = False
        self._channel = grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)])
        self._server = grpc.server(concurrent.futures.ThreadPoolExecutor(16), [self])
        self.address = f"127.0.0.1:{self._server.add_insecure_port('127.0.0.1:0')}"
        self._server.start()

    def stop(self):
        self._server.stop(0).wait()
        self._channel.close()

    def service(self, details):
        def forward(requests, context):
            name = details.method.rsplit("/", 1)[1]
            if {"List": self.fails_lists, "Commit": self.fails_commits}.get(name):
                context.abort(grpc.StatusCode.DATA_LOSS, "a bad block")
            asked = collections.deque()
            replies = self._channel.stream_stream(details.method)(
                self._note(requests, asked) if name == "Read" else requests,
                metadata=[pair for pair in details.invocation_metadata
                          if pair.key == "authorization"])
            context.add_callback(replies.cancel)
            try:
                yield from self._spoil(replies, asked) if name == "Read" else replies
            except grpc.RpcError as error:
                context.abort(error.code(), error.details())

        return grpc.stream_stream_rpc_method_handler(forward)

    def _note(self, requests, asked):
        try:
            for request in requests:
                streams = [values(read, 1)[0] for read in values(request, 1)]
                asked.extend(streams)
                self.seen.update(streams)
                yield request
        except grpc.RpcError:  # the client has gone
            pass

    def _spoil(self, replies, asked):
        for reply in replies:
            items = []
            for item in values(reply, 1):
                is_end = bool(values(item, END))
                if (asked.popleft() if is_end else asked[0]) not in self.damaged:
                    items.append(item)
                elif is_end:
                    items.append(DAMAGE)
                elif self.after_head and values(item, HEAD):
                    items.append(item)
            if items:
                yield b"".join(field(1, item) for item in items)
