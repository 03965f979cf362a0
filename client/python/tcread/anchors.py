"""Remembers the newest verified version of each stream and key log, to notice a rollback."""

import sqlite3
from typing import NamedTuple

from .history import Place
from .key_log import KeyLog, place_of


class Anchor(NamedTuple):
    version: int
    manifest_hash: bytes
    definition_number: int
    definition_hash: bytes
    # A file from release 0.1.0 lacks the rest.
    format: int = 0
    history: bytes = b""
    lineage: bytes = b""
    relayed_count: int = 0
    relayed_end: int = 0
    relayed_hash: bytes = b""
    name_count: int = 0
    names_hash: bytes = b""
    written_version: int = 0
    leaves: int = 0
    session: bytes = b""

    def place(self) -> Place:
        leaves = self.leaves if self.session else self.version - 1
        return Place(self.version, self.manifest_hash, leaves, self.session)


class Anchors:
    """In an SQLite file, so that neither a crash nor a second process can move one back."""

    def __init__(self, path: str) -> None:
        self._db = sqlite3.connect(path, isolation_level=None)
        self._db.execute("BEGIN IMMEDIATE")
        self._db.execute("""CREATE TABLE IF NOT EXISTS anchors (
            stream BLOB PRIMARY KEY, version INTEGER, manifest_hash BLOB,
            definition_number INTEGER, definition_hash BLOB)""")
        self._db.execute("CREATE TABLE IF NOT EXISTS key_logs (place BLOB PRIMARY KEY, log BLOB)")
        present = {row[1] for row in self._db.execute("PRAGMA table_info(anchors)")}
        for name, default in Anchor._field_defaults.items():
            if name not in present:
                literal = "x''" if default == b"" else "0"
                self._db.execute(f"ALTER TABLE anchors ADD {name} DEFAULT {literal}")
        self._db.execute("COMMIT")

    def get(self, stream: bytes) -> Anchor | None:
        row = self._db.execute("SELECT * FROM anchors WHERE stream = ?", (stream,)).fetchone()
        return Anchor(*row[1:]) if row else None

    def advance(self, stream: bytes, anchor: Anchor) -> None:
        self._db.execute(f"""REPLACE INTO anchors SELECT ?{", ?" * len(anchor)}
            WHERE NOT EXISTS (SELECT 1 FROM anchors WHERE stream = ? AND version >= ?)""",
                         (stream, *anchor, stream, anchor.version))

    def key_log(self, place: bytes) -> KeyLog | None:
        row = self._db.execute("SELECT log FROM key_logs WHERE place = ?", (place,)).fetchone()
        return KeyLog(row[0]) if row else None

    def advance_log(self, log: KeyLog) -> None:
        """Keeps it if it is the first of its id, or follows the one that is kept."""
        place = place_of(log.id)
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            if not (seen := self.key_log(place)) or log.follows(seen):
                self._db.execute("REPLACE INTO key_logs VALUES (?, ?)", (place, log.data))

    def close(self) -> None:
        self._db.close()
