// ptyd's terminal tools for opencode 1.x and 2.x. The tools themselves are in `ptyctl`; this adds
// what only the host can do: permission prompts, exit notices and word of deleted sessions.

/** @import { ExitListener, PtyOptions } from "./types.js" */

import { activateV1 } from "./host-v1.js";
import { activateV2 } from "./host-v2.js";
import { helperTransport } from "./transport.js";

export { assertSupervisorAvailable } from "./options.js";

/** @type {typeof import("./index.js").createPtyPlugin} */
export function createPtyPlugin({ transport = helperTransport, ...defaults } = {}) {
  /** @param {PtyOptions} [options] */
  const connector = (options) => (/** @type {ExitListener} */ onExit) =>
    transport.connect({ ...defaults, ...options }, onExit);

  return {
    id: "ptyd",
    server: (host, options) => activateV1(host, connector(options)),
    async setup(host) {
      // 1.x calls this too, with no way to register tools.
      return host.tool ? activateV2(host, connector(host.options)) : undefined;
    },
  };
}

export default createPtyPlugin();
