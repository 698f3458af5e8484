// The tools with --compact: what a model reads, to the byte.
import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import { test } from "node:test";

import { connectMcp } from "./mcp-host.js";
import { PluginHost } from "./plugin-host.js";
import { Project } from "./project.js";
import { allSessions, eventually, ptyctl, shell, temporaryDirectory } from "./support.js";

/** Each tool resolves to its result's text, and `start` to a spawn's `id` and the `rest`. */
async function compactAgent(t, options = [], cwd = temporaryDirectory()) {
  const { client } = await connectMcp(t, { args: ["mcp", "--compact", ...options], cwd });
  const tool = (name) => async (parameters) => {
    const result = await client.callTool({ name, arguments: parameters });
    if (result.isError) throw new Error(result.content[0].text);
    assert.equal(result.structuredContent, undefined);
    // With some models, Codex cuts here.
    assert.ok(Buffer.byteLength(JSON.stringify(result.content)) < 10_000);
    return result.content[0].text;
  };
  const { tools } = await client.listTools();
  const agent = Object.fromEntries(tools.map(({ name }) => [name, tool(name)]));
  agent.start = async (parameters) => {
    const [, id, rest] = /^\[(pty_\w+) (.*)/s.exec(await agent.spawn(parameters));
    return { id, rest: `[${rest}` };
  };
  return { ...agent, tools };
}

const python = (script, wait = {}) => ({ command: "python3", args: ["-c", script], description: "", wait });

test("tools/list is under 5 KB, also with a sandbox to describe", async (t) => {
  for (const options of [[], ["--profile", "agent"]]) {
    const { tools } = await compactAgent(t, options, new Project(t).path("src"));
    const bytes = Buffer.byteLength(JSON.stringify({ tools }));
    t.diagnostic(`${bytes} bytes`);
    assert.ok(bytes < 5000);
  }
});

test("a REPL takes literal text, and gives its answer without the echo", async (t) => {
  const pty = await compactAgent(t);
  const { id, rest } = await pty.start(python("while True: print(len(input('> ')))"));
  assert.equal(rest, "[waiting for input]\n> ");
  assert.equal(await pty.write({ id, data: "C:\\temp\\new\n", wait: {} }), "[waiting for input]\n11\n> ");
  assert.equal(await pty.read({ id, wait: {} }), "[waiting for input]");
  assert.match(await pty.list(), /^\[1 session\]\npty_\w+ \[waiting for input\] python3 -c /);
  assert.equal(await pty.kill({ id, cleanup: true }), "[stopped; removed]");
});

test("a long build gives its head, its tail and the error between, and pages give the rest", async (t) => {
  const pty = await compactAgent(t);
  const units = (from, to) => `seq -f 'compiling "unit" %g' ${from} ${to}`;
  const build = `${units(1, 39_999)}; echo 'a.c:3: error: no'; ${units(40_001, 80_000)}; exit 2`;
  const { id, rest } = await pty.start(shell(build, { wait: { exit: true } }));
  assert.match(rest, /^\[exit 2\]\ncompiling "unit" 1\n.*\n\[… lines 11-39999: pty_read offset 10\]\na.c:3: error: no\n.* 80000$/s);
  let offset = 10;
  for (let page = 0; page < 2; page++) {
    const [status, ...lines] = (await pty.read({ id, offset, limit: 2000 })).split("\n");
    assert.deepEqual(lines, lines.map((_, i) => `compiling "unit" ${offset + 1 + i}`));
    assert.equal(status, `[exit 2; lines ${offset + 1}-${(offset += lines.length)} of 80000; more: offset ${offset}]`);
  }
  assert.match(await pty.read({ id, pattern: "error" }), /\]\n40000:a.c:3: error: no$/);
});

const MENU = String.raw`
import os, sys, tty
tty.setcbreak(0)
print("Pick a fruit from those below")
choice = 0
while True:
    for i, name in enumerate(["apple", "banana", "cherry"]):
        print("\033[7m" * (i == choice) + name + "\033[m")
    choice += os.read(0, 9) == b"\033[B"
    print("\033[3A", end="")`;

