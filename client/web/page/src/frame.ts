import { FitAddon } from "@xterm/addon-fit";
import type { Terminal } from "@xterm/xterm";
import type { Size } from "./api";

export const FONT_SIZE = 14;
const MIN_FONT_SIZE = 11;
const MAX_CELLS = 1000;

/** Shows a terminal in an element that may be too small for it: in smaller type, then scrolled. */
export class Frame {
  private readonly fit = new FitAddon();

  constructor(
    private readonly terminal: Terminal,
    parent: HTMLElement,
  ) {
    terminal.loadAddon(this.fit);
    terminal.open(parent);
    terminal.onCursorMove(() => this.revealCursor());
  }

  /** Goes back to the usual type, and gives the size that fills the element then. */
  fill(): Size | undefined {
    return this.room(FONT_SIZE);
  }

  shrinkToFit(): void {
    for (let fontSize = FONT_SIZE; fontSize >= MIN_FONT_SIZE; fontSize--) {
      const room = this.room(fontSize);
      if (!room || (room.cols >= this.terminal.cols && room.rows >= this.terminal.rows)) break;
    }
    this.revealCursor();
  }

  revealSelection(): void {
    const selection = this.terminal.getSelectionPosition();
    if (selection) this.reveal(selection.start.y - this.terminal.buffer.active.viewportY);
  }

  private revealCursor(): void {
    const { baseY, cursorY, viewportY } = this.terminal.buffer.active;
    if (viewportY === baseY && !this.terminal.hasSelection()) this.reveal(cursorY);
  }

  private reveal(row: number): void {
    const rows = this.terminal.element?.querySelector(".xterm-rows");
    rows?.children[row]?.scrollIntoView({ block: "nearest" });
  }

  private room(fontSize: number): Size | undefined {
    this.terminal.options.fontSize = fontSize;
    const size = this.fit.proposeDimensions();
    if (!size?.cols || !size.rows) return undefined;
    return { cols: Math.min(size.cols, MAX_CELLS), rows: Math.min(size.rows, MAX_CELLS) };
  }
}
