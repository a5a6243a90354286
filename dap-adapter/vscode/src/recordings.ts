// Opening a recording replays it, up to its abort or its end.

import * as fs from "node:fs/promises";
import * as path from "node:path";
import * as vscode from "vscode";
import { RESID } from "./session";

export const RECORDING_EDITOR = "resid.recording";
const MAGIC = "RESIDREC";

export const recordingEditor: vscode.CustomReadonlyEditorProvider = {
  openCustomDocument: (uri) => ({ uri, dispose: () => undefined }),

  // A recording has nothing to show but its replay, so its tab closes once that has begun. VS Code
  // reports an error if a tab is closed while it is still being opened.
  async resolveCustomEditor({ uri }, panel) {
    const isOurs = await isRecording(uri.fsPath);
    setTimeout(() => {
      const opening: Thenable<unknown> = isOurs
        ? replay(uri)
        : vscode.commands.executeCommand("vscode.openWith", uri, "default");
      const close = (): void => void panel.dispose();
      opening.then(close, close);
    });
  },
};

function replay(uri: vscode.Uri): Thenable<boolean> {
  return vscode.debug.startDebugging(vscode.workspace.getWorkspaceFolder(uri), {
    type: RESID,
    request: "launch",
    name: path.basename(uri.fsPath),
    recording: uri.fsPath,
  });
}

/** Other programs use the same extension. */
async function isRecording(file: string): Promise<boolean> {
  const opened = await fs.open(file);
  try {
    const { buffer } = await opened.read(Buffer.alloc(MAGIC.length));
    return buffer.toString() === MAGIC;
  } finally {
    await opened.close();
  }
}
