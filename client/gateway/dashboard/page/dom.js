// dom: finds and makes elements. Strings only ever become text nodes.

/** @param {string} id */
export function byId(id) {
  const element = document.getElementById(id);
  if (element === null) {
    throw new Error(`the page has no #${id}`);
  }
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
export function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

/** @param {Record<string, string>} texts by the elements' ids */
export function setTexts(texts) {
  for (const [id, text] of Object.entries(texts)) {
    byId(id).textContent = text;
  }
}

/**
 * Leaves children that would not change alone, so that a refresh disturbs nobody. If they do
 * change, the focus goes to the one with the same id, or else to the page.
 * @param {string} id
 * @param {Node[]} children
 */
export function setChildren(id, children) {
  const parent = byId(id);
  if (children.length === parent.childNodes.length &&
      children.every((child, i) => child.isEqualNode(parent.childNodes[i]))) {
    return;
  }
  const focused = document.activeElement;
  parent.replaceChildren(...children);
  if (focused?.isConnected === false) {
    (document.getElementById(focused.id) ?? byId("content")).focus({ preventScroll: true });
  }
}

/**
 * @param {string} text
 * @param {string} label for a screen reader. It must say all that the action depends on
 * @param {() => void} action
 */
export function button(text, label, action) {
  const made = make("button", "", text);
  made.type = "button";
  made.setAttribute("aria-label", label);
  made.addEventListener("click", action);
  return made;
}

/** @param {string} text */
export function copyable(text) {
  const code = make("code", "", text);
  return make("p", "copyable", code, button("Copy", `Copy ${text}`, () => {
    getSelection()?.selectAllChildren(code); // which is what is left where there is no clipboard
    navigator.clipboard?.writeText(text).catch(() => {});
  }));
}

/** @param {string} id */
export function formById(id) {
  return /** @type {HTMLFormElement} */ (byId(id));
}

/**
 * Runs one submission of a form at a time, and shows a failure in the form's ".error".
 * @param {HTMLFormElement} form
 * @param {(fields: Record<string, string>) => Promise<unknown>} action
 */
export function onSubmit(form, action) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (form.ariaBusy === "true") {
      return;
    }
    /** @type {Record<string, string>} */
    const fields = {};
    new FormData(form).forEach((value, name) => (fields[name] = String(value).trim()));
    form.ariaBusy = "true";
    form.querySelector(".error")?.replaceChildren();
    action(fields).catch((error) => form.querySelector(".error")?.append(error.message))
      .finally(() => (form.ariaBusy = "false"));
  });
}
