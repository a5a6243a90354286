// Which expression the extension hands the debugger for a hover.

import assert from "node:assert/strict";
import { test } from "node:test";
import { hoveredRange } from "../src/hovered";

test("a hover takes a field with its owner, or not at all", () => {
  // `|` is the pointer.
  const cases = {
    "Int a = or|der.units;": "order",
    "Int a = größe.un|its.more;": "größe.units",
    "f(accts[at[0]][1].b|al)": "accts[at[0]][1].bal",
    "accts[a|t].bal": "at",
    "for (Int i in 0..la|st) {": "last",
    "Box {.|w = 3}": undefined,
    "open(1).b|al": undefined,
    "[one, two][0].b|al": undefined,
    "    .b|al": undefined,
    "items.le|n()": undefined,
  };
  for (const [marked, expected] of Object.entries(cases)) {
    const line = marked.replace("|", "");
    const range = hoveredRange(line, marked.indexOf("|"));
    assert.equal(range && line.slice(...range), expected, marked);
  }
});
