"""One owner in the soak test: a gateway under a synthetic load, and the checks of its answers.

Every value follows from its series and its round. The data's clock starts in the past and runs
1,800 times too fast, and the retention policy is shortened to follow it. A day expires only once
the owner and a group's member have each checked all of it.
"""

import http.client
import time

import harness
import rig
from harness import cells, wait_until

SERIES, TEAMS = 1000, 4
DAY_S, ROUNDS_PER_DAY, ROUNDS_PER_SECOND = 86400, 96, 2
ROUND_S = DAY_S // ROUNDS_PER_DAY
LIFETIME_DAYS = 10  # of a name, so a tenth are replaced each day
POINT_DAYS, VIEW_DAYS = 2, 4
SHARED = "db.*,team=0"


def value_of(series, number):
    return (series * 31 + number * number) % 1000


def labels_of(series, day):
    return {"n": f"{series}.{(day + series) // LIFETIME_DAYS}", "team": str(series % TEAMS)}


def name_of(series, day):
    return "m," + ",".join(f"{key}={value}" for key, value in labels_of(series, day).items())


def persist(user, *args, **keywords):
    """Runs a command again for as long as the service is unavailable."""
    def attempt():
        done = user.run(*args, code=(0, harness.UNAVAILABLE), **keywords)
        return done.returncode == 0 and done
    return wait_until(attempt, f"timecrypt {args[0]}")


class Owner:
    """`rounds` have been acknowledged, and `checked_days` read back whole."""

    def __init__(self, test, group, member, seconds):
        self.test, self.member, self.user = test, member, test.new_user()
        self.rounds = self.checked_days = self.queries = 0
        self.has_rotated = False
        # Far enough back that no policy is short enough to change the tables' windows.
        self._age_days = seconds * ROUNDS_PER_SECOND // ROUNDS_PER_DAY + 60
        self._start = (int(time.time()) // DAY_S - self._age_days) * DAY_S
        self.recovery_key = self.user.home.parent / "recovery"
        self.user.run("recovery-key", self.recovery_key)
        self.user.run("grant", SHARED, group, "--future", "--private")
        self.user.run("drop", "db.junk*", "--yes")
        self._set_policy()
        self.gateway = rig.Gateway(self.user)
        test.addCleanup(self.gateway.stop)
        self._began = time.monotonic()

    def _set_policy(self):
        age = (int(time.time()) - self._start) // DAY_S - self.checked_days
        points, views = f"{age + POINT_DAYS}d", f"{age + VIEW_DAYS}d"
        persist(self.user, "retention", "db.*", "--points", points, "--windows", points,
                "--views", views, "--future")

    def _request(self, method, path, body, code, **parameters):
        """Sends it again while the gateway is away, has a replaced key, or lacks the servers."""
        def attempt():
            try:
                reply = self.gateway.request(method, path, body, db="db", **parameters)
            except (OSError, http.client.HTTPException):
                return None
            if self.has_rotated and b"a rotation has replaced" in reply.body:
                return None
            self.test.assertIn(reply.code, (code, 503), reply.body)
            return reply.code == code and reply
        return wait_until(attempt, f"an answer from {path}")

    def write_round(self):
        time.sleep(max(0, self._began + self.rounds / ROUNDS_PER_SECOND - time.monotonic()))
        second, day = self._start + self.rounds * ROUND_S, self.rounds // ROUNDS_PER_DAY
        lines = [f"{name_of(series, day)} value={value_of(series, self.rounds)} {second}\n"
                 for series in range(SERIES)] + [f"junk,n={self.rounds} value=1 {second}\n"]
        self._request("POST", "/write", "".join(lines), 204, precision="s")
        self.rounds += 1

    def query_newest(self):
        """The newest acknowledged round must be there, in both of the gateway's languages."""
        time.sleep(1)
        if (number := self.rounds - 1) < 0:
            return
        second, team = self._start + number * ROUND_S, number % TEAMS
        values = [value_of(series, number) for series in range(team, SERIES, TEAMS)]
        reply = self._request("GET", "/query", None, 200, q=(
            f"SELECT count(value), sum(value) FROM m WHERE team = '{team}' "
            f"AND time >= {second}s AND time < {second + ROUND_S}s"))
        [result] = reply.json["results"]
        self.test.assertEqual(result.get("series", [{"values": [[]]}])[0]["values"][0][1:],
                              [len(values), sum(values)], result)
        reply = self._request("GET", "/api/v1/query", None, 200, time=second,
                              query=f'sum(m{{team="{team}"}})')
        self.test.assertEqual(reply.json["data"]["result"][0]["value"][1], str(sum(values)))
        self.queries += 2

    def _check_day(self, user, pattern, prefix, every):
        day, start = self.checked_days, self._start + self.checked_days * DAY_S
        numbers = range(day * ROUNDS_PER_DAY, (day + 1) * ROUNDS_PER_DAY)
        expected = []
        for series in range(0, SERIES, every):
            values = [value_of(series, number) for number in numbers]
            expected.append((f"{prefix}db.{name_of(series, day)}",
                             *map(str, (len(values), sum(values), max(values)))))
        rows = harness.rows_of(persist(
            user, "query", prefix + pattern, "--from", harness.rfc3339(start), "--to",
            harness.rfc3339(start + DAY_S), "--stats", "count,sum,max", "--format", "csv").stdout)
        found = [row for row in cells(rows, "stream", "count", "sum", "max") if row[1] != "0"]
        self.test.assert_same_list(sorted(found), sorted(expected))

    def check_and_expire_day(self):
        time.sleep(1)
        if self.rounds < (self.checked_days + 1) * ROUNDS_PER_DAY:
            return
        self._request("GET", "/query", None, 200, q="SHOW MEASUREMENTS")  # waits for the spool
        self._check_day(self.user, "db.*", "", 1)
        self._check_day(self.member, SHARED, f"{self.user.id}/", TEAMS)
        self.checked_days += 1
        self._set_policy()
        persist(self.user, "decay")
