"""Synthetic data, and the queries whose replies must be a real InfluxDB's."""

import random

START_S = 1711670400  # 2024-03-29T00:00:00Z; Europe's clocks go forward two days later
HOUR_S = 3600
STATES = ["off", "on", 'a \\"long\\"\none, x=1 \\\\', "", "", "", ""]


def lines():
    """Line protocol in milliseconds. The series of cpu never share a time; those of tie do."""
    draw = random.Random(6)
    made = []
    for index, tags in enumerate(["host=a,dc=x", "host=b,dc=x", "host=c,dc=y", "host=d"]):
        counter = 0
        for step in range(index * 20, 420):
            if step // 15 % 7 == index + 1:
                continue
            counter = counter + draw.randrange(1, 900) if step % 97 else index
            fields = f"v={draw.uniform(1, 99):.6f},n={counter}i,level={draw.randrange(5)}"
            fields += f",rare={step}.5" if index < 2 and step % 11 == 0 else ""
            made.append(f"cpu,{tags} {fields} {(START_S + step * 1020 + index * 7) * 1000 + 250}")
    for step in range(6):
        made += [f"tie,h={h} v={v} {(START_S + step * 60) * 1000}"
                 for h, v in (("a", step), ("b", 7 - step), ("c", 2.5))]
        made.append(rf"°C,entity\ id=a\,b\=c value={20 + step} {(START_S + step * 900) * 1000}")
        made.append(f"autumn v={step} {(1729980000 + step * 4000) * 1000}")
    for step in range(40):
        fields = [f"n={step}i", f"up={step % 3 == 0}"][:1 + (step % 2)]
        fields += [f'state="{STATES[step * step % 7]}"'] * (step % 5 > 0)
        made.append(f"door,at={step % 2} {','.join(fields)} {(START_S + step * 600) * 1000}")
    made += [rf"disk,{tag} v=1 {(START_S + step) * 1000}" for step, tag in enumerate(
        [r"path=\\nas\share", r"descr=C:\\ Label", r"user=DOM\\,x", r"path=C:\dir"])]
    made += [f"dense v={draw.randrange(9000)} {(START_S + step) * 1000}" for step in range(9000)]
    return "\n".join(made + ["old v=1 -90500", "old v=2 -1", "old v=4 30000"])


RANGE = f"time >= {(START_S + 5000) * 1000 + 123}ms and time <= {(START_S + 100 * HOUR_S) * 1000}ms"
DOORS = f"time >= {START_S}s AND time < {START_S + 7 * HOUR_S}s"
AUTUMN = "time >= '2024-10-26T20:00:00Z' AND time < '2024-10-27T09:00:00Z'"

SHOWS = r"""
SHOW DATABASES
SHOW RETENTION POLICIES on "db"
SHOW RETENTION POLICIES on "absent"
SHOW measurements
SHOW MEASUREMENTS ON absent
SHOW MEASUREMENTS WITH MEASUREMENT =~ /(?i)C/ LIMIT 100
SHOW MEASUREMENTS WITH MEASUREMENT = cpu
SHOW MEASUREMENTS WHERE "host" = 'a'
SHOW MEASUREMENTS LIMIT 2 OFFSET 1
SHOW MEASUREMENTS OFFSET 50
SHOW FIELD KEYS FROM "autogen"."tie"
SHOW FIELD KEYS ON db FROM /^(°C|old)$/
SHOW TAG KEYS
SHOW TAG KEYS FROM "cpu" WHERE host = 'd'
SHOW TAG KEYS LIMIT 1 OFFSET 1
SHOW TAG KEYS FROM absent
SHOW TAG VALUES WITH KEY = "host"
SHOW TAG VALUES FROM "cpu" WITH KEY = "host" WHERE "dc"::tag =~ /^(x|z)$/ AND $RANGE
SHOW TAG VALUES WITH KEY IN (h, "entity id", dc)
SHOW TAG VALUES WITH KEY =~ /^h/ LIMIT 2 OFFSET 1
SHOW TAG VALUES FROM cpu WITH KEY != host
SHOW TAG VALUES FROM cpu WITH KEY !~ /dc/ WHERE dc = ''
SHOW SERIES
SHOW SERIES FROM cpu WHERE dc != 'x' LIMIT 5
SHOW SERIES LIMIT 3 OFFSET 2
SHOW TAG VALUES WITH KEY = host WHERE _name = 'cpu'
SHOW TAG KEYS WHERE _name =~ /^d/
SHOW MEASUREMENTS WHERE _name = 'cpu'
SHOW MEASUREMENTS WITH MEASUREMENT =~ /^[\w-.]+$/
SHOW TAG VALUES FROM cpu WITH KEY = host WHERE dc =~ /^*$/
SHOW TAG VALUES FROM disk WITH KEY =~ /./
CREATE DATABASE "db"
"""

