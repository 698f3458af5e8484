import assert from "node:assert/strict";
import { test } from "node:test";
import { assertAgreement, CASES, Random } from "./cases.js";
import { playOnEngine, playOnXtermJs, render, screenOf } from "./terminals.js";

// Where the engine differs from xterm.js on purpose, with an example at 10x5. The generated cases
// steer around these.
const DIFFERENCES = [
  ["while a wrap is due, xterm has the cursor on the last column, and xterm.js past it", "0123456789^[K"],
  ["xterm moves from where the cursor is in origin mode; xterm.js adds the margin again", "^[2;5r^[?6h^[Cx"],
  ["xterm saves origin mode with the cursor", "^[2;4r^[?6h^7^[?6l^8^[Hx"],
  ["xterm has one set of tab stops for both screens", "^[3g^[?1049h\tx"],
  ["xterm has one set of margins for both screens", "^[2;3r^[?1049h1\r\n2\r\n3\r\n4"],
  ["a flag takes two columns, and xterm.js makes room for one in insert mode", "abc^[H^[4h🇳🇴"],
  ["xterm has left and right margins", "^[?69h^[2;3s^[2Gwxyz"],
  ["xterm fills, erases and copies rectangles", "^[42;1;1;2;2$x"],
  ["xterm's reverse wrap also crosses the end of a line that did not wrap", "a\r\n^[?45h\bx"],
  ["xterm gives the rows that SD brings in the background colour", "^[44m^[T"],
  ["a program that asks for 80 columns expects a clear screen", "old^[?3l"],
];

const TEXT = ["a", "word ", "a line that wraps", "q^[#b"];
const WIDE = ["日", "日本語", "e\u0301", "👩‍💻", "👍🏽"];
const ALL_TEXT = [...TEXT, ...WIDE, "🇳🇴"];
const PENS = ["^[m", "^[m", "^[1m", "^[2;3m", "^[22;23m", "^[4m", "^[4:3m", "^[21m", "^[24m", "^[5;7m", "^[8;9;53m",
  "^[25;27;28;29;55m", "^[3#m", "^[9#m", "^[38;5;1#0m", "^[38;2;#;#;#m", "^[38:2::#:#:#m", "^[39m", "^[4;58;5;#m", "^[4:5;58:2::#:#:#m"];
const BACKGROUNDS = ["^[4#m", "^[10#m", "^[48;5;2#0m", "^[49m"];
const MOVES = ["\r", "\r\n", "\r\n", "^[#;#H", "^[#;9H", "^[H", "^[#G", "^E"];
const RELATIVE_MOVES = ["\n", "\b", "\t", "^[#A", "^[#B", "^[#C", "^[#D", "^[#E", "^[#F", "^[#d", "^[#I", "^[#Z", "^D", "^M"];
// xterm.js throws if it is to erase up to the last cell of the screen.
const ERASES = ["^[J", "^[#G^[1J", "^[2J", "^[K", "^[1K", "^[2K", "^[#X"];
const EDITS = [...ERASES, "^[#@", "^[#P", "^[#L", "^[#M", "^[#S", "^[m^[#T", "^[# @", "^[# A", "^[#'}", "^[#'~"];
const MODES = ["^[#;#r", "^[r", "^[4h", "^[4l", "^[20h", "^[20l", "^[?7l", "^[?7h", "^c",
  "^(0lqk^(B\r", "^)0\x0elqk\x0f\r", "^[H^7^[3#m^[#;#Hx^8",
  "^[m^]8;;http://#^\\link^]8;;^\\\r"];
const TAB_STOPS = ["^H", "^[g", "^[3g"];
const SCREENS = ["^[m^[r^[?1049h^[?1049l^[?1049h", "^[m^[r^[?1049hx^[?1049l"];

// Text is followed by a move that ends a wrap which is due.
function outputCase(random, text, others) {
  const step = () =>
    random.between(0, 2) === 0
      ? random.many(2, () => random.sequence(text)).join("") + random.sequence(MOVES)
      : random.sequence(random.pick(others));
  return { size: [random.between(7, 12), random.between(3, 7)], steps: random.many(30, step) };
}

