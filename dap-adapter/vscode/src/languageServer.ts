// Keeps `residc lsp` running once a Resid file is open in a trusted workspace.

import * as vscode from "vscode";
import { LanguageClient, type Middleware } from "vscode-languageclient/node";
import type { FoldedValues } from "./foldedValues";
import { RESID } from "./session";
import { toolPath } from "./tools";

export class LanguageServer implements vscode.Disposable {
  private client: LanguageClient | undefined;
  private wasTried = false;
  private readonly listeners = vscode.Disposable.from(
    vscode.workspace.onDidOpenTextDocument(() => this.startIfNeeded()),
    vscode.workspace.onDidGrantWorkspaceTrust(() => this.startIfNeeded()),
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration("resid.debuggerPath")) {
        await this.restart();
      }
    }),
  );

  constructor(private readonly folded: FoldedValues) {
    this.startIfNeeded();
  }

  /** "Resid: Restart the Language Server". */
  async restart(): Promise<void> {
    await this.stop();
    this.wasTried = false;
    this.startIfNeeded();
  }

  dispose(): void {
    this.listeners.dispose();
    void this.stop();
  }

  private async stop(): Promise<void> {
    const { client } = this;
    this.client = undefined;
    if (client?.isRunning()) {
      await client.dispose();
    }
  }

  private startIfNeeded(): void {
    const document = vscode.workspace.textDocuments.find((it) => it.languageId === RESID);
    if (document === undefined || this.wasTried || !vscode.workspace.isTrusted) {
      return;
    }
    this.wasTried = true;
    try {
      const command = toolPath("residc", vscode.workspace.getWorkspaceFolder(document.uri));
      const options = {
        documentSelector: [{ language: RESID, scheme: "file" }],
        middleware: this.middleware(),
      };
      this.client = new LanguageClient(RESID, "Resid", { command, args: ["lsp"] }, options);
      // The client itself tells the user of a failure.
      this.client.start().catch(() => undefined);
    } catch (error) {
      void vscode.window.showWarningMessage((error as Error).message);
    }
  }

  /** A debug session knows the values in the selected frame's copy, so its hints go first. */
  private middleware(): Middleware {
    return {
      provideInlayHints: (document, range, token, next) =>
        this.folded.isWanted() && !this.folded.covers(document) ? next(document, range, token) : [],
    };
  }
}
