import { SearchAddon, type ISearchOptions } from "@xterm/addon-search";
import type { Terminal } from "@xterm/xterm";
import { element, showText } from "./dom";
import type { Frame } from "./frame";
import { KeptSearch } from "./kept";

export const MATCH_COLORS = { other: "#54471c", active: "#f2c45f" };

const MAX_HIGHLIGHTS = 1000;
// A highlight changes only the background. This makes xterm.js adapt the text's colour to it.
const CONTRAST_WHILE_SEARCHING = 7;
const OPTIONS: ISearchOptions = {
  decorations: {
    matchBackground: MATCH_COLORS.other,
    matchOverviewRuler: MATCH_COLORS.other,
    activeMatchBackground: MATCH_COLORS.active,
    activeMatchColorOverviewRuler: MATCH_COLORS.active,
  },
};

/**
 * The search panel. It steps through the matches in the terminal, and lists those in the session's
 * kept output, which also has what came before the scrollback or lies under a full-screen program.
 */
export class Search {
  private readonly panel = element("search", HTMLElement);
  private readonly query = element("query", HTMLInputElement);
  private readonly addon = new SearchAddon({ highlightLimit: MAX_HIGHLIGHTS });
  private readonly kept: KeptSearch;
  private found = { resultIndex: -1, resultCount: 0 };

  constructor(
    id: string,
    private readonly terminal: Terminal,
    private readonly frame: Frame,
    private readonly onClose: () => void,
  ) {
    this.kept = new KeptSearch(id, () => this.showCount());
    terminal.loadAddon(this.addon);
    this.addon.onDidChangeResults((found) => {
      this.found = found;
      this.showCount();
    });
    this.query.oninput = (): void => this.start();
    this.query.onkeydown = (event): void => {
      if (event.key === "Enter") this.step(event.shiftKey ? "newer" : "older");
    };
    this.panel.onkeydown = (event): void => {
      if (event.key === "Escape") this.close();
    };
    element("older", HTMLElement).onclick = (): void => this.step("older");
    element("newer", HTMLElement).onclick = (): void => this.step("newer");
    element("close-search", HTMLElement).onclick = (): void => this.close();
  }

  open(): void {
    this.panel.hidden = false;
    this.terminal.options.minimumContrastRatio = CONTRAST_WHILE_SEARCHING;
    this.query.focus();
    this.query.select();
  }

  dispose(): void {
    this.panel.hidden = true;
    this.query.value = "";
    this.start();
  }

  private close(): void {
    this.dispose();
    this.terminal.options.minimumContrastRatio = 1;
    this.frame.returnToCursor("row");
    this.onClose();
  }

  private start(): void {
    this.kept.start(this.query.value);
    if (this.query.value === "") {
      this.addon.clearDecorations();
      this.terminal.clearSelection();
    } else {
      this.addon.findPrevious(this.query.value, { ...OPTIONS, incremental: true });
      this.frame.revealSelection();
    }
    this.showCount();
  }

  private step(direction: "older" | "newer"): void {
    if (direction === "older") this.addon.findPrevious(this.query.value, OPTIONS);
    else this.addon.findNext(this.query.value, OPTIONS);
    this.frame.revealSelection();
  }

  private showCount(): void {
    if (this.found.resultCount === 0) this.kept.expand();
    showText("matches", this.query.value === "" ? "" : this.count());
  }

  private count(): string {
    const { resultIndex, resultCount } = this.found;
    if (resultCount === 0) return this.kept.count === 0 ? "No match" : "Not in the terminal";
    const all = resultCount >= MAX_HIGHLIGHTS ? `${MAX_HIGHLIGHTS}+` : `${resultCount}`;
    return resultIndex < 0 ? `${all} matches` : `${resultIndex + 1} of ${all}`;
  }
}
