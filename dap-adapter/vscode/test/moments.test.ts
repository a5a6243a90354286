// Asking about the whole run in real VS Code, in one sitting.

import * as path from "node:path";
import { test } from "node:test";
import type { Locator } from "playwright-core";
import { Editor } from "./support/editor";
import { Program } from "./support/tools";

const VARIABLES = ".debug-variables";
const MOMENTS = ".tree-explorer-viewlet-tree-view";

const marked = Program.fixture("till");
const till = marked.copy("shop/till.resid", (text) => text.replace(/ \/\/ @.*/g, ""));
const editor = new Editor();

async function chooseFromMenu(target: Locator, name: string): Promise<void> {
  await target.click({ button: "right" });
  // A menu ignores clicks for a moment after it opens.
  await editor.page.getByRole("menuitem", { name }).click({ delay: 300 });
}

async function followLink(text: string, index = 0): Promise<void> {
  const link = editor.page.locator(".repl a", { hasText: text }).nth(index);
  await link.hover();
  await link.click({ modifiers: ["Control"] });
}

const steps: Record<string, () => Promise<void>> = {
  async "the program stops at its end"() {
    await editor.row(".explorer-folders-view", "till.resid").click();
    await editor.page.locator(".statusbar-item", { hasText: /^\s*Resid\s*$/ }).waitFor();
    await editor.clickGutter(marked.line("last"));
    await editor.page.keyboard.press("F5");
    await editor.stoppedIn("main", marked.line("last"));
  },

  async "a payload goes back to its origin"() {
    await editor.expand(editor.row(VARIABLES, /^till\s*=/));
    await editor.expand(editor.row(VARIABLES, /^best\s*=/));
    await chooseFromMenu(editor.row(VARIABLES, /^0\s*=\s*1125/), "Go Back to Origin");
    await editor.stoppedIn("main", marked.line("call"));
  },

  async "a line of output goes to the statement that printed it"() {
    await followLink("checked");
    await editor.stoppedIn("ring", marked.line("checked"));
    await editor.row(VARIABLES, /^cents\s*=\s*(0|500|1000)$/).waitFor();
  },

  async "a row of the console goes to its call"() {
    await editor.typeInConsole("calls price if result == 250");
    await followLink("price(item = 10)");
    await editor.stoppedIn("price", marked.line("priced"));
    await editor.row(VARIABLES, /^item\s*=\s*10$/).waitFor();
  },

  async "the context menu lists a function's calls, and a click goes to one"() {
    await chooseFromMenu(editor.code(/^Int\sprice/).getByText("price"), "List Calls");
    await editor.row(MOMENTS, "price(item = 1) = 25").click();
    await editor.row(VARIABLES, /^item\s*=\s*1$/).waitFor();
    await editor.screenshot("moments");
  },

  async "the context menu lists a line's hits"() {
    await chooseFromMenu(editor.code(/Int\scents/).getByText("price"), "List Hits of This Line");
    await editor.row(MOMENTS, "ring(at = 2,").click();
    await editor.stoppedIn("ring", marked.line("cents"));
  },

  async "a data breakpoint stops in the next round"() {
    await chooseFromMenu(editor.row(VARIABLES, /^at\s*=\s*2$/), "Break on Value Change");
    await editor.row(".debug-breakpoints", /at\s*Write/).waitFor();
    await editor.page.keyboard.press("F5");
    await editor.row(".repl", "at was 2, and is 3").waitFor();
    await editor.stoppedIn("ring", marked.line("round"));
    await editor.command("Debug: Stop");
  },
};

test("moments in VS Code", (t) => editor.perform(t, path.dirname(till.source), steps));
