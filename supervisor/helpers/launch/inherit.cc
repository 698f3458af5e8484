#include "supervisor/helpers/launch/inherit.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <string>
#include <tuple>

#include "base/unique_fd.h"
#include "supervisor/helpers/launch/report.h"

namespace ptyd {
namespace {

void AdoptLimit(int resource, const ResourceLimit& wanted, bool only_lower) {
  rlimit limit{};
  Require(getrlimit(resource, &limit), "cannot read a resource limit");
  limit.rlim_max = std::min(limit.rlim_max, wanted.hard);
  limit.rlim_cur =
      std::min({limit.rlim_max, wanted.soft, only_lower ? limit.rlim_cur : RLIM_INFINITY});
  Require(setrlimit(resource, &limit), "cannot set a resource limit");
}

void AdoptNiceness(int niceness) {
  // EACCES: the launcher is nicer than the caller already, and may not become less so.
  if (setpriority(PRIO_PROCESS, 0, niceness) < 0 && errno != EACCES) {
    FailLaunch(LaunchReport::kFailed, errno, "cannot set the niceness");
  }
}

}  // namespace

// A kernel without auditing has no login uid, and one that is set cannot be changed. Neither is a
// reason to refuse the command. Setting it also starts a new audit session.
void AdoptLoginUid(const Inheritance& inheritance) {
  if (!inheritance.login_uid) return;
  const std::string text = std::to_string(*inheritance.login_uid);
  const UniqueFd file(open("/proc/self/loginuid", O_WRONLY | O_CLOEXEC));
  if (file) std::ignore = write(file.get(), text.data(), text.size());
}

void AdoptLimits(const Inheritance& inheritance) {
  if (inheritance.niceness) AdoptNiceness(*inheritance.niceness);
  for (const auto& [resource, limit] : inheritance.limits) {
    AdoptLimit(resource, limit, inheritance.only_lower);
  }
}

}  // namespace ptyd
