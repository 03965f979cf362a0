// shapes: turns an answer into what is drawn. An x is a fraction of the view.

import { fraction, rangeOf } from "./place.js";

/**
 * @typedef {import("./api.js").ChartData} ChartData
 * @typedef {import("./api.js").Row} Row
 * @typedef {import("./place.js").Range} Range
 * @typedef {{x: number, value: ?number, min: ?number, max: ?number, dot?: boolean}} Vertex
 * @typedef {{left: number, right: number, kind: "withheld" | "pending", label: string}} Shade
 */

const STEP_PX = 14; // a bucket this wide is drawn flat, since it says nothing of its inside
const DOT_PX = 7;
const GAP_FACTOR = 4; // a pause between points this many times the usual one is a gap

/** @param {?string} [text] */
function finite(text) {
  return typeof text === "string" && Number.isFinite(Number(text)) ? Number(text) : null;
}

/**
 * Each once, though a bucket that a finer part cuts is on both sides of that.
 * @param {ChartData} chartData
 */
export function rowsOf({ parts }) {
  return [...new Map(parts.flatMap(({ rows }) => rows).map(
    (row) => [`${row.from.ns} ${row.to?.ns}`, row])).values()];
}

/**
 * What is drawn of a row: no more than lies in its part.
 * @param {Row} row
 * @param {import("./api.js").Part} part
 */
function times(row, part) {
  const [from, to] = [BigInt(row.from.ns), BigInt((row.to ?? row.from).ns)];
  const limits = rangeOf(part);
  return [from > limits.from ? from : limits.from, to < limits.to ? to : limits.to];
}

/** @param {Row[]} points */
function longestPause(points) {
  const pauses = points.slice(1)
    .map((point, i) => Number(BigInt(point.from.ns) - BigInt(points[i].from.ns)))
    .filter((pause) => pause > 0)
    .sort((a, b) => a - b);
  return GAP_FACTOR * (pauses[Math.floor((pauses.length - 1) * 0.75)] ?? 0);
}

/**
 * The line and the band, with a vertex without values for each gap.
 * @param {ChartData} chartData
 * @param {Range} view
 * @param {number} width in pixels
 */
export function vertices(chartData, view, width) {
  /** @type {Vertex[]} */
  const all = [];
  /** @type {?bigint} */
  let end = null;
  for (const part of chartData.parts) {
    const { rows, every, from, to } = part;
    const pause = every === null ? longestPause(rows) : 0;
    /** @param {Row} row */
    const ends = (row) => times(row, part).map((ns) => fraction(view, ns));
    const flat = rows.map(ends).some(([left, right]) => (right - left) * width >= STEP_PX);
    const room = width * (fraction(view, to.ns) - fraction(view, from.ns));
    const dot = every === null && rows.length * DOT_PX <= room;
    for (const row of rows) {
      const [left, right] = ends(row);
      if (end !== null && Number(times(row, part)[0] - end) > pause) {
        all.push({ x: fraction(view, end), value: null, min: null, max: null });
      }
      for (const x of flat ? [left, right] : [(left + right) / 2]) {
        all.push({ x, value: finite(row.value), min: finite(row.min), max: finite(row.max), dot });
      }
      end = times(row, part)[1];
    }
  }
  // A line cannot show a vertex that has gaps on both sides.
  all.forEach((vertex, i) => {
    if ((all[i - 1]?.value ?? all[i + 1]?.value ?? null) === null) {
      vertex.dot = true;
    }
  });
  return all;
}

/**
 * The stretches whose emptiness does not mean that there is no data.
 * @param {ChartData} chartData
 * @param {Range} view
 */
export function shades(chartData, view) {
  /** @type {Shade[]} */
  const all = [];
  /** @type {(from: string, to: string, kind: Shade["kind"], label: string) => void} */
  const add = (from, to, kind, label) => {
    const [left, right] = [Math.max(fraction(view, from), 0), Math.min(fraction(view, to), 1)];
    const last = all[all.length - 1];
    if (last?.label === label && last.right === left) {
      last.right = right;
    } else if (left < right) {
      all.push({ left, right, kind, label });
    }
  };
  let end = chartData.from.ns;
  for (const part of chartData.parts) {
    add(end, part.from.ns, "withheld", "Not shared with you");
    if (part.problem !== undefined) {
      add(part.from.ns, part.to.ns, "withheld", "Decayed");
    }
    for (const row of part.rows.filter(({ value }) => value === null)) {
      const [from, to] = times(row, part).map(String);
      add(from, to, "pending", "Not yet published");
    }
    end = part.to.ns;
  }
  add(end, chartData.to.ns, "withheld", "Not shared with you");
  return all;
}
