// Several chats of the real Codex, which shares one `ptyctl mcp` among them.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { test } from "node:test";

import { CODEX, Home } from "./hosts.js";
import { ScriptedModel } from "./model.js";
import { Project, allSandboxes } from "./project.js";
import { allSessions, eventually, exists, idIn, ptyctl, shell } from "./support.js";

/**
 * `codex app-server`, which is behind its terminal interface and its apps.
 * @param {import("node:test").TestContext} t
 * @param {string[]} options More for `ptyctl mcp`.
 */
async function startCodex(t, options) {
  const [home, model] = [new Home(), new ScriptedModel()];
  await model.start();
  t.after(() => model.stop());
  await CODEX.setUp(home, model.url);
  const path = `${home.directory}/.codex/config.toml`;
  const args = ["mcp", ...options].map((word) => `"${word}"`).join(", ");
  writeFileSync(path, readFileSync(path, "utf8").replace('"mcp"', args));

  const server = home.start(t, "codex app-server", home.directory);
  const messages = [];
  createInterface(server.stdout).on("line", (line) => messages.push(JSON.parse(line)));
  let requests = 0;
  async function request(method, params) {
    const id = ++requests;
    server.stdin.write(`${JSON.stringify({ id, method, params })}\n`);
    const answer = await eventually(() => messages.find((x) => x.id === id && !x.method));
    return answer.result ?? assert.fail(JSON.stringify(answer));
  }
  await request("initialize", { clientInfo: { name: "test", version: "1" } });

  /** @param {string} cwd */
  async function open(cwd) {
    const threadId = (await request("thread/start", { cwd })).thread.id;
    // A turn for each call, so that the model serves one chat at a time.
    async function call(tool, parameters) {
      const input = [{ type: "text", text: "Go." }];
      const { turn } = await request("turn/start", { threadId, input });
      const result = await model.call(`mcp__pty.${tool}`, parameters);
      await model.finish();
      const isEnd = ({ method, params }) =>
        method === "turn/completed" && params.turn.id === turn.id;
      await eventually(() => messages.some(isEnd));
      return result;
    }
    return { id: threadId, call, close: () => request("thread/archive", { threadId }) };
  }
  return { home, server, open };
}

test("chats that share a server have their own sessions, limits, notices and sandboxes", async (t) => {
  const { home, server, open } = await startCodex(t, ["--profile", "agent", "--max-sessions", "2"]);
  const project = new Project(t);
  const [first, second] = [await open(project.directory), await open(project.directory)];
  const waiting = shell("echo mine >/tmp/note; read v", { wait: { input: true } });

  const kept = idIn(await first.call("spawn", waiting));
  const ending = idIn(await first.call("spawn", { ...waiting, notifyOnExit: true }));
  assert.match(await first.call("spawn", waiting), /limit reached/);
  const other = await second.call(
    "spawn",
    shell("cat /tmp/note; read v", { wait: { input: true } }),
  );
  assert.match(other, /No such file/);
  assert.equal(home.servers().length, 1);
  const chatOf = ({ owner }) => owner.replace(/^mcp-[0-9a-f]{16}-/, "");
  assert.deepEqual((await allSessions()).map(chatOf), [first.id, first.id, second.id]);
  assert.deepEqual((await allSandboxes()).map(chatOf), [first.id, second.id]);
  assert.match(await second.call("kill", { id: kept }), /not found|no session/i);

  await ptyctl("stop", ending);
  assert.doesNotMatch(await second.call("read", { id: idIn(other) }), new RegExp(ending));
  await eventually(async () => (await first.call("read", { id: kept })).includes(ending));

  await first.close();
  await eventually(async () => (await allSandboxes()).length === 1 && !(await exists(kept)));
  assert.deepEqual((await allSessions()).map(chatOf), [second.id]);
  const goesOn = { id: idIn(other), data: "still here\n", wait: { exit: true } };
  assert.match(await second.call("write", goesOn), /\[exit 0\]/);

  // Each chat's shell has the same name.
  const neighbour = await open(project.directory);
  await second.call("shell", { command: "name=second" });
  assert.match(await neighbour.call("shell", { command: 'echo "<$name>"' }), /\]\n<>/);
  assert.match(await second.call("shell", { command: 'echo "<$name>"' }), /\]\n<second>/);

  // A server's directory is its chats' project, so it must not serve a chat elsewhere.
  const elsewhere = new Project(t);
  const third = await open(elsewhere.directory);
  const where = await third.call(
    "spawn",
    shell("touch made && echo in $PWD", { wait: { exit: true } }),
  );
  assert.ok(where.includes(`in ${elsewhere.directory}`), where);

  server.stdin.end();
  assert.equal(await server.ended, 0);
  await eventually(async () => (await allSessions()).length + (await allSandboxes()).length === 0);
});
