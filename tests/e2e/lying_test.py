"""Whatever the command, a server's lie is exit 4, and nothing of the answer is printed."""

import harness

MEAN = ("query", "s", "--stats", "mean", "--from", "2021-01-02")
MAX = ("query", "s", "--stats", "max", "--from", "2021-01-01T00:30:00Z", "--to", "2021-01-04")
EXPORT = ("export", "s")
AUDIT = ("audit", "s")
DELETE = ("delete", "s", "--from", "2021-01-01T00:10:00Z", "--to", "2021-01-01T00:20:00Z")
SUMMARY, CHUNK = 2, 3

LIES = [
    *((lie, "sum", 0, [MEAN, AUDIT])
      for lie in ("flip", "remove-tag", "add-prime", "narrow", "drop")),
    ("flip", "record", SUMMARY, [MAX, EXPORT, DELETE]),
    ("shorten", "record", CHUNK, [MAX, EXPORT, DELETE, AUDIT]),
    ("reorder", "record", 0, [MAX, EXPORT]),
    ("flip", "head", 0, [MEAN, EXPORT, ("streams",)]),
    ("end-early", "head", 0, [MEAN]),
    ("drop", "page", 0, [MEAN]),
]


class LyingTest(harness.TestCase):
    def test_every_lie_is_exit_4(self):
        points = [(1609459200 + 600 * i, i) for i in range(1000)]
        self.user.load("s", harness.csv_of(points), "--window", "1h")
        self.user.run("attest", "s")
        self.server.stop()
        for lie, kind, field, commands in LIES:
            liar = harness.Server(self.server.data.parent, args=[lie, kind, str(field)],
                                  binary=harness.built("tests/support/lying_server"))
            self.addCleanup(liar.stop)
            self.user.server = liar
            for command in commands:
                with self.subTest(lie=lie, kind=kind, command=command):
                    done = self.user.run(*command, code=harness.NOT_VERIFIED)
                    self.assertIn("verification failed", done.stderr)
                    self.assertEqual(done.stdout, "")
            liar.stop()


if __name__ == "__main__":
    harness.main()
