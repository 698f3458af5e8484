#include "client/web/shells.h"

#include <pwd.h>
#include <unistd.h>

#include <array>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/io.h"
#include "proto/limits.h"

namespace ptyd::web {
namespace {

constexpr size_t kMaxShellsFileBytes = 64 * kKiB;
constexpr size_t kMaxAccountBytes = 16 * kKiB;
constexpr TerminalSize kInitialSize{.cols = 80, .rows = 24};
constexpr std::array kLoginShells = {"bash", "dash", "fish", "ksh", "sh", "zsh"};
constexpr std::array kForeignShells = {"fish", "nu"};

std::string BaseName(const std::string& path) { return path.substr(path.rfind('/') + 1); }

std::string UserShell(const Surroundings& surroundings) {
  for (absl::string_view variable : surroundings.env) {
    if (absl::ConsumePrefix(&variable, "SHELL=") && !variable.empty()) return std::string(variable);
  }
  std::array<char, kMaxAccountBytes> strings{};
  passwd account{};
  passwd* found = nullptr;
  getpwuid_r(getuid(), &account, strings.data(), strings.size(), &found);
  return found != nullptr && *account.pw_shell != '\0' ? account.pw_shell : "/bin/sh";
}

}  // namespace

absl::StatusOr<std::vector<Shell>> InstalledShells() {
  PTYD_ASSIGN_OR_RETURN(const std::string text, ReadFile("/etc/shells", kMaxShellsFileBytes));
  std::vector<Shell> shells;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    const std::string path(absl::StripAsciiWhitespace(line));
    if (!absl::StartsWith(path, "/") || access(path.c_str(), X_OK) != 0) continue;
    const std::string name = BaseName(path);
    shells.push_back({path, name, !absl::c_linear_search(kForeignShells, name)});
  }
  return shells;
}

SpawnOptions TerminalSpawn(const Surroundings& surroundings, const std::string& command,
                           const std::vector<std::string>& args, std::vector<std::string> env) {
  SpawnOptions spawn{.argv = {command.empty() ? UserShell(surroundings) : command},
                     .env = std::move(env),
                     .size = kInitialSize};
  spawn.argv.insert(spawn.argv.end(), args.begin(), args.end());
  if (absl::c_linear_search(kLoginShells, BaseName(spawn.argv[0]))) spawn.argv.emplace_back("-l");
  spawn.env.emplace_back("TERM=xterm-256color");
  return spawn;
}

}  // namespace ptyd::web
