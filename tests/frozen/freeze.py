"""Adds this release to releases/: its interface, and synthetic data in every stored format.

`./dev freeze` runs it. The expected values come from the stories, and never from the product.
"""

import json
import pathlib
import re
import shutil
import socket
import tempfile

import interface
import names
import release
import harness
import story_of_streams
import story_of_tables
from story import Story, text_of

# Logs, locks and sockets hold no data, and can name the machine.
CLUTTER = r"log|LOCK|LOG.*|OPTIONS.*|private|gateway\w+"


def write_stored(path, scratch):
    story = Story(path)
    try:
        story_of_tables.write(story)
        story_of_streams.write(story, scratch)
    finally:
        story.server.kill()
    (path / "expected").mkdir()
    for name, rows in story.streams.items():
        (path / "expected" / f"{name}.csv").write_text(text_of(rows))
    (path / "facts.json").write_text(json.dumps(story.facts, indent=1) + "\n")


def is_clutter(_, entries):
    return [name for name in entries if re.fullmatch(CLUTTER, name)]


def main():
    socket.sethostname("localhost")  # RocksDB's table files record it
    version = interface.output_of(harness.SERVER, "--version").split()[1]
    folder = release.RELEASES / version
    if folder.exists():
        raise SystemExit(f"{version} is already frozen; raise TC_VERSION first")
    with tempfile.TemporaryDirectory() as name:
        scratch = pathlib.Path(name)
        write_stored(scratch / "stored", scratch)
        shutil.copytree(scratch / "stored", folder / "stored", ignore=is_clutter)
    (folder / "libtimecrypt.abi").write_text(interface.abi_of(interface.HEADER.read_text()))
    shutil.copy(interface.PROTO, folder / "timecrypt.proto.txt")
    for name, lines in [("flags.txt", interface.flags()), ("names.txt", names.every())]:
        (folder / name).write_text("".join(f"{line}\n" for line in sorted(lines)))
    print(f"Wrote {folder}")


if __name__ == "__main__":
    main()