RAW = r"""
SELECT "v" FROM "cpu" WHERE "host"::tag =~ /^a$/ AND $RANGE
SELECT * FROM cpu
SELECT * FROM cpu GROUP BY * LIMIT 2
SELECT * FROM cpu, "°C" GROUP BY host LIMIT 2 OFFSET 1
SELECT * FROM /^(old|autumn)$/ ORDER BY time DESC
SELECT * FROM cpu ORDER BY time DESC LIMIT 1
SELECT rare FROM cpu GROUP BY host ORDER BY time DESC LIMIT 9 OFFSET 2
SELECT *::field FROM db.autogen.cpu LIMIT 3
SELECT *::tag, v FROM db..cpu LIMIT 3
SELECT /^(v|host)$/ FROM autogen./cpu/ LIMIT 3
SELECT host FROM cpu
SELECT v::field, host::tag, absent, time FROM cpu LIMIT 3
SELECT time AS t, v, v, v AS v_1, v*2, v+n, (v), -v, n/2, n%7, v/0, n&3, n|8, n^1 FROM cpu LIMIT 4
SELECT rare + v, 1 + 2 * (v - 3) / 4 FROM cpu LIMIT 15
SELECT abs(1-v), round(v), floor(v), ceil(v), pow(v, 2), sqrt(v), ln(v), log(v, 3) FROM cpu LIMIT 4
SELECT v FROM absent
SELECT v FROM absent..cpu
SELECT v FROM other.cpu
SELECT v FROM cpu GROUP BY host SLIMIT 2 SOFFSET 1
SELECT v FROM cpu WHERE v > 95 OR (host = 'a' AND level = 0 AND n <= 9000)
SELECT v FROM cpu WHERE rare != 11.5 AND dc = 'x'
SELECT v FROM cpu WHERE v * 2 < level + 3
SELECT v FROM cpu WHERE host = 'a' OR host = 'c' AND time > '2024-04-02T20:00:00Z'
SELECT v FROM cpu WHERE time = 1711670400250ms
SELECT v FROM cpu WHERE time > 1711670400250000000 AND time <= 1711672440250000u
SELECT v FROM cpu WHERE '2024-03-29 01:00:00' > time
SELECT v FROM cpu WHERE time < '2024-03-29T03:00:00.25+02:00' - 9m
SELECT v FROM cpu WHERE time >= '2024-04-02' AND time < '2024-04-02 01:00:00' tz('Asia/Kolkata')
SELECT v FROM cpu WHERE time > now() - 1h30m
SELECT v FROM cpu WHERE time > 5s AND time < 4s
SELECT v FROM old WHERE time < now() - 52w
SELECT value FROM "°C" WHERE "entity id" = 'a,b=c' GROUP BY *
SELECT derivative(v), difference(n), elapsed(v, 1s), cumulative_sum(n) FROM cpu
SELECT non_negative_derivative(n, 1m), non_negative_difference(n) FROM cpu GROUP BY host
SELECT moving_average(v, 4) FROM cpu WHERE host = 'b'
SELECT derivative(v, 1h), elapsed(v) FROM cpu WHERE host = 'b' ORDER BY time DESC
"""

