"""Eve's story, which releases store since 0.2.0: tables, rules, groups, a rotation and a model.

Her streams' expected values are under names that start with "eve.".
"""

import grpc

import harness
import rig
from proxy import Proxy
from story import DAY, DRAW, HOUR, MARCH, readings, text_of

SERIES = 24
FORMAT_1 = {"TIMECRYPT_STREAM_FORMAT": "1"}
FAR_FUTURE = "2200-01-01"


class CommitCounter(Proxy):
    """Refuses commits once it has passed on `most`."""

    def __init__(self, address, most=None):
        super().__init__(address)
        self.commits, self._most = 0, most

    def answer(self, name, requests, forward, context):
        if name == "Commit":
            if self.commits == self._most:
                context.abort(grpc.StatusCode.UNIMPLEMENTED, "cut off")
            self.commits += 1
        return forward(requests)


def series_name(number):
    return f"m,n={number},team={'ab'[number % 2]}"


def load(story, user, name, rows, *flags, **keywords):
    user.load(name, text_of(rows), *flags, **keywords)
    story.note("eve." + name.removeprefix("eve/"), rows)


def send_rounds(story, gateway, seconds):
    """A request for each round, so that the open windows have both blocks and segments."""
    for second in seconds:
        values = [DRAW.randrange(1000) / 4 + 0.125 for _ in range(SERIES)]
        gateway.write("".join(f"{series_name(number)} v={value} {second}\n"
                              for number, value in enumerate(values)), precision="s")
        for number, value in enumerate(values):
            story.note(f"eve.db.{series_name(number)}", {second: {"v": value}})


def write_people(story, eve):
    people = {name: story.person(name) for name in ("nurse", "former", "study", "phone")}
    for name, person in people.items():
        eve.run("contact", "add", name, person.id)
        person.run("contact", "add", "eve", eve.id)
    eve.run("recovery-key", story.path / "recovery-key")
    eve.run("contact", "add", "ward", eve.run("group", "create", "ward").stdout.strip())
    for name in ("nurse", "former"):
        eve.run("group", "add", "ward", name)
    stranger = story.person("stranger")
    stranger.load("advert", text_of({MARCH: {"v": 1}}))
    stranger.run("grant", "advert", eve.id)
    eve.run("decline", stranger.id)
    return people


def write_single_streams(story, eve, phone):
    """Text, a format that was upgraded, a column that was deleted, and the newer kinds of grant."""
    load(story, eve, "upgraded", readings(MARCH, MARCH + DAY), "--window", "1d", env=FORMAT_1)
    eve.run("grant", "upgraded", "study")
    eve.run("upgrade", "upgraded")
    load(story, eve, "upgraded", readings(MARCH + DAY, MARCH + 2 * DAY))

    load(story, eve, "sleep", readings(MARCH, MARCH + 2 * DAY), "--window", "1d")
    eve.run("grant", "sleep", "study", "--private", "--expires", FAR_FUTURE)
    eve.run("grant", "sleep", "phone", "--write", "--from", harness.rfc3339(MARCH + 2 * DAY))
    load(story, phone, "eve/sleep", readings(MARCH + 2 * DAY, MARCH + 3 * DAY))
    eve.run("delete", "sleep", "--column", "noise")
    for row in story.streams["eve.sleep"].values():
        del row["noise"]

    load(story, eve, "log", {MARCH + HOUR * i: {"state": state} for i, state in enumerate(
        ["open", "geöffnet", "shut " * 50 + "again"])}, "--text", "state")
    eve.run("rename", "log", "door")
    story.streams["eve.door"] = story.streams.pop("eve.log")


def write_tables(story, eve):
    """Two tables, of which the group reads one, across a change of members and a rotation."""
    eve.run("grant", "db.*,team=a", "ward", "--future", "--private")
    eve.run("retention", "db.*", "--views", "200y", "--future")
    eve.run("grant", "later*", "study", "--future", "--from", "2024-04-01", "--resolution", "1d",
            "--column", "v", "--expires", FAR_FUTURE)
    eve.run("drop", "db.junk*", "--yes")
    gateway = rig.Gateway(eve)
    send_rounds(story, gateway, range(MARCH + 22 * HOUR, MARCH + 25 * HOUR, 300))
    eve.run("group", "remove", "ward", "former")
    gateway.stop()
    story.copy_identity(eve, "stolen")
    eve.run("rotate", "--recovery-key", story.path / "recovery-key")
    gateway.start()
    send_rounds(story, gateway, range(MARCH + 47 * HOUR, MARCH + 48 * HOUR + 600, 60))
    gateway.stop()

    eve.run("rename", f"db.{series_name(1)}", "db.renamed")
    story.streams["eve.db.renamed"] = story.streams.pop(f"eve.db.{series_name(1)}")
    eve.run("delete", f"db.{series_name(3)}", "--all")
    del story.streams[f"eve.db.{series_name(3)}"]


def write_packed_history(story, owner, reader):
    """Format 1 has a leaf for each commit. The reader's anchor and checkpoint are in a pack."""
    rows = story.streams["study.first"] = {MARCH + 60 * i: {"v": i} for i in range(70)}
    for second, row in rows.items():
        owner.load("first", text_of({second: row}), "--window", "1d", env=FORMAT_1)
        if second == MARCH:
            owner.run("grant", "first", reader.id)
            reader.run("contact", "add", "study", owner.id)
            story.facts["checkpoint"] = reader.run("checkpoint", "study/first").stdout.strip()


def write_spool(story, user):
    """A boolean, a text and a unit, of which the newest wait in the spool."""
    user.load("db.lamp", "time,power\n2024-03-28T00:00:00Z,1.5\n", "--unit", "power=W")
    gateway = rig.Gateway(user)
    gateway.write(f'lamp on=true,mode="warm" {MARCH}', precision="s")
    story.server.stop()
    gateway.write(f'lamp on=false,mode="cold" {MARCH + 60}', precision="s")
    gateway.kill()
    story.server.start()


def move_out(story, eve, number, most=None):
    """Gives the number of commits that reached the server."""
    counter = CommitCounter(story.server.address, most)
    try:
        eve.run("id", f"db.{series_name(number)}", env={"TIMECRYPT_SERVER": counter.address},
                code=0 if most is None else (harness.FAILURE, harness.UNAVAILABLE))
    finally:
        counter.stop()
    return counter.commits


def write(story):
    eve = story.person("eve")
    people = write_people(story, eve)
    write_single_streams(story, eve, people["phone"])
    write_tables(story, eve)
    eve.run("model", "add", "activity", harness.built("tools/activity.onnx"))
    eve.run("model", "share", "activity", "ward")
    story.facts["reader's token"] = eve.run("gateway-token", "create", "reader", "--read",
                                            "db.renamed").stdout.strip()
    eve.run("dump", "*", story.path / "eve.dump")
    story.lock(eve, "eve-locked")
    # One move is whole, and one is left halfway for a later release to finish.
    move_out(story, eve, 7, move_out(story, eve, 5) // 2)
    write_packed_history(story, people["study"], people["nurse"])
    write_spool(story, people["phone"])
