// The adapter under Microsoft's test client, with shorthands for what many tests do.
//
// When a test ends, all that the adapter wrote is checked: whole frames only, numbered from 1, each
// valid under the protocol's types. The adapter must then exit by itself, and leave no program.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import type { TestContext } from "node:test";
import { DebugClient } from "@vscode/debugadapter-testsupport";
import type { DebugProtocol as Dap } from "@vscode/debugprotocol";
import { type Message, validate } from "./schema";
import { PATIENCE, type Program, ended, tool, until } from "./tools";

export const THREAD = { threadId: 1 };

export function frame(body: string | Buffer): Buffer {
  const header = `Content-Length: ${Buffer.byteLength(body)}\r\n\r\n`;
  return Buffer.concat([Buffer.from(header), Buffer.from(body)]);
}

export class Adapter extends DebugClient {
  readonly process = spawn(tool("resid-debug"), ["--dap"]);
  readonly messages: Message[] = [];
  readonly closed = once(this.process, "close");
  private unread = Buffer.alloc(0);
  private stderr = "";
  private readonly taken = new Set<Message>();

  constructor(test: TestContext) {
    super(tool("resid-debug"), "--dap", "resid");
    this.defaultTimeout = PATIENCE;
    this.process.stdout.on("data", (data: Buffer) => this.record(data));
    this.process.stderr.on("data", (data: Buffer) => (this.stderr += data.toString()));
    this.connect(this.process.stdout, this.process.stdin);
    test.after(() => this.finish());
  }

  /** Fails at once if the adapter dies, where the test client would wait for ever. */
  override send<Answer = Dap.Response>(command: string, args?: unknown): Promise<Answer> {
    const death = this.closed.then(() => assert.fail(`no response to ${command}\n${this.stderr}`));
    return Promise.race([super.send(command, args) as Promise<Answer>, death]);
  }

  static async initialized(test: TestContext, client: object = {}): Promise<Adapter> {
    const adapter = new Adapter(test);
    await adapter.initializeRequest({ adapterID: "resid", ...client });
    return adapter;
  }

  /** Launches a debug build, and runs it to a marked line. That breakpoint is then removed. */
  static async stoppedAt(
    test: TestContext,
    program: Program,
    marker: string,
    launch: object = {},
  ): Promise<Adapter> {
    const adapter = await Adapter.initialized(test);
    await adapter.send("launch", { program: program.binary, ...launch });
    await adapter.breakAt(program, marker);
    await adapter.configurationDoneRequest();
    await adapter.stopped();
    await adapter.breakAt(program);
    return adapter;
  }

  /** Sends a message past the test client. */
  write(message: unknown): void {
    this.process.stdin.write(frame(JSON.stringify(message)));
  }

  async responseTo(seq: number): Promise<Dap.Response> {
    const responses = () => this.messages.filter((it) => it.type === "response");
    return until(`response ${seq}`, () => responses().find((it) => it.request_seq === seq));
  }

  /** Launches a program and lets it go. */
  async run(launch: object): Promise<void> {
    await this.send("launch", launch);
    await this.configurationDoneRequest();
  }

  /** Replaces the breakpoints of a file. A string is a marker. */
  async breakAt(
    program: Program,
    ...places: (string | Dap.SourceBreakpoint)[]
  ): Promise<Dap.Breakpoint[]> {
    const breakpoints = places.map((at) =>
      typeof at === "string" ? { line: program.line(at) } : at,
    );
    const response = await this.setBreakpointsRequest({
      source: { path: program.source },
      breakpoints,
    });
    return response.body.breakpoints;
  }

  /** The body of the oldest event of this name that has not been taken yet, once there is one. */
  async take<Event extends Dap.Event>(name: string): Promise<Event["body"]> {
    const event = await until(`the event ${name}`, () => {
      const found = this.events(name).find((event) => !this.taken.has(event));
      assert.ok(
        found ?? this.events("terminated").length === 0,
        `no ${name} before the end\n${this.output()}`,
      );
      return found;
    });
    this.taken.add(event);
    return (event as { body: unknown }).body;
  }

  events(name: string): Message[] {
    return this.messages.filter((it) => it.type === "event" && it.event === name);
  }

  /** The name of each message so far: an event's, or a response's command after `>`. */
  order(): string[] {
    return this.messages.map((it) => (it.type === "event" ? it.event : `>${it.command}`));
  }

