// chart: draws an answer with uPlot, and tells what lies under the pointer.

import { make } from "./dom.js";
import * as format from "./format.js";
import { fraction, rangeOf } from "./place.js";
import { shades, vertices } from "./shapes.js";

/**
 * @typedef {import("./api.js").ChartData} ChartData
 * @typedef {import("./place.js").Range} Range
 */

const FONT = "12px system-ui, sans-serif";
const LABEL_PX = 76; // the least room for a shade's label
const REACH_PX = 24; // how near the pointer has to be to a row

/** @param {string} name of a CSS property, which is read at each drawing to follow the theme */
function colour(name) {
  return () => getComputedStyle(document.documentElement).getPropertyValue(name);
}

/** @param {number} x */
function percent(x) {
  return `${x * 100}%`;
}

export class Chart {
  /** @param {HTMLElement} element */
  constructor(element) {
    /** @type {?ChartData} */
    this.chartData = null;
    /** @type {Range} */
    this.view = { from: 0n, to: 1n };
    // uPlot gets values divided by this power of ten, as it cannot mark very large or small ones.
    this.unit = 1;
    /** @type {[number, number]} */
    this.heights = [0, 1];
    this.blank = true;
    this.plot = new uPlot(this.options(), [[], [], [], [], []], element);
    this.backdrop = make("div", "");
    this.rule = make("div", "rule");
    this.tip = make("div", "tip");
    this.plot.under.append(this.backdrop);
    this.plot.over.append(this.rule, this.tip);
    this.point(null);
    new ResizeObserver(() => {
      if (element.clientWidth > 0) {
        this.plot.setSize({ width: element.clientWidth, height: element.clientHeight });
        queueMicrotask(() => this.draw(this.view));
      }
    }).observe(element);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.plot.redraw());
  }

  /** @returns {uPlot.Options} */
  options() {
    const axis = {
      font: FONT, stroke: colour("--muted"), ticks: { show: false },
      grid: { stroke: colour("--grid"), width: 1 },
    };
    const accent = colour("--accent");
    const edge = { stroke: "transparent", points: { show: false } };
    const ticks = () => (this.chartData?.ticks ?? []).filter(
      ({ ns }) => BigInt(ns) >= this.view.from && BigInt(ns) <= this.view.to);
    return {
      width: 600, height: 300, padding: [12, 20, 0, 0], pxAlign: 0,
      legend: { show: false },
      cursor: { show: false },
      scales: { x: { time: false, range: () => [0, 1] }, y: { range: () => this.heights } },
      axes: [
        {
          ...axis, size: 44, lineGap: 1.3,
          splits: () => ticks().map(({ ns }) => fraction(this.view, ns)),
          values: () => format.ticks(ticks(), this.chartData?.tickStep ?? ""),
        },
        {
          ...axis, space: 44,
          values: (_, splits) => splits.map(
            (y) => (this.blank ? "" : format.number(y * this.unit, 14))),
          size: (_, labels) => 20 + 7.5 * Math.max(2, ...(labels ?? []).map((y) => y.length)),
        },
      ],
      series: [
        {}, edge, edge,
        { stroke: accent, width: 1.6, points: { show: false } },
        { stroke: accent, paths: () => null, points: { show: true, size: 5, fill: accent } },
      ],
      bands: [{ series: [1, 2], fill: colour("--band") }],
    };
  }

  /** @param {?ChartData} chartData */
  show(chartData) {
    this.chartData = chartData;
    this.draw(chartData === null ? this.view : rangeOf(chartData));
  }

  /**
   * While the answer for a new view is on its way, this stretches the last one.
   * @param {Range} view
   */
  draw(view) {
    this.view = view;
    const width = this.plot.bbox.width / devicePixelRatio;
    const all = this.chartData === null ? [] : vertices(this.chartData, view, width);
    const values = all.flatMap(({ value, min, max }) => [value, min, max])
      .flatMap((y) => (y === null ? [] : [y]));
    this.fit(values);
    /** @param {?number} y */
    const scaled = (y) => (y === null ? null : y / this.unit);
    this.plot.setData([
      all.map(({ x }) => x),
      all.map(({ max }) => scaled(max)),
      all.map(({ min }) => scaled(min)),
      all.map(({ value }) => scaled(value)),
      all.map(({ value, dot }) => (dot ? scaled(value) : null)),
    ]);
    this.plot.redraw(false, true); // the marks change even if the scales have not
    const shaded = this.chartData === null ? [] : shades(this.chartData, view);
    this.backdrop.replaceChildren(...shaded.map(
      ({ left, right, kind, label }) => {
        const shade = make("div", `shade ${kind}`, (right - left) * width > LABEL_PX ? label : "");
        Object.assign(shade.style, { left: percent(left), width: percent(right - left) });
        return shade;
      }));
    if (this.blank && !this.backdrop.hasChildNodes()) {
      this.backdrop.append(make("div", "blank", "No points in this range"));
    }
    this.point(null);
  }

  /** @param {number[]} values */
  fit(values) {
    this.blank = values.length === 0;
    if (this.blank) {
      return;
    }
    const [low, high] = [Math.min(...values), Math.max(...values)];
    this.unit = 10 ** Math.max(Math.floor(Math.log10(Math.max(-low, high) || 1)), -300);
    const [bottom, top] = [low / this.unit, high / this.unit];
    const margin = top - bottom > 1e-11 ? (top - bottom) * 0.06 : 0.5;
    this.heights = [bottom - margin, top + margin];
  }

  /**
   * Shows the row that is nearest to a fraction of the view.
   * @param {?number} x
   */
  point(x) {
    this.rule.hidden = this.tip.hidden = true;
    if (x === null || this.chartData === null) {
      return;
    }
    const width = this.plot.over.clientWidth;
    let nearest = null;
    for (const { rows, every } of this.chartData.parts) {
      for (const row of rows) {
        const [left, right] = [row.from.ns, row.to ?? row.from.ns].map(
          (ns) => fraction(this.view, ns));
        const distance = Math.max(left - x, x - right) * width;
        if (distance < (nearest?.distance ?? REACH_PX)) {
          nearest = { distance, row, every, at: Math.min(Math.max((left + right) / 2, 0), 1) };
        }
      }
    }
    if (nearest === null) {
      return;
    }
    const { row, every, at } = nearest;
    const lines = every === null ? [["value", row.value]] : Object.entries(
      { [this.chartData.line]: row.value, min: row.min, max: row.max, count: row.count });
    this.tip.replaceChildren(
      make("strong", "", format.time(row.from)),
      ...(row.value === null ? [make("p", "", "Not yet published")] : []),
      ...lines.flatMap(([name, value]) => (name && value ? make(
        "p", "", make("span", "muted", format.statistic(name)),
        make("span", "", every === null ? value : format.number(value))) : [])));
    this.rule.hidden = this.tip.hidden = false;
    this.rule.style.left = percent(at);
    const beside = at * width + (at > 0.5 ? -12 - this.tip.offsetWidth : 12);
    this.tip.style.left = `${Math.max(Math.min(beside, width - this.tip.offsetWidth), 0)}px`;
  }

  /**
   * Marks a stretch between two fractions of the view.
   * @param {number} left
   * @param {number} right
   */
  select(left, right) {
    const { clientWidth: width, clientHeight: height } = this.plot.over;
    this.plot.setSelect({ left: left * width, width: (right - left) * width, top: 0, height });
    this.plot.over.classList.toggle("selecting", right > left);
  }
}
