// people: the page of sharing: one's id, who can see what, contacts and groups.

import { get, post } from "./api.js";
import { button, copyable, formById, make, onSubmit, setChildren } from "./dom.js";
import * as format from "./format.js";
import * as place from "./place.js";
import { confirm, revoke } from "./share.js";

/**
 * @typedef {import("./api.js").People} People
 * @typedef {import("./api.js").Grants} Grants
 */

/**
 * Also offers their names wherever a reader is typed.
 * @param {AbortSignal} signal
 */
export async function loadKnown(signal) {
  /** @type {People} */
  const people = await get("people", {}, signal);
  setChildren("known", people.contacts.map(({ name }) => new Option(name)));
  return people;
}

/**
 * @param {Grants["grants"][0]} grant
 * @param {() => void} changed
 */
function grantEntry({ reader, description, streams, count }, changed) {
  const named = streams.map((stream) => {
    const link = make("a", "", format.name(stream));
    if (!format.isModel(stream)) {
      link.href = place.link({ sources: [{ stream, column: "" }] });
    }
    return make("span", "tag", link,
      button("×", `Revoke ${reader} on ${stream}`, () => revoke(reader, stream, changed)));
  });
  const more = count > streams.length ? `and ${format.number(count - streams.length)} more` : "";
  return make("li", "", make("p", "", format.sentence(format.grant(description))),
    make("p", "tags", ...named, more));
}

/**
 * @param {Grants} all
 * @param {() => void} changed
 */
function readers({ grants, rules }, changed) {
  const names = [...new Set([...grants, ...rules].map(({ reader }) => reader))].sort();
  if (names.length === 0) {
    return [make("p", "muted", "Nobody but you. To share a stream, open it and press Share.")];
  }
  return names.map((name) => make(
    "article", "",
    make("div", "row", Object.assign(make("h3", "", format.person(name)), { title: name }),
      button("Revoke all", `Revoke ${name} on all streams`, () => revoke(name, null, changed))),
    make("ul", "",
      ...grants.filter(({ reader }) => reader === name).map((one) => grantEntry(one, changed)),
      ...rules.filter(({ reader }) => reader === name).map(({ pattern, description }) => make(
        "li", "", make("p", "", format.sentence(format.grant(description))),
        make("p", "tags", "on later streams that match", make("span", "tag", pattern)))))));
}

/**
 * @param {People["groups"][0]} group
 * @param {() => void} changed
 */
function groupEntry({ name, id, administrator, members }, changed) {
  /** @type {(change: "add" | "remove", member: string, title: string, text: string) => void} */
  const ask = (change, member, title, text) => confirm(
    { title, verb: format.sentence(change), text: [make("p", "", text)] },
    "group", [["name", id], [change, member]], changed);
  const tags = members.map((member) => make(
    "span", "tag", format.person(member.name), ...(administrator !== null ? [] : [
      button("×", `Remove ${member.name} from ${name}`, () => ask(
        "remove", member.id, `Remove ${format.person(member.name)} from ${name}?`,
        "The group gets a new key. What they could already read, they may have kept.")),
    ])));
  const typed = make("input", "");
  Object.assign(typed, {
    id: `member-${id}`, name: "member", required: true, placeholder: "A contact or an id",
    ariaLabel: `A new member of ${name}`,
  }).setAttribute("list", "known");
  const adding = make("form", "fields", typed, make("button", "", "Add member"));
  onSubmit(adding, async ({ member }) => ask(
    "add", member, `Add ${format.person(member)} to ${name}?`,
    "They will be able to read all that anyone has shared with this group, past data included."));
  return make(
    "article", "", make("h3", "", name), copyable(id),
    make("p", "tags", ...(tags.length > 0 ? tags : ["No members yet"])),
    administrator === null ? adding : make("p", "muted", `Run by ${format.person(administrator)}`));
}

/**
 * @param {AbortSignal} signal
 * @param {() => void} changed
 */
export async function show(signal, changed) {
  /** @type {[People, Grants]} */
  const [{ id, contacts, groups }, grants] =
    await Promise.all([loadKnown(signal), get("grants", {}, signal)]);
  setChildren("own-id", [copyable(id)]);
  setChildren("readers", readers(grants, changed));
  setChildren("contacts", contacts.map((contact) => make(
    "li", "", make("strong", "", contact.name), make("code", "muted", contact.id),
    button("Remove", `Remove the contact ${contact.name}`, () => confirm({
      title: `Remove the contact ${contact.name}?`, verb: "Remove",
      text: [make("p", "", "That forgets the name. It does not revoke what you have shared.")],
    }, "contact", [["name", contact.name], ["remove", "1"]], changed)))));
  setChildren("groups", groups.map((group) => groupEntry(group, changed)));
}

/** @param {() => void} changed */
export function listen(changed) {
  for (const path of ["contact", "group"]) {
    const form = formById(`new-${path}`);
    onSubmit(form, async (fields) => {
      const { warnings } = await post(path, Object.entries(fields));
      form.reset();
      form.querySelector(".error")?.append(warnings);
      changed();
    });
  }
}
