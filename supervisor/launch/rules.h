#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "supervisor/launch/record.h"

// What a profile's paths mean. The launcher enforces with these, and `explain` predicts with them.
namespace ptyd {

// A sandbox shows these empty. They hold people's files and services' sockets.
inline constexpr std::array kCoveredDirectories = {"/home",     "/root",      "/run",    "/var/lib",
                                                   "/var/snap", "/var/spool", "/var/tmp"};

// Whether `path` is `directory` or lies below it. Both are absolute and have no "." or "..".
bool IsWithin(std::string_view path, std::string_view directory);

// `path` with every symbolic link followed, if it exists.
std::optional<std::string> RealPath(const std::string& path);

std::string ExpandHome(const std::string& path, const std::string& home);

// Expands "~", and follows only those symbolic links that nobody but root can have made. So /bin
// may lead to /usr/bin, but a user gains nothing by putting a link in the place of ~/work.
std::string ResolveRulePath(const std::string& path, const std::string& home);

// Whether showing `path` in a sandbox would show a way out of it, such as a bus.
bool OpensSandbox(std::string_view path);

struct RuleRefusal {
  // A key of the profile.
  std::string_view key;
  std::string reason;
};

// Why a command may not start in `directory`, a path without symbolic links.
std::optional<RuleRefusal> CheckDirectory(const LaunchRules& rules, const std::string& directory);

// The entry of `rules.programs` that is the same file as `program`, a path without symbolic links.
// Of several, the one called `name`.
std::optional<std::string> ListedProgram(const LaunchRules& rules, const std::string& program,
                                         std::string_view name);

std::string_view BaseName(std::string_view path);

}  // namespace ptyd
