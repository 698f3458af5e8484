#pragma once

#include <sys/types.h>

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "proto/ptyd.pb.h"
#include "supervisor/daemon/session/interfaces/backend.h"

// Where sessions sit in the tree of slices, and what the kernel says of them there:
//
//   ptyd.slice / ptyd-u<uid>.slice / ptyd-u<uid>-<hex>.slice / <prefix>-<hex>.service
//
// A profile with limits for all of a user's sessions adds the level ptyd-u<uid>-<profile>.slice.
namespace ptyd {

inline constexpr char kSessionSlicePattern[] = "ptyd-u*-*.slice";

std::string SessionSlice(const UnitSpec& spec);
// Unset without shared limits.
std::optional<std::string> SharedSlice(const UnitSpec& spec);

// The 32 hex digits at the end of a session's slice or service; unset for any other unit.
std::optional<std::string> HexOfUnit(std::string_view unit);

// These take the directory of a cgroup, and count those below it too. The first is false only if it
// is known to have no process.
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
  // Of a scope of logind's, which is the system's even if this manager is a user's.
  std::string LoginPath(wire::Mode mode, const std::string& uid, const std::string& scope) const;

  wire::Usage UsageOf(const std::string& slice) const;
  // A running service's cgroup.events, which polls as EPOLLPRI when it has changed.
  absl::StatusOr<UniqueFd> OpenEvents(const std::string& slice, const std::string& service) const;

 private:
  CgroupTree(std::string root, std::set<std::string> controllers)
      : root_(std::move(root)), controllers_(std::move(controllers)) {}

  absl::StatusOr<std::string> Read(const std::string& slice, const char* file) const;

  std::string root_;
  std::set<std::string> controllers_;
};

}  // namespace ptyd
