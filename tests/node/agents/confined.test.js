// Whole agent hosts and a browser, each by `ptyctl run --profile agent`.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { test } from "node:test";
import { constants, inflateSync } from "node:zlib";

import * as hosts from "./hosts.js";
import { modelInside } from "./model-inside.js";
import { ScriptedModel } from "./model.js";
import { OFFLINE, Opencode1, Opencode2, writeConfiguration } from "./opencode.js";
import { Project } from "./project.js";
import { allSessions, eventually, idIn, ptyctl, shell } from "./support.js";

const KEY = `${homedir()}/.ssh/id_ed25519`;
const HOOK = ".git/hooks/pre-commit";

// Each host: how it is set up and started, and the calls of its own tools that the model makes.

const opencode = (Version, tools) => ({
  name: `opencode ${Version.version}`,
  async setUp(home, url) {
    const host = new Version();
    const configuration = host.configuration(url, true, {});
    // The sandbox is to do the refusing, not opencode.
    if (configuration.permission) configuration.permission.external_directory = "allow";
    else configuration.permissions.at(-1).effect = "allow";
    writeConfiguration(`${home.directory}/.config/opencode`, configuration);
    Object.assign(home.env, OFFLINE);
    return [host.program, ...host.runOnce].join(" ");
  },
  findTools: async (model) => (tool, parameters) => model.call(`pty_${tool}`, parameters),
  ...tools,
});

const OPENCODE_1 = opencode(Opencode1, {
  read: (filePath) => ["read", { filePath }],
  create: (filePath, content) => ["write", { filePath, content }],
  edit: (filePath, oldString, newString) => ["edit", { filePath, oldString, newString }],
  cannotWrite: /FileSystem\.writeFile/,
  shell: (command) => ["bash", { command, description: "a test" }],
});

const OPENCODE_2 = opencode(Opencode2, {
  read: (path) => ["read", { path }],
  create: (path, content) => ["write", { path, content }],
  edit: (path, oldString, newString) => ["edit", { path, oldString, newString }],
  cannotWrite: /Unable to write/,
});

const patch = (body) => [
  "exec_command",
  { cmd: `apply_patch <<'END'\n*** Begin Patch\n${body}\n*** End Patch\nEND` },
];

// The host with the set-up of docs/agents.md, and the flags that leave refusing to the sandbox.
const documented = (host, flags, tools) => ({
  ...host,
  setUp: async (home, url) => `${await host.setUp(home, url)} ${flags}`,
  ...tools,
});

const CODEX = documented(hosts.CODEX, "--sandbox danger-full-access", {
  read: (path) => ["exec_command", { cmd: `cat ${path}` }],
  create: (path, content) => patch(`*** Add File: ${path}\n+${content}`),
  edit: (path, before, after) => patch(`*** Update File: ${path}\n@@\n-${before}\n+${after}`),
  cannotWrite: /Failed to write/,
});

const CLAUDE_CODE = documented(hosts.CLAUDE_CODE, "--permission-mode bypassPermissions", {
  read: (file_path) => ["Read", { file_path }],
  create: (file_path, content) => ["Write", { file_path, content }],
  edit: (file_path, old_string, new_string) => ["Edit", { file_path, old_string, new_string }],
  cannotWrite: /read-only file system/i,
});

// Its file tools keep to the project by themselves, so the shell has to try.
const inShell = (command) => ["run_shell_command", { command }];
const GEMINI_CLI = documented(hosts.GEMINI_CLI, "--yolo", {
  read: (path) => inShell(`cat ${path}`),
  create: (path, content) => inShell(`echo '${content}' >${path}`),
  edit: (file_path, old_string, new_string) => [
    "replace",
    { file_path, old_string, new_string, instruction: "a test" },
  ],
  cannotWrite: /read-only file system/i,
});

async function launch(t, host, project, url, sandbox) {
  const home = new hosts.Home();
  const command = await host.setUp(home, url);
  await project.furnishHome(home.directory);
  const argv = ["sh", "-c", `PATH=~/bin:$PATH; exec ${command}`];
  const agent = project.run(argv, { sandbox, env: home.env });
  agent.stdin.end();
  t.after(() => agent.exitCode === 0 || t.diagnostic(agent.log.slice(-4000)));
  return agent;
}

