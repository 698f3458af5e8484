export interface PtyOptions {
  /** The `ptyctl` to start. Default: the one that was installed with this plugin. */
  helperPath?: string;
  /** The daemon's socket. Default: as for `ptyctl`. */
  socketPath?: string;
  /** Use the user's own daemon. */
  user?: boolean;
  /** Who must be listening on the socket, as `ptyctl --peer-uid`. */
  peerUid?: number;
  /** Give results as plain text, take input literally, and add the tool `pty_shell`. */
  compact?: boolean;
  /** The policy's profile for all commands. Default: "opencode"; inside a sandbox, that one's. */
  profile?: string;
  /** Run each opencode session's commands in one sandbox of this name. */
  sandbox?: string;
  /** Record all commands, so that no output is out of reach. */
  record?: boolean;
  /** The host's variables that commands get. Default: ["PATH"]. */
  passEnv?: string[];
  maxSessions?: number;
  maxSessionsPerOwner?: number;
}

/** How a command ended. The code and the status are those of waitid(2). */
export interface SupervisorExit {
  result: "success" | "exit-code" | "signal" | "timeout" | "stopped" | "oom-kill" | "lost";
  execMainCode: number;
  execMainStatus: number;
  /** Present if processes left the session, as under `sudo -i`, and were still running at its end. */
  processesEscaped?: true;
  /** Present if the command was killed by the end of its sandbox. */
  sandboxEnded?: true;
}

export interface ExitNotice extends SupervisorExit {
  type: "pty.exit";
  id: string;
  description: string;
  exitCode: number | null;
  exitSignal: string | null;
  timeoutSeconds: number | null;
  timedOut: boolean;
  outputLines: number;
  lastLine: string;
  /** With the option `compact`: all of this in one line. */
  text?: string;
}

export interface ToolDefinition {
  /** Without the `pty_` prefix. */
  name: string;
  description: string;
  inputSchema: { type: "object"; properties: Record<string, object>; required?: string[] };
  annotations: { readOnlyHint: boolean };
}

export interface PermissionRequest {
  permission: "shell" | "external_directory";
  resources: string[];
}

/** Who makes a call, and how to reach them. */
export interface Caller {
  /** The host's session id. */
  owner: string;
  /** Commands start in `directory`, and need `external_directory` outside both. */
  project: { directory: string; worktree?: string };
  signal?: AbortSignal;
  /** Resolves if the user allows it. */
  approve(request: PermissionRequest): Promise<void>;
}

/** One activation's way to the tools. */
export interface SupervisorConnection {
  tools: ToolDefinition[];
  /** Resolves to the result: JSON, or plain text with `compact`. Rejects with a message for the model. */
  call(tool: string, parameters: unknown, caller: Caller): Promise<string>;
  /** Removes the owner's sessions, and refuses its calls from now on. */
  deleteOwner(owner: string): Promise<void>;
  /** Ends this connection's calls and removes its owners' sessions. */
  close(): Promise<void>;
}

export type ExitListener = (owner: string, notice: ExitNotice) => void;

/** What the plugin needs of ptyd. The default one starts `ptyctl` as a helper. */
export interface SupervisorTransport {
  /** Rejects unless the supervisor can start commands. */
  connect(options: PtyOptions, onExit: ExitListener): Promise<SupervisorConnection>;
}
