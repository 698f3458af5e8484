// One `ptyctl mcp --helper` process, and the JSON-RPC on its standard input and output.

/** @import { ExitListener, ExitNotice, PermissionRequest } from "./types.js" */

import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

// The helper's own limit. It cannot tell which request a longer message was.
const MAX_MESSAGE_BYTES = 4 * 1024 * 1024;
const MAX_STDERR_CHARS = 2_000;
const STOP_TIMEOUT_MS = 27_000;

/**
 * @typedef {object} Pending
 * @property {(result: any) => void} resolve
 * @property {(error: unknown) => void} reject
 * @property {(request: PermissionRequest) => Promise<void>} [approve]
 */

/** @type {(message: object) => string} */
function encode(message) {
  const line = JSON.stringify({ jsonrpc: "2.0", ...message }, (key, value) => {
    if (/\p{Surrogate}/u.test(typeof value === "string" ? key + value : key)) {
      throw new Error(`${key} holds half of a surrogate pair. Send whole characters.`);
    }
    return value;
  });
  if (Buffer.byteLength(line) >= MAX_MESSAGE_BYTES) {
    throw new Error(`The parameters are over the limit of ${MAX_MESSAGE_BYTES} bytes. Send less.`);
  }
  return `${line}\n`;
}

export class Helper {
  #child;
  #ended;
  #onExit;
  /**
   * By session, the notices to give if the helper dies before it has given the real ones.
   * @type {Map<string, { owner: string, notice: ExitNotice }>}
   */
  #expected = new Map();
  #lastId = 0;
  /** @type {Map<number, Pending>} */
  #pending = new Map();
  /** @type {Error | undefined} */
  #failure;

  /**
   * @param {[string, ...string[]]} command
   * @param {ExitListener} onExit
   */
  constructor([program, ...args], onExit) {
    // Detached, so that a Ctrl-C meant for the host spares it. It ends when its input does.
    this.#child = spawn(program, args, { detached: true });
    // A write fails only once the helper is gone, which `#ended` reports.
    this.#child.stdin.on("error", () => {});
    this.#onExit = onExit;
    createInterface({ input: this.#child.stdout }).on("line", (line) => this.#receive(line));
    this.#ended = this.#awaitEnd();
  }

  get running() {
    return !this.#failure;
  }

  /**
   * @param {string} method
   * @param {object} params
   * @param {{ approve?: Pending["approve"], signal?: AbortSignal }} [caller]
   * @returns {Promise<any>}
   */
  async request(method, params, { approve, signal } = {}) {
    if (this.#failure) throw this.#failure;
    signal?.throwIfAborted();
    const id = ++this.#lastId;
    this.#send({ id, method, params });
    const cancel = () => {
      this.#send({ method: "notifications/cancelled", params: { requestId: id } });
      this.#pending.get(id)?.reject(new Error("The call was cancelled. Its session carries on."));
    };
    signal?.addEventListener("abort", cancel);
    try {
      return await new Promise((resolve, reject) => {
        this.#pending.set(id, { resolve, reject, approve });
      });
    } finally {
      this.#pending.delete(id);
      signal?.removeEventListener("abort", cancel);
    }
  }

  /**
   * No notice will be wanted for this owner's sessions.
   * @param {string} owner
   */
  forget(owner) {
    for (const [id, entry] of this.#expected) if (entry.owner === owner) this.#expected.delete(id);
  }

  /** The helper removes its sessions as it ends. If it has to be killed, their lease does. */
  async stop() {
    this.#child.stdin.end();
    const timer = setTimeout(() => this.#child.kill("SIGKILL"), STOP_TIMEOUT_MS);
    await this.#ended;
    clearTimeout(timer);
  }

  /** @param {object} message */
  #send(message) {
    this.#child.stdin.write(encode(message));
  }

  /** @param {string} line */
  #receive(line) {
    let message;
    try {
      message = JSON.parse(line);
    } catch {
      // A helper that is killed can leave half a line. Thrown from here, that would end the host.
      this.#child.kill("SIGKILL");
      return;
    }
    const { id, method, params } = message;
    if (method === "ptyd/approve") {
      void this.#approve(id, params);
    } else if (method === "ptyd/expectExit") {
      this.#expected.set(params.notice.id, params);
    } else if (method === "ptyd/exit") {
      this.#expected.delete(params.notice.id);
      this.#onExit(params.owner, params.notice);
    } else {
      this.#settle(message);
    }
  }

  /** @param {{ id: number, result?: unknown, error?: { message: string } }} response */
  #settle({ id, result, error }) {
    if (error) this.#pending.get(id)?.reject(new Error(error.message));
    else this.#pending.get(id)?.resolve(result);
  }

  /**
   * @param {number} id
   * @param {PermissionRequest & { call: number }} request
   */
  async #approve(id, { call, permission, resources }) {
    try {
      const approve = this.#pending.get(call)?.approve;
      if (!approve) throw new Error("the call is over");
      await approve({ permission, resources });
      this.#send({ id, result: { approved: true } });
    } catch (error) {
      const reason = Buffer.from(error instanceof Error ? error.message : "").toString();
      this.#send({ id, result: { approved: false, reason } });
    }
  }

  async #awaitEnd() {
    let stderr = "";
    this.#child.stderr.setEncoding("utf8").on("data", (text) => {
      stderr = (stderr + text).slice(-MAX_STDERR_CHARS);
    });
    const how = await new Promise((resolve) => {
      this.#child.on("error", (error) => resolve(error.message));
      this.#child.on("close", (status, signal) => resolve(signal ?? `exit status ${status}`));
    });
    this.#failure = new Error(
      `The PTY helper ended (${stderr.trim() || how}), and its sessions with it. ` +
        "Start the command again with pty_spawn; if that fails too, tell the user.",
    );
    for (const { reject } of this.#pending.values()) reject(this.#failure);
    for (const { owner, notice } of this.#expected.values()) this.#onExit(owner, notice);
  }
}
