// Paths, lines and columns, however the file was saved and however the client counts.

import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import { test } from "node:test";
import type { DebugProtocol as Dap } from "@vscode/debugprotocol";
import { Adapter } from "../support/adapter";
import { Program, scratch } from "../support/tools";

const price = Program.fixture("price");
const values = Program.fixture("values");

for (const base of [0, 1]) {
  test(`lines and UTF-16 columns count from ${base} when the client says so`, async (t) => {
    const place = {
      line: values.line("wide") - 1 + base,
      column: values.column("wide", "Int after") - 1 + base,
    };
    const adapter = await Adapter.initialized(t, {
      linesStartAt1: base === 1,
      columnsStartAt1: base === 1,
    });
    await adapter.send("launch", { program: values.binary });
    const [bound] = await adapter.breakAt(values, place);
    await adapter.configurationDoneRequest();
    const stop = await adapter.stopped();
    assert.deepEqual({ line: bound?.line, column: bound?.column }, place);
    assert.deepEqual({ line: stop.line, column: stop.column }, place);
    assert.match(await adapter.evaluate("text"), /café/);
  });
}

test("CRLF, a byte-order mark, tabs and an awkward path change no position", async (t) => {
  const resave = (text: string) =>
    `\ufeff${text.replaceAll("    ", "\t\t\t\t").replaceAll("\n", "\r\n").trimEnd()}`;
  const program = price.copy("mes prix/café n°1.resid", resave);
  const adapter = await Adapter.stoppedAt(t, program, "tax", { program: program.source });
  assert.deepEqual(
    (await adapter.frames()).map(({ source, line, column }) => [source, line, column]),
    [
      ["tax", "Int"],
      ["calls", "gross"],
    ].map(([marker = "", text = ""]) => [
      { name: "café n°1.resid", path: program.source },
      price.line(marker),
      price.column(marker, text),
    ]),
  );
});

test("editor and compiler may use different links, and answers use the editor's", async (t) => {
  const real = price.copy();
  const [compiled, edited] = ["built here", "opened here"].map((name) => {
    const link = path.join(scratch(), name);
    fs.symlinkSync(path.dirname(real.source), link);
    return new Program(path.join(link, "price.resid"));
  }) as [Program, Program];
  const adapter = await Adapter.stoppedAt(t, edited, "total", { program: compiled.binary });
  assert.equal((await adapter.frames())[0]?.source?.path, edited.source);
  const { body } = await adapter.send<Dap.LoadedSourcesResponse>("loadedSources");
  assert.deepEqual(body.sources, [{ name: "price.resid", path: edited.source }]);
});

test("a breakpoint in a file that was saved anew during the run is flagged", async (t) => {
  const program = price.copy();
  const adapter = await Adapter.stoppedAt(t, program, "first");
  fs.appendFileSync(program.source, "// More.\n");
  assert.match((await adapter.breakAt(program, "end"))[0]?.message ?? "", /has changed/);
});

const changes = {
  edited: (file: string) => fs.writeFileSync(file, `// A new first line.\n${price.text}`),
  deleted: (file: string) => fs.rmSync(file),
};
for (const [name, change] of Object.entries(changes)) {
  test(`a source that was ${name} is flagged, and served as it was compiled`, async (t) => {
    const program = price.copy();
    const binary = program.binary;
    change(program.source);
    const adapter = await Adapter.stoppedAt(t, program, "total", { program: binary });
    assert.match((await adapter.breakAt(program, "end"))[0]?.message ?? "", /has changed/);
    await adapter.breakAt(program);
    const source = (await adapter.frames())[0]?.source ?? {};
    const served = await adapter.sourceRequest({
      source,
      sourceReference: source.sourceReference ?? 0,
    });
    assert.equal(served.body.content, price.text);
    await adapter.setBreakpointsRequest({ source, breakpoints: [{ line: price.line("print") }] });
    assert.equal((await adapter.move("continue")).line, price.line("print"));
  });
}

test("a library frame has source, which the adapter serves", async (t) => {
  const digits = Program.fixture("digits");
  const adapter = await Adapter.stoppedAt(t, digits, "closure", { program: digits.source });
  const frame = (await adapter.frames())[1];
  assert.equal(frame?.source?.name, "regex.resid");
  const sourceReference = frame.source.sourceReference ?? 0;
  const { content } = (await adapter.sourceRequest({ sourceReference })).body;
  assert.match(content, /pub Str regex_replace_with/);
  assert.ok(content.split("\n")[frame.line - 1]?.includes("("));
});
