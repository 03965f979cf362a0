// panels: all that the page says in words about a stream and an answer.

import { byId, make, setTexts } from "./dom.js";
import * as format from "./format.js";
import { rangeOf } from "./place.js";
import { shades } from "./shapes.js";

/**
 * @typedef {import("./api.js").ChartData} ChartData
 * @typedef {import("./api.js").Stream} Stream
 */

const VERIFICATION_FAILED = 502;

/** @type {Record<number, string[]>} by HTTP status */
const PROBLEMS = {
  0: ["The gateway does not answer", "Check that timecrypt gateway is still running."],
  403: ["You may not read this", "Its owner has not shared it with you, or no longer does."],
  404: ["There is no such stream", "It may have been deleted, or is no longer shared with you."],
  [VERIFICATION_FAILED]: [
    "Verification failed",
    "The server's answer was altered, incomplete or rolled back, so none of it is shown. " +
    "Tell whoever runs the server.",
  ],
  503: ["The server is unreachable", "The gateway is running, but the server does not answer it."],
};

/** @param {?("answer" | "empty" | "problem")} shown */
export function reveal(shown) {
  for (const id of ["answer", "empty", "problem"]) {
    byId(id).hidden = id !== shown;
  }
  byId("values").hidden = shown !== "answer";
}

/** @param {{status: number, message: string}} failure */
export function showProblem({ status, message }) {
  const [title, advice] = PROBLEMS[status] ?? ["This cannot be shown", ""];
  setTexts({ "problem-title": title, "problem-advice": advice, "problem-detail": message });
  byId("problem").classList.toggle("alarm", status === VERIFICATION_FAILED);
  reveal("problem");
}

/**
 * @param {string} title
 * @param {string} advice
 */
export function showEmpty(title, advice) {
  setTexts({ "empty-title": title, "empty-advice": advice });
  reveal("empty");
}

/**
 * @param {string} name
 * @param {?Stream} stream null while it is unknown
 */
export function showStream(name, stream) {
  document.title = name === "" ? "TimeCrypt" : `${name} · TimeCrypt`;
  setTexts({ name, about: "\u00a0" });
  byId("heading").hidden = name === "";
  byId("access").hidden = stream === null;
  byId("column-label").hidden = !stream?.columns.length;
  if (stream === null) {
    return;
  }
  const role = { owner: "Yours", writer: "Shared with you to write", reader: "Shared with you" };
  setTexts({ about: `${role[stream.access]} · times in ${stream.zone}` });
  byId("column").replaceChildren(...stream.columns.map((column) => Object.assign(
    new Option(column.readable ? column.name : `${column.name} (not shared)`, column.name),
    { disabled: !column.readable })));

  const owner = stream.access === "owner" ? "You" : stream.name.split("/")[0];
  byId("grants").replaceChildren(...[
    [owner, "owner", "every point of every column"],
    ...stream.grants.map(
      ({ reader, kind, description }) => [reader ?? "You", kind, format.grant(description)]),
    ["The server", "no keys", "no values; only which windows hold data, their sizes, and who asks"],
  ].map(([who, kind, what]) => make(
    "li", "", Object.assign(make("strong", "", who), { title: who }), make("span", "tag", kind),
    make("span", "", what[0].toUpperCase() + what.slice(1)))));
}

/** @param {ChartData} chartData */
function legend({ parts, line }) {
  const filled = parts.filter(({ rows }) => rows.length > 0);
  const keys = new Set(filled.map(({ every }) => (
    every === null ? "Single points" : `${format.statistic(line)} per ${format.period(every)}`)));
  const band = filled.some(({ rows }) => rows.some(({ min, max }) => min && max));
  return [
    ...[...keys].map((key) => make("span", "key", key)),
    ...(band ? [make("span", "key band", "Minimum to maximum")] : []),
  ];
}

