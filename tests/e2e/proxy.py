"""Stands between a client and a server, so that a test can watch or change their messages."""

import concurrent.futures

import grpc


class Proxy(grpc.GenericRpcHandler):
    def __init__(self, address):
        self._channel = grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)])
        self._server = grpc.server(concurrent.futures.ThreadPoolExecutor(16), [self])
        self.address = f"127.0.0.1:{self._server.add_insecure_port('127.0.0.1:0')}"
        self._server.start()

    def stop(self):
        self._server.stop(0).wait()
        self._channel.close()

    def answer(self, name, requests, forward, context):
        """The replies to a call of the method `name`. `forward(requests)` gives the server's."""
        raise NotImplementedError

    def service(self, details):
        def handle(requests, context):
            def forward(messages):
                replies = self._channel.stream_stream(details.method)(messages, metadata=[
                    pair for pair in details.invocation_metadata if pair.key == "authorization"])
                context.add_callback(replies.cancel)
                return replies

            try:
                yield from self.answer(details.method.rsplit("/", 1)[1], requests, forward, context)
            except grpc.RpcError as error:
                context.abort(error.code(), error.details())

        return grpc.stream_stream_rpc_method_handler(handle)
