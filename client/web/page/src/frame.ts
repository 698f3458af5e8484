import type { Terminal } from "@xterm/xterm";
import type { Size } from "./api";
import { append } from "./dom";

export const FONT_SIZE = 14;
const MIN_FONT_SIZE = 11;
const MAX_CELLS = 1000;
// As in page.css.
const PADDING = 6;

/**
 * Shows a terminal in an element that may be too small for it: in smaller type, then scrolled.
 *
 * The browser does the scrolling, since xterm.js does not follow a finger. The terminal sticks to
 * the top of a sheet that is taller by the height of its scrollback, and shows the lines that have
 * been scrolled to. Past the scrollback's end it moves up, and shows the rows that did not fit.
 */
export class Frame {
  private readonly scroller: HTMLElement;
  private readonly sheet: HTMLElement;
  /** The lines of scrollback that the sheet has room for. */
  private scrollback = 0;
  /** Where this last scrolled to, which tells the person's scrolling apart. */
  private placed = "";
  /** How much of the cursor's place is kept in view. Only typing may move the view sideways. */
  private follows: "nothing" | "row" | "cell" = "row";

  /** `stage` holds `parent` and the search, which must not change the session's size. */
  constructor(
    private readonly terminal: Terminal,
    parent: HTMLElement,
    private readonly stage: HTMLElement,
  ) {
    this.scroller = append(parent, "div", "scroller");
    this.scroller.tabIndex = -1;
    this.sheet = append(this.scroller, "div", "sheet");
    terminal.open(this.sheet);
    terminal.onRender(() => this.followTerminal());
    this.scroller.onscroll = (): void => this.followPerson();
    this.scroller.addEventListener("wheel", (event) => this.routeWheel(event), { capture: true });
  }

  dispose(): void {
    this.scroller.remove();
  }

  /** For scrolling by keyboard. */
  focus(): void {
    this.scroller.focus();
  }

  /** Goes back to the usual type, and gives the size that fills the element then. */
  fill(): Size {
    return this.room(FONT_SIZE);
  }

  shrinkToFit(): void {
    for (let fontSize = FONT_SIZE; fontSize >= MIN_FONT_SIZE; fontSize--) {
      const room = this.room(fontSize);
      if (room.cols >= this.terminal.cols && room.rows >= this.terminal.rows) break;
    }
    this.followTerminal();
  }

  returnToCursor(follows: "row" | "cell"): void {
    this.follows = follows;
    this.terminal.scrollToBottom();
    if (follows === "row") this.scrollTo({ left: 0 });
    this.followTerminal();
  }

  /** Brings the selection to the middle. */
  revealSelection(): void {
    const selection = this.terminal.getSelectionPosition();
    if (!selection) return;
    const { width, height } = this.cell();
    const { clientWidth, clientHeight } = this.scroller;
    const { x, y } = selection.start;
    const end = x + this.terminal.getSelection().length;
    this.follows = "nothing";
    this.followTerminal();
    this.scrollTo({
      top: y * height - clientHeight / 2,
      left: (end + 1) * width < clientWidth ? 0 : Math.min(x * width, ((x + end) * width - clientWidth) / 2),
    });
    this.showTopLine();
  }

  private followTerminal(): void {
    const { baseY, viewportY, cursorX, cursorY } = this.terminal.buffer.active;
    const { width, height } = this.cell();
    this.scrollback = baseY;
    this.sheet.style.setProperty("--scrollback", `${baseY * height}px`);
    if (this.topLine() !== viewportY) this.scrollTo({ top: viewportY * height });
    if (this.follows === "nothing" || viewportY !== baseY) return;
    const { scrollTop, scrollLeft, clientHeight, clientWidth } = this.scroller;
    this.scrollTo({
      top: nearest(scrollTop, clientHeight, (baseY + cursorY) * height, height),
      left: this.follows === "cell" ? nearest(scrollLeft, clientWidth, cursorX * width, width) : scrollLeft,
    });
  }

  private followPerson(): void {
    if (this.position() === this.placed) return;
    this.placed = "";
    const { scrollTop, clientHeight } = this.scroller;
    const cursor = (this.scrollback + this.terminal.buffer.active.cursorY) * this.cell().height;
    const seesCursor = scrollTop <= cursor + PADDING && cursor + PADDING < scrollTop + clientHeight;
    this.follows = seesCursor ? "row" : "nothing";
    this.showTopLine();
  }

  private showTopLine(): void {
    const line = this.topLine();
    if (line === this.scrollback) this.terminal.scrollToBottom();
    else this.terminal.scrollToLine(line);
  }

  /** xterm.js gets the wheel only to pass it on to a program. */
  private routeWheel(event: WheelEvent): void {
    const { options, modes, buffer } = this.terminal;
    const wanted = modes.mouseTrackingMode !== "none" || buffer.active.type === "alternate";
    if (options.disableStdin || !wanted) event.stopPropagation();
  }

  private topLine(): number {
    return Math.min(this.scrollback, Math.round(this.scroller.scrollTop / this.cell().height));
  }

  private position(): string {
    return `${this.scroller.scrollTop} ${this.scroller.scrollLeft}`;
  }

  private scrollTo(place: ScrollToOptions): void {
    const before = this.position();
    this.scroller.scrollTo(place);
    if (this.position() !== before) this.placed = this.position();
  }

  private cell(): { width: number; height: number } {
    const screen = this.sheet.querySelector(".xterm-screen")?.getBoundingClientRect();
    const { cols, rows } = this.terminal;
    return { width: (screen?.width || cols) / cols, height: (screen?.height || rows) / rows };
  }

  private room(fontSize: number): Size {
    this.terminal.options.fontSize = fontSize;
    const { width, height } = this.cell();
    const count = (length: number, cell: number): number =>
      Math.max(2, Math.min(Math.floor((length - 2 * PADDING) / cell), MAX_CELLS));
    return { cols: count(this.scroller.clientWidth, width), rows: count(this.stage.clientHeight, height) };
  }
}

/** The offset closest to `offset` at which a view of that length holds the cell at `start`. */
function nearest(offset: number, view: number, start: number, cell: number): number {
  return Math.min(start, Math.max(offset, start + cell + 2 * PADDING - view));
}
