import { Unicode11Addon } from "@xterm/addon-unicode11";
import { Terminal } from "@xterm/xterm";
import type { Session, Size } from "./api";
import { element, showText } from "./dom";
import { FONT_SIZE, Frame } from "./frame";
import { Link, type LinkListener, type LinkState } from "./link";
import { connectSearch } from "./search";

const SCROLLBACK_LINES = 50_000;
const FOCUS_REPORTS = ["\x1b[I", "\x1b[O"];
// CAN ends a sequence that the gap has cut.
const GAP_MARK = "\x18\x1b[0m\r\n\x1b[7m Output is missing here \x1b[0m\r\n";

function createTerminal({ cols, rows }: Size): Terminal {
  const terminal = new Terminal({
    cols,
    rows,
    // For the Unicode tables and the search's highlights.
    allowProposedApi: true,
    scrollback: SCROLLBACK_LINES,
    fontFamily: "ui-monospace, 'DejaVu Sans Mono', monospace",
    fontSize: FONT_SIZE,
    // The search selects its present match while the terminal is inactive.
    theme: { background: "#101216", foreground: "#e3e6ec", selectionInactiveBackground: "#a3650d" },
  });
  // Programs count an emoji as two cells, and xterm.js's default tables as one.
  terminal.loadAddon(new Unicode11Addon());
  terminal.unicode.activeVersion = "11";
  return terminal;
}

/**
 * One session on an xterm.js terminal, which always has the session's size.
 *
 * Looking at an agent's session must not disturb it. So the session takes the window's size only
 * if it is one of the page's own shells, or once the person has typed into it.
 */
export class Viewer implements LinkListener {
  readonly id: string;

  private readonly terminal: Terminal;
  private readonly frame: Frame;
  private readonly link: Link;
  private readonly observer = new ResizeObserver(() => this.layOut());
  private setsSize: boolean;
  /** Whether the terminal has drawn all of the replay. */
  private caughtUp = false;
  private disposed = false;

  constructor(session: Session, readOnly: boolean) {
    this.id = session.id;
    this.setsSize = session.workspace;
    this.terminal = createTerminal(session);
    this.terminal.options.disableStdin = readOnly;
    this.link = new Link(session.id, readOnly, this);
    const parent = element("terminal", HTMLElement);
    this.frame = new Frame(this.terminal, parent);
    this.observer.observe(parent);
    this.forwardInput();
    connectSearch(this.terminal, () => this.frame.revealSelection());
    void this.link.run();
  }

  focus(): void {
    this.terminal.focus();
  }

  selection(): string {
    return this.terminal.getSelection();
  }

  setReadOnly(readOnly: boolean): void {
    this.terminal.options.disableStdin = readOnly;
    this.link.setReadOnly(readOnly);
  }

  dispose(): void {
    this.disposed = true;
    this.observer.disconnect();
    this.link.close();
    this.terminal.dispose();
  }

  output(data: Uint8Array, done: () => void): void {
    this.terminal.write(data, done);
  }

  // Writes are queued, and those before a resize belong to the old size.
  resize({ cols, rows }: Size): void {
    this.afterOutput(() => {
      this.terminal.resize(cols, rows);
      if (!this.followsWindow()) this.frame.shrinkToFit();
    });
    showText("size", `${cols}×${rows}`);
  }

  gap(): void {
    this.terminal.write(GAP_MARK);
  }

  state(state: LinkState): void {
    showText("connection", state);
    if (state === "Live") this.layOut();
    this.afterOutput(() => (this.caughtUp = state === "Live"));
  }

  problem(message: string): void {
    showText("problem", message);
  }

  private afterOutput(action: () => void): void {
    this.terminal.write("", () => this.disposed || action());
  }

  private forwardInput(): void {
    const takeOver = (): void => {
      if (this.setsSize || this.terminal.options.disableStdin) return;
      this.setsSize = true;
      this.layOut();
    };
    this.terminal.onKey(takeOver);
    this.terminal.onData((text) => {
      // xterm.js reports the focus as soon as it is asked to, also by a program that is long gone.
      if (this.caughtUp || !FOCUS_REPORTS.includes(text)) this.link.type(new TextEncoder().encode(text));
    });
    this.terminal.onBinary((bytes) => this.link.type(Uint8Array.from(bytes, (c) => c.charCodeAt(0))));
  }

  private followsWindow(): boolean {
    return this.setsSize && !this.terminal.options.disableStdin;
  }

  private layOut(): void {
    if (!this.followsWindow()) return this.frame.shrinkToFit();
    const size = this.frame.fill();
    if (size) this.link.resize(size);
  }
}
