// The extension in real VS Code. The steps are one sitting, since starting the editor is costly.

import { spawn } from "node:child_process";
import * as fs from "node:fs";
import * as path from "node:path";
import { test } from "node:test";
import { Editor } from "./support/editor";
import { Program } from "./support/tools";

const VARIABLES = ".debug-variables";

const marked = Program.fixture("price");
const price = marked.copy("shop/price.resid", (text) => text.replace(/ \/\/ @.*/g, ""));
const editor = new Editor();

/** Writes a file of the workspace's `.vscode` folder. */
function configure(name: string, contents: object): void {
  const folder = path.join(path.dirname(price.source), ".vscode");
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(path.join(folder, name), JSON.stringify(contents));
}

const steps: Record<string, () => Promise<void>> = {
  async "F5 with no launch.json stops at a breakpoint set in the gutter"() {
    await editor.row(".explorer-folders-view", "price.resid").click();
    await editor.page.locator(".statusbar-item", { hasText: /^\s*Resid\s*$/ }).waitFor();
    await editor.clickGutter(marked.line("first"));
    await editor.clickGutter(marked.line("total"));
    await editor.page.keyboard.press("F5");
    await editor.stoppedIn("main", marked.line("first"));
    await editor.makeRoomForVariables();
  },

  async "F11 enters a call that ran at compile time"() {
    await editor.page.keyboard.press("F11");
    await editor.stoppedIn("tax_rate [compile time]", marked.line("base"));
    await editor.row(VARIABLES, /zone\s*=\s*3/).waitFor();
    await editor.screenshot("compile-time");
  },

  async "folded values stand beside the code, and a hover says why"() {
    await editor.page.keyboard.press("F5");
    await editor.stoppedIn("main", marked.line("total"));
    await editor.code(/tax_rate\(3\)\s*⇒\s19/).waitFor();
    await editor
      .code(/Int\srate/)
      .getByText("tax_rate")
      .hover();
    await editor.page.locator(".monaco-hover", { hasText: /ran the call.*=\s19.*beta/s }).waitFor();
    await editor.screenshot("hover");
  },

  async "Why here opens to a derivation"() {
    // The view shows the variables of a stop a moment after the call stack.
    await editor.row(VARIABLES, /price\s*=\s*250/).waitFor();
    // `rate` is also listed at the top, so rows are told apart by their depth.
    const row = (level: number, hasText: RegExp) =>
      editor.page.locator(`${VARIABLES} [aria-level="${level}"]`, { hasText });
    await editor.expand(row(1, /Why here/));
    await editor.expand(row(2, /^100 \+ rate/));
    await editor.expand(row(3, /^rate.*known/));
    await row(4, /tax_rate\(3\)/).waitFor();
    await editor.page.mouse.move(1000, 700);
    await editor.screenshot("why-here");
  },

  async "Resid: Why Here answers in the console"() {
    await editor.command("Resid: Why Here");
    await editor.row(".repl", "known at run time").waitFor();
    await editor.screenshot("console");
  },

  async "a variable's context menu goes back to its origin"() {
    await editor.row(VARIABLES, /^order\s*=\s*Order/).click({ button: "right" });
    // A menu ignores clicks for a moment after it opens.
    await editor.page.getByRole("menuitem", { name: "Go Back to Origin" }).click({ delay: 300 });
    await editor.stoppedIn("main", marked.line("order"));
  },

  async "Resid: Show Graph opens the graph page"() {
    await editor.command("Resid: Show Graph");
    const page = editor.page.frameLocator("iframe.webview").frameLocator("#active-frame");
    await page.getByText("tax_rate").first().waitFor();
    await editor.screenshot("graph");
    await editor.command("Debug: Stop");
  },

  async "an attach configuration offers running Resid programs"() {
    const child = spawn(Program.fixture("world").binary, ["read"]);
    try {
      const configurations = [
        { type: "resid", request: "attach", name: "Pick one", stopOnEntry: true },
      ];
      configure("launch.json", { configurations });
      await editor.page.locator(".start-debug-action-item", { hasText: "Pick one" }).waitFor();
      await editor.command("Debug: Start Debugging");
      await editor.choose(`app${child.pid}`);
      await editor.row(VARIABLES, /task\s*=\s*"read"/).waitFor();
    } finally {
      child.kill("SIGKILL");
    }
    await editor.command("Debug: Disconnect");
  },

  async "a missing adapter says how to get it"() {
    const configurations = [
      { type: "resid", request: "launch", name: "Lost", program: price.source },
    ];
    configure("settings.json", { "resid.debuggerPath": "/no/such/tool" });
    configure("launch.json", { configurations });
    await editor.page.locator(".start-debug-action-item", { hasText: "Lost" }).waitFor();
    await editor.command("Debug: Start Debugging");
    await editor.page
      .locator(".monaco-dialog-box", { hasText: /no\/such\/tool.*cargo install/ })
      .waitFor();
  },
};

test("debugging in VS Code", (t) => editor.perform(t, path.dirname(price.source), steps));
