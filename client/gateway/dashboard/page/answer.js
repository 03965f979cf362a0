// answer: asks for all that a place shows, so that its traces have one range.

import { Failure, get } from "./api.js";
import * as place from "./place.js";

/**
 * @typedef {import("./api.js").ChartData} ChartData
 * @typedef {import("./api.js").Stream} Stream
 *
 * @typedef {object} Trace one column of one stream
 * @property {place.Source} source as the gateway spells it
 * @property {?Stream} stream null if it cannot be opened
 * @property {string} unit
 * @property {?ChartData} data null if there is none
 * @property {string} [problem] why not, if that is not just a lack of points
 *
 * @typedef {Trace & {data: ChartData, number: number}} Drawn with its place among the traces
 */

/**
 * A stream that lacks the column gives its first one that can be read.
 * @param {place.Source} source
 * @param {Record<string, string>} range
 * @param {AbortSignal} signal
 * @returns {Promise<Trace>}
 */
async function trace(source, range, signal) {
  /** @type {Stream} */
  const stream = await get("stream", { stream: source.stream }, signal);
  const readable = stream.columns.filter((column) => column.readable);
  const column = readable.find(({ name }) => name === source.column) ?? readable[0];
  const found = { stream: stream.name, column: column?.name ?? "" };
  const data = column ? await get("series", { ...found, ...range }, signal) : null;
  return { source: found, stream, unit: column?.unit ?? "", data };
}

/**
 * @param {Trace[]} traces
 * @returns {Drawn[]}
 */
export function drawn(traces) {
  return traces.flatMap((one, number) => (one.data ? { ...one, data: one.data, number } : []));
}

/**
 * Fails if the first trace does. Another that may not be read just has a problem.
 * @param {place.Place} here
 * @param {Record<string, string>} range as the gateway takes it
 * @param {number} buckets
 * @param {AbortSignal} signal
 */
export async function ask(here, range, buckets, signal) {
  const size = { buckets: String(buckets) };
  const all = await Promise.all(here.sources.map((source, i) => (
    trace(source, { ...range, ...size }, signal).catch((error) => {
      if (i === 0 || !(error instanceof Failure) || ![403, 404].includes(error.status)) {
        throw error;
      }
      return { source, stream: null, unit: "", data: null, problem: error.message };
    }))));
  const traces = all.filter(({ source }, i) => i === all.findIndex(
    (other) => other.source.stream === source.stream && other.source.column === source.column));

  // Each has answered for its own data, and in its own zone.
  const views = drawn(traces).map(({ data }) => place.rangeOf(data));
  if (views.length < 2) {
    return traces;
  }
  const view = Object.keys(range).length === 0 ? place.hull(views)
    : "last" in range ? views.reduce((a, b) => (b.to > a.to ? b : a)) : views[0];
  const exact = { from: String(view.from), to: String(view.to) };
  return Promise.all(traces.map(async (one) => (
    one.data === null || (one.data.from.ns === exact.from && one.data.to.ns === exact.to) ? one
      : { ...one, data: await get("series", { ...one.source, ...exact, ...size }, signal) })));
}
