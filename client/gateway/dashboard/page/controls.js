// controls: the buttons and the dates around the chart, and their keys.

import { byId, make, setChildren } from "./dom.js";
import * as format from "./format.js";
import * as place from "./place.js";

/**
 * @typedef {import("./place.js").Range} Range
 * @typedef {import("./chart.js").Chart} Chart
 */

const SECOND = 1000000000n;
const DAY = 86400n * SECOND;

/** @type {[string, string, bigint][]} Each ends with the latest data, and is offered if shorter. */
const PRESETS = [
  ["Year", "365d", 365n * DAY], ["Month", "30d", 30n * DAY], ["Week", "7d", 7n * DAY],
  ["Day", "24h", DAY], ["Hour", "1h", 3600n * SECOND], ["Minute", "1m", 60n * SECOND],
  ["Second", "1s", SECOND],
];
const MOST_PRESETS = 5;

/** @type {Record<string, [number, number]>} the new view, in fractions of the old */
const MOVES = {
  "earlier": [-0.5, 0.5], "later": [0.5, 1.5], "zoom-in": [0.25, 0.75], "zoom-out": [-0.5, 1.5],
};

/** @type {Record<string, string>} */
const KEYS = {
  "ArrowLeft": "earlier", "ArrowRight": "later", "+": "zoom-in", "=": "zoom-in", "-": "zoom-out",
  "0": "preset-All", "Backspace": "back",
};

const [start, end] = ["start", "end"].map((id) => /** @type {HTMLInputElement} */ (byId(id)));

/** @param {Chart} chart which has traces */
export function extentOf({ traces }) {
  return place.hull(traces.map(({ data }) => place.rangeOf({ from: data.first, to: data.end })));
}

/** A date without a time includes all of its day, as in the heading. */
export function typedDates() {
  const last = end.value.trim();
  return {
    start: start.value.trim(), end: /^\d{4}-\d\d-\d\d$/.test(last) ? format.addDays(last, 1) : last,
  };
}

/** @param {Chart} chart which has traces */
export function update(chart) {
  const [{ data }] = chart.traces;
  const [view, extent] = [place.rangeOf(data), extentOf(chart)];
  const { range, last = "", live = false } = place.current();
  const offered = PRESETS.filter(([, , length]) => length < extent.to - extent.from)
    .slice(0, MOST_PRESETS);
  const presets = PRESETS.filter((preset) => offered.includes(preset) || preset[1] === last);
  setChildren("presets", [["All", ""], ...presets].map(([name, value]) => Object.assign(
    make("button", "", String(name)),
    { id: `preset-${name}`, value, ariaPressed: String(!range && last === value) })));
  byId("live").ariaPressed = String(live);
  // Unlike a disabled button, these keep the keyboard's focus.
  for (const [id, disabled] of Object.entries({
    "earlier": view.from <= extent.from, "later": view.to >= extent.to, "zoom-out": !range && !last,
    "zoom-in": data.atLimit, "back": !place.hasPrevious(),
  })) {
    byId(id).ariaDisabled = String(disabled);
  }
  if (!live || !byId("dates").contains(document.activeElement)) {
    [start.value, end.value] = format.typed(data.from, data.to);
    byId("dates-error").replaceChildren();
  }
}

/**
 * @param {Chart} chart
 * @param {(range: Range | undefined) => void} move undefined: all the data
 * @param {(target: place.Place) => void} go
 */
export function listen(chart, move, go) {
  for (const [id, [left, right]] of Object.entries(MOVES)) {
    byId(id).addEventListener("click", () => move(place.between(chart.view, left, right)));
  }
  byId("back").addEventListener("click", () => place.hasPrevious() && history.back());
  byId("presets").addEventListener("click", ({ target }) => {
    if (target instanceof HTMLButtonElement) {
      go({ ...place.current(), range: undefined, last: target.value });
    }
  });
  byId("live").addEventListener("click", () => {
    const { sources, range, last, live } = place.current();
    go({ sources, last: range ? `${range.to - range.from}ns` : last, live: !live });
  });
  byId("answer").addEventListener("keydown", (event) => {
    if (event.key in KEYS && !event.ctrlKey && !event.metaKey && !event.altKey &&
        !(event.target instanceof HTMLInputElement)) {
      event.preventDefault();
      byId(KEYS[event.key]).click();
    }
  });
}
