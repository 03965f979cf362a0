"""Ways to damage a file, and to see what a server makes of it."""

import subprocess

from prometheus_client.parser import text_string_to_metric_families

import harness

METRICS = ["--metrics", "127.0.0.1:0"]
KINDS = ("flipped", "cut", "zeroed", "removed")


def damage(path, kind, rng):
    """Changes the file in place, so that a process that has it open sees that too."""
    size = path.stat().st_size
    if kind == "removed":
        path.unlink()
    elif size > 0:
        with path.open("r+b") as file:
            at = rng.randrange(size)
            if kind == "cut":
                file.truncate(at)
            elif kind == "zeroed":
                file.write(bytes(size))
            else:
                flip(path, at)


def flip(path, at):
    with path.open("r+b") as file:
        file.seek(at)
        byte = file.read(1)[0]
        file.seek(at)
        file.write(bytes([byte ^ 0x10]))


def flip_in_largest_table(data):
    table = max(data.glob("*.sst"), key=lambda path: path.stat().st_size)
    flip(table, table.stat().st_size // 4)


def metric(server, name, **labels):
    families = text_string_to_metric_families(server.fetch("/metrics")[1])
    value, = (sample.value for family in families for sample in family.samples
              if (sample.name, sample.labels) == (f"timecrypt_{name}", labels))
    return value


def operate(*args, code=0):
    """Runs timecryptd to its end, and returns all that it has printed."""
    done = subprocess.run([harness.SERVER, *map(str, args)], stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, encoding="utf-8", timeout=harness.TIMEOUT_S)
    if done.returncode != code:
        raise AssertionError(f"timecryptd exited with {done.returncode}:\n{done.stdout}")
    return done.stdout
