"""The rest of the public interface, as a set of lines: what neither the ABI nor the flags show."""

import inspect
import os
import pathlib
import re
import subprocess
import sys
import tempfile

import interface
import release
import cluster
import harness
import rig

ROOT = release.TESTS.parent
METRICS = ["--metrics", "127.0.0.1:0"]


def without_comments(source):
    return re.sub(r"/\*.*?\*/", "", source, flags=re.S)


def of_header(header):
    """Names, which source needs; and the values of enums, even of those that no function takes."""
    code = without_comments(header)
    yield from (f"c {name}" for name in re.findall(r"\b(?:tc|TC)_\w+", code))
    for body, name in re.findall(r"typedef (?:struct|union) \w+ \{(.*?)\n\} (\w+);", code, re.S):
        yield from (f"c {name}.{member}" for member in re.findall(r"(\w+);", body))
    prints = "".join(f'printf("c {name} = %d\\n", {name});'
                     for name in re.findall(r"^ +(TC_\w+) =", code, re.M))
    with tempfile.TemporaryDirectory() as directory:
        subprocess.run(["cc", "-x", "c", "-", "-o", f"{directory}/values"], check=True,
                       input=f"#include <stdio.h>\n{header}int main(void) {{{prints}}}".encode())
        yield from interface.output_of(f"{directory}/values").splitlines()


def of_device_headers():
    for name in ("timecrypt_device.h", "timecrypt_port.h"):
        code = without_comments((ROOT / "client/device" / name).read_text())
        yield from (f"device {word}" for word in re.findall(r"\b(?:tc|TC)_\w+", code))
        yield from ("device " + " ".join(function.split())
                    for function in re.findall(r"^\w[\w *]+\([^;{]*\);", code, re.M))


def of_python():
    os.environ["TIMECRYPT_LIBRARY"] = str(harness.built("client/libtimecrypt.so"))
    sys.path.insert(0, str(ROOT / "client/python/package"))
    import timecrypt

    def of_object(name, value):
        yield f"python {name}"
        if inspect.isfunction(value):
            for place, each in enumerate(inspect.signature(value).parameters.values()):
                default = "" if each.default is each.empty else f"={each.default!r}"
                where = "" if each.kind is each.KEYWORD_ONLY else f" at {place}"
                yield f"python {name}({each.name}{default}){where}"
        elif inspect.isclass(value):
            yield from (f"python {name} is a {base.__name__}" for base in value.__mro__[1:-1])
            for member, attribute in vars(value).items():
                if not member.startswith("_") or member == "__init__":
                    yield from of_object(f"{name}.{member}", attribute)

    for name in timecrypt.__all__:
        yield from of_object(name, getattr(timecrypt, name))


def variables():
    for program in (harness.CLIENT, harness.SERVER, interface.BENCH):
        for name in re.findall(rb"(TIMECRYPT_[A-Z_]+)\0", program.read_bytes()):
            yield f"variable {name.decode()}"


def routes():
    table = (ROOT / "client/gateway/routes.c").read_text().replace(
        "{TC_PROMQL_LABEL_PATH", '{"/api/v1/label/"')
    for path, flags in re.findall(r'^ +\{"(/(?!dashboard/|assets/)[^"]*)", ([^,]*),', table, re.M):
        yield from (f"route {method} {path}" for method in re.findall("GET|POST", flags))


def metrics():
    """Of a single server, a gateway, and both roles in a cluster."""
    with tempfile.TemporaryDirectory() as directory:
        nodes = cluster.Cluster(directory, METRICS)
        try:
            servers = [nodes.add_storage(args=["--replicas", "1"]), nodes.add_frontend()]
            nodes.wait_until_healthy()
            pages = [server.fetch("/metrics")[1] for server in servers]
            gateway = rig.Gateway(harness.User(pathlib.Path(directory, "home"), nodes))
            pages.append(gateway.public("/metrics").body.decode())
            gateway.stop()
        finally:
            nodes.stop()
        server = harness.Server(directory, args=METRICS)
        pages.append(server.fetch("/metrics")[1])
        server.stop()
    return (f"metric {each}" for each in re.findall(r"^# TYPE (.*)", "".join(pages), re.M))


def every():
    return {*of_header(interface.HEADER.read_text()), *of_device_headers(), *of_python(),
            *variables(), *routes(), *metrics()}
