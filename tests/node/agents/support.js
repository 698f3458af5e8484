// What the agent tests share. They run as alice in a testbed in which ptyd is installed.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { promisify } from "node:util";

export const PLUGIN_DIR = "/usr/share/ptyd/opencode";
const PATIENCE_MS = 60_000;

export async function run(program, args, options) {
  return (await promisify(execFile)(program, args, options)).stdout;
}

export const ptyctl = (...args) => run("ptyctl", args);

/** As a person sees them: those of every owner. */
export const allSessions = async () => JSON.parse(await ptyctl("--json", "list"));

export const exists = async (id) => (await allSessions()).some((session) => session.id === id);

/** Resolves to the first truthy value of `condition`. */
export async function eventually(condition) {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await delay(20)) {
    const value = await condition();
    if (value) return value;
  }
  assert.fail(`this never held: ${condition}`);
}

const directories = [];
process.on("exit", () => {
  for (const path of directories) rmSync(path, { recursive: true, force: true });
});

export function temporaryDirectory() {
  directories.push(mkdtempSync(join(tmpdir(), "agents-")));
  return directories.at(-1);
}

/** The parameters of a spawn. */
export const shell = (script, more = {}) => ({
  command: "sh",
  args: ["-c", script],
  description: "a test",
  ...more,
});

export const ECHO_ONE_LINE = String.raw`read v; printf "got:%s\n" "$v"`;

export const textOf = ({ lines }) => lines.map((line) => line.text);

/** Compares only the fields that `expected` has. */
export function assertFields(actual, expected) {
  const picked = Object.fromEntries(Object.keys(expected).map((name) => [name, actual[name]]));
  assert.deepEqual(picked, expected, `${JSON.stringify(actual)} lacks ${JSON.stringify(expected)}`);
}

/** The first session id in a result. */
export const idIn = (text) => /pty_[0-9a-f]{8}/.exec(text)[0];
