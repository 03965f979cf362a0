"""What each release stored opens, whole, in this one; and a later one's files are refused."""

import re
import statistics
import subprocess

import release
import cluster
import harness
import rig
import stored
from harness import FAILURE, NOT_PERMITTED, NOT_VERIFIED, seconds_of
from stored import STATS, columns_of

GRANTED = ("2024-03-30T00:00:00+01:00", "2024-04-05T00:00:00+02:00")


class ReleaseTests(stored.StoredData):
    def test_the_server_marks_the_directory_so_that_earlier_releases_keep_away(self):
        self.assertEqual((self.server.data / "FORMAT").read_text(), "timecrypt data 2\n")

    def test_the_owner_reads_every_value(self):
        self.assertEqual(self.user.streams(), ["again", "db.room", "decayed", "ed25519", "heart",
                                               "lms", "sensor", "wide"])
        for name in ("again", "ed25519", "heart", "lms", "wide"):
            self.check_stream(self.user, name, self.old.expected(name))
        for scheme in ("ed25519", "lms"):
            self.assertIn(f"signed with {scheme}", self.user.run("audit", scheme).stdout)
        self.check_buckets(self.user.query("decayed", "--every", "1d", "--stats", ",".join(STATS)),
                           self.old.expected("decayed"))
        self.assertEqual(self.old.user("locked").query(
            "again", env={"TIMECRYPT_PASSPHRASE": release.PASSPHRASE}), self.user.query("again"))

    def test_digests_keep_their_sums(self):
        times, values = zip(*columns_of(self.old.expected("heart"))["bpm"])
        year = ("heart", "--column", "bpm", "--from", "2024-01-01", "--to", "2025-01-01")
        row, = self.user.query(*year, "--stats", "slope")
        self.assertAlmostEqual(float(row["slope"]) / statistics.linear_regression(
            times, list(map(float, values))).slope, 1)
        bins = self.user.query(*year, "--histogram")
        for each in bins:
            low, high = float(each["low"] or "-inf"), float(each["high"] or "inf")
            self.assertEqual(int(each["count"]), sum(low <= value < high for value in values))
        self.assertEqual(len(bins), 15)

    def test_each_grant_opens_what_it_did(self):
        heart = self.old.expected("heart")
        start, end = map(seconds_of, GRANTED)
        self.check_stream(self.old.user("range"), "ann/heart",
                          [row for row in heart if start <= seconds_of(row["time"]) < end])
        self.check_buckets(self.old.user("daily").query(
            "ann/heart", "--every", "1d", "--stats", "count,sum,mean"), heart)
        self.old.user("range").run("query", "ann/heart", "--from", "2024-03-29", code=NOT_PERMITTED)
        self.old.user("daily").run("export", "ann/heart", code=NOT_PERMITTED)
        self.old.user("revoked").run("query", "ann/heart", code=NOT_PERMITTED)

    def test_old_streams_take_new_writes(self):
        heart = self.old.expected("heart")
        heart[5]["bpm"] = "99.5"
        heart.append({"time": "2024-04-09T00:00:00Z", "bpm": "70.0"})
        self.old.user("writer").load("ann/heart", "time,bpm\n" + "".join(
            f"{row['time']},{row['bpm']}\n" for row in (heart[5], heart[-1])))
        self.user.run("revoke", "heart", "writer")
        self.check_stream(self.user, "heart", heart)
        self.check_buckets(self.old.user("daily").query("ann/heart", "--every", "1d"), heart)

    def test_the_gateway_keeps_its_token_and_delivers_its_spool(self):
        expected = self.old.expected("db.room")
        self.check_stream(self.user, "db.room", expected[:-1])
        gateway = rig.Gateway(self.user, token=None)
        self.addCleanup(gateway.stop)
        self.assertEqual(gateway.token, self.old.facts["token"])
        harness.wait_until(lambda: len(self.user.export("db.room")) == len(expected), "the spool")
        self.check_stream(self.user, "db.room", expected)

    def test_frames_are_relayed(self):
        self.old.user("relay").run("relay", self.old.path / "frames")
        self.check_stream(self.user, "sensor", self.old.expected("sensor"))
        self.assertIn("2 windows signed with lms", self.user.run("audit", "sensor").stdout)

    def test_all_of_it_holds_after_an_upgrade(self):
        is_format_1 = self.folder.name == "0.1.0"
        self.assertEqual("run timecrypt upgrade" in self.user.run("grants", "sensor").stderr,
                         is_format_1)
        self.assertEqual(self.user.run("upgrade", "*").stdout.count("upgraded to format 2"),
                         8 if is_format_1 else 0)
        self.test_the_owner_reads_every_value()
        self.test_digests_keep_their_sums()
        self.test_each_grant_opens_what_it_did()
        self.test_frames_are_relayed()
        self.test_old_streams_take_new_writes()
        self.test_a_cohort_goes_on()

    def test_a_cohort_goes_on(self):
        study, expected = self.old.facts["cohort"], self.old.expected("cohort")
        self.check_buckets(self.user.rows("cohort", "query", study, "--to", "2024-03-30"), expected,
                           whole=False)
        for name in ("bob", "cy", "dee"):
            self.old.user(name).run("cohort", "publish", study, "--moved", "--until", "2024-03-31")
        self.check_buckets(self.user.rows("cohort", "query", study), expected)

    def test_a_backup_restores_and_the_home_knows_that_it_is_older(self):
        subprocess.run([harness.SERVER, "restore", self.old.path / "backups", "--data",
                        self.directory / "restored" / "data"], check=True, capture_output=True)
        server = harness.Server(self.directory / "restored")
        self.addCleanup(server.stop)
        ann = self.old.user("ann", server)
        ann.run("query", "heart", code=NOT_VERIFIED)
        ann.run("recover", "heart")
        self.check_stream(ann, "heart", self.old.expected("backup"))
        self.assertEqual(harness.cells(ann.rows("grants", "heart"), "reader"),
                         ["range", "daily", "writer"])

    def test_a_cluster_starts_from_its_disk_and_etcd(self):
        nodes = cluster.Cluster(self.directory)
        self.addCleanup(nodes.stop)
        pairs = map(str.split, (self.old.path / "cluster" / "etcd").read_text().splitlines())
        release.call_etcd(nodes.etcd, "txn", {
            "success": [{"request_put": {"key": key, "value": value}} for key, value in pairs]})
        nodes.add_storage(self.old.path / "cluster")
        nodes.add_frontend()
        nodes.wait_until_healthy()
        self.check_stream(self.old.user("clustered", nodes), "clustered",
                          self.old.expected("clustered"))

    def test_a_newer_format_is_refused_and_left_alone(self):
        def serve():
            return subprocess.run(
                [harness.SERVER, "--data", self.old.path / "cluster" / "data", "--listen",
                 "127.0.0.1:0"], capture_output=True, encoding="utf-8", timeout=harness.TIMEOUT_S)

        def client(*arguments, who="ann"):
            return lambda: self.old.user(who).run(*arguments, code=None,
                                                  env={"TIMECRYPT_GATEWAY_TOKEN": ""})

        gateway = client("gateway", "--listen", "127.0.0.1:0")
        for receipt in self.user.home.glob("spool/*.receipt"):  # which a later format would lack
            receipt.unlink()
        for pattern, attempt in [
                ("cluster/data/FORMAT", serve),
                ("homes/ann/identity", client("streams")),
                ("homes/ann/seen" + ("" if self.folder.name == "0.1.0" else "2"),
                 client("streams")),
                ("homes/ann/contacts", client("streams")),
                ("homes/ann/definitions/*", client("revoke", "heart", "daily")),
                ("homes/ann/gateway-token", gateway),
                ("homes/ann/spool/*.spool", gateway),
                ("homes/bob/cohorts/*/state", client("cohort", "list", who="bob"))]:
            with self.subTest(pattern):
                before = {path: path.read_bytes() for path in self.old.path.glob(pattern)}
                newer = {path: re.sub(rb" \d\n", b" 9\n", old, count=1)
                         if old.startswith(b"timecrypt ") else b"\x09" + old[1:]
                         for path, old in before.items()}
                self.assertTrue(newer)
                for path, content in newer.items():
                    path.write_bytes(content)
                done = attempt()
                after = {path: path.read_bytes() for path in before}
                for path, content in before.items():
                    path.write_bytes(content)
                self.assertIn("has format 9, which needs a newer release", done.stderr)
                self.assertEqual((done.returncode, after), (FAILURE, newer))


globals().update(stored.test_cases(ReleaseTests, release.every()))

if __name__ == "__main__":
    harness.main()
