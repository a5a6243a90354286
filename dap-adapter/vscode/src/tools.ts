// Finds the toolkit's programs.

import * as fs from "node:fs";
import * as path from "node:path";
import * as vscode from "vscode";

/** The path of `resid-debug`. If there is none, the error says how to get it. */
export function debuggerPath(folder: vscode.WorkspaceFolder | undefined): string {
  const setting = vscode.workspace.getConfiguration("resid", folder).get<string>("debuggerPath");
  const candidates = setting
    ? [path.resolve(folder?.uri.fsPath ?? "", setting)]
    : (process.env.PATH ?? "")
        .split(path.delimiter)
        .map((directory) => path.resolve(directory, "resid-debug"));
  const found = candidates.find((file) => fs.existsSync(file) && fs.statSync(file).isFile());
  if (found === undefined) {
    throw new Error(
      `${setting ? `There is no resid-debug at ${setting}` : "resid-debug is not on the PATH"}. ` +
        "Install it by running `cargo install --locked --path .` in the Resid toolkit, " +
        "or set `resid.debuggerPath` to where it is.",
    );
  }
  return found;
}

/** The path of another tool, which is installed beside the debugger. */
export function toolPath(
  name: "residc" | "resid-graph",
  folder: vscode.WorkspaceFolder | undefined,
): string {
  return path.join(path.dirname(fs.realpathSync(debuggerPath(folder))), name);
}
