// main: follows the URL. Each change of place cancels the requests for the one before.

import * as answer from "./answer.js";
import { Failure, get, hasToken, keepToken, obstacle } from "./api.js";
import { Chart } from "./chart.js";
import * as controls from "./controls.js";
import { byId, formById, onSubmit, setTexts } from "./dom.js";
import * as download from "./download.js";
import * as gestures from "./gestures.js";
import * as heading from "./heading.js";
import * as panels from "./panels.js";
import * as people from "./people.js";
import * as picker from "./picker.js";
import * as place from "./place.js";
import * as share from "./share.js";
import * as states from "./states.js";

const SETTLE_MS = 140; // a gesture has ended after this long
const PATIENCE_MS = 700; // without an answer by then, the gateway is asked how its server is
const REPEAT_MS = 2000; // for a live view, an empty one, and an outage
const [LEAST_BUCKETS, MOST_BUCKETS] = [200, 2000];

const chart = new Chart(byId("chart"));
const token = /** @type {HTMLInputElement} */ (byId("token"));

/** @type {answer.Trace[]} those on the page */
let traces = [];
let asking = new AbortController();
let timer = 0;

/** @param {boolean} busy */
function setBusy(busy) {
  byId("content").ariaBusy = String(busy);
  if (busy) {
    setTexts({ verdict: "Verifying…" });
  }
}

function cancel() {
  clearTimeout(timer);
  asking.abort();
  asking = new AbortController();
  return asking.signal;
}

/** @param {answer.Trace[]} shown */
function showTraces(shown) {
  traces = shown;
  chart.show(answer.drawn(traces));
  panels.showTable(chart.traces);
}

/** @param {string} [error] */
function askForToken(error = "") {
  byId("app").hidden = true;
  byId("login").hidden = false;
  setTexts({ "login-error": error });
  token.focus();
}

/** @param {Failure} failure */
function showFailure(failure) {
  const { sources, sharing } = place.current();
  setBusy(false);
  showTraces([]);
  heading.showTitle(sharing ? "Sharing" : sources[0]?.stream ?? "");
  states.showProblem(failure, sources[0]?.stream ?? "");
}

function repeat() {
  timer = setTimeout(() => (document.hidden ? repeat() : load(true)), REPEAT_MS);
}

/** @param {unknown} error */
function fail(error) {
  if (error instanceof DOMException && error.name === "AbortError") {
    return;
  }
  cancel();
  if (!(error instanceof Failure)) {
    showFailure(new Failure(-1, String(error)));
    throw error;
  }
  showFailure(error);
  if (error.status === 401) {
    askForToken("The gateway did not accept that token.");
  } else if (error.isOutage) {
    repeat();
  } else {
    picker.load();
  }
}

/**
 * The gateway tries its server for a quarter of a minute, which is too long to wait in silence.
 * @param {AbortSignal} signal
 */
function watchServer(signal) {
  timer = setTimeout(async () => {
    const words = await obstacle(signal);
    if (!signal.aborted && words !== null) {
      showFailure(new Failure(503, words));
    } else if (!signal.aborted) {
      watchServer(signal);
    }
  }, PATIENCE_MS);
}

/**
 * @param {place.Place} here
 * @param {Record<string, string>} range
 * @param {AbortSignal} signal
 */
function ask(here, range, signal) {
  const width = byId("content").clientWidth - 176;
  return answer.ask(here, range, Math.min(Math.max(width, LEAST_BUCKETS), MOST_BUCKETS), signal);
}

/**
 * These two say whether to look again soon.
 * @param {AbortSignal} signal
 */
async function showPlace(signal) {
  const here = place.current();
  const began = performance.now();
  const found = await ask(here, place.rangeParameters(here), signal);
  const [first] = answer.drawn(found);
  place.replace({
    ...here, sources: found.map(({ source }) => source), round: false,
    range: here.range && first ? place.rangeOf(first.data) : here.range,
  });
  picker.mark();
  heading.showStream(found, reload);
  showTraces(found);
  if (first === undefined) {
    states.showNoData(found[0]);
    return true;
  }
  panels.showAnswer(found, performance.now() - began, (sources) => go({ ...here, sources }));
  controls.update(chart);
  states.reveal("answer");
  return here.live === true;
}

