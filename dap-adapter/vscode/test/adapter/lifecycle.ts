// Starting and ending: launch, attach, core files, restart, and every way to leave.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import * as path from "node:path";
import { type TestContext, test } from "node:test";
import type { DebugProtocol as Dap } from "@vscode/debugprotocol";
import { Adapter, THREAD, valuesOf } from "../support/adapter";
import { Program, ended, onPath, scratch, statusOf, until } from "../support/tools";

const price = Program.fixture("price");
const world = Program.fixture("world");

/** Starts the program outside the debugger, and waits for its first line. */
async function outsider(t: TestContext, task: string) {
  const child = spawn(world.binary, [task]);
  t.after(() => child.kill("SIGKILL"));
  await once(child.stdout, "data");
  return { child, pid: child.pid ?? assert.fail("it did not start") };
}

test("the test client's own launch sequence hits a breakpoint in a source file", async (t) => {
  const place = { path: price.source, line: price.line("total") };
  await new Adapter(t).hitBreakpoint({ program: price.source }, place);
});

test("a recording of a release build is replayed, forwards and backwards", async (t) => {
  const adapter = await Adapter.initialized(t);
  await adapter.breakAt(price, "total");
  await adapter.run({ recording: price.recording() });
  assert.equal((await adapter.stopped()).line, price.line("total"));
  await adapter.move("next");
  assert.equal((await adapter.move("stepBack")).line, price.line("total"));
  await adapter.continueRequest(THREAD);
  assert.equal(await adapter.exitCode(), 3);
  assert.match(adapter.output("console"), /The recorded run has .* exited with code 3/);
  assert.match(adapter.output("stdout"), /^tea: \d+\n$/);
});

test("a run ends with its output, then exited, then one terminated", async (t) => {
  const adapter = await Adapter.initialized(t);
  await adapter.run({ program: price.binary });
  assert.equal(await adapter.exitCode(), 3);
  await adapter.disconnectRequest();
  await adapter.closed;
  assert.match(adapter.output("stdout"), /^tea: \d+\n$/);
  assert.equal(adapter.output("console"), "Program exited with code 3\n");
  assert.deepEqual(adapter.order(), [
    ...[">initialize", "initialized", ">launch", "process", "thread", ">configurationDone"],
    ...["output", "output", "exited", "terminated", ">disconnect"],
  ]);
});

test("launch may come last, and binds the breakpoints that waited for it", async (t) => {
  const adapter = await Adapter.initialized(t);
  await adapter.take("initialized");
  const [pending] = await adapter.breakAt(price, "total");
  assert.deepEqual([pending?.verified, pending?.reason], [false, "pending"]);
  await adapter.configurationDoneRequest();
  await adapter.send("launch", { program: price.binary });
  const { reason, breakpoint } = await adapter.take<Dap.BreakpointEvent>("breakpoint");
  assert.deepEqual([reason, breakpoint.id, breakpoint.verified], ["changed", pending?.id, true]);
  assert.deepEqual((await adapter.stopped()).hitBreakpointIds, [pending?.id]);
});

test("stopOnEntry stops at the first statement", async (t) => {
  const adapter = await Adapter.initialized(t);
  await adapter.run({ program: price.binary, stopOnEntry: true });
  const stop = await adapter.stopped();
  assert.deepEqual([stop.reason, stop.name, stop.line], ["entry", "main", price.line("first")]);
});

test("arguments, environment and directory reach the program as given", async (t) => {
  const cwd = scratch();
  fs.writeFileSync(path.join(cwd, "note.txt"), "no line end");
  const words = ["", "a b", `"$HOME" 'é'`, "*"];
  const adapter = await Adapter.initialized(t);
  await adapter.run({
    program: world.binary,
    args: ["show", ...words],
    cwd,
    env: { GREETING: "hi 🦀", HOME: null },
  });
  await adapter.exitCode();
  assert.equal(
    adapter.output("stdout"),
    `${words.map((word) => `<${word}>\n`).join("")}no line end`,
  );
  assert.equal(adapter.output("stderr"), "hi 🦀\n");
});

test("Lua's empty tables are accepted, and a wrong option is named", async (t) => {
  const adapter = await Adapter.initialized(t);
  const launch = (options: object) => adapter.send("launch", { program: price.binary, ...options });
  await assert.rejects(launch({ stopOnEntry: "yes" }), /stopOnEntry: invalid type/);
  await assert.rejects(launch({ env: { DEPTH: 3 } }), /env\.DEPTH: invalid type/);
  await launch({ env: [], args: {} });
  await adapter.send("configurationDone", []);
  assert.equal(await adapter.exitCode(), 3);
});

test("a launch that fails says why, and the session can try again", async (t) => {
  const broken = price.copy("broken.resid", (text) => text.replace("tax_rate(3)", "tax_rat(3)"));
  const adapter = await Adapter.initialized(t);
  const launch = (options: object) => adapter.send("launch", options);
  await assert.rejects(launch({}), /needs a `program` or a `recording`/);
  await assert.rejects(launch({ program: "/no/such/app" }), /\/no\/such\/app/);
  const bare = price.build("--profile", "release", "--no-graph");
  await assert.rejects(launch({ program: bare }), /--no-graph/);
  await assert.rejects(
    launch({ program: price.binary, cwd: "/no/such/folder" }),
    /not a directory/,
  );
  await assert.rejects(
    launch({ program: price.binary, console: "integratedTerminal" }),
    /terminal/,
  );
  await assert.rejects(
    launch({ program: broken.source }),
    new RegExp(`broken.resid:${broken.line("first")}:.*tax_rat`),
  );
  assert.match(adapter.output("stderr"), /Int rate = tax_rat\(3\)/);
  await adapter.run({ program: price.binary });
  assert.equal(await adapter.exitCode(), 3);
});

