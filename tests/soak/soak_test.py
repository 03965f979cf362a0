"""Runs a cluster and two gateways under load, queries, rules, rotations and faults.

Nothing that was acknowledged may be lost, and memory and disk must level off. One storage node, one
frontend and one gateway are never restarted, so that a leak in them would add up.

TIMECRYPT_TEST_MINUTES  for how long
"""

import collections
import concurrent.futures
import os
import pathlib
import random
import re
import shutil
import sys
import threading
import time

import cluster
import harness
from owner import SERIES, Owner, persist

SECONDS = 60 * int(os.environ["TIMECRYPT_TEST_MINUTES"])
# Until then the first names have not expired, and the caches and write buffers are still filling.
LEVELS_OFF_S = 45 * 60
# The last third of a run may use this much more than the second. Steady growth would give 1.5.
GROWTH = 1.2


def resident_mb(process):
    status = pathlib.Path(f"/proc/{process.process.pid}/status").read_text()
    return int(re.search(r"VmRSS:\s*(\d+)", status)[1]) / 1000


def disk_mb(directory):
    total = 0
    for folder, _, names in os.walk(directory):
        for name in names:
            try:
                total += os.stat(os.path.join(folder, name)).st_size
            except FileNotFoundError:  # removed meanwhile
                continue
    return total / 1e6


class SoakTest(cluster.ClusterTestCase):
    def setUp(self):
        super().setUp()
        self.draw, self.ended = random.Random(1), threading.Event()
        self.events, self.samples = collections.Counter(), collections.defaultdict(list)
        self.group = self.user.run("group", "create", "team").stdout.strip()
        member, self.visitor = self.new_user(), self.new_user()
        self.user.run("group", "add", "team", member.id)
        self.steady, self.troubled = (Owner(self, self.group, member, SECONDS) for _ in range(2))

    def outage(self):
        time.sleep(self.draw.uniform(1, 15))

    def kill_storage_node(self):
        node = self.draw.choice(self.cluster.storage[1:])
        node.kill()
        self.outage()
        node.start()

    def kill_two_storage_nodes(self):
        for node in self.cluster.storage[1:]:
            node.kill()
        self.outage()
        for node in self.cluster.storage[1:]:
            node.start()

    def replace_disk(self):
        node = self.cluster.storage[2]
        node.kill()
        shutil.rmtree(node.data)
        node.start()

    def freeze_node(self):
        node = self.draw.choice(self.cluster.storage + self.cluster.frontends)
        node.freeze()
        self.outage()
        node.thaw()

    def kill_frontend(self):
        self.cluster.frontends[1].restart()

    def kill_etcd(self):
        self.cluster.etcd.kill()
        self.outage()
        self.cluster.etcd.start()

    def kill_gateway(self):
        self.troubled.gateway.kill()
        self.troubled.gateway.start()

    def rotate_owner(self):
        """The gateway goes on under the old key for a while, and so fills its spool."""
        self.troubled.has_rotated = True
        with self.rotating:
            persist(self.troubled.user, "rotate", "--recovery-key", self.troubled.recovery_key)
        self.outage()
        self.kill_gateway()

    def change_group(self):
        persist(self.user, "group", "add", "team", self.visitor.id)
        self.assertIn(self.steady.user.id, persist(self.visitor, "streams").stdout)
        persist(self.user, "group", "remove", "team", self.visitor.id)
        harness.wait_until(lambda: self.steady.user.id not in
                           persist(self.visitor, "streams").stdout, "the removal to hold")

    def cause_events(self):
        """Each kind once, in a new order."""
        kinds = [self.kill_storage_node, self.kill_two_storage_nodes, self.replace_disk,
                 self.freeze_node, self.kill_frontend, self.kill_etcd, self.kill_gateway,
                 self.rotate_owner, self.change_group]
        for kind in self.draw.sample(kinds, len(kinds)):
            if self.ended.wait(15):
                return
            print(time.strftime("%T"), kind.__name__, file=sys.stderr)
            kind()
            self.cluster.wait_until_healthy()
            self.events[kind.__name__] += 1

    def sample(self):
        node = self.cluster.storage[0]
        for name, size in [("storage node's memory", resident_mb(node)),
                           ("frontend's memory", resident_mb(self.cluster.frontends[0])),
                           ("gateway's memory", resident_mb(self.steady.gateway)),
                           ("storage node's disk", disk_mb(node.data)),
                           ("home's disk", disk_mb(self.steady.user.home))]:
            self.samples[name].append(size)
        time.sleep(2)

    def repeat(self, step):
        try:
            while not self.ended.is_set():
                step()
        finally:
            self.ended.set()

    def peaks(self, name, parts):
        sizes = self.samples[name]
        return [max(sizes[len(sizes) * part // parts:len(sizes) * (part + 1) // parts])
                for part in range(parts)]

    def report(self):
        for owner in (self.steady, self.troubled):
            print(f"{owner.rounds * SERIES} points, {owner.checked_days} days checked, "
                  f"{owner.queries} queries", file=sys.stderr)
        print(dict(self.events), "\nThe most MB in each twelfth of the run:", file=sys.stderr)
        for name in self.samples:
            print(f"{name:22}", *(f"{size:6.1f}" for size in self.peaks(name, 12)), file=sys.stderr)

    def test_nothing_is_lost_and_sizes_level_off(self):
        def check_troubled():
            with self.rotating:  # during which its streams refuse a new policy
                self.troubled.check_and_expire_day()
            time.sleep(0.1)

        self.rotating = threading.Lock()
        steps = [self.cause_events, self.sample, self.steady.check_and_expire_day, check_troubled]
        for owner in (self.steady, self.troubled):
            steps += [owner.write_round, owner.query_newest]
        with concurrent.futures.ThreadPoolExecutor(len(steps)) as pool:
            running = [pool.submit(self.repeat, step) for step in steps]
            self.ended.wait(SECONDS)
            self.ended.set()
        for step, each in zip(steps, running):
            with self.subTest(step.__name__):
                each.result()
        self.report()

        for owner in (self.steady, self.troubled):
            self.assertGreater(owner.checked_days, 0)
            owner.query_newest()
            owner.gateway.stop()
        self.assertIn("equal copies, 192 in all", self.cluster.operate("verify").stdout)
        if SECONDS < LEVELS_OFF_S:
            print("NOTICE: too short to tell whether sizes level off", file=sys.stderr)
            return
        for name in self.samples:
            with self.subTest(name):
                _, second, last = self.peaks(name, 3)
                self.assertLessEqual(last, GROWTH * second)


if __name__ == "__main__":
    harness.main()
