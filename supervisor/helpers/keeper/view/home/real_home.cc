#include "supervisor/helpers/keeper/view/home/real_home.h"

#include "supervisor/helpers/keeper/view/host_files.h"
#include "supervisor/ipc/rule_path.h"

namespace ptyd {

std::optional<std::string> RealHome::Follow(const std::string& entry) const {
  const RulePath found = ResolveRulePath(entry, path, Links::kAll);
  if (found.state != RulePath::kFound && found.state != RulePath::kMissing) return std::nullopt;
  for (const std::string& step : found.steps) {
    // No project can be the home, or lie in one of its dot-directories.
    const bool beyond_projects = ParentOf(step) == path || step.starts_with(path + "/.");
    if (beyond_projects && !IsWithinAny(step, writable)) continue;
    if (ResolveRulePath(step, path, Links::kRoots).state == RulePath::kUsersLink)
      return std::nullopt;
  }
  return found.path;
}

}  // namespace ptyd
