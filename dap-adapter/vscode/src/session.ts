// What VS Code has in focus.

import * as vscode from "vscode";

/** The id of both the language and the debug type. */
export const RESID = "resid";

export interface Focus {
  session: vscode.DebugSession;
  /** Absent while the program runs. */
  frameId: number | undefined;
}

/** The Resid session in focus and its selected frame, if there is such a session. */
export function focus(): Focus | undefined {
  const { activeDebugSession: session, activeStackItem: item } = vscode.debug;
  if (session?.type !== RESID) {
    return undefined;
  }
  return { session, frameId: item instanceof vscode.DebugStackFrame ? item.frameId : undefined };
}

/** The saved Resid file in the active editor, if that is what it shows. */
export function openProgram(): vscode.TextDocument | undefined {
  const document = vscode.window.activeTextEditor?.document;
  return document?.languageId === RESID && document.uri.scheme === "file" ? document : undefined;
}
