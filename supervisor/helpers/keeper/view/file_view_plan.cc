// Turns a sandbox's rules into a FileView.

#include <algorithm>
#include <utility>

#include "supervisor/helpers/keeper/view/file_view.h"
#include "supervisor/helpers/launch/report.h"
#include "supervisor/ipc/launch_rules.h"
#include "supervisor/ipc/rule_path.h"

namespace ptyd {
namespace {

[[noreturn]] void RefusePath(int error, const std::string& what) {
  FailLaunch(LaunchReport::kCannotConfine, error, what);
}

void AddOnce(const std::string& path, std::vector<std::string>& paths) {
  if (path != "/" && std::ranges::count(paths, path) == 0) paths.push_back(path);
}

class ViewPlanner {
 public:
  ViewPlanner(const LaunchRules& rules, const std::string& working_directory)
      : home_(rules.home),
        view_{.working_directory = working_directory,
              .working_directory_is_writable = !IsKeptReadOnly(rules, working_directory)} {}

  // Every writable path must be added before any that is protected.
  void AddWritable(const std::string& entry) { Add(ResolveShared(entry), view_.writable); }
  void AddReadable(const std::string& entry) { Protect(ResolveShared(entry), view_.readable); }
  void AddCovered(const std::string& entry) { Add(Resolve(entry, Links::kAll), view_.covered); }

  // CheckDirectory has made the same test, but perhaps at a moment when `entry` did not resolve.
  void AddHidden(const std::string& entry) {
    const RulePath found = Resolve(entry, Links::kAll);
    if (IsWithin(view_.working_directory, found.path)) {
      RefusePath(0, "the working directory is hidden by " + entry);
    }
    Protect(found, view_.hidden);
  }

  // resolv.conf is often a link into /run, which the sandbox covers.
  void AddResolverSettings() { Add(Resolve("/etc/resolv.conf", Links::kAll), view_.readable); }

  FileView Take() { return std::move(view_); }

 private:
  RulePath Resolve(const std::string& entry, Links links) const {
    RulePath found = ResolveRulePath(entry, home_, links);
    if (found.state == RulePath::kUnknown) {
      RefusePath(found.error, "the sandbox cannot look at " + ExpandHome(entry, home_));
    }
    if (found.state == RulePath::kUsersLink) {
      RefusePath(0, "the sandbox cannot follow a user's link in " + found.path);
    }
    return found;
  }

  RulePath ResolveShared(const std::string& entry) const {
    RulePath found = Resolve(entry, Links::kRoots);
    if (OpensSandbox(found.path)) {
      RefusePath(0, "sharing " + found.path + " would open the sandbox");
    }
    return found;
  }

  // A directory that bars the way is hidden whole, as its owner could open it at any time.
  void Add(const RulePath& found, std::vector<std::string>& paths) {
    if (found.state == RulePath::kFound) AddOnce(found.path, paths);
    if (found.state == RulePath::kBarred) AddOnce(found.steps.back(), view_.hidden);
  }

  void Protect(const RulePath& found, std::vector<std::string>& paths) {
    if (found.state == RulePath::kMissing) return;
    Add(found, paths);
    for (const std::string& step : found.steps) {
      if (step != found.path && IsBelowAWritablePath(step)) view_.pinned.insert(step);
    }
  }

  bool IsBelowAWritablePath(const std::string& path) const {
    const auto holds = [&](const std::string& top) { return path != top && IsWithin(path, top); };
    const std::string& directory = view_.working_directory;
    return (!directory.empty() && holds(directory)) || std::ranges::any_of(view_.writable, holds);
  }

  const std::string& home_;
  FileView view_;
};

}  // namespace

FileView PlanFileView(const LaunchRules& rules, const std::string& working_directory) {
  const SandboxRules sandbox = rules.sandbox.value_or(SandboxRules());
  ViewPlanner planner(rules, working_directory);
  for (const std::string& entry : sandbox.writable) planner.AddWritable(entry);
  for (const std::string& entry : sandbox.readable) planner.AddReadable(entry);
  for (const std::string& entry : sandbox.hidden) planner.AddHidden(entry);
  for (const char* path : kCoveredDirectories) planner.AddCovered(path);
  planner.AddCovered("~");
  if (sandbox.network) planner.AddResolverSettings();
  FileView view = planner.Take();
  view.scratch_bytes = sandbox.scratch_bytes;
  return view;
}

}  // namespace ptyd
