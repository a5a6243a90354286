// Breakpoints of every kind, and stops at aborts.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Adapter, THREAD } from "../support/adapter";
import { Program, until } from "../support/tools";

const price = Program.fixture("price");
const rounds = Program.fixture("rounds");
const world = Program.fixture("world");
const values = Program.fixture("values");

test("each requested breakpoint gets an answer, in order, failures included", async (t) => {
  const adapter = await Adapter.stoppedAt(t, price, "first");
  const total = price.line("total");
  const [blank, beyond, folded, condition, count, message] = await adapter.breakAt(
    price,
    { line: total - 1 },
    { line: 9999 },
    "folded",
    { line: total, condition: "rate + 1" },
    { line: total, hitCondition: "often" },
    { line: total, logMessage: "{nothing}" },
  );
  assert.deepEqual([blank?.verified, blank?.line], [true, total]);
  assert.match(blank?.message ?? "", new RegExp(`moved to line ${total}`));
  assert.deepEqual(
    [folded?.verified, folded?.line, folded?.message],
    [true, price.line("folded"), undefined],
  );
  const failures = [
    [beyond, /no statement/],
    [condition, /Bool/],
    [count, /hit condition/],
    [message, /nothing/],
  ] as const;
  for (const [failed, cause] of failures) {
    assert.deepEqual([failed?.verified, failed?.reason], [false, "failed"]);
    assert.match(failed?.message ?? "", cause);
  }
  assert.deepEqual((await adapter.move("continue")).hitBreakpointIds, [folded?.id]);
  assert.match(adapter.output("important"), /is not set.*Bool[^]*hit condition[^]*nothing/);
  assert.deepEqual(await adapter.breakAt(world, "spin").then(([other]) => other?.verified), false);
});

test("a request replaces its own set only, and ids are unique across kinds", async (t) => {
  const adapter = await Adapter.stoppedAt(t, price, "first");
  const [dropped, kept] = await adapter.breakAt(price, "total", "print");
  const functions = await adapter.setFunctionBreakpointsRequest({
    breakpoints: [{ name: "gross" }, { name: "gros" }],
  });
  const [gross, misspelt] = functions.body.breakpoints;
  assert.match(misspelt?.message ?? "", /did you mean `gross`/);
  assert.equal(new Set([dropped, kept, gross, misspelt].map((it) => it?.id)).size, 4);
  assert.equal((await adapter.breakAt(price, "print"))[0]?.id, kept?.id);

  const stop = await adapter.move("continue");
  assert.deepEqual([stop.reason, stop.hitBreakpointIds], ["function breakpoint", [gross?.id]]);
  assert.equal(await adapter.evaluate("percent"), "5");
  await adapter.setFunctionBreakpointsRequest({ breakpoints: [] });
  assert.equal((await adapter.move("continue")).line, price.line("print"));
});

test("a hit count advances only when the condition holds, and survives other edits", async (t) => {
  const adapter = await Adapter.stoppedAt(t, rounds, "sum");
  const counted = { line: rounds.line("add"), condition: "at % 2 == 1", hitCondition: "3" };
  await adapter.breakAt(rounds, counted, { line: rounds.line("again"), condition: "at == 2" });
  await adapter.move("continue");
  await adapter.breakAt(rounds, counted);
  await adapter.move("continue");
  assert.equal(await adapter.evaluate("at"), "5");
});

test("a condition that cannot be evaluated stops, and says why", async (t) => {
  const adapter = await Adapter.stoppedAt(t, rounds, "sum");
  await adapter.breakAt(rounds, { line: rounds.line("add"), condition: "6 / (at - 2) > 9" });
  assert.match((await adapter.move("continue")).text ?? "", /condition.*zero/);
  assert.equal(await adapter.evaluate("at"), "2");
});

test("a logpoint prints and does not stop", async (t) => {
  const adapter = await Adapter.stoppedAt(t, rounds, "sum");
  await adapter.breakAt(rounds, {
    line: rounds.line("again"),
    condition: "at > 7",
    logMessage: "{at}: {n * 2}",
  });
  await adapter.continueRequest(THREAD);
  assert.equal(await adapter.exitCode(), 0);
  assert.equal(adapter.output("console"), "8: 72\n9: 90\nProgram exited with code 0\n");
});

test("a column chooses among the statements that breakpointLocations lists", async (t) => {
  const adapter = await Adapter.stoppedAt(t, rounds, "sum");
  const line = rounds.line("round");
  const [test, result] = ["if", "return"].map((word) => ({
    line,
    column: rounds.column("round", word),
  }));
  const listed = await adapter.send("breakpointLocations", {
    source: { path: rounds.source },
    line,
  });
  assert.deepEqual(listed.body, { breakpoints: [test, result] });
  await adapter.breakAt(rounds, { line, column: result?.column });
  assert.equal((await adapter.move("continue")).column, result?.column);
  assert.equal(await adapter.evaluate("at"), "10");
});

test("a breakpoint in a generic function stops in each instance", async (t) => {
  const adapter = await Adapter.stoppedAt(t, values, "end");
  await adapter.breakAt(values, "generic");
  for (const type of ["List(Pos)", "List(Int)"]) {
    await adapter.move("continue");
    assert.equal((await adapter.scope("Arguments"))[0]?.type, type);
  }
});

test("breakpoints change while the program runs, without a visible stop", async (t) => {
  const adapter = await Adapter.initialized(t);
  await adapter.run({ program: world.binary, args: ["spin"] });
  await until("the loop", () => adapter.output() !== "");
  await adapter.breakAt(world, "divide");
  await adapter.breakAt(world);
  assert.deepEqual(adapter.events("stopped"), []);
  const [added] = await adapter.breakAt(world, "spin");
  assert.deepEqual((await adapter.stopped()).hitBreakpointIds, [added?.id]);
});

test("an abort stops where it happens, and exceptionInfo gives its operands", async (t) => {
  const adapter = await Adapter.initialized(t);
  await adapter.run({ program: world.binary, args: ["abort"] });
  const stop = await adapter.stopped();
  assert.deepEqual([stop.reason, stop.line], ["exception", world.line("divide")]);
  const { description, breakMode, details } = (await adapter.exceptionInfoRequest(THREAD)).body;
  assert.match(description ?? "", /by zero/);
  assert.equal(breakMode, "unhandled");
  assert.match(details?.stackTrace ?? "", /amount \/ people[^]*amount = 7[^]*people = 0/);
  await adapter.continueRequest(THREAD);
  assert.equal(await adapter.exitCode(), 134);
});

test("exception filters choose which aborts stop", async (t) => {
  const adapter = await Adapter.initialized(t);
  const answer = await adapter.setExceptionBreakpointsRequest({ filters: ["caught", "other"] });
  assert.deepEqual(
    answer.body?.breakpoints?.map((it) => it.verified),
    [true, false],
  );
  await adapter.run({ program: world.binary, args: ["abort"] });
  await adapter.stopped();
  assert.equal(await adapter.evaluate("amount"), "6");
  await adapter.continueRequest(THREAD);
  assert.equal(await adapter.exitCode(), 134);
});