for (const [where, before] of [["alternate", "print(end='\\033[?1049h')"], ["main", ""]]) {
  test(`a menu on the ${where} screen marks its choice, and a key gives the rows that changed`, async (t) => {
    const pty = await compactAgent(t);
    const { id, rest } = await pty.start(python(before + MENU));
    const whole = "1|Pick a fruit from those below\n2|«apple»\n3|banana\n4|cherry";
    assert.equal(rest, `[screen, cursor 5,1]\n${whole}`);
    const press = (key) => pty.write({ id, keys: [key], wait: {} });
    assert.equal(await press("x"), "[no row changed, cursor 5,1]");
    assert.equal(await press("Down"), "[changed rows, cursor 5,1]\n2|apple\n3|«banana»");
    assert.match(await pty.read({ id, screen: true }), /\n1\|Pick.*\n3\|«banana»\n4\|cherry$/s);
  });
}

test("top gives its screen", async (t) => {
  const pty = await compactAgent(t);
  const { id, rest } = await pty.start({ command: "top", args: ["-d", "600"], description: "", wait: { screen: "COMMAND" } });
  assert.match(rest, /screen\]\n1\|top - .*\n7\|\s+«PID .* COMMAND»\n/s);
  const answer = await pty.write({ id, keys: ["k"], wait: { screen: "PID to signal" } });
  assert.match(answer, /changed rows, cursor 6,\d+\]\n6\|«?PID to signal[^\n]*$/);
});

test("a click moves vim's cursor, once vim has asked for the mouse", async (t) => {
  const pty = await compactAgent(t);
  const args = ["--clean", "-c", "set mouse=", "-c", "call setline(1, ['first', 'second'])"];
  const { id } = await pty.start({ command: "vim", args, description: "", wait: { screen: "second" } });
  const click = () => pty.write({ id, keys: ["Click@2,4"], wait: { screen: " 2,4 " } });
  await assert.rejects(click(), /has not asked for the mouse/);
  await pty.write({ id, data: ":set mouse=a | echo 6 * 7\n", wait: { screen: "^42" } });
  await pty.read({ id, wait: {} });
  assert.match(await click(), /^\[changed rows, cursor 2,4\]/);
});

test("a session that has gone says why", async (t) => {
  const pty = await compactAgent(t, ["--max-sessions-per-owner", "1"]);
  const older = await pty.start(shell("exit 3", { wait: {} }));
  const newer = await pty.start(shell("true", { wait: {} }));
  await assert.rejects(pty.read({ id: older.id }), /was evicted.* exit 3/);
  await ptyctl("rm", newer.id);
  await assert.rejects(pty.read({ id: newer.id }), /was removed/);
});

test("a variable that the profile drops is named", async (t) => {
  const pty = await compactAgent(t, ["--profile", "sandbox"]);
  const start = async (env) => (await pty.start(shell("true", { env, wait: {} }))).rest;
  assert.equal(await start({ CI: "1" }), "[exit 0]");
  assert.match(await start({ CI: "1", TMUX: "x" }), /^\[exit 0; Not all of env .* drops TMUX\.\]$/);
  assert.match(await start({ TMPDIR: "/x" }), /replaces TMPDIR/);
});

test("an exit notice is one line, over MCP and in the plugin", async (t) => {
  const failing = shell("echo oops; exit 3", { notifyOnExit: true });
  const notice = /\[pty_\w+ "a test" ended: exit 3; last line "oops"\]/;
  const pty = await compactAgent(t);
  const { id, rest } = await pty.start(failing);
  await eventually(async () => notice.test(rest) || notice.test(await pty.read({ id })));

  const host = await PluginHost.start(t, { compact: true });
  assert.match(await host.call("spawn", failing), /^\[pty_\w+ running\]$/);
  assert.match((await eventually(() => host.messages[0])).text, notice);
});

