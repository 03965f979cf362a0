"""The device writer as Cortex-M firmware under QEMU, through the relay to a real server."""

import fractions
import os
import pathlib
import random
import struct
import subprocess
import sys
import tempfile
import termios

sys.path.insert(0, str(pathlib.Path(__file__).absolute().parents[1] / "frozen"))
import release  # noqa: E402
import harness  # noqa: E402

EXAMPLE = harness.built("client/device/example/Makefile").parent
START, HOUR = 1_735_689_600, 3600
NO_ENTROPY = 3
COLUMNS = ["--column", "count", "--column", "temperature:2", "--column", "tiny:9"]


def readings(hours, seed=1):
    """Synthetic rows, one a minute. The last column takes any 32 bits."""
    draw = random.Random(seed)
    return [(START + hour * HOUR + minute * 60, hour * 60 + minute, draw.randint(-500, 3000),
             draw.randint(-2**31, 2**31 - 1)) for hour in hours for minute in range(60)]


def packed(rows):
    return b"".join(struct.pack("<qiii", second * 10**9, *numbers) for second, *numbers in rows)


class FirmwareTest(harness.TestCase):
    @classmethod
    def setUpClass(cls):
        sources = os.environ.get("TIMECRYPT_FIRMWARE_SOURCES")
        if not sources:
            harness.skip("set TIMECRYPT_FIRMWARE_SOURCES to what tools/firmware_sources.sh made")
        out = cls.enterClassContext(tempfile.TemporaryDirectory(dir=os.environ.get("TEST_TMPDIR")))
        subprocess.run(["make", "-s", "-j2", "-f", EXAMPLE / "Makefile", f"SOURCES={sources}",
                        f"OUT={out}"], check=True)
        cls.firmware = pathlib.Path(out, "firmware.elf")

    def provision(self, *flags):
        self.image, self.relay = self.directory / "image", self.new_user()
        device = self.user.run("provision", "s", self.image, *COLUMNS, *flags).stdout.strip()
        self.assertEqual(self.image.stat().st_mode & 0o077, 0)
        self.user.run("grant", "s", self.relay.id, "--relay")
        return device

    def start(self, *arguments, entropy="/dev/urandom"):
        process = subprocess.Popen(
            [EXAMPLE / "run.sh", self.firmware, self.image.name, entropy, *arguments],
            cwd=self.image.parent, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.enterContext(process)
        self.addCleanup(process.kill)
        return process

    def frames(self, rows, *arguments, code=0, **keywords):
        process = self.start(*arguments, **keywords)
        output, _ = process.communicate(packed(rows), harness.TIMEOUT_S)
        self.assertEqual(process.returncode, code)
        return output.decode().splitlines(keepends=True)[1:]

    def assert_holds(self, rows):
        self.assert_same_list(
            [(harness.seconds_of(row["time"]), int(row["count"]), float(row["temperature"]),
              float(row["tiny"])) for row in self.user.export("s")],
            [(second, a, b / 1e2, c / 1e9) for second, a, b, c in rows])
        # Whole windows, so this comes from the digests and summaries that the firmware made.
        found = self.user.query("s", "--from", harness.rfc3339(START), "--to", "2025-02-01",
                                "--stats", "sum,min,last")
        for column, (row, scale) in enumerate(zip(found, [1, 100, 10**9]), 1):
            numbers = [each[column] for each in rows]
            self.assertEqual(
                (fractions.Fraction(row["sum"]), float(row["min"]), float(row["last"])),
                (fractions.Fraction(sum(numbers), scale), min(numbers) / scale,
                 numbers[-1] / scale))

    def test_frames_that_are_lost_repeated_and_shuffled(self):
        self.provision()
        frames = self.frames(readings(range(50)), "1")
        self.assertEqual(len(frames), 50)
        arrived = frames[:7] + frames[9:] + frames[20:30]
        random.Random(1).shuffle(arrived)
        done = self.relay.run("relay", stdin="".join(arrived))
        self.assertIn("48 frames stored, 10 repeated, 0 held, 0 invalid", done.stderr)
        self.assert_holds([row for row in readings(range(50))
                           if (row[0] - START) // HOUR not in (7, 8)])
        self.relay.run("query", f"{self.user.id}/s", code=harness.NOT_PERMITTED)

        reader = self.new_user()
        self.user.run("grant", "s", reader.id, "--resolution", "1d", "--column", "count")
        self.relay.run("relay", self.write("late", "".join(frames[7:9])))
        self.user.run("publish", "s")
        self.assertEqual(harness.cells(reader.query(f"{self.user.id}/s", "--every", "1d"), "count"),
                         ["1440", "1440", ""])
        self.assert_holds(readings(range(50)))

    def test_without_entropy_it_sends_nothing(self):
        self.provision()
        for source in ["/dev/null", "/dev/zero"]:
            self.assertEqual(self.frames(readings([0, 1]), entropy=source, code=NO_ENTROPY), [])

    def test_signatures_pass_an_audit_across_power_cuts(self):
        for scheme in ["ed25519", "lms"]:
            with self.subTest(scheme):
                device = self.provision("--attest", scheme, "--batch", "2", "--height", "5")
                frames, rows = [], []
                for first in range(0, 12, 4):
                    # The power goes while the fifth window is open, or a coupon is being made.
                    sent = readings(range(first, first + 5), seed=first)
                    process = self.start(str(first // 4 % 2))
                    process.stdin.write(packed(sent[:-50]))
                    process.stdin.flush()
                    frames += [process.stdout.readline().decode() for _ in range(7)]
                    process.kill()
                    process.wait()
                    rows += sent[:-60]
                self.relay.run("relay", stdin="".join(reversed(frames)))
                self.assert_holds(rows)
                report = self.user.run("audit", "s").stdout
                self.assertIn(device, report)
                self.assertIn(scheme, report.lower())
                self.user.run("delete", "s", "--all")
                self.image.unlink()

    def test_the_relay_loses_no_frame_that_it_cannot_store(self):
        self.provision()
        frames = self.frames(readings(range(3)))
        damaged = frames[0][:100] + ("0" if frames[0][100] != "0" else "1") + frames[0][101:]
        done = self.relay.run("relay", code=harness.USAGE,
                              stdin=f"boot: ok\n\n{damaged}{frames[0].upper().strip()}\r\nabc")
        self.assertIn("standard input:3: it is damaged", done.stderr)
        self.assertIn("1 frames stored, 0 repeated, 0 held, 3 invalid", done.stderr)

        self.server.kill()
        done = self.relay.run("relay", stdin=frames[1], code=harness.UNAVAILABLE)
        self.server.start()
        self.assertEqual(done.stdout, frames[1])
        reader = self.new_user()
        self.user.run("grant", "s", reader.id)
        self.assertIn("provisioned again", self.user.run("revoke", "s", reader.id).stderr)
        held = self.relay.run("relay", stdin="".join(frames), code=harness.NOT_PERMITTED).stdout
        self.assertEqual(held, "".join(frames[1:]))
        self.user.run("relay", "--old-keys", stdin=held)
        self.assert_holds(readings(range(3)))

    def test_a_serial_port_passes_long_frames_as_they_come(self):
        self.provision("--attest", "lms", "--height", "5")
        text = "".join(self.frames(readings([0]))).encode()
        self.assertGreater(len(text.split()[1]), 4096)
        device, port = os.openpty()
        self.addCleanup(os.close, device)
        self.addCleanup(os.close, port)
        relay = self.enterContext(self.relay.start("relay", os.ttyname(port)))
        self.addCleanup(relay.kill)
        harness.wait_until(lambda: not termios.tcgetattr(port)[3] & termios.ICANON, "the relay")
        while text:
            text = text[os.write(device, text):]
        harness.wait_until(lambda: "180 points" in self.user.run("audit", "s", code=None).stdout,
                           "the signed window")

    def test_an_image_from_each_release_goes_on_writing_and_signing(self):
        for folder in release.every():
            old = release.Copy(self, folder)
            self.image = old.path / "device.img"
            old.user("relay").run("relay", stdin="".join(self.frames(readings([0]))))
            self.assertIn("passes: 180 points, 1 window",
                          old.user("ann").run("audit", "sensor", "--from", "2025-01-01").stdout)

    def test_provisioning_says_what_is_wrong(self):
        self.provision()
        before = self.image.read_bytes()
        self.user.load("days", "time,v\n2025-01-01,1\n", "--window", "1d")
        other = self.directory / "other"
        for arguments, code, words in [
            (["s", self.image, *COLUMNS], harness.FAILURE, "already exists"),
            (["s", other], harness.USAGE, "--column"),
            (["s", other, "--column", "tiny"], harness.USAGE, "number 1 is 'count'"),
            (["s", other, "--column", "count:10"], harness.USAGE, "9 decimals"),
            (["s", other, *COLUMNS, "--window", "2h"], harness.USAGE, "windows of 1h"),
            (["s", other, *COLUMNS, "--attest", "lms"], harness.USAGE, "not attested"),
            (["days", other, "--column", "v"], harness.USAGE, "no calendar"),
            (["new", other, *COLUMNS, "--attest", "lms", "--width", "3"], harness.USAGE, "width"),
        ]:
            self.assertIn(words, self.user.run("provision", *arguments, code=code).stderr)
        self.assertEqual((self.image.read_bytes(), other.exists()), (before, False))
        self.assertEqual(harness.cells(self.user.rows("grants", "s"), "kind"), ["write", "relay"])
        self.user.run("grant", "s", self.relay.id, code=harness.USAGE)


if __name__ == "__main__":
    harness.main()
