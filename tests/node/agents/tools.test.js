// What an agent gets done with the tools, and in how many calls.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { test } from "node:test";

import { PluginHost } from "./plugin-host.js";
import { allSessions, assertFields, eventually, run, shell, textOf } from "./support.js";

const agent = async (t, options) => (await PluginHost.start(t, options)).agent();
const finished = (script, more) => shell(script, { wait: { exit: true }, ...more });
const bytesOf = (result) => Buffer.byteLength(JSON.stringify(result));

test("one call starts a dev server and learns its port from coloured output", async (t) => {
  const server = String.raw`require("http").createServer((_, response) => response.end("up"))
    .listen(0, "127.0.0.1", function () {
      console.log("\x1b[32mLocal:\x1b[0m http://localhost:\x1b[1m" + this.address().port + "\x1b[0m/");
    })`;
  const { reason, state, match } = await (
    await agent(t)
  ).spawn({
    command: "node",
    args: ["-e", server],
    description: "dev server",
    wait: { for: String.raw`localhost:\d+/` },
  });
  assert.deepEqual([reason, state], ["pattern", "running"]);
  assert.equal(await run("curl", ["-s", `http://${match}`]), "up");
});

test("one call evaluates an expression in a Python REPL", async (t) => {
  const pty = await agent(t);
  const wait = { input: true };
  const { id } = await pty.spawn({ command: "python3", description: "REPL", wait });
  for (const [expression, value] of [
    ["6 * 7", "42"],
    ["2 ** 10", "1024"],
  ]) {
    const answer = await pty.write({ id, data: `${expression}\n`, wait });
    assert.equal(answer.reason, "input");
    // Python 3.13 moves up and prints a newline before each prompt, which is an empty line here.
    const lines = textOf(answer).filter((text) => text !== "");
    assert.deepEqual(lines.slice(1), [value, ">>> "]);
    const { totalLines, cursor } = answer;
    assertFields(await pty.read({ id, since: cursor }), { lines: [], totalLines });
  }
});

test("one call shows vim's screen after an edit", async (t) => {
  const host = await PluginHost.start(t);
  const pty = host.agent();
  writeFileSync(`${host.directory}/notes`, "first\nsecond\n");
  const args = ["--clean", "notes"];
  const { id } = await pty.spawn({
    command: "vim",
    args,
    description: "",
    wait: { for: "second" },
  });
  const data = ":s/first/edited/\r";
  const { screen } = await pty.write({ id, data, wait: { input: true } });
  assert.deepEqual(textOf(screen).slice(0, 3), ["edited", "second", "~"]);
  assertFields(screen, { cols: 120, rows: 40, cursorRow: 1, cursorCol: 1 });
});

test("one call learns that a command is at a password prompt", async (t) => {
  const pty = await agent(t);
  const args = ["-c", "import getpass; print(len(getpass.getpass()))"];
  const asked = await pty.spawn({
    command: "python3",
    args,
    description: "",
    wait: { input: true },
  });
  assertFields(asked, { reason: "input", passwordPrompt: true, waitingForInput: true });
  const answer = await pty.write({ id: asked.id, data: "hunter2\n", wait: { exit: true } });
  assert.equal(textOf(answer).at(-1), "7");
  assert.doesNotMatch(JSON.stringify(answer), /hunter2/);
});

test("one call runs a long build and shows its last error in under 8 KB", async (t) => {
  const pty = await agent(t);
  const build = String.raw`seq -f 'compiling unit%g.c' 50000
    seq 1000 | while read n; do printf '\r\033[Kstep %s/1000' $n; done
    printf '\n\033[31merror:\033[0m undefined reference to main\n'; exit 2`;
  const result = await pty.spawn(finished(build));
  t.diagnostic(`${bytesOf(result)} bytes`);
  assert.ok(bytesOf(result) < 8000);
  assertFields(result, { reason: "exit", exitCode: 2, totalLines: 50_002 });
  assert.equal(textOf(result)[0], "compiling unit1.c");
  assert.deepEqual(textOf(result).slice(-2), [
    "step 1000/1000",
    "error: undefined reference to main",
  ]);
  assert.equal(result.omittedLines + result.lines.length, 50_002);

  const offset = Number(/offset (\d+)/.exec(result.note)[1]);
  const numbers = result.lines.map((line) => line.number);
  assert.ok(numbers.includes(offset) && !numbers.includes(offset + 1));
  const next = await pty.read({ id: result.id, offset, limit: 1 });
  assert.deepEqual(textOf(next), [`compiling unit${offset + 1}.c`]);
});

test("a 500-line git diff ends without input", async (t) => {
  const host = await PluginHost.start(t);
  const setup = `git init -q && git config core.pager less && : >f && git add f && seq 500 >f`;
  await run("sh", ["-c", setup], { cwd: host.directory });
  const diff = { command: "git", args: ["diff"], description: "diff", wait: { exit: true } };
  const result = await host.agent().spawn(diff);
  assertFields(result, { reason: "exit", exitCode: 0, totalLines: 505 });
  assert.equal(textOf(result).at(-1), "+500");
});

