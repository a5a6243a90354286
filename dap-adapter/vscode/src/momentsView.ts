// The Moments view: a function's calls or a line's hits over the whole run. A click goes there.

import * as path from "node:path";
import * as vscode from "vscode";
import { RESID, focus } from "./session";

export const MOMENTS_VIEW = "resid.moments";
/** A longer run of rows is opened in stretches. */
const ROWS_AT_ONCE = 100;

/** The arguments of the request `resid/list`. */
interface Subject {
  function?: string;
  source?: { path: string };
  line?: number;
  condition?: string;
}

export interface Row {
  number: number;
  text: string;
  place: string;
  isCompileTime: boolean;
  failure?: string;
  moment: number;
}

interface Listing {
  rows: Row[];
  count: number;
  total: number;
  beginsAt?: string;
  isInterrupted: boolean;
}

/** Rows that have not been fetched yet. */
interface Stretch {
  first: number;
  last: number;
}

type Entry = Row | Stretch;

interface Shown {
  session: vscode.DebugSession;
  title: string;
  subject: Subject;
  listing: Listing;
}

export class MomentsView implements vscode.TreeDataProvider<Entry>, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly view = vscode.window.createTreeView(MOMENTS_VIEW, { treeDataProvider: this });
  private readonly ending = vscode.debug.onDidTerminateDebugSession((session) => {
    if (session === this.shown?.session) {
      void this.show(undefined);
    }
  });
  private shown: Shown | undefined;

  /** "List Calls", of the function whose name is under the cursor. */
  async listCalls(): Promise<void> {
    const { document, selection } = activeEditor();
    const word = document.getWordRangeAtPosition(selection.active);
    if (word === undefined) {
      throw new Error("Put the cursor on the name of a function.");
    }
    const name = document.getText(word);
    await this.ask(`Calls of ${name}`, { function: name });
  }

  /** "List Hits", of the cursor's line. */
  async listHits(): Promise<void> {
    const { document, selection } = activeEditor();
    const [file, line] = [document.uri.fsPath, selection.active.line + 1];
    await this.ask(`Hits of ${path.basename(file)}:${line}`, { source: { path: file }, line });
  }

  /** Asks the same again with another condition, and so also brings the list up to date. */
  async filter(): Promise<void> {
    const { shown } = this;
    const condition = await vscode.window.showInputBox({
      title: shown?.title,
      prompt: "List only those for which this holds. For calls it may use `result`.",
      value: shown?.subject.condition,
    });
    if (shown !== undefined && condition !== undefined) {
      await this.ask(shown.title, { ...shown.subject, condition });
    }
  }

  async goTo({ moment }: Row): Promise<void> {
    await this.shown?.session.customRequest("resid/goto", { moment });
  }

  getTreeItem(entry: Entry): vscode.TreeItem {
    if ("first" in entry) {
      const label = `${entry.first} to ${entry.last}`;
      return new vscode.TreeItem(label, vscode.TreeItemCollapsibleState.Collapsed);
    }
    const when = entry.isCompileTime ? " [compile time]" : "";
    const failure = entry.failure === undefined ? "" : ` (the condition failed: ${entry.failure})`;
    return {
      label: `${entry.number}  ${entry.text}`,
      description: entry.place + when + failure,
      command: { command: "resid.goToMoment", title: "Go There", arguments: [entry] },
    };
  }

  async getChildren(parent?: Entry): Promise<Entry[]> {
    if (this.shown === undefined) {
      return [];
    }
    const { session, subject, listing } = this.shown;
    if (parent === undefined || !("first" in parent)) {
      return parent === undefined ? withGaps(listing) : [];
    }
    if (parent.last - parent.first >= ROWS_AT_ONCE) {
      return split(parent);
    }
    const page = (await session.customRequest("resid/list", { ...subject, ...parent })) as Listing;
    return page.rows;
  }

  dispose(): void {
    vscode.Disposable.from(this.changed, this.view, this.ending).dispose();
  }

  private async ask(title: string, subject: Subject): Promise<void> {
    const focused = focus();
    if (focused?.frameId === undefined) {
      throw new Error("No Resid program is stopped in the debugger.");
    }
    const { session } = focused;
    const listing = await vscode.window.withProgress(
      { location: vscode.ProgressLocation.Window, title },
      () => session.customRequest("resid/list", subject) as Thenable<Listing>,
    );
    await this.show({ session, title, subject, listing });
    await vscode.commands.executeCommand(`${MOMENTS_VIEW}.focus`);
  }

  private async show(shown: Shown | undefined): Promise<void> {
    this.shown = shown;
    this.view.message = shown && summary(shown);
    this.changed.fire(undefined);
    await vscode.commands.executeCommand("setContext", `${RESID}.hasMoments`, shown !== undefined);
  }
}

function activeEditor(): vscode.TextEditor {
  const editor = vscode.window.activeTextEditor;
  if (editor?.document.languageId !== RESID) {
    throw new Error("Open a .resid file first.");
  }
  return editor;
}

function summary({ title, subject: { condition }, listing }: Shown): string {
  const { count, total, beginsAt, isInterrupted } = listing;
  const which = condition ? ` if ${condition}: ${count} of ${total}` : `: ${count}`;
  const since = beginsAt === undefined ? "" : `, since history begins at ${beginsAt}`;
  return title + which + since + (isInterrupted ? ", before the interruption" : "");
}

/** The rows that came with a listing, and a stretch wherever some are left out. */
function withGaps({ rows, count }: Listing): Entry[] {
  const entries: Entry[] = [];
  let first = 1;
  for (const row of rows) {
    entries.push(...(row.number > first ? [{ first, last: row.number - 1 }] : []), row);
    first = row.number + 1;
  }
  return first > count ? entries : [...entries, { first, last: count }];
}

function split({ first, last }: Stretch): Stretch[] {
  let size = ROWS_AT_ONCE;
  while (size * ROWS_AT_ONCE <= last - first) {
    size *= ROWS_AT_ONCE;
  }
  return Array.from({ length: Math.floor((last - first) / size) + 1 }, (_, index) => ({
    first: first + index * size,
    last: Math.min(last, first + (index + 1) * size - 1),
  }));
}
