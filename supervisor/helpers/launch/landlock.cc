#include "supervisor/helpers/launch/landlock.h"

#include <fcntl.h>
#include <linux/landlock.h>
#include <sched.h>
#include <sys/syscall.h>

#include <cstdint>

#include "base/unique_fd.h"
#include "supervisor/helpers/launch/report.h"
#include "supervisor/ipc/landlock_abi.h"

namespace ptyd {
namespace {

// These are newer than Debian 12's kernel headers.
constexpr uint64_t kScopeAbstractSockets = 1U << 0;
constexpr uint64_t kScopeSignals = 1U << 1;
constexpr uint64_t kAccessNamedSockets = 1U << 16;

struct RulesetAttributes {
  uint64_t handled_access_fs = 0;
  uint64_t handled_access_net = 0;
  uint64_t scoped = 0;
};

void AllowBelow(int ruleset, const std::string& path, uint64_t access) {
  const UniqueFd place(open(path.c_str(), O_PATH | O_CLOEXEC));
  // Each such path is a mount point, but one can lie below a directory that has since been closed.
  if (!place) return;
  const landlock_path_beneath_attr rule{.allowed_access = access, .parent_fd = place.get()};
  RequireForSandbox(syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0),
                    "add a Landlock rule for", path);
}

}  // namespace

void EnterLandlockDomain(int namespaces, const std::vector<std::string>& socket_paths) {
  const long abi = LandlockAbi();
  const bool sees_processes = (namespaces & CLONE_NEWPID) == 0;
  const bool has_network = (namespaces & CLONE_NEWNET) == 0;
  if (abi < kAbiWithScopes && (sees_processes || has_network)) {
    FailLaunch(LaunchReport::kCannotConfine, 0,
               has_network ? kLandlockIsTooOldForNetwork : kLandlockIsTooOldForSignals);
  }
  const bool named_sockets = abi >= kAbiWithNamedSockets;
  if (!named_sockets && !sees_processes && !has_network) return;
  const RulesetAttributes attributes{
      .handled_access_fs = named_sockets ? kAccessNamedSockets | LANDLOCK_ACCESS_FS_REFER : 0,
      .scoped = (has_network ? kScopeAbstractSockets : 0) | (sees_processes ? kScopeSignals : 0)};
  const UniqueFd ruleset(RequireForSandbox(
      syscall(SYS_landlock_create_ruleset, &attributes, sizeof attributes, 0), "use Landlock"));
  if (named_sockets) {
    // Any rule on files forbids renaming between directories, unless that is allowed by name.
    AllowBelow(ruleset.get(), "/", LANDLOCK_ACCESS_FS_REFER);
    for (const std::string& path : socket_paths)
      AllowBelow(ruleset.get(), path, kAccessNamedSockets);
  }
  RequireForSandbox(syscall(SYS_landlock_restrict_self, ruleset.get(), 0), "use Landlock");
}

}  // namespace ptyd
