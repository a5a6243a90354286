// Commands that run a line in the debug console, as if the user had typed it.

import type { DebugProtocol } from "@vscode/debugprotocol";
import * as vscode from "vscode";
import { focus } from "./session";

/** "Resid: Why Here". */
export async function whyHere(): Promise<void> {
  await runInConsole("why-here");
}

/** "Go Back to Origin", from the context menu of a variable or of one of its parts. */
export async function goToOrigin({
  variable,
}: {
  variable: DebugProtocol.Variable;
}): Promise<void> {
  const [name] = (variable.evaluateName ?? variable.name).split(/[.[]/);
  await runInConsole(`origin ${name}`);
}

async function runInConsole(command: string): Promise<void> {
  const focused = focus();
  if (focused?.frameId === undefined) {
    throw new Error("No Resid program is stopped in the debugger.");
  }
  // The backtick keeps a variable of the same name from being evaluated instead.
  const request = { expression: `\`${command}`, frameId: focused.frameId, context: "repl" };
  const answer = (await focused.session.customRequest(
    "evaluate",
    request,
  )) as DebugProtocol.EvaluateResponse["body"];
  if (answer.result !== "") {
    vscode.debug.activeDebugConsole.appendLine(answer.result);
    await vscode.commands.executeCommand("workbench.panel.repl.view.focus");
  }
}
