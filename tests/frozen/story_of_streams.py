"""Ann's story, which every release stores: streams that stand alone, and what surrounds them."""

import base64
import os
import struct
import subprocess

import release
import cluster
import harness
import rig
from story import DAY, DRAW, HOUR, MARCH, readings, text_of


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
        node = nodes.add_storage(story.path / "cluster", ["--replicas", "1", "--zone", "north"])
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


def write(story, scratch):
    """This ends the server."""
    write_shared_stream(story)
    subprocess.run([harness.SERVER, "backup", story.path / "backups", "--data", story.server.data],
                   check=True, capture_output=True)
    story.streams["backup"] = dict(story.streams["heart"])
    story.load("heart", readings(MARCH + 9 * DAY, MARCH + 10 * DAY))
    story.server.restart()  # so that there are table files as well as a log
    write_other_streams(story)
    write_cohort(story)
    write_device(story, scratch)
    write_cluster(story, scratch)
    story.lock(story.ann, "locked")
    write_through_gateway(story)
