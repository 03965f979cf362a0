"""How a rotation and a removal from a group grow with ten times the streams or the owners.

The data is synthetic, one point for each stream. Each size has its own server, and the times are of
whole commands.
"""

import os
import subprocess
import time
from dataclasses import dataclass

from rig import Figure, Rig, Server

STREAMS = (10_000, 100_000)
OWNERS = (100, 1000)
NOT_PERMITTED = 3


@dataclass
class Person:
    rig: Rig
    server: Server
    home: str
    seconds: float = 0  # that the last command took

    def run(self, *arguments: str, text: str = "", code: int = 0) -> str:
        settings = {"TIMECRYPT_HOME": self.home, "TIMECRYPT_SERVER": self.server.address}
        began = time.perf_counter()
        done = subprocess.run([self.rig.program("client/cli/timecrypt"), *arguments], input=text,
                              env=os.environ | settings, capture_output=True, text=True,
                              check=False)
        self.seconds = time.perf_counter() - began
        if done.returncode != code:
            raise RuntimeError(f"{' '.join(arguments)} gave {done.returncode}: {done.stderr}")
        return done.stdout.strip()

    def count(self, pattern: str) -> int:
        rows = self.run("query", pattern, "--combine", "--stats", "count", "--format", "csv")
        return int(rows.rsplit(",", 1)[1])

    def write(self, second: int) -> float:
        self.run("import", "heart", "-", text=f"time,v\n{1_700_000_000 + second},60\n")
        return self.seconds


def require(found: int, expected: int) -> None:
    if found != expected:
        raise RuntimeError(f"a query counts {found} points, not {expected}")


def rotation(rig: Rig, streams: int) -> dict[str, float]:
    with rig.server() as server:
        owner, reader = (Person(rig, server, rig.new_home()) for _ in range(2))
        key = str(rig.directory("key") / "recovery")
        owner.run("import", "db", "-", text="".join(
            f"cpu,host=h{i} v=1 1700000000000000000\n" for i in range(streams)))
        owner.run("grant", "*", reader.run("id"))
        owner.run("recovery-key", key)
        owner.run("rotate", "--recovery-key", key)
        require(reader.count("*"), streams)
        return {"rotate": owner.seconds}


def removal(rig: Rig, owner_count: int) -> dict[str, float]:
    with rig.server() as server:
        clinic, leaver, stayer, *owners = (
            Person(rig, server, rig.new_home()) for _ in range(3 + owner_count))
        group, leavers_id = clinic.run("group", "create", "ward"), leaver.run("id")
        for member in (leavers_id, stayer.run("id")):
            clinic.run("group", "add", "ward", member)
        for owner in owners:
            owner.write(0)
            owner.run("grant", "heart", group)
        usual = sum(owner.write(1) for owner in owners)
        clinic.run("group", "remove", "ward", leavers_id)
        leaver.run("query", f"{owners[0].run('id')}/heart", code=NOT_PERMITTED)
        rekeying = sum(owner.write(2) for owner in owners)
        require(stayer.count("*/heart"), 3 * owner_count)
        return {"group_remove": clinic.seconds, "owners_usual_writes": usual,
                "owners_next_writes": rekeying, "member_query": stayer.seconds}


def run(rig: Rig) -> list[Figure]:
    figures = []
    for measure, sizes, unit in ((rotation, STREAMS, "streams"), (removal, OWNERS, "owners")):
        counts = [max(2, round(size * rig.scale)) for size in sizes]
        small, large = (measure(rig, count) for count in counts)
        figures += [Figure(f"{name}_ratio", large[name] / small[name],
                           f"{small[name]:.3f} s for {counts[0]} {unit}, "
                           f"and {large[name]:.3f} s for {counts[1]}") for name in small]
    return figures
