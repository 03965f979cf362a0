// place: what is in view. It lives in the URL's fragment, which browsers do not send anywhere.

/**
 * @typedef {{from: bigint, to: bigint}} Range in nanoseconds
 * @typedef {{stream: string, column: string}} Source with an empty column: the stream's first
 *
 * @typedef {object} Place without `range` and `last`: all the data
 * @property {Source[]} sources what is on the chart
 * @property {Range} [range]
 * @property {boolean} [round] its ends have yet to be rounded
 * @property {string} [last] a length that ends with the latest data
 * @property {boolean} [live]
 * @property {boolean} [sharing] that page, instead of a chart
 */

export const MOST_SOURCES = 6;

/** @returns {Place} */
export function current() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const [from, to] = ["from", "to"].map((end) => fields.get(end) ?? "");
  const valid = [from, to].every((end) => /^-?\d{1,19}$/.test(end)) && BigInt(from) < BigInt(to);
  const columns = fields.getAll("column");
  return {
    sources: fields.getAll("stream").slice(0, MOST_SOURCES)
      .map((stream, i) => ({ stream, column: columns[i] ?? "" })),
    range: valid ? { from: BigInt(from), to: BigInt(to) } : undefined,
    round: fields.has("round"),
    last: fields.get("last") ?? undefined,
    live: fields.has("live"),
    sharing: fields.has("sharing"),
  };
}

/**
 * @param {Place} place
 * @returns {Record<string, string>}
 */
export function rangeParameters({ range, round, last }) {
  if (range === undefined) {
    return last ? { last } : {};
  }
  return { from: String(range.from), to: String(range.to), ...(round && { round: "1" }) };
}

/** @param {Place} place */
export function link(place) {
  return `#${new URLSearchParams([
    ...place.sources.flatMap(({ stream, column }) => [["stream", stream], ["column", column]]),
    ...Object.entries(rangeParameters(place)),
    ...(place.live ? [["live", "1"]] : []),
    ...(place.sharing ? [["sharing", "1"]] : []),
  ])}`;
}

/** @param {Place} place */
export function replace(place) {
  history.replaceState(history.state, "", link(place));
}

/** @param {Place} place */
export function push(place) {
  if (link(place) !== location.hash) {
    history.pushState({ hasPrevious: true }, "", link(place));
  }
}

export function hasPrevious() {
  return history.state?.hasPrevious === true;
}

/** Takes a token out of the address bar, and out of this entry of the history. */
export function takeToken() {
  const token = /[#&]token=([^&]*)/.exec(location.hash);
  if (token === null) {
    return null;
  }
  const rest = location.hash.slice(1).split("&").filter((field) => !field.startsWith("token="));
  history.replaceState(null, "", rest.length > 0 ? `#${rest.join("&")}` : location.pathname);
  return new URLSearchParams(`token=${token[1].replaceAll("+", "%2B")}`).get("token");
}

/**
 * @param {{from: {ns: string}, to: {ns: string}}} moments
 * @returns {Range}
 */
export function rangeOf({ from, to }) {
  return { from: BigInt(from.ns), to: BigInt(to.ns) };
}

/** @param {Range[]} ranges at least one */
export function hull(ranges) {
  return ranges.reduce((a, b) => (
    { from: a.from < b.from ? a.from : b.from, to: a.to > b.to ? a.to : b.to }));
}

/**
 * Where a time lies in a range, from 0 to 1. The difference is exact, however short the range.
 * @param {Range} range
 * @param {bigint | string} ns
 */
export function fraction({ from, to }, ns) {
  return Number(BigInt(ns) - from) / Number(to - from);
}

/**
 * The range between two fractions of another. It is never empty.
 * @param {Range} range
 * @param {number} left
 * @param {number} right
 * @returns {Range}
 */
export function between({ from, to }, left, right) {
  const span = Number(to - from);
  const start = from + BigInt(Math.round(span * left));
  const length = span * (right - left);
  return { from: start, to: start + BigInt(Math.max(Math.round(length), 1)) };
}

/**
 * Slides a range into the limits; undefined if it would cover them.
 * @param {Range} range
 * @param {Range} limits
 */
export function within({ from, to }, limits) {
  if (to - from >= limits.to - limits.from) {
    return undefined;
  }
  const shift = from < limits.from ? limits.from - from : to > limits.to ? limits.to - to : 0n;
  return { from: from + shift, to: to + shift };
}
