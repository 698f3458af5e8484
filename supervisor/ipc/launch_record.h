#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "supervisor/ipc/encoding.h"
#include "supervisor/ipc/network_rules.h"

// The launch record is all that ptyd-launch is told: the command, and the rules that bind it. The
// daemon writes it to a sealed memfd, since it can be megabytes long and no other user may read it.
//
// To add a rule, add a member at the end of its struct and of that struct's Fields(). The daemon
// sets it from the policy in daemon/access/, and the launcher enforces it in helpers/launch/.
// A sandbox's rules are enforced by its keeper, in helpers/keeper/.
namespace ptyd {

// Room for the largest command that the protocol takes, the length of each string, and the rules.
inline constexpr size_t kMaxLaunchRecordBytes = size_t{8} << 20;
// A record is this, and then the LaunchRecord as encoding.h writes it.
inline constexpr std::string_view kLaunchRecordVersion = "ptyd-launch 2\n";

struct SandboxRules {
  bool network = false;
  bool landlock = true;
  std::vector<std::string> readable;
  std::vector<std::string> writable;
  std::vector<std::string> hidden;
  // The project is the git work tree around the directory, and not only that directory.
  bool repository = false;
  bool private_home = false;
  bool toolchains = false;
  // Relative to the project.
  std::vector<std::string> protected_paths;
  // It has an inner socket.
  bool sessions = false;
  // The most that /tmp and /dev/shm may each hold. 0 leaves that to the kernel.
  uint64_t scratch_bytes = 0;
  // Only without `network`.
  NetworkRules reach;

  // Whether something must stay outside to serve or watch it, even if it is one session's alone.
  bool needs_keeper() const {
    return sessions || repository || private_home || !protected_paths.empty() || reach.any();
  }

  static auto Fields(auto& m) {
    return std::tie(m.network, m.landlock, m.readable, m.writable, m.hidden, m.repository,
                    m.private_home, m.toolchains, m.protected_paths, m.sessions, m.scratch_bytes,
                    m.reach);
  }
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

  static auto Fields(auto& m) { return std::tie(m.home, m.directories, m.programs, m.sandbox); }
  bool operator==(const LaunchRules&) const = default;
};

struct ResourceLimit {
  rlim_t soft = RLIM_INFINITY;
  rlim_t hard = RLIM_INFINITY;

  static auto Fields(auto& m) { return std::tie(m.soft, m.hard); }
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

  static auto Fields(auto& m) { return std::tie(m.limits, m.only_lower, m.niceness, m.login_uid); }
  bool operator==(const Inheritance&) const = default;
};

struct LaunchRecord {
  struct Identity {
    uint64_t device = 0;
    uint64_t inode = 0;

    static auto Fields(auto& m) { return std::tie(m.device, m.inode); }
    bool operator==(const Identity&) const = default;
  };

  std::vector<std::string> argv;
  std::vector<std::string> env;
  std::string cwd;
  // If set, `cwd` must still be this directory.
  std::optional<Identity> cwd_identity;
  mode_t umask = 022;
  std::string profile;
  LaunchRules rules;
  Inheritance inheritance;
  // Apply the protections, but enter no directory and run no command.
  bool trial = false;
  // The service manager will take another process as the main one, which a pid namespace needs.
  bool may_hand_over = false;
  // The shared sandbox to join, or for a keeper the one to make. Empty: the session's own, if any.
  std::string sandbox_name;
  // The spawn came through the inner socket, so `cwd` is a path inside the sandbox.
  bool from_inside = false;

  bool runnable() const { return !argv.empty() && cwd.starts_with('/'); }

  static auto Fields(auto& m) {
    return std::tie(m.argv, m.env, m.cwd, m.cwd_identity, m.umask, m.profile, m.rules,
                    m.inheritance, m.trial, m.may_hand_over, m.sandbox_name, m.from_inside);
  }
  bool operator==(const LaunchRecord&) const = default;
};

std::string EncodeLaunchRecord(const LaunchRecord& record);

// Takes any bytes. A record that is cut short or has an unknown field is refused, because either
// could drop a protection. It is inline so that the daemon, which never reads one, does not link
// it.
inline std::optional<LaunchRecord> DecodeLaunchRecord(std::string_view bytes) {
  if (!bytes.starts_with(kLaunchRecordVersion)) return std::nullopt;
  auto record = ipc::Decode<LaunchRecord>(bytes.substr(kLaunchRecordVersion.size()));
  if (record && !record->runnable()) record.reset();
  return record;
}

}  // namespace ptyd
