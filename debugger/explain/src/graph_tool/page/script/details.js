// Lays out the explainer's report on one node. Every sentence and every list is the explainer's.

import { outline, reportOn } from "./data.js";
import { allIn, cutList, element, sentence } from "./dom.js";
import { ROWS_SHOWN, causeList, nodeLink, nodeRow, placeText, tag, tree } from "./rows.js";
/** @import { Child, Link, Outcome, Report } from "./types" */

const OUTCOMES_SHOWN = 6;
/** @type {Record<string, string>} */
const STATE_WORDS = { "no-code": "left no code" };

/** @param {Report} report */
export async function reportView(report) {
  const { id, text, type, place, docs, errors = [], outcomes } = report;
  const about = [type, placeText(place), `#${id}`].filter(Boolean).join(" · ");
  const items = await cutList(outcomes, OUTCOMES_SHOWN, (it) => outcomeView(report, it));
  return [
    element(
      "p",
      {},
      element("code", { class: "subject" }, text),
      element("small", {}, about),
      ...report.links.map((link) => formLink(link)),
    ),
    docs !== undefined && element("pre", { class: "gone" }, docs),
    ...errors.map((error) => element("pre", { class: "invalid" }, error)),
    outcomes.length > 1 && bodyStrip(outcomes, items),
    element("ul", {}, ...items),
  ];
}

/**
 * Names the bodies, as only the first is in view. Each button scrolls to an item of their list.
 * @param {Outcome[]} outcomes
 * @param {HTMLElement[]} items
 */
function bodyStrip(outcomes, items) {
  const buttons = items.map((item, position) => {
    const isRest = position === OUTCOMES_SHOWN;
    const label = isRest ? `${outcomes.length - position} more` : outcomes[position].body;
    const state = isRest ? "" : outcomes[position].state;
    const button = element("button", { type: "button", class: `tag ${state}` }, label);
    button.addEventListener("click", () => {
      const target = item.isConnected ? item : items[position - 1].nextElementSibling;
      target?.scrollIntoView();
      allIn(target ?? item, "a, button")[0]?.focus({ preventScroll: true });
    });
    return button;
  });
  return element("p", { class: "bodies" }, ...buttons);
}

/**
 * An edge of the graph, as in `reduced to #40 fold`.
 * @param {Link} link
 */
function formLink({ id, relation, derive, place }) {
  const isForward = relation !== "def" && relation !== "from";
  const target = relation === "def" ? `defined at ${placeText(place)}` : `${relation} #${id}`;
  const rule = isForward && derive ? ` by ${derive.rule}` : "";
  return element("a", { href: `#${id}`, class: "edge" }, element("small", {}, target + rule));
}

/**
 * @param {string} title
 * @param {string} style
 * @param {Child[]} children
 */
function column(title, style, ...children) {
  return element("div", { class: style }, element("h4", {}, title), ...children);
}

/**
 * @param {Report} report
 * @param {Outcome} outcome
 */
async function outcomeView(report, outcome) {
  const { body, state, remarks, forms, causes, made_from: madeFrom, calls } = outcome;
  const facts = (forms.find((form) => form.id === outcome.result) ?? report).facts;
  const baked = (outcome.baked ?? []).map(({ id, text, call }) =>
    element(
      "p",
      { class: "baked" },
      element("a", { href: `#${id}` }, element("code", { class: "known" }, text)),
      call && "from ",
      call && nodeLink({ ...call, reason: undefined }),
    ),
  );
  const verdict = element(
    "div",
    {},
    element("h3", {}, tag(STATE_WORDS[state] ?? state, state), body && `in ${body}`),
    ...baked,
    ...remarks.map((remark) => sentence(remark, "remark")),
    facts && outcome.result !== undefined && sentence(`Facts: ${facts.join(", ")}`, "hint"),
    element("p", {}, ...forms.map((form) => formLink(form))),
  );
  const columns = [
    causes && column("Root causes", "causes", causeList(outcome)),
    madeFrom && column("Made from", "tree", await tree(madeFrom)),
    calls &&
      column("Calls", "calls", element("ul", {}, ...(await cutList(calls, ROWS_SHOWN, nodeRow)))),
  ];
  return element("li", { class: "outcome columns" }, verdict, ...columns);
}

/** What stands in the details while nothing is selected. */
export async function openingView() {
  const errorRow = async (/** @type {number} */ id) => {
    const report = await reportOn(id);
    const [headline] = report.errors?.[0].split("\n") ?? [];
    return element("li", {}, nodeLink(report), " ", headline);
  };
  const errors = await cutList(outline.faulty, ROWS_SHOWN, errorRow);
  return [
    sentence(
      "Click any expression to see how it was folded, or why it waits for run time.",
      "hint",
    ),
    errors.length > 0 && column("Errors", "", element("ul", {}, ...errors)),
  ];
}
