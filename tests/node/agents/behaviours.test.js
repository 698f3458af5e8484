// The behaviours that the plugin promises, against the real daemon on real systemd.
import assert from "node:assert/strict";
import { existsSync, mkdirSync, renameSync, symlinkSync } from "node:fs";
import { test } from "node:test";

import { PluginHost, plugin } from "./plugin-host.js";
import {
  ECHO_ONE_LINE,
  allSessions,
  assertFields,
  eventually,
  exists,
  run,
  shell,
  temporaryDirectory,
  textOf,
} from "./support.js";

// Well within the limit of sessions.
const AT_ONCE = 10;

const waiting = (more) => shell("read v", more);
const unitState = async (unit) =>
  (await run("systemctl", ["show", "--value", "--property=ActiveState", unit])).trim();

async function assertAsksForEachAction(host) {
  const pty = host.agent();
  const declared = [...host.tools.values()].map((tool) => [tool.name, tool.options.permission]);
  assert.deepEqual(declared, [
    ["pty_spawn", "shell"],
    ["pty_write", "shell"],
    ["pty_read", undefined],
    ["pty_list", undefined],
    ["pty_kill", "shell"],
  ]);
  const script = "read a; stty -echo; echo hush; read b; read c";
  const { id } = await pty.spawn(shell(script, { env: { A: "it's" } }));
  await pty.write({ id, data: "hi", paste: true, keys: ["Enter"], wait: { for: "hush" } });
  await pty.write({ id, data: "hunter2\\n" });
  await pty.read({ id });
  await pty.list();
  await pty.kill({ id });

  const command = `sh -c '${script}'`;
  const resources = [
    [String.raw`A='it'\''s' ${command}`, command],
    [`<stdin> ${command} <<< paste "hi" keys Enter`],
    [`<stdin> ${command} <<< (hidden: password prompt)`],
    [`<kill> ${command}`],
  ];
  const source = { type: "tool", messageID: "msg_1", id: "call_1" };
  const common = { sessionID: "ses_one", agent: "build", action: "shell", save: [], source };
  assert.deepEqual(
    host.asks.splice(0),
    resources.map((each) => ({ ...common, resources: each })),
  );
}

async function assertAsksForOutsideDirectories(host) {
  const outside = temporaryDirectory();
  mkdirSync(`${host.directory}/inside`);
  mkdirSync(`${host.directory}-sibling`);
  symlinkSync(outside, `${host.directory}/link`);
  const external = async (workdir) => {
    await host.agent().spawn(shell("true", { workdir, wait: { exit: true } }));
    const asks = host.asks.splice(0).filter((ask) => ask.action === "external_directory");
    return asks.flatMap((ask) => ask.resources);
  };
  assert.deepEqual(await external("inside"), []);
  assert.deepEqual(await external("link"), [`${outside}/*`]);
  assert.deepEqual(await external("inside/../.."), ["/tmp/*"]);
  assert.deepEqual(await external(`${host.directory}-sibling`), [`${host.directory}-sibling/*`]);
}

async function assertDenialsDoNothing(host) {
  const pty = host.agent();
  const { id } = await pty.spawn(shell(ECHO_ONE_LINE));
  host.decide = async () => assert.fail("a rule forbids it");
  await assert.rejects(pty.spawn(shell("touch ran")), /PTY command denied: a rule forbids it/);
  await assert.rejects(pty.write({ id, data: "denied\n" }), /PTY command denied/);
  await assert.rejects(pty.kill({ id }), /PTY command denied/);
  host.decide = async () => {};
  const answer = await pty.write({ id, data: "allowed\n", wait: { exit: true } });
  assert.deepEqual(textOf(answer), ["allowed", "got:allowed"]);
  assert.ok(!existsSync(`${host.directory}/ran`));
}

async function assertChecksAgainAfterApproval(host) {
  const pty = host.agent();
  const workdir = `${host.directory}/approved`;
  mkdirSync(workdir);
  host.decide = async () => {
    renameSync(workdir, `${workdir}.old`);
    mkdirSync(workdir);
  };
  await assert.rejects(pty.spawn(shell("touch ran", { workdir })), /directory/);
  assert.ok(!existsSync(`${workdir}/ran`) && !existsSync(`${workdir}.old/ran`));

  host.decide = async () => {};
  const { id } = await pty.spawn(waiting());
  host.decide = () => run("ptyctl", ["rm", id]);
  await assert.rejects(pty.write({ id, data: "late\n" }), /PTY session not found/);
}

