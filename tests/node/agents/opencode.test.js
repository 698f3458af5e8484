// The plugin under both real versions of opencode, with a scripted model.
import assert from "node:assert/strict";
import { existsSync, symlinkSync, writeFileSync } from "node:fs";
import { test } from "node:test";

import { ScriptedModel } from "./model.js";
import { Opencode1, Opencode2 } from "./opencode.js";
import {
  ECHO_ONE_LINE,
  allSessions,
  assertFields,
  eventually,
  exists,
  ptyctl,
  shell,
  temporaryDirectory,
  textOf,
} from "./support.js";

/** A server with one session, in which it is the model's turn. */
async function begin(t, Host, settings) {
  const [model, host] = [new ScriptedModel(), new Host()];
  await model.start();
  t.after(async () => {
    await host.kill();
    model.stop();
  });
  const call = async (name, parameters) => JSON.parse(await model.call(name, parameters));
  await host.serve({ model, ...settings });
  const session = await host.newSession();
  await host.prompt(session);
  await model.turn();
  return { model, host, session, call };
}

async function nextTurn({ model, host, session }) {
  await model.finish();
  await eventually(() => host.isIdle(session));
  await host.prompt(session);
  await model.turn();
}

function offeredTools(model) {
  const tools = model.request.tools.map((tool) => tool.function);
  const ours = tools.filter(({ name }) => name.startsWith("pty_"));
  return Object.fromEntries(ours.map(({ name, parameters }) => [name, parameters.required ?? []]));
}

async function runsInteractiveCommand({ model, session, call }) {
  assert.deepEqual(offeredTools(model), {
    pty_spawn: ["command", "description"],
    pty_write: ["id", "data"],
    pty_read: ["id"],
    pty_list: [],
    pty_kill: ["id"],
  });
  const { id } = await call("pty_spawn", shell(ECHO_ONE_LINE));
  const answer = await call("pty_write", { id, data: "hello\n", wait: { exit: true } });
  assert.deepEqual([textOf(answer), answer.exitCode], [["hello", "got:hello"], 0]);
  assert.match(await model.call("pty_read", { id, limit: 2001 }), /limit of 2000/);
  return { id, owner: session };
}

const pluginSteps = {
  async "runs an interactive command"(scene) {
    const started = await runsInteractiveCommand(scene);
    assertFields((await allSessions())[0], started);
  },

  async "is refused what the host's rules deny"({ model, host, call }) {
    const file = `${host.directory}/precious`;
    writeFileSync(file, "");
    const remove = { command: "rm", args: [file], description: "remove" };
    assert.match(await model.call("pty_spawn", remove), /PTY command denied/);
    assert.match(await model.call("pty_spawn", { ...remove, env: { A: "b" } }), /command denied/);
    const { id } = await call("pty_spawn", { command: "sh", description: "shell" });
    assert.match(await model.call("pty_write", { id, data: `rm ${file}\n` }), /command denied/);
    await call("pty_write", { id, data: "exit\n", wait: { exit: true } });
    assert.ok(existsSync(file));
  },

  async "waits for the user's answer"({ model, host, session }) {
    const touch = { command: "touch", args: ["new file"], description: "", wait: { exit: true } };
    const callID = await model.begin("pty_spawn", touch);
    const ask = await host.openPrompt(session);
    assertFields(ask, { resources: ["touch 'new file'"], callID });
    assert.ok(!existsSync(`${host.directory}/new file`));
    await host.answer(session, ask, "once");
    assert.equal(JSON.parse(await model.resultOf(callID)).exitCode, 0);
    assert.ok(existsSync(`${host.directory}/new file`));
  },

  async "ends the model's turn when the user says no"({ model, host, session }) {
    await model.begin("pty_spawn", { command: "touch", args: ["refused"], description: "" });
    await host.answer(session, await host.openPrompt(session), "reject");
    await eventually(() => host.isIdle(session));
    assert.ok(!existsSync(`${host.directory}/refused`));
    await host.prompt(session);
  },

  async "asks before it leaves the project"({ model, host, session }) {
    const outside = temporaryDirectory();
    symlinkSync(outside, `${host.directory}/link`);
    const pwd = { command: "pwd", workdir: "link", description: "", wait: { exit: true } };
    const callID = await model.begin("pty_spawn", pwd);
    const ask = await host.openPrompt(session);
    assert.deepEqual(ask.resources, [`${outside}/*`]);
    await host.answer(session, ask, "once");
    assert.deepEqual(textOf(JSON.parse(await model.resultOf(callID))), [outside]);
  },

  async "frees the slot of a spawn that is interrupted at its prompt"({ model, host, session }) {
    await model.begin("pty_spawn", { command: "touch", args: ["interrupted"], description: "" });
    await host.openPrompt(session);
    await host.interrupt(session);
    await eventually(() => host.isIdle(session));
    await host.prompt(session);
    const next = shell("test ! -e interrupted", { wait: { exit: true } });
    assert.match(await model.call("pty_spawn", next), /"result":"success"/);
  },

  async "wakes the model with an exit notice"({ model, host, session, call }) {
    const { id } = await call("pty_spawn", shell(ECHO_ONE_LINE, { notifyOnExit: true }));
    await model.finish();
    await eventually(() => host.isIdle(session));
    await ptyctl("write", id, "--enter", "bye");
    await model.turn();
    const notices = model
      .prompts()
      .flatMap((text) => text.match(/\{"type":"pty\.exit".*\}/g) ?? []);
    assert.equal(notices.length, 1);
    assertFields(JSON.parse(notices[0]), { id, exitCode: 0, lastLine: "got:bye" });
  },

  async "removes the PTYs of a deleted session"({ model, host, session, call }) {
    await call("pty_spawn", shell("read v"));
    await model.finish();
    await eventually(() => host.isIdle(session));
    await host.deleteSession(session);
    await eventually(async () => (await allSessions()).length === 0);
  },

  async "removes the PTYs of a host that is killed"({ host, call }) {
    await host.prompt(await host.newSession());
    const { id } = await call("pty_spawn", shell("read v"));
    await host.kill();
    await eventually(async () => !(await exists(id)));
  },
};

for (const Host of [Opencode1, Opencode2]) {
  test(`the plugin in opencode ${Host.version}`, async (t) => {
    const rules = { "rm *": "deny", '<stdin> *"rm *': "deny", "touch *": "ask" };
    const scene = await begin(t, Host, { plugin: { maxSessionsPerOwner: 1 }, rules });
    // Each step goes on from the one before, so a failure ends them all.
    for (const [name, step] of Object.entries(pluginSteps)) {
      await step(scene).catch((cause) => {
        t.diagnostic(scene.host.log.slice(-4000));
        throw cause;
      });
      t.diagnostic(name);
    }
  });

  test(`opencode ${Host.version} gets no tools if the supervisor is missing`, async (t) => {
    const scene = await begin(t, Host, { plugin: { socketPath: "/missing.sock" } });
    await eventually(() => /ptyd is not available.*ENOENT/.test(scene.host.log));
    await nextTurn(scene);
    assert.deepEqual(offeredTools(scene.model), {});
  });
}
