#include "supervisor/launch/rules.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>

namespace ptyd {
namespace {

// The kernel's own limit.
constexpr int kMaxLinksFollowed = 40;

constexpr std::array<std::string_view, 7> kWaysOut = {
    "/proc", "/sys", "/dev/pts", "/run/dbus", "/run/ptyd", "/run/systemd/private", "/run/user"};

bool OnlyRootCanChange(const std::string& directory) {
  struct stat status {};
  return lstat(directory.c_str(), &status) == 0 && status.st_uid == 0 &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

std::optional<std::string> LinkTarget(const std::string& path) {
  std::array<char, PATH_MAX> target;
  const ssize_t size = readlink(path.c_str(), target.data(), target.size());
  if (size <= 0) return std::nullopt;
  return std::string(target.data(), static_cast<size_t>(size));
}

std::string TakeComponent(std::string& path) {
  const size_t slash = path.find('/');
  std::string component = path.substr(0, slash);
  path.erase(0, slash == std::string::npos ? slash : slash + 1);
  return component;
}

std::optional<std::string> WhyUnfitForSandbox(const LaunchRules& rules, const SandboxRules& sandbox,
                                              const std::string& directory) {
  const std::string home = RealPath(rules.home).value_or(rules.home);
  if (IsWithin(home, directory)) return "it is or holds the home directory";
  if (directory.starts_with(home + "/.")) return "it is in a dot-directory of the home";
  if (directory == "/tmp" || std::ranges::count(kCoveredDirectories, directory) > 0 ||
      IsWithin(directory, "/run") || IsWithin(directory, "/dev") || OpensSandbox(directory)) {
    return "the sandbox keeps it out of reach";
  }
  for (const std::string& entry : sandbox.hidden) {
    const std::string hidden = ExpandHome(entry, home);
    if (IsWithin(directory, RealPath(hidden).value_or(hidden))) return "the profile hides " + entry;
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

std::string ExpandHome(const std::string& path, const std::string& home) {
  return path.starts_with('~') ? home + path.substr(1) : path;
}

std::string ResolveRulePath(const std::string& path, const std::string& home) {
  std::string rest = ExpandHome(path, home);
  std::string resolved;
  int links = 0;
  while (!rest.empty()) {
    const std::string component = TakeComponent(rest);
    if (component.empty() || component == ".") continue;
    const std::string parent = resolved + "/";
    const std::optional<std::string> target = LinkTarget(parent + component);
    if (component == "..") {
      resolved.resize(resolved.empty() ? 0 : resolved.rfind('/'));
    } else if (target && OnlyRootCanChange(parent) && ++links <= kMaxLinksFollowed) {
      if (target->starts_with('/')) resolved.clear();
      rest.insert(0, *target + "/");
    } else {
      resolved = parent + component;
    }
  }
  return resolved.empty() ? "/" : resolved;
}

bool OpensSandbox(std::string_view path) {
  return std::ranges::any_of(kWaysOut, [path](std::string_view way_out) {
    return IsWithin(path, way_out) || IsWithin(way_out, path);
  });
}

std::optional<RuleRefusal> CheckDirectory(const LaunchRules& rules, const std::string& directory) {
  const auto holds_it = [&](const std::string& allowed) {
    return IsWithin(directory, ResolveRulePath(allowed, rules.home));
  };
  if (!rules.directories.empty() && std::ranges::none_of(rules.directories, holds_it)) {
    return RuleRefusal{"directories", directory + " is not an allowed working directory"};
  }
  if (!rules.sandbox) return std::nullopt;
  const std::optional<std::string> why = WhyUnfitForSandbox(rules, *rules.sandbox, directory);
  if (!why) return std::nullopt;
  return RuleRefusal{"sandbox", directory + " cannot be a sandbox's working directory: " + *why};
}

std::optional<std::string> ListedProgram(const LaunchRules& rules, const std::string& program,
                                         std::string_view name) {
  std::optional<std::string> found;
  for (const std::string& entry : rules.programs) {
    if (ResolveRulePath(entry, rules.home) != program) continue;
    if (!found || BaseName(entry) == name) found = ExpandHome(entry, rules.home);
  }
  return found;
}

}  // namespace ptyd
