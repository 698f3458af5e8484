// ptyd-web's routes under /web, as docs/web.md describes them.
import { password, replacePassword } from "./password";

export interface Size {
  cols: number;
  rows: number;
}

export interface Session extends Size {
  id: string;
  name: string;
  title: string;
  owner: string;
  command: string;
  args: string[];
  cwd: string;
  workspace: boolean;
  sandbox?: string;
  state: "starting" | "running" | "stopping" | "exited";
  frozen: boolean;
  busy: boolean;
  foreground: string;
  waitingForInput: boolean;
  passwordPrompt: boolean;
  result?: string;
  exitCode?: number | null;
  exitSignal?: string | null;
}

/** A sandbox's connection that waits for a person's answer. */
export interface HostRequest {
  sandbox: string;
  sandboxId: string;
  uid: number;
  owner: string;
  host: string;
  port: number;
  expiresAtMs: number;
}

export type ListEvent =
  | { type: "requests"; requests: HostRequest[] }
  | { type: "session"; session: Session }
  | { type: "removed"; id: string }
  | { type: "synced" | "disconnected" | "heartbeat" };

/** The last lines of a session's kept output that match. */
export interface Matches {
  lines: { number: number; text: string }[];
  /** The first line that was searched, and whether no output at all is missing. */
  firstLine: number;
  whole: boolean;
}

export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

function basic(secret: string): string {
  const bytes = new TextEncoder().encode(`opencode:${secret}`);
  return `Basic ${btoa(String.fromCharCode(...bytes))}`;
}

async function failure(response: Response): Promise<ApiError> {
  if (response.headers.get("content-type") !== "application/json") {
    return new ApiError(response.status, await response.text());
  }
  const { message } = (await response.json()) as { message: string };
  return new ApiError(response.status, message);
}

async function request(method: string, path: string, body?: object): Promise<Response> {
  for (;;) {
    const secret = await password();
    const response = await fetch(`/web${path}`, {
      method,
      // Otherwise the browser answers a 401 with a prompt of its own.
      credentials: "omit",
      headers: {
        authorization: basic(secret),
        "content-type": "application/json",
        "x-opencode-ticket": "1",
      },
      body: body && JSON.stringify(body),
    }).catch(() => {
      throw new Error("ptyd-web does not answer");
    });
    if (response.ok) return response;
    if (response.status !== 401) throw await failure(response);
    await replacePassword(secret);
  }
}

/** The live shell of that name, started if there is none; or without a name, a new one. */
export async function openShell(name?: string): Promise<Session> {
  const response = await request("POST", "/shells", { name });
  return (await response.json()) as Session;
}

export async function stopSession(id: string): Promise<void> {
  await request("POST", `/sessions/${id}/stop`);
}

/** It is no error if the session is gone already. */
export async function removeSession(id: string): Promise<void> {
  await request("DELETE", `/sessions/${id}`).catch((error: unknown) => {
    if (!(error instanceof ApiError && error.status === 404)) throw error;
  });
}

export async function answerRequest({ sandboxId, host, port }: HostRequest, allow: boolean): Promise<void> {
  await request("POST", "/answers", { sandbox: sandboxId, host: `${host}:${port}`, allow });
}

/** `pattern` is a regular expression, and case is ignored. */
export async function searchSession(id: string, pattern: string): Promise<Matches> {
  const response = await request("GET", `/sessions/${id}/search?pattern=${encodeURIComponent(pattern)}`);
  return (await response.json()) as Matches;
}

/** An address that can be opened once. */
export async function socketUrl(id: string, options: Record<string, string>): Promise<string> {
  const response = await request("POST", `/sessions/${id}/connect-token`);
  const { ticket } = (await response.json()) as { ticket: string };
  const query = new URLSearchParams({ ...options, ticket }).toString();
  return `${location.origin.replace(/^http/, "ws")}/web/sessions/${id}/connect?${query}`;
}

/** Every session, then `synced`, then changes. EventSource cannot send a password. */
export async function* listEvents(): AsyncGenerator<ListEvent> {
  const { body } = await request("GET", "/events");
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let read = await reader?.read(); read?.value !== undefined; read = await reader?.read()) {
    const lines = (unfinished + read.value).split("\n");
    unfinished = lines.pop() ?? "";
    for (const line of lines) {
      if (line.startsWith("data:")) yield JSON.parse(line.slice("data:".length)) as ListEvent;
    }
  }
}
