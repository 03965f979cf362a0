// states: which part of the page is shown, and what it says when there is nothing to chart.

import { byId, copyable, make, setChildren, setTexts } from "./dom.js";
import * as format from "./format.js";

/** @typedef {"answer" | "empty" | "problem" | "sharing"} State */

const VERIFICATION_FAILED = 502;
const RETRIES = "This page keeps trying.";
const WAITS = "This page shows it as soon as it arrives.";

/** @type {Record<number, string[]>} by HTTP status */
const PROBLEMS = {
  0: ["The gateway does not answer", `Check that timecrypt gateway is still running. ${RETRIES}`],
  403: ["You may not read this", "Its owner has not shared it with you, or no longer does."],
  404: ["There is no such stream", "It may have been deleted or renamed."],
  [VERIFICATION_FAILED]: [
    "Verification failed",
    "The server's answer was altered, incomplete or rolled back, so none of it is shown. " +
    "Tell whoever runs the server.",
  ],
  503: [
    "The server is unreachable",
    `The gateway is running, but the server does not answer it. ${RETRIES}`,
  ],
};

/** A server gives one answer for what does not exist and for what the caller may not read. */
const UNSHARED = [
  "This is no longer shared with you",
  "Its owner has revoked your access, or it has expired, or the stream has been deleted.",
];

/** @param {State} state */
export function isShown(state) {
  return !byId(state).hidden;
}

export function focusContent() {
  byId(isShown("answer") ? "chart" : isShown("problem") ? "retry" : "content").focus();
}

/**
 * A focus that would be hidden moves to what is shown.
 * @param {State} shown
 */
export function reveal(shown) {
  const focused = document.activeElement;
  for (const id of ["answer", "empty", "problem", "sharing"]) {
    byId(id).hidden = id !== shown;
  }
  byId("values").hidden = shown !== "answer";
  if (focused?.closest("main [hidden]")) {
    focusContent();
  }
}

/**
 * @param {{status: number, message: string}} failure
 * @param {string} name of the stream
 */
export function showProblem({ status, message }, name) {
  const isUnshared = status === 404 && format.owner(name) !== null;
  const [title, advice] = isUnshared ? UNSHARED : PROBLEMS[status] ?? ["This cannot be shown", ""];
  setTexts({
    "problem-title": title, "problem-advice": advice,
    "problem-detail": isUnshared || status === 0 ? "" : message,
  });
  byId("problem").classList.toggle("alarm", status === VERIFICATION_FAILED);
  reveal("problem");
}

/**
 * @param {string} title
 * @param {string} advice
 * @param {[string, string][]} steps each a lead, and a text to copy
 */
export function showEmpty(title, advice, steps = []) {
  setTexts({ "empty-title": title, "empty-advice": advice });
  setChildren(
    "empty-steps", steps.flatMap(([lead, text]) => [make("p", "", lead), copyable(text)]));
  reveal("empty");
}

/** @param {?string} id null for a restricted token */
export function showNoStreams(id) {
  showEmpty("No streams yet", `Add some data. ${WAITS}`, id === null ? [] : [
    ["Import a file:", "timecrypt import meter readings.csv"],
    ["Or send a point, with the token that the gateway printed:",
      `curl '${location.origin}/write?db=home' -H "Authorization: Bearer $TOKEN" ` +
      "-d 'room temp=21'"],
    ["Or give your id to someone who is to share with you:", id],
  ]);
}

/** @param {import("./answer.js").Trace} trace */
export function showNoData({ source, stream }) {
  if (stream?.access === "reader") {
    showEmpty("No data yet", `There is none in what was shared with you. ${WAITS}`);
    return;
  }
  const quoted = `'${source.stream.replaceAll("'", "'\\''")}'`;
  showEmpty("No data yet", `This stream has no numbers to chart. ${WAITS}`,
    [["Import a file:", `timecrypt import ${quoted} readings.csv`]]);
}
