#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "base/socket.h"
#include "base/status.h"
#include "proto/ptyd.pb.h"
#include "supervisor/daemon/session/interfaces/answerable.h"
#include "supervisor/daemon/session/interfaces/grant.h"

namespace ptyd {

// What one user may be allowed to do to another's sessions.
enum class ForeignAction { kList, kRead, kManage, kType };

// Whether the caller may be asked for a password.
enum class Prompt : uint8_t { kAllowed, kNever };

struct RecordingRules {
  // For all audit recordings, which are those that profiles have made.
  uint64_t total_bytes = 1024 * kMiB;
  std::chrono::milliseconds time = std::chrono::days(30);
  // For the recordings that one user has asked for. They leave `keep_free_bytes` of the disk, and
  // if any profile records, the unused part of `total_bytes` too.
  uint64_t user_bytes = 2048 * kMiB;
  uint64_t keep_free_bytes = 256 * kMiB;
  bool any_profile_records = false;
};

// The policy's settings that apply before any profile is chosen.
struct HostRules {
  size_t connections_per_uid = 512;
  // A token bucket for each uid.
  double spawns_per_second = 200;
  size_t spawn_burst = 256;
  // A profile can have its own.
  Quotas quotas;
  Retention retention;
  RecordingRules recordings;
  // Whether a live session keeps its user's manager and runtime directory, as a login does.
  bool keep_user_manager = true;
};

// What `check` is told about the policy in force.
struct PolicyReport {
  std::vector<std::string> profiles;
  // What it asks for and this host cannot do, as of the last reload or Explain of a trial in the
  // default profile. Finding out can block, and every client sends a check as it connects.
  std::vector<std::string> problems;
};

// Where a new sandbox for this spawn looks for its project.
inline const std::string& SandboxDirectoryOf(const wire::Spawn& spawn) {
  return spawn.sandbox_directory().empty() ? spawn.cwd() : spawn.sandbox_directory();
}

// Decides who may do what. Each callback is called exactly once, on the loop's thread, perhaps
// before the method returns.
class Gatekeeper {
 public:
  virtual ~Gatekeeper() = default;

  // `spawn` is well-formed, and stays valid until `done` has been called.
  virtual void Admit(const Credentials& caller, const wire::Spawn& spawn,
                     std::function<void(absl::StatusOr<Grant>)> done) = 0;
  virtual void Explain(const Credentials& caller, const wire::Spawn& spawn,
                       std::function<void(wire::Explanation)> done) = 0;

  virtual void Authorize(const Credentials& caller, ForeignAction action, Prompt prompt,
                         std::function<void(absl::Status)> done) = 0;
  virtual void FindAnswerable(const Credentials& caller,
                              std::function<void(absl::StatusOr<Answerable>)> done) = 0;

  // Reads the policy again. On an error the old one stays.
  virtual absl::Status Reload() = 0;
  // BROKEN_POLICY while there is no usable policy. `host_rules` then gives the defaults.
  virtual absl::Status health() const = 0;
  virtual const HostRules& host_rules() const = 0;
  virtual const std::string& policy_path() const = 0;
  virtual const PolicyReport& report() const = 0;
};

// Asks whether `caller` may do a named action: polkit, in system mode.
class Authority {
 public:
  virtual ~Authority() = default;
  virtual void Check(const Credentials& caller, const std::string& action_id, Prompt prompt,
                     std::function<void(absl::Status)> done) = 0;
};

}  // namespace ptyd
