// `ptyctl mcp` under the official SDK's client, or by raw lines.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createInterface } from "node:readline";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

import { eventually } from "./support.js";

/** `server` has ptyctl's `args`, and perhaps its `cwd`. It ends with the test, or by `close`. */
export async function connectMcp(t, server) {
  const client = new Client({ name: "test", version: "1" });
  const transport = new StdioClientTransport({ command: "ptyctl", ...server });
  await client.connect(transport);
  const { pid } = transport;
  async function close() {
    await client.close();
    await eventually(() => !existsSync(`/proc/${pid}`));
  }
  t.after(close);

  async function call(name, parameters, { _meta, signal } = {}) {
    const result = await client.callTool({ name, arguments: parameters, _meta }, undefined, {
      signal,
    });
    if (result.isError) throw new Error(result.content[0].text);
    const value = JSON.parse(result.content[0].text);
    assert.deepEqual(result.structuredContent, name === "list" ? { sessions: value } : value);
    return value;
  }
  return { client, call, pid, close };
}

/** Returns a function that sends a line and resolves to the next answer. */
export function connectRaw(t, ...options) {
  const server = spawn("ptyctl", ["mcp", ...options], { stdio: ["pipe", "pipe", "inherit"] });
  t.after(() => {
    server.stdin.end();
    return once(server, "exit");
  });
  const answers = createInterface({ input: server.stdout })[Symbol.asyncIterator]();
  return async (line) => {
    server.stdin.write(`${line}\n`);
    return JSON.parse((await answers.next()).value);
  };
}

export const request = (method, params) =>
  JSON.stringify({ jsonrpc: "2.0", id: "a", method, params });
