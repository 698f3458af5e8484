// A piece of real work in each agent host, with the set-up of docs/agents.md.
import assert from "node:assert/strict";
import { test } from "node:test";

import { HOSTS, Home } from "./hosts.js";
import { ScriptedModel } from "./model.js";
import { Project } from "./project.js";
import { allSessions, eventually, idIn, shell } from "./support.js";

// What ptyctl needs of the user's environment, to reach another daemon or another machine.
const CONNECTION = { PTYD_SOCKET: "/run/ptyd/ptyd.sock", SSH_AUTH_SOCK: "/tmp/agent.sock" };

async function runsFailingCommand(call) {
  const failed = await call("spawn", shell("ls /missing", { wait: { exit: true } }));
  assert.match(failed, /"exitCode":2.*No such file/);
}

async function drivesRepl(call) {
  const python = {
    command: "python3",
    args: ["-q"],
    description: "REPL",
    wait: { input: true },
    notifyOnExit: true,
  };
  const id = idIn(await call("spawn", python));
  assert.match(await call("write", { id, data: "6 * 7\n", wait: { input: true } }), /"42"/);
}

async function readsLongLog(call) {
  const id = idIn(await call("spawn", shell("seq -f 'line %g' 5000", { wait: { exit: true } })));
  assert.match(await call("read", { id, pattern: "line 2500" }), /line 2500/);
}

for (const host of HOSTS) {
  test(`${host.name} runs a failing command, drives a REPL and reads a long log`, async (t) => {
    const [home, model] = [new Home(), new ScriptedModel()];
    await model.start();
    t.after(() => model.stop());
    const command = await host.setUp(home, model.url);
    Object.assign(home.env, CONNECTION);
    const agent = home.start(t, command, new Project(t).directory);
    agent.stdin.end();

    await model.turn();
    await host.findTools?.(model);
    const call = (tool, parameters) => {
      assert.ok(model.tools.includes(host.prefix + tool), `${tool} is not among ${model.tools}`);
      return model.call(host.prefix + tool, parameters);
    };
    await runsFailingCommand(call);
    await drivesRepl(call);
    await readsLongLog(call);

    const [environment] = home.servers();
    for (const entry of Object.entries(CONNECTION))
      assert.ok(environment.includes(entry.join("=")));

    await model.finish();
    assert.equal(await agent.ended, 0);
    await eventually(async () => (await allSessions()).length === 0);
  });
}
