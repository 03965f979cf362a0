"""import --follow, on a pipe that stays open."""

import signal
import subprocess
import time

import harness
from harness import cells


class FollowTest(harness.TestCase):
    def follow(self, *flags):
        self.errors = self.directory / "errors"
        with self.errors.open("w") as errors:
            self.process = subprocess.Popen(
                [harness.CLIENT, "import", "s", "-", "--follow", *flags], stdin=subprocess.PIPE,
                stdout=subprocess.PIPE, stderr=errors, env=self.user.environment(), text=True)
        self.addCleanup(self.process.communicate)
        self.addCleanup(self.process.kill)

    def send(self, text):
        self.process.stdin.write(text)
        self.process.stdin.flush()

    def lines(self):
        return self.user.run("export", "s*", "--format", "line", "--text",
                             code=(0, 3)).stdout.splitlines()

    def await_lines(self, count):
        harness.wait_until(lambda: len(self.lines()) == count, f"{count} lines")
        return self.lines()

    def test_rows_are_stored_as_they_come_with_the_times_of_their_arrival(self):
        self.follow()
        began = time.time_ns()
        self.send("m v=1\nm v=2\nm v=")
        self.await_lines(2)
        middle = time.time_ns()
        self.send("3\n")
        times = [int(line.split()[-1]) for line in self.await_lines(3)]
        self.assertTrue(began < times[0] < times[1] < middle < times[2] < time.time_ns(), times)
        self.user.run("delete", "s.m", "--all")
        self.send("m v=4\n")
        self.assertIn("v=4", self.await_lines(1)[0])
        self.process.send_signal(signal.SIGTERM)
        self.assertEqual(self.process.wait(harness.TIMEOUT_S), 0)
        self.assertIn("4 points added", self.process.stdout.read())

    def test_what_mqtt_clients_print(self):
        self.user.run("drop", "s,topic=noise", "--yes")
        done = self.user.load("s", "\n".join([
            "21.5", "home/living room/t 19 °C", "noise 1", "lwt Online", "{broken",
            'plug {"Time":"2024-01-14T00:00:00","E":{"Since":"2020-01-01T00:00:00","P":5}}',
            '{"energy":123456789,"timeout":30,"state":"on"}', 'home/living room/t 70 °F']),
            "--follow", "--text", "state", code=2)
        self.assertRegex(done.stderr, "(?s)input:4: 'lwt Online'.*input:5: .*input:8: .*3 cases")
        lines = self.lines()
        self.assertEqual([line.rsplit(" ", 1)[0] for line in lines], [
            "s value=21.5", 's energy=123456789i,timeout=30i,state="on"',
            r"s,topic=home/living\ room/t value=19i", "s,topic=plug E.P=5i"])
        self.assertEqual(lines[-1].split()[-1], "1705190400000000000")
        self.assertIn("value=°C", cells(self.user.rows("streams"), "units"))

    def test_csv_has_its_header_first(self):
        self.user.load("s", "date;k;v\n14.01.2024;a;1,5\n01.02.2024;b;2\n", "--follow", "--tag=k",
                       "--tz", "+01:00")
        self.assertEqual(self.lines(), ["s,k=a v=1.5 1705186800000000000",
                                        "s,k=b v=2i 1706742000000000000"])
        self.user.load("t", "a,b\n1,2\n3,4\n", "--follow")
        self.assertEqual(cells(self.user.export("t"), "a", "b"), [("1", "2"), ("3", "4")])

    def test_a_greeting_is_no_header_and_units_yield_to_the_stored_one(self):
        self.user.load("s,topic=1w/p", "time,value\n2024-01-14,1 kW\n")
        self.user.load("s", "Connected, waiting\n1w/p 900 W\n1w/p 2 kW\n", "--follow")
        self.assertEqual(cells(self.user.export("s,topic=1w/p"), "value"), ["1", "0.9", "2"])
        self.user.load("t", "Connected, waiting\na,b\n1,2\n", "--follow")
        self.assertEqual(cells(self.user.export("t"), "a", "b"), [("1", "2")])

    def test_an_outage_loses_nothing_and_does_not_hold_up_the_source(self):
        self.follow()
        self.send("m v=0\n")
        self.await_lines(1)
        self.server.kill()
        self.send("".join(f"m,k={at % 50} v={at}\n" for at in range(20000)))
        sent = time.time_ns()
        self.process.stdin.close()
        self.process.stdin = None
        harness.wait_until(lambda: "wait in memory" in self.errors.read_text(), "a warning")
        self.server.start()
        self.assertEqual(self.process.wait(harness.TIMEOUT_S), 0)
        lines = self.lines()
        self.assertEqual(len(lines), 20001)
        self.assertLess(sorted(int(line.split()[-1]) for line in lines)[10000], sent)

    def test_a_stop_during_an_outage_says_what_is_lost(self):
        self.server.kill()
        self.follow()
        self.send("m v=1\n")
        harness.wait_until(lambda: "wait in memory" in self.errors.read_text(), "a warning")
        self.process.send_signal(signal.SIGINT)
        self.assertEqual(self.process.wait(harness.TIMEOUT_S), 5)
        self.assertIn("are not stored", self.errors.read_text())


if __name__ == "__main__":
    harness.main()
