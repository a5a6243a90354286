// Variables, expressions, the console, and the Why here scope.

import assert from "node:assert/strict";
import { test } from "node:test";
import type { DebugProtocol as Dap } from "@vscode/debugprotocol";
import { pathToFileURL } from "node:url";
import { Adapter, named, valuesOf } from "../support/adapter";
import { Program } from "../support/tools";

const price = Program.fixture("price");
const rounds = Program.fixture("rounds");
const values = Program.fixture("values");

async function lineOf(adapter: Adapter, locationReference: number | undefined): Promise<number> {
  const { body }: Dap.LocationsResponse = await adapter.send("locations", { locationReference });
  return body?.line ?? 0;
}

test("folded bindings are constant locals, and nothing can be assigned", async (t) => {
  const adapter = await Adapter.stoppedAt(t, price, "total");
  const { scopes } = (await adapter.scopesRequest({ frameId: await adapter.frameId() })).body;
  assert.deepEqual(
    scopes.map((it) => it.presentationHint ?? it.name),
    ["locals", "arguments", "Why here", "registers"],
  );
  const locals = await adapter.scope("Locals");
  assert.deepEqual(valuesOf(locals), {
    rate: "19",
    price: "250",
    order: 'Order { item: "tea", units: 2 }',
  });
  assert.deepEqual(named(locals, "rate").presentationHint?.attributes, ["readOnly", "constant"]);
  assert.deepEqual(named(locals, "order").presentationHint?.attributes, ["readOnly"]);
  assert.equal(
    await lineOf(adapter, named(locals, "rate").declarationLocationReference),
    price.line("first"),
  );
  const assignment = {
    variablesReference: scopes[0]?.variablesReference ?? 0,
    name: "rate",
    value: "1",
  };
  await assert.rejects(adapter.setVariableRequest(assignment), /never assigned/);
});

test("values of every kind read exactly, and each part's evaluateName gives that part", async (t) => {
  const adapter = await Adapter.stoppedAt(t, values, "end");
  const locals = await adapter.scope("Locals");
  const expected = {
    big: ["Int", "9007199254740993"],
    text: ["Str", '"café 🦀 3"'],
    path: ["List(Pos)", "[Pos { row: 1, col: 3 }]"],
    stock: ["Map(Str, Int)", '{"ink": 3}'],
    some: ["Option(Int)", "Some(9)"],
    huge: ["Int(256)", String(3n << 200n)],
    price: ["Dec(5)", "0.37500"],
    half: ["Float(16)", JSON.parse(await adapter.evaluate('f"{half}"')) as string],
  };
  for (const [name, [type, value]] of Object.entries(expected)) {
    assert.deepEqual([named(locals, name).type, named(locals, name).value], [type, value]);
  }
  const [element] = await adapter.children(named(locals, "path"));
  const column = named(await adapter.children(element), "col");
  assert.deepEqual([column.evaluateName, column.variablesReference], ["path[0].col", 0]);
  assert.equal(await adapter.evaluate(column.evaluateName ?? ""), column.value);
  assert.deepEqual(valuesOf(await adapter.children(named(locals, "stock"))), { '["ink"]': "3" });
});

test("a long list has a short preview, comes in pages, and is copied whole", async (t) => {
  const adapter = await Adapter.stoppedAt(t, values, "end");
  const many = named(await adapter.scope("Locals"), "many");
  assert.equal(many.indexedVariables, 3000);
  assert.ok(many.value.length < 1100);
  const page = await adapter.children(many, {
    filter: "indexed",
    start: 2998,
    count: 100,
    format: { hex: true },
  });
  assert.deepEqual(valuesOf(page), { "[2998]": "0xbb6", "[2999]": "0xbb7" });
  assert.deepEqual(await adapter.children(many, { start: 3000 }), []);
  assert.deepEqual(await adapter.children(many, { filter: "named" }), []);
  assert.equal((await adapter.children(many, { count: 0 })).length, 3000);
  assert.equal((JSON.parse(await adapter.evaluate("many", "clipboard")) as number[]).length, 3000);
  await adapter.move("next");
  await adapter.scope("Locals");
  await assert.rejects(adapter.children(many), /only until the program moves/);
});

