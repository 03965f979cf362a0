// picker: the list of streams. The gateway searches, and sends only the first few hundred.

import { Failure, get } from "./api.js";
import { byId, make, setChildren, setTexts } from "./dom.js";
import * as format from "./format.js";
import * as place from "./place.js";

/** @typedef {import("./api.js").Listed} Listed */

const search = /** @type {HTMLInputElement} */ (byId("search"));
let asking = new AbortController();

/** @param {import("./api.js").Listing} listing */
function show({ streams, matched, total, id }) {
  setChildren("streams", [
    ...group("Shared with you", streams.filter(({ access }) => access !== "owner")),
    ...group("Your streams", streams.filter(({ access }) => access === "owner")),
  ]);
  const all = `${format.number(total)} ${total === 1 ? "stream" : "streams"}`;
  setTexts({
    matches: streams.length < matched
      ? `Showing ${streams.length} of ${format.number(matched)}. Search to find the others.`
      : matched < total ? `${matched} of ${all}` : all,
  });
  byId("open-sharing").hidden = id === null;
  mark();
  return streams;
}

/** @returns {Promise<Listed[]>} none if that fails */
export function load() {
  asking.abort();
  asking = new AbortController();
  return get("streams", { search: search.value }, asking.signal).then(show, (error) => {
    if (error instanceof Failure) {
      setTexts({ matches: error.isOutage ? "The list cannot be had just now." : error.message });
    }
    return [];
  });
}

/**
 * @param {string} title
 * @param {Listed[]} streams
 */
function group(title, streams) {
  const items = streams.map(({ name, broken }) => {
    const pieces = format.name(name).split(/(?<=[,/])/).flatMap((text) => [text, make("wbr", "")]);
    const link = Object.assign(make("a", "", ...pieces, broken ? " (broken)" : ""),
      { href: place.link({ sources: [{ stream: name, column: "" }] }) });
    const words = `Add ${format.name(name)} to the chart`;
    const item = make("li", "", link,
      Object.assign(make("button", "", "+"), { title: words, ariaLabel: words }));
    item.dataset.stream = name;
    return item;
  });
  return items.length > 0 ? [make("h2", "", title), make("ul", "", ...items)] : [];
}

export function mark() {
  const { sources, sharing } = place.current();
  for (const item of byId("streams").querySelectorAll("li")) {
    const { stream } = item.dataset;
    item.children[0].ariaCurrent = String(sources.some((one) => one.stream === stream));
  }
  byId("streams").classList.toggle(
    "addable", sources.length > 0 && sources.length < place.MOST_SOURCES);
  byId("open-sharing").ariaPressed = String(sharing);
}

/** @param {(target: place.Place) => void} go */
export function listen(go) {
  /**
   * Either way the column and the range stay.
   * @param {string} stream
   * @param {boolean} adds it to the chart, or else it takes the first trace's place
   */
  const choose = (stream, adds) => {
    const here = place.current();
    const source = { stream, column: here.sources[0]?.column ?? "" };
    byId("browse").ariaExpanded = "false";
    go({
      ...here, sharing: false,
      sources: adds ? [...here.sources, source] : [source, ...here.sources.slice(1)],
    });
  };
  let timer = 0;
  search.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(load, 120);
  });
  search.addEventListener("keydown", (event) => {
    if (event.key === "Enter") {
      clearTimeout(timer);
      load().then(([first]) => first && choose(first.name, false));
    }
  });
  byId("streams").addEventListener("click", (event) => {
    const { target, ctrlKey, metaKey } = event;
    const stream = target instanceof Element && target.parentElement?.dataset.stream;
    if (stream && !ctrlKey && !metaKey) {
      event.preventDefault();
      choose(stream, target instanceof HTMLButtonElement);
    }
  });
  byId("browse").addEventListener("click", () => {
    byId("browse").ariaExpanded = String(byId("browse").ariaExpanded === "false");
  });
  byId("open-sharing").addEventListener("click", () => go({ sources: [], sharing: true }));
}
