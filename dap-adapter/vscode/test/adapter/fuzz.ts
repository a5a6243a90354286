// Random requests and garbled frames get a response, never a panic or a hang.
//
// Runs are seeded. For a longer one, set `RESID_FUZZ_ROUNDS=100`; `RESID_FUZZ_SEED` picks other cases.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { Adapter, frame } from "../support/adapter";
import { Program } from "../support/tools";

const ROUNDS = Number(process.env.RESID_FUZZ_ROUNDS ?? 1);
const SEED = process.env.RESID_FUZZ_SEED ?? "1";
const price = Program.fixture("price");

class Random {
  private draws = 0;

  constructor(private readonly seed: string) {}

  below(limit: number): number {
    return (
      createHash("sha256").update(`${this.seed}/${this.draws++}`).digest().readUInt32LE() % limit
    );
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.below(choices.length)] as T;
  }
}

const ODD = [
  null,
  true,
  "",
  "é🦀",
  "\0",
  "0x",
  -1,
  0,
  1.5,
  2 ** 31,
  2 ** 32,
  2 ** 62,
  -(2 ** 62),
  1e300,
  [],
  {},
  [null],
  [{}],
];
const TEXTS = [
  "rate",
  "order.",
  "(",
  "1 / 0",
  "`",
  "bt",
  "`next",
  "why-here",
  "origin rate",
  "history",
  "break 21",
  "delete",
  "{",
  "é",
];

/** A sound request of each kind, with some choice in its arguments. `attach` would take a stranger. */
function soundRequests(random: Random, pc: string): Record<string, object> {
  const small = () => random.below(26);
  const text = () => random.pick(TEXTS);
  const source = { path: price.source };
  const thread = { threadId: 1, granularity: random.pick(["line", "instruction"]) };
  const frameId = 1 + random.below(2);
  const script = random.pick([
    {},
    { condition: text() },
    { hitCondition: "2" },
    { logMessage: `{${text()}}` },
  ]);
  const moves = ["continue", "next", "stepIn", "stepOut", "stepBack", "reverseContinue", "pause"];
  return {
    ...Object.fromEntries(moves.map((command) => [command, thread])),
    restart: {},
    cancel: { requestId: small() },
    setBreakpoints: { source, breakpoints: [{ line: small(), column: small(), ...script }] },
    setFunctionBreakpoints: {
      breakpoints: [{ name: random.pick(["gross", "tax_rate", text()]), ...script }],
    },
    setInstructionBreakpoints: { breakpoints: [{ instructionReference: pc, offset: small() }] },
    setExceptionBreakpoints: { filters: [text(), "abort"] },
    breakpointLocations: {
      source,
      line: small(),
      column: small(),
      endLine: small(),
      endColumn: small(),
    },
    stackTrace: { threadId: 1, startFrame: random.below(2), levels: small() },
    stepInTargets: { frameId },
    exceptionInfo: thread,
    scopes: { frameId },
    variables: { variablesReference: small(), start: random.below(2), count: small() },
    evaluate: {
      expression: text(),
      frameId,
      context: random.pick(["repl", "hover"]),
      source,
      line: small(),
      column: small(),
    },
    completions: { text: text(), frameId, column: small(), line: 1 },
    source: { sourceReference: random.below(3) },
    locations: { locationReference: small() },
    disassemble: {
      memoryReference: pc,
      offset: small(),
      instructionOffset: -small(),
      instructionCount: small(),
    },
    readMemory: { memoryReference: pc, offset: small(), count: small() },
    "resid/foldedValues": { source, line: small(), endLine: small(), frameId },
  };
}

/** The same value with about one part in eight replaced by an odd one. */
function spoil(random: Random, value: unknown): unknown {
  if (random.below(8) === 0) {
    return random.pick(ODD);
  }
  if (typeof value !== "object" || value === null) {
    return value;
  }
  const parts = Object.entries(value).map(([key, part]) => [key, spoil(random, part)] as const);
  return Array.isArray(value) ? parts.map(([, part]) => part) : Object.fromEntries(parts);
}

for (let round = 0; round < 3 * ROUNDS; round++) {
  test(`random requests each get one response (seed ${SEED}, round ${round})`, async (t) => {
    const random = new Random(`${SEED}/requests/${round}`);
    const adapter = await Adapter.stoppedAt(t, price, "first", { stopOnEntry: true });
    const pc = (await adapter.frames())[0]?.instructionPointerReference ?? "";
    const responses = () => adapter.messages.filter((it) => it.type === "response").length;
    const expected = responses() + 400;
    for (let seq = 1000; seq < 1399; seq++) {
      const [command, args] = random.pick(Object.entries(soundRequests(random, pc)));
      adapter.write({ seq, type: "request", command, arguments: spoil(random, args) });
      if (seq % 3 === 0) {
        // Otherwise the queue is never empty, and the program never gets to move.
        await adapter.responseTo(seq);
      }
    }
    await adapter.threadsRequest();
    assert.equal(responses(), expected);
  });

  test(`garbled frames leave the adapter serving (seed ${SEED}, round ${round})`, async (t) => {
    const random = new Random(`${SEED}/frames/${round}`);
    const adapter = await Adapter.stoppedAt(t, price, "first");
    for (let seq = 1000; seq < 1300; seq++) {
      const [command, args] = random.pick(Object.entries(soundRequests(random, "0x1000")));
      const bytes = frame(JSON.stringify({ seq, type: "request", command, arguments: args }));
      bytes[random.below(bytes.length)] = random.below(256);
      adapter.process.stdin.write(
        random.below(8) === 0 ? bytes.subarray(random.below(bytes.length)) : bytes,
      );
    }
    // A garbled length may gain a fourth digit and claim what follows, so the last frame gets plenty.
    adapter.process.stdin.write("\r\n".repeat(10_000));
    assert.equal((await adapter.threadsRequest()).body.threads.length, 1);
  });
}
