// Finds what a user types: `#ID`, a line, `FILE:LINE[:COL]`, or part of a name or of a path.

import { allNames, outline } from "./data.js";
import { cutList, element, sentence } from "./dom.js";
import { fileAddress, lineAt, linesOf, panes, shownFile } from "./panes.js";
import { tag } from "./rows.js";

const MATCHES_SHOWN = 30;

/** @typedef {{ address: string, name: string, what: string, file?: number, line?: number }} Match */
/** @typedef {{ matches: Match[], failure: string }} Found */

/**
 * @param {string} query
 * @returns {Promise<Found>}
 */
export async function search(query) {
  if (/^#\d+$/.test(query)) {
    return { matches: [{ address: query, name: query, what: "node" }], failure: "" };
  }
  const spot = /^(?:(.*?):)??(\d+)(?::(\d+))?$/.exec(query);
  if (spot) {
    return searchLine(spot[1] ?? "", Number(spot[2]), Number(spot[3] ?? 0));
  }
  const files = filesLike(query).map((file) => ({
    address: fileAddress(file),
    name: outline.files[file].name,
    what: "file",
  }));
  const sought = query.toLowerCase();
  const names = (await allNames())
    .filter(([name]) => name.toLowerCase().includes(sought))
    .map(([name, what, id, file, line]) => ({ address: `#${id}`, name, what, file, line }));
  const rank = (/** @type {Match} */ { name, what }) =>
    (name === query ? 0 : name.toLowerCase().startsWith(sought) ? 2 : 4) +
    Number(what === "variable" || what === "parameter" || what === "call");
  return {
    matches: [...files, ...names].sort((a, b) => rank(a) - rank(b)),
    failure: `No name, copy or file matches \`${query}\`.`,
  };
}

/**
 * The files whose paths end in these parts, or else those that hold this text in their names.
 * @param {string} text
 */
function filesLike(text) {
  const where = (/** @type {(path: string, name: string) => boolean} */ holds) =>
    outline.files.flatMap(({ path, name }, file) => (holds(path, name) ? [file] : []));
  const whole = where((path) => `/${path}`.endsWith(`/${text}`) || text.endsWith(`/${path}`));
  const sought = text.toLowerCase();
  return whole.length > 0 ? whole : where((_, name) => name.toLowerCase().includes(sought));
}

/**
 * @param {string} fileText Empty for the open file.
 * @param {number} line
 * @param {number} column 0 for none.
 * @returns {Found}
 */
function searchLine(fileText, line, column) {
  const files = fileText ? filesLike(fileText) : [shownFile()];
  const matches = files.flatMap((file) => {
    const text = lineAt(file, line);
    if (!text) {
      return [];
    }
    const place = placeOnLine(text, column);
    const address = place ? `#${place.id}` : fileAddress(file);
    return [{ address, name: outline.files[file].name, what: "line", file, line }];
  });
  const ends = files.map((it) => `${outline.files[it].name} has lines 1 to ${linesOf(it).length}`);
  const failure = files.length > 0 ? `${ends.join("; ")}.` : `No file matches \`${fileText}\`.`;
  return { matches, failure };
}

/**
 * The node at a column, or else the first from this line on, or else the last of its file.
 * @param {HTMLElement} line
 * @param {number} column
 */
function placeOnLine(line, column) {
  const { source } = panes;
  let end = 0;
  const piece = [...line.childNodes].find(
    (it) => (end += [...(it.textContent ?? "")].length) >= column,
  );
  const exact = column > 0 && piece instanceof HTMLElement && source.placeAround(piece);
  const next = source.placeFrom(line);
  const last = source.places[(next?.order ?? source.places.length) - 1];
  const file = line.closest(".file");
  return exact || [next, last].find((place) => place && file?.contains(source.lineOf(place)));
}

/** @param {Match} match */
function matchRow({ address, name, what, file, line }) {
  const hasPlace = file !== undefined && line !== undefined;
  const link = element(
    "a",
    { href: address },
    element("code", {}, name),
    tag(what),
    hasPlace && element("small", {}, `${outline.files[file].name}:${line}`),
  );
  const text = hasPlace && lineAt(file, line)?.textContent.trim().slice(0, 100);
  return element("li", {}, link, " ", element("code", { class: "hint" }, text));
}

/**
 * @param {string} query
 * @param {Found} found
 */
export async function matchesView(query, { matches, failure }) {
  if (matches.length === 0) {
    return [sentence(failure)];
  }
  const count = matches.length === 1 ? "1 match" : `${matches.length} matches`;
  return [
    sentence(`${count} for \`${query}\``),
    element("ul", {}, ...(await cutList(matches, MATCHES_SHOWN, matchRow))),
  ];
}
