// A session in a few words.
import type { Session } from "./api";

export interface Condition {
  text: string;
  /** `attention` means that the session needs a person. */
  tone: "quiet" | "active" | "attention" | "good" | "bad";
}

function outcome(session: Session): Condition {
  switch (session.result) {
    case "success":
      return { text: "success", tone: "good" };
    case "stopped":
      return { text: "stopped", tone: "quiet" };
    case "exit-code":
      return { text: `exit ${session.exitCode}`, tone: "bad" };
    case "signal":
      return { text: `killed by ${session.exitSignal}`, tone: "bad" };
    default:
      return { text: session.result ?? "exited", tone: "bad" };
  }
}

/** A shell at its prompt waits for input too, but has asked nobody anything. */
export function isIdleShell({ workspace, busy, waitingForInput, command, args }: Session): boolean {
  const runsNoScript = args.every((arg) => /^(--[a-z]+|-[il]+)$/.test(arg));
  const isShell = /(^|\/)(ba|da|z|k|fi)?sh$/.test(command) && runsNoScript;
  return !busy && (workspace || (isShell && waitingForInput));
}

export function condition(session: Session): Condition {
  if (session.state === "exited") return outcome(session);
  if (session.state !== "running") return { text: session.state, tone: "quiet" };
  if (session.frozen) return { text: "frozen", tone: "quiet" };
  if (session.passwordPrompt) return { text: "wants a password", tone: "attention" };
  if (isIdleShell(session)) return { text: "idle", tone: "quiet" };
  if (session.waitingForInput) return { text: "waiting for input", tone: "attention" };
  return { text: session.busy ? `busy: ${session.foreground}` : "running", tone: "active" };
}

export function commandLine(session: Session): string {
  const quoted = (word: string): string =>
    /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
  return [session.command, ...session.args].map(quoted).join(" ");
}

export function label(session: Session): string {
  return session.title || session.name || commandLine(session);
}
