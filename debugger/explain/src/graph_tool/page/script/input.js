// What clicks and keys do. Each only chooses an address, or moves the keyboard.

import {
  controls,
  currentFocus,
  details,
  firstControl,
  go,
  present,
  rememberFocus,
  searchBox,
  showAddress,
} from "./address.js";
import { openingView } from "./details.js";
import { byId } from "./dom.js";
import { linesOf, panes, shownFile } from "./panes.js";
import { matchesView, search } from "./search.js";
import { toggleTheme } from "./theme.js";
/** @import { Place } from "./types" */

const activePane = () => panes[currentFocus().pane];

/**
 * @param {Place | undefined} place In the active pane.
 * @param {boolean} isStep
 */
function goToPlace(place, isStep) {
  if (place) {
    activePane().current = place;
    go(`#${place.id}`, { pane: activePane().name, order: place.order, isStep });
  }
}

/** Where the keys start while nothing is selected. */
function firstPlace() {
  const pane = activePane();
  return pane === panes.source ? pane.placeFrom(linesOf(shownFile())[0]) : pane.places[0];
}

/** @param {number} step */
function moveByPlace(step) {
  const { places, current } = activePane();
  let next = current;
  // A binding has two places, its statement and its name.
  while (next && next.id === current?.id) {
    next = places[next.order + step];
  }
  goToPlace(current ? next : firstPlace(), true);
}

/**
 * Goes to the outermost node that starts on the next line that has one.
 * @param {number} step
 */
function moveByLine(step) {
  const pane = activePane();
  const { places, current } = pane;
  let next = current;
  while (current && next && pane.lineOf(next) === pane.lineOf(current)) {
    next = places[next.order + step];
  }
  goToPlace(current ? next && pane.placeFrom(pane.lineOf(next)) : firstPlace(), true);
}

function moveOutwards() {
  const { places, current } = activePane();
  const encloses = (/** @type {Place} */ place) =>
    current && place.order < current.order && place.end >= current.end;
  goToPlace(places.findLast(encloses), true);
}

/**
 * Moves through the details if the keyboard is there, and else through the lines.
 * @param {number} step
 */
function moveVertically(step) {
  const all = controls();
  const position = all.findIndex((control) => control === document.activeElement);
  if (position < 0) {
    moveByLine(step);
  } else {
    all[position + step]?.focus();
  }
}

/** @type {Record<string, () => void>} */
const KEYS = {
  ArrowDown: () => moveVertically(1),
  ArrowUp: () => moveVertically(-1),
  ArrowRight: () => moveByPlace(1),
  ArrowLeft: () => moveByPlace(-1),
  u: moveOutwards,
  o: () => (activePane() === panes.source ? panes.residual : panes.source).element.focus(),
  Enter: () => controls()[firstControl()]?.focus(),
  Escape: () => activePane().element.focus(),
  "/": () => searchBox.select(),
  t: toggleTheme,
};

/** @param {boolean} opensSingle Whether to go straight to a match that has no rival. */
async function submitSearch(opensSingle) {
  const query = searchBox.value.trim();
  if (!query) {
    return;
  }
  details.ariaBusy = "true";
  const { matches } = await search(query);
  if (opensSingle && matches.length === 1) {
    go(matches[0].address, { pane: "source" });
  } else {
    go(`#find=${encodeURIComponent(query)}`, { pane: "source", control: -1 });
  }
}

/** @type {Record<string, () => void>} */
const SEARCH_KEYS = {
  Enter: () => submitSearch(true),
  ArrowDown: () => submitSearch(false),
  Escape: showAddress,
};

/** @param {KeyboardEvent} event */
function onKey(event) {
  const { key, target } = event;
  const keys = target === searchBox ? SEARCH_KEYS : KEYS;
  const isActivating = key === "Enter" && target instanceof Element && target.matches("a, button");
  const isBrowsers = event.ctrlKey || event.metaKey || event.altKey || event.isComposing;
  if (Object.hasOwn(keys, key) && !isActivating && !isBrowsers) {
    event.preventDefault();
    keys[key]();
  }
}

/** @param {MouseEvent} event */
function onLinkClick(event) {
  const link = event.target instanceof Element && event.target.closest("a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) {
    return;
  }
  event.preventDefault();
  const query = searchBox.value.trim();
  const isMatch = details.contains(link) && query !== "";
  // Matches that were listed while typing are a search that Back should find too.
  if (isMatch && location.hash !== `#find=${encodeURIComponent(query)}`) {
    history.pushState({ pane: "source" }, "", `#find=${encodeURIComponent(query)}`);
  }
  // The keyboard goes on from answer to answer, but from a match or a file into the code.
  const staysInDetails = event.detail === 0 && details.contains(link) && !isMatch;
  go(link.hash, { pane: "source", control: staysInDetails ? -1 : undefined });
}

for (const pane of Object.values(panes)) {
  pane.element.addEventListener("focus", () => {
    rememberFocus({ pane: pane.name, control: undefined });
  });
  pane.element.addEventListener("click", ({ target }) => {
    // Dragging over text is for copying it.
    if (target instanceof HTMLElement && getSelection()?.type !== "Range") {
      const [valued] = pane.placesOf([Number(target.dataset.node)]);
      goToPlace(valued ?? pane.placeAround(target), false);
    }
  });
}
details.addEventListener("focusin", ({ target }) => {
  const position = controls().findIndex((control) => control === target);
  if (position >= 0) {
    rememberFocus({ control: position });
  }
});
searchBox.addEventListener("input", () => {
  const query = searchBox.value.trim();
  present(async () => ({
    content: await (query ? matchesView(query, await search(query)) : openingView()),
  }));
});
byId("theme").addEventListener("click", toggleTheme);
document.addEventListener("click", onLinkClick);
document.addEventListener("keydown", onKey);
window.addEventListener("popstate", showAddress);
showAddress();
