import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { setTimeout as delay } from "node:timers/promises";
import { assertAgreement, CASES, Random } from "./cases.js";
import { playOnEngine, playOnXtermJs, screenOf } from "./terminals.js";

// Where the engine follows xterm and not tmux, with an example at 10x5. The generated cases steer
// around these.
const DIFFERENCES = [
  ["while a wrap is due, xterm has the cursor on the last column, and tmux past it", "0123456789\bx"],
  ["xterm goes to the first column after IL and DL", "abc^[Lx"],
  ["xterm's backspace stops in the first column, even of a wrapped row", "0123456789a\b\bx"],
  ["xterm's REP goes on in the next row", "x^[12b"],
  ["xterm clears the alternate screen even if it is showing already", "^[?1049hx^[?1049h"],
  ["xterm moves columns", "abc^[ @"],
];

const directory = mkdtempSync(join(tmpdir(), "tmux-"));
const socket = join(directory, "socket");
const tmux = (...args) => execFileSync("tmux", ["-u", "-S", socket, "-f", "/dev/null", ...args], { encoding: "utf8", env: { ...process.env, LC_ALL: "C.UTF-8" } });
tmux("new-session", "-d", "cat", ";", "set", "-g", "status", "off");
after(() => {
  tmux("kill-server");
  rmSync(directory, { recursive: true });
});

let sessions = 0;

// A pane prints each part of the output when it is told to, and then sets its title.
async function playOnTmux({ size: [cols, rows], steps }) {
  const name = `case${sessions++}`;
  tmux("new-session", "-d", "-s", name, "-x", cols, "-y", rows,
    "sh", "-c", `stty -echo -opost; printf '\\033]2;ready\\a'; while read -r part; do cat "$part"; done`);
  const awaitTitle = async (title) => {
    while (tmux("display", "-p", "-t", name, "#{pane_title}") !== `${title}\n`) await delay(1);
  };
  let output = "";
  const flush = async (title) => {
    writeFileSync(join(directory, "part"), `${output}\x1b]2;${title}\x07`);
    output = "";
    tmux("send-keys", "-t", name, join(directory, "part"), "Enter");
    await awaitTitle(title);
  };
  await awaitTitle("ready");
  for (const [index, step] of steps.entries()) {
    if (Array.isArray(step)) await flush(index).then(() => tmux("resize-window", "-t", name, "-x", step[0], "-y", step[1]));
    else output += step;
  }
  await flush("end");
  const [state, ...lines] = tmux("display", "-p", "-t", name, "#{cursor_y} #{cursor_x} #{pane_width} #{pane_height}", ";",
    "capture-pane", "-p", "-e", "-N", "-t", name, ";", "kill-session", "-t", name).slice(0, -1).split("\n");
  const [row, col, ...size] = state.split(" ").map(Number);
  // xterm.js only reads the capture's colours.
  const view = await playOnXtermJs({ size, steps: [lines.join("\r\n")] });
  return { ...view, cursor: [row, Math.min(col, size[0] - 1)] };
}

async function onBoth(cases) {
  const results = [];
  for (const [index, view] of playOnEngine(cases).entries()) {
    results.push([screenOf(view), screenOf(await playOnTmux(cases[index]))]);
  }
  return results;
}

const TEXT = ["a", "word", "a-line-that-wraps", "e\u0301", "^[1;3#mpen^[m", "^[4:3;58;5;#;7mpen^[m", "^[38;2;#;#;#mpen^[m"];
const MOVES = ["\r", "\r\n", "\r\n", "^[#;#H", "^[H", "^[#G"];
const OTHERS = [...MOVES, "\n", "^[#A", "^[#B", "^[#C", "^[#D", "^[#d", "^M", "^[J", "^[1J", "^[2J", "^[K", "^[1K", "^[2K", "^[#X", "^[@",
  "^[#P", "^[r^[#;1H^[L", "^[r^[#;1H^[#M", "^[#S", "^[#T", "^[#;#r", "^[r", "^7^[#;#Hx^8", "^[?1049h^[2J"];

// Each takes tens of milliseconds.
const COUNT = Math.ceil(CASES / 6);

test("output gives the same text, attributes and cursor", { timeout: 600_000 }, () => {
  const random = new Random();
  const step = () => random.between(0, 2) === 0 ? random.sequence(TEXT) + random.sequence(MOVES) : random.sequence(OTHERS);
  return assertAgreement(random.many(COUNT, () => ({ size: [10, 6], steps: random.many(40, step) })), onBoth);
});

// On a screen that is not full, tmux scrolls text off although there are blank rows below it.
test("a full screen is wrapped anew in the same way", { timeout: 600_000 }, () => {
  const random = new Random();
  const line = () => `\r\n${random.many(random.between(1, 3), () => random.sequence([...TEXT, "日本語"])).join("")}`;
  const step = () => random.between(0, 4) === 0 ? [random.between(5, 14), 4] : line();
  const fill = "1\r\n".repeat(30);
  const cases = random.many(COUNT, () => ({ size: [10, 4], steps: random.many(12, step) }));
  return assertAgreement(cases, (some) => onBoth(some.map(({ size, steps }) => ({ size, steps: [fill, ...steps] }))));
});

for (const [reason, output] of DIFFERENCES) {
  test(`differs: ${reason}`, { timeout: 600_000 }, async () => {
    const [[ours, theirs]] = await onBoth([{ size: [10, 5], steps: [output.replaceAll("^", "\x1b")] }]);
    assert.notDeepEqual(ours, theirs);
  });
}
