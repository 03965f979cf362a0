// controls: the buttons above the chart, and their keys.

import { byId, make } from "./dom.js";
import * as place from "./place.js";

/**
 * @typedef {import("./place.js").Range} Range
 * @typedef {import("./api.js").ChartData} ChartData
 */

const SECOND = 1000000000n;
const DAY = 86400n * SECOND;

/** Each ends with the latest data. Only the longest few that the data exceeds are offered. */
const PRESETS = Object.entries({
  Year: 365n * DAY, Month: 30n * DAY, Week: 7n * DAY, Day: DAY, Hour: 3600n * SECOND,
  Minute: 60n * SECOND, Second: SECOND,
});
const MOST_PRESETS = 4;

/** @type {Record<string, [number, number]>} the new view, in fractions of the old */
const MOVES = {
  "earlier": [-0.5, 0.5], "later": [0.5, 1.5], "zoom-in": [0.25, 0.75], "zoom-out": [-0.5, 1.5],
};

/** @type {Record<string, string>} */
const KEYS = {
  "ArrowLeft": "earlier", "ArrowRight": "later", "+": "zoom-in", "=": "zoom-in", "-": "zoom-out",
  "0": "preset-All", "Backspace": "back",
};

/** @param {ChartData} chartData */
export function extentOf({ first, end }) {
  return place.rangeOf({ from: first, to: end });
}

/** @param {ChartData} chartData */
export function update(chartData) {
  const [view, extent] = [place.rangeOf(chartData), extentOf(chartData)];
  const all = place.current().range === undefined;
  const presets = PRESETS.filter(([, length]) => length < extent.to - extent.from);
  const focused = document.activeElement?.id;
  byId("presets").replaceChildren(
    ...[["All", 0n], ...presets.slice(0, MOST_PRESETS)].map(([name, length]) => {
      const button = make("button", "", String(name));
      Object.assign(button, { id: `preset-${name}`, value: String(length) });
      button.setAttribute("aria-pressed", String(
        length === 0n ? all : view.to === extent.to && view.to - view.from === length));
      return button;
    }));
  if (focused?.startsWith("preset-")) {
    document.getElementById(focused)?.focus();
  }
  // Unlike a disabled button, these keep the keyboard's focus.
  for (const [id, disabled] of Object.entries({
    "earlier": view.from <= extent.from, "later": view.to >= extent.to, "zoom-out": all,
    "zoom-in": chartData.atLimit, "back": !place.hasPrevious(),
  })) {
    byId(id).setAttribute("aria-disabled", String(disabled));
  }
}

/**
 * @param {import("./chart.js").Chart} chart
 * @param {(range: Range | undefined) => void} move undefined: all the data
 */
export function listen(chart, move) {
  for (const [id, [left, right]] of Object.entries(MOVES)) {
    byId(id).addEventListener("click", () => move(place.between(chart.view, left, right)));
  }
  byId("back").addEventListener("click", () => place.hasPrevious() && history.back());
  byId("presets").addEventListener("click", ({ target }) => {
    if (target instanceof HTMLButtonElement && chart.chartData !== null) {
      const [{ to }, length] = [extentOf(chart.chartData), BigInt(target.value)];
      move(length === 0n ? undefined : { from: to - length, to });
    }
  });
  byId("answer").addEventListener("keydown", (event) => {
    if (event.key in KEYS && !event.ctrlKey && !event.metaKey && !event.altKey) {
      event.preventDefault();
      byId(KEYS[event.key]).click();
    }
  });
}