/** @param {ChartData} chartData */
function notes(chartData) {
  const floors = new Set(chartData.parts.flatMap(({ floor, cause, problem }) => {
    if (floor === null || problem !== undefined) {
      return problem === undefined ? [] : problem[0].toUpperCase() + problem.slice(1);
    }
    const each = `one figure per ${format.period(floor)}`;
    const uniform = chartData.parts.every((part) => part.floor === floor);
    return cause === "grant"
      ? `${uniform ? "You" : "For part of this time you"} were granted ${each}, ` +
        "and your keys open nothing finer."
      : `Older points have decayed under the stream's retention policy, leaving ${each}.`;
  }));
  const stops = chartData.atLimit && floors.size > 0;
  const labels = new Set(shades(chartData, rangeOf(chartData)).map(({ label }) => label));
  const { leftOut } = chartData.totals;
  const others = [
    labels.has("Not shared with you") && "Your grants do not cover the hatched time.",
    labels.has("Not yet published") && "The highlighted buckets are not yet published. " +
      "A bucket is published once it has ended and its writer has moved on.",
    leftOut > 0 && `Statistics leave out ${format.number(leftOut)} of the points, ` +
      "which are not finite or are beyond 2⁶³.",
  ];
  return [
    ...[...floors].map((text) => (
      stops ? make("p", "stop", `The zoom stops here. ${text}`) : make("p", "", text))),
    ...others.flatMap((text) => (text ? make("p", "", text) : [])),
  ];
}

/** @param {ChartData} chartData */
function showTotals({ totals, from, to, parts, tickStep }) {
  /** @type {import("./api.js").Total[]} */
  const names = ["mean", "min", "max", "sum", "count"];
  byId("totals").replaceChildren(...names.map((name) => {
    const value = totals[name];
    const text = typeof value === "string" ? format.number(value) : "–";
    const figure = value === undefined
      ? make("dd", "withheld", "Not shared") : make("dd", text.length > 10 ? "long" : "", text);
    Object.assign(figure, { id: `total-${name}`, title: value ?? "" });
    return make("div", "card", make("dt", "muted", format.statistic(name)), figure);
  }));
  const whole = parts.every((part, i) => (
    (i === 0 || part.from.ns === parts[i - 1].to.ns) &&
    part.rows.every(({ value }) => value !== null)));
  const same = totals.from.ns === from.ns && totals.to.ns === to.ns;
  const [start, end] = [totals.from, totals.to].map((moment) => format.time(moment, tickStep));
  const bounded = !same && totals.from.ns !== totals.to.ns;
  setTexts({
    "totals-note": (bounded ? `These totals run from ${start} until ${end}. ` : "") +
      (whole ? "" : "Totals leave out the time that you cannot read."),
  });
}

/** @param {?ChartData} chartData */
export function showTable(chartData) {
  if (chartData === null || !byId("values").hasAttribute("open")) {
    byId("table").replaceChildren();
    return;
  }
  const points = chartData.parts.every(({ every }) => every === null);
  const names = points ? ["time", "value"] : ["from", chartData.line, "min", "max", "count"];
  const rows = chartData.parts.flatMap((part) => part.rows).map((row) => make(
    "tr", "", ...[row.from.text, row.value ?? "not yet published", row.min, row.max, row.count]
      .slice(0, names.length).map((cell) => make("td", "", cell ?? ""))));
  const head = make("tr", "", ...names.map((name) => make("th", "", format.statistic(name))));
  byId("table").replaceChildren(
    make("table", "", make("thead", "", head), make("tbody", "", ...rows)));
}

/**
 * @param {ChartData} chartData
 * @param {number} elapsedMs
 */
export function showAnswer(chartData, elapsedMs) {
  setTexts({
    range: format.range(chartData.from, chartData.to, chartData.tickStep),
    verdict: `✓ Verified in ${format.number(Math.ceil(elapsedMs))} ms`,
  });
  byId("legend").replaceChildren(...legend(chartData));
  byId("notes").replaceChildren(...notes(chartData));
  showTotals(chartData);
  reveal("answer");
}
