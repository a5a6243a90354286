// Asks `residc test` for a file's tests, and runs them.

import { type ExecFileException, execFile } from "node:child_process";
import * as path from "node:path";
import { promisify } from "node:util";
import * as vscode from "vscode";
import { toolPath } from "./tools";

/** The status of `residc test` if some test has failed, and for a file that does not compile. */
const [SOME_FAILED, COMPILE_ERROR] = [1, 2];

export interface ListedTest {
  name: string;
  line: number;
}

export interface TestOutcome {
  name: string;
  status: "passed" | "failed" | "skipped";
  duration_ms: number;
  message?: string;
  output?: string;
}

/** The file has errors, which are the message. */
export class Rejection extends Error {}

export function listTests(file: string): Promise<ListedTest[]> {
  return report(file, ["--list"]);
}

/** Runs the tests with these titles. The others come back as skipped. */
export function runTests(
  file: string,
  titles: string[],
  signal: AbortSignal,
): Promise<TestOutcome[]> {
  const literals = titles.map((title) => title.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  return report(file, ["--filter", `^(${literals.join("|")})$`], signal);
}

async function report<Row>(file: string, options: string[], signal?: AbortSignal): Promise<Row[]> {
  const folder = vscode.workspace.getWorkspaceFolder(vscode.Uri.file(file));
  const command = ["test", file, "--format", "json", ...options];
  const cwd = folder?.uri.fsPath ?? path.dirname(file);
  const running = promisify(execFile)(toolPath("residc", folder), command, {
    cwd,
    signal,
    maxBuffer: Infinity,
  });
  // A test that reads its input finds it empty, as under the debugger.
  running.child.stdin?.end();
  const { stdout } = await running.catch((error: ExecFileException) => {
    if (error.code === SOME_FAILED && error.stdout) {
      return { stdout: error.stdout };
    }
    throw error.code === COMPILE_ERROR ? new Rejection(error.stderr) : new Error(error.message);
  });
  return (JSON.parse(stdout) as { tests: Row[] }).tests;
}
