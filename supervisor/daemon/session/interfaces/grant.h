#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "proto/limits.h"
#include "proto/ptyd.pb.h"
#include "supervisor/daemon/session/interfaces/process_limits.h"

namespace ptyd {

// How many sessions may be kept, finished ones included; those make way for new ones.
struct Quotas {
  size_t per_host = 2048;
  size_t per_uid = 256;
  size_t per_owner = 64;
  // The policy's own `per_host`. A profile's lower one must not evict other users' results.
  size_t kept_per_host = 0;
};

// How long finished sessions are kept, and how many of one uid's.
struct Retention {
  std::chrono::seconds time = std::chrono::hours(24);
  size_t count = 256;
};

// What the policy allows one spawn. All of it comes from the policy and the kernel; the client's
// own strings appear only inside `launch_record`.
struct Grant {
  std::string profile;
  std::string unit_prefix;
  uid_t run_as_uid = 0;
  gid_t run_as_gid = 0;
  wire::Limits limits;
  // For all of the caller's sessions in this profile together. It has no timeout.
  wire::Limits shared_limits;
  bool no_new_privileges = false;
  ProcessLimits process_limits;
  Quotas quotas;
  size_t ring_bytes = kDefaultRingBytes;
  // 0 records nothing.
  uint64_t recording_bytes = 0;
  bool recording_required = false;
  // Apart from that one, the caller asked for a recording of their own.
  bool recording_requested = false;
  // Encoded for ptyd-launch.
  std::string launch_record;
  bool sandboxed = false;
  // The command gets the spawn's `ssh_agent_link`.
  bool follows_ssh_agent = false;
  // Set if it runs in a shared sandbox: that sandbox's name, and what its keeper is granted if it
  // has to be made.
  std::string sandbox_name;
  std::shared_ptr<const Grant> keeper;
  // Only in a keeper's grant. The time is 0 if the sandbox was given no name.
  std::chrono::milliseconds idle_time{};
  bool inner_socket = false;
};

}  // namespace ptyd
