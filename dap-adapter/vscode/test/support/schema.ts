// Checks messages against the types that `@vscode/debugprotocol` publishes.
//
// A field that the protocol does not name is an error too, which catches misspelt optional ones.

import assert from "node:assert/strict";
import type { DebugProtocol } from "@vscode/debugprotocol";
import Ajv from "ajv";
import { createGenerator } from "ts-json-schema-generator";

export type Message =
  | (DebugProtocol.Request & { type: "request" })
  | (DebugProtocol.Response & { type: "response" })
  | (DebugProtocol.Event & { type: "event" });

const schema = createGenerator({
  path: require.resolve("@vscode/debugprotocol").replace(/\.js$/, ".d.ts"),
  skipTypeCheck: true,
  jsDoc: "none",
}).createSchema("*");
const ajv = new Ajv({ strict: false }).addSchema(schema, "dap");

export function validate(message: Message): void {
  const name = typeOf(message);
  const check = ajv.getSchema(`dap#/definitions/DebugProtocol.${name}`);
  assert.ok(check, `the protocol has no ${name}`);
  assert.ok(
    check(message),
    `bad ${name}: ${ajv.errorsText(check.errors)}\n${JSON.stringify(message)}`,
  );
}

function typeOf(message: Message): string {
  const capitalised = (name: string) => name.charAt(0).toUpperCase() + name.slice(1);
  switch (message.type) {
    case "event":
      return `${capitalised(message.event)}Event`;
    case "request":
      return `${capitalised(message.command)}Request`;
    case "response":
      if (!message.success) {
        return "ErrorResponse";
      }
      return message.command.startsWith("resid/")
        ? "Response"
        : `${capitalised(message.command)}Response`;
  }
}
