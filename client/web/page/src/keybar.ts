import type { Terminal } from "@xterm/xterm";
import { element } from "./dom";

function sequence(key: string, terminal: Terminal): string {
  const arrow = terminal.modes.applicationCursorKeysMode ? "\x1bO" : "\x1b[";
  const sequences: Record<string, string> = {
    Escape: "\x1b",
    Tab: "\t",
    "Ctrl+C": "\x03",
    "Ctrl+D": "\x04",
    Up: `${arrow}A`,
    Down: `${arrow}B`,
    Right: `${arrow}C`,
    Left: `${arrow}D`,
    Enter: "\r",
  };
  return sequences[key] ?? "";
}

/** Points the buttons for the keys that a phone's keyboard lacks at `terminal`. */
export function connectKeyBar(terminal: Terminal): void {
  for (const button of element("key-bar", HTMLElement).querySelectorAll("button")) {
    // Taking the focus would close the phone's keyboard.
    button.onmousedown = (event): void => event.preventDefault();
    button.onclick = (): void => terminal.input(sequence(button.ariaLabel ?? "", terminal));
  }
}