async function onBoth(cases, describe = screenOf) {
  const views = playOnEngine(cases);
  const expected = await Promise.all(cases.map(playOnXtermJs));
  return views.map((view, index) => [describe(view), describe(expected[index])]);
}

// The engine's scrollback is seen as a viewer sees it: through a redraw.
async function withRedraws(cases) {
  const views = playOnEngine(cases);
  const redraws = views.map(({ rows, redraw }) => ({ size: [rows[0].cells.length, rows.length], steps: [redraw] }));
  const redrawn = await Promise.all(redraws.map(playOnXtermJs));
  return views.map((view, index) => [view, redrawn[index]]);
}

test("output gives the same text, attributes and cursor", () => {
  const random = new Random();
  const others = () => [PENS, BACKGROUNDS, MOVES, RELATIVE_MOVES, EDITS, EDITS, [...MODES, ...random.pick([TAB_STOPS, SCREENS])]];
  return assertAgreement(random.many(CASES, () => outputCase(random, TEXT, others())), onBoth);
});

test("wide characters and clusters take the same cells", () => {
  const random = new Random();
  const others = [MOVES, RELATIVE_MOVES, ERASES];
  return assertAgreement(random.many(CASES, () => outputCase(random, ALL_TEXT, others)), onBoth);
});

function resizeCase(random, otherSize) {
  const size = [random.between(4, 14), random.between(3, 7)];
  const line = () => random.many(random.between(0, 4), () => random.sequence([...TEXT, "日本語", ...PENS.slice(0, 8)])).join("");
  const step = () => (random.between(0, 3) === 0 ? otherSize(size) : `${line()}^[m.\r\n`.replace("^", "\x1b"));
  return { size, steps: random.many(16, step) };
}

test("a change of height moves the same rows to and from the scrollback", () => {
  const random = new Random();
  const cases = random.many(CASES, () => resizeCase(random, ([cols]) => [cols, random.between(1, 8)]));
  return assertAgreement(cases, onBoth);
});

// The engine fills blank rows below the cursor before it scrolls any text off, so that a short
// screen stays in view. xterm.js does that only while it has no scrollback. So this compares all
// rows, and the cursor's place among them.
test("a change of width wraps the screen and the scrollback in the same way", () => {
  const random = new Random();
  const cases = random.many(CASES, () => resizeCase(random, () => [random.between(4, 14), random.between(3, 7)]));
  const describe = ({ above, rows, cursor: [row, col] }) => {
    const all = [...above, ...rows.slice(0, row + 1)];
    return { rows: render(all), wrapped: all.map(({ wrapped }) => wrapped), col };
  };
  return assertAgreement(cases, async (some) => {
    const expected = await Promise.all(some.map(playOnXtermJs));
    return (await withRedraws(some)).map(([view, { above }], index) => [describe({ ...view, above }), describe(expected[index])]);
  });
});

test("a redraw gives xterm.js the engine's screen", () => {
  const random = new Random();
  const others = [PENS, BACKGROUNDS, MOVES, RELATIVE_MOVES, EDITS, MODES, TAB_STOPS, SCREENS, TEXT, WIDE];
  const cases = random.many(CASES, () => {
    const { size, steps } = outputCase(random, ALL_TEXT, others);
    steps.splice(random.between(0, steps.length), 0, [random.between(7, 12), random.between(3, 7)]);
    return { size, steps };
  });
  return assertAgreement(cases, async (some) => (await withRedraws(some)).map((views) => views.map(screenOf)));
});

for (const [reason, output] of DIFFERENCES) {
  test(`differs: ${reason}`, async () => {
    const [[ours, theirs]] = await onBoth([{ size: [10, 5], steps: [output.replaceAll("^", "\x1b")] }]);
    assert.notDeepEqual(ours, theirs);
  });
}
