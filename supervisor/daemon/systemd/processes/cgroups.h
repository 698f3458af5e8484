#pragma once

#include <sys/types.h>

#include <set>
#include <string>
#include <vector>

#include "base/status.h"
#include "base/unique_fd.h"
#include "proto/ptyd.pb.h"
#include "supervisor/daemon/session/interfaces/backend.h"

// What the kernel says about a unit's processes: whether any is left, which they are, what they
// have used, and whether they are frozen. A session's end is proven here, not taken on systemd's
// word.
namespace ptyd {

// Both take the directory of a cgroup, and include the cgroups below it. An error in reading counts
// as populated.
bool CgroupMayBePopulated(const std::string& cgroup);
std::vector<pid_t> ProcessesIn(const std::string& cgroup);

// One service manager's part of the cgroup v2 tree. Only read, never written.
class CgroupTree {
 public:
  // `control_group` is the manager's property of that name.
  static absl::StatusOr<CgroupTree> Open(const std::string& control_group);

  // The names in proto/features.h of the limits that its controllers can enforce.
  std::set<std::string> LimitFeatures() const;

  std::string PathOf(const std::string& slice) const;
  // The cgroup of a login's scope. It is in the system's tree, even if this manager is a user's.
  std::string LoginPath(wire::Mode mode, const std::string& uid, const std::string& scope) const;

  UsageGauge GaugeOf(const std::string& slice) const;
  wire::Usage FinalUsageOf(const std::string& slice) const;
  // A running service's cgroup.events, which polls as EPOLLPRI when it has changed.
  absl::StatusOr<UniqueFd> OpenEvents(const std::string& slice, const std::string& service) const;

 private:
  CgroupTree(std::string root, std::set<std::string> controllers)
      : root_(std::move(root)), controllers_(std::move(controllers)) {}

  std::string root_;
  std::set<std::string> controllers_;
};

}  // namespace ptyd
