// heading: the first trace's stream: its name, its columns, and who can read it.

import { button, byId, make, setChildren, setTexts } from "./dom.js";
import * as format from "./format.js";
import * as place from "./place.js";
import { revoke } from "./share.js";

const columns = /** @type {HTMLSelectElement} */ (byId("column"));
const another = /** @type {HTMLSelectElement} */ (byId("another"));

const ROLES = { owner: "Yours", writer: "Shared with you to write", reader: "Shared with you" };

/** @param {string} name of which nothing else is known; empty for none */
export function showTitle(name) {
  document.title = name === "" ? "TimeCrypt" : `${format.name(name)} · TimeCrypt`;
  setTexts({ name: format.name(name), about: "\u00a0" });
  byId("heading").hidden = name === "";
  byId("access").hidden = byId("choices").hidden = true;
}

/**
 * @param {import("./api.js").Stream} stream
 * @param {() => void} changed
 */
function showGrants({ name, access, grants = [] }, changed) {
  /** @type {(who: string, kind: string, what: string, ...more: Node[]) => Node} */
  const entry = (who, kind, what, ...more) => make(
    "li", "", Object.assign(make("strong", "", who), { title: who }), make("span", "tag", kind),
    make("span", "", format.sentence(format.grant(what))), ...more);
  setChildren("grants", [
    entry(format.owner(name) ?? "You", "owner", "every point of every column"),
    ...grants.map(({ reader, kind, description }) => entry(
      reader ?? "You", kind, description, ...(access === "owner" && reader !== null ? [
        button("Revoke", `Revoke ${reader} on ${name}`, () => revoke(reader, name, changed)),
      ] : []))),
    entry("The server", "no keys",
      "no values; only which windows hold data, their sizes, and who asks"),
  ]);
}

/**
 * @param {import("./answer.js").Trace[]} traces
 * @param {() => void} changed is called after a revocation
 */
export function showStream(traces, changed) {
  const [{ stream, source }] = traces;
  if (stream === null) {
    return;
  }
  document.title = `${format.name(stream.name)} · TimeCrypt`;
  setTexts({
    name: format.name(stream.name), about: `${ROLES[stream.access]} · times in ${stream.zone}`,
  });
  setChildren("column", stream.columns.map(({ name, readable }) => Object.assign(
    new Option(readable ? name : `${name} (not shared)`, name), { disabled: !readable })));
  columns.value = source.column;
  const others = stream.columns.filter(({ name, readable }) => readable && !traces.some(
    (one) => one.source.stream === stream.name && one.source.column === name));
  setChildren("another", [
    new Option("Add a column", ""), ...others.map(({ name }) => new Option(name, name)),
  ]);
  columns.hidden = stream.columns.length === 0;
  another.hidden = others.length === 0 || traces.length === place.MOST_SOURCES;
  byId("share").hidden = stream.access !== "owner" || stream.grants === undefined;
  byId("heading").hidden = byId("choices").hidden = false;
  byId("access").hidden = stream.grants === undefined;
  showGrants(stream, changed);
}

/** @param {(target: place.Place) => void} go */
export function listen(go) {
  columns.addEventListener("change", () => {
    const here = place.current();
    const [first, ...others] = here.sources;
    go({ ...here, sources: [{ ...first, column: columns.value }, ...others] });
  });
  another.addEventListener("change", () => {
    const here = place.current();
    go({ ...here, sources: [...here.sources, { ...here.sources[0], column: another.value }] });
  });
}