/** @param {AbortSignal} signal */
async function showFirst(signal) {
  /** @type {import("./api.js").Listing} */
  const { streams, total, id } = await get("streams", {}, signal);
  if (total === 0) {
    heading.showTitle("");
    states.showNoStreams(id);
    return true;
  }
  const sound = streams.filter(({ broken }) => !broken);
  const first = sound.find(({ access }) => access === "owner") ?? sound[0] ?? streams[0];
  place.replace({ sources: [{ stream: first.name, column: "" }] });
  picker.load();
  return showPlace(signal);
}

/** @param {AbortSignal} signal */
async function showSharing(signal) {
  heading.showTitle("Sharing");
  await people.show(signal, reload);
  states.reveal("sharing");
  return false;
}

/** @param {boolean} [quietly] the page stays as it is until the answer has come */
function load(quietly = false) {
  const signal = cancel();
  const { sources, sharing } = place.current();
  const hadProblem = states.isShown("problem");
  const isSame = sharing ? states.isShown("sharing")
    : place.link({ sources }) === place.link({ sources: traces.map(({ source }) => source) }) &&
      !states.isShown("sharing");
  if (!quietly) {
    setBusy(true);
    picker.mark();
  }
  // Figures must never stand under another stream's or column's name.
  if (!quietly && !isSame && !hadProblem) {
    if (sources[0]?.stream !== traces[0]?.source.stream) {
      heading.showTitle(sources[0]?.stream ?? "");
    }
    showTraces([]);
    states.showEmpty("Loading…", "");
  }
  watchServer(signal);
  (sharing ? showSharing : sources.length === 0 ? showFirst : showPlace)(signal).then((again) => {
    cancel();
    setBusy(false);
    if (hadProblem) {
      picker.load();
    }
    if (again) {
      repeat();
    }
  }, fail);
}

function reload() {
  load();
  picker.load();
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
  const { traces: [first], view } = chart;
  if (first === undefined) {
    return;
  }
  const shown = place.rangeOf(first.data);
  if (wanted && first.data.atLimit && view.to - view.from <= shown.to - shown.from &&
      Number(wanted.to - wanted.from) < 0.999 * Number(view.to - view.from)) {
    return;
  }
  const extent = controls.extentOf(chart);
  const range = wanted && place.within(wanted, extent);
  chart.draw(range ?? extent);
  cancel();
  setBusy(true);
  timer = setTimeout(
    () => go({ sources: place.current().sources, range, round: true }), continuing ? SETTLE_MS : 0);
}

/**
 * Only the gateway knows the stream's zone, so it reads the dates.
 * @param {Record<string, string>} typed
 */
async function goToDates(typed) {
  const { sources } = place.current();
  const [first] = answer.drawn(await ask({ sources }, typed, new AbortController().signal));
  go({ sources, range: first && place.rangeOf(first.data) });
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
  reload();
}

gestures.listen(chart, move);
controls.listen(chart, move, go);
picker.listen(go);
heading.listen(go);
people.listen(reload);
share.listen(() => traces[0], reload);
download.listen(chart);
onSubmit(formById("dates"), () => goToDates(controls.typedDates()));
byId("values").addEventListener("toggle", () => panels.showTable(chart.traces));
byId("refresh").addEventListener("click", start);
byId("retry").addEventListener("click", start);
byId("skip").addEventListener("click", (event) => {
  event.preventDefault();
  states.focusContent();
});
byId("login").addEventListener("submit", (event) => {
  event.preventDefault();
  keepToken(token.value.trim());
  token.value = "";
  start();
});
addEventListener("popstate", () => (takeToken() || !hasToken() ? start() : load()));
takeToken();
start();
