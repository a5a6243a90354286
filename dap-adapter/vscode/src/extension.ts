// The extension's entry point: it only connects VS Code to the modules beside it.

import * as vscode from "vscode";
import { goToOrigin, whyHere } from "./commands";
import { type Target, adapterFactory, configurationProvider, launch } from "./configuration";
import { FoldedValues } from "./foldedValues";
import { showGraph } from "./graphPage";
import { LanguageServer } from "./languageServer";
import { MomentsView, type Row } from "./momentsView";
import { pickProcess } from "./processPicker";
import { RECORDING_EDITOR, recordingEditor } from "./recordings";
import { RESID } from "./session";
import { TestingView } from "./testingView";
import { TestPicker } from "./testPicker";

export function activate(context: vscode.ExtensionContext): void {
  const { commands, debug, languages, window } = vscode;
  const folded = new FoldedValues();
  const moments = new MomentsView();
  const server = new LanguageServer(folded);
  context.subscriptions.push(
    server,
    commands.registerCommand("resid.restartServer", () => server.restart()),
    commands.registerCommand("resid.run", (target: Target) => launch(target, true)),
    commands.registerCommand("resid.debug", (target: Target) => launch(target)),
    new TestingView(),
    debug.registerDebugAdapterDescriptorFactory(RESID, adapterFactory),
    // Providers resolve a configuration in this order, so defaults are filled in last.
    debug.registerDebugConfigurationProvider(
      RESID,
      new TestPicker(),
      vscode.DebugConfigurationProviderTriggerKind.Dynamic,
    ),
    debug.registerDebugConfigurationProvider(RESID, configurationProvider),
    window.registerCustomEditorProvider(RECORDING_EDITOR, recordingEditor),
    folded,
    languages.registerInlayHintsProvider(RESID, folded),
    languages.registerHoverProvider(RESID, folded),
    languages.registerEvaluatableExpressionProvider(RESID, folded),
    commands.registerCommand("resid.whyHere", whyHere),
    commands.registerCommand("resid.origin", goToOrigin),
    moments,
    commands.registerCommand("resid.listCalls", () => moments.listCalls()),
    commands.registerCommand("resid.listHits", () => moments.listHits()),
    commands.registerCommand("resid.filterMoments", () => moments.filter()),
    commands.registerCommand("resid.goToMoment", (row: Row) => moments.goTo(row)),
    commands.registerCommand("resid.showGraph", showGraph),
    commands.registerCommand("resid.pickProcess", pickProcess),
  );
}
