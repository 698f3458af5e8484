// `ptyctl mcp` under the official SDK's client.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";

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