AGGREGATES = r"""
SELECT mean(*), max(/^v/) AS top FROM cpu, tie GROUP BY dc
SELECT count(*) FROM /./
SELECT mean(v), mean(v), count(absent), count(rare) FROM cpu GROUP BY host, absent
SELECT mean(v), mean(rare) FROM cpu GROUP BY /ho/ fill(9)
SELECT count(v) FROM cpu WHERE time < '2024-03-30'
SELECT mean("v") * 8 / 1024 AS "kbit", max(v) - min(v) FROM cpu WHERE $RANGE GROUP BY time(6h)
SELECT round(mean(v)), sum(rare) / count(v) FROM cpu WHERE $RANGE GROUP BY time(2h) fill(0)
SELECT first(v), last(v) FROM tie WHERE time < 1711670800s GROUP BY time(2m)
SELECT last(v) FROM tie
SELECT first(v), h FROM tie
SELECT max(v) * 2, host, n FROM cpu
SELECT last(rare), * FROM cpu GROUP BY dc
SELECT max(v), host FROM cpu WHERE $RANGE GROUP BY time(1d)
SELECT max(v) FROM dense
SELECT min(v) FROM dense WHERE time > 1711670500s
SELECT max(level) FROM cpu GROUP BY host
SELECT min(v) FROM cpu WHERE level > 3
SELECT percentile(v, 0.01) FROM cpu
SELECT percentile(v, 100), percentile(v, 33.3), percentile(n, 5) FROM cpu GROUP BY dc
SELECT mode(level) FROM cpu GROUP BY host
SELECT mode(v) FROM cpu WHERE $RANGE GROUP BY time(3h)
SELECT distinct(level) FROM cpu WHERE $RANGE GROUP BY time(1d), host
SELECT DISTINCT level FROM cpu
SELECT count(distinct(level)) FROM cpu WHERE $RANGE GROUP BY time(1h), host
SELECT top(v, 3) FROM cpu
SELECT top(v, host, 2), n FROM cpu
SELECT bottom(v, 2) FROM cpu WHERE $RANGE GROUP BY time(1d), dc
SELECT bottom(level, 3) FROM cpu WHERE $RANGE GROUP BY host
SELECT integral(v, 1h) FROM cpu WHERE $RANGE
SELECT integral(v) FROM cpu WHERE $RANGE AND host = 'a' GROUP BY time(3h)
SELECT mean(v) FROM cpu WHERE time < '2024-04-01' GROUP BY time(1h), host
SELECT mean(rare), mean(v) FROM cpu WHERE time < '2024-04-01' GROUP BY time(1h), host fill(7)
SELECT mean(v) FROM cpu WHERE time < '2024-04-01' AND v > 90 GROUP BY time(1h) ORDER BY time DESC
SELECT mean(v) FROM cpu WHERE time > '2024-01-01' GROUP BY time(100w)
SELECT mean(v) FROM cpu WHERE $RANGE GROUP BY time(1h), * LIMIT 3 OFFSET 2 SLIMIT 9
SELECT mean(v) FROM cpu, tie WHERE time > 0 GROUP BY host, h ORDER BY time DESC
SELECT mean(v) FROM cpu WHERE $RANGE GROUP BY time(1d), host ORDER BY time DESC LIMIT 2 SLIMIT 2
SELECT sum(v) FROM old WHERE time >= -2m AND time < 1m GROUP BY time(1m)
SELECT cumulative_sum(difference(mean(v))) FROM cpu WHERE $RANGE GROUP BY time(4h)
SELECT derivative(max(*), 1m) FROM cpu WHERE $RANGE GROUP BY time(12h)
SELECT difference(median(v)), mean(v) FROM cpu WHERE $RANGE GROUP BY time(1h), host fill(0)
SELECT difference(mean(v)) FROM cpu WHERE $RANGE GROUP BY time(5h) ORDER BY time DESC
SELECT v, 1 FROM cpu
SELECT mean(v), n FROM cpu
SELECT max(v), min(v), host FROM cpu
SELECT distinct(v), mean(v) FROM cpu
SELECT top(v, 2), mean(v) FROM cpu
SELECT difference(mean(v)) FROM cpu
SELECT difference(v) FROM cpu WHERE $RANGE GROUP BY time(1h)
SELECT mean(v * 2) FROM cpu
SELECT v FROM cpu GROUP BY time(1h)
SELECT v FROM cpu fill(none)
SELECT v FROM cpu WHERE v
SELECT count(v) FROM cpu; SHOW DATABASES; SELECT v FROM absent; SELECT last(v) FROM cpu;
;
"""

