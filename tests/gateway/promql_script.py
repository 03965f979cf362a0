"""Runs scripts in the language of Prometheus's promqltest against a gateway, over HTTP."""

import ast
import collections
import math
import re
import urllib.parse

import remote

UNITS = {"ms": 1, "s": 1000, "m": 60000, "h": 3600000, "d": 86400000, "w": 604800000,
         "y": 31536000000}
QUOTED = r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')"""
SERIES = re.compile(rf"([a-zA-Z_:][\w:]*)?(?:\{{(?!\{{)((?:{QUOTED}|[^}}])*)\}})?\s*(.*)")
NUMBER = r"[-+]?(?:inf|nan|(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)"


def milliseconds(text):
    parts = re.findall(r"(\d+)(ms|[smhdwy])", text)
    return (sum(int(count) * UNITS[unit] for count, unit in parts) * (-1 if text[0] == "-" else 1)
            if parts else round(float(text) * 1000))


def values_of(text):
    """A float for each step; None for a gap, and remote.STALE for a marker."""
    values = []
    for word in text.split():
        if run := re.fullmatch(rf"({NUMBER})({NUMBER})?x(\d+)", word, re.I):
            values.append(float(run[1]))
            for _ in range(int(run[3])):
                values.append(values[-1] + float(run[2] or 0))
        elif word[0] == "_":
            values += [None] * int(word[2:] or 1)
        else:
            values.append(remote.STALE if word == "stale" else float(word))
    return values


def series_of(line):
    name, inside, rest = SERIES.fullmatch(line).groups()
    labels = {"__name__": name} if name else {}
    for key, value in re.findall(rf"({QUOTED}|\w+)(?:\s*=\s*({QUOTED}))?", inside or ""):
        key = ast.literal_eval(key) if key[0] in "\"'" else key
        labels.update({key: ast.literal_eval(value)} if value else {"__name__": key})
    return {key: value for key, value in labels.items() if value}, rest


def blocks_of(text):
    """Each command, with its line's number and the lines after it."""
    blocks = []
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if re.match(r"(load(_with_nhcb)?|eval(_[a-z]+)?) |clear$", line):
            blocks.append((number, line, []))
        elif line and line[0] != "#":
            blocks[-1][2].append(line)
    return blocks


def samples_of(data):
    """A list of each series' labels and its values by their times."""
    found = data["result"] if data["resultType"] != "scalar" else [{"value": data["result"]}]
    return [(each.get("metric", {}), {round(time * 1000): float(value) for time, value in
                                      each.get("values") or [each["value"]]}) for each in found]


def by_labels(series):
    return sorted(series, key=lambda each: sorted(each[0].items()))


def are_close(got, expected, tolerance):
    """Of two lists from samples_of."""
    return ([(labels, list(values)) for labels, values in got] ==
            [(labels, list(values)) for labels, values in expected] and all(
                math.isclose(a, b, rel_tol=tolerance) or math.isnan(a) and math.isnan(b)
                for (_, ours), (_, theirs) in zip(got, expected)
                for a, b in zip(ours.values(), theirs.values())))


def ask(gateway, route, code=None, **parameters):
    return gateway.request("POST", f"/api/v1/{route}", urllib.parse.urlencode(parameters, True),
                           {"Content-Type": "application/x-www-form-urlencoded"}, code).json


class Script:
    """`counts` says how many evaluations passed, and how many were not for this product."""

    def __init__(self, test, gateway, name):
        self.test, self.gateway, self.name = test, gateway, name
        self.counts, self._cleared, self._has_native = collections.Counter(), 0, False

    @property
    def _db(self):
        return f"{self.name}{self._cleared}"

    def run(self, text):
        for number, command, lines in blocks_of(text):
            if command == "clear":
                self._cleared, self._has_native = self._cleared + 1, False
            elif command.startswith("load"):
                self._load(command, lines)
            else:
                with self.test.subTest(f"{self.name}, line {number}: {command}"):
                    self.counts[self._evaluate(command, lines)] += 1
        return self.counts

    def _load(self, command, lines):
        interval_ms, packed, native = milliseconds(command.split()[1]), [], []
        for labels, rest in map(series_of, lines):
            if "{{" in rest:
                native.append(labels)
                continue
            if "nhcb" in command and labels["__name__"].endswith("_bucket"):
                native.append({**labels, "__name__": labels["__name__"][:-7], "le": ""})
            packed.append(remote.series(labels, [
                (step * interval_ms, value) for step, value in enumerate(values_of(rest))
                if value is not None]))
        remote.send(self.gateway, *packed, db=self._db)
        remote.send(self.gateway, *(remote.series(labels, [(0, 0.0)]) for labels in native),
                    db=f"{self._db}_native")
        self._has_native |= bool(native)

    def _selects_native(self, query):
        """Series of native histograms are kept apart, with one number each."""
        return self._has_native and any(
            ask(self.gateway, "series", db=f"{self._db}_native", **{"match[]": word}).get("data")
            for word in re.findall(rf"[\w:]*\{{(?:{QUOTED}|[^}}])*\}}|[\w:]+", query))

    def _evaluate(self, command, lines):
        mode, at, start, end, step, query = re.fullmatch(
            r"eval_?(\w*) (?:instant\s+(?:at (\S+) )?|range from (\S+) to (\S+) step (\S+) )(.*)",
            command).groups()
        wishes = [line.split(None, 1)[1] for line in lines if re.match(r"expect\w* ", line)]
        modes = {mode, *(re.split(r"[ :]", wish)[0] for wish in wishes)}
        rows = [line for line in lines if not re.match(r"expect\w* ", line)]
        start_ms, step_ms = milliseconds(start or at or "0"), milliseconds(step or "1m")
        answer = (self._range(query, start_ms, milliseconds(end), step_ms) if start else
                  ask(self.gateway, "query", db=self._db, query=query, time=start_ms / 1000))
        if re.search("experimental|native histograms", answer.get("error", "")):
            return "refused"
        if "{{" in "".join(rows) or self._selects_native(query):
            return "native"
        self.test.assertEqual(answer["status"], "error" if "fail" in modes else "success", answer)
        if "fail" in modes:
            return "passed"
        for kind, key in (("warn", "warnings"), ("info", "infos")):
            if kind in modes or f"no_{kind}" in modes:
                self.test.assertEqual(key in answer, kind in modes, answer)
        expected = [(labels, {start_ms + i * step_ms: value
                              for i, value in enumerate(values_of(rest)) if value is not None})
                    for labels, rest in map(self._row, rows)]
        self._compare(samples_of(answer["data"]), expected,
                      list if "ordered" in modes else by_labels)
        if not start and not re.search(r"start\(\)|end\(\)", query):
            wider = self._range(query, start_ms - step_ms, start_ms + step_ms, step_ms)
            self._compare([(labels, {start_ms: values[start_ms]}) for labels, values in
                           samples_of(wider["data"]) if start_ms in values], expected, by_labels)
        return "passed"

    @staticmethod
    def _row(line):
        return ({}, line) if re.fullmatch(NUMBER, line, re.I) else series_of(line)

    def _range(self, query, start_ms, end_ms, step_ms):
        return ask(self.gateway, "query_range", db=self._db, query=query, start=start_ms / 1000,
                   end=end_ms / 1000, step=step_ms / 1000)

    def _compare(self, got, expected, order):
        self.test.assertTrue(are_close(order(got), order(expected), 1e-6), f"{got}\n{expected}")
