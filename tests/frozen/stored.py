"""Compares what a release stored, as this one reads it, with the values that were written."""

import bisect
import fractions
import statistics

import release
import harness
from harness import seconds_of

STATS = {"count": len, "min": min, "max": max, "first": lambda values: values[0],
         "last": lambda values: values[-1], "sum": sum, "mean": statistics.mean,
         "variance_pop": statistics.pvariance}


def points_of(rows):
    """Each value with its time and column. Its text tells an integer from a double."""
    return sorted((seconds_of(row["time"]), column, int(text) if text.lstrip("-").isdigit()
                   else float(text).hex())
                  for row in rows for column, text in row.items() if column != "time" and text)


def columns_of(rows):
    found = {}
    for row in rows:
        for column, text in row.items():
            if column != "time" and text:
                found.setdefault(column, []).append((seconds_of(row["time"]),
                                                     fractions.Fraction(text)))
    return found


class StoredData:
    """A subclass for each release sets `folder`."""

    def first_server(self):
        self.old = release.Copy(self, self.folder)
        return self.old.server

    def new_user(self):
        return self.old.user("ann")

    def check_buckets(self, rows, expected, whole=True):
        """Compares each cell, and with `whole` requires that the buckets hold all the points."""
        columns, counted = columns_of(expected), 0
        self.assertTrue(rows)
        for row in rows:
            points = columns[row["column"]]
            start, end = (bisect.bisect_left(points, (seconds_of(row[key]),))
                          for key in ("start", "end"))
            values = [value for _, value in points[start:end]]
            counted += len(values)
            self.assertEqual(int(row["count"]), len(values), row)
            for stat in STATS.keys() & row.keys() if values else []:
                exact = STATS[stat](values)
                self.assertLessEqual(abs(fractions.Fraction(row[stat]) - exact),
                                     abs(exact) / 10**12, (stat, row))
        if whole:
            asked = {row["column"] for row in rows}
            self.assertEqual(counted, sum(len(columns[name]) for name in asked))

    def check_stream(self, user, name, expected):
        """Points come from chunks, days and months from views, and sums alone from the index."""
        self.assertTrue(expected)
        self.assert_same_list(points_of(user.export(name)), points_of(expected))
        for every, stats in [("1d", ",".join(STATS)), ("1mo", "count,min"), ("3d", "count,sum")]:
            self.check_buckets(user.query(name, "--every", every, "--stats", stats), expected)


def test_cases(tests, releases):
    """A TestCase with the `tests` for each of the releases, by name."""
    assert releases
    titles = {"Release_" + each.name.replace(".", "_"): each for each in releases}
    return {title: type(title, (tests, harness.TestCase), {"folder": each})
            for title, each in titles.items()}
