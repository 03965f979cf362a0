"""Runs the real server and client as processes, for the end-to-end tests.

TIMECRYPT_TEST_PREFIX     test the binaries in its bin/ instead of the built ones
TIMECRYPT_TEST_DATA       a directory of real data files; tests that need one skip without it
TIMECRYPT_TEST_SANITIZED  1 if the binaries were built with a sanitizer
"""

import csv
import datetime
import http.client
import io
import os
import pathlib
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import unittest

SANITIZED = os.environ.get("TIMECRYPT_TEST_SANITIZED") == "1"

# Only turns a hang into a failure; no test depends on speed.
TIMEOUT_S = 120

FAILURE, USAGE, NOT_PERMITTED, NOT_VERIFIED, UNAVAILABLE = 1, 2, 3, 4, 5

EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.timezone.utc)


def built(path):
    """A file that Bazel built, given its path in the workspace."""
    if "TEST_SRCDIR" in os.environ:  # bazel-bin may be that of another configuration
        return pathlib.Path(os.environ["TEST_SRCDIR"], os.environ["TEST_WORKSPACE"], path)
    root = pathlib.Path(__file__).absolute().parents[2]
    return root / path if (root / path).exists() else root / "bazel-bin" / path


def program(path):
    prefix = os.environ.get("TIMECRYPT_TEST_PREFIX")
    return pathlib.Path(prefix, "bin", os.path.basename(path)) if prefix else built(path)


CLIENT = program("client/cli/timecrypt")
SERVER = program("server/timecryptd")


def skip(reason):
    print(f"NOTICE: skipped: {reason}", file=sys.stderr)
    raise unittest.SkipTest(reason)


def data_file(name):
    directory = os.environ.get("TIMECRYPT_TEST_DATA")
    if not directory:
        skip(f"set TIMECRYPT_TEST_DATA to a directory that holds {name}")
    return pathlib.Path(directory, name)


def wait_until(condition, what):
    """Polls until `condition()` is true, and returns its value."""
    began = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - began
        if waited > TIMEOUT_S:
            raise AssertionError(f"gave up waiting for {what}")
        # Many conditions start a process, which should not starve what is waited for.
        time.sleep(min(0.01 + waited / 5, 0.2))
    return value


def is_frozen(process):
    return "\nState:\tT" in pathlib.Path(f"/proc/{process.pid}/status").read_text()


def freeze(process):
    process.send_signal(signal.SIGSTOP)
    wait_until(lambda: is_frozen(process), "the process to stop")


def rfc3339(seconds):
    return (EPOCH + datetime.timedelta(seconds=seconds)).strftime("%Y-%m-%dT%H:%M:%SZ")


def seconds_of(text):
    """Whole Unix seconds of an ISO time, which is in UTC unless it has an offset."""
    moment = datetime.datetime.fromisoformat(text.replace("Z", "+00:00"))
    moment = moment if moment.tzinfo else moment.replace(tzinfo=datetime.timezone.utc)
    return (moment - EPOCH) // datetime.timedelta(seconds=1)


def csv_of(points):
    """The text of a CSV file with one column, v, from pairs of Unix seconds and a value."""
    return "time,v\n" + "".join(f"{rfc3339(t)},{v}\n" for t, v in points)


def rows_of(text):
    """The rows of a CSV text, as dicts."""
    return list(csv.DictReader(io.StringIO(text)))


def cells(rows, *names):
    """One column of `rows` as a list, or several as a list of tuples."""
    return [row[names[0]] if len(names) == 1 else tuple(row[n] for n in names) for row in rows]


def free_ports(count):
    sockets = [socket.socket() for _ in range(count)]
    for one in sockets:
        one.bind(("127.0.0.1", 0))
    ports = [one.getsockname()[1] for one in sockets]
    for one in sockets:
        one.close()
    return ports


class Process:
    """Something that runs as `process`, and writes to the file `_log`."""

    noun = "server"

    @property
    def log(self):
        return self._log.read_text(errors="replace")

    def kill(self):
        """Ends it with SIGKILL."""
        process, self.process = self.process, None
        if process is not None:
            earlier = process.poll()
            process.kill()
            process.wait()
            if earlier is not None:
                raise AssertionError(f"the {self.noun} had exited with {earlier}:\n{self.log}")

    def stop(self, timeout_s=TIMEOUT_S):
        """Ends it with SIGTERM and requires exit 0, which also catches crashes and leaks."""
        process, self.process = self.process, None
        if process is not None:
            process.terminate()
            try:
                code = process.wait(timeout_s)
            finally:
                process.kill()
                process.wait()
            if code != 0:
                raise AssertionError(f"the {self.noun} exited with {code}:\n{self.log}")

    def peak_kib(self):
        status = pathlib.Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s*(\d+)", status)[1])


