#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ptyd {

// Room for the largest command that the protocol takes, a tag on each string, and the rules.
inline constexpr size_t kMaxLaunchRecordBytes = size_t{8} << 20;

struct SandboxRules {
  bool network = false;
  bool landlock = true;
  std::vector<std::string> readable;
  std::vector<std::string> writable;
  std::vector<std::string> hidden;

  bool operator==(const SandboxRules&) const = default;
};

// The rules that only the launcher can check, since root opens no path for a client.
// A path is absolute, or starts with "~" for `home`.
struct LaunchRules {
  std::string home;
  // Empty: any.
  std::vector<std::string> directories;
  std::vector<std::string> programs;
  std::optional<SandboxRules> sandbox;

  bool operator==(const LaunchRules&) const = default;
};

struct ResourceLimit {
  rlim_t soft = RLIM_INFINITY;
  rlim_t hard = RLIM_INFINITY;

  bool operator==(const ResourceLimit&) const = default;
};

// What a command would have got from its parent, had the user run it. What is unset stays as the
// launcher has it.
struct Inheritance {
  // By RLIMIT_ number.
  std::map<int, ResourceLimit> limits;
  // The limits are not known to be the caller's own, so they raise no soft limit either.
  bool only_lower = false;
  std::optional<int> niceness;
  std::optional<uid_t> login_uid;

  bool operator==(const Inheritance&) const = default;
};

// All that ptyd-launch is told. No string holds a NUL.
struct LaunchRecord {
  struct Identity {
    uint64_t device = 0;
    uint64_t inode = 0;

    bool operator==(const Identity&) const = default;
  };

  std::vector<std::string> argv;
  std::vector<std::string> env;
  std::string cwd;
  std::optional<Identity> cwd_identity;
  mode_t umask = 022;
  std::string profile;
  LaunchRules rules;
  Inheritance inheritance;
  // Apply the protections, but enter no directory and run no command.
  bool trial = false;

  bool operator==(const LaunchRecord&) const = default;
};

// The format is a version string, then fields, then an end mark. A field is a one-byte tag, text
// and a NUL.
std::string EncodeLaunchRecord(const LaunchRecord& record);

// Takes any bytes. An unknown tag is an error, because it could be a protection.
std::optional<LaunchRecord> DecodeLaunchRecord(std::string_view bytes);

}  // namespace ptyd
