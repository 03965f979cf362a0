// chart: draws an answer with uPlot, and tells what lies under the pointer.
//
// Traces with one unit share an axis, and so do those of one column without a unit. uPlot gets
// every value as a height from 0 to 1, and each axis has a scale of its own just for its marks.

import { make, setChildren } from "./dom.js";
import * as format from "./format.js";
import { fraction, MOST_SOURCES, rangeOf } from "./place.js";
import { shades, vertices } from "./shapes.js";

/**
 * @typedef {import("./answer.js").Drawn} Drawn
 * @typedef {import("./place.js").Range} Range
 * @typedef {import("./shapes.js").Vertex} Vertex
 *
 * @typedef {object} Axis
 * @property {Drawn} first of its traces
 * @property {number} factor a power of ten, as uPlot cannot mark very large or small numbers
 * @property {number} low divided by that, as is the next
 * @property {number} high
 */

const FONT = "12px system-ui, sans-serif";
const LABEL_PX = 76; // the least room for a shade's label
const REACH_PX = 24; // how near the pointer has to be to a row
const NUMBERS = Array.from({ length: MOST_SOURCES }, (_, i) => i);

/** @param {string} name of a CSS property, which is read at each drawing to follow the theme */
function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(name);
}

/** @param {number} x */
function percent(x) {
  return `${x * 100}%`;
}

/** @param {Drawn} trace */
function axisName({ unit, source }) {
  return unit || source.column;
}

/**
 * @param {Drawn} first
 * @param {Vertex[]} all of its traces
 * @returns {Axis[]} none if they have no value
 */
function fit(first, all) {
  const values = all.flatMap(({ value, min, max }) => [value, min, max])
    .flatMap((y) => (y === null ? [] : [y]));
  if (values.length === 0) {
    return [];
  }
  const [least, most] = [Math.min, Math.max].map((pick) => values.reduce((a, b) => pick(a, b)));
  const factor = 10 ** Math.max(Math.floor(Math.log10(Math.max(-least, most) || 1)), -300);
  const [low, high] = [least / factor, most / factor];
  const margin = high - low > 1e-11 ? (high - low) * 0.06 : 0.5;
  return [{ first, factor, low: low - margin, high: high + margin }];
}

/**
 * The row that is nearest to a fraction of the view.
 * @param {Drawn} trace
 * @param {Range} view
 * @param {number} x
 * @param {number} width in pixels
 */
function nearestRow(trace, view, x, width) {
  let nearest = null;
  for (const { rows, from, to } of trace.data.parts) {
    for (const row of rows) {
      const left = Math.max(fraction(view, row.from.ns), fraction(view, from.ns));
      const right = Math.min(fraction(view, (row.to ?? row.from).ns), fraction(view, to.ns));
      const distance = Math.max(left - x, x - right) * width;
      if (distance < (nearest?.distance ?? REACH_PX)) {
        nearest = { trace, distance, row, at: Math.min(Math.max((left + right) / 2, 0), 1) };
      }
    }
  }
  return nearest === null ? [] : [nearest];
}

/**
 * @param {Drawn} trace
 * @param {import("./api.js").Row} row
 * @param {boolean} isAlone
 */
function describe({ data, unit, source, number }, row, isAlone) {
  const lines = row.to === undefined ? [["value", row.value]] : Object.entries(
    isAlone ? { [data.line]: row.value, min: row.min, max: row.max, count: row.count }
      : { [data.line]: row.value });
  return [
    ...(isAlone ? [] : [make("div", `key trace${number}`, format.source(source))]),
    make("strong", "", row.to ? format.range(row.from, row.to) : format.time(row.from)),
    ...(row.value === null ? [make("p", "", "Not yet published")] : []),
    ...lines.flatMap(([name, value]) => (name && value ? make(
      "p", "", make("span", "muted", format.statistic(name)),
      make("span", "", `${row.to ? format.number(value) : value} ${name === "count" ? "" : unit}`
        .trim())) : [])),
  ];
}

