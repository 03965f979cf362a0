"""Runs the gateway as a process, for its tests."""

import collections
import http.client
import json
import pathlib
import re
import subprocess
import sys
import tempfile
import urllib.parse

sys.path.insert(0, str(pathlib.Path(__file__).absolute().parents[1] / "e2e"))
import harness  # noqa: E402

TOKEN = "open-sesame"


class Reply(collections.namedtuple("Reply", "code headers body")):
    @property
    def json(self):
        return json.loads(self.body)

    @property
    def error(self):
        return self.json.get("error") or self.json["message"]


class Gateway(harness.Process):
    """A running `timecrypt gateway` for a harness.User. With a `token` of None it makes its own."""

    noun = "gateway"

    def __init__(self, user, *args, token=TOKEN, env=None, wrapper=()):
        self.user, self.args, self._given, self._env = user, args, token, env or {}
        self._wrapper = wrapper
        self._log = pathlib.Path(tempfile.mkdtemp(prefix="gateway", dir=user.home.parent), "log")
        self.port, self.process = 0, None
        self.start()

    def start(self):
        """Starts it, on the port that it had before if it has run."""
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                [*self._wrapper, harness.CLIENT, "gateway", "--listen", f"127.0.0.1:{self.port}",
                 *self.args],
                env=self.user.environment(
                    {"TIMECRYPT_GATEWAY_TOKEN": self._given or "", **self._env}),
                stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        harness.wait_until(lambda: "dashboard: " in self.log or self.process.poll() is not None,
                           "the gateway to listen")
        if self.process.poll() is not None:
            raise AssertionError(f"the gateway exited with {self.process.returncode}:\n{self.log}")
        self.url = re.search(r"listening: (\S+)", self.log)[1]
        self.port = int(self.url.rsplit(":", 1)[1])
        self.token = self._given or re.search(r"token: (\S+)", self.log)[1]

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=harness.TIMEOUT_S)

    def request(self, method, path, body=None, headers=None, code=None, **parameters):
        """Sends the token, unless `headers` has another Authorization or None for it."""
        headers = {"Authorization": f"Bearer {self.token}", **(headers or {})}
        connection = self.connect()
        try:
            connection.request(
                method, path + ("?" + urllib.parse.urlencode(parameters) if parameters else ""),
                body.encode() if isinstance(body, str) else body,
                {name: value for name, value in headers.items() if value is not None})
            response = connection.getresponse()
            reply = Reply(response.status, response.headers, response.read())
        finally:
            connection.close()
        if code is not None and reply.code != code:
            raise AssertionError(f"{method} {path} gave {reply.code}, not {code}: {reply.body}")
        return reply

    def write(self, lines, code=204, db="db", **keywords):
        return self.request("POST", "/write", lines, code=code, db=db, **keywords)

    def public(self, path, code=None):
        return self.request("GET", path, headers={"Authorization": None}, code=code)

    def metrics(self):
        """Its own metrics, by their names after timecrypt_gateway_, with any labels."""
        return {name: float(value) for name, value in re.findall(
            r"^timecrypt_gateway_(\S+) (\S+)$", self.public("/metrics", 200).body.decode(), re.M)}

    def await_readiness(self, words):
        """Waits until /readyz says them, and returns its code."""
        return harness.wait_until(
            lambda: words.encode() in (reply := self.public("/readyz")).body and reply.code, words)


class TestCase(harness.TestCase):
    def new_gateway(self, *args, user=None, **keywords):
        gateway = Gateway(user or self.user, *args, **keywords)
        self.addCleanup(gateway.stop)
        return gateway
