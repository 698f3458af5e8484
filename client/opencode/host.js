// What the adapters for both versions of opencode share.

/** @import { Caller, ExitNotice, SupervisorConnection, ToolDefinition } from "./types.js" */

const NOTICE_TIMEOUT_MS = 5_000;

// The tags of the error for a rejected prompt, in 1.x and in 2.x.
const USERS_NO = ["PermissionRejectedError", "Permission.DeclinedError"];

/** @type {(tool: ToolDefinition) => string} */
export const toolName = (tool) => `pty_${tool.name}`;

/** @type {(error: unknown) => error is Error} */
const isUsersNo = (error) =>
  error instanceof Error && USERS_NO.includes(String(Reflect.get(error, "_tag")));

/**
 * Calls a tool. When the user says no, the host ends the model's turn, but only if it gets its own
 * error back. So that one is thrown again, with the tool's message.
 * @param {SupervisorConnection} connection
 * @param {ToolDefinition} tool
 * @param {unknown} parameters
 * @param {Caller} caller
 */
export async function callTool(connection, tool, parameters, caller) {
  /** @type {unknown} */
  let refusal;
  /** @type {Caller["approve"]} */
  const approve = (request) =>
    caller.approve(request).catch((error) => {
      refusal = error;
      throw error;
    });
  try {
    return await connection.call(tool.name, parameters, { ...caller, approve });
  } catch (error) {
    if (!isUsersNo(refusal) || !(error instanceof Error)) throw error;
    throw Object.defineProperty(refusal, "message", { value: error.message });
  }
}

/**
 * Hands a notice to the host, once: one that was not confirmed may still have arrived.
 * @param {ExitNotice} notice
 * @param {(message: { description: string, text: string }) => Promise<unknown>} send
 * @param {(problem: string) => void} warn
 */
export async function sendNotice(notice, send, warn) {
  const fail = (/** @type {unknown} */ why) => warn(`the exit notice of ${notice.id}: ${why}`);
  const timer = setTimeout(fail, NOTICE_TIMEOUT_MS, "the host has not confirmed it");
  try {
    const text = notice.text ?? JSON.stringify(notice);
    await send({ description: `PTY exited: ${notice.description}`, text });
  } catch (error) {
    fail(error);
  } finally {
    clearTimeout(timer);
  }
}