TEXT = r"""
SELECT state, n FROM door
SELECT state::string FROM door GROUP BY * ORDER BY time DESC LIMIT 2
SELECT /^(n|state)$/ FROM door WHERE state =~ /^o/ OR n > 37
SELECT count(n) FROM door WHERE state != 'off'
SELECT count(n) FROM door WHERE state = ''
SELECT count(n) FROM door WHERE state !~ /on/
SELECT count(n) FROM door WHERE up = true
SELECT count(*) FROM door GROUP BY at
SELECT mean(/n|state/) FROM door
SELECT last(state) FROM door GROUP BY at
SELECT first(state), last(state), count(distinct(state)), mode(state) FROM door
SELECT max(n), state FROM door
SELECT distinct(state) FROM door
SELECT elapsed(state, 1m) FROM door
SELECT last(state) FROM door WHERE $DOORS GROUP BY time(20m), at
SELECT last(state) FROM door WHERE $DOORS GROUP BY time(5m) fill(previous)
SELECT v FROM disk WHERE path = '\\\\nas\\share' OR "user" = 'DOM\\,x' OR descr = 'C:\\ Label'
"""

SUBQUERIES = r"""
SELECT v FROM (SELECT v FROM cpu WHERE host = 'a') LIMIT 5
SELECT sum(cost) FROM (SELECT mean(v) * 0.31 AS cost FROM cpu WHERE $RANGE GROUP BY time(1h))
SELECT sum(m) FROM (SELECT max(v) AS m FROM cpu GROUP BY time(1h), host) WHERE $RANGE GROUP BY
  time(1d)
SELECT sum(m) FROM (SELECT max(v) AS m FROM cpu GROUP BY time(1h), *) WHERE time >= 1711674000s
  AND time < 1712030400s GROUP BY host
SELECT sum(m) FROM (SELECT max(v) AS m FROM cpu WHERE $RANGE GROUP BY time(1h), *) GROUP BY dc
SELECT sum(m) FROM (SELECT mean(v) AS m FROM cpu GROUP BY host) WHERE $RANGE GROUP BY time(9h)
SELECT mean(m) FROM (SELECT max(v) AS m FROM cpu) GROUP BY host
SELECT max(m), host FROM (SELECT mean(v) AS m FROM cpu GROUP BY host)
SELECT top(m, host, 2) FROM (SELECT mean(v) AS m FROM cpu GROUP BY host)
SELECT * FROM (SELECT mean(v), max(n) FROM cpu WHERE $RANGE GROUP BY time(1d), host) WHERE mean > 50
SELECT * FROM (SELECT last(v) FROM cpu GROUP BY *) WHERE dc = 'x' GROUP BY *
SELECT count(d) FROM (SELECT difference(n) AS d FROM cpu GROUP BY host) WHERE d < 0 GROUP BY host
SELECT sum(d) FROM (SELECT non_negative_derivative(max(n), 1s) AS d FROM cpu WHERE $RANGE GROUP
  BY time(2h), host) WHERE $RANGE GROUP BY time(2h) fill(0)
SELECT difference(sum(m)) FROM (SELECT mean(v) AS m FROM cpu GROUP BY time(1h), host) WHERE
  $RANGE GROUP BY time(6h)
SELECT count(m) FROM (SELECT mean(rare) AS m FROM cpu WHERE $RANGE GROUP BY time(1h) fill(0))
SELECT m FROM (SELECT mean(rare) AS m FROM cpu WHERE $RANGE GROUP BY time(1h))
SELECT max(s) FROM (SELECT sum(m) AS s FROM (SELECT min(v) AS m FROM cpu GROUP BY host))
SELECT a / b FROM (SELECT sum(v) AS a, count(v) AS b FROM cpu GROUP BY time(1d)) WHERE $RANGE
  ORDER BY time DESC
SELECT sum(v) FROM (SELECT v FROM old), (SELECT v FROM tie), autumn
SELECT sum(v) FROM (SELECT v FROM cpu LIMIT 2)
SELECT count(s) FROM (SELECT last(state) AS s FROM door GROUP BY time(1h)) WHERE $DOORS AND s = 'on'
SELECT sum(c) FROM (SELECT count(v) AS c FROM cpu GROUP BY time(1d) tz('Asia/Kathmandu'))
  WHERE $RANGE GROUP BY
  time(2d) tz('Asia/Kathmandu')
SELECT count(v) FROM (SELECT v FROM absent)
"""