class Server(Process):
    """A running timecryptd on a loopback port, with its data and log under `directory`.

    `wrapper` is a command that ends by executing its arguments; `env` adds variables.
    """

    def __init__(self, directory, binary=SERVER, args=(), env=None, wrapper=(),
                 address="127.0.0.1:0"):
        self.data = pathlib.Path(directory, "data")
        self.data.mkdir(parents=True, exist_ok=True)
        self._log = pathlib.Path(directory, "log")
        self._wrapper, self._binary, self._args = wrapper, binary, ["--data", self.data, *args]
        self._env = {**os.environ, **(env or {})}
        self.address = address
        self.process = None
        self.start()

    def launch(self):
        """Starts it, on the port that it had before if it has run."""
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                [*self._wrapper, self._binary, *self._args, "--listen", self.address],
                env=self._env, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def start(self, binary=None):
        """The same, perhaps as another program from now on, and waits until it listens."""
        self._binary = binary or self._binary
        self.launch()
        try:
            self.address = wait_until(self._announced_address, "the server to listen")
        except BaseException:
            self.kill()
            raise

    def _announced_address(self):
        if self.process.poll() is not None:
            raise AssertionError(f"the server exited with {self.process.returncode}:\n{self.log}")
        found = re.search(r'listening(?: address=|","address":")([^\s"]+)["\n]', self.log)
        return found and found[1]

    @property
    def monitor(self):
        """Its --metrics address."""
        return re.findall(r"msg=monitoring address=(\S+)\n", self.log)[-1]

    def fetch(self, path, method="GET"):
        """The status and the text of a page there."""
        connection = http.client.HTTPConnection(self.monitor, timeout=TIMEOUT_S)
        try:
            connection.request(method, path)
            response = connection.getresponse()
            return response.status, response.read().decode()
        finally:
            connection.close()

    def restart(self):
        self.kill()
        self.start()

    def freeze(self):
        freeze(self.process)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)


class User:
    """A client home that talks to `server`, which is anything with an `address`.

    Every method takes the keywords of `run`. `wrapper` is a command through which `run` starts it.
    """

    def __init__(self, home, server, init=True):
        self.home = pathlib.Path(home)
        self.server = server
        self.wrapper = []
        self.id = self.run("init").stdout.strip() if init else None

    def environment(self, extra=None):
        return {**os.environ, "TIMECRYPT_HOME": str(self.home),
                "TIMECRYPT_SERVER": self.server.address, **(extra or {})}

    def run(self, *args, code=0, stdin="", env=None):
        """Runs the client and requires the exit `code`: a number, a tuple, or None for any."""
        done = subprocess.run(
            [*self.wrapper, CLIENT, *map(str, args)], env=self.environment(env), input=stdin,
            capture_output=True, encoding="utf-8", timeout=TIMEOUT_S,
            start_new_session=True)  # away from any terminal, where it could prompt
        if code is not None and done.returncode not in (code if type(code) is tuple else (code,)):
            raise AssertionError(f"timecrypt {' '.join(map(str, args))} exited with "
                                 f"{done.returncode}, not {code}:\n{done.stderr}")
        return done

    def start(self, *args, env=None):
        """Starts the client without waiting. The caller ends the process."""
        return subprocess.Popen(
            [CLIENT, *map(str, args)], env=self.environment(env), stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8")

    def spoil(self, pattern):
        """Commits an unsound manifest to the matching streams, of which there must be some."""
        done = subprocess.run([built("tests/support/spoiler"), pattern], env=self.environment(),
                              capture_output=True, encoding="utf-8", timeout=TIMEOUT_S)
        if done.returncode != 0 or not done.stdout:
            raise AssertionError(f"nothing was spoilt: {done.stderr}")

    def load(self, stream, text, *args, **keywords):
        """Imports `text` through standard input."""
        return self.run("import", stream, "-", *args, stdin=text, **keywords)

    def rows(self, *args, **keywords):
        """A command's CSV output as dicts."""
        return rows_of(self.run(*args, "--format", "csv", **keywords).stdout)

    def query(self, *args, **keywords):
        return self.rows("query", *args, **keywords)

    def export(self, *args, **keywords):
        return self.rows("export", *args, **keywords)

    def streams(self, *args, **keywords):
        return cells(self.rows("streams", *args, **keywords), "stream")


class TestCase(unittest.TestCase):
    """Gives each test a scratch `directory`, a `server` and a `user`."""

    maxDiff = 2000

    def setUp(self):
        self.directory = pathlib.Path(tempfile.mkdtemp(dir=os.environ.get("TEST_TMPDIR")))
        self.addCleanup(shutil.rmtree, self.directory)
        self.server = self.first_server()
        self.user = self.new_user()

    def first_server(self):
        """Override this to start `self.server` differently."""
        return self.new_server()

    def new_server(self, **keywords):
        server = Server(tempfile.mkdtemp(prefix="server", dir=self.directory), **keywords)
        self.addCleanup(server.stop)
        return server

    def new_user(self, server=None, init=True):
        home = pathlib.Path(tempfile.mkdtemp(prefix="user", dir=self.directory), "home")
        return User(home, server or self.server, init)

    def write(self, name, content):
        """Makes a scratch file from text or bytes, and returns its path."""
        path = self.directory / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def assert_same_list(self, got, expected):
        """Like assertEqual, without a diff that takes minutes for long lists."""
        for index, (one, other) in enumerate(zip(got, expected)):
            if one != other:
                self.fail(f"item {index} is {one!r}, not {other!r}")
        self.assertEqual(len(got), len(expected))


main = unittest.main
