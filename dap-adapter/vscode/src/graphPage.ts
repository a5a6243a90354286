// "Resid: Show Graph": the page that `resid-graph --html` writes, in an editor tab.

import { execFile } from "node:child_process";
import * as fs from "node:fs/promises";
import * as os from "node:os";
import * as path from "node:path";
import { promisify } from "node:util";
import * as vscode from "vscode";
import { focus, openProgram } from "./session";
import { toolPath } from "./tools";

/** Shows the graph of the program being debugged, or else of the open file. */
export async function showGraph(): Promise<void> {
  const launched = focus()?.session.configuration as { program?: string; cwd?: string } | undefined;
  const program = launched?.program ?? (await savedProgram());
  const page = await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Window, title: "Drawing the Resid graph" },
    () => drawPage(path.resolve(launched?.cwd ?? "", program)),
  );
  const panel = vscode.window.createWebviewPanel(
    "resid.graph",
    `Graph of ${path.basename(program)}`,
    vscode.ViewColumn.Active,
    { enableScripts: true, retainContextWhenHidden: true, localResourceRoots: [] },
  );
  panel.webview.html = page;
}

async function savedProgram(): Promise<string> {
  const document = openProgram();
  if (document === undefined) {
    throw new Error("Open a .resid file first.");
  }
  await document.save();
  return document.fileName;
}

async function drawPage(program: string): Promise<string> {
  const tool = toolPath(
    "resid-graph",
    vscode.workspace.getWorkspaceFolder(vscode.Uri.file(program)),
  );
  const folder = await fs.mkdtemp(path.join(os.tmpdir(), "resid-graph-"));
  try {
    const page = path.join(folder, "graph.html");
    await promisify(execFile)(tool, [program, "--html", page]);
    return await fs.readFile(page, "utf8");
  } finally {
    await fs.rm(folder, { recursive: true });
  }
}
