// The two panes and the list of files: what is selected, and which file is open.
//
// A pane arrives as finished markup, cut into pieces that each belong to one node.

import { outline } from "./data.js";
import { allIn, byId, element } from "./dom.js";
/** @import { Place } from "./types" */

class Pane {
  /** @type {Place | undefined} Where the keys move on from. */
  current;
  /** @type {HTMLElement[]} */
  #marked = [];

  /** @param {"source" | "residual"} name */
  constructor(name) {
    this.name = name;
    this.element = byId(name);
    this.pieces = allIn(this.element, "span");
    /** Outer nodes come before those within them. */
    this.places = outline.places[name].map(([id, start, end], order) => ({
      id,
      start,
      end,
      order,
    }));
  }

  /**
   * The first place of each of these nodes that has one.
   * @param {number[]} ids
   */
  placesOf(ids) {
    const sought = new Set(ids);
    return this.places.filter((place) => sought.delete(place.id));
  }

  /**
   * The innermost place that holds a piece.
   * @param {HTMLElement} piece
   */
  placeAround(piece) {
    const index = this.pieces.indexOf(piece);
    return this.places.findLast((place) => place.start <= index && index < place.end);
  }

  /** @param {Place} place */
  lineOf(place) {
    return /** @type {HTMLElement} */ (this.pieces[place.start].parentElement);
  }

  /**
   * The first place that starts on a line, or after it.
   * @param {HTMLElement} line
   */
  placeFrom(line) {
    const isBefore = (/** @type {Place} */ place) =>
      this.lineOf(place).compareDocumentPosition(line) & Node.DOCUMENT_POSITION_FOLLOWING;
    let [low, high] = [0, this.places.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      [low, high] = isBefore(this.places[middle]) ? [middle + 1, high] : [low, middle];
    }
    return this.places.at(low);
  }

  /**
   * Selects these places alone, and brings the first into view.
   * @param {Place[]} places
   */
  mark(places) {
    this.#marked.forEach((piece) => piece.classList.remove("selected"));
    this.#marked = places.flatMap((place) => this.pieces.slice(place.start, place.end));
    this.#marked.forEach((piece) => piece.classList.add("selected"));
    if (places.length > 0) {
      this.current = places[0];
      this.reveal(this.lineOf(places[0]));
    }
  }

  /** @param {HTMLElement} line */
  reveal(line) {
    const file = fileTexts.findIndex((text) => text.contains(line));
    if (file >= 0) {
      openFile(file);
    }
    const [view, box] = [this.element, line].map((it) => it.getBoundingClientRect());
    if (box.top < view.top || box.bottom > view.bottom) {
      line.scrollIntoView({ block: "center" });
    }
  }
}

export const panes = { source: new Pane("source"), residual: new Pane("residual") };

const fileTexts = allIn(panes.source.element, ".file");
const fileLinks = outline.files.map(({ path, name }, file) =>
  element("a", { href: fileAddress(file), title: path }, name),
);

/** @param {number} file */
export function fileAddress(file) {
  return `#file=${encodeURIComponent(outline.files[file].path)}`;
}

/**
 * The position of a file, or -1.
 * @param {string} path
 */
export function fileAt(path) {
  return outline.files.findIndex((file) => file.path === path);
}

export function shownFile() {
  return fileTexts.findIndex((text) => !text.hidden);
}

/** @param {number} file */
function openFile(file) {
  if (fileLinks[file].ariaCurrent) {
    return;
  }
  fileTexts.forEach((text, other) => (text.hidden = other !== file));
  fileLinks.forEach((link, other) => (link.ariaCurrent = other === file ? "true" : null));
  byId("open-file").textContent = outline.files[file].name;
  byId("open-file").title = outline.files[file].path;
}

/** @param {number} file */
export function linesOf(file) {
  return allIn(fileTexts[file], ".line");
}

/**
 * @param {number} file
 * @param {number} number
 * @returns {HTMLElement | null}
 */
export function lineAt(file, number) {
  return fileTexts[file].querySelector(`[data-line="${number}"]`);
}

byId("files").append(...fileLinks);
openFile(0);

/**
 * Opens a file at its top, with nothing selected.
 * @param {number} file
 */
export function startAtFile(file) {
  for (const pane of Object.values(panes)) {
    pane.mark([]);
    pane.current = undefined;
  }
  openFile(file);
  panes.source.element.scrollTop = 0;
}
