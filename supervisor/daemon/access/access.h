#pragma once

#include <cstddef>
#include <memory>
#include <set>
#include <string>

#include "base/status.h"
#include "supervisor/daemon/loop/loop.h"
#include "supervisor/daemon/session/interfaces/gatekeeper.h"

namespace ptyd {

struct GatekeeperOptions {
  wire::Mode mode = wire::MODE_SYSTEM;
  // Empty: /etc/ptyd/policy.toml in system mode. In the others, ~/.config/ptyd/policy.toml while
  // that exists, and else the shipped policy.
  std::string policy_path;
  // The back end's.
  std::set<std::string> features;
  // 0 if there is no store.
  size_t fd_store_capacity = 0;
  // Hidden from sandboxes.
  std::string socket_path;
};

// A broken policy is no error here: `health` reports it. `authority` may be null, and must outlive
// the gatekeeper.
absl::StatusOr<std::unique_ptr<Gatekeeper>> CreateGatekeeper(Loop& loop, GatekeeperOptions options,
                                                             Authority* authority);

// `ptyd --check-policy`: prints a verdict and gives the exit status. An empty `path` is the
// system's. What cannot work on this host, or with these `features`, is only warned of.
int CheckPolicyFile(const std::string& path, const std::set<std::string>& features);

}  // namespace ptyd
