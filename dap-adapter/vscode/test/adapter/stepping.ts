// Moving the program, forwards and backwards, and the frames that result.

import assert from "node:assert/strict";
import { constants } from "node:os";
import { test } from "node:test";
import { Adapter, THREAD, valuesOf } from "../support/adapter";
import { Program, until } from "../support/tools";

const price = Program.fixture("price");
const rounds = Program.fixture("rounds");
const world = Program.fixture("world");

test("a step is answered before its stop", async (t) => {
  const adapter = await Adapter.stoppedAt(t, price, "first");
  const before = adapter.messages.length;
  const stop = await adapter.move("next");
  assert.deepEqual([stop.reason, stop.line], ["step", price.line("folded")]);
  assert.deepEqual(adapter.order().slice(before, before + 2), [">next", "stopped"]);
});

test("a call that ran at compile time can be entered, and left with its result", async (t) => {
  const adapter = await Adapter.stoppedAt(t, price, "first");
  await adapter.move("stepIn");
  assert.deepEqual(
    (await adapter.frames()).map(({ name, line }) => [name, line]),
    [
      ["tax_rate [compile time]", price.line("base")],
      ["main", price.line("first")],
    ],
  );
  assert.deepEqual(valuesOf(await adapter.scope("Arguments")), { zone: "3" });
  await adapter.move("stepOut");
  assert.deepEqual(valuesOf(await adapter.scope("Locals")), { "(returned)": "19" });
  await adapter.stepOutRequest(THREAD);
  assert.equal(await adapter.exitCode(), 3);
});

test("a reduced build gives the same stops and values as an unreduced one", async (t) => {
  const walk = async (program: string) => {
    const adapter = await Adapter.stoppedAt(t, price, "first", { program });
    const seen = [];
    for (let line = 0; line !== price.line("end");) {
      line = (await adapter.move("stepIn")).line;
      const frames = (await adapter.frames()).map((it) => [
        it.name.split(" ")[0],
        it.line,
        it.column,
      ]);
      seen.push({
        frames,
        ...valuesOf([...(await adapter.scope("Arguments")), ...(await adapter.scope("Locals"))]),
      });
    }
    return seen;
  };
  assert.deepEqual(await walk(price.binary), await walk(price.build("--no-reduce")));
});

test("stepInTargets lists the line's calls, and stepIn enters the chosen one", async (t) => {
  const adapter = await Adapter.stoppedAt(t, price, "calls");
  const { targets } = (await adapter.stepInTargetsRequest({ frameId: await adapter.frameId() }))
    .body;
  assert.deepEqual(
    targets.map((it) => it.label),
    ["gross(total, 5)", "gross(price, order.units)"],
  );
  await adapter.move("stepIn", { targetId: targets[1]?.id });
  assert.deepEqual(valuesOf(await adapter.scope("Arguments")), { net: "250", percent: "2" });
});

test("pause stops a busy loop, and threads works meanwhile", async (t) => {
  const adapter = await Adapter.initialized(t);
  await adapter.run({ program: world.binary, args: ["spin"] });
  await until("the loop", () => adapter.output() !== "");
  assert.equal((await adapter.threadsRequest()).body.threads.length, 1);
  await assert.rejects(adapter.frames(), { message: "notStopped" });
  assert.equal((await adapter.move("pause")).reason, "pause");
  assert.ok(adapter.order().indexOf(">pause") < adapter.order().indexOf("stopped"));
});

test("a signal stops the program, which then receives it", async (t) => {
  const adapter = await Adapter.initialized(t);
  await adapter.run({ program: world.binary, args: ["spin"] });
  await until("the loop", () => adapter.output() !== "");
  process.kill(await adapter.processId(), "SIGUSR1");
  assert.equal((await adapter.stopped()).reason, "exception");
  assert.equal((await adapter.exceptionInfoRequest(THREAD)).body.exceptionId, "SIGUSR1");
  await adapter.continueRequest(THREAD);
  assert.equal(await adapter.exitCode(), 128 + constants.signals.SIGUSR1);
});

test("stepBack leaves an abort", async (t) => {
  const adapter = await Adapter.initialized(t);
  await adapter.run({ program: world.binary, args: ["abort"] });
  await adapter.stopped();
  const stop = await adapter.move("stepBack");
  assert.deepEqual([stop.reason, stop.line], ["step", world.line("divide")]);
  assert.equal(await adapter.evaluate("amount"), "7");
});

test("the stack comes in pages, and 0 levels means all", async (t) => {
  const adapter = await Adapter.stoppedAt(t, rounds, "bottom", { args: ["500"] });
  const page = await adapter.stackTraceRequest({ ...THREAD, startFrame: 500, levels: 20 });
  assert.deepEqual(
    page.body.stackFrames.map((it) => it.name),
    ["depth", "main"],
  );
  assert.equal(page.body.totalFrames, 502);
  assert.equal((await adapter.frames({ levels: 0 })).length, 502);
  assert.deepEqual(await adapter.frames({ startFrame: 502 }), []);
  assert.deepEqual(valuesOf(await adapter.scope("Arguments", 123)), { left: "123" });
});

test("a very deep stack is not counted, yet its outermost frame can be reached", async (t) => {
  const adapter = await Adapter.stoppedAt(t, rounds, "bottom", { args: ["50000"] });
  const { totalFrames = 0 } = (await adapter.stackTraceRequest({ ...THREAD, levels: 20 })).body;
  assert.ok(totalFrames > 20 && totalFrames < 50000);
  assert.equal((await adapter.frames({ startFrame: 50001 }))[0]?.name, "main");
});

test("stepBack and reverseContinue revisit earlier moments, and repeat no output", async (t) => {
  const adapter = await Adapter.stoppedAt(t, rounds, "report");
  assert.equal((await adapter.move("stepBack")).line, rounds.line("sum"));
  await adapter.move("next");
  await adapter.breakAt(rounds, "add");
  for (const at of ["9", "8"]) {
    assert.equal((await adapter.move("reverseContinue")).reason, "breakpoint");
    assert.equal(await adapter.evaluate("at"), at);
  }
  await adapter.breakAt(rounds);
  assert.match((await adapter.move("reverseContinue")).description ?? "", /start of history/);
  await adapter.continueRequest(THREAD);
  await adapter.exitCode();
  assert.equal(adapter.output("stdout"), "begun\n45 0\n");
});

test("history and origin work in the console", async (t) => {
  const adapter = await Adapter.stoppedAt(t, rounds, "sum");
  await adapter.breakAt(rounds, { line: rounds.line("add"), condition: "at == 6" });
  await adapter.move("continue");
  await adapter.breakAt(rounds);
  assert.match(await adapter.evaluate("history 3", "repl"), /at = 5, sofar = 10/);
  for (const [name, marker] of [
    ["sofar", "again"],
    ["n", "add"],
  ] as const) {
    await adapter.evaluate(`origin ${name}`, "repl");
    await adapter.take("continued");
    assert.equal((await adapter.stopped()).line, rounds.line(marker));
    assert.equal(await adapter.evaluate("at"), "5");
  }
});
