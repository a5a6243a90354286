// Where the tools and fixtures are, and small helpers for files and processes.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

/** The extension's folder. Tests run from `out/test`. */
export const ROOT = path.resolve(__dirname, "../../..");
export const BIN = path.resolve(ROOT, process.env.RESID_BIN ?? "../../target/debug");
/** How long anything may take before the test fails. It is no measure of speed. */
export const PATIENCE = 120_000;

export function tool(name: string): string {
  const file = path.join(BIN, name);
  assert.ok(fs.existsSync(file), `${file} is missing: run \`cargo build\`, or set RESID_BIN`);
  return file;
}

export function onPath(name: string): string {
  const files = (process.env.PATH ?? "").split(path.delimiter).map((it) => path.join(it, name));
  return (
    files.find(fs.existsSync) ?? assert.fail(`${name} must be on the PATH; tests/run installs it`)
  );
}

const scratchRoot = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "resid-test-")));
process.on("exit", () => fs.rmSync(scratchRoot, { recursive: true, force: true }));

/** A new folder, removed when the tests end. */
export function scratch(): string {
  return fs.mkdtempSync(path.join(scratchRoot, "case-"));
}

/** A source file whose lines are found by their `// @marker` comments. */
export class Program {
  readonly text: string;
  private built: string | undefined;

  constructor(readonly source: string) {
    this.text = fs.readFileSync(source, "utf8");
  }

  static fixture(name: string): Program {
    return new Program(path.join(ROOT, "test/fixtures", `${name}.resid`));
  }

  /** A copy in a folder of its own, perhaps edited. */
  copy(name = path.basename(this.source), edit = (text: string) => text): Program {
    const file = path.join(scratch(), name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, edit(this.text));
    return new Program(file);
  }

  /** A copy in the folder of another program. */
  copyBeside(other: Program): Program {
    const file = path.join(path.dirname(other.source), path.basename(this.source));
    fs.writeFileSync(file, this.text);
    return new Program(file);
  }

  /** A debug build, made on first use. */
  get binary(): string {
    return (this.built ??= this.build());
  }

  build(...flags: string[]): string {
    const binary = path.join(scratch(), "app");
    execFileSync(tool("residc"), [this.source, "-o", binary, ...flags], { stdio: "pipe" });
    return binary;
  }

  /** The recording of a run of a release build, in this folder. */
  recording(folder = scratch()): string {
    const file = path.join(folder, "run.rec");
    spawnSync(this.build("--profile", "release"), { env: { RESID_RECORD: file } });
    return file;
  }

  line(marker: string): number {
    const index = this.lines().findIndex((line) => line.endsWith(`// @${marker}`));
    assert.notEqual(index, -1, `no line is marked @${marker}`);
    return index + 1;
  }

  /** Where some text starts on a marked line, in UTF-16 units from 1. */
  column(marker: string, text: string): number {
    const index = this.lines()[this.line(marker) - 1]?.indexOf(text) ?? -1;
    assert.notEqual(index, -1, `${text} is not on the line @${marker}`);
    return index + 1;
  }

  private lines(): string[] {
    return this.text.split(/\r?\n/);
  }
}

/** Waits until `probe` gives something truthy, and returns that. */
export async function until<T>(what: string, probe: () => T | Promise<T>): Promise<NonNullable<T>> {
  const deadline = Date.now() + PATIENCE;
  for (;;) {
    const found = await probe();
    if (found) {
      return found;
    }
    assert.ok(Date.now() < deadline, `gave up waiting for ${what}`);
    await sleep(10);
  }
}

/** A field of a process's status, or nothing once it has gone. */
export function statusOf(pid: number, field: string): string | undefined {
  try {
    const status = fs.readFileSync(`/proc/${pid}/status`, "utf8");
    return new RegExp(`^${field}:\\s*(\\S+)`, "m").exec(status)?.[1];
  } catch {
    return undefined;
  }
}

/** Waits until a process has ended. Reaping an orphan is not our job. */
export async function ended(pid: number): Promise<void> {
  await until(`the end of process ${pid}`, () => (statusOf(pid, "State") ?? "Z") === "Z");
}
