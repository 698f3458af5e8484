// `ptyctl mcp` under each client of the official SDK, on the oldest and newest revision it has.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { test } from "node:test";

import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as Client1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as Transport1 } from "@modelcontextprotocol/sdk/client/stdio.js";

import { connectMcp, connectRaw, request } from "./mcp-host.js";
import { ECHO_ONE_LINE, eventually, exists, shell, temporaryDirectory, textOf } from "./support.js";

const INFO = { name: "test", version: "1" };
const SERVER = { command: "ptyctl", args: ["mcp"] };
const REVISION = "io.modelcontextprotocol/protocolVersion";
const CAPABILITIES = "io.modelcontextprotocol/clientCapabilities";
const STATELESS = { [REVISION]: "2026-07-28", [CAPABILITIES]: {} };

async function connect2(options) {
  const client = new Client(INFO, options);
  await client.connect(new StdioClientTransport(SERVER));
  const revision = client.getNegotiatedProtocolVersion();
  return { client, revision, callTool: (call, more) => client.callTool(call, more) };
}

// This one always asks for its newest revision, so the request is changed on its way.
async function connect1(protocolVersion) {
  const [client, transport] = [new Client1(INFO), new Transport1(SERVER)];
  const send = transport.send.bind(transport);
  transport.send = (message) => {
    if (message.method === "initialize") Object.assign(message.params, { protocolVersion });
    return send(message);
  };
  let revision;
  transport.setProtocolVersion = (agreed) => (revision = agreed);
  await client.connect(transport);
  return { client, revision, callTool: (call, more) => client.callTool(call, undefined, more) };
}

for (const [version, expected, connect] of [
  [1, "2024-11-05", () => connect1("2024-11-05")],
  [1, "2025-11-25", () => connect1("2025-11-25")],
  [2, "2024-11-05", () => connect2({ supportedProtocolVersions: ["2024-11-05"] })],
  [2, "2026-07-28", () => connect2({ versionNegotiation: { mode: "auto" } })],
]) {
  test(`version ${version} of the SDK on ${expected}: calls, progress and errors`, async (t) => {
    const { client, revision, callTool } = await connect();
    t.after(() => client.close());
    const errors = [];
    client.onerror = (error) => errors.push(error);
    const call = async (name, parameters, options) =>
      (await callTool({ name, arguments: parameters }, options)).structuredContent;
    assert.deepEqual([revision, client.getServerVersion().name], [expected, "pty"]);
    assert.equal((await client.listTools()).tools.length, 5);

    const { id } = await call("spawn", shell(`echo started; ${ECHO_ONE_LINE}`));
    const reports = [];
    const onprogress = (report) => reports.push(report);
    const waiting = call("read", { id, wait: { exit: true } }, { onprogress });
    await eventually(() => reports.some(({ message }) => message === "started"));
    assert.ok(reports[0].progress >= 1);
    await call("write", { id, data: "hello\n" });
    assert.deepEqual(textOf(await waiting), ["started", "hello", "got:hello"]);

    assert.equal((await callTool({ name: "read", arguments: {} })).isError, true);
    await assert.rejects(call("format", {}), { code: -32602 });
    assert.deepEqual(errors, []);
    await client.close();
    await eventually(async () => !(await exists(id)));
  });
}

test("progress follows a shell's command, and stops with its call", async (t) => {
  const { client } = await connectMcp(t, { args: ["mcp", "--compact"] });
  // The SDK reports progress for a call that is over as an error.
  const errors = [];
  client.onerror = (error) => errors.push(error);
  const flag = `${temporaryDirectory()}/flag`;
  const command = `printf '50%%\\r99%%\\n\\n'; until [ -e ${flag} ]; do sleep 0.1; done`;
  const reports = [];
  const onprogress = (report) => reports.push(report);
  const run = (line) =>
    client.callTool({ name: "shell", arguments: { command: line } }, undefined, { onprogress });
  await run("true");
  reports.length = 0;

  const running = run(command);
  await eventually(() => reports.length >= 2 && reports.at(-1).message === "99%");
  assert.ok(reports.at(-1).progress > reports.at(-2).progress);
  writeFileSync(flag, "");
  assert.match((await running).content[0].text, /^\[exit 0\]\n99%/);
  assert.deepEqual(errors, []);
});

test("each request is served in the revision that it names", async (t) => {
  const ask = connectRaw(t);
  const list = async (_meta) => (await ask(request("tools/list", { _meta }))).result;
  const { tools, _meta, ...rest } = await list(STATELESS);
  assert.deepEqual(rest, { resultType: "complete", ttlMs: 0, cacheScope: "private" });
  assert.equal(_meta["io.modelcontextprotocol/serverInfo"].name, "pty");
  assert.deepEqual(await list({}), { tools });

  const { supportedVersions } = (await ask(request("server/discover", { _meta: STATELESS })))
    .result;
  const future = { ...STATELESS, [REVISION]: "2099-01-01" };
  for (const method of ["server/discover", "tools/call"]) {
    const { code, data } = (await ask(request(method, { name: "list", _meta: future }))).error;
    const expected = { supported: supportedVersions, requested: "2099-01-01" };
    assert.deepEqual([code, data], [-32022, expected]);
  }
  for (const [method, meta, lacking] of [
    ["server/discover", undefined, REVISION],
    ["tools/list", { [REVISION]: 7 }, REVISION],
    ["tools/list", { [REVISION]: "2026-07-28" }, CAPABILITIES],
  ]) {
    const { code, message } = (await ask(request(method, { _meta: meta }))).error;
    assert.deepEqual([code, message.includes(lacking)], [-32602, true], message);
  }
});

test("a subscription is accepted, with nothing to hear of", async (t) => {
  const { client } = await connect2({ versionNegotiation: { mode: { pin: "2026-07-28" } } });
  t.after(() => client.close());
  const subscription = await client.listen({ toolsListChanged: true });
  assert.deepEqual(subscription.honoredFilter, {});
  await subscription.close();
});

test("releasing a chat's lease ends its calls, and leaves what is to be kept", async (t) => {
  const ask = connectRaw(t, "--keep", "--owner", "shop");
  const inChat = (lease, name, parameters) => {
    const _meta = { ...STATELESS, threadId: lease, "codex/connectionLease": lease };
    return ask(request("tools/call", { name, arguments: parameters, _meta }));
  };
  const release = (leaseId) => ask(request("codex/connection/release", { leaseId }));
  const { id } = (await inChat("one", "spawn", shell("read v"))).result.structuredContent;
  const waiting = inChat("one", "read", { id, wait: { exit: true } });
  const released = release("one");
  assert.equal((await waiting).result.isError, true);
  assert.deepEqual((await released).result, {});

  assert.deepEqual((await release("one")).result, {});
  assert.equal((await release("")).error.code, -32602);
  const { result } = await inChat("two", "kill", { id, cleanup: true });
  assert.equal(result.structuredContent.result, "stopped");
});
