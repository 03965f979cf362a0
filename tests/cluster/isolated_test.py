"""Partitions, full disks, name lookups and mutual TLS.

The tests run in a user namespace. Each storage node has a tmpfs and a network namespace of its
own, joined by a veth pair to that of the tests, which routes between them and holds etcd, the
frontends and the clients.
"""

import errno
import os
import pathlib
import shutil
import socket
import subprocess
import sys
import threading

import grpc

import harness
import rig
from cluster import Cluster
from harness import UNAVAILABLE, csv_of, wait_until

HUB, HUB_NAME = "192.0.2.1", "hub.test"
ENTER = ["unshare", "--user", "--map-root-user", "--net", "--mount"]
ISOLATED = "TIMECRYPT_TEST_ISOLATED"
DISK_BYTES = 128 << 20


def run(command, wrapper=()):
    subprocess.run([*wrapper, *command.split()], check=True, timeout=harness.TIMEOUT_S)


def tls_flags(certificates, host):
    return ["--cluster-cert", certificates / f"{host}.pem",
            "--cluster-key", certificates / f"{host}.key"]


class Machine:
    """A network namespace and a disk."""

    def __init__(self, number, directory):
        self.host, self._gateway = (f"198.51.100.{4 * number + i}" for i in (2, 1))
        self._link = f"machine{number}"
        self.directory = directory / self._link
        self.disk = self.directory / "data"
        self.disk.mkdir(parents=True)
        run(f"mount -t tmpfs -o size={DISK_BYTES} tmpfs {self.disk}")
        self._holder = subprocess.Popen(["unshare", "--net", "sh", "-c", "echo; exec cat"],
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._holder.stdout.readline()
        self.wrapper = ["nsenter", "--net", "--target", str(self._holder.pid)]
        run(f"ip link add {self._link} type veth peer name eth0 netns {self._holder.pid}")
        run(f"ip address add {self._gateway}/30 dev {self._link}")
        run(f"ip link set {self._link} up")
        for command in ("link set lo up", f"address add {self.host}/30 dev eth0",
                        "link set eth0 up", f"route add default via {self._gateway}"):
            run(f"ip {command}", self.wrapper)
        self.set_forwarding(True)

    def close(self):
        self._holder.communicate(timeout=harness.TIMEOUT_S)
        run(f"umount {self.disk}")

    def set_forwarding(self, forwards):
        """Whether its packets reach the other machines."""
        pathlib.Path(f"/proc/sys/net/ipv4/conf/{self._link}/forwarding").write_text(
            str(int(forwards)))

    def set_connected(self, connected):
        """Frames for a wrong hardware address vanish, with no error for their sender."""
        for address, link, wrapper in ((self.host, self._link, ()),
                                       (self._gateway, "eth0", self.wrapper)):
            run(f"ip neighbour delete {address} dev {link}" if connected else
                f"ip neighbour replace {address} dev {link} lladdr 02:00:00:00:00:01", wrapper)

    def fill_disk(self, leaving_bytes=0):
        with (self.disk / "filler").open("wb", buffering=0) as file:
            try:
                while shutil.disk_usage(self.disk).free >= leaving_bytes:
                    file.write(bytes(1 << 20))
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise

    def give_room(self):
        (self.disk / "filler").unlink(missing_ok=True)


class IsolatedTest(rig.LoadedTestCase):
    @classmethod
    def setUpClass(cls):
        if ISOLATED not in os.environ:
            harness.skip("cannot make namespaces with a veth pair and a tmpfs here")
        run("ip link set lo up")
        run(f"ip address add {HUB}/32 dev lo")
        super().setUpClass()

    @classmethod
    def new_cluster(cls):
        cls.machines = []
        for number in range(3):
            cls.machines.append(Machine(number, cls.directory))
            cls.addClassCleanup(cls.machines[-1].close)
        cls.certificates = cls.directory / "certificates"
        cls.user.run("certs", cls.certificates, f"{HUB},{HUB_NAME}",
                     *(one.host for one in cls.machines))
        shutil.copy(cls.certificates / "ca.pem", cls.user.home)
        return Cluster(cls.directory, ["--cluster-ca", cls.certificates / "ca.pem",
                                       *tls_flags(cls.certificates, HUB)],
                       host=HUB, certificates=cls.certificates)

    @classmethod
    def populate(cls):
        for machine in cls.machines:
            cls.cluster.add_storage(machine.directory, tls_flags(cls.certificates, machine.host),
                                    wrapper=machine.wrapper, address=f"{machine.host}:7420")
        (cls.directory / "admit").write_text(cls.user.id)
        for _ in range(2):
            cls.cluster.add_frontend(
                ["--tls-cert", cls.certificates / f"{HUB}.pem", "--tls-key",
                 cls.certificates / f"{HUB}.key", "--admit", cls.directory / "admit"],
                address=f"{HUB}:0")
        cls.cluster.wait_until_healthy()

    def machine_of(self, node):
        return self.machines[self.cluster.storage.index(node)]

    def test_a_primary_cut_off_from_everything(self):
        node = self.leader()
        self.machine_of(node).set_connected(False)
        try:
            self.outlast(node, "a primary cut off from everything")
        finally:
            self.machine_of(node).set_connected(True)
        self.check()

    def test_a_primary_cut_off_from_its_peers(self):
        # It keeps its lease, and the frontends still reach it.
        node = self.leader()
        self.machine_of(node).set_forwarding(False)
        try:
            self.outlast(node, "a primary cut off from its peers")
        finally:
            self.machine_of(node).set_forwarding(True)
        self.check()

    def test_a_primary_that_the_frontends_cannot_reach(self):
        # It keeps its lease, and its peers see nothing wrong.
        node = self.leader()
        rule = f"iif lo to {self.machine_of(node).host} ipproto 6 dport 7420 blackhole"
        run(f"ip rule add {rule}")
        try:
            self.wait_for(node, primary=0, in_sync=rig.SHARDS, unreachable=True)
            self.load.advance()
        finally:
            run(f"ip rule delete {rule}")
        self.wait_for(node, unreachable=False)
        self.check()

    def test_certificates_of_a_new_authority_are_taken_up_while_it_runs(self):
        node, ours = self.cluster.storage[0], self.certificates
        host, new = self.machine_of(node).host, self.directory / "new"
        self.user.run("certs", new, host)

        def replace(contents, nodes):
            """Each must come to use the files, at whichever moments it looks at them."""
            for name, content in contents.items():
                (ours / "draft").write_bytes(content)
                (ours / "draft").replace(ours / name)
            said = "reloaded the certificates"
            counts = [each.log.count(said) for each in nodes]
            (ours / next(iter(contents))).touch()
            for each, count in zip(nodes, counts):
                wait_until(lambda: each.log.count(said) > count, "a reload")  # noqa: B023

        def names_itself_under(authority):
            pair = [(ours / f"{HUB}.{kind}").read_bytes() for kind in ("key", "pem")]
            return rig.held_shards(row, grpc.ssl_channel_credentials(authority, *pair))

        row, roots = self.row(node), (new / "ca.pem").read_bytes()
        pair = {name: (ours / name).read_bytes() for name in (f"{host}.pem", f"{host}.key")}
        replace({"ca.pem": (ours / "ca.pem").read_bytes() + roots},
                self.cluster.storage + self.cluster.frontends)
        replace({name: (new / name).read_bytes() for name in pair}, [node])
        self.assertTrue(names_itself_under(roots))
        self.load.advance()
        # etcd knows only the first authority, so this shows that the node's own calls change too.
        wait_until(lambda: "cannot read etcd" in node.log, "etcd to refuse it")
        replace(pair, [node])
        self.check()

    def test_a_silent_first_nameserver_only_delays_a_lookup(self):
        def answer():
            while (asked := second.recvfrom(512))[0]:
                query, is_ipv4 = asked[0], asked[0].endswith(b"\0\1\0\1")
                record = b"\xc0\x0c\0\1\0\1\0\0\0\0\0\4" + socket.inet_aton(HUB)
                second.sendto(query[:2] + b"\x81\x80\0\1\0" + bytes([is_ipv4]) + bytes(4) +
                              query[12:] + record * is_ipv4, asked[1])

        first, second = (self.enterContext(socket.socket(type=socket.SOCK_DGRAM)) for _ in range(2))
        first.bind(("127.0.0.2", 53))
        second.bind(("127.0.0.3", 53))
        server = threading.Thread(target=answer)
        server.start()
        self.addCleanup(server.join)
        self.addCleanup(first.sendto, b"", second.getsockname())
        settings = self.directory / "resolv.conf"
        settings.write_text("nameserver 127.0.0.2\nnameserver 127.0.0.3\noptions timeout:3\n")
        run(f"mount --bind {settings} /etc/resolv.conf")
        self.addCleanup(run, "umount /etc/resolv.conf")
        arguments = [str(each).replace(f"{HUB}:", f"{HUB_NAME}:") for each in self.cluster.args]
        done = subprocess.run([harness.SERVER, "status", *arguments], capture_output=True,
                              text=True, timeout=harness.TIMEOUT_S)
        self.assertIn("64 shards with 3 copies", done.stdout, done.stderr)

    def test_one_full_disk(self):
        node = self.leader()
        self.addCleanup(self.machine_of(node).give_room)
        self.machine_of(node).fill_disk()
        self.outlast(node, "a primary's disk full")
        self.wait_for_status("--strict", code=UNAVAILABLE, saying="lack a copy")
        self.assertIn("disk is full", node.log)
        self.machine_of(node).give_room()
        self.check()

    def check_full_disks(self, leaving_bytes):
        name, point = f"full.{leaving_bytes}", csv_of([(0, 1)])
        for machine in self.machines:
            self.addCleanup(machine.give_room)
            machine.fill_disk(leaving_bytes)
        self.wait_for_status(code=UNAVAILABLE, saying="64 of 64 shards refuse writes: the disks")
        # To a new stream, since a write that replaces data may use the reserve.
        self.assertIn("disks of the storage nodes are full",
                      self.user.load(name, point, code=UNAVAILABLE).stderr)
        self.assertEqual(self.user.streams(name + "*"), [])
        acknowledged = int(self.load.lines("ack")[-1].split()[1])
        self.assertGreaterEqual(self.count("load.*"), acknowledged)
        for machine in self.machines:
            machine.give_room()
        self.wait_for_status()
        self.user.load(name, point)
        self.check(outage=True)

    def test_every_disk_down_to_its_reserve(self):
        self.check_full_disks(DISK_BYTES // 12)

    def test_every_disk_full_to_the_last_byte(self):
        self.check_full_disks(0)

    def test_strangers_are_refused(self):
        ours, theirs = self.certificates, self.directory / "theirs"
        self.user.run("certs", theirs, HUB)
        row = self.row(self.cluster.storage[0])

        def showing(certificates):
            pair = [(certificates / f"{HUB}.{kind}").read_bytes() for kind in ("key", "pem")
                    ] if certificates else []
            return grpc.ssl_channel_credentials((ours / "ca.pem").read_bytes(), *pair)

        self.assertTrue(rig.held_shards(row, showing(ours)))
        for credentials in (None, showing(None), showing(theirs)):
            with self.assertRaises(grpc.RpcError) as raised:
                rig.held_shards(row, credentials)
            self.assertEqual(raised.exception.code(), grpc.StatusCode.UNAVAILABLE)

        stranger = self.cluster.add_storage(args=tls_flags(theirs, HUB), address=f"{HUB}:0")
        wait_until(lambda: "cannot join the cluster" in stranger.log, "etcd to refuse the node")
        self.assertIsNone(self.row(stranger))
        self.cluster.storage.pop().stop()

        self.assertIn("does not name", self.storage_refusal(self.directory / "unused"))
        self.assertIn("mutual TLS", self.refusal("--role", "storage", "--etcd", "127.0.0.1:1",
                                                 "--listen", f"{HUB}:0"))
        self.assertIn("TLS", self.refusal("status", "--etcd", self.cluster.etcd.address))


def isolate():
    """Runs this file again in namespaces of its own, if they are permitted."""
    os.environ["PATH"] += ":/usr/sbin:/sbin"
    trial = ("ip link add one type veth peer name two && mount -t tmpfs tmpfs /tmp && "
             "echo 1 >/proc/sys/net/ipv4/conf/one/forwarding")
    if ISOLATED not in os.environ and subprocess.run(
            ["env", *ENTER, "sh", "-c", trial]).returncode == 0:
        os.execvpe(ENTER[0], [*ENTER, sys.executable, "-B", *sys.argv],
                   {**os.environ, ISOLATED: "1"})


if __name__ == "__main__":
    isolate()
    harness.main()
