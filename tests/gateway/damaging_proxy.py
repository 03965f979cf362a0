"""Answers as a server does that cannot read the heads of some streams. A flipped byte would also
hit whatever shares their block."""

import collections

import grpc

from proxy import Proxy
from wire import field, values

HEAD, END, FAILED = 1, 6, 8
DAMAGE = field(END, field(1, FAILED) + field(2, b"a bad block"))


class DamagingProxy(Proxy):
    def __init__(self, address):
        self.damaged, self.seen = set(), set()  # the ids of streams
        self.after_head = False  # the damage is in what follows it
        self.fails_lists = self.fails_commits = False
        super().__init__(address)

    def answer(self, name, requests, forward, context):
        if {"List": self.fails_lists, "Commit": self.fails_commits}.get(name):
            context.abort(grpc.StatusCode.DATA_LOSS, "a bad block")
        if name != "Read":
            return forward(requests)
        asked = collections.deque()
        return self._spoil(forward(self._note(requests, asked)), asked)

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
