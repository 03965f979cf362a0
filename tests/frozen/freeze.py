"""Adds this release to releases/: its interface, and synthetic data in every stored format.

`./dev freeze` runs it. The expected values come from here, and never from the product.
"""

import base64
import json
import os
import pathlib
import random
import re
import shutil
import socket
import struct
import subprocess
import tempfile

import interface
import release
import cluster
import harness
import rig

MARCH = harness.seconds_of("2024-03-28")  # three days before the clocks go forward
HOUR, DAY = 3600, 86400
DRAW = random.Random(1)
# Logs, locks and sockets hold no data, and can name the machine.
CLUTTER = r"log|LOCK|LOG.*|OPTIONS.*|private|gateway\w+"


class Story:
    """Writes streams through the real programs, and keeps a model of what they hold."""

    def __init__(self, path):
        self.path, self.streams, self.facts = path, {}, {}
        self.server = harness.Server(path)
        self.ann = self.person("ann")

    def person(self, name):
        user = harness.User(self.path / "homes" / name, self.server)
        if name != "ann":
            user.run("contact", "add", "ann", self.ann.id)
            self.ann.run("contact", "add", name, user.id)
        return user

    def note(self, stream, rows):
        for second, row in rows.items():
            self.streams.setdefault(stream, {}).setdefault(second, {}).update(row)

    def load(self, stream, rows, *flags, writer=None):
        (writer or self.ann).load(f"ann/{stream}" if writer else stream, text_of(rows), *flags)
        self.note(stream, rows)

    def delete(self, stream, start, end):
        self.ann.run("delete", stream, "--from", harness.rfc3339(start),
                     "--to", harness.rfc3339(end))
        self.streams[stream] = {t: row for t, row in self.streams[stream].items()
                                if not start <= t < end}


def text_of(rows):
    columns = list(dict.fromkeys(column for row in rows.values() for column in row))
    return ",".join(["time", *columns]) + "\n" + "".join(
        ",".join([harness.rfc3339(t), *(str(rows[t].get(column, "")) for column in columns)]) + "\n"
        for t in sorted(rows))


def readings(start, end, step=2400):
    """Decimals, integers with gaps, and doubles that are no decimals."""
    return {t: {"bpm": DRAW.randrange(500, 1800) / 10, "noise": DRAW.gauss(0, 1e-3),
                **({"steps": DRAW.randrange(-2**40, 2**40)} if DRAW.random() < 0.8 else {})}
            for t in range(start + DRAW.randrange(60), end, step)}


def write_shared_stream(story):
    """Epochs, a gap, late data, digests, each kind of grant, and two key generations."""
    ann = story.ann
    story.load("heart", readings(MARCH, MARCH + 4 * DAY), "--tz", "Europe/Berlin", "--window", "1d",
               "--epoch", "1w")
    ann.run("digest", "heart", "--regression", "--histogram", "50:180:13", "--column", "bpm")
    for name, terms in [("range", ["--from", "2024-03-30", "--to", "2024-04-05"]),
                        ("daily", ["--resolution", "1d", "--column", "bpm"]),
                        ("writer", ["--write"]), ("revoked", [])]:
        story.person(name)
        ann.run("grant", "heart", name, *terms)
    ann.run("revoke", "heart", "revoked")
    writer = harness.User(story.path / "homes" / "writer", story.server, init=False)
    story.load("heart", readings(MARCH + 6 * DAY, MARCH + 9 * DAY), writer=writer)
    story.load("heart", {MARCH + DAY + 61: {"bpm": 61.5}})
    story.delete("heart", MARCH + 2 * DAY + HOUR, MARCH + 2 * DAY + 9 * HOUR)


def write_other_streams(story):
    ann = story.ann
    story.load("wide", {-DAY + 7 * i: {f"c{n}": i * n for n in range(20)} for i in range(30)},
               "--window", "1m")
    ann.load("again", "time,v\n2020-01-01,1\n")
    ann.run("delete", "again", "--all")
    story.load("again", {MARCH: {"v": 2}})
    for scheme in ("ed25519", "lms"):
        story.load(scheme, readings(MARCH, MARCH + DAY, 4 * HOUR), "--window", "1d")
        ann.run("attest", scheme, "--scheme", scheme)
    story.load("decayed", readings(MARCH, MARCH + 3 * DAY, 5 * HOUR), "--window", "1h")
    ann.run("retention", "decayed", "--points", "30d", "--windows", "60d")
    ann.run("decay", "decayed")


def write_cohort(story):
    """Two of its three days are published."""
    members = {name: story.person(name) for name in ("bob", "cy", "dee")}
    study = story.facts["cohort"] = story.ann.run(
        "cohort", "propose", "power", *members, "--every", "1d", "--from", "2024-03-28",
        "--to", "2024-03-31", "--column", "kwh").stdout.strip()
    for offset, member in enumerate(members.values()):
        rows = {t + offset: {"kwh": DRAW.randrange(400) / 100}
                for t in range(MARCH, MARCH + 3 * DAY, 8 * HOUR)}
        member.load("meter", text_of(rows))
        story.note("cohort", rows)
        member.run("cohort", "join", study, "meter", "--minimum", 3)
    for member in members.values():
        member.run("cohort", "publish", study)


