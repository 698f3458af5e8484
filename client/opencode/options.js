// The plugin's options as a command line for `ptyctl`, and the check that it works.

/** @import { PtyOptions } from "./types.js" */

import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";

const CHECK_TIMEOUT_MS = 30_000;

// This file is installed in PREFIX/share/ptyd/opencode. PATH has no say: a project can change it.
const INSTALLED_HELPER = fileURLToPath(new URL("../../../bin/ptyctl", import.meta.url));

/** @type {Record<string, string>} */
const OPTION_TYPES = {
  helperPath: "string",
  socketPath: "string",
  user: "boolean",
  compact: "boolean",
  peerUid: "number",
  profile: "string",
  sandbox: "string",
  record: "boolean",
  passEnv: "array",
  maxSessions: "number",
  maxSessionsPerOwner: "number",
};

/**
 * A misspelt option must not quietly select another daemon or a wider profile.
 * @param {PtyOptions} options
 */
function validate(options) {
  for (const [name, value] of Object.entries(options)) {
    if (!Object.hasOwn(OPTION_TYPES, name)) {
      const known = Object.keys(OPTION_TYPES).join(", ");
      throw new Error(`ptyd plugin: unknown option ${name}; the options are ${known}`);
    }
    const type = Array.isArray(value) ? "array" : typeof value;
    if (value !== undefined && type !== OPTION_TYPES[name]) {
      throw new Error(`ptyd plugin: the option ${name} must be of type ${OPTION_TYPES[name]}`);
    }
  }
}

/** @type {(name: string, value: string | number | undefined) => string[]} */
const flag = (name, value) => (value === undefined ? [] : [`--${name}`, String(value)]);

/** @type {(options: PtyOptions) => [string, ...string[]]} */
function ptyctl(options) {
  validate(options);
  return [
    options.helperPath ?? INSTALLED_HELPER,
    ...flag("socket", options.socketPath),
    ...flag("peer-uid", options.peerUid),
    ...(options.user ? ["--user"] : []),
  ];
}

/** @type {(options: PtyOptions) => [string, ...string[]]} */
export function helperCommand(options) {
  return [
    ...ptyctl(options),
    "mcp",
    "--helper",
    ...(options.compact ? ["--compact"] : []),
    ...flag("profile", options.profile ?? "opencode"),
    ...flag("sandbox", options.sandbox),
    ...(options.record ? ["--record"] : []),
    ...flag("pass-env", options.passEnv?.join(",")),
    ...flag("max-sessions", options.maxSessions),
    ...flag("max-sessions-per-owner", options.maxSessionsPerOwner),
  ];
}

/** @type {typeof import("./index.js").assertSupervisorAvailable} */
export function assertSupervisorAvailable(options = {}) {
  return new Promise((resolve, reject) => {
    const [program, ...args] = ptyctl(options);
    execFile(program, [...args, "check"], { timeout: CHECK_TIMEOUT_MS }, (cause, _, stderr) => {
      if (!cause) return resolve();
      const reason = stderr.trim() || cause.message;
      const code = typeof cause.code === "string" ? cause.code : /\((E[A-Z]+)\)/.exec(reason)?.[1];
      reject(Object.assign(new Error(`ptyd is not available: ${reason}`, { cause }), { code }));
    });
  });
}
