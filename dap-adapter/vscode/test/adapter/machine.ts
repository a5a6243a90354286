// Instructions, memory and registers.

import assert from "node:assert/strict";
import { test } from "node:test";
import type { DebugProtocol as Dap } from "@vscode/debugprotocol";
import { Adapter, named } from "../support/adapter";
import { Program } from "../support/tools";

const price = Program.fixture("price");

async function disassemble(adapter: Adapter, instructionOffset: number, instructionCount: number) {
  const memoryReference = named(await adapter.scope("Registers"), "rip").value;
  const response = await adapter.disassembleRequest({
    memoryReference,
    instructionOffset,
    instructionCount,
  });
  return response.body?.instructions ?? [];
}

async function read(adapter: Adapter, memoryReference: string | undefined, count: number) {
  const { body }: Dap.ReadMemoryResponse = await adapter.send("readMemory", {
    memoryReference,
    count,
  });
  return { bytes: Buffer.from(body?.data ?? "", "base64"), unreadable: body?.unreadableBytes };
}

test("disassemble gives exactly the count asked for, padded beyond the code", async (t) => {
  const adapter = await Adapter.stoppedAt(t, price, "total");
  const [top] = await adapter.frames();
  const around = await disassemble(adapter, -5, 10);
  assert.deepEqual(
    [around.length, around[5]?.address, around[5]?.line],
    [10, top?.instructionPointerReference, top?.line],
  );
  assert.deepEqual(await disassemble(adapter, -3, 2), around.slice(2, 4));
  for (const offset of [-1_000_000, 1_000_000]) {
    const addresses = (await disassemble(adapter, offset, 50)).map((it) => it.address);
    assert.equal(new Set(addresses).size, 50);
  }
});

test("instruction steps and instruction breakpoints follow the disassembly", async (t) => {
  const adapter = await Adapter.stoppedAt(t, price, "total");
  const [, second, third, fourth] = (await disassemble(adapter, 0, 4)).map((it) => it.address);
  assert.equal(
    (await adapter.move("stepIn", { granularity: "instruction" })).instructionPointerReference,
    second,
  );
  assert.equal(
    (await adapter.move("next", { granularity: "instruction" })).instructionPointerReference,
    third,
  );
  await adapter.send("setInstructionBreakpoints", {
    breakpoints: [{ instructionReference: fourth }],
  });
  const stop = await adapter.move("continue");
  assert.deepEqual(
    [stop.reason, stop.instructionPointerReference],
    ["instruction breakpoint", fourth],
  );
});

test("readMemory shows variables, hides our traps, and counts what it cannot read", async (t) => {
  const adapter = await Adapter.stoppedAt(t, price, "first");
  await adapter.breakAt(price, "calls");
  await adapter.move("continue");
  const total = named(await adapter.scope("Locals"), "total");
  assert.equal(
    String((await read(adapter, total.memoryReference, 8)).bytes.readBigInt64LE()),
    total.value,
  );
  const [here] = await disassemble(adapter, 0, 1);
  const expected = Buffer.from(here?.instructionBytes?.replaceAll(" ", "") ?? "", "hex");
  assert.deepEqual((await read(adapter, here?.address, expected.length)).bytes, expected);
  assert.deepEqual(await read(adapter, "0x10", 4), { bytes: Buffer.alloc(0), unreadable: 4 });
});