test("a moved value is recovered when it is opened", async (t) => {
  const adapter = await Adapter.stoppedAt(t, values, "end");
  const handed = named(await adapter.scope("Locals"), "handed");
  assert.match(handed.value, /^<moved at line \d+>$/);
  assert.equal(handed.presentationHint?.lazy, true);
  const [recovered] = await adapter.children(handed);
  assert.equal(recovered?.indexedVariables, 3000);
  assert.deepEqual(valuesOf(await adapter.children(recovered, { start: 2999 })), {
    "[2999]": "2999",
  });
});

test("a hover's position tells apart variables of one name", async (t) => {
  const adapter = await Adapter.stoppedAt(t, values, "sibling");
  const hover = (marker: string) => {
    const place = {
      source: { path: values.source },
      line: values.line(marker),
      column: values.column(marker, "side"),
    };
    return adapter.evaluate("side", "hover", place);
  };
  assert.equal(await hover("own"), "2");
  assert.equal(await hover("sibling"), "2");
  await assert.rejects(hover("other"), /not in scope/);
});

test("a hover may name its file by URI, and never takes a field for a local", async (t) => {
  const bank = Program.fixture("bank").copy("é 100%/bank.resid");
  Program.fixture("ledger").copyBeside(bank);
  const adapter = await Adapter.stoppedAt(t, bank, "print");
  const hover = (expression: string, marker: string, at: string) =>
    adapter.evaluate(expression, "hover", {
      source: { path: `vscode-remote://host:8080${pathToFileURL(bank.source).pathname}` },
      line: bank.line(marker),
      column: bank.column(marker, at),
    });
  assert.equal(await hover("bal", "first", "bal"), "7");
  assert.equal(await hover("bal", "literal", "bal * 100"), "7");
  assert.equal(await hover("net", "print", "net"), "1386");
  assert.equal(await hover("accts[0].bal", "total", "bal"), "700");
  await assert.rejects(hover("bal", "total", "bal"), /not a variable here/);
  await assert.rejects(hover("bal", "literal", "bal ="), /not a variable here/);
});

test("a hover in a lambda shows what it has captured", async (t) => {
  const adapter = await Adapter.stoppedAt(t, values, "captured");
  const hover = (marker: string) =>
    adapter.evaluate("scale", "hover", {
      source: { path: values.source },
      line: values.line(marker),
      column: values.column(marker, marker === "outer" ? "scale)" : "scale"),
    });
  assert.deepEqual([await hover("captured"), await hover("outer")], ["3", "3"]);
});

test("a word that could be a variable neither destroys nor moves anything", async (t) => {
  const adapter = await Adapter.stoppedAt(t, price, "first");
  const [kept] = await adapter.breakAt(price, "total");
  for (const word of ["d", "delete", "clear", "dis", "b", "n", "c", "next", "rc", "finish", "i"]) {
    const advice = new RegExp(`unknown name.*\nhelp: .*\`${word}$`);
    await assert.rejects(adapter.evaluate(word, "repl"), advice);
  }
  await assert.rejects(adapter.evaluate("u+1", "repl"), /backtick/);
  assert.deepEqual([adapter.events("breakpoint"), adapter.events("continued")], [[], []]);
  await adapter.evaluate("continue", "repl");
  assert.deepEqual((await adapter.stopped()).hitBreakpointIds, [kept?.id]);
});

test("a breakpoint that the console disables is shown as out of force", async (t) => {
  const adapter = await Adapter.stoppedAt(t, price, "first");
  const [set] = await adapter.breakAt(price, "total");
  for (const [command, verified] of [
    ["`disable", false],
    ["`enable", true],
  ] as const) {
    await adapter.evaluate(command, "repl");
    const { breakpoint } = await adapter.take<Dap.BreakpointEvent>("breakpoint");
    assert.deepEqual([breakpoint.id, breakpoint.verified], [set?.id, verified]);
  }
});