const behaviours = {
  async failClosedActivation() {
    for (const options of [{ helperPath: "/missing/ptyctl" }, { socketPath: "/missing.sock" }]) {
      const host = new PluginHost();
      await assert.rejects(host.load(options), { code: "ENOENT", message: /ENOENT/ });
      assert.equal(host.tools.size, 0);
      await assert.rejects(plugin.default.server({}, options), { code: "ENOENT" });
      await assert.rejects(plugin.assertSupervisorAvailable(options), { code: "ENOENT" });
    }
    const present = { helperPath: "/usr/bin/ptyctl", socketPath: "/run/ptyd/ptyd.sock" };
    await plugin.assertSupervisorAvailable(present);
  },

  async permissions(t) {
    const host = await PluginHost.start(t);
    await assertAsksForEachAction(host);
    await assertAsksForOutsideDirectories(host);
    await assertDenialsDoNothing(host);
    await assertChecksAgainAfterApproval(host);
  },

  async ownership(t) {
    const host = await PluginHost.start(t);
    const { id } = await host.agent("ses_one").spawn(waiting());
    const other = host.agent("ses_two");
    await assert.rejects(other.write({ id, data: "x\n" }), /PTY session not found/);
    await assert.rejects(other.read({ id }), /PTY session not found/);
    await assert.rejects(other.kill({ id }), /PTY session not found/);
    assert.deepEqual(await other.list(), []);
    assertFields((await host.agent("ses_one").list())[0], { id, state: "running" });
    assertFields((await allSessions())[0], { id, owner: "ses_one" });
  },

  async interactive(t) {
    const pty = (await PluginHost.start(t)).agent();
    const { type, id, unitName } = await pty.spawn(shell(ECHO_ONE_LINE));
    assert.equal(type, "pty.spawn");
    assert.match(unitName, /^opencode-pty-[0-9a-f]{32}\.service$/);
    assert.equal(await unitState(unitName), "active");
    const written = await pty.write({ id, data: "hello\\n" });
    assert.deepEqual(written, { type: "pty.write", id, cursor: 0, bytes: 6 });
    const read = await pty.read({ id, pattern: "got:", wait: { exit: true } });
    assertFields(read, { type: "pty.read", lines: [{ number: 2, text: "got:hello" }] });
  },

  async notification(t) {
    const host = await PluginHost.start(t);
    const { id } = await host.agent().spawn(shell(ECHO_ONE_LINE, { notifyOnExit: true }));
    await host.agent().write({ id, data: "hello\n" });
    assert.deepEqual(await host.noticeOf(id), {
      type: "pty.exit",
      id,
      description: "a test",
      result: "success",
      exitCode: 0,
      exitSignal: null,
      timedOut: false,
      execMainCode: 1,
      execMainStatus: 0,
      timeoutSeconds: null,
      outputLines: 2,
      lastLine: "got:hello",
    });
    await host.agent().kill({ id, cleanup: true });
    assert.equal(host.messages.length, 1);
    const expected = { sessionID: "ses_one", description: "PTY exited: a test", delivery: "steer" };
    assertFields(host.messages[0], expected);
  },

  async supervisorStop(t) {
    const host = await PluginHost.start(t);
    const { id, unitName } = await host.agent().spawn(waiting({ notifyOnExit: true }));
    const stopped = { result: "stopped", execMainCode: 2, execMainStatus: 15, timedOut: false };
    assertFields(await host.agent().kill({ id }), { type: "pty.kill", ...stopped });
    assertFields(await host.noticeOf(id), stopped);
    assertFields((await host.agent().list())[0], stopped);
    assert.equal(await unitState(unitName), "inactive");
  },

  async unloading(t) {
    const host = await PluginHost.start(t);
    await host.agent().spawn(waiting({ notifyOnExit: true }));
    await host.agent("ses_two").spawn(waiting());
    await host.unload();
    assert.deepEqual(await allSessions(), []);
    assert.deepEqual(host.messages, []);
  },

  async sessionDeletion(t) {
    const host = await PluginHost.start(t);
    const deleted = await host.agent("ses_one").spawn(waiting({ notifyOnExit: true }));
    const spared = await host.agent("ses_two").spawn(waiting());
    host.deleteSession("ses_one");
    await eventually(async () => !(await exists(deleted.id)));
    assert.ok(!existsSync(`/proc/${deleted.pid}`));
    assertFields((await host.agent("ses_two").list())[0], { id: spared.id, state: "running" });
    assert.deepEqual(host.messages, []);
  },

  async inflightDeletion(t) {
    const host = await PluginHost.start(t);
    const release = host.holdPrompts();
    const paused = host.agent().spawn(waiting());
    await eventually(() => host.asks.length === 1);
    host.deleteSession("ses_one");
    await assert.rejects(paused, /Session has been deleted/);
    release();
    await assert.rejects(host.agent().spawn(waiting()), /Session has been deleted/);
    assert.deepEqual(await allSessions(), []);
  },

  async atomicReservations(t) {
    const host = await PluginHost.start(t);
    const release = host.holdPrompts();
    const paused = Array.from({ length: 5 }, () => host.agent().spawn(waiting()));
    await eventually(() => host.asks.length === 5);
    await assert.rejects(host.agent().spawn(waiting()), /PTY session limit reached/);
    release();
    await Promise.all(paused);
    assert.equal((await host.agent().list()).length, 5);
    await assert.rejects(host.agent().spawn(waiting()), /PTY session limit reached/);
  },

  async argvBounds(t) {
    const host = await PluginHost.start(t);
    const spawn = (command, args) => host.agent().spawn({ command, args, description: "bounds" });
    const strings = (count, bytes) => Array(count).fill("x".repeat(bytes));
    await assert.rejects(spawn("x".repeat(4097)), /command has 4097 bytes, over the limit of 4096/);
    await assert.rejects(spawn("true", strings(129, 1)), /args .* limit of 128/);
    await assert.rejects(spawn("true", strings(1, 16_385)), /args\[0\] .* limit of 16384/);
    await assert.rejects(spawn("true", strings(5, 16_000)), /args .* limit of 65536/);
    await assert.rejects(spawn(""), /command must not be empty/);
    await assert.rejects(spawn("true", ["a\0b"]), /args\[0\] must not contain NUL/);
    assert.deepEqual([host.asks, await allSessions()], [[], []]);
    await spawn("true", strings(128, 512));
    await spawn("true", strings(4, 16_384));
  },

  async utf8Bytes(t) {
    const pty = (await PluginHost.start(t)).agent();
    const script = "stty raw -echo; echo ready; head -c 65536 | wc -c";
    const { id } = await pty.spawn(shell(script, { wait: { for: "ready" } }));
    await assert.rejects(pty.write({ id, data: "😀".repeat(20_000) }), /UTF-8 byte limit/);
    const data = "\\x41".repeat(65_536);
    assert.deepEqual(textOf(await pty.write({ id, data, wait: { exit: true } })), ["65536"]);
  },

  async linePaging(t) {
    const pty = (await PluginHost.start(t)).agent();
    const { id } = await pty.spawn(shell("printf 'one\\ntwo\\n'", { wait: { exit: true } }));
    const [one, two] = [
      { number: 1, text: "one" },
      { number: 2, text: "two" },
    ];
    assertFields(await pty.read({ id }), { lines: [one, two], totalLines: 2 });
    assertFields(await pty.read({ id, limit: 1 }), { lines: [one], totalLines: 2, nextOffset: 1 });
    assertFields(await pty.read({ id, offset: 1 }), { lines: [two], nextOffset: undefined });
    assertFields(await pty.read({ id, offset: 2 }), { lines: [], totalLines: 2 });
  },
};

