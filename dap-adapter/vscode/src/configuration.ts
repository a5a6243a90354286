// Fills in debug configurations, so that F5 needs no launch.json, and starts the adapter.

import * as path from "node:path";
import * as vscode from "vscode";
import { RESID, openProgram } from "./session";
import { debuggerPath } from "./tools";

/** Goes into each `${` of a path or title, which VS Code would read as a variable or a command. */
const SHIELD = "\0";

/** What a lens or the Testing view asks for. */
export interface Target {
  program: string;
  test?: string;
}

export const adapterFactory: vscode.DebugAdapterDescriptorFactory = {
  createDebugAdapterDescriptor({ workspaceFolder: folder }) {
    const options = { cwd: folder?.uri.fsPath };
    return new vscode.DebugAdapterExecutable(debuggerPath(folder), ["--dap"], options);
  },
};

export const configurationProvider: vscode.DebugConfigurationProvider = {
  resolveDebugConfiguration(folder, configuration) {
    if (configuration.request === "attach") {
      if (configuration.coreFile === undefined) {
        configuration.processId ??= "${command:pickProcess}";
      }
      return configuration;
    }
    if (configuration.recording !== undefined) {
      return { cwd: folder?.uri.fsPath, ...configuration, configureOnRestart: true };
    }
    const program = (configuration.program as string | undefined) ?? openProgram()?.fileName;
    if (program === undefined) {
      throw new Error("Open a .resid file, or give a `program` in launch.json.");
    }
    // Without a launch.json, the configuration is empty.
    return {
      ...launchOf({ program }),
      cwd: folder?.uri.fsPath,
      ...configuration,
      configureOnRestart: true,
    };
  },

  resolveDebugConfigurationWithSubstitutedVariables(_folder, configuration) {
    for (const key of ["name", "program", "test"]) {
      configuration[key] &&= (configuration[key] as string).replaceAll(SHIELD, "");
    }
    const file = (configuration.program ?? configuration.recording) as string;
    if (configuration.request === "launch" && path.isAbsolute(file)) {
      configuration.cwd ??= path.dirname(file);
    }
    return { links: true, ...configuration };
  },
};

export function launchOf({ program, test }: Target): vscode.DebugConfiguration {
  const shielded = (text: string): string => text.replaceAll("${", `$${SHIELD}{`);
  const name = shielded(test === undefined ? path.basename(program) : `Test: ${test}`);
  const file = { type: RESID, request: "launch", name, program: shielded(program) };
  return test === undefined ? file : { ...file, test: shielded(test) };
}

export async function launch(target: Target, noDebug = false): Promise<void> {
  const folder = vscode.workspace.getWorkspaceFolder(vscode.Uri.file(target.program));
  await vscode.debug.startDebugging(folder, launchOf(target), { noDebug });
}
