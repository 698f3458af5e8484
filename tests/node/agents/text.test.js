// What an agent reads of real programs that draw over what they have printed.
import assert from "node:assert/strict";
import { test } from "node:test";
import { connectMcp } from "./mcp-host.js";
import { ptyctl, textOf } from "./support.js";

const json = async (...args) => JSON.parse(await ptyctl("--json", ...args));
const wait = (id, ...conditions) => json("wait", id, "--timeout", "50", ...conditions);

async function spawn(t, size, ...command) {
  const id = (await ptyctl("spawn", "--size", size, "--", ...command)).trim();
  t.after(async () => {
    await ptyctl("stop", id).catch(() => {});
    await ptyctl("rm", id);
  });
  return id;
}

async function linesOfScript(t, script) {
  const id = await spawn(t, "60x10", "node", "--input-type=module", "--eval", script);
  await wait(id);
  return { id, lines: textOf(await json("read", id)) };
}

test("Node's REPL: the preview of a result is not read, and a wrapped line is one line", async (t) => {
  const id = await spawn(t, "20x10", "env", "NODE_REPL_HISTORY=", "node");
  const send = async (pattern, ...input) => {
    const { startCursor } = await json(input[0], id, ...input.slice(1));
    return wait(id, "--since", String(startCursor), "--for", pattern);
  };
  await wait(id, "--for", "^> $");
  await send("6\\*", "write", "6*");
  await send("^48$", "write", "8");
  await send("48\\n> \\z", "keys", "Enter");
  // Node loses count of its rows if a line wraps in the middle of a write.
  await send("^211$", "write", "1 + 10 + 100 + 100");
  await send("11111", "write", "0 + 10000");
  await send("11131", "keys", "C-a", "2");
  await send("11131\\n> \\z", "keys", "Enter");
  assert.deepEqual(textOf(await json("read", id, "--tail", "5")), ["> 6*8", "48", "> 21 + 10 + 100 + 1000 + 10000", "11131", "> "]);
});

test("three bars of cli-progress are three lines", async (t) => {
  const { id, lines } = await linesOfScript(t, `
    import { MultiBar } from "cli-progress";
    const bars = new MultiBar({ format: "{name} {value}/{total}", forceRedraw: true });
    const layers = ["a", "b", "c"].map((name) => bars.create(100, 0, { name }));
    for (let step = 1; step <= 100; step++) {
      for (const layer of layers) layer.update(step);
      if (step === 50) bars.log("half way\\n");
      bars.update();
    }
    bars.stop();
    console.log("ERROR");`);
  assert.deepEqual(lines, ["half way", "a 100/100", "b 100/100", "c 100/100", "ERROR"]);
  assert.equal((await wait(id, "--for", "^b 37/100$")).match, "b 37/100");
});

test("log-update's list is there in its last form, as on the screen", async (t) => {
  const { id, lines } = await linesOfScript(t, `
    import draw from "log-update";
    for (let left = 200; left > 0; left--) draw(["building", ...Array(left % 6).fill("task " + left)].join("\\n"));
    draw("✔ built\\n✖ tests failed");
    draw.done();`);
  assert.deepEqual(lines, ["✔ built", "✖ tests failed"]);
  assert.equal((await ptyctl("screen", id)).trimEnd(), lines.join("\n"));
});

test("with --record, an agent finds what has left the ring, also once the session is removed", async (t) => {
  const { call } = await connectMcp(t, { args: ["mcp", "--record"] });
  const { id } = await call("spawn", {
    command: "sh",
    args: ["-c", "echo warning: early; seq 400000"],
    description: "A long build",
    wait: { exit: true },
  });
  assert.deepEqual(textOf(await call("read", { id, pattern: "warning" })), ["warning: early"]);
  await call("kill", { id, cleanup: true });
  const gone = await call("read", { id, offset: 1, limit: 2, wait: { exit: true } });
  assert.deepEqual([textOf(gone), gone.exitCode, gone.totalLines], [["1", "2"], 0, 400001]);
  await ptyctl("recordings", "--delete", id);
});
