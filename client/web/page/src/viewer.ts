import { FitAddon } from "@xterm/addon-fit";
import { Unicode11Addon } from "@xterm/addon-unicode11";
import { Terminal } from "@xterm/xterm";
import type { Session, Size } from "./api";
import { element, showText } from "./dom";
import { Link, type LinkListener, type LinkState } from "./link";
import { connectSearch } from "./search";

const SCROLLBACK_LINES = 50_000;
const MAX_CELLS = 1000;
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
    fontSize: 14,
    theme: { background: "#101216", foreground: "#e3e6ec" },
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
  private readonly fit = new FitAddon();
  private readonly link: Link;
  private readonly observer = new ResizeObserver(() => this.offerSize());
  private setsSize: boolean;
  /** Whether the terminal has drawn all of the replay. */
  private caughtUp = false;

  constructor(session: Session, readOnly: boolean) {
    this.id = session.id;
    this.setsSize = session.workspace;
    this.terminal = createTerminal(session);
    this.terminal.options.disableStdin = readOnly;
    this.link = new Link(session.id, readOnly, this);
    this.mount(element("terminal", HTMLElement));
    this.forwardInput();
    connectSearch(this.terminal);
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
    this.observer.disconnect();
    this.link.close();
    this.terminal.dispose();
  }

  output(data: Uint8Array, done: () => void): void {
    this.terminal.write(data, done);
  }

  // Writes are queued, and those before a resize belong to the old size.
  resize({ cols, rows }: Size): void {
    this.terminal.write("", () => this.terminal.resize(cols, rows));
    showText("size", `${cols}×${rows}`);
  }

  gap(): void {
    this.terminal.write(GAP_MARK);
  }

  state(state: LinkState): void {
    showText("connection", state);
    if (state === "Live") this.offerSize();
    this.terminal.write("", () => (this.caughtUp = state === "Live"));
  }

  problem(message: string): void {
    showText("problem", message);
  }

  private mount(parent: HTMLElement): void {
    this.terminal.loadAddon(this.fit);
    this.terminal.open(parent);
    this.observer.observe(parent);
  }

  private forwardInput(): void {
    const takeOver = (): void => {
      if (this.setsSize || this.terminal.options.disableStdin) return;
      this.setsSize = true;
      this.offerSize();
    };
    this.terminal.onKey(takeOver);
    this.terminal.onData((text) => {
      // xterm.js reports the focus as soon as it is asked to, also by a program that is long gone.
      if (this.caughtUp || !FOCUS_REPORTS.includes(text)) this.link.type(new TextEncoder().encode(text));
    });
    this.terminal.onBinary((bytes) => this.link.type(Uint8Array.from(bytes, (c) => c.charCodeAt(0))));
  }

  private offerSize(): void {
    const size = this.fit.proposeDimensions();
    if (!this.setsSize || this.terminal.options.disableStdin || !size?.cols || !size.rows) return;
    this.link.resize({ cols: Math.min(size.cols, MAX_CELLS), rows: Math.min(size.rows, MAX_CELLS) });
  }
}
