// `ptyctl mcp`, driven by the official SDK's client and by raw lines.
import assert from "node:assert/strict";
import { test } from "node:test";

import { connectMcp, connectRaw, request } from "./mcp-host.js";
import {
  ECHO_ONE_LINE,
  allSessions,
  assertFields,
  eventually,
  exists,
  ptyctl,
  run,
  shell,
  textOf,
} from "./support.js";

const connect = (t, ...args) => connectMcp(t, { args: ["mcp", ...args] });

test("it offers exactly the five tools, and runs an interactive command", async (t) => {
  const { client, call } = await connect(t);
  assert.equal(client.getServerVersion().name, "pty");
  const { tools } = await client.listTools();
  assert.deepEqual(
    tools.map(({ name, inputSchema }) => [name, inputSchema.required]),
    [
      ["spawn", ["command", "description"]],
      ["write", ["id", "data"]],
      ["read", ["id"]],
      ["list", undefined],
      ["kill", ["id"]],
    ],
  );
  const { id } = await call("spawn", shell(ECHO_ONE_LINE));
  const answer = await call("write", { id, data: "hello\n", wait: { exit: true } });
  assert.deepEqual([textOf(answer), answer.exitCode], [["hello", "got:hello"], 0]);
  assertFields((await call("list"))[0], { id, description: "a test", command: "sh" });
  assertFields(await call("kill", { id, cleanup: true }), { result: "success", removed: true });
  assert.deepEqual(await call("list"), []);
});

test("long waits block no other call", async (t) => {
  const { call } = await connect(t);
  const { id } = await call("spawn", shell(ECHO_ONE_LINE));
  const wait = { id, since: 0, pattern: "got", wait: { for: "got:x" } };
  const waits = Array.from({ length: 20 }, () => call("read", wait));
  assert.equal((await call("list"))[0].state, "running");
  await call("write", { id, data: "x\n" });
  for (const result of await Promise.all(waits)) assert.deepEqual(textOf(result), ["got:x"]);
});

test("calls past the limit are refused, and a cancel ends a wait but no session", async (t) => {
  const { call } = await connect(t);
  const { id } = await call("spawn", shell("read v"));
  const users = Array.from({ length: 64 }, () => new AbortController());
  const wait = { id, wait: { exit: true, timeoutMs: 55_000 } };
  const waits = users.map(({ signal }) => call("read", wait, { signal }).catch(() => {}));
  await assert.rejects(call("list"), /limit of 64 calls at once/);
  for (const user of users) user.abort();
  await Promise.all(waits);
  const [session] = await eventually(() => call("list").catch(() => false));
  assert.equal(session.state, "running");
});

test("an exit notice comes once, with a later result", async (t) => {
  const { call } = await connect(t);
  const { id } = await call("spawn", shell("read v", { notifyOnExit: true }));
  const { notices } = await call("kill", { id });
  assert.equal(notices.length, 1);
  assertFields(notices[0], { type: "pty.exit", id, result: "stopped" });
  assert.equal((await call("read", { id })).notices, undefined);
});

test("the owner is the host's session, else --owner, else the process", async (t) => {
  const [named, first, second] = [
    await connect(t, "--owner", "me"),
    await connect(t),
    await connect(t),
  ];
  const _meta = { "ai.opencode/sessionID": "ses_one" };
  await named.call("spawn", shell("read v"), { _meta });
  await named.call("spawn", shell("read v"));
  await first.call("spawn", shell("read v"));
  const owners = (await allSessions()).map((session) => session.owner);
  assert.match(owners.join(" "), /^ses_one me mcp-[0-9a-f]{16}$/);
  assert.equal((await named.call("list")).length, 1);
  assert.deepEqual(await second.call("list"), []);
  const everyone = { _meta: { "ai.opencode/sessionID": "" } };
  await assert.rejects(second.call("list", {}, everyone), { code: -32602 });
});

test("its sessions go when its input ends, even during a wait", async (t) => {
  const { client, call } = await connect(t);
  const { id } = await call("spawn", shell("read v"));
  const waiting = call("read", { id, wait: { exit: true } }).catch(() => {});
  await client.close();
  await waiting;
  await eventually(async () => !(await exists(id)));
});

