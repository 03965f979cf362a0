// gestures: turns the pointer and the wheel into new views.

import { between } from "./place.js";

/** @typedef {import("./place.js").Range} Range */

const LEAST_DRAG_PX = 5;
const WHEEL_PX_PER_DOUBLING = 240;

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

  area.addEventListener("pointerdown", (event) => {
    if (event.button === 0 && event.isPrimary) {
      drag = { start: at(event), view: chart.view, pans: event.shiftKey };
      area.setPointerCapture(event.pointerId);
      chart.point(at(event));
    }
  });
  area.addEventListener("pointermove", (event) => {
    const x = at(event);
    if (drag?.pans) {
      move(between(drag.view, drag.start - x, drag.start - x + 1), true);
    } else if (drag) {
      chart.select(Math.min(drag.start, x), Math.max(drag.start, x));
    }
    chart.point(drag ? null : x);
  });
  area.addEventListener("pointerup", (event) => {
    const x = at(event);
    if (drag && !drag.pans && Math.abs(x - drag.start) * area.clientWidth >= LEAST_DRAG_PX) {
      move(between(chart.view, Math.min(drag.start, x), Math.max(drag.start, x)));
    }
    endDrag();
  });
  area.addEventListener("pointercancel", endDrag);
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
