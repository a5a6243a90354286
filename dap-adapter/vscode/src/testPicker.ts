// Offers the open file, and each of its test blocks, under "Select and Start Debugging".

import * as vscode from "vscode";
import { launchOf } from "./configuration";
import { openProgram } from "./session";
import { Rejection, listTests } from "./testRunner";

export class TestPicker implements vscode.DebugConfigurationProvider {
  /** The names of the configurations that have been offered. */
  private readonly offered = new Set<string>();

  async provideDebugConfigurations(
    folder: vscode.WorkspaceFolder | undefined,
  ): Promise<vscode.DebugConfiguration[]> {
    const document = openProgram();
    // VS Code asks once for each folder, and once for none.
    if (!document || vscode.workspace.getWorkspaceFolder(document.uri)?.index !== folder?.index) {
      return [];
    }
    await document.save();
    const program = document.fileName;
    const all = [undefined, ...(await testTitles(program))].map((test) =>
      launchOf({ program, test }),
    );
    all.forEach(({ name }) => this.offered.add(name));
    return all;
  }

  /** VS Code repeats the last choice at each F5, but it was a choice for the file then open. */
  resolveDebugConfiguration(
    folder: vscode.WorkspaceFolder | undefined,
    configuration: vscode.DebugConfiguration,
  ): vscode.DebugConfiguration {
    const { name, program, noDebug } = configuration as Record<string, string | undefined>;
    const open = openProgram()?.fileName;
    const isOffer = name !== undefined && this.offered.has(name) && !isSaved(name, folder);
    return isOffer && open !== undefined && open !== program
      ? { ...launchOf({ program: open }), noDebug }
      : configuration;
  }
}

/** Whether launch.json has a configuration of this name. */
function isSaved(name: string, folder: vscode.WorkspaceFolder | undefined): boolean {
  const launch = vscode.workspace.getConfiguration("launch", folder);
  return launch.get<{ name?: string }[]>("configurations", []).some((it) => it.name === name);
}

async function testTitles(file: string): Promise<string[]> {
  try {
    return (await listTests(file)).map(({ name }) => name);
  } catch (error) {
    const { message } = error as Error;
    const cause = error instanceof Rejection ? "the file has errors, which F5 shows" : message;
    void vscode.window.showWarningMessage(`Cannot list the tests: ${cause}`);
    return [];
  }
}