  /** The text of the output events so far, of one category or of all. */
  output(category?: string): string {
    const bodies = this.events("output").map((event) => (event as Dap.OutputEvent).body);
    return bodies
      .map((it) => (it.category === (category ?? it.category) ? it.output : ""))
      .join("");
  }

  async exitCode(): Promise<number> {
    const { exitCode } = await this.take<Dap.ExitedEvent>("exited");
    await this.take("terminated");
    return exitCode;
  }

  async processId(): Promise<number> {
    return (
      (await this.take<Dap.ProcessEvent>("process")).systemProcessId ?? assert.fail("no process id")
    );
  }

  /** The next stop, with its innermost frame. */
  async stopped(): Promise<Dap.StoppedEvent["body"] & Dap.StackFrame> {
    const stop = await this.take<Dap.StoppedEvent>("stopped");
    assert.deepEqual([stop.threadId, stop.allThreadsStopped], [THREAD.threadId, true]);
    const [top] = await this.frames({ levels: 1 });
    return { ...stop, ...(top ?? assert.fail("no frame")) };
  }

  /** Sends a request that moves the program, and waits for the stop. */
  async move(command: string, options: object = {}): ReturnType<Adapter["stopped"]> {
    await this.send(command, { ...THREAD, ...options });
    return this.stopped();
  }

  async frames(page: Partial<Dap.StackTraceArguments> = {}): Promise<Dap.StackFrame[]> {
    return (await this.stackTraceRequest({ ...THREAD, ...page })).body.stackFrames;
  }

  async children(
    parent: { variablesReference: number } | undefined,
    page: object = {},
  ): Promise<Dap.Variable[]> {
    assert.ok(parent?.variablesReference, "it cannot be opened");
    return (await this.variablesRequest({ variablesReference: parent.variablesReference, ...page }))
      .body.variables;
  }

  /** The entries of a scope of the frame at this depth. */
  async scope(name: string, depth = 0): Promise<Dap.Variable[]> {
    const { scopes } = (await this.scopesRequest({ frameId: await this.frameId(depth) })).body;
    return this.children(scopes.find((scope) => scope.name === name));
  }

  async frameId(depth = 0): Promise<number> {
    const [found] = await this.frames({ startFrame: depth, levels: 1 });
    return found?.id ?? assert.fail(`no frame at depth ${depth}`);
  }

  /** The text of an expression or a console line in the innermost frame. */
  async evaluate(expression: string, context = "watch", more: object = {}): Promise<string> {
    const request = { expression, context, frameId: await this.frameId(), ...more };
    return (await this.evaluateRequest(request)).body.result;
  }

  private record(data: Buffer): void {
    this.unread = Buffer.concat([this.unread, data]);
    for (;;) {
      const header = /^Content-Length: (\d+)\r\n\r\n/.exec(this.unread.toString("latin1", 0, 40));
      const end = header && header[0].length + Number(header[1]);
      if (!header || !end || this.unread.length < end) {
        return;
      }
      this.messages.push(
        JSON.parse(this.unread.toString("utf8", header[0].length, end)) as Message,
      );
      this.unread = this.unread.subarray(end);
    }
  }

  private async finish(): Promise<void> {
    this.process.stdin.end();
    const hung = setTimeout(() => this.process.kill("SIGABRT"), PATIENCE);
    const [code, signal] = (await this.closed) as [number | null, string | null];
    clearTimeout(hung);
    assert.equal(this.stderr, "");
    assert.ok(
      code === 0 || (this.process.killed && signal === "SIGKILL"),
      `ended with ${code ?? signal}`,
    );
    assert.equal(this.unread.toString(), "", "standard output holds more than frames");
    this.messages.forEach((message, index) => {
      assert.equal(message.seq, index + 1);
      validate(message);
    });
    for (const event of this.events("process")) {
      const { startMethod, systemProcessId } = (event as Dap.ProcessEvent).body;
      if (startMethod === "launch" && systemProcessId !== undefined) {
        await ended(systemProcessId);
      }
    }
  }
}

export function named(variables: Dap.Variable[], name: string): Dap.Variable {
  const found = variables.find((variable) => variable.name === name);
  return found ?? assert.fail(`no ${name} among ${JSON.stringify(valuesOf(variables))}`);
}

export function valuesOf(variables: Dap.Variable[]): Record<string, string> {
  return Object.fromEntries(variables.map(({ name, value }) => [name, value]));
}
