// A wait for input never ends before the program has answered. STEPS (see `run`) says how often.
import assert from "node:assert/strict";
import { test } from "node:test";
import { connectMcp } from "./mcp-host.js";
import { textOf } from "./support.js";

const STEPS = Number(process.env.STEPS);
const wait = { input: true, timeoutMs: 50_000 };

/** @type {Record<string, {args: string[], product: (n: number) => string}>} */
const REPLS = {
  node: { args: [], product: (n) => `${n}*7` },
  python3: { args: ["-q"], product: (n) => `${n}*7` },
  bash: { args: ["--norc"], product: (n) => `expr ${n} '*' 7` },
  gdb: { args: ["-q", "-nx"], product: (n) => `print ${n}*7` },
};

// They run side by side, so each is the others' load.
test("a wait for input ends after the answer and the next prompt", { concurrency: true }, async (all) => {
  await Promise.all(Object.entries(REPLS).map(([command, { args, product }]) => all.test(command, async (repl) => {
    const { call } = await connectMcp(repl, { args: ["mcp"] });
    const env = { NODE_REPL_HISTORY: "", HISTFILE: "" };
    const { id } = await call("spawn", { command, args, env, description: "a test", wait });
    const early = [];
    for (let n = 1000; n < 1000 + STEPS; n++) {
      const lines = textOf(await call("write", { id, data: `${product(n)}\n`, wait }));
      if (!lines.at(-2)?.endsWith(String(n * 7)) || !lines.at(-1)?.endsWith(" ")) early.push(lines);
    }
    assert.deepEqual(early, []);
  })));
});
