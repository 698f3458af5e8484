#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "supervisor/ipc/launch_record.h"

// What a profile's rules on paths mean. The launcher calls these to enforce the rules, and the
// daemon to answer `ptyctl explain`, so that the prediction cannot drift from what happens.
namespace ptyd {

// A sandbox shows these empty. They hold people's files and services' sockets.
inline constexpr std::array kCoveredDirectories = {"/home",     "/root",      "/run",    "/var/lib",
                                                   "/var/snap", "/var/spool", "/var/tmp"};

// In `protected`: what stands for ptyd's own list, and how an entry says "at any depth".
inline constexpr char kUsualProtectedPaths[] = "@usual";
inline constexpr std::string_view kInAnyDirectory = "**/";

// Whether `path` is `directory` or lies below it. Both are absolute and have no "." or "..".
bool IsWithin(std::string_view path, std::string_view directory);

// A client's `path` with every symbolic link followed, if it exists. Not for the paths in rules.
std::optional<std::string> RealPath(const std::string& path);

// Whether showing `path` in a sandbox would show a way out of it, such as a bus.
bool OpensSandbox(std::string_view path);

struct RuleRefusal {
  // A key of the profile.
  std::string_view key;
  std::string reason;
};

// Why a command may not start in `directory`, a path without symbolic links.
std::optional<RuleRefusal> CheckDirectory(const LaunchRules& rules, const std::string& directory);

// Whether a `readable` rule covers the working directory, which is otherwise writable.
bool IsKeptReadOnly(const LaunchRules& rules, const std::string& directory);

// A profile's `programs`, resolved at construction: make it before entering the sandbox.
class ProgramList {
 public:
  explicit ProgramList(const LaunchRules& rules);

  bool allows_any() const { return programs_.empty(); }

  // The entry that is the same file as `program`, a path without symbolic links. Of several, the
  // one called `name`.
  std::optional<std::string> Find(const std::string& program, std::string_view name) const;

 private:
  struct Program {
    std::string listed;
    std::string real;
  };

  std::vector<Program> programs_;
};

std::string_view BaseName(std::string_view path);

}  // namespace ptyd
