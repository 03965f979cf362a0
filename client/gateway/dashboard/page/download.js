// download: saves what is shown, as CSV or as one HTML file without scripts.

import { byId, make } from "./dom.js";
import * as format from "./format.js";
import { table } from "./panels.js";
import { rowsOf } from "./shapes.js";

/** @typedef {import("./chart.js").Chart} Chart */

const POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";

/**
 * A spreadsheet would run a name that starts like a formula.
 * @param {string} text
 */
function quoted(text) {
  return `"${text.replace(/^[=+\-@\t\r]/, "'$&").replaceAll("\"", "\"\"")}"`;
}

/** @param {Chart} chart */
function csv({ traces }) {
  const lines = traces.flatMap(({ source, unit, data }) => rowsOf(data).map((row) => [
    ...[format.unescaped(source.stream), source.column, unit].map(quoted), row.from.text,
    row.to?.text, row.to ? data.line : "point", row.value, row.min, row.max, row.count,
  ].join(",")));
  return ["\ufeffstream,column,unit,start,end,statistic,value,min,max,count", ...lines, ""]
    .join("\r\n");
}

/** @param {string} id */
function copyOf(id) {
  const copy = /** @type {HTMLElement} */ (byId(id).cloneNode(true));
  copy.querySelectorAll("button").forEach((each) => each.remove());
  return copy;
}

/** All of the page's style, in the colours that the picture of the chart has. */
function style() {
  const rules = Array.from(document.styleSheets).flatMap((sheet) => Array.from(sheet.cssRules));
  const root = getComputedStyle(document.documentElement);
  const text = rules.map(({ cssText }) => cssText).join("\n");
  const colours = [...new Set(text.match(/--[\w-]+(?=:)/g))]
    .map((name) => `${name}: ${root.getPropertyValue(name)};`);
  return `${text}\n:root { ${colours.join(" ")} }`;
}

/** @param {Chart} chart */
function html(chart) {
  const [{ source, stream }] = chart.traces;
  const title = chart.traces.length > 1
    ? chart.traces.map((trace) => format.source(trace.source)).join(", ") : format.source(source);
  const about = `Times are in ${stream?.zone}. TimeCrypt verified these figures on ` +
    `${new Date().toISOString().slice(0, 10)}. This copy is not encrypted, and proves nothing.`;
  const page = make(
    "main", "", make("h1", "", title), make("p", "muted", about),
    make("section", "card", copyOf("range"), copyOf("units"), chart.picture(),
      make("div", "muted", copyOf("legend")), copyOf("notes")),
    copyOf("totals"), make("section", "card scrolls", table(chart.traces)));
  return `<!doctype html>\n<html lang="en"><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
${make("title", "", title).outerHTML}<style>${style()}</style>${page.outerHTML}</html>\n`;
}

/** @param {Chart} chart */
export function listen(chart) {
  for (const [ending, write] of Object.entries({ csv, html })) {
    byId(`download-${ending}`).addEventListener("click", () => {
      const [{ source, data }] = chart.traces;
      const name = `${format.unescaped(source.stream).slice(0, 80)} ${data.from.text.slice(0, 10)}`;
      const href = URL.createObjectURL(new Blob([write(chart)], { type: `text/${ending}` }));
      Object.assign(make("a", ""), { href, download: `${name}.${ending}` }).click();
      URL.revokeObjectURL(href);
    });
  }
}
