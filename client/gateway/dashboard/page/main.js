// main: follows the URL. Each change of place cancels the requests for the one before.

import { Failure, get, hasToken, keepToken } from "./api.js";
import { Chart } from "./chart.js";
import * as controls from "./controls.js";
import { byId, setTexts } from "./dom.js";
import * as gestures from "./gestures.js";
import * as panels from "./panels.js";
import * as picker from "./picker.js";
import * as place from "./place.js";

/** @typedef {import("./api.js").Stream} Stream */

const SETTLE_MS = 140; // a gesture has ended after this long
const [LEAST_BUCKETS, MOST_BUCKETS] = [200, 2000];

const chart = new Chart(byId("chart"));
const columns = /** @type {HTMLSelectElement} */ (byId("column"));
const token = /** @type {HTMLInputElement} */ (byId("token"));

/** @type {?{name: string, stream?: Stream}} */
let described = null;
let asking = new AbortController();
let settling = 0;

/** @param {boolean} busy */
function setBusy(busy) {
  document.querySelector("main")?.setAttribute("aria-busy", String(busy));
  if (busy) {
    setTexts({ verdict: "Verifying…" });
  }
}

function cancel() {
  clearTimeout(settling);
  asking.abort();
  asking = new AbortController();
  return asking.signal;
}

/** @param {?import("./api.js").ChartData} chartData */
function showChartData(chartData) {
  chart.show(chartData);
  panels.showTable(chartData);
}

/** @param {string} [error] */
function askForToken(error = "") {
  byId("app").hidden = true;
  byId("login").hidden = false;
  setTexts({ "login-error": error });
  token.focus();
}

/** @param {unknown} error */
function fail(error) {
  if (error instanceof DOMException && error.name === "AbortError") {
    return;
  }
  cancel();
  setBusy(false);
  showChartData(null);
  if (!(error instanceof Failure)) {
    panels.showProblem({ status: -1, message: String(error) });
    throw error;
  }
  if (error.status === 401) {
    askForToken("The gateway did not accept that token.");
  } else {
    panels.showProblem(error);
  }
}

/**
 * @param {string} name
 * @param {AbortSignal} signal
 */
async function describe(name, signal) {
  if (described?.name !== name) {
    described = { name };
    showChartData(null);
    panels.showEmpty("Loading…", "");
    panels.showStream(name, null);
  }
  const known = described;
  if (known.stream === undefined) {
    const stream = await get("stream", { stream: name }, signal);
    panels.showStream(name, stream);
    known.stream = stream;
  }
  return /** @type {Stream} */ (known.stream);
}

/** @param {AbortSignal} signal */
async function showPlace(signal) {
  const here = place.current();
  const stream = await describe(here.stream, signal);
  const column = here.column ?? stream.columns.find(({ readable }) => readable)?.name;
  columns.value = column ?? "";
  const width = byId("heading").clientWidth;
  const buckets = String(Math.min(Math.max(width - 120, LEAST_BUCKETS), MOST_BUCKETS));
  const began = performance.now();
  /** @type {?import("./api.js").ChartData} */
  const chartData = column === undefined ? null
    : await get("series", { ...place.parameters({ ...here, column }), buckets }, signal);
  if (chartData === null) {
    panels.showEmpty("No data yet", stream.access === "reader"
      ? "There is none in what was shared with you." : "This stream has no points.");
  } else {
    place.replace({ ...here, column, range: here.range && place.rangeOf(chartData) });
    panels.showAnswer(chartData, performance.now() - began);
    controls.update(chartData);
  }
  showChartData(chartData);
}

/** @param {AbortSignal} signal */
async function showFirst(signal) {
  described = null;
  panels.showStream("", null);
  panels.showEmpty("Loading…", "");
  /** @type {import("./api.js").Listing} */
  const { streams, total } = await get("streams", {}, signal);
  if (total === 0) {
    panels.showEmpty("No streams yet", "Import a file with timecrypt import, send points to " +
      "this gateway, or have someone share a stream with you.");
    return;
  }
  const sound = streams.filter(({ broken }) => !broken);
  const first = sound.find(({ access }) => access === "owner") ?? sound[0] ?? streams[0];
  place.replace({ stream: first.name });
  picker.mark();
  await showPlace(signal);
}

function load() {
  const signal = cancel();
  setBusy(true);
  picker.mark();
  (place.current().stream === "" ? showFirst : showPlace)(signal).then(() => setBusy(false), fail);
}

/** @param {place.Place} target */
function go(target) {
  place.push(target);
  load();
}

/**
 * The chart moves at once. A gesture that is still going on is asked about when it rests.
 * @param {place.Range | undefined} wanted
 */
function move(wanted, continuing = false) {
  const { chartData, view } = chart;
  if (chartData === null) {
    return;
  }
  const shown = place.rangeOf(chartData);
  if (wanted && chartData.atLimit && view.to - view.from <= shown.to - shown.from &&
      Number(wanted.to - wanted.from) < 0.999 * Number(view.to - view.from)) {
    return;
  }
  const extent = controls.extentOf(chartData);
  const target = { ...place.current(), range: wanted && place.within(wanted, extent) };
  chart.draw(target.range ?? extent);
  cancel();
  setBusy(true);
  settling = setTimeout(() => go(target), continuing ? SETTLE_MS : 0);
}

function takeToken() {
  const given = place.takeToken();
  if (given !== null) {
    keepToken(given);
  }
  return given !== null;
}

function start() {
  if (!hasToken()) {
    askForToken();
    return;
  }
  byId("login").hidden = true;
  byId("app").hidden = false;
  delete described?.stream;
  load();
  picker.load().catch(fail);
}

gestures.listen(chart, move);
controls.listen(chart, move);
picker.listen((stream) => go({ stream }), fail);
columns.addEventListener("change", () => go({ ...place.current(), column: columns.value }));
byId("values").addEventListener("toggle", () => panels.showTable(chart.chartData));
byId("refresh").addEventListener("click", start);
byId("retry").addEventListener("click", start);
byId("login").addEventListener("submit", (event) => {
  event.preventDefault();
  keepToken(token.value.trim());
  token.value = "";
  start();
});
addEventListener("popstate", () => (takeToken() || !hasToken() ? start() : load()));
takeToken();
start();
