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
