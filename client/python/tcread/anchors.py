"""Remembers the newest verified version of each stream, which is how a rollback is noticed."""

import sqlite3
from typing import NamedTuple


class Anchor(NamedTuple):
    version: int
    manifest_hash: bytes
    definition_number: int
    definition_hash: bytes


class Anchors:
    """In an SQLite file, so that neither a crash nor a second process can move one back."""

    def __init__(self, path: str) -> None:
        self._db = sqlite3.connect(path, isolation_level=None)
        self._db.execute("""CREATE TABLE IF NOT EXISTS anchors (
            stream BLOB PRIMARY KEY, version INTEGER, manifest_hash BLOB,
            definition_number INTEGER, definition_hash BLOB)""")

    def get(self, stream: bytes) -> Anchor | None:
        row = self._db.execute("SELECT * FROM anchors WHERE stream = ?", (stream,)).fetchone()
        return Anchor(*row[1:]) if row else None

    def advance(self, stream: bytes, anchor: Anchor) -> None:
        self._db.execute("""REPLACE INTO anchors SELECT ?, ?, ?, ?, ?
            WHERE NOT EXISTS (SELECT 1 FROM anchors WHERE stream = ? AND version >= ?)""",
                         (stream, *anchor, stream, anchor.version))

    def close(self) -> None:
        self._db.close()