export class Chart {
  /** @param {HTMLElement} element */
  constructor(element) {
    /** @type {Drawn[]} */
    this.traces = [];
    /** @type {Range} */
    this.view = { from: 0n, to: 1n };
    /** @type {Axis[]} */
    this.axes = [];
    /** @type {?number} the fraction of the view that is pointed at */
    this.pointed = null;
    this.plot = new uPlot(
      this.options(), [[], ...NUMBERS.flatMap(() => [[], [], [], []])], element);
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
    const marks = { font: FONT, ticks: { show: false } };
    const grid = { stroke: () => colour("--grid"), width: 1 };
    const edge = { stroke: "transparent", points: { show: false } };
    const ticks = () => (this.traces[0]?.data.ticks ?? []).filter(
      ({ ns }) => BigInt(ns) >= this.view.from && BigInt(ns) <= this.view.to);
    /** @type {uPlot.Scales} */
    const scales = { x: { time: false, range: () => [0, 1] }, y: { range: () => [0, 1] } };
    for (const i of NUMBERS) {
      scales[`axis${i}`] = { range: () => [this.axes[i]?.low ?? null, this.axes[i]?.high ?? null] };
    }
    /** @type {(i: number) => uPlot.Axis} */
    const yAxis = (i) => ({
      ...marks, scale: `axis${i}`, side: i === 0 ? 3 : 1, space: 44,
      grid: { ...grid, show: i === 0 },
      stroke: () => colour(
        this.axes.length > 1 ? `--trace${this.axes[i]?.first.number}` : "--muted"),
      values: (_, splits) => splits.map((y) => format.number(y * this.axes[i]?.factor, 14)),
      size: (_, labels) => 20 + 7.5 * Math.max(2, ...(labels ?? []).map((y) => y.length)),
    });
    return {
      width: 600, height: 300, padding: [12, 20, 0, 0], pxAlign: 0, scales,
      legend: { show: false },
      cursor: { show: false },
      axes: [
        {
          ...marks, grid, stroke: () => colour("--muted"), size: 44, lineGap: 1.3,
          splits: () => ticks().map(({ ns }) => fraction(this.view, ns)),
          values: () => format.ticks(ticks(), this.traces[0]?.data.tickStep ?? ""),
        },
        ...NUMBERS.map(yAxis),
      ],
      series: [{}, ...NUMBERS.flatMap((i) => {
        const stroke = () => colour(`--trace${i}`);
        return [
          edge, edge, { stroke, width: 1.6, points: { show: false } },
          { stroke, paths: () => null, points: { show: true, size: 5, fill: stroke } },
        ];
      })],
      bands: NUMBERS.map((i) => (
        { series: [4 * i + 1, 4 * i + 2], fill: () => `${colour(`--trace${i}`)}2b` })),
    };
  }

  /** @param {Drawn[]} traces */
  show(traces) {
    this.traces = traces;
    this.draw(traces.length === 0 ? this.view : rangeOf(traces[0].data));
  }

  /**
   * While the answer for a new view is on its way, this stretches the last one.
   * @param {Range} view
   */
  draw(view) {
    this.view = view;
    const width = this.plot.bbox.width / devicePixelRatio;
    const all = this.traces.flatMap((trace) => vertices(trace.data, view, width).map(
      (vertex) => ({ ...vertex, trace }))).sort((a, b) => a.x - b.x);
    this.axes = this.traces
      .filter((trace, i) => i === this.traces.findIndex((one) => axisName(one) === axisName(trace)))
      .flatMap((first) => fit(
        first, all.filter(({ trace }) => axisName(trace) === axisName(first))));
    // uPlot breaks a line at null, and passes over undefined.
    this.plot.setData([all.map(({ x }) => x), ...NUMBERS.flatMap((number) => {
      const own = this.traces.find((trace) => trace.number === number);
      const axis = own && this.axes.find(({ first }) => axisName(first) === axisName(own));
      /** @param {(vertex: Vertex) => ?number} pick */
      const heights = (pick) => all.map((vertex) => {
        const y = vertex.trace === own ? pick(vertex) : undefined;
        return axis && typeof y === "number"
          ? (y / axis.factor - axis.low) / (axis.high - axis.low) : y;
      });
      return [
        heights(({ max }) => max), heights(({ min }) => min), heights(({ value }) => value),
        heights(({ value, dot }) => (dot ? value : null)),
      ];
    })]);
    this.plot.redraw(false, true); // the marks change even if the scales have not
    setChildren("units", this.axes.length === 1 && this.axes[0].first.unit === "" ? []
      : this.axes.map(({ first }) => make("span", `trace${first.number}`, axisName(first))));
    this.shade(width);
    this.point(this.pointed);
  }

  /** @param {number} width in pixels */
  shade(width) {
    const all = this.traces.flatMap(({ data }) => shades(data, this.view));
    this.backdrop.replaceChildren(...all.map(({ left, right, kind, label }) => {
      const hasRoom = (right - left) * width > LABEL_PX && this.traces.length === 1;
      const shade = make("div", `shade ${kind}`, hasRoom ? label : "");
      Object.assign(shade.style, { left: percent(left), width: percent(right - left) });
      return shade;
    }));
    if (this.axes.length === 0 && all.length === 0) {
      this.backdrop.append(make("div", "blank", "No points in this range"));
    }
  }

  /**
   * Shows each trace's row that is nearest to a fraction of the view.
   * @param {?number} x
   */
  point(x) {
    this.pointed = x;
    const width = this.plot.over.clientWidth;
    const found = this.traces.flatMap(
      (one) => (x === null ? [] : nearestRow(one, this.view, x, width)));
    this.rule.hidden = this.tip.hidden = found.length === 0;
    if (found.length === 0) {
      return;
    }
    const [{ at }] = found;
    this.tip.replaceChildren(
      ...found.flatMap(({ trace, row }) => describe(trace, row, this.traces.length === 1)));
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

  /** A copy of it that needs no script, and scales to any width. */
  picture() {
    const { bbox, ctx: { canvas } } = this.plot;
    const backdrop = /** @type {HTMLElement} */ (this.backdrop.cloneNode(true));
    Object.assign(backdrop.style, {
      left: percent(bbox.left / canvas.width), width: percent(bbox.width / canvas.width),
      top: percent(bbox.top / canvas.height), height: percent(bbox.height / canvas.height),
    });
    return make("div", "picture", backdrop, Object.assign(
      make("img", ""), { src: canvas.toDataURL(), alt: "A chart of the values in the table" }));
  }
}
