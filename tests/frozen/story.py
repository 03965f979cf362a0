"""What freeze.py's stories share: people, synthetic readings, and a model of what was written."""

import random
import shutil

import release
import harness

MARCH = harness.seconds_of("2024-03-28")  # three days before the clocks go forward
HOUR, DAY = 3600, 86400
DRAW = random.Random(1)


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

    def copy_identity(self, user, name):
        """A new home with nothing else."""
        copy = harness.User(self.path / "homes" / name, self.server, init=False)
        copy.home.mkdir()
        shutil.copy(user.home / "identity", copy.home)
        return copy

    def lock(self, user, name):
        self.copy_identity(user, name).run(
            "passphrase", env={"TIMECRYPT_NEW_PASSPHRASE": release.PASSPHRASE})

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
