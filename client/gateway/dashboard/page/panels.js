// panels: all that the page says in words about an answer.

import { drawn } from "./answer.js";
import { button, byId, make, setChildren, setTexts } from "./dom.js";
import * as format from "./format.js";
import * as place from "./place.js";
import { rowsOf, shades } from "./shapes.js";

/**
 * @typedef {import("./api.js").ChartData} ChartData
 * @typedef {import("./answer.js").Drawn} Drawn
 * @typedef {import("./answer.js").Trace} Trace
 */

const TOTALS = ["mean", "min", "max", "sum", "count"];

/** @param {ChartData} data */
function kindsOfRows({ parts, line }) {
  return [...new Set(parts.filter(({ rows }) => rows.length > 0).map(({ every }) => (
    every === null ? "Single points" : `${format.statistic(line)} per ${format.period(every)}`)))];
}

/** @param {Drawn[]} traces */
function legend(traces) {
  const keys = traces.flatMap(({ data, number, source }) => kindsOfRows(data).map((kind) => make(
    "span", `key trace${number}`, traces.length > 1 ? `${format.source(source)}: ${kind}` : kind)));
  const band = traces.some(({ data }) => rowsOf(data).some(({ min, max }) => min && max));
  return [...keys, ...(band ? [make("span", "key band trace0", "Minimum to maximum")] : [])];
}

/**
 * @param {ChartData} data
 * @param {string} lead names the trace, if there are several
 */
function notes(data, lead) {
  const floors = new Set(data.parts.flatMap(({ floor, cause, problem }) => {
    if (floor === null || problem !== undefined) {
      return problem === undefined ? [] : format.sentence(problem);
    }
    const each = `one figure per ${format.period(floor)}`;
    const uniform = data.parts.every((part) => part.floor === floor);
    return cause === "grant"
      ? `${uniform ? "You" : "For part of this time you"} were granted ${each}, ` +
        "and your keys open nothing finer."
      : `Older points have decayed under the stream's retention policy, leaving ${each}.`;
  }));
  const stops = data.atLimit && floors.size > 0 && lead === "";
  const labels = new Set(shades(data, place.rangeOf(data)).map(({ label }) => label));
  const { leftOut } = data.totals;
  const others = [
    labels.has("Not shared with you") && "Your grants do not cover the hatched time.",
    labels.has("Not yet published") && "The highlighted buckets are not yet published. " +
      "A bucket is published once it has ended and its writer has moved on.",
    leftOut > 0 && `Statistics leave out ${format.number(leftOut)} of the points, ` +
      "which are not finite or are beyond 2⁶³.",
  ];
  return [
    ...[...floors].map((text) => (
      stops ? make("p", "stop", `The zoom stops here. ${text}`) : make("p", "", lead + text))),
    ...others.flatMap((text) => (text ? make("p", "", lead + text) : [])),
  ];
}

/**
 * What the totals cover, or the view if they cover nothing.
 * @param {ChartData} data
 */
function covered(data) {
  const { from, to } = data.totals.from.ns === data.totals.to.ns ? data : data.totals;
  return format.range(from, to);
}

/**
 * @param {Trace} trace
 * @param {boolean} isFirst
 * @param {string} heading the range that the page states
 */
function totalsOf({ data, unit, problem }, isFirst, heading) {
  if (data === null) {
    return [make("p", "muted", problem === undefined ? "No data yet" : format.sentence(problem))];
  }
  const figures = [...new Set([data.line, ...TOTALS])].map((name) => {
    const value = /** @type {Record<string, unknown>} */ (data.totals)[name];
    const text = typeof value === "string" ? format.number(value) : "–";
    const figure = value === undefined
      ? make("dd", "withheld", "Not shared") : make("dd", text.length > 10 ? "long" : "", text);
    Object.assign(figure, { title: value ?? "" }, isFirst && { id: `total-${name}` });
    const title = format.statistic(name) + (name === "count" || unit === "" ? "" : `, ${unit}`);
    return make("div", "card", make("dt", "muted", title), figure);
  });
  const note = (covered(data) === heading ? "" : `These totals cover ${covered(data)}. `) +
    (data.totals.hasGaps ? "They leave out the time in between that you cannot read." : "");
  return [make("dl", "", ...figures), make("p", "muted", note)];
}

/**
 * One row for each point or bucket, as the table and the downloads have them.
 * @param {Drawn[]} traces
 */
export function table(traces) {
  const points = traces.every(({ data }) => data.parts.every(({ every }) => every === null));
  const lines = new Set(traces.map(({ data }) => data.line));
  const names = points ? ["time", "value"]
    : ["from", lines.size === 1 ? [...lines][0] : "value", "min", "max", "count"];
  const rows = traces.flatMap(({ data, source }) => rowsOf(data).map((row) => make(
    "tr", "", ...[
      ...(traces.length > 1 ? [format.source(source)] : []),
      ...[row.from.text, row.value ?? "not yet published", row.min, row.max, row.count]
        .slice(0, names.length),
    ].map((cell) => make("td", "", cell ?? "")))));
  const head = make("tr", "", ...[...(traces.length > 1 ? ["column"] : []), ...names]
    .map((name) => make("th", "", format.statistic(name))));
  return make("table", "", make("thead", "", head), make("tbody", "", ...rows));
}

/** @param {Drawn[]} traces */
export function showTable(traces) {
  setChildren("table", traces.length > 0 && byId("values").hasAttribute("open")
    ? [table(traces)] : []);
}

/**
 * @param {Trace[]} traces of which some have data
 * @param {number} elapsedMs
 * @param {(sources: place.Source[]) => void} keep leaves just these on the chart
 */
export function showAnswer(traces, elapsedMs, keep) {
  const shown = drawn(traces);
  const ranges = new Set(shown.map(({ data }) => covered(data)));
  const range = ranges.size === 1 ? [...ranges][0]
    : format.range(shown[0].data.from, shown[0].data.to);
  byId("verdict").ariaLive = place.current().live ? "off" : "polite";
  setTexts({ range, verdict: `✓ Verified in ${format.number(Math.ceil(elapsedMs))} ms` });
  setChildren("legend", legend(shown));
  setChildren("notes", shown.flatMap(({ data, source }) => (
    notes(data, traces.length > 1 ? `${format.source(source)}: ` : ""))));
  setChildren("totals", traces.flatMap((trace, number) => {
    const name = format.source(trace.source);
    const remove = button("Remove", `Remove ${name} from the chart`, () => (
      keep(place.current().sources.filter((_, i) => i !== number))));
    const caption = make("div", "row", make("h2", `key trace${number}`, name), remove);
    return [...(traces.length > 1 ? [caption] : []), ...totalsOf(trace, number === 0, range)];
  }));
}
