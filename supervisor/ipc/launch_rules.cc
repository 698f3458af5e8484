#include "supervisor/ipc/launch_rules.h"

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>

#include "supervisor/ipc/rule_path.h"

namespace ptyd {
namespace {

constexpr std::array<std::string_view, 8> kWaysOut = {"/proc",
                                                      "/sys",
                                                      "/dev/pts",
                                                      "/run/dbus",
                                                      "/run/ptyd",
                                                      "/run/systemd/notify",
                                                      "/run/systemd/private",
                                                      "/run/user"};

std::string RealHome(const LaunchRules& rules) {
  return ResolveRulePath("~", rules.home, Links::kAll).path;
}

// The length of the deepest of `entries` that holds `directory`, or 0. One that also holds `except`
// does not count.
size_t DeepestHolder(const std::vector<std::string>& entries, const std::string& home,
                     const std::string& directory, std::optional<std::string_view> except) {
  size_t deepest = 0;
  for (const std::string& entry : entries) {
    const std::string path = ResolveRulePath(entry, home, Links::kRoots).path;
    if (!IsWithin(directory, path) || (except && IsWithin(*except, path))) continue;
    deepest = std::max(deepest, path.size());
  }
  return deepest;
}

std::optional<std::string> WhyUnfitForSandbox(const LaunchRules& rules, const SandboxRules& sandbox,
                                              const std::string& directory) {
  const std::string home = RealHome(rules);
  if (IsWithin(home, directory)) return "it is or holds the home directory";
  if (directory.starts_with(home + "/.")) return "it is in a dot-directory of the home";
  if (directory == "/tmp" || std::ranges::count(kCoveredDirectories, directory) > 0 ||
      IsWithin(directory, "/run") || IsWithin(directory, "/dev") || OpensSandbox(directory)) {
    return "the sandbox keeps it out of reach";
  }
  for (const std::string& entry : sandbox.hidden) {
    const std::string hidden = ResolveRulePath(entry, home, Links::kAll).path;
    if (IsWithin(directory, hidden)) return "the profile hides " + entry;
  }
  return std::nullopt;
}

}  // namespace

bool IsWithin(std::string_view path, std::string_view directory) {
  if (directory == "/" || path == directory) return true;
  return path.starts_with(directory) && path[directory.size()] == '/';
}

std::string_view BaseName(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::optional<std::string> RealPath(const std::string& path) {
  std::array<char, PATH_MAX> resolved;
  if (realpath(path.c_str(), resolved.data()) == nullptr) return std::nullopt;
  return resolved.data();
}

bool OpensSandbox(std::string_view path) {
  return std::ranges::any_of(kWaysOut, [path](std::string_view way_out) {
    return IsWithin(path, way_out) || IsWithin(way_out, path);
  });
}

std::optional<RuleRefusal> CheckDirectory(const LaunchRules& rules, const std::string& directory) {
  const auto holds_it = [&](const std::string& allowed) {
    return IsWithin(directory, ResolveRulePath(allowed, rules.home, Links::kRoots).path);
  };
  if (!rules.directories.empty() && std::ranges::none_of(rules.directories, holds_it)) {
    return RuleRefusal{"directories", directory + " is not an allowed working directory"};
  }
  if (!rules.sandbox) return std::nullopt;
  const std::optional<std::string> why = WhyUnfitForSandbox(rules, *rules.sandbox, directory);
  if (!why) return std::nullopt;
  return RuleRefusal{"sandbox", directory + " cannot be a sandbox's working directory: " + *why};
}

// Showing the whole home only lifts its cover, and says nothing about the projects in it.
bool IsKeptReadOnly(const LaunchRules& rules, const std::string& directory) {
  if (!rules.sandbox) return false;
  const SandboxRules& sandbox = *rules.sandbox;
  const size_t readable = DeepestHolder(sandbox.readable, rules.home, directory, RealHome(rules));
  return readable > 0 && readable >= DeepestHolder(sandbox.writable, rules.home, directory, {});
}

ProgramList::ProgramList(const LaunchRules& rules) {
  for (const std::string& entry : rules.programs) {
    programs_.push_back({.listed = ExpandHome(entry, rules.home),
                         .real = ResolveRulePath(entry, rules.home, Links::kRoots).path});
  }
}

std::optional<std::string> ProgramList::Find(const std::string& program,
                                             std::string_view name) const {
  std::optional<std::string> found;
  for (const auto& [listed, real] : programs_) {
    if (real == program && (!found || BaseName(listed) == name)) found = listed;
  }
  return found;
}

}  // namespace ptyd
