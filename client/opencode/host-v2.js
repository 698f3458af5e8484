// The adapter for opencode 2.x.

/** @import { V2 } from "./hosts.js" */
/** @import { Caller, ExitListener, SupervisorConnection, ToolDefinition } from "./types.js" */

import { callTool, sendNotice, toolName } from "./host.js";

/** @type {(problem: unknown) => void} */
const warn = (problem) => console.error(`ptyd: ${problem}`);

/** @type {(host: V2.Context, call: V2.Call) => Caller} */
function callerOf(host, call) {
  return {
    owner: call.sessionID,
    project: { directory: host.location.directory, worktree: host.location.project?.directory },
    signal: call.signal,
    approve: async ({ permission, resources }) =>
      host.permission.assert({
        sessionID: call.sessionID,
        agent: call.agent,
        action: permission,
        resources,
        save: [],
        source: { type: "tool", messageID: call.messageID, id: call.id },
      }),
  };
}

/** @type {(host: V2.Context, connection: SupervisorConnection, tool: ToolDefinition) => V2.Tool} */
function adapt(host, connection, tool) {
  return {
    name: toolName(tool),
    description: tool.description,
    input: tool.inputSchema,
    // Declaring the permission hides the tool from agents without a shell. It checks no pattern.
    options: { codemode: false, ...(tool.annotations.readOnlyHint ? {} : { permission: "shell" }) },
    execute: async (parameters, call) => ({
      content: await callTool(connection, tool, parameters, callerOf(host, call)),
    }),
  };
}

/** @type {(host: V2.Context, connection: SupervisorConnection, signal: AbortSignal) => Promise<void>} */
async function followDeletions(host, connection, signal) {
  try {
    for await (const event of host.event.subscribe({ signal })) {
      if (event.type !== "session.deleted") continue;
      connection.deleteOwner(event.data.sessionID).catch(warn);
    }
  } catch (error) {
    if (!signal.aborted) warn(error);
  }
}

/**
 * @param {V2.Context} host
 * @param {(onExit: ExitListener) => Promise<SupervisorConnection>} connect
 * @returns {Promise<() => Promise<void>>} What unloads the plugin.
 */
export async function activateV2(host, connect) {
  const connection = await connect((sessionID, notice) => {
    /** @type {Parameters<typeof sendNotice>[1]} */
    const send = (message) => host.session.synthetic({ sessionID, ...message, delivery: "steer" });
    void sendNotice(notice, send, warn);
  });
  try {
    await host.tool.transform((tools) => {
      for (const tool of connection.tools) tools.add(adapt(host, connection, tool));
    });
  } catch (error) {
    await connection.close();
    throw error;
  }
  const unloading = new AbortController();
  void followDeletions(host, connection, unloading.signal);
  return () => {
    unloading.abort();
    return connection.close();
  };
}
