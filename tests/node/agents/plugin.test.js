// The plugin's life: its options and modes, and what becomes of it when other parts end.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { test } from "node:test";

import { PluginHost, plugin } from "./plugin-host.js";
import {
  allSessions,
  assertFields,
  eventually,
  exists,
  ptyctl,
  run,
  shell,
  temporaryDirectory,
  textOf,
} from "./support.js";

const waiting = (more) => shell("read v", more);

async function assertWorks(host) {
  const { id } = await host.agent().spawn(shell("read v; exit $v", { notifyOnExit: true }));
  assert.deepEqual(await allSessions(), [], "the system's daemon is not involved");
  await host.agent().write({ id, data: "3\n" });
  assertFields(await host.noticeOf(id), { result: "exit-code", exitCode: 3 });
  await host.unload();
}

test("it can use the user's own daemon", async (t) => {
  const env = { ...process.env, XDG_RUNTIME_DIR: `/run/user/${process.getuid()}` };
  await run("sh", ["-ec", "systemctl --user daemon-reload; systemctl --user start ptyd.socket"], {
    env,
  });
  await assertWorks(await PluginHost.start(t, { user: true }));
});

test("it can use a daemon in direct mode", async (t) => {
  const socketPath = `${temporaryDirectory()}/ptyd.sock`;
  const daemon = spawn("ptyd", ["--direct", "--socket", socketPath], { stdio: "ignore" });
  t.after(() => daemon.kill());
  await eventually(() => existsSync(socketPath));
  await assertWorks(await PluginHost.start(t, { socketPath }));
});

test("a wrong option rejects activation", async () => {
  const load = (options) => new PluginHost().load(options);
  await assert.rejects(load({ socketpath: "/x" }), /unknown option socketpath/);
  await assert.rejects(load({ user: "no" }), /user must be of type boolean/);
  await assert.rejects(load({ maxSessions: 0 }), /max-sessions.*at least 1/);
});

test("the profile option confines commands", async (t) => {
  const pty = (await PluginHost.start(t, { profile: "sandbox" })).agent();
  const script = "touch here && echo here; test -e /run/ptyd/ptyd.sock || echo hidden";
  const result = await pty.spawn(shell(script, { wait: { exit: true } }));
  assert.deepEqual(textOf(result), ["here", "hidden"]);
});

test("each exit gives one notice, however the daemon restarts around it", async (t) => {
  const host = await PluginHost.start(t);
  const start = () => host.agent().spawn(waiting({ notifyOnExit: true }));
  const [before, during, after, last] = [
    await start(),
    await start(),
    await start(),
    await start(),
  ];
  await host.agent().write({ id: before.id, data: "\n" });
  await host.noticeOf(before.id);

  await run("systemctl", ["kill", "--kill-whom=main", "--signal=STOP", "ptyd.service"]);
  process.kill(during.pid, "SIGHUP");
  await eventually(() => !existsSync(`/proc/${during.pid}`));
  await run("systemctl", ["kill", "--kill-whom=main", "--signal=KILL", "ptyd.service"]);
  assertFields(await host.noticeOf(during.id), { result: "signal", exitSignal: "SIGHUP" });

  const waited = host.agent().read({ id: after.id, wait: { exit: true } });
  await run("systemctl", ["restart", "ptyd.service"]);
  await host.agent().write({ id: after.id, data: "\n" });
  assertFields(await waited, { reason: "exit", exitCode: 0 });
  await host.noticeOf(after.id);

  await host.agent().kill({ id: last.id, cleanup: true });
  await host.noticeOf(last.id);
  const ids = (sessions) => sessions.map((session) => session.id);
  assert.deepEqual(ids(host.notices()), ids([before, during, after, last]));
});

test("commands that end at once, or that a person removes, give one notice too", async (t) => {
  const host = await PluginHost.start(t);
  const ids = [];
  for (let i = 0; i < 12; i++) {
    const quick = shell(`echo ${i}`, { notifyOnExit: true, wait: { exit: true } });
    ids.push((await host.agent().spawn(quick)).id);
  }
  const { id } = await host.agent().spawn(waiting({ notifyOnExit: true }));
  await ptyctl("rm", id);
  assert.equal((await host.noticeOf(id)).result, "stopped");
  assert.equal(host.notices().length, 13);
  for (const [i, each] of ids.entries()) assert.equal((await host.noticeOf(each)).lastLine, `${i}`);
});

