// Commands that ask the adapter about the selected frame, and answer in the debug console.

import type { DebugProtocol } from "@vscode/debugprotocol";
import * as vscode from "vscode";
import { focus } from "./session";

/** What VS Code hands to an entry of the context menu in the Variables view. */
interface VariableContext {
  /** Its parent: a scope or a variable, or else a watched expression. */
  container: { variablesReference?: number };
  variable: DebugProtocol.Variable;
}

/** "Resid: Why Here". */
export async function whyHere(): Promise<void> {
  // The backtick keeps a variable of the same name from being evaluated instead.
  const request = { expression: "`why-here", context: "repl" };
  const answer = await ask<DebugProtocol.EvaluateResponse["body"]>("evaluate", request);
  await showInConsole(answer.result);
}

/** "Go Back to Origin", from the context menu of a variable or of one of its parts. */
export async function goToOrigin({ container, variable }: VariableContext): Promise<void> {
  const { variablesReference } = container;
  const name = variablesReference ? variable.name : (variable.evaluateName ?? variable.name);
  const answer = await ask<{ text: string }>("resid/origin", { variablesReference, name });
  await showInConsole(answer.text);
}

/** Sends a request about the selected frame. */
async function ask<Answer>(command: string, request: object): Promise<Answer> {
  const focused = focus();
  if (focused?.frameId === undefined) {
    throw new Error("No Resid program is stopped in the debugger.");
  }
  const { session, frameId } = focused;
  return (await session.customRequest(command, { ...request, frameId })) as Answer;
}

async function showInConsole(text: string): Promise<void> {
  vscode.debug.activeDebugConsole.appendLine(text);
  await vscode.commands.executeCommand("workbench.panel.repl.view.focus");
}
