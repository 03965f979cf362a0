// picker: the list of streams. The gateway searches, and sends only the first few hundred.

import { get } from "./api.js";
import { byId, make, setTexts } from "./dom.js";
import * as format from "./format.js";
import * as place from "./place.js";

const search = /** @type {HTMLInputElement} */ (byId("search"));
let asking = new AbortController();

/** @returns {Promise<import("./api.js").Listing>} */
export async function load() {
  asking.abort();
  asking = new AbortController();
  /** @type {import("./api.js").Listing} */
  const listing = await get("streams", { search: search.value }, asking.signal);
  const { streams, matched, total } = listing;
  byId("streams").replaceChildren(
    ...group("Shared with you", streams.filter(({ access }) => access !== "owner")),
    ...group("Your streams", streams.filter(({ access }) => access === "owner")));
  const all = `${format.number(total)} ${total === 1 ? "stream" : "streams"}`;
  setTexts({
    matches: streams.length < matched
      ? `Showing ${streams.length} of ${format.number(matched)}. Search to find the others.`
      : matched < total ? `${matched} of ${all}` : all,
  });
  mark();
  return listing;
}

/**
 * @param {string} title
 * @param {import("./api.js").Listed[]} streams
 */
function group(title, streams) {
  const items = streams.map(({ name, broken }) => {
    // An owner without a contact's name is a long id.
    const link = make("a", "", name.replace(/^(tc1\w{8})\w{30,}\//, "$1…/"));
    link.href = place.link({ stream: name });
    link.title = name;
    link.append(broken ? " (broken)" : "");
    return make("li", "", link);
  });
  return items.length > 0 ? [make("h2", "", title), make("ul", "", ...items)] : [];
}

export function mark() {
  const { stream } = place.current();
  for (const link of byId("streams").querySelectorAll("a")) {
    link.setAttribute("aria-current", String(link.title === stream));
  }
}

/**
 * @param {(stream: string) => void} open
 * @param {(error: unknown) => void} fail
 */
export function listen(open, fail) {
  let timer = 0;
  search.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(() => load().catch(fail), 120);
  });
  search.addEventListener("keydown", (event) => {
    if (event.key === "Enter") {
      clearTimeout(timer);
      load().then(({ streams }) => streams.length > 0 && open(streams[0].name), fail);
    }
  });
  byId("streams").addEventListener("click", (event) => {
    if (event.target instanceof HTMLAnchorElement && !event.ctrlKey && !event.metaKey) {
      event.preventDefault();
      open(event.target.title);
    }
  });
}
