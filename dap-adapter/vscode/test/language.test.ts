// Writing a program in real VS Code, with the language server and no debug session.

import * as fs from "node:fs";
import * as path from "node:path";
import { test } from "node:test";
import { Editor } from "./support/editor";
import { Program, until } from "./support/tools";

const shop = Program.fixture("shop").copy("my shop é/shop.resid", (text) =>
  text.replaceAll("\n", "\r\n"),
);
const editor = new Editor();

async function goTo(marker: string, text: string): Promise<void> {
  await editor.goTo(shop.line(marker), shop.column(marker, text));
}

async function savedText(has: string): Promise<void> {
  await until(`${has} in the file`, async () => {
    await editor.page.keyboard.press("Control+S");
    await editor.page.waitForTimeout(200);
    return fs.readFileSync(shop.source, "utf8").includes(has);
  });
}

function lens(title: string, index: number) {
  return editor.page.locator(".codelens-decoration a", { hasText: title }).nth(index);
}

const steps: Record<string, () => Promise<void>> = {
  async "folded values stand beside the code, and a hover says why"() {
    await editor.openFile("shop.resid");
    await editor.code(/twice\(20\)\s*⇒\s40/).waitFor();
    await goTo("total", "asked");
    await editor.command("Show or Focus Hover");
    await editor.page.locator(".monaco-hover", { hasText: /Int\sasked.*args\.count/s }).waitFor();
    await editor.screenshot("language");
    await editor.page.keyboard.press("Escape");
  },

  async "a misspelt name is underlined at once, and its quick fix mends it"() {
    await goTo("total", "sked");
    await editor.page.keyboard.press("Delete");
    const underline = editor.page.locator(".editor-instance .squiggly-error");
    await underline.waitFor();
    // Straight after the error appears, the key now and then opens no menu.
    await until("the quick fix", async () => {
      await editor.page.keyboard.press("Escape");
      await editor.page.keyboard.press("Control+.");
      await editor.page.waitForTimeout(1500);
      return editor.row(".action-widget", "Change to").isVisible();
    });
    await editor.page.keyboard.press("Enter");
    await underline.waitFor({ state: "detached" });
  },

  async "completion offers a variable"() {
    await goTo("total", "asked");
    await editor.page.keyboard.press("Control+Space");
    await editor.row(".suggest-widget", "bulk").waitFor();
    await editor.page.keyboard.press("Escape");
  },

  async "renaming and formatting keep the line ends"() {
    await goTo("total", "asked");
    await editor.page.keyboard.press("F2");
    await editor.page.locator(".rename-input").fill("wanted");
    await editor.page.keyboard.press("Enter");
    await savedText("Int wanted =");
    await editor.command("Format Document");
    await savedText("    return n * 2;\r\n");
  },

  async "the lenses run main and debug a test"() {
    await lens("Run", 0).click();
    await editor.command("Debug Console: Focus on Debug Console View");
    await editor.row(".repl", "total 41").waitFor();
    await editor.isIdle();
    await lens("Debug", 1).click();
    await editor.row(".repl", /costs \$\{env:HOME\}.*passed/).waitFor();
    await editor.isIdle();
  },

  async "the Testing view runs the tests, and shows why one fails"() {
    await editor.command("Testing: Focus on Test Explorer View");
    await editor.expand(editor.row(".test-explorer", "shop.resid"));
    await editor.command("Test: Run All Tests");
    await editor.row(".test-explorer", "costs").locator(".codicon-testing-passed-icon").waitFor();
    await editor.row(".test-explorer", "wrong").locator(".codicon-testing-failed-icon").waitFor();
    await editor.page.locator(".test-error-content-widget, .test-peek").first().waitFor();
    await editor.screenshot("testing");
  },
};

test("the language server in VS Code", (t) => editor.perform(t, path.dirname(shop.source), steps));
