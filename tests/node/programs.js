// The real opencode programs. The packages opencode-ai and @opencode/cli only copy one of these
// into place, and cannot be installed side by side: both call it `opencode`.
import { fileURLToPath } from "node:url";

const program = (name) =>
  fileURLToPath(new URL(`node_modules/${name}-linux-x64-baseline/bin/opencode`, import.meta.url));

export const opencode1 = program("opencode");
export const opencode2 = program("@opencode/cli");
