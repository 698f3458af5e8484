// The terminals that are compared. Each plays a *case*: a size, and steps that are output or a new
// size. It gives a *view*: the rows' cells, which rows are wrapped, and the cursor.
import { execFileSync } from "node:child_process";
import headless from "@xterm/headless";

// The addon reads its tables from the start of a Buffer's memory, which small Buffers would share.
Buffer.poolSize = 0;
const { default: graphemes } = await import("@xterm/addon-unicode-graphemes");

/** The views of ptyd's engine, each with the `redraw` that a viewer would get. */
export function playOnEngine(cases) {
  const commands = cases.flatMap(({ size, steps }) => [
    `new ${size.join(" ")}`,
    ...steps.map((step) =>
      Array.isArray(step) ? `resize ${step.join(" ")}` : `feed ${Buffer.from(step).toString("hex")}`,
    ),
    "show",
  ]);
  const options = { input: commands.join("\n"), encoding: "utf8", maxBuffer: Infinity };
  const lines = execFileSync(process.env.SCREEN_PROBE, options).trimEnd().split("\n");
  return lines.map((line) => JSON.parse(line));
}

function colorParameters(base, isRgb, isPalette, color) {
  const underline = base === 50;
  const rgb = [color >> 16, (color >> 8) & 255, color & 255];
  if (isRgb) return [underline ? `58:2::${rgb.join(":")}` : `${base + 8};2;${rgb.join(";")}`];
  if (!isPalette) return [];
  if (underline) return [`58:5:${color}`];
  return [color < 8 ? base + color : color < 16 ? base + 52 + color : `${base + 8};5;${color}`];
}

// In the engine's spelling. xterm.js has no public way to an underline's style and colour, or to a
// link, and it gives a link an underline of its own.
function describeCell(terminal, cell) {
  const extended = cell.hasExtendedAttrs() ? cell.extended : undefined;
  const link = extended?.urlId && terminal._core._oscLinkService.getLinkData(extended.urlId);
  const style = link || !cell.isUnderline() ? 0 : cell.getUnderlineStyle();
  const color = (style && extended?.underlineColor) || 0;
  const mode = (color >> 24) & 3;
  const flags = [
    [cell.isBold(), 1],
    [cell.isDim(), 2],
    [cell.isItalic(), 3],
    [style, style > 1 ? `4:${style}` : 4],
    [cell.isBlink(), 5],
    [cell.isInverse(), 7],
    [cell.isInvisible(), 8],
    [cell.isStrikethrough(), 9],
    [cell.isOverline(), 53],
  ];
  const parameters = [
    0,
    ...flags.filter(([on]) => on).map(([, code]) => code),
    ...colorParameters(30, cell.isFgRGB(), cell.isFgPalette(), cell.getFgColor()),
    ...colorParameters(40, cell.isBgRGB(), cell.isBgPalette(), cell.getBgColor()),
    ...colorParameters(50, mode === 3, mode === 1 || mode === 2, color & (mode === 3 ? 0xffffff : 255)),
  ];
  const text = cell.getChars() || (cell.getWidth() === 0 ? "" : " ");
  return [text, `\x1b[${parameters.join(";")}m`, link ? `;${link.uri}` : ""];
}

/** The view also has the scrollback, as rows `above` the screen. */
export async function playOnXtermJs({ size: [cols, rows], steps }) {
  const options = { cols, rows, allowProposedApi: true, reflowCursorLine: true, logLevel: "off" };
  const terminal = new headless.Terminal(options);
  terminal.loadAddon(new graphemes.UnicodeGraphemesAddon());
  const flush = () => new Promise((resolve) => terminal.write("", resolve));
  for (const step of steps) {
    if (Array.isArray(step)) await flush().then(() => terminal.resize(...step));
    else terminal.write(step);
  }
  await flush();
  const buffer = terminal.buffer.active;
  const all = Array.from({ length: buffer.baseY + terminal.rows }, (_, y) => ({
    wrapped: y + 1 < buffer.length && buffer.getLine(y + 1).isWrapped,
    cells: Array.from({ length: terminal.cols }, (__, x) => describeCell(terminal, buffer.getLine(y).getCell(x))),
  }));
  const view = {
    above: all.slice(0, buffer.baseY),
    rows: all.slice(buffer.baseY),
    cursor: [buffer.cursorY, Math.min(buffer.cursorX, terminal.cols - 1)],
  };
  terminal.dispose();
  return view;
}

// Without an underline, its colour does not show.
const visibleSgr = (sgr) => (/\[0(;[123])*;4[;:m]/.test(sgr) ? sgr : sgr.replace(/;58:[\d:]+/, ""));

/** Rows as text, with each change of pen or link written where it happens. */
export function render(rows) {
  return rows.map(({ cells, wrapped }, row) => {
    // xterm leaves the column alone in which a wide character did not fit. xterm.js colours it.
    const padded = wrapped && cells.at(-1)[0] === " " && rows[row + 1]?.cells[1]?.[0] === "";
    let last = "\x1b[0m";
    const texts = cells.slice(0, padded ? -1 : undefined).map(([text, sgr, link]) => {
      if (text === "") return "";
      const pen = visibleSgr(sgr) + link;
      const change = pen === last ? "" : `{${pen.slice(2)}}`;
      last = pen;
      return change + text;
    });
    return texts.join("").trimEnd();
  });
}

/** What every comparison covers: text, attributes and cursor. */
export const screenOf = (view) => ({ rows: render(view.rows), cursor: view.cursor });
