import { SearchAddon, type ISearchOptions } from "@xterm/addon-search";
import type { Terminal } from "@xterm/xterm";
import { element } from "./dom";

const MAX_HIGHLIGHTS = 1000;
const OPTIONS: ISearchOptions = {
  decorations: {
    matchBackground: "#54471c",
    matchOverviewRuler: "#54471c",
    activeMatchBackground: "#a3650d",
    activeMatchColorOverviewRuler: "#a3650d",
  },
};

function count(index: number, total: number): string {
  if (total === 0) return "No match";
  const all = total >= MAX_HIGHLIGHTS ? `${MAX_HIGHLIGHTS}+` : `${total}`;
  return index < 0 ? `${all} matches` : `${index + 1} of ${all}`;
}

/** Points the search box at `terminal`. Enter goes to older matches, Shift+Enter to newer ones. */
export function connectSearch(terminal: Terminal, onMatch: () => void): void {
  const query = element("query", HTMLInputElement);
  const matches = element("matches", HTMLOutputElement);
  const search = new SearchAddon({ highlightLimit: MAX_HIGHLIGHTS });
  terminal.loadAddon(search);
  const clear = (): void => {
    search.clearDecorations();
    terminal.clearSelection();
    query.value = matches.value = "";
  };
  search.onDidChangeResults(({ resultIndex, resultCount }) => {
    matches.value = count(resultIndex, resultCount);
  });
  query.oninput = (): void => {
    if (query.value === "") clear();
    else search.findPrevious(query.value, { ...OPTIONS, incremental: true });
    onMatch();
  };
  query.onkeydown = (event): void => {
    if (event.key === "Enter") {
      event.preventDefault();
      if (event.shiftKey) search.findNext(query.value, OPTIONS);
      else search.findPrevious(query.value, OPTIONS);
      onMatch();
    } else if (event.key === "Escape") {
      clear();
      terminal.focus();
    }
  };
  clear();
}