test("the shell gives a command's status and output alone, and keeps its state", async (t) => {
  const pty = await compactAgent(t);
  const run = (command, more) => pty.shell({ command, ...more });
  assert.equal(await run("echo hello"), "[exit 0]\nhello");
  assert.equal(await run("cd /usr; X=1; false"), "[exit 1; now in /usr]");
  assert.equal(await run("cat <<END\n\tC:\\temp\\new $X!\nEND"), "[exit 0]\n\tC:\\temp\\new 1!");
  assert.match(await run("echo 'open"), /^\[the command is incomplete[^\n]*\]$/);
  assert.deepEqual(await Promise.all([run("echo $X"), run("echo $X")]), Array(2).fill("[exit 0]\n1"));
  assert.match(await run('echo "<$X>"', { id: "other", timeoutMs: 600_000 }), /^\[exit 0; .*new shell.*\]\n<>$/);

  const digest = await run("seq 5000");
  const offset = Number(/offset (\d+)\]/.exec(digest)[1]);
  assert.match(await pty.read({ id: "shell", offset, limit: 1 }), /\]\n11$/);
  assert.match(await run("exit 3"), /^\[the shell ended: exit 3\]/);
  assert.match(await run('echo "<$X>"'), /^\[exit 0; .*new shell.*\]\n<>$/);
  for (const { id } of await allSessions()) await ptyctl("rm", id);
  assert.match(await run("true"), /new shell/);
});

test("a shell's painted prompt is not taken for a menu", async (t) => {
  const pty = await compactAgent(t);
  const env = { PS1: "\\[\\e[44m\\]me\\[\\e[m\\] " };
  const { id } = await pty.start({ command: "bash", args: ["--norc"], env, description: "", wait: {} });
  assert.equal(await pty.write({ id, data: "echo hi\n", wait: {} }), "[waiting for input]\nhi\nme ");
});

test("a command that asks or runs on gives its status to the write or read that sees it end", async (t) => {
  const cwd = temporaryDirectory();
  const pty = await compactAgent(t, [], cwd);
  const [id, wait] = ["shell", {}];
  const run = (command, timeoutMs) => pty.shell({ command, timeoutMs });
  assert.match(await run("read -p 'Sure? ' a; read -s b; echo $a ${#b}; false"), /^\[waiting for input; .*\]\nSure\? $/);
  assert.match(await run("echo never", 0), /^\[the shell is busy.*not run/);
  assert.equal(await pty.write({ id, data: "y\n", wait }), "[wants a password]");
  assert.equal(await pty.write({ id, data: "abc\n", wait }), "[exit 1]\ny 3");

  await run("mkfifo gate");
  const open = () => writeFile(`${cwd}/gate`, "");
  assert.match(await run("cat gate; echo up; cat gate; false", 0), /^\[running; /);
  await open();
  assert.equal(await pty.read({ id, wait: { for: "up" } }), "[running; matched]\nup");
  await open();
  assert.equal(await pty.read({ id, wait: { for: "never printed" } }), "[exit 1]");

  await run("cat gate; (exit 4)", 0);
  await open();
  await ptyctl("wait", id, "--input");
  assert.match(await pty.write({ id, data: "y\n", wait }), /^\[exit 4; Nothing was sent/);

  await run("cat gate; false", 0);
  await open();
  await ptyctl("exec", id, "true");
  assert.match(await pty.read({ id, wait }), /^\[its status is unknown; somebody else's/);

  assert.match(await run("vim --clean"), /^\[screen, cursor 1,1; .*\]\n2-\d+\|~/);
  assert.equal(await pty.write({ id, data: ":cq\n", wait: { exit: true } }), "[exit 1]");
});

test("the plugin asks about each command of a line, and about a directory outside", async (t) => {
  const host = await PluginHost.start(t, { compact: true });
  const run = (command) => host.call("shell", { command });
  host.decide = async ({ resources }) => {
    if (resources.some((resource) => resource.startsWith("touch "))) throw new Error("a rule");
  };
  await assert.rejects(run("true; touch made"), /denied: a rule/);
  assert.equal(await host.call("list", {}), "[0 sessions]");
  assert.equal(await run("ls && cd /usr"), "[exit 0; now in /usr]");
  await run("pwd");
  assert.deepEqual(
    host.asks.slice(1).map(({ action, resources }) => [action, ...resources]),
    [["shell", "ls && cd /usr", "ls", "cd /usr"], ["shell", "pwd"], ["external_directory", "/usr/*"]],
  );
});
