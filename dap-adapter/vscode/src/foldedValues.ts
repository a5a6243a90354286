// While debugging, shows each folded value beside its expression, with a hover that says why.

import type { DebugProtocol } from "@vscode/debugprotocol";
import * as vscode from "vscode";
import { hoveredRange } from "./hovered";
import { RESID, focus } from "./session";

/** One entry of the adapter's answer to `resid/foldedValues`. Lines and columns count from 1. */
interface Folded {
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
  expression: string;
  value: string;
  how?: string;
  derivation: { expression: string; value: string; rule: string; place: string }[];
}

export class FoldedValues
  implements
    vscode.InlayHintsProvider,
    vscode.HoverProvider,
    vscode.EvaluatableExpressionProvider,
    vscode.Disposable
{
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChangeInlayHints = this.changed.event;

  /** Documents that have changed since the program started, and so no longer match its graph. */
  private readonly edited = new Set<vscode.TextDocument>();

  private readonly listeners = vscode.Disposable.from(
    this.changed,
    vscode.debug.onDidChangeActiveStackItem(() => this.changed.fire()),
    vscode.debug.onDidChangeActiveDebugSession(() => this.changed.fire()),
    vscode.workspace.onDidChangeConfiguration(() => this.changed.fire()),
    vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      if (contentChanges.length > 0) {
        this.edited.add(document);
      }
    }),
    vscode.debug.registerDebugAdapterTrackerFactory(RESID, {
      createDebugAdapterTracker: () => ({
        onDidSendMessage: (message: { event?: string }) => {
          // Sent at each start and restart.
          if (message.event === "process") {
            this.edited.clear();
          }
        },
      }),
    }),
  );

  isWanted(): boolean {
    return vscode.workspace.getConfiguration("resid").get("showFoldedValues", true);
  }

  /** Whether a debug session speaks for this text. */
  covers(document: vscode.TextDocument): boolean {
    return focus() !== undefined && !document.isDirty && !this.edited.has(document);
  }

  async provideInlayHints(
    document: vscode.TextDocument,
    range: vscode.Range,
  ): Promise<vscode.InlayHint[]> {
    if (!this.isWanted()) {
      return [];
    }
    return (await this.fetch(document, range)).map((folded) => {
      const hint = new vscode.InlayHint(rangeOf(folded).end, `⇒ ${folded.value}`);
      hint.paddingLeft = true;
      hint.tooltip = explain(folded);
      return hint;
    });
  }

  async provideHover(
    document: vscode.TextDocument,
    position: vscode.Position,
  ): Promise<vscode.Hover | undefined> {
    const values = await this.fetch(document, document.lineAt(position).range);
    const folded = values.find((folded) => rangeOf(folded).contains(position));
    return folded && new vscode.Hover(explain(folded), rangeOf(folded));
  }

  /** The debugger's hover hides ours, so it is left only names, whose values can be opened. */
  provideEvaluatableExpression(
    document: vscode.TextDocument,
    position: vscode.Position,
  ): vscode.EvaluatableExpression | undefined {
    const { line, character } = position;
    const found = hoveredRange(document.lineAt(line).text, character);
    return (
      found && new vscode.EvaluatableExpression(new vscode.Range(line, found[0], line, found[1]))
    );
  }

  dispose(): void {
    this.listeners.dispose();
  }

  private async fetch(document: vscode.TextDocument, range: vscode.Range): Promise<Folded[]> {
    const focused = focus();
    if (focused === undefined || !this.covers(document)) {
      return [];
    }
    const request = {
      source: sourceOf(document.uri),
      line: range.start.line + 1,
      endLine: range.end.line + 1,
      frameId: focused.frameId,
    };
    try {
      const answer = (await focused.session.customRequest("resid/foldedValues", request)) as {
        values: Folded[];
      };
      return answer.values;
    } catch {
      // The file is no part of the program, or the session is starting or ending.
      return [];
    }
  }
}

/** Text that the adapter served has a `debug:` address, with its reference in the query. */
function sourceOf(uri: vscode.Uri): DebugProtocol.Source {
  const reference = uri.scheme === "debug" ? new URLSearchParams(uri.query).get("ref") : null;
  return reference === null ? { path: uri.fsPath } : { sourceReference: Number(reference) };
}

function rangeOf({ line, column, endLine, endColumn }: Folded): vscode.Range {
  return new vscode.Range(line - 1, column - 1, endLine - 1, endColumn - 1);
}

/** Source text goes in a code block, so none of it is read as Markdown. */
function explain({ how, derivation }: Folded): vscode.MarkdownString {
  const lines = derivation.map(({ expression, value, rule, place }, index) => {
    const indent = index === 0 ? "" : "  ";
    return `${indent}${expression} = ${value}  // ${rule}, ${place.replace(/.*\//, "")}`;
  });
  return new vscode.MarkdownString(`Known at compile time${how ? `: ${how}` : ""}`).appendCodeblock(
    lines.join("\n"),
    RESID,
  );
}
