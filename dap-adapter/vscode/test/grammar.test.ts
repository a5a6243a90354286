// The highlighting, run by the same tokenizer as in VS Code.

import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import { test } from "node:test";
import { OnigScanner, OnigString, loadWASM } from "vscode-oniguruma";
import { INITIAL, Registry, parseRawGrammar } from "vscode-textmate";
import { ROOT } from "./support/tools";

const file = path.join(ROOT, "syntaxes/resid.tmLanguage.json");
const wasm = fs.readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm"));
const grammar = new Registry({
  onigLib: loadWASM(wasm).then(() => ({
    createOnigScanner: (patterns) => new OnigScanner(patterns),
    createOnigString: (text) => new OnigString(text),
  })),
  loadGrammar: () => Promise.resolve(parseRawGrammar(fs.readFileSync(file, "utf8"), file)),
}).loadGrammar("source.resid");

/** In each line, the token that follows `§` must have the scope. */
const cases = {
  "§Int(8) x": "entity.name.type",
  "§tax_rate(3)": "entity.name.function",
  "§@requires(args)": "storage.modifier",
  "row.§with(2, 0)": "entity.name.function",
  "Int §test = 1;": "variable.other",
  '§test "adds" {': "storage.type",
  "§rt 3": "keyword.other",
  "§rt -4": "variable.other",
  "2§..9": "keyword.operator",
  "0.125§m": "constant.numeric",
  "'\"' §x": "variable.other",
  'r"a\\" §b"': "string.quoted.raw",
  '"{§x}"': "string.quoted.double",
  'f"{{§x}}"': "string.interpolated",
  'f"{greet("}", Tone {.loud = §true})}"': "constant.language",
  'f"{Tone {.loud = true}} §text"': "string.interpolated",
  "/* a */ §café": "variable.other",
};

for (const [line, scope] of Object.entries(cases)) {
  test(`${line} is highlighted as ${scope}`, async () => {
    const at = line.indexOf("§");
    const tokens = (await grammar)?.tokenizeLine(line.replace("§", ""), INITIAL).tokens;
    const found = tokens?.find((token) => token.endIndex > at)?.scopes.at(-1) ?? "";
    assert.ok(found.startsWith(scope), found);
  });
}
