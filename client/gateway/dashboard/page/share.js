// share: the dialogs that grant and revoke. Nothing changes before its effect has been shown.

import { post } from "./api.js";
import { byId, formById, make, onSubmit, setChildren, setTexts } from "./dom.js";
import * as format from "./format.js";
import { loadKnown } from "./people.js";

/** @typedef {import("./answer.js").Trace} Trace */

const RESOLUTIONS = ["1h", "1d", "1w", "1mo", "1y"];

const sharing = /** @type {HTMLDialogElement} */ (byId("share-dialog"));
const confirming = /** @type {HTMLDialogElement} */ (byId("confirm-dialog"));
const form = formById("share-form");

/** @type {() => Promise<unknown>} what confirming does */
let confirmed = () => Promise.resolve();

/** @param {string} lines */
function warningsIn(lines) {
  return lines.split("\n").filter((line) => line !== "").map(
    (line) => make("p", "warning", `${format.sentence(format.grant(line))}.`));
}

/**
 * @param {string} title
 * @param {Node[]} text
 * @param {?string} verb on the button that acts; null if there is only something to read
 */
function showDialog(title, text, verb) {
  setTexts({
    "confirm-title": title, "confirm": verb ?? "", "confirm-cancel": verb ? "Cancel" : "Close",
  });
  setChildren("confirm-text", text);
  byId("confirm").hidden = verb === null;
  confirming.querySelector(".error")?.replaceChildren();
  confirming.showModal();
}

/**
 * Asks, and then makes a change. Warnings that were not in the question are shown afterwards.
 * @param {{title: string, text: Node[], verb: string, warned?: string}} question
 * @param {string} path
 * @param {string[][]} fields
 * @param {() => void} changed
 */
export function confirm({ title, text, verb, warned = "" }, path, fields, changed) {
  confirmed = async () => {
    const { warnings } = await post(path, fields);
    confirming.close();
    sharing.close();
    changed();
    if (warnings !== warned && warnings !== "") {
      showDialog("Done, with a warning", warningsIn(warnings), null);
    }
  };
  showDialog(title, text, verb);
}

/**
 * @param {string} reader
 * @param {?string} stream null for all, and for later ones
 * @param {() => void} changed
 */
export function revoke(reader, stream, changed) {
  const what = stream === null ? "all your streams, later ones too" : format.name(stream);
  confirm({
    title: `Revoke ${format.person(reader)}'s access?`, verb: "Revoke",
    text: [
      make("p", "", `This ends all their grants on ${what}.`),
      make("p", "muted", "They get no key to anything that is written from now on. " +
        "What they could already read, they may have kept."),
    ],
  }, "revoke", [["reader", reader], stream === null ? ["everything", "1"] : ["stream", stream]],
  changed);
}

/**
 * It starts with what the chart shows.
 * @param {Trace} trace
 */
function open({ source, data }) {
  const inView = data?.parts.find(({ every }) => every !== null)?.every;
  form.reset();
  form.querySelector(".error")?.replaceChildren();
  setTexts({ "share-title": `Share ${format.name(source.stream)}` });
  form.resolution.replaceChildren(
    new Option("Every point of every column", ""),
    ...[...new Set([...(inView ? [inView] : []), ...RESOLUTIONS])].map((length) => new Option(
      `Only the mean of ${source.column} per ${format.period(length)}` +
        (length === inView ? ", as in view" : ""), length, false, length === inView)));
  form.when.replaceChildren(
    ...(data === null ? [] : [
      new Option(
        `${format.range(data.from, data.to)}, as in view`, `${data.from.ns} ${data.to.ns}`),
      new Option(`From ${format.time(data.from)} on, future data included`, data.from.ns),
    ]),
    new Option("All time, future data included", ""));
  Object.assign(form.dataset, source);
  byId("share-extremes").hidden = !inView;
  sharing.showModal();
  loadKnown(new AbortController().signal).catch(() => {}); // an id can be typed without them
}

/** @param {Record<string, string>} typed */
function grantOf({ reader, resolution, when, expires, extremes, private: isPrivate }) {
  const [from, to] = when.split(" ");
  const { stream, column } = form.dataset;
  const stats = resolution ? ["mean", ...(extremes ? ["min", "max"] : [])] : [];
  return [
    ...Object.entries({
      stream, reader, from, to, resolution, column: resolution && column, expires,
      private: isPrivate,
    }).flatMap(([name, value]) => (value ? [[name, value]] : [])),
    ...stats.map((stat) => ["stat", stat]),
  ];
}

/**
 * @param {() => Trace} current
 * @param {() => void} changed
 */
export function listen(current, changed) {
  byId("share").addEventListener("click", () => current() && open(current()));
  byId("share-cancel").addEventListener("click", () => sharing.close());
  byId("confirm-cancel").addEventListener("click", () => confirming.close());
  form.addEventListener("change", () => (byId("share-extremes").hidden = !form.resolution.value));
  onSubmit(formById("confirm-form"), () => confirmed());
  onSubmit(form, async (typed) => {
    const fields = grantOf(typed);
    const { disclosure, warnings } = await post("grant", [...fields, ["preview", "1"]]);
    const [brief, ...notes] = format.grant(disclosure).trim().split(/(?<=\.)\n/);
    confirm({
      title: `${format.person(typed.reader)} will be able to read`, verb: "Share", warned: warnings,
      text: [
        make("p", "", make("strong", "", format.sentence(brief))), ...warningsIn(warnings),
        ...notes.map((note) => make("p", "muted", note)),
      ],
    }, "grant", fields, changed);
  });
}
