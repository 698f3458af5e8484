import { answerRequest, type HostRequest } from "./api";
import { append, attempt, element } from "./dom";

// A click that comes sooner after a change was aimed at what was there before.
const SETTLING_MS = 600;

/** The connections of sandboxes that wait for a person's answer. */
export class HostRequests {
  count = 0;

  private readonly cards = element("requests", HTMLFieldSetElement);
  private settling = 0;

  show(requests: HostRequest[]): void {
    this.count = requests.length;
    this.cards.replaceChildren();
    for (const request of requests) this.addCard(request);
    this.cards.disabled = true;
    clearTimeout(this.settling);
    this.settling = setTimeout(() => (this.cards.disabled = false), SETTLING_MS);
  }

  private addCard(request: HostRequest): void {
    const card = append(this.cards, "div", "request");
    const text = append(card, "p", "", "Sandbox ");
    append(text, "strong", "", request.sandbox || request.sandboxId);
    text.append(request.owner && ` of ${request.owner}`, " wants to reach ");
    append(text, "code", "host", `${request.host}:${request.port}`);
    // An approver also sees other users' sandboxes, whose names can be the same.
    const expiry = new Date(request.expiresAtMs).toLocaleTimeString();
    append(text, "span", "detail", `User ${request.uid} · waits until ${expiry}`);
    const buttons = append(card, "div", "row");
    append(buttons, "button", "", "Allow").onclick = (): void => attempt(() => answerRequest(request, true));
    append(buttons, "button", "", "Deny").onclick = (): void => attempt(() => answerRequest(request, false));
  }
}
