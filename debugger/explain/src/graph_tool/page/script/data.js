// The explainer's answers and the names to search, each unpacked when it is first needed.

import { byId } from "./dom.js";
/** @import { Named, Outline, Report } from "./types" */

/** @type {Outline} */
export const outline = JSON.parse(byId("outline").textContent);

/** @type {Map<Element, Promise<any>>} */
const unpacked = new Map();

/** @param {string} text Deflated JSON in base 64. */
async function inflate(text) {
  const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  const inflater = new DecompressionStream("deflate-raw");
  const writer = inflater.writable.getWriter();
  writer.write(bytes);
  writer.close();
  const reader = inflater.readable.pipeThrough(new TextDecoderStream()).getReader();
  let json = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    json += read.value;
  }
  return JSON.parse(json);
}

/** @param {Element} holder */
function unpack(holder) {
  const data = unpacked.get(holder) ?? inflate(holder.textContent);
  unpacked.set(holder, data);
  return data;
}

/**
 * What `resid-why --node ID --json` says.
 * @param {number} id
 * @returns {Promise<Report>}
 */
export async function reportOn(id) {
  const block = await unpack(byId("answers").children[Math.floor(id / outline.blockNodes)]);
  return block.nodes[id % outline.blockNodes];
}

/**
 * The outcome of a node that another answer names, in the body where it stands itself.
 * @param {number} id
 */
export async function ownOutcome(id) {
  const { outcomes } = await reportOn(id);
  return outcomes.find((outcome) => outcome.result === id) ?? outcomes.at(0);
}

/** @returns {Promise<Named[]>} */
export function allNames() {
  return unpack(byId("names"));
}
