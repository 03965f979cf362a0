// gestures: turns the pointer, two fingers and the wheel into new views.

import { between } from "./place.js";

/** @typedef {import("./place.js").Range} Range */

const LEAST_DRAG_PX = 5;
const WHEEL_PX_PER_DOUBLING = 240;
const LEAST_PINCH = 0.04; // fingers count as at least this far apart, as a fraction of the width

/**
 * The view in which the times that were under two fingers still are.
 * @param {Range} view
 * @param {number[]} starts where they were in it, as fractions
 * @param {number[]} places where they are
 */
function pinched(view, starts, places) {
  const [before, now] = [starts, places].map(([a, b]) => (
    { middle: (a + b) / 2, width: Math.max(Math.abs(a - b), LEAST_PINCH) }));
  const factor = before.width / now.width;
  const left = before.middle - now.middle * factor;
  return between(view, left, left + factor);
}

/**
 * @param {import("./chart.js").Chart} chart
 * @param {(range: Range | undefined, continuing?: boolean) => void} move undefined: all the data
 */
export function listen(chart, move) {
  const area = chart.plot.over;
  /** @param {MouseEvent} event */
  const at = (event) => {
    const { left, width } = area.getBoundingClientRect();
    return Math.min(Math.max((event.clientX - left) / width, 0), 1);
  };
  /** @type {?{start: number, view: Range, pans: boolean}} */
  let drag = null;
  const endDrag = () => {
    drag = null;
    chart.select(0, 0);
  };

  /** @type {Map<number, number>} where each pointer is that is down */
  const down = new Map();
  /** @type {?{view: Range, starts: number[]}} */
  let pinch = null;

  area.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) {
      return;
    }
    down.set(event.pointerId, at(event));
    area.setPointerCapture(event.pointerId);
    endDrag();
    pinch = down.size === 2 ? { view: chart.view, starts: [...down.values()] } : null;
    if (down.size === 1) {
      drag = { start: at(event), view: chart.view, pans: event.shiftKey };
      chart.point(at(event));
    }
  });
  area.addEventListener("pointermove", (event) => {
    const x = at(event);
    if (down.has(event.pointerId)) {
      down.set(event.pointerId, x);
    }
    if (pinch) {
      move(pinched(pinch.view, pinch.starts, [...down.values()]), true);
    } else if (drag?.pans) {
      move(between(drag.view, drag.start - x, drag.start - x + 1), true);
    } else if (drag) {
      chart.select(Math.min(drag.start, x), Math.max(drag.start, x));
    }
    chart.point(down.size > 0 ? null : x);
  });
  /** @param {PointerEvent} event */
  const lift = (event) => {
    down.delete(event.pointerId);
    pinch = null;
    endDrag();
  };
  area.addEventListener("pointerup", (event) => {
    const x = at(event);
    if (drag && !drag.pans && Math.abs(x - drag.start) * area.clientWidth >= LEAST_DRAG_PX) {
      move(between(chart.view, Math.min(drag.start, x), Math.max(drag.start, x)));
    }
    lift(event);
  });
  area.addEventListener("pointercancel", lift);
  // A finger leaves as soon as it is lifted, and what it tapped should stay.
  area.addEventListener("pointerleave", (event) => {
    if (event.pointerType !== "touch") {
      chart.point(null);
    }
  });
  area.addEventListener("dblclick", () => move(undefined));

  area.addEventListener("wheel", (event) => {
    event.preventDefault();
    const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 32;
    if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      const shift = event.deltaX * pixels / area.clientWidth;
      move(between(chart.view, shift, shift + 1), true);
    } else {
      const doublings = Math.min(Math.max(event.deltaY * pixels / WHEEL_PX_PER_DOUBLING, -4), 4);
      const [x, factor] = [at(event), 2 ** doublings];
      move(between(chart.view, x - x * factor, x + (1 - x) * factor), true);
    }
  }, { passive: false });
}
