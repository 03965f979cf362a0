"""Every thread of the gateway and of a server at once: writes, queries, the spool and decay."""

import concurrent.futures
import itertools
import subprocess
import threading
import time

import rig
from rig import harness

WRITERS, DAY_S = 4, 86400


class GatewayTest(rig.TestCase):
    def first_server(self):
        return self.new_server(args=["--cache", "1M", "--metrics", "127.0.0.1:0"])

    def write_until_stopped(self, number):
        for count in itertools.count():
            if self.stopping.is_set():
                return count
            at = self.now - 3 * DAY_S + count * 600
            self.gateway.write(f"m,w={number},s={count % 5} v=1,f{count % 7}=2 {at}\n"
                               f"m,w=all f{number}=1 {at}", precision="s")
            self.writes.append(number)

    def ask_until_stopped(self, path, parameters):
        while not self.stopping.is_set():
            self.assertIn(self.gateway.request("GET", path, **parameters).code, (200, 503))

    def advance(self, tasks):
        goal = len(self.writes) + 40
        harness.wait_until(lambda: len(self.writes) >= goal or any(t.done() for t in tasks),
                           "more writes")

    def test_all_at_once(self):
        self.now, self.writes, self.stopping = int(time.time()), [], threading.Event()
        self.user.load("db", f"old v=1 {(self.now - 40 * DAY_S) * 10**9}\n"
                             f"old v=2 {self.now * 10**9}\n")
        self.user.run("retention", "db.old", "--points", "7d")
        self.gateway = self.new_gateway("--keep-points", "30d")
        questions = [
            ("/query", {"db": "db", "q": "SELECT mean(*) FROM /./ GROUP BY time(1d), w"}),
            ("/query", {"db": "db", "q": "SELECT * FROM m WHERE w =~ /1|2/; SHOW SERIES"}),
            ("/dashboard/streams", {"search": "m"}),
            ("/dashboard/stream", {"stream": "db.old"}),
        ]
        with concurrent.futures.ThreadPoolExecutor(WRITERS + len(questions)) as pool:
            writers = [pool.submit(self.write_until_stopped, n) for n in range(WRITERS)]
            tasks = writers + [pool.submit(self.ask_until_stopped, *one) for one in questions]
            try:
                self.advance(tasks)
                subprocess.run([harness.SERVER, "backup", "--data", self.server.data,
                                self.directory / "backup"], check=True, timeout=harness.TIMEOUT_S)
                self.server.stop()
                self.advance(tasks)
                self.assertTrue(list((self.user.home / "spool").glob("*.spool")))
                self.server.start()
                harness.wait_until(lambda: len(self.user.export("db.old")) == 1, "decay")
                self.advance(tasks)
            finally:
                self.stopping.set()
            written = sum([task.result() for task in tasks][:WRITERS])

        def counted():
            reply = self.gateway.request("GET", "/query", db="db", q="SELECT count(v) FROM m")
            return reply.code == 200 and reply.json["results"][0]["series"][0]["values"][0][1]
        self.assertEqual(harness.wait_until(counted, "the spool to be delivered"), written)


if __name__ == "__main__":
    harness.main()
