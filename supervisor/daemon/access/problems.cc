#include "supervisor/daemon/access/problems.h"

#include <unistd.h>

#include <cerrno>

#include "absl/strings/str_cat.h"
#include "supervisor/daemon/access/policy/limit_kinds.h"
#include "supervisor/daemon/access/spawn/profile_choice.h"
#include "supervisor/ipc/landlock_abi.h"
#include "supervisor/ipc/user_namespaces.h"

namespace ptyd {
namespace {

class ProblemList {
 public:
  ProblemList(std::vector<std::string>& problems, const Profile& profile)
      : problems_(problems), profile_(profile) {}

  void AddForLimits(const std::set<std::string>& features) {
    for (const LimitKind& kind : LimitKinds()) {
      if (kind.IsEnforcedWith(features)) continue;
      const std::string why = kind.WhyNotEnforced();
      if (kind.get(profile_.limits) != 0) Add(absl::StrCat("limits.", kind.key), why);
      if (kind.get(profile_.shared_limits) != 0) Add(absl::StrCat("shared_limits.", kind.key), why);
    }
  }

  void AddForSandbox(const SandboxRules& sandbox) {
    for (const NamespaceSwitch& setting : kNamespaceSwitches) {
      if (!IsOff(setting)) continue;
      Add("sandbox", absl::StrCat("the sandbox needs user namespaces, but ", setting.path, " is ",
                                  setting.off));
    }
    if (sandbox.network && sandbox.landlock && LandlockAbi() < kAbiWithScopes) {
      Add("sandbox", kLandlockIsTooOldForNetwork);
    }
  }

  void AddForMissing(std::string_view key, const std::vector<std::string>& paths) {
    for (const std::string& path : paths) {
      if (!path.starts_with('/') || access(path.c_str(), F_OK) == 0) continue;
      if (errno == ENOENT || errno == ENOTDIR) Add(key, path + " does not exist");
    }
  }

 private:
  // Worded exactly as the spawn's refusal would be, so that `check` reports the problem only once.
  void Add(std::string_view key, const std::string& text) {
    problems_.push_back(absl::StrCat(text, " (", profile_.Rule(key), ")"));
  }

  std::vector<std::string>& problems_;
  const Profile& profile_;
};

}  // namespace

std::vector<std::string> FindProblems(const Policy& policy, const std::set<std::string>& features,
                                      const Accounts& accounts) {
  std::vector<std::string> problems = FindUnknownNames(policy, accounts);
  for (const Profile& profile : policy.profiles) {
    ProblemList list(problems, profile);
    list.AddForLimits(features);
    if (profile.launch.sandbox) list.AddForSandbox(*profile.launch.sandbox);
  }
  return problems;
}

std::vector<std::string> FindMissingPaths(const Policy& policy) {
  std::vector<std::string> problems;
  for (const Profile& profile : policy.profiles) {
    ProblemList list(problems, profile);
    list.AddForMissing("programs", profile.launch.programs);
    if (!profile.launch.sandbox) continue;
    list.AddForMissing("sandbox.writable", profile.launch.sandbox->writable);
    list.AddForMissing("sandbox.hidden", profile.launch.sandbox->hidden);
  }
  return problems;
}

}  // namespace ptyd
