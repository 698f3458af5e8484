#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "supervisor/daemon/session/interfaces/gatekeeper.h"
#include "supervisor/ipc/launch_record.h"

// The policy file, as the structures that the rest of the daemon reads. A file is checked whole
// when it is loaded, so a Policy is always valid, and it never changes afterwards.
//
// To add a key:
//
//  1. Give it a field, with its default: in Profile below, or in HostRules (gatekeeper.h) if it is
//     for the whole host. A rule that ptyd-launch enforces goes in LaunchRules (launch_record.h).
//  2. Read it in policy_parser.cc. A key that nothing reads there is refused as unknown.
//  3. Apply it in ../spawn/decision.cc: refuse the spawn, or put the value in the Grant or the
//     launch record. Call Note, so that `ptyctl policy explain` shows it.
//  4. If some hosts cannot honour it, say so in ../problems.cc.
//  5. Describe it in docs/policy.md, and test it in tests/unit/policy.
namespace ptyd {

// An entry in a list of callers: "*", "@group" or "user". A number is an id.
struct Principal {
  // From the least specific to the most.
  enum Kind : uint8_t { kEveryone, kGroup, kUser };

  Kind kind = kEveryone;
  std::string name;

  std::string ToString() const { return kind == kGroup ? "@" + name : name; }
  bool operator==(const Principal&) const = default;
};

// The lists hold names, each of which may end in "*".
struct EnvironmentRules {
  std::optional<std::vector<std::string>> allowed;
  std::vector<std::string> unset;
  // If set, what looks like a credential gets through only if it is here, or is otherwise named.
  std::optional<std::vector<std::string>> secrets;
  std::map<std::string, std::string> set;
};

struct Profile {
  std::string name;
  // Being in any of the three lets a caller use the profile.
  std::vector<Principal> allow;
  std::vector<Principal> default_for;
  std::vector<Principal> confine;
  // Who may answer a sandbox's requests for hosts. Empty: the sandbox's user.
  std::vector<Principal> approvers;

  std::string unit_prefix = "pty";
  // Empty: the caller.
  std::string run_as;
  EnvironmentRules environment;
  // Its `home` is empty here, and is filled in for each spawn.
  LaunchRules launch;
  // How long a named sandbox lasts while it is empty.
  std::chrono::milliseconds sandbox_idle_time = std::chrono::hours(1);
  wire::Limits limits;
  wire::Limits shared_limits;
  Quotas quotas;
  size_t ring_bytes = kDefaultRingBytes;
  uint64_t recording_bytes = 0;
  bool recording_required = false;
  bool record_on_request = true;

  // "profiles.NAME.KEY", as messages name a rule.
  std::string Rule(std::string_view key) const {
    return "profiles." + name + "." + std::string(key);
  }
};

// A policy file that has passed every check.
struct Policy {
  HostRules host;
  std::vector<Profile> profiles;

  std::string ProfileNames() const {
    std::string names;
    for (const Profile& profile : profiles)
      names.append(names.empty() ? "" : ", ").append(profile.name);
    return names;
  }
};

// An error is BROKEN_POLICY, and reads "FILE:LINE: KEY: cause". `fd_store_capacity` is 0 if
// sessions are not kept in systemd's fd store.
absl::StatusOr<Policy> ParsePolicy(std::string_view text, const std::string& file_name,
                                   size_t fd_store_capacity);

}  // namespace ptyd
