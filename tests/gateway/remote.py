"""Prometheus's messages, and a real Prometheus."""

import json
import struct
import subprocess
import urllib.error
import urllib.parse
import urllib.request

import snappy

from rig import harness

STALE = 0x7FF0000000000002


def varint(number):
    number %= 2**64
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + varint(number // 128)


def field(number, value):
    if isinstance(value, int):
        return varint(number * 8) + varint(value)
    value = value.encode() if isinstance(value, str) else value
    return varint(number * 8 + 2) + varint(len(value)) + value


def series(labels, samples):
    """Field 1 of a WriteRequest or a QueryResult. A sample's value is a float, or its bits."""
    return field(1, b"".join(
        [field(1, field(1, name) + field(2, value)) for name, value in labels.items()] +
        [field(2, b"\x09" + struct.pack("<Q" if isinstance(value, int) else "<d", value) +
               field(2, time_ms)) for time_ms, value in samples]))


def query(start_ms, end_ms, *matchers):
    return field(1, field(1, start_ms) + field(2, end_ms) + b"".join(
        field(3, field(1, ["=", "!=", "=~", "!~"].index(kind)) + field(2, name) + field(3, value))
        for name, kind, value in matchers))


def send(gateway, *all_series, db="prometheus", code=204):
    return gateway.request("POST", "/api/v1/write", snappy.compress(b"".join(all_series)),
                           code=code, db=db)


def start_process(test, *arguments):
    process = subprocess.Popen(arguments)
    test.addCleanup(process.wait)
    test.addCleanup(process.kill)
    return process


def start_prometheus(test, name, configuration):
    """Returns a function that calls its API, and gives the data; nothing until it is up."""
    address = f"127.0.0.1:{harness.free_ports(1)[0]}"
    path = test.write(f"{name}.json", json.dumps(configuration).replace("SELF", address))
    process = start_process(
        test, "prometheus", f"--config.file={path}", f"--web.listen-address={address}",
        f"--storage.tsdb.path={test.directory / name}", "--log.level=error")

    def ask(route, **parameters):
        url = f"http://{address}/api/v1/{route}?{urllib.parse.urlencode(parameters)}"
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as reply:
                answer = json.load(reply)
        except urllib.error.URLError:
            test.assertIsNone(process.poll())
            return {"result": []}
        test.assertNotIn("warnings", answer)
        return answer["data"]
    return ask
