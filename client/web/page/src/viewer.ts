import { UnicodeGraphemesAddon } from "@xterm/addon-unicode-graphemes";
import { Terminal } from "@xterm/xterm";
import type { Session, Size } from "./api";
import { element, showText } from "./dom";
import { FONT_SIZE, Frame } from "./frame";
import { connectKeyBar } from "./keybar";
import { Link, type LinkListener, type LinkState } from "./link";
import { MATCH_COLORS, Search } from "./search";

/**
 * How far the person has taken a session over. `looking` sends it nothing at all, `typing` leaves
 * its size alone, and `fitted` also gives it the window's size.
 */
export type Control = "looking" | "typing" | "fitted";

const SCROLLBACK_LINES = 50_000;
const FOCUS_REPORTS = ["\x1b[I", "\x1b[O"];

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
    theme: { background: "#101216", foreground: "#e3e6ec", selectionInactiveBackground: MATCH_COLORS.active },
  });
  // ptyd's screen gives an emoji two cells, however many characters it is made of.
  terminal.loadAddon(new UnicodeGraphemesAddon());
  // Keys that go to no program are the browser's.
  terminal.attachCustomKeyEventHandler(() => !terminal.options.disableStdin);
  return terminal;
}

/** One session on an xterm.js terminal, which always has the session's size. */
export class Viewer implements LinkListener {
  readonly id: string;
  readonly search: Search;

  private readonly terminal: Terminal;
  private readonly frame: Frame;
  private readonly observer = new ResizeObserver(() => this.layOut());
  private link: Link;
  /** Redraws that the terminal has been given and has not drawn. */
  private redraws = 0;
  private disposed = false;

  constructor(
    session: Session,
    public control: Control,
    private readonly onControlChange: () => void,
  ) {
    this.id = session.id;
    this.terminal = createTerminal(session);
    const parent = element("terminal", HTMLElement);
    this.frame = new Frame(this.terminal, parent, element("stage", HTMLElement));
    this.search = new Search(this.id, this.terminal, this.frame, () => this.focus());
    this.link = this.openLink();
    this.observer.observe(parent);
    this.terminal.onData((text) => this.forward(text));
    this.terminal.onBinary((bytes) => this.link.type(Uint8Array.from(bytes, (c) => c.charCodeAt(0))));
    this.terminal.onKey(() => this.frame.returnToCursor("cell"));
    connectKeyBar(this.terminal);
  }

  focus(): void {
    // xterm.js draws no cursor until it has had the focus.
    this.terminal.focus();
    if (this.control === "looking") this.frame.focus();
  }

  selection(): string {
    return this.terminal.getSelection();
  }

  setControl(control: Control): void {
    const needsNewLink = (control === "looking") !== (this.control === "looking");
    this.control = control;
    if (needsNewLink) {
      this.link.close();
      this.link = this.openLink();
    }
    this.onControlChange();
    this.layOut();
    this.focus();
  }

  dispose(): void {
    this.disposed = true;
    this.observer.disconnect();
    this.link.close();
    this.search.dispose();
    this.terminal.dispose();
    this.frame.dispose();
  }

  output(data: Uint8Array, isRedraw: boolean, done: () => void): void {
    if (isRedraw) {
      this.redraws++;
      // The reset that a redraw starts with leaves xterm.js's cursor hidden.
      this.terminal.write("\x1b[?25h");
    }
    this.terminal.write(data, () => {
      if (isRedraw) this.redraws--;
      done();
    });
  }

  // Writes are queued, and those before a resize belong to the old size.
  resize({ cols, rows }: Size): void {
    this.terminal.write("", () => {
      if (this.disposed) return;
      this.terminal.resize(cols, rows);
      if (this.control !== "fitted") this.frame.shrinkToFit();
    });
    showText("size", `${cols}×${rows}`);
  }

  approximate(approximate: boolean): void {
    element("approximate", HTMLElement).hidden = !approximate;
  }

  state(state: LinkState): void {
    showText("connection", state);
    if (state === "Live") this.layOut();
  }

  problem(message: string): void {
    showText("problem", message);
  }

  // The rest of a command must not arrive without its start.
  inputDropped(): void {
    if (this.control !== "looking") this.setControl("looking");
    showText("dropped", "The session was not connected, so your keys were not sent. Take control to go on.");
  }

  private openLink(): Link {
    showText("dropped", "");
    this.terminal.options.disableStdin = this.control === "looking";
    return new Link(this.id, this.control === "looking", this);
  }

  private forward(text: string): void {
    // xterm.js reports the focus whenever a redraw turns the reports on, and in an outage too.
    if (FOCUS_REPORTS.includes(text) && (this.redraws > 0 || !this.link.isOpen())) return;
    this.link.type(new TextEncoder().encode(text));
  }

  private layOut(): void {
    if (this.control === "fitted") this.link.resize(this.frame.fill());
    else this.frame.shrinkToFit();
  }
}
