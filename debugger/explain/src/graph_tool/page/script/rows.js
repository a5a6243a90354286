// The lists of the details: rows that link to nodes, the tree of ingredients, and root causes.
//
// A list that the explainer has cut goes on in its answers for the nodes that the list names.

import { outline, ownOutcome } from "./data.js";
import { cutList, element, opener, sentence } from "./dom.js";
import { fileAt } from "./panes.js";
/** @import { Cause, Mention, Outcome, Position } from "./types" */

export const ROWS_SHOWN = 10;
/** A tree opens by itself until it has about so many rows. */
const TREE_ROWS = 10;
/** Each click seeks at least so many further root causes. */
const CAUSES_OPENED = 20;

/** @param {Position} place */
export function placeText({ path, line }) {
  return `${outline.files[fileAt(path)].name}:${line}`;
}

/**
 * @param {string} text
 * @param {string} [state]
 */
export function tag(text, state = "") {
  return element("span", { class: `tag ${state}` }, text);
}

/** @param {Mention} mention */
export function nodeLink({ id, text, place, knowledge, value, rule, reason }) {
  return element(
    "a",
    { href: `#${id}` },
    element("code", { class: knowledge ?? "" }, text),
    value !== undefined && value !== text && element("b", { class: "value" }, value),
    rule !== undefined && rule !== "literal" && tag(rule),
    reason !== undefined && tag(reason),
    element("small", {}, placeText(place)),
  );
}

/** @param {Mention} mention */
export function nodeRow(mention) {
  return element("li", {}, nodeLink(mention));
}

/** @typedef {{ id: number, size: number, open: () => Promise<Branch[]> }} Branch */

/**
 * The rows for what a node was made from. Adds to `branches` those that open in their turn.
 * @param {Mention[]} mentions
 * @param {Branch[]} branches
 */
async function treeList(mentions, branches) {
  const rows = await cutList(mentions, ROWS_SHOWN, async (mention) => {
    const row = nodeRow(mention);
    const under = (await ownOutcome(mention.id))?.made_from ?? [];
    if (under.length > 0) {
      branches.push({ id: mention.id, size: under.length, open: addToggle(row, mention, under) });
    }
    return row;
  });
  return element("ul", {}, ...rows);
}

/**
 * Lets a row open and close, and gives the function that opens it for the first time.
 * @param {HTMLElement} row
 * @param {Mention} mention
 * @param {Mention[]} under
 */
function addToggle(row, mention, under) {
  const label = `What ${mention.text} was made from`;
  const toggle = element("button", { "aria-expanded": "false", "aria-label": label });
  /** @type {HTMLElement | undefined} */
  let list;
  const open = async () => {
    /** @type {Branch[]} */
    const branches = [];
    row.ariaBusy = "true";
    list = await treeList(under, branches);
    row.append(list);
    toggle.ariaExpanded = "true";
    row.ariaBusy = null;
    return branches;
  };
  toggle.addEventListener("click", () => {
    if (list) {
      list.hidden = !list.hidden;
      toggle.ariaExpanded = String(!list.hidden);
    } else if (!row.ariaBusy) {
      open();
    }
  });
  row.prepend(toggle);
  return open;
}

/**
 * A tree whose first levels are open.
 * @param {Mention[]} mentions
 */
export async function tree(mentions) {
  /** @type {Branch[]} */
  const branches = [];
  const list = await treeList(mentions, branches);
  const opened = new Set();
  let rows = mentions.length;
  for (const { id, size, open } of branches) {
    if (rows + size <= TREE_ROWS && !opened.has(id)) {
      opened.add(id);
      rows += size;
      branches.push(...(await open()));
    }
  }
  return list;
}

/** @param {Cause} cause */
function rootOf({ chain }) {
  return chain[chain.length - 1];
}

/**
 * The steps before a root. Those that were left out follow in the answer for the last one shown.
 * @param {Cause} cause
 * @returns {HTMLElement[]}
 */
function stepRows(cause) {
  const steps = cause.chain.slice(0, -1);
  const rows = steps.map((step) => nodeRow({ ...step, reason: undefined }));
  const open = async () => {
    const onward = (await ownOutcome(steps[steps.length - 1].id))?.causes;
    const same = onward?.find((other) => rootOf(other).id === rootOf(cause).id);
    return same ? stepRows(same) : [];
  };
  return cause.omitted > 0 ? [...rows, opener(`${cause.omitted} more`, open)] : rows;
}

/** @param {Cause} cause */
function causeItem(cause) {
  return element(
    "li",
    { class: "cause" },
    sentence(cause.why),
    element("ul", {}, ...stepRows(cause), nodeRow(rootOf(cause))),
    sentence(`To fold it: ${cause.advice}`, "hint"),
  );
}

/**
 * The root causes of an outcome. If it has more, they are among those of its ingredients.
 * @param {Outcome} outcome
 */
export function causeList(outcome) {
  /** @type {Set<string>} */
  const shown = new Set();
  /** @type {Set<number>} Nodes to ask. A set is walked in order, and takes in what is added. */
  const asked = new Set();
  const toAsk = asked.values();
  let answered = 0;

  /** @param {Outcome | undefined} answer */
  const newCauses = (answer) => {
    if (answer?.more_causes) {
      answer.made_from?.forEach(({ id }) => asked.add(id));
    }
    return (answer?.causes ?? []).flatMap((cause) => {
      const key = JSON.stringify([rootOf(cause).place, rootOf(cause).text]);
      return !shown.has(key) && shown.add(key) ? [causeItem(cause)] : [];
    });
  };
  /** @type {(items: HTMLElement[]) => HTMLElement[]} */
  const withOpener = (items) =>
    answered < asked.size ? [...items, opener("more root causes", open)] : items;
  const open = async () => {
    const items = [];
    for (; answered < asked.size && items.length < CAUSES_OPENED; answered += 1) {
      items.push(...newCauses(await ownOutcome(Number(toAsk.next().value))));
    }
    return withOpener(items);
  };
  return element("ul", {}, ...withOpener(newCauses(outcome)));
}
