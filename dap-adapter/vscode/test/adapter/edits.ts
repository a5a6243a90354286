// Sources that change, or move, under the debugger.

import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import { test } from "node:test";
import type { DebugProtocol as Dap } from "@vscode/debugprotocol";
import { Adapter } from "../support/adapter";
import { Program, scratch } from "../support/tools";

const price = Program.fixture("price");

/** Saves the file with ten more lines at its top. */
function shifted(program: Program): Program {
  fs.writeFileSync(program.source, "// More.\n".repeat(10) + program.text);
  return new Program(program.source);
}

test("a breakpoint follows its statement through saved edits, and a restart", async (t) => {
  let program = price.copy();
  const adapter = await Adapter.stoppedAt(t, program, "first", { program: program.source });
  const [first] = await adapter.breakAt(program, "total");
  for (let times = 0; times < 2; times++) {
    program = shifted(program);
    const [again] = await adapter.breakAt(program, "total");
    assert.deepEqual(
      [again?.id, again?.verified, again?.line, again?.source],
      [first?.id, true, program.line("total"), { path: program.source }],
    );
  }
  const line = program.line("total");
  const listed = await adapter.send("breakpointLocations", { source: first?.source, line });
  assert.deepEqual(listed.body, { breakpoints: [{ line, column: 5 }] });

  const stop = await adapter.move("continue");
  assert.equal(stop.line, price.line("total"));
  const sourceReference = stop.source?.sourceReference ?? 0;
  assert.equal((await adapter.sourceRequest({ sourceReference })).body.content, price.text);
  await adapter.setBreakpointsRequest({
    source: { sourceReference },
    breakpoints: [{ line: price.line("print") }],
  });

  await adapter.restartRequest({});
  const restarted = await adapter.stopped();
  assert.deepEqual([restarted.line, restarted.source?.sourceReference], [line, undefined]);
  assert.equal((await adapter.move("continue")).line, program.line("print"));

  // A client keeps the text that it has fetched for a reference.
  shifted(program);
  const later = (await adapter.move("next")).source?.sourceReference ?? 0;
  assert.notEqual(later, sourceReference);
  const served = await adapter.sourceRequest({ sourceReference: later });
  assert.equal(served.body.content, program.text);
});

test("a breakpoint on a new line waits for the restart", async (t) => {
  const program = price.copy();
  const adapter = await Adapter.stoppedAt(t, program, "first", { program: program.source });
  fs.writeFileSync(program.source, program.text.replace("return 3;", "return 4;"));
  const [waiting] = await adapter.breakAt(program, "end");
  assert.deepEqual([waiting?.verified, waiting?.reason], [false, "pending"]);
  await adapter.restartRequest({});
  assert.deepEqual((await adapter.stopped()).hitBreakpointIds, [waiting?.id]);
});

test("configureOnRestart holds a new run until the breakpoints have come again", async (t) => {
  const program = price.copy();
  const launch = { program: program.source, configureOnRestart: true };
  const adapter = await Adapter.stoppedAt(t, program, "first", launch);
  await adapter.take("initialized");
  const edited = shifted(program);
  await adapter.restartRequest({});
  await adapter.take("initialized");
  await adapter.breakAt(edited, "total");
  await adapter.configurationDoneRequest();
  assert.equal((await adapter.stopped()).line, edited.line("total"));
});

test("a lookalike takes a breakpoint only once the compiled file is gone", async (t) => {
  const [program, lookalike] = [price.copy(), price.copy()];
  const adapter = await Adapter.stoppedAt(t, program, "first");
  assert.equal((await adapter.breakAt(lookalike, "total"))[0]?.verified, false);
  fs.rmSync(program.source);
  assert.equal((await adapter.breakAt(lookalike, "total"))[0]?.verified, true);
  const { source } = await adapter.move("continue");
  assert.deepEqual(source, { name: "price.resid", path: lookalike.source });
});

test("frames name the folder to which the project has moved", async (t) => {
  const program = price.copy();
  const [old, moved] = [path.dirname(program.source), path.join(scratch(), "moved")];
  fs.cpSync(path.dirname(program.binary), path.join(old, "out"), { recursive: true });
  fs.renameSync(old, moved);
  const adapter = await Adapter.initialized(t);
  await adapter.run({ program: path.join(moved, "out/app"), stopOnEntry: true });
  const { source } = await adapter.stopped();
  assert.deepEqual(source, { name: "price.resid", path: path.join(moved, "price.resid") });
});

test("each compile error names its place, also in an imported file", async (t) => {
  const bank = Program.fixture("bank").copy("bank.resid", (text) => text.replace("{net}", "{nt}"));
  const ledger = Program.fixture("ledger").copyBeside(bank);
  fs.writeFileSync(ledger.source, ledger.text.replace("amount / 100", "amont / 100"));
  const adapter = await Adapter.initialized(t);
  await assert.rejects(adapter.send("launch", { program: bank.source }), /error/);
  const errors = adapter.events("output").map((event) => (event as Dap.OutputEvent).body);
  assert.deepEqual(errors.map(({ source, line, column }) => [source?.path, line, column]).sort(), [
    [bank.source, bank.line("print"), bank.column("print", "nt}")],
    [ledger.source, ledger.line("fee"), ledger.column("fee", "amount")],
  ]);
});
