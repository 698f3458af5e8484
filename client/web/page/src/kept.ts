import { searchSession, type Matches } from "./api";
import { append, element, messageOf } from "./dom";

// So that a word costs one search, and not one for each letter.
const DELAY_MS = 150;
// As in the server.
const MAX_LINES = 100;
const CONTEXT_CHARACTERS = 100;

function summary({ lines, firstLine, whole }: Matches): string {
  const count = lines.length === 1 ? "1 line" : `${lines.length} lines`;
  const found = `${lines.length === MAX_LINES ? "The last " : ""}${count} in the kept output.`;
  if (whole) return found;
  const missing = firstLine > 1 ? `Output before line ${firstLine}` : "Some output";
  return `${found} ${missing} is no longer kept, and was not searched.`;
}

/** The lines of a session's kept output that hold the search's text, as ptyd-web finds them. */
export class KeptSearch {
  /** Unset until the answer has come. */
  count?: number;

  private readonly details = element("kept", HTMLDetailsElement);
  private readonly summary = element("kept-summary", HTMLElement);
  private readonly list = element("kept-lines", HTMLOListElement);
  private timer = 0;

  constructor(
    private readonly id: string,
    private readonly onAnswer: () => void,
  ) {}

  /** Withdraws the search before. An empty text starts none. */
  start(text: string): void {
    clearTimeout(this.timer);
    this.count = undefined;
    this.details.hidden = text === "";
    this.details.open = false;
    this.summary.textContent = "Searching the kept output…";
    this.list.replaceChildren();
    const pattern = text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
    const timer = text === "" ? 0 : setTimeout(() => void this.ask(pattern, timer), DELAY_MS);
    this.timer = timer;
  }

  expand(): void {
    if (this.count) this.details.open = true;
  }

  private async ask(pattern: string, timer: number): Promise<void> {
    const answer = await searchSession(this.id, pattern).catch(messageOf);
    if (timer !== this.timer) return;
    if (typeof answer === "string") {
      this.summary.textContent = `The kept output was not searched: ${answer}`;
      return;
    }
    this.count = answer.lines.length;
    this.summary.textContent = summary(answer);
    for (const { number, text } of answer.lines) this.addLine(number, text, new RegExp(pattern, "iu"));
    this.onAnswer();
  }

  private addLine(number: number, text: string, pattern: RegExp): void {
    const match = pattern.exec(text);
    const start = match?.index ?? 0;
    const end = start + (match?.[0].length ?? 0);
    const item = append(this.list, "li");
    append(item, "span", "number", `${number}`);
    const line = append(item, "span");
    line.append(start > CONTEXT_CHARACTERS ? "…" : "", text.slice(0, start).slice(-CONTEXT_CHARACTERS));
    append(line, "mark", "", text.slice(start, end));
    line.append(text.slice(end, end + CONTEXT_CHARACTERS), text.length > end + CONTEXT_CHARACTERS ? "…" : "");
  }
}
