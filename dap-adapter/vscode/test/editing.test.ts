// Editing and debugging by turns in real VS Code, in a folder whose name a URI must encode.

import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import { test } from "node:test";
import { Editor } from "./support/editor";
import { Program, until } from "./support/tools";

const VARIABLES = ".debug-variables";
const CONSOLE = ".repl";

const bank = Program.fixture("bank").copy("my bank é/bank.resid");
const ledger = Program.fixture("ledger").copyBeside(bank);
const editor = new Editor();

/** Where the first statement ends. */
const semicolon = [bank.line("first"), bank.column("first", ";")] as const;
/** How many lines the steps have added to the top of the file. */
let added = 0;

async function addLines(): Promise<void> {
  await editor.goTo(1, 1);
  await editor.page.keyboard.type("\n\n\n\n");
  added += 4;
}

async function saved(): Promise<void> {
  await editor.page.keyboard.press("Control+S");
  const text = "\n".repeat(added) + "import";
  await until("the file", () => fs.readFileSync(bank.source, "utf8").startsWith(text));
}

async function breakpointIsOn(marker: string): Promise<void> {
  const row = editor.row(".debug-breakpoints", "bank.resid");
  await row.locator(".line-number", { hasText: `${bank.line(marker) + added}` }).waitFor();
}

const steps: Record<string, () => Promise<void>> = {
  async "a hover gives the value of a variable, and of a field that has its name"() {
    await editor.openFile("bank.resid");
    await editor.page.locator(".statusbar-item", { hasText: /^\s*Resid\s*$/ }).waitFor();
    await editor.clickGutter(bank.line("net"));
    await editor.page.keyboard.press("F5");
    await editor.stoppedIn("main", bank.line("net"));
    await editor.hoverShows(bank.line("first"), bank.column("first", "bal"), "7");
    await editor.hoverShows(bank.line("total"), bank.column("total", "bal"), "700");
    await editor.screenshot("field-hover");
  },

  async "a bare word in the console neither deletes nor moves"() {
    for (const [word, command] of [
      ["d", "delete"],
      ["c", "continue"],
    ] as const) {
      await editor.typeInConsole(word);
      await editor
        .row(CONSOLE, new RegExp(`unknown name.*\`${command}\`.*backtick`, "s"))
        .waitFor();
    }
    await editor.stoppedIn("main", bank.line("net"));
    await breakpointIsOn("net");
    await editor.screenshot("bare-word");
  },

  async "a restart that does not compile leaves the session alive"() {
    await editor.goTo(...semicolon);
    await editor.page.keyboard.press("Delete");
    await editor.command("Debug: Restart");
    await editor.row(CONSOLE, /cannot restart: bank.resid/).waitFor();
    await editor.screenshot("failed-restart");
    await editor.goTo(...semicolon);
    await editor.page.keyboard.type("0;");
    await editor.command("Debug: Restart");
    await editor.row(VARIABLES, /bal\s*=\s*61/).waitFor();
    await editor.stoppedIn("main", bank.line("net"));
  },

  async "a breakpoint keeps to its statement through saved edits, and steps show the compiled text"() {
    for (let times = 0; times < 2; times++) {
      await addLines();
      await saved();
      await breakpointIsOn("net");
    }
    await editor.page.keyboard.press("F10");
    await editor.stoppedIn("main", bank.line("print"));
    await editor.currentLineIs(/println/);
    await editor.screenshot("compiled-text");
    await editor.command("Debug: Restart");
    await editor.stoppedIn("main", bank.line("net") + added);
    await editor.currentLineIs(/Int\snet/);
  },

  async "so it does when the restart itself saves the edit"() {
    await addLines();
    await editor.page.keyboard.press("Control+Shift+F5");
    await editor.stoppedIn("main", bank.line("net") + added);
    await editor.currentLineIs(/Int\snet/);
    await editor.page.keyboard.press("F5");
    await editor.row(CONSOLE, "Program exited with code 0").waitFor();
  },

  async "the compiler lists the tests, and F5 in another file runs that file"() {
    await editor.openFile("ledger.resid");
    await editor.command("Debug: Select and Start Debugging");
    await editor.choose("Resid...");
    const offers = editor.page.locator(".quick-input-list .label-name", { hasText: "Test:" });
    await offers.first().waitFor();
    assert.deepEqual(await offers.allInnerTexts(), ['Test: a "small" fee', "Test: no arguments"]);
    await editor.choose("small");
    await editor.row(CONSOLE, /small.*passed/).waitFor();
    await editor.isIdle();
    await editor.openFile("bank.resid");
    await editor.page.keyboard.press("F5");
    await editor.stoppedIn("main", bank.line("net") + added);
    await editor.command("Debug: Stop");
    await editor.isIdle();
  },

  async "opening a recording replays it"() {
    bank.recording(path.dirname(bank.source));
    await editor.command("View: Show Explorer");
    await editor.row(".explorer-folders-view", "run.rec").click();
    await editor.stoppedIn("main", bank.line("net") + added);
    await editor.row(CONSOLE, "The recorded run has").waitFor();
    await editor.command("Debug: Stop");
    await editor.isIdle();
    await editor.openFile("bank.resid");
  },

  async "a compile error links to its line in an imported file"() {
    fs.writeFileSync(ledger.source, ledger.text.replace("amount / 100", "amont / 100"));
    await editor.page.keyboard.press("F5");
    await editor.page.locator(".monaco-dialog-box", { hasText: "amont" }).waitFor();
    await editor.page.keyboard.press("Escape");
    const place = `ledger.resid:${ledger.line("fee")}`;
    await editor.row(CONSOLE, "amont").locator(".source", { hasText: place }).click();
    const position = `Ln ${ledger.line("fee")}, Col ${ledger.column("fee", "amount")}`;
    await editor.page.locator(".statusbar-item", { hasText: position }).waitFor();
    await editor.code(/amont/).waitFor();
    await editor.screenshot("compile-error");
  },
};

test("editing while debugging in VS Code", (t) =>
  editor.perform(t, path.dirname(bank.source), steps));