test("the console takes expressions and commands; a watch takes only expressions", async (t) => {
  const adapter = await Adapter.stoppedAt(t, rounds, "again");
  assert.equal(await adapter.evaluate("depth(at + 4) * 2", "repl"), "8");
  assert.match(await adapter.evaluate("bt", "repl"), /sum[^]*main/);
  assert.match(await adapter.evaluate("why-here", "repl"), /return sum/);
  await assert.rejects(adapter.evaluate("bt", "watch"), /bt/);
  await assert.rejects(adapter.evaluate("n / at", "repl"), /zero/);
  await assert.rejects(
    adapter.evaluate("sofar", "repl", { frameId: await adapter.frameId(1) }),
    /sofar/,
  );

  assert.equal(await adapter.evaluate("n", "repl"), "0");
  await adapter.evaluate("`n", "repl");
  assert.equal((await adapter.stopped()).line, rounds.line("round"));
});

test("breakpoints made or deleted in the console are announced", async (t) => {
  const adapter = await Adapter.stoppedAt(t, price, "first");
  await adapter.evaluate(`tbreak ${price.line("print")}`, "repl");
  const made = await adapter.take<Dap.BreakpointEvent>("breakpoint");
  assert.deepEqual([made.reason, made.breakpoint.line], ["new", price.line("print")]);
  assert.deepEqual((await adapter.move("continue")).hitBreakpointIds, [made.breakpoint.id]);
  const gone = await adapter.take<Dap.BreakpointEvent>("breakpoint");
  assert.deepEqual([gone.reason, gone.breakpoint.id], ["removed", made.breakpoint.id]);
});

test("completions offer variables, fields, functions and commands", async (t) => {
  const adapter = await Adapter.stoppedAt(t, price, "total");
  const complete = async (text: string, column = text.length + 1) => {
    const { targets } = (
      await adapter.completionsRequest({ text, column, frameId: await adapter.frameId() })
    ).body;
    return targets.map(({ label, length = 0 }) => text.slice(0, column - 1 - length) + label);
  };
  assert.deepEqual(await complete("order.u"), ["order.units"]);
  assert.deepEqual(await complete('"🦀" + ra + 1', 10), ['"🦀" + rate']);
  assert.deepEqual(await complete("break tax"), ["break tax_rate"]);
  assert.deepEqual(await complete("why-h"), ["why-here"]);
});

test("Why here is a tree of derivations that link to their source", async (t) => {
  const adapter = await Adapter.stoppedAt(t, price, "total");
  const entries = await adapter.scope("Why here");
  assert.match(named(entries, "here").value, /^residual, waits for order · Int total =/);
  const folded = named(entries, "100 + rate");
  assert.match(folded.value, /^119 · fold/);

  assert.match(named(entries, "rate").value, /^19 · tax_rate\(3\) · beta/);
  assert.ok(!entries.some((it) => it.value.startsWith("literal")));
  assert.ok(named(await adapter.children(named(entries, "--all")), "tax_rate(3)"));

  let [depth, level] = [0, await adapter.children(folded)];
  while (!level.some((it) => it.name === "tax_rate(3)")) {
    assert.ok(++depth < 5, "the derivation does not lead to the call");
    level = await adapter.children(level.find((it) => it.variablesReference > 0));
  }
  assert.match(named(level, "tax_rate(3)").value, /^19 · beta/);
  assert.equal(
    await lineOf(adapter, named(level, "tax_rate(3)").valueLocationReference),
    price.line("first"),
  );
  assert.match(named(entries, "order").value, /units: 2 } · run time.*args\.count/);
});

test("resid/foldedValues lists the folded expressions of some lines", async (t) => {
  const adapter = await Adapter.stoppedAt(t, price, "total");
  const lines = {
    source: { path: price.source },
    line: price.line("first"),
    endLine: price.line("folded"),
  };
  const { values } = (await adapter.send("resid/foldedValues", lines)).body as {
    values: { expression: string; value: string; column: number; derivation: { rule: string }[] }[];
  };
  assert.deepEqual(
    values.map((it) => [it.expression, it.value, it.column, it.derivation[0]?.rule]),
    [
      ["tax_rate(3)", "19", price.column("first", "tax_rate"), "beta"],
      ["4 * 60 + 10", "250", price.column("folded", "4 *"), "fold"],
    ],
  );
});

test("patterns and open ranges are not folded values", async (t) => {
  const adapter = await Adapter.stoppedAt(t, values, "end");
  const line = values.line("patterns");
  const lines = { source: { path: values.source }, line, endLine: line };
  assert.deepEqual((await adapter.send("resid/foldedValues", lines)).body, { values: [] });
});
