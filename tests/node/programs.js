// The real agent hosts. The packages opencode-ai, @opencode/cli and @openai/codex only pick one of
// these for the platform, and the first two cannot be installed side by side.
import { fileURLToPath } from "node:url";

const installed = (path) => fileURLToPath(new URL(`node_modules/${path}`, import.meta.url));

export const opencode1 = installed("opencode-linux-x64-baseline/bin/opencode");
export const opencode2 = installed("@opencode/cli-linux-x64-baseline/bin/opencode");
export const codex = installed(
  "@openai/codex-linux-x64/vendor/x86_64-unknown-linux-musl/bin/codex",
);
export const claude = installed("@anthropic-ai/claude-code-linux-x64/claude");
export const gemini = installed("@google/gemini-cli/bundle/gemini.js");

// A guest is lent Node.js, but not its npm.
export const npm = installed("npm/bin/npm-cli.js");
