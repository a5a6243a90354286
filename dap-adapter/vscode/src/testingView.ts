// The Testing view: an item for each saved file that has test blocks, with those beneath it.

import * as vscode from "vscode";
import { launch } from "./configuration";
import { RESID } from "./session";
import { type TestOutcome, listTests, runTests } from "./testRunner";

const SOURCES = "**/*.resid";

export class TestingView implements vscode.Disposable {
  private readonly controller = vscode.tests.createTestController(RESID, "Resid");
  private readonly watcher = vscode.workspace.createFileSystemWatcher(SOURCES);

  constructor() {
    const { controller, watcher } = this;
    const { Run, Debug } = vscode.TestRunProfileKind;
    controller.resolveHandler = controller.refreshHandler = () => this.discover();
    controller.createRunProfile("Run", Run, (request, token) => this.run(request, token), true);
    controller.createRunProfile("Debug", Debug, (request) => this.debug(request), true);
    watcher.onDidCreate((uri) => this.update(uri));
    watcher.onDidChange((uri) => this.update(uri));
    watcher.onDidDelete((uri) => controller.items.delete(uri.fsPath));
  }

  dispose(): void {
    vscode.Disposable.from(this.controller, this.watcher).dispose();
  }

  private async discover(): Promise<void> {
    for (const uri of await vscode.workspace.findFiles(SOURCES)) {
      await this.update(uri);
    }
  }

  /** A file that does not parse keeps the tests that it last had. */
  private async update(uri: vscode.Uri): Promise<void> {
    const { controller } = this;
    const tests = vscode.workspace.isTrusted
      ? await listTests(uri.fsPath).catch(() => undefined)
      : undefined;
    if (tests?.length === 0) {
      controller.items.delete(uri.fsPath);
    } else if (tests !== undefined) {
      const label = vscode.workspace.asRelativePath(uri);
      const file =
        controller.items.get(uri.fsPath) ?? controller.createTestItem(uri.fsPath, label, uri);
      const items = new Map<string, vscode.TestItem>();
      for (const { name, line } of tests) {
        const item =
          file.children.get(idOf(name)) ?? controller.createTestItem(idOf(name), name, uri);
        item.range = new vscode.Range(line - 1, 0, line - 1, 0);
        items.set(name, item);
      }
      file.children.replace([...items.values()]);
      controller.items.add(file);
    }
  }

  private async run(
    request: vscode.TestRunRequest,
    token: vscode.CancellationToken,
  ): Promise<void> {
    const run = this.controller.createTestRun(request);
    const cancellation = new AbortController();
    token.onCancellationRequested(() => cancellation.abort());
    for (const [file, tests] of this.chosen(request)) {
      tests.forEach((test) => run.started(test));
      try {
        const titles = tests.map(({ label }) => label);
        for (const outcome of await runTests(file.id, titles, cancellation.signal)) {
          const test = tests.find(({ label }) => label === outcome.name);
          if (test !== undefined) {
            record(run, test, outcome);
          }
        }
      } catch (error) {
        if (token.isCancellationRequested) {
          break;
        }
        const message = new vscode.TestMessage((error as Error).message);
        tests.forEach((test) => run.errored(test, message));
      }
    }
    run.end();
  }

  /** A session debugs one test, so this takes the first. */
  private async debug(request: vscode.TestRunRequest): Promise<void> {
    const [first] = this.chosen(request);
    if (first !== undefined) {
      await launch({ program: first[0].id, test: first[1][0]?.label });
    }
  }

  /** The tests of a request, by file. */
  private chosen({
    include,
    exclude,
  }: vscode.TestRunRequest): [vscode.TestItem, vscode.TestItem[]][] {
    const has = (list: readonly vscode.TestItem[], test: vscode.TestItem): boolean =>
      list.some((item) => item === test || item === test.parent);
    const isChosen = (test: vscode.TestItem): boolean =>
      (include === undefined || has(include, test)) && !has(exclude ?? [], test);
    return itemsOf(this.controller.items)
      .map((file): [vscode.TestItem, vscode.TestItem[]] => [
        file,
        itemsOf(file.children).filter(isChosen),
      ])
      .filter(([, tests]) => tests.length > 0);
  }
}

/** An id may be neither empty nor hold a NUL, which a title may. */
function idOf(title: string): string {
  return JSON.stringify(title);
}

function itemsOf(collection: vscode.TestItemCollection): vscode.TestItem[] {
  return Array.from(collection, ([, item]) => item);
}

function record(run: vscode.TestRun, test: vscode.TestItem, outcome: TestOutcome): void {
  if (outcome.output) {
    run.appendOutput(outcome.output.replaceAll("\n", "\r\n"), undefined, test);
  }
  if (outcome.status === "passed") {
    run.passed(test, outcome.duration_ms);
  } else {
    const message = new vscode.TestMessage(outcome.message ?? "failed");
    message.location = test.uri && test.range && new vscode.Location(test.uri, test.range);
    run.failed(test, message, outcome.duration_ms);
  }
}
