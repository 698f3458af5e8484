// Ties the list, the viewer and the controls together. The address says which session is chosen,
// so that reloading, bookmarks and the back button work.
import { openShell, removeSession, stopSession, type Session } from "./api";
import { commandLine, label } from "./describe";
import { element, messageOf, showText } from "./dom";
import { SessionList } from "./list";
import { rememberPassword } from "./password";
import { Viewer } from "./viewer";

const READ_ONLY_KEY = "read-only";

const readOnly = element("read-only", HTMLInputElement);
const stopButton = element("stop", HTMLButtonElement);
const removeButton = element("remove", HTMLButtonElement);
const list = new SessionList(render);
let chosen = "";
let viewer: Viewer | undefined;

function showHeader(session: Session): void {
  showText("title", label(session));
  showText("command", `${session.cwd} $ ${commandLine(session)}`);
  stopButton.disabled = readOnly.checked || session.state === "exited";
  removeButton.disabled = readOnly.checked;
}

function render(): void {
  const session = list.get(chosen);
  list.mark(chosen);
  document.title = session ? `${label(session)} · ptyd` : "ptyd";
  element("session", HTMLElement).hidden = !session;
  const hint = chosen && list.synced ? "That session is gone." : "Choose a session, or start a shell.";
  showText("none-chosen", session ? "" : hint);
  if (session) showHeader(session);
  if (viewer?.id === session?.id) return;
  viewer?.dispose();
  viewer = session && new Viewer(session, readOnly.checked);
  viewer?.focus();
}

function attempt(action: () => Promise<void>): void {
  showText("problem", "");
  action().catch((error: unknown) => showText("problem", messageOf(error)));
}

function choose(id: string): void {
  chosen = id;
  history.replaceState(null, "", id ? `#session=${id}` : location.pathname);
  render();
}

async function attachShell(name?: string): Promise<void> {
  const session = await openShell(name);
  if (!list.get(session.id)) list.put(session);
  choose(session.id);
}

async function followAddress(): Promise<void> {
  const address = new URLSearchParams(location.hash.slice(1));
  const [password, shell] = [address.get("password"), address.get("shell")];
  if (password) rememberPassword(password);
  choose(address.get("session") ?? "");
  if (shell) await attachShell(shell);
}

async function removeChosen(): Promise<void> {
  const session = list.get(chosen);
  if (!session) return;
  const atWork = session.state !== "exited" && (session.busy || !session.workspace);
  if (atWork && !confirm(`Stop "${label(session)}" and discard its output?`)) return;
  await removeSession(session.id);
  if (chosen !== session.id) return;
  choose("");
  list.focus("");
}

// The terminal takes every other key, Tab too.
function handleShortcut(event: KeyboardEvent): void {
  const shortcuts: Record<string, () => void> = {
    L: () => list.focus(chosen),
    F: () => element("query", HTMLInputElement).select(),
    C: () => attempt(() => navigator.clipboard.writeText(viewer?.selection() ?? "")),
  };
  const shortcut = event.ctrlKey && event.shiftKey && shortcuts[event.key.toUpperCase()];
  if (!shortcut) return;
  event.preventDefault();
  event.stopPropagation();
  shortcut();
}

readOnly.checked = sessionStorage.getItem(READ_ONLY_KEY) === "true";
readOnly.onchange = (): void => {
  sessionStorage.setItem(READ_ONLY_KEY, String(readOnly.checked));
  viewer?.setReadOnly(readOnly.checked);
  render();
};
element("new-shell", HTMLButtonElement).onclick = (): void => attempt(attachShell);
element("sessions", HTMLElement).onclick = (): void => viewer?.focus();
stopButton.onclick = (): void => attempt(() => stopSession(chosen));
removeButton.onclick = (): void => attempt(removeChosen);
addEventListener("keydown", handleShortcut, { capture: true });
addEventListener("hashchange", () => attempt(followAddress));

attempt(followAddress);
void list.follow();