test("noDebug passes breakpoints and aborts", async (t) => {
  const adapter = await Adapter.initialized(t);
  await adapter.breakAt(world, "divide");
  await adapter.run({ program: world.binary, args: ["abort"], noDebug: true, stopOnEntry: true });
  assert.equal(await adapter.exitCode(), 134);
  assert.deepEqual(adapter.events("stopped"), []);
});

test("one test block can be debugged, and stops where it fails", async (t) => {
  const tested = Program.fixture("tested");
  const adapter = await Adapter.initialized(t);
  await adapter.breakAt(tested, "passes");
  await adapter.run({ program: tested.source, test: "is wrong" });
  const stop = await adapter.stopped();
  assert.deepEqual([stop.reason, stop.line], ["exception", tested.line("fails")]);
  assert.deepEqual(valuesOf(await adapter.scope("Locals")), { got: "8" });
  await adapter.continueRequest(THREAD);
  await adapter.exitCode();
  await adapter.breakAt(tested);
  await adapter.send("restart", { arguments: { program: tested.source, test: "doubles" } });
  await until("the second end", () => adapter.events("exited").length === 2);
  assert.equal(adapter.output("console"), 'Test "is wrong" failed\nTest "doubles" passed\n');
});

test("restart builds the edited source, and binds breakpoints again by line", async (t) => {
  const program = price.copy();
  const adapter = await Adapter.stoppedAt(t, program, "total", { program: program.source });
  const first = await adapter.processId();
  const [before] = await adapter.breakAt(program, "folded");

  fs.writeFileSync(program.source, "Int main( {");
  await adapter.restartRequest({});
  assert.match(adapter.output("important"), /cannot restart: .*price.resid:1:.*error/);
  assert.equal(await adapter.evaluate("rate"), "19");

  fs.writeFileSync(program.source, program.text.replace("tax_rate(3)", "tax_rate(4)"));
  await adapter.send("restart", { arguments: { program: program.source, args: ["more"] } });
  assert.deepEqual((await adapter.stopped()).hitBreakpointIds, [before?.id]);
  assert.equal(await adapter.evaluate("rate"), "22");
  await adapter.move("next");
  await adapter.move("next");
  assert.equal(await adapter.evaluate("order.units"), "3");
  await ended(first);
  assert.deepEqual(adapter.events("terminated"), []);
});

const endings: Record<string, (adapter: Adapter) => unknown> = {
  terminate: (adapter) => adapter.terminateRequest().then(() => adapter.take("terminated")),
  disconnect: (adapter) => adapter.disconnectRequest().then(() => adapter.take("terminated")),
  "the end of input": (adapter) => adapter.process.stdin.end(),
  SIGTERM: (adapter) => adapter.process.kill("SIGTERM"),
  SIGKILL: (adapter) => adapter.process.kill("SIGKILL"),
};
for (const [name, end] of Object.entries(endings)) {
  test(`${name} ends a launched program that is running`, async (t) => {
    const adapter = await Adapter.initialized(t);
    await adapter.run({ program: world.binary, args: ["spin"] });
    await until("the loop", () => adapter.output() !== "");
    const pid = await adapter.processId();
    await end(adapter);
    await ended(pid);
  });
}

for (const name of ["disconnect", "the end of input", "SIGTERM"]) {
  test(`${name} frees an attached program, with no trap left in it`, async (t) => {
    const { child, pid } = await outsider(t, "read");
    const adapter = await Adapter.initialized(t);
    await adapter.send("attach", { processId: String(pid) });
    assert.equal((await adapter.breakAt(world, "read"))[0]?.verified, true);
    await adapter.configurationDoneRequest();
    await endings[name]?.(adapter);
    await adapter.closed;
    child.stdin.write("Ada\n");
    assert.deepEqual(await once(child, "exit"), [0, null]);
  });
}

test("an attached program stops at breakpoints, and terminateDebuggee kills it", async (t) => {
  const { pid } = await outsider(t, "spin");
  const adapter = await Adapter.initialized(t);
  await adapter.send("attach", { processId: pid, stopOnEntry: true });
  await adapter.configurationDoneRequest();
  assert.equal((await adapter.stopped()).name, "spin");
  await adapter.breakAt(world, { line: world.line("spin"), condition: "round == 77" });
  await adapter.move("continue");
  assert.equal(await adapter.evaluate("round"), "77");
  await adapter.disconnectRequest({ terminateDebuggee: true });
  await ended(pid);
});

test("attach needs one sound target", async (t) => {
  const adapter = await Adapter.initialized(t);
  await assert.rejects(adapter.send("attach", {}), /`processId` or `coreFile`/);
  await assert.rejects(adapter.send("attach", { processId: "soon" }), /not a process id/);
  await assert.rejects(adapter.send("attach", { coreFile: price.source }), /not a core file/);
});

test("a core file can be inspected but not run", async (t) => {
  const { pid } = await outsider(t, "read");
  await until("the read", () => statusOf(pid, "State") === "S");
  const core = path.join(scratch(), "core");
  execFileSync(onPath("gcore"), ["-o", core, String(pid)], { stdio: "pipe" });
  const adapter = await Adapter.initialized(t);
  await adapter.send("attach", { coreFile: `${core}.${pid}` });
  await adapter.configurationDoneRequest();
  assert.equal((await adapter.stopped()).name, "main");
  assert.equal(await adapter.evaluate("task"), '"read"');
  await assert.rejects(adapter.continueRequest(THREAD), /core file cannot run/);
});
