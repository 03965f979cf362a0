"""Holds a DuckDB database for compare/duckdb.c, and times its work.

Usage: duckdb_server.py FILE PORT

A POST to / is a query. One to /TABLE/HOSTS/COLUMNS/FIRST_MS/STEP_MS has doubles to load, by host,
column and row. The reply is doubles: the seconds that DuckDB took, and then the rows.
"""

import http.server
import importlib
import sys
import time

import numpy as np
from numpy.typing import NDArray

# Only the Python that runs this file has it.
database = importlib.import_module("duckdb").connect(sys.argv[1])


def load(path: str, body: bytes) -> NDArray[np.float64]:
    table, *numbers = path.split("/")[1:]
    hosts, columns, first_ms, step_ms = map(int, numbers)
    values = np.frombuffer(body).reshape(hosts, columns, -1)
    rows = values.shape[2]
    database.register("given", {
        "host": np.arange(hosts, dtype=np.uint8).repeat(rows),
        "t": np.tile(first_ms + step_ms * np.arange(rows), hosts),
        **{f"v{column:02}": values[:, column].ravel() for column in range(columns)}})
    began = time.perf_counter()
    database.execute(f"CREATE TABLE {table} AS SELECT * FROM given; CHECKPOINT")
    seconds = time.perf_counter() - began
    database.unregister("given")
    return np.array([seconds])


def ask(text: str) -> NDArray[np.float64]:
    began = time.perf_counter()
    columns = database.execute(text).fetchnumpy()
    seconds = time.perf_counter() - began
    return np.append(seconds, np.column_stack(list(columns.values())))


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.reply(database.execute("SELECT version()").fetchone()[0].encode())

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.reply((ask(body.decode()) if self.path == "/" else load(self.path, body)).tobytes())

    def reply(self, body: bytes) -> None:
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


http.server.HTTPServer(("127.0.0.1", int(sys.argv[2])), Handler).serve_forever()
