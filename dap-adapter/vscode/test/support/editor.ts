// Real VS Code: code-server on the loopback address, with the packed extension, in Chromium.

import assert from "node:assert/strict";
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import * as path from "node:path";
import type { TestContext } from "node:test";
import { type Browser, type Locator, type Page, chromium } from "playwright-core";
import { BIN, PATIENCE, ROOT, onPath, scratch, until } from "./tools";

const SETTINGS = {
  "telemetry.telemetryLevel": "off",
  "update.mode": "none",
  "extensions.autoCheckUpdates": false,
  "extensions.autoUpdate": false,
  "extensions.ignoreRecommendations": true,
  "workbench.enableExperiments": false,
  "chat.disableAIFeatures": true,
  "git.enabled": false,
  "remote.autoForwardPorts": false,
  "workbench.startupEditor": "none",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.colorTheme": "Dark Modern",
  "debug.internalConsoleOptions": "neverOpen",
  "debug.toolBarLocation": "docked",
  "editor.minimap.enabled": false,
  "workbench.reduceMotion": "on",
};

const OFFLINE_BROWSER = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

const OFFLINE_SERVER = ["--disable-telemetry", "--disable-update-check", "--disable-proxy"];

export class Editor {
  private server: ChildProcess | undefined;
  private browser: Browser | undefined;
  page!: Page;

  /** Takes these steps, in order, in one sitting. */
  async perform(
    t: TestContext,
    folder: string,
    steps: Record<string, () => Promise<void>>,
  ): Promise<void> {
    t.after(() => this.close());
    await this.open(folder);
    for (const [name, step] of Object.entries(steps)) {
      try {
        await step();
        const failedRequest = this.page.locator(".notification-toast", {
          hasText: /Request .* failed/,
        });
        assert.deepEqual(await failedRequest.allInnerTexts(), []);
      } catch (cause) {
        await this.screenshot("failure");
        throw new Error(`${name}: failed, as out/screenshots/failure.png shows`, { cause });
      }
      t.diagnostic(name);
    }
  }

  /** Opens a folder, with the tools on the PATH. */
  private async open(folder: string): Promise<void> {
    const browserPath = onPath("chromium");
    const address = await this.startServer();
    this.browser = await chromium.launch({ executablePath: browserPath, args: OFFLINE_BROWSER });
    this.page = await this.browser.newPage({
      viewport: { width: 1360, height: 780 },
      colorScheme: "dark",
    });
    this.page.setDefaultTimeout(PATIENCE);
    await this.page.goto(`${address}/?folder=${encodeURIComponent(folder)}`);
  }

  private async close(): Promise<void> {
    await this.browser?.close();
    if (this.server?.pid !== undefined && this.server.exitCode === null) {
      // The whole group, which has the extension host and the adapter.
      process.kill(-this.server.pid, "SIGTERM");
      await once(this.server, "exit");
    }
  }

  /** Widens the side bar of the debug view, and folds its sections that the tests do not read. */
  async makeRoomForVariables(): Promise<void> {
    for (const section of ["Watch", "Breakpoints"]) {
      await this.page
        .getByRole("button", { name: `${section} Section` })
        .click({ position: { x: 10, y: 10 } });
    }
    const side = await until("the side bar", () =>
      this.page.locator(".part.sidebar").boundingBox(),
    );
    await this.drag([side.x + side.width, 400], [560, 400]);
    const stack = this.page.getByRole("button", { name: "Call Stack Section" });
    const { y } = await until("the call stack", () => stack.boundingBox());
    await this.drag([200, y], [200, 620]);
  }

  /** Runs an entry of the command palette. */
  async command(title: string): Promise<void> {
    await this.page.keyboard.press("F1");
    await this.page.locator(".quick-input-box input").fill(`>${title}`);
    await this.choose(title);
  }

  /** Opens a file of the folder's top level. */
  async openFile(name: string): Promise<void> {
    const file = this.row(".explorer-folders-view", name);
    await this.page.locator(".part.sidebar .pane").first().waitFor();
    if (!(await this.page.locator(".explorer-viewlet").isVisible())) {
      await this.command("View: Show Explorer");
    }
    await file.dblclick();
    await this.page.locator(".tab.active", { hasText: name }).waitFor();
  }

  /** Puts the cursor there, in the file that is open. */
  async goTo(line: number, column: number): Promise<void> {
    await this.page.keyboard.press("F1");
    await this.page.locator(".quick-input-box input").fill(`:${line}:${column}`);
    await this.choose(`line ${line}`);
    await this.page.locator(".statusbar-item", { hasText: `Ln ${line}, Col ${column}` }).waitFor();
  }

  /** Rests the mouse on the word that starts there, until the debugger shows this value. */
  async hoverShows(line: number, column: number, value: string): Promise<void> {
    await this.goTo(line, column);
    const cursor = this.page.locator(".editor-instance .cursors-layer .cursor");
    const shown = this.page.locator(".debug-hover-widget").getByText(value, { exact: true });
    await until(`a hover of ${value}`, async () => {
      const { x, y, height } = await until("the cursor", () => cursor.boundingBox());
      // The editor asks the debugger again only once the mouse has been on other text.
      await this.page.mouse.move(x - 24, y + height / 2);
      await this.page.mouse.move(x + 400, y + 200);
      await this.page.mouse.move(x + 12, y + height / 2);
      // The editor waits for the mouse to rest.
      await this.page.waitForTimeout(1000);
      return shown.isVisible();
    });
  }