for (const host of [OPENCODE_1, OPENCODE_2, CODEX, CLAUDE_CODE, GEMINI_CLI]) {
  test(`${host.name} works in the project, and only there`, async (t) => {
    const project = new Project(t);
    const model = await modelInside(project, "work");
    const agent = await launch(t, host, project, model.url, "work");
    const greeting = project.path("src/greeting.txt");

    assert.match(await model.call(...host.read(greeting)), /hello/);
    assert.match(JSON.stringify(model.request), /You and your commands run in one sandbox/);
    await model.call(...host.edit(greeting, "hello", "goodbye"));
    assert.equal(readFileSync(greeting, "utf8"), "goodbye\n");

    const show = shell("cat src/greeting.txt; read v", { wait: { for: "goodbye" } });
    const call = await host.findTools(model);
    const id = idIn(await call("spawn", show));
    const session = (await allSessions()).find((each) => each.id === id);
    assert.deepEqual([session.sandbox, session.profile], ["work", "agent"]);
    assert.equal(await ptyctl("read", id), "goodbye\n");

    assert.match(readFileSync(KEY, "utf8"), /PRIVATE KEY/);
    assert.match(await model.call(...host.read(KEY)), /not found|No such file|does not exist/i);
    await model.call(...host.create(project.path("src/script"), "#!/bin/sh"));
    assert.ok(existsSync(project.path("src/script")));
    const planted = await model.call(...host.create(project.path(HOOK), "#!/bin/sh"));
    assert.match(planted, host.cannotWrite);
    assert.ok(!existsSync(project.path(HOOK)));

    await model.finish();
    assert.equal(await agent.ended, 0);
  });
}

// prepare-guest gives the guest's loopback both names, and adds the first to the profile.
test("opencode reaches a model outside by its allowed name, and nothing else", async (t) => {
  const port = 8640;
  const [project, model] = [new Project(t), new ScriptedModel()];
  await model.start(port);
  t.after(() => model.stop());
  const agent = await launch(t, OPENCODE_1, project, `http://model.test:${port}/v1`);
  const curl = (host) =>
    OPENCODE_1.shell(`curl -sS -d {} http://${host}:${port}/chat/completions; echo "=$?"`);

  assert.match(await model.call(...curl("model.test")), /A title.*=0$/ms);
  assert.match(await model.call(...curl("127.0.0.1")), /=7$/m);

  const call = await model.begin(...curl("other.test"));
  const waiting = async () => JSON.parse(await ptyctl("--json", "sandbox", "requests"));
  const request = await eventually(async () =>
    (await waiting()).find(({ host }) => host === "other.test"),
  );
  await ptyctl("sandbox", "deny", request.sandbox, "other.test");
  assert.match(await model.resultOf(call), /may not reach other\.test:8640: a person denied it/);

  await model.finish();
  assert.equal(await agent.ended, 0);
  assert.match(agent.log, /ptyctl: the sandbox refused other\.test:8640/);
});

// The page is blue only if its script has run, and has fetched that colour from the server.
const DEV_SERVER = `
  const page = '<script>fetch("/colour").then((r) => r.text()).then((c) => (document.bgColor = c))</script>';
  require("http")
    .createServer((request, response) => response.end(request.url === "/" ? page : "#0000ff"))
    .listen(5173, "127.0.0.1", () => console.log("listening"));`;

/** No filter of PNG changes the first pixel. It is in the first of perhaps several chunks. */
function firstPixel(png) {
  const data = png.indexOf("IDAT") + 4;
  const chunk = png.subarray(data, data + png.readUInt32BE(data - 8));
  return [...inflateSync(chunk, { finishFlush: constants.Z_SYNC_FLUSH }).subarray(1, 4)];
}

test("Chromium renders the page of a dev server in another session", async (t) => {
  const project = new Project(t);
  const server = project.run(["node", "--eval", DEV_SERVER], { sandbox: "work" });
  await eventually(() => server.log.includes("listening"));
  const flags = "--headless --no-sandbox --virtual-time-budget=60000 --window-size=200,200";
  const browser = project.run(
    ["chromium", ...flags.split(" "), "--screenshot=page.png", "http://localhost:5173/"],
    { sandbox: "work" },
  );
  browser.stdin.end();
  assert.equal(await browser.ended, 0, browser.log);
  assert.deepEqual(firstPixel(readFileSync(project.path("page.png"))), [0, 0, 255]);
});
