// Ties the list, the viewer and the controls together. The address says which session is chosen,
// so that reloading, bookmarks and the back button work.
import { openShell, removeSession, stopSession, type Session } from "./api";
import { commandLine, isIdleShell, label } from "./describe";
import { attempt, element, showText } from "./dom";
import { SessionList } from "./list";
import { rememberPassword } from "./password";
import { Viewer, type Control } from "./viewer";

const button = (id: string): HTMLButtonElement => element(id, HTMLButtonElement);
const list = new SessionList(render);
let chosen = "";
let viewer: Viewer | undefined;

// A tab keeps control of the page's own shells. Any other session is only looked at when it opens.
function rememberControl(session: Session, control: Control): void {
  if (session.workspace) sessionStorage.setItem(session.id, control);
}

function firstControl(session: Session): Control {
  return (sessionStorage.getItem(session.id) ?? "looking") as Control;
}

function toggleControl(): void {
  const session = list.get(chosen);
  if (!session || session.state === "exited") return;
  if (viewer?.control !== "looking") viewer?.setControl("looking");
  else viewer.setControl(session.workspace ? "fitted" : "typing");
}

function showHeader(session: Session, control: Control): void {
  const live = session.state !== "exited";
  showText("title", label(session));
  showText("command", `${session.cwd} $ ${commandLine(session)}`);
  showText("control", !live ? "" : control === "looking" ? "Take control" : "Release");
  showText("mode", !live ? "" : control === "looking" ? "Only looking" : "In control");
  element("session", HTMLElement).dataset.control = live ? control : "looking";
  button("fit").hidden = !live || control !== "typing";
  button("stop").hidden = !live;
}

function render(): void {
  const session = list.get(chosen);
  const waiting = list.waiting();
  list.render(chosen);
  document.title = `${waiting > 0 ? `(${waiting}) ` : ""}${session ? `${label(session)} · ` : ""}ptyd`;
  showText("waiting", waiting > 0 ? `${waiting}` : "");
  element("session", HTMLElement).hidden = !session;
  const hint = chosen && list.synced ? "That session is gone." : "Choose a session, or start a shell.";
  showText("none-chosen", session ? "" : hint);
  if (viewer?.id !== session?.id) {
    viewer?.dispose();
    viewer = session && new Viewer(session, firstControl(session), render);
    viewer?.focus();
  }
  if (!session || !viewer) return;
  rememberControl(session, viewer.control);
  showHeader(session, viewer.control);
}

function choose(id: string): void {
  chosen = id;
  history.replaceState(null, "", id ? `#session=${id}` : location.pathname);
  render();
}

async function attachShell(name?: string): Promise<void> {
  let typedTooEarly = false;
  const noteKey = ({ target }: KeyboardEvent): void => void (typedTooEarly ||= target === document.body);
  // Keys that are meant for the new shell must not go to the last session, or press the button.
  if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
  addEventListener("keydown", noteKey);
  const session = await openShell(name).finally(() => removeEventListener("keydown", noteKey));
  rememberControl(session, "fitted");
  if (!list.get(session.id)) list.put(session);
  choose(session.id);
  if (typedTooEarly) viewer?.inputDropped();
}

async function followAddress(): Promise<void> {
  const address = new URLSearchParams(location.hash.slice(1));
  const [password, shell] = [address.get("password"), address.get("shell")];
  if (password) rememberPassword(password);
  choose(address.get("session") ?? (password ? chosen : ""));
  if (shell) await attachShell(shell);
}

// `hashchange` can come after the next key, which would then go to the last session.
function chooseAtOnce({ target, ctrlKey, metaKey, shiftKey }: MouseEvent): void {
  const link = target instanceof Element && target.closest("a");
  if (!link || ctrlKey || metaKey || shiftKey) return;
  location.hash = link.hash;
  attempt(followAddress);
  viewer?.focus();
}

/** The chosen session, unless it is at work and the person would rather not end that. */
function confirmEnd(question: (name: string) => string): Session | undefined {
  const session = list.get(chosen);
  const atWork = session && session.state !== "exited" && !(session.workspace && isIdleShell(session));
  return atWork && !confirm(question(label(session))) ? undefined : session;
}

async function stopChosen(): Promise<void> {
  const session = confirmEnd((name) => `Stop "${name}"?`);
  if (session) await stopSession(session.id);
}

async function removeChosen(): Promise<void> {
  const session = confirmEnd((name) => `Stop "${name}" and discard its output?`);
  if (!session) return;
  await removeSession(session.id);
  if (chosen !== session.id) return;
  choose("");
  list.focus("");
}

async function copySelection(): Promise<void> {
  const text = viewer?.selection() || getSelection()?.toString();
  if (text) await navigator.clipboard.writeText(text);
}

function focusList(): void {
  // A narrow window shows the list only in place of a session.
  const last = chosen;
  if (element("sessions", HTMLElement).offsetParent === null) choose("");
  list.focus(last);
}

// A terminal that is in control takes every other key, Tab too.
function handleShortcut(event: KeyboardEvent): void {
  const shortcuts: Record<string, () => void> = {
    ENTER: toggleControl,
    L: focusList,
    F: () => viewer?.search.open(),
    C: () => attempt(copySelection),
  };
  const shortcut = event.ctrlKey && event.shiftKey && shortcuts[event.key.toUpperCase()];
  if (!shortcut) return;
  event.preventDefault();
  event.stopPropagation();
  shortcut();
}

button("new-shell").onclick = (): void => attempt(attachShell);
button("control").onclick = toggleControl;
button("fit").onclick = (): void => viewer?.setControl("fitted");
button("open-search").onclick = (): void => viewer?.search.open();
button("stop").onclick = (): void => attempt(stopChosen);
button("remove").onclick = (): void => attempt(removeChosen);
element("problem", HTMLElement).onclick = (): void => showText("problem", "");
element("sessions", HTMLElement).onclick = chooseAtOnce;
addEventListener("keydown", handleShortcut, { capture: true });
addEventListener("hashchange", () => attempt(followAddress));

attempt(followAddress);
void list.follow();