test("the environment is fixed, apart from the variables that are passed on", async (t) => {
  process.env.HOST_SECRET = "secret";
  const env = async (options, more) => {
    const parameters = { command: "env", description: "", wait: { exit: true }, ...more };
    const lines = textOf(await (await agent(t, options)).spawn(parameters));
    return Object.fromEntries(lines.map((line) => line.split("=")));
  };
  const { PTYD_SESSION, PTYD_PROFILE, ...fixed } = await env({});
  assert.match(`${PTYD_SESSION} ${PTYD_PROFILE}`, /^pty_[0-9a-f]{8} (default|opencode)$/);
  assert.deepEqual(fixed, {
    HOME: "/home/alice",
    USER: "alice",
    LOGNAME: "alice",
    SHELL: "/bin/bash",
    LANG: "C.UTF-8",
    TERM: "xterm-256color",
    PATH: process.env.PATH,
    PAGER: "cat",
    GIT_PAGER: "cat",
    MANPAGER: "cat",
    SYSTEMD_PAGER: "cat",
  });
  const chosen = await env({ passEnv: ["HOST_SECRET"] }, { env: { LANG: "C" } });
  assertFields(chosen, { HOST_SECRET: "secret", PATH: "/usr/bin:/bin", LANG: "C" });
});

test("a wait on a read matches what is unread, and gives it once", async (t) => {
  const pty = await agent(t);
  const { id } = await pty.spawn(shell("echo early; read v; echo late; read v"));
  await run("ptyctl", ["wait", id, "--input"]);
  const first = await pty.read({ id, wait: { for: "EARLY" }, ignoreCase: true });
  assertFields(first, { reason: "pattern", match: "early", lines: [{ number: 1, text: "early" }] });
  const again = await pty.read({ id, wait: { for: "early", timeoutMs: 0 } });
  assertFields(again, { reason: "timeout", lines: [], state: "running", cursor: first.cursor });
  await pty.write({ id, data: "go\n" });
  assert.deepEqual(textOf(await pty.read({ id, wait: { input: true } })), ["go", "late"]);
  assert.deepEqual(textOf(await pty.read({ id, since: first.cursor })), ["go", "late"]);
  assert.deepEqual(textOf(await pty.read({ id, tail: 1 })), ["late"]);
  assert.equal((await pty.read({ id, wait: { idleMs: 10 } })).reason, "idle");
});

test("a write says when it passes over output that was never read", async (t) => {
  const pty = await agent(t);
  const { id } = await pty.spawn(shell("echo unread; read v"));
  await run("ptyctl", ["wait", id, "--input"]);
  const answer = await pty.write({ id, data: "x\n", wait: { exit: true } });
  assert.deepEqual(textOf(answer), ["x"]);
  assert.match(answer.note, /pty_read with since 0/);
});

test("escapes, literal text and keys arrive as the right bytes", async (t) => {
  const pty = await agent(t);
  const script = "stty raw -echo; echo ready; head -c 9 | od -An -tx1";
  const { id } = await pty.spawn(shell(script, { wait: { for: "ready" } }));
  await pty.write({ id, data: String.raw`\u00e9\xff` });
  await pty.write({ id, data: String.raw`\n`, literal: true });
  const answer = await pty.write({ id, data: "", keys: ["Up", "Enter"], wait: { exit: true } });
  assert.deepEqual(textOf(answer), [" c3 a9 ff 5c 6e 1b 5b 41 0d"]);
});

test("cols and rows size the terminal, and a read can show the screen", async (t) => {
  const pty = await agent(t);
  const wait = { input: true };
  const { id } = await pty.spawn(shell("while stty size; do read v; done", { cols: 50, wait }));
  await pty.write({ id, data: "\n", rows: 10, wait });
  const { screen } = await pty.read({ id, screen: true });
  assert.deepEqual(screen.lines, [
    { number: 1, text: "40 50" },
    { number: 3, text: "10 50" },
  ]);
});

test("a signal interrupts a shell's job and leaves the shell", async (t) => {
  const pty = await agent(t);
  const { id } = await pty.spawn({ command: "sh", description: "", wait: { input: true } });
  await pty.write({ id, data: "sh -c 'echo $((6*7)); exec sleep 600'\n", wait: { for: "42" } });
  assertFields(await pty.kill({ id, signal: "int" }), { state: "running", removed: false });
  const answer = await pty.write({ id, data: "exit\n", wait: { exit: true } });
  assertFields(answer, { result: "exit-code", exitCode: 130 });
});