for (const signal of ["SIGTERM", "SIGKILL"]) {
  test(`its sessions go when it gets ${signal}`, async (t) => {
    const { call, pid } = await connect(t);
    const { id } = await call("spawn", shell("read v"));
    process.kill(pid, signal);
    await eventually(async () => !(await exists(id)));
  });
}

test("with --keep and an owner, the next server finds the sessions and counts them", async (t) => {
  const options = ["--keep", "--owner", "shop", "--max-sessions-per-owner", "1"];
  const first = await connect(t, ...options);
  const { id } = await first.call("spawn", shell(ECHO_ONE_LINE));
  t.after(() => ptyctl("rm", id));
  await first.client.close();

  const { call } = await connect(t, ...options);
  assertFields((await call("list"))[0], { id, state: "running", description: "a test" });
  await assert.rejects(call("spawn", shell("true")), /PTY session limit reached/);
  const answer = await call("write", { id, data: "again\n", wait: { exit: true } });
  assert.equal(textOf(answer).at(-1), "got:again");
});

test("with -H, commands run as the remote user, in that user's home", async (t) => {
  const { client, call } = await connect(t, "-H", "bob@localhost");
  const script = 'echo "$(id -un) $HOME $PWD"; read v; echo "got:$v"; read v';
  const started = await call("spawn", shell(script, { wait: { input: true } }));
  assert.deepEqual(textOf(started), ["bob /home/bob /home/bob"]);
  const waiting = call("read", { id: started.id, wait: { for: "got:far" } });
  await call("write", { id: started.id, data: "far\n" });
  assert.equal((await waiting).reason, "pattern");
  await client.close();
  await eventually(
    async () => (await run("ssh", ["bob@localhost", "ptyctl --json list"])) === "[]\n",
  );
});

test("it refuses to start without a supervisor, or with --keep alone", async () => {
  await assert.rejects(ptyctl("--socket", "/missing.sock", "mcp"), { code: 125, stderr: /ENOENT/ });
  await assert.rejects(ptyctl("mcp", "--keep"), { code: 125, stderr: /--keep needs --owner/ });
});

test("it agrees on a version of the protocol", async (t) => {
  const ask = connectRaw(t);
  const agreed = async (protocolVersion) =>
    (await ask(request("initialize", { protocolVersion }))).result.protocolVersion;
  for (const version of ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"]) {
    assert.equal(await agreed(version), version);
  }
  assert.equal(await agreed("1999-01-01"), "2025-11-25");
});

test("a bad message gets its error, and the next one its answer", async (t) => {
  const ask = connectRaw(t);
  const deep = "[".repeat(200_000) + "]".repeat(200_000);
  const wide = Object.fromEntries(Array.from({ length: 50_000 }, (_, i) => [`k${i}`, 0]));
  for (const [line, id, code] of [
    ["{nonsense", null, -32700],
    ["42", null, -32600],
    [deep, null, -32600],
    [`{"id":${deep},"method":"ping"}`, null, -32600],
    [
      `{"params":{"arguments":{"id":${deep}},"name":"read"},"method":"tools/call","id":1}`,
      1,
      -32600,
    ],
    [request("ping", wide), "a", -32600],
    [JSON.stringify({ ...wide, id: "last", method: "ping" }), "last", -32600],
    [request("ping", Array(20_000).fill({ a: 1 })), "a", -32600],
    [request("ping", { pad: "x".repeat(5_000_000) }), null, -32600],
    [request("resources/list"), "a", -32601],
    [request("ptyd/deleteOwner", { owner: "x" }), "a", -32601],
    [request("tools/call", { name: "format" }), "a", -32602],
    [request("tools/call", 7), "a", -32602],
  ]) {
    const answer = await ask(line);
    assert.deepEqual([answer.id, answer.error.code], [id, code], line.slice(0, 80));
  }
  const lateCancel = '{"method":"notifications/cancelled","params":{"requestId":1}}';
  assert.deepEqual((await ask(`${lateCancel}\r\n\r\n${request("ping")}\r`)).result, {});
});
