// Shows what the address names: `#40` a node, `#find=TEXT` a search, and `#file=PATH` a file.
//
// Invariant: all that is shown follows from the address and its history entry, so links, Back,
// Forward and a reload need no code of their own.

import { outline, reportOn } from "./data.js";
import { openingView, reportView } from "./details.js";
import { allIn, byId, sentence } from "./dom.js";
import { fileAt, lineAt, panes, startAtFile } from "./panes.js";
import { matchesView, search } from "./search.js";
/** @import { Child, Focus, Report } from "./types" */

export const details = byId("details");
export const searchBox = /** @type {HTMLInputElement} */ (byId("find"));

/** Counts the views asked for. One that is ready late gives way to a newer one. */
let latestView = 0;

/** @returns {Focus} */
export function currentFocus() {
  return history.state ?? { pane: "source" };
}

/** @param {Partial<Focus>} change */
export function rememberFocus(change) {
  const focus = currentFocus();
  const changed = { ...focus, ...change };
  // Browsers ignore a page that rewrites its history too often.
  if (JSON.stringify(changed) !== JSON.stringify(focus)) {
    history.replaceState(changed, "");
  }
}

/** The links and buttons of the details that can be seen. */
export function controls() {
  return allIn(details, "a, button").filter((control) => !control.closest("[hidden]"));
}

/** The position of the control at which the keyboard enters the details. */
export function firstControl() {
  const position = controls().findIndex((control) => control.matches("a:not(.edge)"));
  return Math.max(position, 0);
}

/**
 * Shows an address. A run of steps by key makes one entry in the history, and all else its own.
 * @param {string} address
 * @param {Focus} focus A `control` of -1 stands for the first.
 */
export function go(address, focus) {
  const replaces = address === location.hash || (focus.isStep && currentFocus().isStep);
  history[replaces ? "replaceState" : "pushState"](focus, "", address);
  showAddress();
}

/**
 * Fills the details, and then calls the view's `after`, unless a newer view was asked for meanwhile.
 * @param {() => Promise<{ content: Child[], after?: () => void }>} make
 */
export async function present(make) {
  const view = (latestView += 1);
  details.ariaBusy = "true";
  const { content, after } = await make();
  if (view === latestView) {
    details.replaceChildren(...content.flatMap((child) => child || []));
    details.scrollTop = 0;
    after?.();
    details.ariaBusy = null;
  }
}

export function showAddress() {
  const focus = currentFocus();
  const [[key, text] = ["", ""]] = new URLSearchParams(location.hash.slice(1));
  searchBox.value = key === "find" ? text : "";
  return present(async () => {
    const { content, select } = await viewOf(key, text, focus);
    const after = () => {
      select();
      restoreFocus(focus);
    };
    return { content, after };
  });
}

/**
 * @param {string} key
 * @param {string} text
 * @param {Focus} focus
 * @returns {Promise<{ content: Child[], select: () => void }>}
 */
async function viewOf(key, text, focus) {
  const unselect = () => Object.values(panes).forEach((pane) => pane.mark([]));
  if (key === "find") {
    return { content: await matchesView(text, await search(text)), select: unselect };
  }
  const file = key === "" ? 0 : key === "file" ? fileAt(text) : -1;
  if (file >= 0) {
    return { content: await openingView(), select: () => startAtFile(file) };
  }
  if (/^\d+$/.test(key) && Number(key) < outline.nodeCount) {
    const report = await reportOn(Number(key));
    return { content: await reportView(report), select: () => selectNode(report, focus) };
  }
  const missing =
    key === "file"
      ? `There is no file \`${text}\` in this program.`
      : `There is no node \`#${key}\`: this graph has #0 to #${outline.nodeCount - 1}.`;
  const advice = "The link may be from another build. Click an expression, or search.";
  return { content: [sentence(missing), sentence(advice, "hint")], select: unselect };
}

/**
 * Marks what a node was written as, and each form of it that is left to run.
 * @param {Report} report
 * @param {Focus} focus
 */
function selectNode({ id, place, links, outcomes }, focus) {
  const earlier = links.filter((link) => link.relation === "from");
  const later = outcomes.flatMap((outcome) => outcome.forms);
  const places = {
    source: panes.source.placesOf([earlier.at(-1)?.id ?? id]),
    residual: panes.residual.placesOf([id, ...later.map((form) => form.id)]),
  };
  const chosen = panes[focus.pane].places[focus.order ?? -1];
  if (chosen?.id === id) {
    places[focus.pane] = [chosen];
  }
  panes.source.mark(places.source);
  panes.residual.mark(places.residual);
  // A type or a block has no pieces of its own.
  const line = places.source.length === 0 && lineAt(fileAt(place.path), place.line);
  if (line) {
    panes.source.reveal(line);
    panes.source.current = panes.source.placeFrom(line);
  }
}

/** @param {Focus} focus */
function restoreFocus({ pane, control }) {
  const all = controls();
  const inDetails = control === undefined ? undefined : (all[control] ?? all[firstControl()]);
  (inDetails ?? panes[pane].element).focus();
}
