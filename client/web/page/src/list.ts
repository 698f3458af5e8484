import { ApiError, listEvents, type ListEvent, type Session } from "./api";
import { Backoff } from "./backoff";
import { commandLine, condition, label } from "./describe";
import { element, showText } from "./dom";

interface Row {
  session: Session;
  item: HTMLLIElement;
  link: HTMLAnchorElement;
  name: HTMLElement;
  state: HTMLElement;
  detail: HTMLElement;
}

/** The live list of sessions. Rows are changed in place, so that one never loses the focus. */
export class SessionList {
  /** Whether the daemon's list has arrived, so that a missing session does not exist. */
  synced = false;

  private readonly list = element("sessions", HTMLUListElement);
  private readonly rows = new Map<string, Row>();
  /** Those that the present connection has not mentioned yet. */
  private unconfirmed = new Set<string>();
  private readonly backoff = new Backoff();

  constructor(private readonly onChange: () => void) {
    this.list.addEventListener("keydown", (event) => this.moveFocus(event));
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
    row.detail.textContent = [session.owner, commandLine(session)].filter(Boolean).join(" · ");
    this.unconfirmed.delete(session.id);
  }

  mark(chosen: string): void {
    for (const [id, { link }] of this.rows) link.ariaCurrent = String(id === chosen);
    element("no-sessions", HTMLElement).hidden = !this.synced || this.rows.size > 0;
  }

  focus(id: string): void {
    const link = this.rows.get(id)?.link ?? this.list.querySelector("a");
    (link ?? element("new-shell", HTMLButtonElement)).focus();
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
    if (event.type === "removed") this.remove(event.id);
    if (event.type === "disconnected") showText("offline", "Reconnecting: ptyd does not answer");
    if (event.type === "synced") {
      for (const id of this.unconfirmed) this.remove(id);
      this.synced = true;
      this.backoff.reset();
      showText("offline", "");
    }
    this.onChange();
  }

  private addRow(session: Session): Row {
    const item = this.list.appendChild(document.createElement("li"));
    const link = item.appendChild(document.createElement("a"));
    link.href = `#session=${session.id}`;
    const part = (className: string): HTMLElement =>
      link.appendChild(Object.assign(document.createElement("span"), { className }));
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

  private moveFocus(event: KeyboardEvent): void {
    const links = [...this.list.querySelectorAll("a")];
    const at = links.findIndex((link) => link === document.activeElement);
    const targets: Record<string, number> = { ArrowUp: at - 1, ArrowDown: at + 1, Home: 0, End: -1 };
    const target = targets[event.key];
    if (target === undefined) return;
    event.preventDefault();
    links.at(target % links.length)?.focus();
  }
}
