// ptyd-web beside the real `opencode serve`. docs/web.md lists the differences that are allowed here.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { createInterface } from "node:readline";
import { after, before, test } from "node:test";
import { createOpencodeClient } from "@opencode-ai/sdk/v2/client";
import { opencode1 } from "../programs.js";
import { Api, PASSWORD } from "./api.js";
import { Gateway, ptyctl, statusOf } from "./guest.js";
import { Scenario } from "./scenario.js";

const messageOf = ({ body }) => body.data?.message ?? body.message;

const refused = (status, cause) => (ours) => {
  assert.equal(ours.status, status);
  assert.match(messageOf(ours), cause);
};

/** What ptyd-web does instead, for each step at which it differs on purpose. */
const DIFFERENCES = {
  "a wrong password": refused(401, /Wrong user name or password/),
  "a foreign Origin": refused(403, /Origin not allowed/),
  "a foreign Host": refused(403, /Host not allowed/),
  "connect from a foreign Origin": refused(403, /Origin not allowed/),
  "malformed JSON": refused(400, /Malformed JSON/),
  "a missing command": refused(400, /\/missing/),
  "a missing directory": refused(400, /\/missing/),
  "no body": (ours) => assert.equal((ours.body.data ?? ours.body).command, "/bin/bash"),
  "death by a signal": (ours) => assert.equal(ours, 128 + 15),
  "the events of a delete": (ours) => assert.deepEqual(ours, ["pty.exited", "pty.deleted"]),
  "a query in the replay": (ours) => assert.deepEqual(ours.frames, ["ab", { binary: '\0{"cursor":6}' }]),
  "a long replay": (ours) => assert.deepEqual(ours, { whole: true, bounded: true, cursors: [{ cursor: 140002 }] }),
  "cursor 4": (ours) => assert.equal(ours.frames[0], "😀z"),
  "a connection id": (ours) =>
    assert.deepEqual(ours.frames, [
      { binary: "\x01\x01caé€😀z" },
      { binary: '\0{"cursor":6,"connection":"c"}' },
    ]),
};

function compare(step, ours, theirs) {
  if (step in DIFFERENCES) {
    assert.notDeepEqual(ours, theirs, "this is no difference any more");
    DIFFERENCES[step](ours);
  } else if (theirs.status >= 400 && theirs.body === "") {
    // Where opencode refuses without a word, ptyd-web says why.
    assert.deepEqual([ours.status, ours.challenge], [theirs.status, theirs.challenge]);
    assert.match(messageOf(ours), /\w/);
  } else {
    assert.deepEqual(ours, theirs);
  }
}

const OFFLINE = "AUTOUPDATE MODELS_FETCH SHARE DEFAULT_PLUGINS LSP_DOWNLOAD CLAUDE_CODE EXTERNAL_SKILLS FREE_MODELS";

async function startOpencode() {
  const home = mkdtempSync(`${tmpdir()}/opencode-`);
  // Without these it would run npm.
  mkdirSync(`${home}/.config/opencode/node_modules`, { recursive: true });
  const lock = { packages: { "": { dependencies: { "@opencode-ai/plugin": "*" } } } };
  writeFileSync(`${home}/.config/opencode/package-lock.json`, JSON.stringify(lock));
  const env = { HOME: home, PATH: "/usr/bin:/bin", SHELL: "/bin/bash", npm_config_offline: "true" };
  env.OPENCODE_SERVER_PASSWORD = PASSWORD;
  for (const feature of OFFLINE.split(" ")) env[`OPENCODE_DISABLE_${feature}`] = "1";
  const child = spawn(opencode1, ["serve", "--hostname", "127.0.0.1", "--port", "0"], {
    cwd: home,
    env,
    stdio: ["ignore", "pipe", "inherit"],
  });
  const exited = once(child, "exit");
  const [line] = await once(createInterface(child.stdout), "line");
  const stop = async () => {
    child.kill("SIGKILL");
    await exited;
    rmSync(home, { recursive: true });
  };
  return { api: new Api(line.match(/http:\S+/)[0]), home, stop };
}

let gateway, opencode;
before(async () => {
  gateway = await Gateway.start();
  opencode = await startOpencode();
});
after(() => Promise.all([gateway?.stop(), opencode?.stop()]));

for (const root of ["/pty", "/api/pty"]) {
  test(`${root} answers as opencode does`, async (t) => {
    t.after(() => gateway.removeSessions());
    const theirs = await new Scenario(opencode.api, root, opencode.home).run();
    const ours = await new Scenario(gateway, root, "/home/alice").run();
    for (const step of Object.keys(DIFFERENCES)) assert.ok(theirs.has(step), step);
    for (const [step, answer] of theirs) await t.test(step, () => compare(step, ours.get(step), answer));
  });
}

test("opencode's SDK creates, lists, resizes and removes a session", async () => {
  const { pty } = createOpencodeClient({
    baseUrl: gateway.url,
    directory: "/tmp",
    headers: { authorization: gateway.authorization },
    throwOnError: true,
  });
  const { data: created } = await pty.create({ command: "cat", title: "from the SDK" });
  assert.deepEqual((await pty.list()).data, [created]);
  await pty.update({ ptyID: created.id, size: { rows: 37, cols: 113 } });
  const { pid, cwd, rows, cols } = await statusOf(created.id);
  assert.deepEqual({ pid, cwd, rows, cols }, { pid: created.pid, cwd: "/tmp", rows: 37, cols: 113 });
  assert.equal((await pty.remove({ ptyID: created.id })).data, true);
  assert.deepEqual(JSON.parse(await ptyctl("--json", "list")), []);
});
