/** The page's element with this id, which must be of this type. */
export function element<T extends HTMLElement>(id: string, type: new () => T): T {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`The page has no #${id}`);
  return found;
}

/** Adds a new last child to `parent`. */
export function append<Tag extends keyof HTMLElementTagNameMap>(
  parent: HTMLElement,
  tag: Tag,
  className = "",
  textContent = "",
): HTMLElementTagNameMap[Tag] {
  return parent.appendChild(Object.assign(document.createElement(tag), { className, textContent }));
}

/** Shows `text` in the element, or hides the element if there is none. */
export function showText(id: string, text: string): void {
  const target = element(id, HTMLElement);
  target.textContent = text;
  target.hidden = text === "";
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Does what the person asked for, and shows the error if that fails. */
export function attempt(action: () => Promise<void>): void {
  showText("problem", "");
  action().catch((error: unknown) => showText("problem", messageOf(error)));
}
