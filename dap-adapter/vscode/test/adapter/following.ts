// Following values, and going to the moments of rows and of lines of output.

import assert from "node:assert/strict";
import { test } from "node:test";
import type { DebugProtocol as Dap } from "@vscode/debugprotocol";
import { Adapter, named } from "../support/adapter";
import { Program } from "../support/tools";

const till = Program.fixture("till");
const LINKS = { links: true };

interface Listed {
  body: { count: number; rows: { number: number; text: string; moment: number }[] };
}

/** The links of those lines of the console that have this text. */
function links(adapter: Adapter, text: string): number[] {
  const bodies = adapter.events("output").map((event) => (event as Dap.OutputEvent).body);
  return bodies.filter((it) => it.output.includes(text)).map((it) => it.locationReference ?? 0);
}

async function follow(adapter: Adapter, locationReference: number | undefined): Promise<number> {
  const { body } = await adapter.send<Dap.LocationsResponse>("locations", { locationReference });
  const { line } = await adapter.stopped();
  assert.equal(body?.line, line);
  return line;
}

test("any child goes back to its origin, though no expression names it", async (t) => {
  const adapter = await Adapter.stoppedAt(t, till, "last");
  const fields = await adapter.children(named(await adapter.scope("Locals"), "till"));
  const { variablesReference } = named(fields, "prices");
  named(await adapter.children({ variablesReference }), '["n33"]');
  await adapter.send("resid/origin", { variablesReference, name: '["n33"]' });
  assert.equal((await adapter.stopped()).line, till.line("call"));
  for (const marker of ["round", "again", "cents", "priced"]) {
    await adapter.evaluate("`origin", "repl");
    assert.equal((await adapter.stopped()).line, till.line(marker));
  }
  assert.equal(await adapter.evaluate("item"), "33");
});

test("a data breakpoint stops where a field changes, both ways, and ends with its loop", async (t) => {
  const adapter = await Adapter.stoppedAt(t, till, "cents");
  const { variablesReference } = named(await adapter.scope("Arguments"), "till");
  await adapter.children({ variablesReference });
  const info = await adapter.dataBreakpointInfoRequest({ variablesReference, name: "best" });
  const breakpoints = [{ dataId: info.body.dataId ?? assert.fail("it has no id") }];
  const [set] = (await adapter.setDataBreakpointsRequest({ breakpoints })).body.breakpoints;
  const stop = await adapter.move("continue");
  assert.deepEqual([stop.reason, stop.hitBreakpointIds], ["data breakpoint", [set?.id]]);
  assert.equal(stop.text, "till.best was None, and is Some(1125)");
  await adapter.move("reverseContinue");
  assert.equal(await adapter.evaluate("at"), "45");
  await adapter.move("continue");
  assert.equal((await adapter.move("continue")).name, "main");
  assert.equal((await adapter.take<Dap.BreakpointEvent>("breakpoint")).reason, "removed");
  const none = await adapter.dataBreakpointInfoRequest({ variablesReference, name: "best" });
  assert.equal(none.body.dataId, null);
});

test("a million elements without paging come in stretches", async (t) => {
  const adapter = await Adapter.stoppedAt(t, till, "last");
  const stretches = await adapter.children(named(await adapter.scope("Locals"), "million"));
  assert.equal(stretches.length, 1000);
  const last = (await adapter.children(named(stretches, "[999000..1000000]"))).at(-1);
  assert.deepEqual([last?.evaluateName, last?.value], ["million[999999]", "7"]);
});

test("rows and lines of output are links, which outlast later lists and motions", async (t) => {
  const adapter = await Adapter.stoppedAt(t, till, "last", LINKS);
  await adapter.evaluate("calls price if result == 250", "repl");
  await adapter.evaluate("origin --all till.best", "repl");
  await adapter.evaluate("printed checked", "repl");
  assert.equal(await follow(adapter, links(adapter, "checked\n")[1]), till.line("checked"));
  assert.equal(await adapter.evaluate("at"), "20");
  assert.equal(await follow(adapter, links(adapter, "price(item = 10)")[0]), till.line("priced"));
  assert.equal(await adapter.evaluate("item"), "10");
  await follow(adapter, links(adapter, "Some(cents)")[0]);
  assert.equal(await adapter.evaluate("at"), "45");
});

test("a view gets a line's hits by page, and goes to one", async (t) => {
  const adapter = await Adapter.stoppedAt(t, till, "last");
  const subject = { source: { path: till.source }, line: till.line("cents") };
  assert.equal((await adapter.send<Listed>("resid/list", subject)).body.count, 60);
  await adapter.send("resid/list", { function: "ring" });
  const page = await adapter.send<Listed>("resid/list", { ...subject, first: 30, last: 31 });
  assert.deepEqual(
    page.body.rows.map((row) => row.number),
    [30, 31],
  );
  await adapter.send("resid/goto", { moment: page.body.rows[0]?.moment });
  await adapter.stopped();
  assert.equal(await adapter.evaluate("at"), "29");
  await assert.rejects(adapter.send("resid/goto", { moment: 1 }), /another run/);
});
