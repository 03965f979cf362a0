// format: times, lengths and numbers for people. Times are cut from the gateway's RFC 3339, since
// Date has neither nanoseconds nor the stream's zone.

/** @typedef {import("./api.js").Moment} Moment */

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
  const name = MONTHS[Number(month) - 1];
  const date = `${Number(day)} ${name}`;
  return { year, month: name, date, day: `${date} ${year}`, minute, second, fraction };
}

/** @param {string} length such as "15m" */
function unitOf(length) {
  return length.replace(/^\d+/, "");
}

/**
 * As short as it can be without losing anything; or cut to the precision of a length.
 * @param {Moment} moment
 * @param {string} [length]
 */
export function time(moment, length = "1ns") {
  const { day, minute, second, fraction } = split(moment);
  const kept = ["ns", "us", "ms", "s", "m", "h"].indexOf(unitOf(length));
  const digits = kept < 0 ? "" : fraction.slice(0, Math.max(9 - 3 * kept, 0));
  if (Number(digits) > 0) {
    return `${day}, ${minute}:${second}.${digits}`;
  }
  if (second !== "00" && kept >= 0 && kept <= 3) {
    return `${day}, ${minute}:${second}`;
  }
  return kept < 0 || (minute === "00:00" && length === "1ns") ? day : `${day}, ${minute}`;
}

/**
 * @param {Moment} from
 * @param {Moment} to
 * @param {string} [length]
 */
export function range(from, to, length) {
  const [start, end] = [time(from, length), time(to, length)];
  return `${start} – ${end.replace(`${split(from).day}, `, "")}`;
}

/** @param {string} text of a grant, whose range is in RFC 3339 */
export function grant(text) {
  return text.replace(/(?<=(?:from|until) )\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d)/g,
    (found) => time({ ns: "", text: found }));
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

/** @param {string} name */
export function statistic(name) {
  return STATISTICS[name] ?? name[0].toUpperCase() + name.slice(1);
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