test("a helper that dies takes its sessions along, says so, and is replaced", async (t) => {
  const host = await PluginHost.start(t);
  const ended = await host.agent().spawn(shell("true", { notifyOnExit: true }));
  await host.noticeOf(ended.id);
  const { id } = await host.agent().spawn(waiting({ notifyOnExit: true }));
  const pending = assert.rejects(host.agent().read({ id, wait: { exit: true } }), /helper ended/);
  process.kill(Number(await run("pgrep", ["-P", `${process.pid}`, "-x", "ptyctl"])), "SIGKILL");
  await pending;
  const results = host.notices().map((notice) => [notice.id, notice.result]);
  assert.deepEqual(results, [
    [ended.id, "success"],
    [id, "lost"],
  ]);
  await eventually(async () => !(await exists(id)));
  assert.equal((await host.agent().spawn(waiting())).state, "running");
});

test("a helper that stops in the middle of a line does the host no harm", async () => {
  const helperPath = `${temporaryDirectory()}/helper`;
  writeFileSync(helperPath, `#!/bin/sh\nprintf '{"id": 1, "resu'`, { mode: 0o755 });
  await assert.rejects(new PluginHost().load({ helperPath }), /helper ended/);
});

test("activations share the limit of their process, and are unloaded one by one", async (t) => {
  const [first, second] = [await PluginHost.start(t), await PluginHost.start(t)];
  for (let i = 0; i < 15; i++) await first.agent(`ses_${i % 3}`).spawn(waiting());
  const { id } = await second.agent("ses_other").spawn(waiting());
  await assert.rejects(second.agent("ses_other").spawn(waiting()), /limit reached: 16 /);
  await first.unload();
  assert.deepEqual(
    (await allSessions()).map((session) => session.id),
    [id],
  );
  await assert.rejects(first.agent().list(), /unloaded/);
});

test("an abort at the prompt starts nothing, and frees the slot", async (t) => {
  const host = await PluginHost.start(t, { maxSessionsPerOwner: 1 });
  const release = host.holdPrompts();
  const user = new AbortController();
  const paused = host.agent("ses_one", user.signal).spawn(shell("touch ran"));
  await eventually(() => host.asks.length === 1);
  user.abort();
  await assert.rejects(paused, /cancelled/);
  release();
  const next = shell("true", { wait: { exit: true } });
  await eventually(() =>
    host
      .agent()
      .spawn(next)
      .catch(() => false),
  );
  assert.ok(!existsSync(`${host.directory}/ran`));
});

test("masked input is refused if the password prompt has gone meanwhile", async (t) => {
  const host = await PluginHost.start(t);
  const script = "stty -echo; read v; stty echo; echo open; read v";
  for (const input of [{ data: "hunter2\n" }, { data: "", keys: ["h", "Enter"] }]) {
    host.decide = async () => {};
    const { id } = await host.agent().spawn(shell(script, { wait: { input: true } }));
    host.decide = async () => {
      await ptyctl("write", id, "--enter", "typed by a person");
      await ptyctl("wait", id, "--for", "open");
    };
    await assert.rejects(host.agent().write({ id, ...input }), /password prompt has gone/);
    assert.deepEqual(textOf(await host.agent().read({ id })), ["open"]);
  }
});

test("a transport can be supplied, and a 1.x notice names the session's present agent", async () => {
  const tools = [{ name: "list", inputSchema: { properties: {} } }];
  let notify;
  const transport = {
    async connect(options, onExit) {
      notify = onExit;
      return { tools, call: async (name, _, { owner }) => `${name} ${owner} ${options.profile}` };
    },
  };
  const prompts = [];
  const client = { session: { promptAsync: async (request) => prompts.push(request) } };
  const hooks = await plugin.createPtyPlugin({ transport }).server({ client }, { profile: "p" });
  const call = { sessionID: "ses_one", agent: "build" };
  assert.equal(await hooks.tool.pty_list.execute({}, call), "list ses_one p");
  await hooks["chat.message"]({ sessionID: "ses_one" }, { message: { agent: "plan" } });
  notify("ses_one", { type: "pty.exit", description: "a test" });
  assert.deepEqual([prompts[0].path.id, prompts[0].body.agent], ["ses_one", "plan"]);
});