// These wait seconds for the clock, so their rounds run side by side, each with an agent of its own.
const slowBehaviours = {
  async timeout(host, pty) {
    const { id } = await pty.spawn(waiting({ timeoutSeconds: 1, notifyOnExit: true }));
    const notice = await host.noticeOf(id);
    assertFields(notice, { timedOut: true, timeoutSeconds: 1, exitSignal: "SIGTERM" });
    assertFields(notice, { result: "timeout", execMainCode: 2, execMainStatus: 15 });
  },

  async cleanup(_, pty) {
    const loop = "trap '' TERM HUP; echo ready; while :; do sleep 1; done";
    const { id, pid } = await pty.spawn(shell(loop, { wait: { for: "ready" } }));
    assertFields(await pty.kill({ id, cleanup: true }), { removed: true, exitSignal: "SIGKILL" });
    assert.ok(!existsSync(`/proc/${pid}`));
    assert.deepEqual(await pty.list(), []);
  },
};

const rounds = Array.from({ length: Number(process.env.ROUNDS) }, (_, i) => i + 1);

for (const round of rounds) {
  for (const [name, behaviour] of Object.entries(behaviours)) {
    test(`${name}, round ${round}`, behaviour);
  }
}

for (const [name, behaviour] of Object.entries(slowBehaviours)) {
  test(`${name}, all rounds`, async (t) => {
    const host = await PluginHost.start(t);
    const left = rounds.values();
    const work = async () => {
      for (const round of left) await behaviour(host, host.agent(`ses_${round}`));
    };
    await Promise.all(Array.from({ length: AT_ONCE }, work));
  });
}
