// Finds and makes elements. A program's text only ever reaches the document as text nodes.

/** @import { Child } from "./types" */

/** @param {string} id One that `page.html` has. */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {ParentNode} parent
 * @param {string} selector
 */
export function allIn(parent, selector) {
  return /** @type {HTMLElement[]} */ ([...parent.querySelectorAll(selector)]);
}

/**
 * @param {string} tag
 * @param {Record<string, string>} attributes
 * @param {Child[]} children
 */
export function element(tag, attributes, ...children) {
  const created = document.createElement(tag);
  Object.entries(attributes).forEach(([name, value]) => created.setAttribute(name, value));
  created.append(...children.flatMap((child) => child || []));
  return created;
}

/**
 * A paragraph in which quotations in backticks are code.
 * @param {string} text
 * @param {string} [style]
 */
export function sentence(text, style = "") {
  const pieces = text.split(/`(.*?)`/);
  const children = pieces.map((piece, index) => (index % 2 ? element("code", {}, piece) : piece));
  return element("p", { class: style }, ...children);
}

/**
 * The last item of a list that is cut. Its button puts the items that `open` gives in its place.
 * @param {string} label
 * @param {() => Promise<HTMLElement[]>} open
 */
export function opener(label, open) {
  const button = element("button", { type: "button", class: "more" }, label);
  const item = element("li", {}, button);
  const onClick = async () => {
    item.ariaBusy = "true";
    const items = await open();
    const hasFocus = document.activeElement === button;
    const [next] = allIn(items[0] ?? item.parentElement ?? item, "a, button");
    item.replaceWith(...items);
    if (hasFocus) {
      next?.focus();
    }
  };
  button.addEventListener("click", onClick, { once: true });
  return item;
}

/** A cut list opens by so many items at a time. */
const ITEMS_OPENED = 200;

/**
 * The first items of a list, and an opener for the rest.
 * @template T
 * @param {T[]} entries
 * @param {number} shown
 * @param {(entry: T) => HTMLElement | Promise<HTMLElement>} render
 * @returns {Promise<HTMLElement[]>}
 */
export async function cutList(entries, shown, render) {
  const items = await Promise.all(entries.slice(0, shown).map(render));
  const rest = entries.slice(shown);
  if (rest.length > 0) {
    items.push(opener(`${rest.length} more`, () => cutList(rest, ITEMS_OPENED, render)));
  }
  return items;
}
