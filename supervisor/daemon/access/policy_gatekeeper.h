#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <set>
#include <string>

#include "base/status.h"
#include "supervisor/daemon/loop/loop.h"
#include "supervisor/daemon/session/interfaces/gatekeeper.h"

// Decides who may start what, and who may touch another user's sessions. This is the Gatekeeper
// that the daemon uses. It holds the policy in force, decides each spawn on a worker thread, and
// passes questions about other users' sessions on to polkit.
//
//   policy/      reads the policy file into a Policy. To add a key, start at policy/policy.h.
//   spawn/       applies a Policy to one spawn request, giving a Grant or a refusal
//   accounts/    users, groups and their limits.conf
//   problems.h   what a valid policy asks for and this host cannot do
namespace ptyd {

struct GatekeeperOptions {
  wire::Mode mode = wire::MODE_SYSTEM;
  // Empty: /etc/ptyd/policy.toml in system mode. In the others, ~/.config/ptyd/policy.toml while
  // that exists, and else the shipped policy.
  std::string policy_path;
  // What the back end can enforce, as names from proto/features.h.
  std::set<std::string> features;
  // How many descriptors systemd keeps for the daemon. It bounds the quotas, unless it is 0.
  size_t fd_store_capacity = 0;
  // Hidden from sandboxes.
  std::string socket_path;
  // An error from this is reported among the problems. It is called on a worker thread.
  std::function<absl::Status()> check_host = absl::OkStatus;
};

// A broken policy is no error here: `health` reports it. `authority` may be null, and must outlive
// the gatekeeper.
absl::StatusOr<std::unique_ptr<Gatekeeper>> CreateGatekeeper(Loop& loop, GatekeeperOptions options,
                                                             Authority* authority);

// `ptyd --check-policy`: prints a verdict and gives the exit status. An empty `path` is the
// system's. What cannot work on this host, or with these `features`, is only warned of.
int CheckPolicyFile(const std::string& path, const std::set<std::string>& features);

}  // namespace ptyd
