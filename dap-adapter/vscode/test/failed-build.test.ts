// F5 on a program that fails at compile time, in real VS Code.

import * as fs from "node:fs";
import * as path from "node:path";
import { test } from "node:test";
import { Editor } from "./support/editor";
import { Program } from "./support/tools";

const VARIABLES = ".debug-variables";
const CONSOLE = ".repl";

const rates = Program.fixture("rates").copy();
const editor = new Editor();

const steps: Record<string, () => Promise<void>> = {
  async "F5 opens at the failure, with its variables and its cause"() {
    await editor.openFile("rates.resid");
    await editor.page.locator(".statusbar-item", { hasText: /^\s*Resid\s*$/ }).waitFor();
    await editor.clickGutter(rates.line("end"));
    await editor.page.keyboard.press("F5");
    await editor.stoppedIn("weigh [compile time]", rates.line("read"));
    await editor.row(VARIABLES, /sum\s*=\s*47/).waitFor();
    await editor.page.locator(".exception-widget", { hasText: "index 3, length 3" }).waitFor();
    await editor.screenshot("failed-build");
  },

  async "the console steps into another call, and comes back"() {
    await editor.typeInConsole("debug weigh(rates, 4, 500)");
    await editor.stoppedIn("weigh", rates.line("test"));
    await editor.row(VARIABLES, /sum\s*=\s*500/).waitFor();
    await editor.command("Debug: Step Out");
    await editor.row(CONSOLE, "weigh(rates, 4, 500) = 500").waitFor();
    await editor.stoppedIn("weigh", rates.line("read"));
  },

  async "a step goes back from the failure"() {
    await editor.page.locator(".codicon-debug-step-back").first().click();
    const start = `${rates.line("read")}:${rates.column("read", "Int")}`;
    await editor.page.locator(".debug-call-stack .line-number", { hasText: start }).waitFor();
  },

  async "a restart after the mend runs the program"() {
    fs.writeFileSync(rates.source, rates.text.replace("at > rates", "at >= rates"));
    await editor.command("Debug: Restart");
    await editor.stoppedIn("main", rates.line("end"));
    await editor.row(CONSOLE, "total 48").waitFor();
  },
};

test("a build that fails is debugged in the editor", (t) =>
  editor.perform(t, path.dirname(rates.source), steps));
