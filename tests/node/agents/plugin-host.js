// A host with opencode 2's plugin interface, in this process, so that a test can hold a permission
// prompt open or delete a session at a chosen moment. opencode.test.js uses the real ones.
import { EventEmitter, on } from "node:events";

import { PLUGIN_DIR, eventually, temporaryDirectory } from "./support.js";

export const plugin = await import(`${PLUGIN_DIR}/index.js`);

export class PluginHost {
  directory = temporaryDirectory();
  tools = new Map();
  asks = [];
  messages = [];
  /** Answers a permission prompt. */
  decide = async () => {};
  #events = new EventEmitter();

  /** The plugin is unloaded when the test `t` ends. */
  static async start(t, options) {
    const host = new PluginHost();
    await host.load(options);
    t.after(() => host.unload());
    return host;
  }

  async load(options, module = plugin.default) {
    this.unload = await module.setup({
      options,
      location: { directory: this.directory, project: { directory: "/" } },
      tool: { transform: async (edit) => edit({ add: (tool) => this.tools.set(tool.name, tool) }) },
      permission: {
        assert: (ask) => {
          this.asks.push(ask);
          return this.decide(ask);
        },
      },
      session: { synthetic: async (message) => this.messages.push(message) },
      event: { subscribe: (subscription) => this.#subscribe(subscription) },
    });
  }

  async *#subscribe({ signal }) {
    for await (const [event] of on(this.#events, "event", { signal })) yield event;
  }

  /** Resolves to the text of the result. */
  async call(name, parameters, sessionID = "ses_one", signal = undefined) {
    const call = { sessionID, agent: "build", messageID: "msg_1", id: "call_1", signal };
    return (await this.tools.get(`pty_${name}`).execute(parameters, call)).content;
  }

  /** The five tools, as the host session `sessionID` calls them. */
  agent(sessionID = "ses_one", signal = undefined) {
    const tool = (name) => async (parameters) =>
      JSON.parse(await this.call(name, parameters, sessionID, signal));
    return Object.fromEntries(["spawn", "write", "read", "list", "kill"].map((n) => [n, tool(n)]));
  }

  /** Leaves prompts open until the returned function is called. */
  holdPrompts() {
    let release;
    const released = new Promise((resolve) => (release = resolve));
    this.decide = () => released;
    return release;
  }

  deleteSession(sessionID) {
    this.#events.emit("event", { type: "session.deleted", data: { sessionID } });
  }

  notices() {
    return this.messages.map((message) => JSON.parse(message.text));
  }

  noticeOf(id) {
    return eventually(() => this.notices().find((notice) => notice.id === id));
  }
}
