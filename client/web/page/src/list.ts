import { ApiError, listEvents, type ListEvent, type Session } from "./api";
import { Backoff } from "./backoff";
import { commandLine, condition, label } from "./describe";
import { append, element, showText } from "./dom";
import { HostRequests } from "./requests";

interface Row {
  session: Session;
  item: HTMLLIElement;
  link: HTMLAnchorElement;
  name: HTMLElement;
  state: HTMLElement;
  detail: HTMLElement;
}

function needsPerson({ session }: Row): boolean {
  return condition(session).tone === "attention";
}

function rank(row: Row): number {
  if (needsPerson(row)) return 0;
  return row.session.state === "exited" ? 2 : 1;
}

/**
 * The live list of sessions: those that need a person, the other live ones, and the finished ones,
 * each by age. Rows are changed in place, so that one never loses the focus.
 */
export class SessionList {
  /** Whether the daemon's list has arrived, so that a missing session does not exist. */
  synced = false;

  private readonly list = element("sessions", HTMLUListElement);
  private readonly filter = element("filter", HTMLInputElement);
  private readonly requests = new HostRequests();
  private readonly rows = new Map<string, Row>();
  /** Those that the present connection has not mentioned yet. */
  private unconfirmed = new Set<string>();
  private readonly backoff = new Backoff();

  constructor(private readonly onChange: () => void) {
    this.list.addEventListener("keydown", (event) => this.moveFocus(event));
    this.filter.oninput = onChange;
    this.filter.onkeydown = (event): void => {
      if (event.key !== "ArrowDown" && event.key !== "Enter") return;
      event.preventDefault();
      this.links()[0]?.focus();
    };
  }

  get(id: string): Session | undefined {
    return this.rows.get(id)?.session;
  }

  put(session: Session): void {
    const row = this.rows.get(session.id) ?? this.addRow(session);
    const { text, tone } = condition(session);
    row.session = session;
    row.name.textContent = label(session);
    row.state.textContent = text;
    row.state.dataset.tone = tone;
    const sandbox = session.sandbox && `in ${session.sandbox}`;
    row.detail.textContent = [session.owner, sandbox, commandLine(session)].filter(Boolean).join(" · ");
    this.unconfirmed.delete(session.id);
  }

  /** How many sessions and requests for hosts need a person, whatever the filter. */
  waiting(): number {
    return [...this.rows.values()].filter(needsPerson).length + this.requests.count;
  }

  render(chosen: string): void {
    const words = this.filter.value.toLowerCase().split(/\s+/);
    for (const [id, { session, item, link, name, state, detail }] of this.rows) {
      const text = [id, session.name, ...[name, state, detail].map((part) => part.textContent)].join(" ");
      item.hidden = !words.every((word) => text.toLowerCase().includes(word));
      link.ariaCurrent = String(id === chosen);
    }
    this.sort();
    const hint = this.rows.size === 0 ? "No sessions yet." : "No session matches the filter.";
    showText("no-sessions", this.synced && this.links().length === 0 ? hint : "");
  }

  focus(id: string): void {
    const links = this.links();
    (links.find((link) => link === this.rows.get(id)?.link) ?? links[0] ?? this.filter).focus();
  }

  async follow(): Promise<never> {
    for (;;) {
      let cause = "ptyd-web does not answer";
      this.unconfirmed = new Set(this.rows.keys());
      try {
        for await (const event of listEvents()) this.apply(event);
      } catch (error) {
        if (error instanceof ApiError) cause = error.message;
      }
      showText("offline", `Reconnecting: ${cause}`);
      await this.backoff.pause();
    }
  }

  private apply(event: ListEvent): void {
    if (event.type === "session") this.put(event.session);
    if (event.type === "requests") this.requests.show(event.requests);
    if (event.type === "removed") this.remove(event.id);
    if (event.type === "disconnected") showText("offline", "Reconnecting: ptyd does not answer");
    if (event.type === "synced") {
      for (const id of this.unconfirmed) this.remove(id);
      // An error from the time of an outage is stale now.
      if (this.synced) showText("problem", "");
      this.synced = true;
      this.backoff.reset();
      showText("offline", "");
    }
    this.onChange();
  }

  private addRow(session: Session): Row {
    const item = append(this.list, "li");
    const link = append(item, "a");
    link.href = `#session=${session.id}`;
    const part = (className: string): HTMLElement => append(link, "span", className);
    const parts = { name: part("name"), state: part("state"), detail: part("detail") };
    const row = { session, item, link, ...parts };
    this.rows.set(session.id, row);
    return row;
  }

  private remove(id: string): void {
    this.rows.get(id)?.item.remove();
    this.rows.delete(id);
    this.unconfirmed.delete(id);
  }

  private sort(): void {
    const items = [...this.rows.values()].sort((a, b) => rank(a) - rank(b)).map(({ item }) => item);
    if (items.every((item, at) => item === this.list.children[at])) return;
    const focused = this.links().find((link) => link === document.activeElement);
    this.list.append(...items);
    focused?.focus();
  }

  private links(): HTMLAnchorElement[] {
    return [...this.list.querySelectorAll<HTMLAnchorElement>("li:not([hidden]) a")];
  }

  private moveFocus(event: KeyboardEvent): void {
    const links = this.links();
    const at = links.findIndex((link) => link === document.activeElement);
    const targets: Record<string, number> = { ArrowUp: at - 1, ArrowDown: at + 1, Home: 0, End: -1 };
    const target = targets[event.key];
    if (target === undefined) return;
    event.preventDefault();
    links.at(target % links.length)?.focus();
  }
}
