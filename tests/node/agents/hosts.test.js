// A piece of real work in each agent host, with the set-up of docs/agents.md.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { test } from "node:test";

import { HOSTS, Home } from "./hosts.js";
import { ScriptedModel } from "./model.js";
import { Project } from "./project.js";
import { allSessions, eventually, idIn, shell } from "./support.js";

// What ptyctl needs of the user's environment, to reach another daemon or another machine.
const CONNECTION = { PTYD_SOCKET: "/run/ptyd/ptyd.sock", SSH_AUTH_SOCK: "/tmp/agent.sock" };

// Hosts cut a result by its lines, bytes or characters. So the first page of this has many short
// lines, and the next has wide characters and some that a host could escape.
const LOG = [
  ...Array.from({ length: 2000 }, (_, i) => `${i % 10}`),
  ...Array.from(
    { length: 200 },
    (_, i) => `${i} é漢 "quoted" <b>&amp;</b> C:\\temp\\new ${"=".repeat(20)}`,
  ),
];
LOG[2100] = "main.c:3: error: expected ';'";

/** @typedef {import("./hosts.js").Call} Call */

/** @param {Call} call */
async function runsFailingCommand(call) {
  assert.match(await call("shell", { command: "export WHERE=/missing" }), /\[exit 0\]/);
  const failed = await call("shell", { command: "ls $WHERE" });
  assert.match(failed, /\[exit 2\]\nls: cannot access '\/missing'/);
}

/** Leaves it running, with a notice to come. @param {Call} call */
async function drivesRepl(call) {
  const python = { command: "python3", args: ["-q"], description: "REPL", notifyOnExit: true };
  const id = idIn(await call("spawn", { ...python, wait: {} }));
  const answer = await call("write", { id, data: "len(r'C:\\temp\\new') * 7\n", wait: {} });
  assert.match(answer, /\[waiting for input\]\n77\n>>>/);
}

/** @param {Call} call */
async function readsLongLog(call) {
  const digest = await call("spawn", shell("cat build.log", { wait: { exit: true } }));
  for (const line of [LOG[2100], LOG.at(-1)]) assert.ok(digest.includes(line), digest);

  for (let offset = 0; offset < LOG.length;) {
    const page = await call("read", { id: idIn(digest), offset, limit: 2000 });
    const [status, first, last] = /\[exit 0; lines (\d+)-(\d+) of .*\]/.exec(page);
    assert.equal(Number(first), offset + 1);
    const whole = [status, ...LOG.slice(offset, last)].join("\n");
    assert.ok(
      page.includes(whole),
      `the model was given ${page.slice(0, 300)}…${page.slice(-300)}`,
    );
    offset = Number(last);
  }
}

for (const host of HOSTS) {
  test(`${host.name} runs a failing command, drives a REPL and reads a long log`, async (t) => {
    const [home, model, project] = [new Home(), new ScriptedModel(), new Project(t)];
    writeFileSync(project.path("build.log"), `${LOG.join("\n")}\n`);
    await model.start();
    t.after(() => model.stop());
    const command = await host.setUp(home, model.url);
    Object.assign(home.env, CONNECTION);
    const agent = home.start(t, command, project.directory);
    agent.stdin.end();

    await model.turn();
    const call = await host.findTools(model);
    await runsFailingCommand(call);
    await drivesRepl(call);
    await readsLongLog(call);

    const [environment] = home.servers();
    for (const [name, value] of Object.entries(CONNECTION)) {
      assert.ok(environment.includes(`${name}=${value}`), `the server lacks ${name}`);
    }

    await model.finish();
    assert.equal(await agent.ended, 0);
    await eventually(async () => (await allSessions()).length === 0);
  });
}
