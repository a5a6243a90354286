// The program's input and output, in the debug console and in a terminal.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import * as path from "node:path";
import { type TestContext, test } from "node:test";
import type { DebugProtocol as Dap } from "@vscode/debugprotocol";
import { Adapter, THREAD } from "../support/adapter";
import { Program, ended, onPath, scratch, until } from "../support/tools";

const dots = Program.fixture("dots");
const world = Program.fixture("world");

/** Launches in a real terminal, whose shell runs `afterwards` once it has the terminal back. */
async function inTerminal(t: TestContext, launch: object, afterwards = "") {
  const adapter = await Adapter.initialized(t, { supportsRunInTerminalRequest: true });
  const launched = adapter.run({ ...launch, console: "integratedTerminal" });
  const request = await until("runInTerminal", () =>
    adapter.messages.find((it) => it.type === "request"),
  );
  const { args } = (request as Dap.RunInTerminalRequest).arguments;
  const command = `${args.map((word) => `'${word}'`).join(" ")}\n${afterwards}`;
  const terminal = spawn(onPath("script"), ["-qc", command, "/dev/null"]);
  t.after(() => terminal.kill("SIGKILL"));
  const closed = once(terminal, "close");
  let screen = "";
  terminal.stdout.on("data", (data: Buffer) => (screen += data.toString()));
  adapter.write({
    seq: 900,
    type: "response",
    request_seq: request.seq,
    command: "runInTerminal",
    success: true,
  });
  await launched;
  const shown = (pattern: RegExp) => until(String(pattern), () => pattern.exec(screen));
  return { adapter, closed, shown, type: (text: string) => terminal.stdin.write(text) };
}

test("input comes from the stdin file, and without one the user is told how to give it", async (t) => {
  const cwd = scratch();
  fs.writeFileSync(path.join(cwd, "input"), "Ada\n");
  for (const [stdin, greeting] of [
    ["input", "hello Ada\n"],
    [undefined, "hello "],
  ]) {
    const adapter = await Adapter.initialized(t);
    await adapter.run({ program: world.binary, args: ["read"], cwd, stdin });
    await adapter.exitCode();
    assert.equal(adapter.output("stdout"), `name?\n${greeting}`);
    assert.equal(adapter.output("console").includes("integratedTerminal"), stdin === undefined);
  }
});

test("runInTerminal lends the program a terminal, whose shell ends with the adapter", async (t) => {
  const launch = { program: world.binary, args: ["read"] };
  const { adapter, closed, shown, type } = await inTerminal(t, launch);
  await shown(/name\?/);
  type("Ada\n");
  await adapter.exitCode();
  await shown(/hello Ada/);
  adapter.process.kill("SIGKILL");
  await closed;
});

test("input that a run has not read reaches neither the next run nor the shell", async (t) => {
  const launch = { program: world.binary, args: ["read"], stopOnEntry: true };
  const shell = 'echo back; read -r line; echo "the shell got <$line>"';
  const { adapter, shown, type } = await inTerminal(t, launch, shell);
  await adapter.stopped();
  type("stale\n");
  await shown(/stale/);
  await adapter.restartRequest({});
  await adapter.stopped();
  await adapter.continueRequest(THREAD);
  type("Ada\nrm everything\nhalf a line");
  assert.equal((await shown(/hello (\w+)/))[1], "Ada");
  await shown(/half a line/);
  await adapter.disconnectRequest();
  await shown(/back/);
  type("ls\n");
  assert.equal((await shown(/the shell got <(.*)>/))[1], "ls");
});

/** Frees `dots`, and checks that it does the rest of its work when the adapter has gone. */
async function finishesAlone(adapter: Adapter, flag: string): Promise<void> {
  const pid = await adapter.processId();
  await adapter.disconnectRequest({ terminateDebuggee: false });
  await adapter.closed;
  fs.writeFileSync(flag, "");
  await ended(pid);
  assert.equal(fs.readFileSync(flag, "utf8"), "finished");
}

test("dots without a line end are shown, and a freed program outlives the console", async (t) => {
  const flag = path.join(scratch(), "flag");
  const adapter = await Adapter.initialized(t);
  await adapter.run({ program: dots.source, args: [flag] });
  await until("the dots", () => adapter.events("output").length > 3);
  await finishesAlone(adapter, flag);
});

test("a freed program keeps its terminal until it ends", async (t) => {
  const flag = path.join(scratch(), "flag");
  const { adapter, closed, shown } = await inTerminal(t, { program: dots.binary, args: [flag] });
  await shown(/\.\.\./);
  await finishesAlone(adapter, flag);
  await closed;
  await shown(/line 2999 of a report/);
});
