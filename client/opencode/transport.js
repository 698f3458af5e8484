// The default transport. opencode activates a plugin once for each project; activations with the
// same options share one helper, so that its limits hold for the whole process.

/** @import { Caller, ExitListener, SupervisorTransport, ToolDefinition } from "./types.js" */

import { Helper } from "./helper.js";
import { assertSupervisorAvailable, helperCommand } from "./options.js";

/** @type {Map<string, SharedHelper>} */
const sharedHelpers = new Map();

class SharedHelper {
  #command;
  #users = 0;
  /** @type {Helper | undefined} */
  #helper;
  /**
   * The connection through which each owner called last.
   * @type {Map<string, Connection>}
   */
  owners = new Map();

  /** @param {[string, ...string[]]} command */
  static acquire(command) {
    const key = JSON.stringify(command);
    const shared = sharedHelpers.get(key) ?? new SharedHelper(command);
    sharedHelpers.set(key, shared);
    shared.#users++;
    return shared;
  }

  /** @param {[string, ...string[]]} command */
  constructor(command) {
    this.#command = command;
  }

  /** A helper that has died is replaced. The new one checks the supervisor as it starts. */
  get helper() {
    if (!this.#helper?.running) {
      this.#helper = new Helper(this.#command, (owner, notice) =>
        this.owners.get(owner)?.onExit(owner, notice),
      );
    }
    return this.#helper;
  }

  /** @param {string} owner */
  forget(owner) {
    this.owners.delete(owner);
    this.#helper?.forget(owner);
  }

  /** @param {Connection} connection */
  async release(connection) {
    const owners = [...this.owners.keys()].filter((owner) => this.owners.get(owner) === connection);
    for (const owner of owners) this.forget(owner);
    if (--this.#users > 0) {
      await Promise.all(owners.map((owner) => this.helper.request("ptyd/clearOwner", { owner })));
    } else {
      sharedHelpers.delete(JSON.stringify(this.#command));
      await this.#helper?.stop();
    }
  }
}

class Connection {
  #shared;
  #closing = new AbortController();
  /** @type {ToolDefinition[]} */
  tools = [];

  /**
   * @param {SharedHelper} shared
   * @param {ExitListener} onExit
   */
  constructor(shared, onExit) {
    this.#shared = shared;
    this.onExit = onExit;
  }

  async loadTools() {
    this.tools = (await this.#shared.helper.request("tools/list", {})).tools;
  }

  /**
   * @param {string} name
   * @param {unknown} parameters
   * @param {Caller} caller
   * @returns {Promise<string>}
   */
  async call(name, parameters, { owner, project, approve, signal }) {
    const closing = this.#closing.signal;
    if (closing.aborted) throw new Error("The PTY plugin has been unloaded. Tell the user.");
    this.#shared.owners.set(owner, this);
    const _meta = { "ai.opencode/sessionID": owner, "ptyd/project": project };
    const { content, isError } = await this.#shared.helper.request(
      "tools/call",
      { name, arguments: parameters, _meta },
      { approve, signal: signal ? AbortSignal.any([signal, closing]) : closing },
    );
    if (isError) throw new Error(content[0].text);
    return content[0].text;
  }

  /** @param {string} owner */
  async deleteOwner(owner) {
    if (this.#closing.signal.aborted) return;
    this.#shared.forget(owner);
    await this.#shared.helper.request("ptyd/deleteOwner", { owner });
  }

  async close() {
    if (this.#closing.signal.aborted) return;
    this.#closing.abort();
    await this.#shared.release(this);
  }
}

/** @type {SupervisorTransport} */
export const helperTransport = {
  async connect(options, onExit) {
    await assertSupervisorAvailable(options);
    const connection = new Connection(SharedHelper.acquire(helperCommand(options)), onExit);
    try {
      await connection.loadTools();
    } catch (error) {
      await connection.close();
      throw error;
    }
    return connection;
  },
};