def write_device(story, scratch):
    """Two hours of frames from real firmware, of which the second are not yet relayed."""
    example = release.TESTS.parent / "client/device/example"
    subprocess.run(["make", "-s", "-f", example / "Makefile", f"OUT={scratch}",
                    f"SOURCES={os.environ['TIMECRYPT_FIRMWARE_SOURCES']}"], check=True)
    story.ann.run("provision", "sensor", story.path / "device.img", "--attest", "lms",
                  "--height", 5, "--stride", 16, "--coupons", 1,
                  *(f"--column={name}" for name in "abc"))
    relay = story.person("relay")
    story.ann.run("grant", "sensor", "relay", "--relay")
    rows = {MARCH + 600 * i: {name: DRAW.randrange(1000) for name in "abc"} for i in range(12)}
    frames = subprocess.run(
        [example / "run.sh", scratch / "firmware.elf", "device.img", "/dev/urandom", "1"],
        cwd=story.path, check=True, stdout=subprocess.PIPE, input=b"".join(
            struct.pack("<qiii", t * 10**9, *row.values()) for t, row in rows.items())
    ).stdout.decode().split()
    relay.run("relay", stdin="\n".join(frames[:2]))
    (story.path / "frames").write_text("\n".join(frames[2:]) + "\n")
    story.note("sensor", rows)


def write_through_gateway(story):
    """An open window, and a spool that is still to be delivered. This ends the server."""
    def write(second, value):
        gateway.write(f"room temp={value} {second}", precision="s")
        story.note("db.room", {second: {"temp": value}})

    gateway = rig.Gateway(story.ann, token=None)
    story.facts["token"] = gateway.token
    for minute in range(3):
        write(MARCH + 60 * minute, 20.5 + minute)
    gateway.stop()
    story.server.kill()  # which leaves the newest writes in the log
    gateway.start()
    write(MARCH + 600, 19.25)
    gateway.kill()


def write_cluster(story, scratch):
    nodes = cluster.Cluster(scratch)
    try:
        node = nodes.add_storage(story.path / "cluster", ["--replicas", "1"])
        nodes.add_frontend()
        nodes.wait_until_healthy()
        rows = readings(MARCH, MARCH + DAY, 3 * HOUR)
        harness.User(story.path / "homes" / "clustered", nodes).load("clustered", text_of(rows))
        story.note("clustered", rows)
        node.stop()
        pairs = release.call_etcd(nodes.etcd, "range", {
            "key": base64.b64encode(b"/timecrypt/").decode(),
            "range_end": base64.b64encode(b"/timecrypt0").decode()})["kvs"]
        (story.path / "cluster" / "etcd").write_text("".join(
            f"{pair['key']} {pair['value']}\n" for pair in pairs if "lease" not in pair))
    finally:
        nodes.stop()


def write_stored(path, scratch):
    story = Story(path)
    try:
        write_shared_stream(story)
        subprocess.run([harness.SERVER, "backup", path / "backups", "--data", story.server.data],
                       check=True, capture_output=True)
        story.streams["backup"] = dict(story.streams["heart"])
        story.load("heart", readings(MARCH + 9 * DAY, MARCH + 10 * DAY))
        story.server.restart()  # so that there are table files as well as a log
        write_other_streams(story)
        write_cohort(story)
        write_device(story, scratch)
        write_cluster(story, scratch)
        locked = path / "homes" / "locked"
        locked.mkdir()
        shutil.copy(story.ann.home / "identity", locked)
        harness.User(locked, story.server, init=False).run(
            "passphrase", env={"TIMECRYPT_NEW_PASSPHRASE": release.PASSPHRASE})
        write_through_gateway(story)
    finally:
        story.server.kill()
    (path / "expected").mkdir()
    for name, rows in story.streams.items():
        (path / "expected" / f"{name}.csv").write_text(text_of(rows))
    (path / "facts.json").write_text(json.dumps(story.facts, indent=1) + "\n")


def is_clutter(_, names):
    return [name for name in names if re.fullmatch(CLUTTER, name)]


def main():
    socket.sethostname("localhost")  # RocksDB's table files record it
    version = interface.output_of(harness.SERVER, "--version").split()[1]
    folder = release.RELEASES / version
    if folder.exists():
        raise SystemExit(f"{version} is already frozen; raise TC_VERSION first")
    with tempfile.TemporaryDirectory() as name:
        scratch = pathlib.Path(name)
        write_stored(scratch / "stored", scratch)
        shutil.copytree(scratch / "stored", folder / "stored", ignore=is_clutter)
    (folder / "libtimecrypt.abi").write_text(interface.abi_of(interface.HEADER.read_text()))
    shutil.copy(interface.PROTO, folder / "timecrypt.proto.txt")
    (folder / "flags.txt").write_text("".join(f"{line}\n" for line in sorted(interface.flags())))
    print(f"Wrote {folder}")


if __name__ == "__main__":
    main()
