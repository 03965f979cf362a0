// format: times, lengths, names and numbers for people. Times are cut from the gateway's RFC 3339,
// since Date has neither nanoseconds nor the stream's zone.

/** @typedef {import("./api.js").Moment} Moment */

const MODEL = ".timecrypt-model,name=";
const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

/** @type {Record<string, string>} */
const UNITS = {
  ns: "nanosecond", us: "microsecond", ms: "millisecond", s: "second", m: "minute", h: "hour",
  d: "day", w: "week", mo: "month", y: "year",
};

/** @type {Record<string, string>} */
const STATISTICS = { min: "Minimum", max: "Maximum", count: "Points", time_mean: "Time mean" };

/** @param {Moment} moment */
function split({ text }) {
  const [, year, month, day, minute, second, fraction = ""] =
    /^(\d+)-(\d+)-(\d+)T(\d+:\d+):(\d+)(?:\.(\d+))?/.exec(text) ?? [];
  const word = MONTHS[Number(month) - 1];
  const date = `${Number(day)} ${word}`;
  return { year, month: word, date, day: `${date} ${year}`, minute, second, fraction };
}

/** @param {string} length such as "15m" */
function unitOf(length) {
  return length.replace(/^\d+/, "");
}

/** @param {Moment} moment */
function isMidnight({ text }) {
  return /T00:00:00[Z+-]/.test(text);
}

/**
 * The time of day, as short as it can be without losing anything.
 * @param {Moment} moment
 */
function clock(moment) {
  const { minute, second, fraction } = split(moment);
  return fraction !== "" ? `${minute}:${second}.${fraction}`
    : second !== "00" ? `${minute}:${second}` : minute;
}

/** @param {Moment} moment */
function dayAndClock(moment) {
  const offset = moment.repeats ? ` (${/(Z|[+-][\d:]+)$/.exec(moment.text)?.[0]})` : "";
  return `${split(moment).day}, ${clock(moment)}${offset}`;
}

/** @param {Moment} moment */
export function time(moment) {
  return isMidnight(moment) ? split(moment).day : dayAndClock(moment);
}

/**
 * @param {string} date such as "2024-02-29". One that does not exist stays as it is
 * @param {number} days
 */
export function addDays(date, days) {
  const [same, moved] = [0, days].map(
    (count) => new Date(Date.parse(date) + count * 86400000).toJSON()?.slice(0, 10));
  return same === date ? moved : date;
}

/**
 * Exactly. Whole days go from the first to the last, and all else ends just before its last time.
 * @param {Moment} from
 * @param {Moment} to
 */
export function range(from, to) {
  const { day } = split(from);
  if (!isMidnight(from) || !isMidnight(to)) {
    return `${dayAndClock(from)} – ${dayAndClock(to).replace(`${day}, `, "")}`;
  }
  const last = split({ ns: "", text: `${addDays(to.text.slice(0, 10), -1)}T00:00:00` }).day;
  return last === day ? day : `${day} – ${last}`;
}

/**
 * The same, as it would be typed.
 * @param {Moment} from
 * @param {Moment} to
 */
export function typed(from, to) {
  return isMidnight(from) && isMidnight(to)
    ? [from.text.slice(0, 10), addDays(to.text.slice(0, 10), -1)]
    : [from, to].map((end) => (end.repeats ? end.text : `${end.text.slice(0, 10)} ${clock(end)}`));
}

/**
 * An end keeps its time of day, since it is not a day that is included.
 * @param {string} text of a grant, whose times are in RFC 3339
 */
export function grant(text) {
  return text
    .replace(/(from|until|at) (\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d))/g, (_, word, found) => (
      `${word} ${(word === "from" ? time : dayAndClock)({ ns: "", text: found })}`))
    .replace(/for each (\d+[a-z]{1,2})\b/g, (_, length) => `per ${period(length)}`);
}

/**
 * The labels of an axis. A second line has the coarser part, wherever that changes.
 * @param {Moment[]} moments
 * @param {string} step
 */
export function ticks(moments, step) {
  let previous = "";
  return moments.map((moment) => {
    const { year, month, date, day, minute, second, fraction } = split(moment);
    const [ms, us, ns] = fraction.padEnd(9, "0").match(/.../g) ?? [];
    /** @type {Record<string, string[]>} */
    const labels = {
      y: [year, ""], mo: [month, year], w: [date, year], d: [date, year], h: [minute, date],
      m: [minute, date], s: [`${minute}:${second}`, date], ms: [`${second}.${ms}`, minute],
      us: [`.${ms}${us}`, `${minute}:${second}`], ns: [`…${us}${ns}`, `${second}.${ms}…`],
    };
    const [fine, coarse] = labels[unitOf(step)] ?? [day, ""];
    const label = coarse === previous ? fine : `${fine}\n${coarse}`;
    previous = coarse;
    return label;
  });
}

/** @param {string} text "1d" gives "day", and "15m" gives "15 minutes" */
export function period(text) {
  const count = parseInt(text, 10);
  return count === 1 ? UNITS[unitOf(text)] : `${count} ${UNITS[unitOf(text)]}s`;
}

/** @param {string} text */
export function sentence(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** @param {string} key */
export function statistic(key) {
  return STATISTICS[key] ?? sentence(key);
}

/** @param {string} who a contact's name, or an id, which is too long to show */
export function person(who) {
  return who.replace(/^(tc1\w{8})\w{30,}$/, "$1…");
}

/** @param {string} stream null for one's own */
export function owner(stream) {
  return /^([\w.@-]+)\//.exec(stream)?.[1] ?? null;
}

/** @param {string} stream */
export function isModel(stream) {
  return stream.startsWith(MODEL);
}

/** @param {string} stream */
export function unescaped(stream) {
  return stream.replace(/\\(.)/g, "$1");
}

/** @param {string} stream */
export function name(stream) {
  return isModel(stream) ? `the model ${stream.slice(MODEL.length)}`
    : unescaped(stream).replace(/^\w+(?=\/)/, person);
}

/** @param {import("./place.js").Source} one */
export function source({ stream, column }) {
  return `${name(stream)} · ${column}`;
}

/**
 * Rounds to `digits` significant ones, but keeps all of a whole number's.
 * @param {string | number} value
 * @param {number} [digits]
 */
export function number(value, digits = 6) {
  if (typeof value === "string" && /^-?\d{1,20}$/.test(value)) {
    return BigInt(value).toLocaleString("en-US");
  }
  const size = Math.abs(Number(value));
  if (!Number.isFinite(size)) {
    return String(value);
  }
  if (size !== 0 && (size < 1e-5 || size >= 1e15)) {
    return Number(Number(value).toPrecision(digits)).toExponential();
  }
  const maximumSignificantDigits = Math.max(digits, size.toFixed(0).length);
  return Number(value).toLocaleString("en-US", { maximumSignificantDigits });
}
