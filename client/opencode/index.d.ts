import type { V1, V2 } from "./hosts.js";
import type { PtyOptions, SupervisorTransport } from "./types.js";

export type * from "./types.js";

export interface PtyPlugin {
  id: string;
  /** opencode 1.x calls this. */
  server(host: V1.Input, options?: PtyOptions): Promise<V1.Hooks>;
  /** opencode 2.x calls this, and later its result, which unloads the plugin. */
  setup(host: V2.Context): Promise<(() => Promise<void>) | undefined>;
}

/** Options in the host's configuration override those given here. */
export function createPtyPlugin(
  settings?: PtyOptions & { transport?: SupervisorTransport },
): PtyPlugin;

/**
 * Resolves only if the helper runs, and the supervisor answers it and can start commands.
 * Otherwise the error's `code` is the errno's name, such as "ENOENT", if there is one.
 */
export function assertSupervisorAvailable(options?: PtyOptions): Promise<void>;

declare const plugin: PtyPlugin;
export default plugin;
