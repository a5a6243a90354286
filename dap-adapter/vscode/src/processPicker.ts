// The process picker: it lists running programs that have a Resid graph beside them.

import * as fs from "node:fs/promises";
import * as path from "node:path";
import * as vscode from "vscode";

const GRAPH_SUFFIX = ".resid-graph.cbor";

interface ProcessItem extends vscode.QuickPickItem {
  id: string;
}

/** The chosen process's id, or nothing if the user cancels. */
export async function pickProcess(): Promise<string | undefined> {
  const ids = (await fs.readdir("/proc")).filter((name) => /^\d+$/.test(name));
  const items = (await Promise.all(ids.map(describe))).filter((item) => item !== undefined);
  if (items.length === 0) {
    throw new Error("No debug build of a Resid program is running as this user.");
  }
  const options = {
    placeHolder: "Attach to a Resid program",
    matchOnDescription: true,
    matchOnDetail: true,
  };
  return (await vscode.window.showQuickPick(items, options))?.id;
}

async function describe(id: string): Promise<ProcessItem | undefined> {
  try {
    const binary = await fs.readlink(`/proc/${id}/exe`);
    await fs.access(binary + GRAPH_SUFFIX);
    const words = await fs.readFile(`/proc/${id}/cmdline`, "utf8");
    // A debugger's checkpoints are such processes too, and none can have a second debugger.
    const isFree = /^TracerPid:\s*0$/m.test(await fs.readFile(`/proc/${id}/status`, "utf8"));
    const detail = words.replaceAll("\0", " ");
    return isFree ? { id, label: path.basename(binary), description: id, detail } : undefined;
  } catch {
    // It is no Resid program, belongs to another user, or has just ended.
    return undefined;
  }
}
