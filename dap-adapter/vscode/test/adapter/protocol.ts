// Requests that are malformed, unknown, out of order or cancelled: each gets one response.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import * as fs from "node:fs";
import { Socket } from "node:net";
import * as path from "node:path";
import { test } from "node:test";
import type { DebugProtocol as Dap } from "@vscode/debugprotocol";
import { Adapter, THREAD, frame } from "../support/adapter";
import { validate } from "../support/schema";
import { Program, scratch, tool, until } from "../support/tools";

const price = Program.fixture("price");
const world = Program.fixture("world");

function request(seq: number, command: string, args?: unknown): Buffer {
  return frame(JSON.stringify({ seq, type: "request", command, arguments: args }));
}

test("the schema check refuses a misspelt or null field", () => {
  const stopped = (body: object) => () =>
    validate({ seq: 1, type: "event", event: "stopped", body });
  stopped({ reason: "step", threadId: 1 })();
  assert.throws(stopped({ reason: "step", thread_id: 1 }));
  assert.throws(stopped({ reason: "step", threadId: null }));
});

test("requests out of order are refused, and the session goes on", async (t) => {
  const adapter = new Adapter(t);
  await assert.rejects(adapter.threadsRequest(), /`initialize` must be the first/);
  await adapter.initializeRequest();
  await assert.rejects(adapter.initializeRequest(), /already/);
  await assert.rejects(adapter.frames(), /no program/);
  await assert.rejects(adapter.restartRequest({}), /no program/);
  await adapter.send("launch", { program: price.binary });
  await assert.rejects(adapter.send("launch", { program: price.binary }), /already has a program/);
  await assert.rejects(adapter.nextRequest(THREAD), /configurationDone/);
  await adapter.configurationDoneRequest();
  assert.equal(await adapter.exitCode(), 3);
  await assert.rejects(adapter.nextRequest(THREAD), /has ended/);
});

test("unknown commands, bad arguments and bad ids are refused", async (t) => {
  const adapter = await Adapter.stoppedAt(t, price, "total");
  await assert.rejects(adapter.send("levitate"), /`levitate` is not supported/);
  await assert.rejects(adapter.send("scopes", { frameId: "top" }), /bad arguments/);
  await assert.rejects(adapter.scopesRequest({ frameId: 99 }), /no frame/);
  await assert.rejects(adapter.nextRequest({ threadId: 2 }), /no thread 2/);
  await assert.rejects(adapter.variablesRequest({ variablesReference: 12345 }), /12345/);
  await assert.rejects(adapter.frames({ startFrame: -1 }), /between 0 and/);
  assert.equal(await adapter.evaluate("rate"), "19");
});

test("a client may count from 0, split a frame anywhere, and send empty arguments", async (t) => {
  const adapter = new Adapter(t);
  const stream = Buffer.concat([
    request(0, "initialize", { adapterID: "é🦀" }),
    request(1, "threads", {}),
  ]);
  for (const byte of stream) {
    await new Promise((written) => adapter.process.stdin.write(Buffer.of(byte), written));
  }
  assert.ok((await adapter.responseTo(0)).success && (await adapter.responseTo(1)).success);
});

test("breakpoints sent just ahead of launch are verified in their own response", async (t) => {
  const adapter = await Adapter.initialized(t);
  const breakpoints = { source: { path: price.source }, lines: [price.line("total")] };
  const requests = [
    request(100, "setBreakpoints", breakpoints),
    request(101, "launch", { program: price.binary }),
  ];
  adapter.process.stdin.write(Buffer.concat(requests));
  const { body } = (await adapter.responseTo(100)) as Dap.SetBreakpointsResponse;
  assert.equal(body.breakpoints[0]?.verified, true);
});

test("a damaged frame gets an error response, and the next is served", async (t) => {
  const adapter = await Adapter.initialized(t);
  const damaged = [
    frame("{"),
    frame("[]"),
    frame(Buffer.of(0xff)),
    "Size: 2\r\n\r\n",
    "Content-Length: 99999999999\r\n\r\n",
  ];
  damaged.forEach((bytes) => adapter.process.stdin.write(bytes));
  await adapter.threadsRequest();
  assert.equal(
    adapter.messages.filter((it) => it.type === "response" && !it.success).length,
    damaged.length,
  );
});

test("cancel ends an evaluation, and drops a request that is still queued", async (t) => {
  const adapter = await Adapter.stoppedAt(t, world, "read", { args: ["read"] });
  adapter.process.stdin.write(
    Buffer.concat([
      request(100, "evaluate", { expression: "climb(0)", context: "watch" }),
      request(101, "stackTrace", THREAD),
      request(102, "cancel", { requestId: 101 }),
      request(103, "cancel", { requestId: 100 }),
    ]),
  );
  const answers = await Promise.all([100, 101, 102, 103].map((seq) => adapter.responseTo(seq)));
  assert.deepEqual(
    answers.map((it) => it.message),
    ["cancelled", "cancelled", undefined, undefined],
  );
  assert.equal(await adapter.evaluate("task"), '"read"');
});

test("non-blocking input and output are waited for", async (t) => {
  const open = (name: string) => {
    const file = path.join(scratch(), name);
    execFileSync("mkfifo", [file]);
    return fs.openSync(file, fs.constants.O_RDWR | fs.constants.O_NONBLOCK);
  };
  const [input, output] = [open("input"), open("output")];
  // Node.js would make them blocking if it passed them as 0 and 1 itself.
  const adapter = spawn("sh", ["-c", 'exec "$0" --dap <&3 >&4', tool("resid-debug")], {
    stdio: ["ignore", "ignore", "inherit", input, output],
  });
  const answers = new Socket({ fd: output, writable: false });
  t.after(() => [adapter.kill(), answers.destroy(), fs.closeSync(input)]);
  let received = "";
  answers.on("data", (data: Buffer) => (received += data.toString()));

  fs.writeSync(input, request(1, "initialize"));
  await until("the first answer", () => received.includes("initialized"));
  // The answer to this is far more than a pipe holds.
  const pages = { memoryReference: "0x1000", instructionCount: 20_000 };
  fs.writeSync(input, request(2, "launch", { program: price.binary }));
  fs.writeSync(input, Buffer.concat([request(3, "disassemble", pages), request(4, "threads")]));
  await until("the last answer", () => received.includes('"command":"threads"'));
  assert.equal(received.match(/"address"/g)?.length, pages.instructionCount);
});
