// The real opencode programs. Both packages call theirs `opencode`, and install scripts are off,
// so these name the programs in the platform packages.
import { fileURLToPath } from "node:url";

const platform = process.arch === "x64" ? "linux-x64-baseline" : `linux-${process.arch}`;

const program = (name) =>
  fileURLToPath(new URL(`node_modules/${name}-${platform}/bin/opencode`, import.meta.url));

export const opencode1 = program("opencode");
export const opencode2 = program("@opencode/cli");
