#include "supervisor/helpers/keeper/view/home/toolchains.h"

#include <array>
#include <optional>

#include "supervisor/helpers/keeper/view/host_files.h"
#include "supervisor/ipc/launch_rules.h"

namespace ptyd {
namespace {

// docs/sandbox.md names these.
// clang-format off
constexpr std::array kToolchainPatterns = {
    ".local/bin", ".local/lib",
    // JavaScript.
    ".nvm", ".config/nvm", ".volta", ".fnm", ".local/share/fnm", ".npm-global/bin",
    ".npm-global/lib", ".local/share/pnpm/pnpm", ".local/share/pnpm/global", ".bun/bin",
    ".bun/install/global", ".deno/bin",
    // Python.
    ".pyenv", ".local/pipx/venvs", ".local/pipx/shared", ".local/share/pipx/venvs",
    ".local/share/pipx/shared", ".local/share/uv/python", ".local/share/uv/tools",
    // Rust and Go.
    ".rustup", ".cargo/bin", ".cargo/env", "go/bin", "sdk/go1*", ".local/go",
    // Other languages, and managers of several.
    ".rbenv", ".sdkman/candidates", ".ghcup", ".asdf", ".tool-versions",
    ".local/share/mise/installs", ".local/share/mise/shims",
    // Agent hosts that have installers of their own.
    ".local/share/claude/versions", ".claude/local", ".codex/packages", ".opencode/bin"};

constexpr std::array kSecretPatterns = {
    ".cargo/credentials*", ".nvm/versions/node/*/etc/npmrc",
    ".config/nvm/versions/node/*/etc/npmrc", ".volta/tools/image/node/*/etc/npmrc",
    ".fnm/node-versions/*/installation/etc/npmrc",
    ".local/share/fnm/node-versions/*/installation/etc/npmrc", ".asdf/installs/nodejs/*/etc/npmrc",
    ".local/share/mise/installs/node/*/etc/npmrc", ".pyenv/versions/*/pip.conf"};
// clang-format on

}  // namespace

Toolchains FindToolchains(const RealHome& home) {
  Toolchains toolchains;
  for (const char* pattern : kToolchainPatterns) {
    for (const std::string& path : Matches(home.path, pattern)) {
      const std::optional<std::string> real = home.Follow(path);
      if (real && IsThere(*real) && !IsWithin(home.path, *real) && !OpensSandbox(*real))
        toolchains.places[path] = *real;
    }
  }
  for (const char* pattern : kSecretPatterns) {
    for (const std::string& path : Matches(home.path, pattern))
      toolchains.secrets.push_back(Followed(path));
  }
  return toolchains;
}

}  // namespace ptyd
