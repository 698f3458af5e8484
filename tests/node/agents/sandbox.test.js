// The tools under a profile with a sandbox: from outside it, and from inside.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { test } from "node:test";

import { connectMcp } from "./mcp-host.js";
import { Project, allSandboxes } from "./project.js";
import { PLUGIN_DIR, assertFields, eventually, ptyctl, shell, textOf } from "./support.js";

const { helperTransport } = await import(`${PLUGIN_DIR}/transport.js`);

const toEnd = (script, more) => shell(script, { wait: { exit: true }, ...more });
const asOwner = (owner) => ({ _meta: { "ai.opencode/sessionID": owner } });
const owners = async () => (await allSandboxes()).map(({ owner }) => owner);

const serve = (t, project, ...options) =>
  connectMcp(t, { args: ["mcp", ...options], cwd: project.path("src") });

async function spawnDescription(client) {
  return (await client.listTools()).tools.find(({ name }) => name === "spawn").description;
}

test("without a sandbox, nothing speaks of one", async (t) => {
  const { client, call } = await serve(t, new Project(t));
  assert.equal(client.getInstructions(), undefined);
  const missing = await call("spawn", { command: "nothing", description: "" }).catch(String);
  const texts = [await client.listTools(), await call("spawn", toEnd("true")), missing];
  assert.doesNotMatch(JSON.stringify(texts), /sandbox/i);
  assert.deepEqual(await allSandboxes(), []);
});

test("each owner's sessions share one sandbox, which goes with the server", async (t) => {
  const { call, close } = await serve(t, new Project(t), "--profile", "agent");
  await call("spawn", toEnd("echo shared >/tmp/note"), asOwner("anna"));
  const read = (owner) => call("spawn", toEnd("cat /tmp/note"), asOwner(owner));
  assert.deepEqual(textOf(await read("anna")), ["shared"]);
  assert.equal((await read("ben")).exitCode, 1);
  assert.deepEqual(await owners(), ["anna", "ben"]);
  await close();
  await eventually(async () => (await owners()).length === 0);
});

test("the sandbox goes with a server that is killed", async (t) => {
  const { call, pid } = await serve(t, new Project(t), "--profile", "agent");
  await call("spawn", toEnd("true"));
  assert.equal((await allSandboxes()).length, 1);
  process.kill(pid, "SIGKILL");
  await eventually(async () => (await allSandboxes()).length === 0);
});

test("workdir does not choose what is writable, even in the first spawn", async (t) => {
  const [project, other] = [new Project(t), new Project(t)];
  const { call } = await serve(t, project, "--profile", "agent");
  await assert.rejects(call("spawn", toEnd("touch planted", { workdir: other.directory })));
  assert.ok(!existsSync(other.path("planted")));
  const top = await call("spawn", toEnd("touch made", { workdir: project.directory }));
  assert.equal(top.result, "success");
  assert.ok(existsSync(project.path("made")));
});

test("the agent is told where it is", async (t) => {
  const project = new Project(t);
  const { client, call } = await serve(t, project, "--profile", "agent");
  assert.match(client.getInstructions(), /Writable: the project.*home is hidden/);
  assert.ok((await spawnDescription(client)).endsWith(client.getInstructions()));

  const view = new RegExp(`Writable: [^ ]*.*${project.directory}.*\\.git/hooks.*Hidden.*/home`);
  assert.match((await call("spawn", toEnd("true"))).sandbox, view);
  assert.equal((await call("spawn", toEnd("true"))).sandbox, undefined);
  await assert.rejects(call("spawn", { command: "nothing", description: "" }), view);
  await assert.rejects(call("spawn", toEnd("true", { workdir: `${homedir()}/.ssh` })), view);
});

test("under the profile sandbox, commands share one only if it is named", async (t) => {
  const project = new Project(t);
  for (const [options, words, exitCode] of [
    [[], /sandbox of its own/, 1],
    [["--sandbox", "shop"], /one sandbox/, 0],
  ]) {
    const { client, call } = await serve(t, project, "--profile", "sandbox", ...options);
    assert.match(client.getInstructions(), words);
    await call("spawn", toEnd("touch /tmp/note"));
    assertFields(await call("spawn", toEnd("test -e /tmp/note")), { exitCode });
  }
});

test("a sandbox outlasts the server if the next one can find it", async (t) => {
  const project = new Project(t);
  for (const way of [["--keep"], ["--sandbox", "shop"]]) {
    const options = ["--profile", "agent", "--owner", `anna${way[0]}`, ...way];
    const first = await serve(t, project, ...options);
    await first.call("spawn", toEnd("touch /tmp/note"));
    await first.close();
    const { call } = await serve(t, project, ...options);
    assertFields(await call("spawn", toEnd("rm /tmp/note")), { exitCode: 0 });
  }
});

test("a result says when the sandbox ended", async (t) => {
  const { call } = await serve(t, new Project(t), "--profile", "agent");
  const { id } = await call("spawn", shell("read v"));
  await ptyctl("sandbox", "rm", (await allSandboxes())[0].id);
  assert.match((await call("read", { id, wait: { exit: true } })).note, /Its sandbox ended/);
  assert.match((await call("spawn", toEnd("true"))).sandbox, /Writable/);
});

test("the plugin's sandbox is its project's, and goes with its owner", async (t) => {
  const project = new Project(t);
  const connection = await helperTransport.connect({ profile: "agent" }, () => {});
  t.after(() => connection.close());
  for (const owner of ["anna", "ben"]) {
    const place = { directory: project.path("src"), worktree: project.directory };
    const caller = { owner, project: place, approve: async () => {} };
    await connection.call("spawn", toEnd(`touch ../${owner}`), caller);
    assert.ok(existsSync(project.path(owner)));
  }
  await connection.deleteOwner("anna");
  assert.deepEqual(await owners(), ["ben"]);
});

const WAYS = {
  outside: ["mcp", "--profile", "agent"],
  // As a host would start it: without the variable that names the socket.
  inside: "run --profile agent -- env -u PTYD_SOCKET ptyctl --user mcp".split(" "),
};

for (const [side, args] of Object.entries(WAYS)) {
  test(`from ${side}, a result says once which host was refused, and how to ask`, async (t) => {
    const { call } = await connectMcp(t, { args, cwd: new Project(t).directory });
    const { id } = await call("spawn", shell("curl -sS http://other.test/"));
    const asking = await eventually(async () => {
      const result = await call("read", { id });
      return result.waitingHosts && result;
    });
    assert.deepEqual(asking.waitingHosts, ["other.test:80"]);
    const [, sandbox, host] = /`ptyctl sandbox allow (\S+) (\S+)`/.exec(asking.note);
    await ptyctl("sandbox", "deny", sandbox, host);

    const refused = await call("read", { id, wait: { exit: true } });
    assertFields(refused, { refusedHosts: ["other.test:80"], waitingHosts: undefined });
    assert.match(refused.note, /refused other\.test:80.*ptyctl sandbox allow/);
    assert.equal((await call("read", { id })).refusedHosts, undefined);
  });
}