def queries():
    yield from (SHOWS + RAW + AGGREGATES + TEXT + SUBQUERIES).replace("\n  ", " ").replace(
        "$RANGE", RANGE).replace("$DOORS", DOORS).split("\n")
    panel = f'FROM "autogen"."cpu" WHERE {RANGE} GROUP BY '
    for call in ["count(v)", "sum(v)", "sum(n)", "mean(n)", "min(v)", "max(n)", "first(v)",
                 "last(n)", "spread(v)", "stddev(v)", "median(v)", "percentile(v, 95)"]:
        yield f"SELECT {call} FROM cpu"
        yield f"SELECT {call} {panel} dc"
        yield f"SELECT {call} {panel} time(50m), host"
        yield f"SELECT {call} FROM cpu WHERE {RANGE} AND level < 3 GROUP BY time(7h), dc"
    for fill in ["null", "none", "previous", "linear", "-1.5"]:
        for order in ["ASC", "DESC"]:
            yield (f'SELECT mean(v), count(v), max(n), median(rare) {panel} time(1h), "host"::tag '
                   f"fill({fill}) ORDER BY time {order}")
    for call in ["derivative(mean(v))", "non_negative_derivative(max(n), 1s)",
                 "elapsed(sum(v), 1m)", "difference(last(n))", "non_negative_difference(last(n))",
                 "moving_average(mean(v), 3)", "cumulative_sum(count(v))"]:
        for fill in ["null", "previous"]:
            yield f"SELECT {call}, min(v) {panel} time(1h), host fill({fill})"
    for interval in ["7m", "1h", "2h", "1d", "1w", "1d, 6h", "5h, -20m"]:
        for zone in ["UTC", "Asia/Kathmandu"]:
            yield f"SELECT count(v) {panel} time({interval}) tz('{zone}')"
    # Where clocks change, InfluxDB fills in buckets that do not exist for the odd intervals, and
    # misplaces those with an offset.
    for grouping in ["time(30m)", "time(1h)", "time(2h)", "time(1d)", "time(1w)",
                     "time(3h) fill(none)"]:
        yield f"SELECT count(v) {panel} {grouping} tz('Europe/Rome')"
        yield f"SELECT sum(v) FROM autumn WHERE {AUTUMN} GROUP BY {grouping} tz('Europe/Rome')"
    for where in ["host = 'a'", "host != 'a'", "host <> 'a'", "dc = ''", "dc != ''", "dc =~ /.*/",
                  "dc !~ /x/", "host =~ /^(a|c)$/", "host < 'c'", "host > 'a'", "host = 1",
                  "absent = ''", "absent != 'x'", "absent > 1", "host != dc", "v = 'a'", "true",
                  "(host = 'a' OR dc = 'y') AND host != 'c'", "host = 'a' OR v >= 50"]:
        yield f"SELECT count(v) FROM cpu WHERE {where} GROUP BY host"
