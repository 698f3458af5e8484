// The adapter for opencode 1.x.

/** @import { V1 } from "./hosts.js" */
/** @import { Caller, ExitListener, SupervisorConnection } from "./types.js" */

import { callTool, sendNotice, toolName } from "./host.js";

/** @type {(call: V1.Call) => Caller} */
function callerOf(call) {
  return {
    owner: call.sessionID,
    project: { directory: call.directory, worktree: call.worktree },
    signal: call.abort,
    // The name matters: no rule of 1.x matches "shell", so that would be allowed unasked.
    approve: async ({ permission, resources }) =>
      call.ask({
        permission: permission === "shell" ? "bash" : permission,
        patterns: resources,
        always: [],
        metadata: { command: resources[0] },
      }),
  };
}

/**
 * @param {V1.Input} host
 * @param {(onExit: ExitListener) => Promise<SupervisorConnection>} connect
 * @returns {Promise<V1.Hooks>}
 */
export async function activateV1({ client }, connect) {
  /**
   * A prompt selects an agent, so a notice has to name the one that its session has now.
   * @type {Map<string, string>}
   */
  const agents = new Map();

  /** @param {unknown} problem */
  function warn(problem) {
    const body = { service: "ptyd", level: "warn", message: String(problem) };
    client.app.log({ body }).catch(() => console.error(`ptyd: ${problem}`));
  }

  const connection = await connect((id, notice) => {
    /** @type {Parameters<typeof sendNotice>[1]} */
    const send = ({ description, text }) => {
      const parts = [{ type: "text", text: `${description}\n${text}`, synthetic: true }];
      const body = { agent: agents.get(id), parts };
      return client.session.promptAsync({ path: { id }, body, throwOnError: true });
    };
    void sendNotice(notice, send, warn);
  });

  /** @type {V1.Hooks["tool"]} */
  const tools = {};
  for (const tool of connection.tools) {
    tools[toolName(tool)] = {
      description: tool.description,
      args: tool.inputSchema.properties,
      execute(parameters, call) {
        if (!agents.has(call.sessionID)) agents.set(call.sessionID, call.agent);
        return callTool(connection, tool, parameters, callerOf(call));
      },
    };
  }

  return {
    tool: tools,
    // Left alone, the host would mark every parameter as required.
    async "tool.definition"({ toolID }, output) {
      const tool = connection.tools.find((candidate) => toolName(candidate) === toolID);
      if (tool) output.jsonSchema = tool.inputSchema;
    },
    async "chat.message"({ sessionID }, { message }) {
      if (agents.has(sessionID)) agents.set(sessionID, message.agent);
    },
    async event({ event }) {
      if (event.type !== "session.deleted") return;
      agents.delete(event.properties.sessionID);
      await connection.deleteOwner(event.properties.sessionID).catch(warn);
    },
    dispose: () => connection.close(),
  };
}