test("odd and excessive output gives valid results within the hosts' limits", async (t) => {
  const pty = await agent(t);
  const odd = String.raw`printf 'x\377y\000z\n'; python3 -c 'print("😀" * 5000)'`;
  const { id } = await pty.spawn(finished(odd));
  assert.deepEqual(textOf(await pty.read({ id })), ["x\uFFFDyz", `${"😀".repeat(1999)}…`]);

  const flood = await pty.spawn(finished(`yes '${'"'.repeat(99)}' | head -n 50000`));
  const page = await pty.read({ id: flood.id, limit: 2000 });
  assert.ok(bytesOf(page) < 51_200 && page.droppedBytes > 0);
  assert.equal(page.lines.length + page.omittedLines, 2000);
  assert.equal(page.nextOffset, page.lines.at(-1).number);
});

test("a million characters are kept, and an offset reaches any of their lines", async (t) => {
  const pty = await agent(t);
  const { id } = await pty.spawn(finished(`yes ${"😀".repeat(80)} | head -n 12500`));
  for (const offset of [0, 12_499]) {
    const lines = [{ number: offset + 1, text: "😀".repeat(80) }];
    assertFields(await pty.read({ id, offset, limit: 1 }), { lines, droppedBytes: undefined });
  }
});

test("a search that would take long is given up, and says what to do", async (t) => {
  const pty = await agent(t);
  const noise =
    "import random; random.seed(1); [print(f'{random.getrandbits(1000):b}') for _ in range(2000)]";
  const { id } = await pty.spawn(finished(`python3 -c "${noise}"`));
  await assert.rejects(pty.read({ id, pattern: "1[01]{900}x" }), /limit of 250 ms. Simplify it/);
});

test("a line that the terminal would cut is reported", async (t) => {
  const pty = await agent(t);
  const { id } = await pty.spawn(shell("cat >/dev/null"));
  assert.match((await pty.write({ id, data: `${"x".repeat(5000)}\n` })).note, /beyond 4095 bytes/);
});

test("a write that nobody reads gives up, and says what to do", async (t) => {
  const pty = await agent(t);
  const { id } = await pty.spawn(
    shell("stty raw -echo; echo ok; sleep 600", { wait: { for: "ok" } }),
  );
  const write = () => pty.write({ id, data: "x".repeat(65_536) });
  await assert.rejects(write().then(write), /pty_read/);
});

test("errors say what to do next", async (t) => {
  const pty = await agent(t);
  await assert.rejects(pty.spawn({ command: "ls -l", description: "" }), /arguments go in `args`/);
  await assert.rejects(pty.spawn(shell("true", { workdir: "nowhere" })), /workdir: .*ENOENT/);
  await assert.rejects(
    pty.spawn(shell("true", { wait: { for: "(" } })),
    /wait\.for: .* Correct it/,
  );
  await assert.rejects(pty.spawn(shell("\ud83d")), /half of a surrogate pair/);
  await assert.rejects(pty.read({ id: "pty_00000000" }), /pty_list shows your sessions/);
  assert.deepEqual(await allSessions(), []);
  const { id } = await pty.spawn(finished("true"));
  await assert.rejects(pty.write({ id, data: "x" }), /has ended.*pty_spawn/);
  await assert.rejects(pty.write({ id, data: "x".repeat(5_000_000) }), /limit/);
  await assert.rejects(pty.read({ id, since: 99 }), /since is past the limit of 0/);
});

test("the oldest finished session makes room, but not for a spawn that fails", async (t) => {
  const pty = await agent(t, { maxSessionsPerOwner: 3 });
  const ids = async () => (await pty.list()).map((session) => session.id);
  const running = await pty.spawn(shell("read v"));
  const [older, newer] = [await pty.spawn(finished("true")), await pty.spawn(finished("true"))];
  await assert.rejects(pty.spawn({ command: "/missing", description: "" }));
  assert.deepEqual(await ids(), [running.id, older.id, newer.id]);
  const newest = await pty.spawn(shell("read v"));
  assert.deepEqual(await ids(), [running.id, newer.id, newest.id]);
});

test("a person attaches, types and leaves while the agent carries on", async (t) => {
  const pty = await agent(t);
  const { id } = await pty.spawn(shell('echo ready; while read v; do echo "got:$v"; done'));
  const agentWaits = pty.read({ id, wait: { for: "got:person" } });

  const person = spawn("script", [
    "-qec",
    `stty cols 80 rows 24; ptyctl attach ${id}`,
    "/dev/null",
  ]);
  t.after(() => person.kill());
  let shown = "";
  person.stdout.on("data", (data) => (shown += data));
  await eventually(() => shown.includes("ready"));
  person.stdin.write("person\r");
  assert.equal((await agentWaits).reason, "pattern");
  person.stdin.write("\x1dd");
  assert.deepEqual(await once(person, "exit"), [0, null]);

  const answer = await pty.write({ id, data: "agent\n", wait: { for: "got:agent" } });
  assertFields(answer, { reason: "pattern", state: "running" });
});