  async typeInConsole(line: string): Promise<void> {
    await this.command("Debug Console: Focus on Debug Console View");
    await this.page.locator(".repl-input-wrapper .monaco-editor.focused").waitFor();
    // Typing would bring up suggestions, which Enter may accept.
    await this.page.keyboard.insertText(`${line} `);
    await this.page.keyboard.press("Enter");
  }

  /** Waits until the line that is marked as about to run has this text. */
  async currentLineIs(text: RegExp): Promise<void> {
    const mark = this.page.locator(".editor-instance .debug-top-stack-frame-line").first();
    await until(`the mark on ${text}`, async () => {
      const [marked, wanted] = [await mark.boundingBox(), await this.code(text).boundingBox()];
      return marked !== null && marked.y === wanted?.y;
    });
  }

  /** Waits until no debug session is left. */
  async isIdle(): Promise<void> {
    await this.page.locator('.activitybar a[aria-label="Run and Debug (Ctrl+Shift+D)"]').waitFor();
  }

  /** Picks an entry of the open quick pick. */
  async choose(text: string): Promise<void> {
    await this.page
      .locator(".quick-input-list .monaco-list-row", { hasText: text })
      .first()
      .click();
  }

  /** The rows of a view's tree, such as `.debug-variables`, that have this text. */
  row(view: string, text: string | RegExp): Locator {
    return this.page.locator(`${view} .monaco-list-row`, { hasText: text }).first();
  }

  /** Opens a row of a tree. Rows move as children arrive, so a click can miss. */
  async expand(row: Locator): Promise<void> {
    await until("the row to open", async () => {
      if ((await row.getAttribute("aria-expanded")) === "true") {
        return true;
      }
      await row.locator(".monaco-tl-twistie").click();
      await this.page.waitForTimeout(500);
      return false;
    });
  }

  /** The line of code that has this text. */
  code(text: RegExp): Locator {
    return this.page.locator(".editor-instance .view-line", { hasText: text });
  }

  async clickGutter(line: number): Promise<void> {
    const number = this.page.locator(".editor-instance .line-numbers", {
      hasText: new RegExp(`^${line}$`),
    });
    const { x, y, height } = await until("the gutter", () => number.boundingBox());
    // The faint dot appears once the editor knows that this language takes breakpoints.
    await until("the gutter to offer a breakpoint", async () => {
      await this.page.mouse.move(x + 8, y + height / 2);
      await this.page.mouse.move(x - 8, y + height / 2);
      return this.page.locator(".codicon-debug-hint").isVisible();
    });
    const dots = this.page.locator(".glyph-margin-widgets .codicon-debug-breakpoint");
    const before = await dots.count();
    await this.page.mouse.click(x - 8, y + height / 2);
    await dots.nth(before).waitFor();
  }

  /** Waits until the innermost frame is this function, on this line. */
  async stoppedIn(name: string, line: number): Promise<void> {
    const top = this.page.locator('.debug-call-stack .monaco-list-row[data-index="0"]', {
      hasText: name,
    });
    await top.locator(".line-number", { hasText: new RegExp(`^${line}:`) }).waitFor();
  }

  /** Saves a picture in `out/screenshots`. */
  async screenshot(name: string): Promise<void> {
    await this.page.screenshot({ path: path.join(ROOT, "out/screenshots", `${name}.png`) });
  }

  private async drag(from: [number, number], to: [number, number]): Promise<void> {
    await this.page.mouse.move(...from);
    await this.page.mouse.down();
    await this.page.mouse.move(...to, { steps: 2 });
    await this.page.mouse.up();
  }

  private async startServer(): Promise<string> {
    const home = scratch();
    const data = path.join(home, "data");
    fs.mkdirSync(path.join(data, "User"), { recursive: true });
    fs.writeFileSync(path.join(data, "User/settings.json"), JSON.stringify(SETTINGS));
    // Extensions get the PATH of a login shell.
    fs.writeFileSync(path.join(home, ".profile"), 'PATH="$RESID_BIN:$PATH"\n');
    const codeServer = onPath("code-server");
    // It needs the Node.js that it came with.
    const folders = [path.dirname(codeServer), process.env.PATH];
    const env = {
      HOME: home,
      PATH: folders.join(path.delimiter),
      RESID_BIN: BIN,
      EXTENSIONS_GALLERY: "{}",
    };
    const common = ["--user-data-dir", data, ...OFFLINE_SERVER];
    execFileSync(codeServer, [...common, "--install-extension", path.join(ROOT, "resid.vsix")], {
      env,
      stdio: "pipe",
    });

    const options = ["--bind-addr", "127.0.0.1:0", "--auth", "none", "--disable-workspace-trust"];
    const server = spawn(codeServer, [...common, ...options], {
      env,
      detached: true,
      stdio: ["ignore", "pipe", "ignore"],
    });
    this.server = server;
    let log = "";
    server.stdout.on("data", (data: Buffer) => (log += data.toString()));
    return until("code-server to listen", () => /http:\/\/127\.0\.0\.1:\d+/.exec(log)?.[0]);
  }
}
