#include "supervisor/daemon/access/problems.h"

#include <array>

#include "absl/strings/str_cat.h"
#include "base/io.h"
#include "proto/limits.h"
#include "supervisor/daemon/access/policy/limit_kinds.h"
#include "supervisor/daemon/access/spawn/profile_choice.h"
#include "supervisor/ipc/landlock_abi.h"

namespace ptyd {
namespace {

// A kernel setting, and the value with which it keeps user namespaces from ordinary users.
struct NamespaceSwitch {
  const char* path;
  const char* off;
};

constexpr auto kNamespaceSwitches = std::to_array<NamespaceSwitch>(
    {{"/proc/sys/user/max_user_namespaces", "0"},
     {"/proc/sys/kernel/unprivileged_userns_clone", "0"},
     {"/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1"}});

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
    for (const auto& [path, off] : kNamespaceSwitches) {
      if (ReadFile(path, kKiB).value_or("") != absl::StrCat(off, "\n")) continue;
      Add("sandbox", absl::StrCat("the sandbox needs user namespaces, but ", path, " is ", off));
    }
    if (sandbox.landlock && LandlockAbi() < kAbiWithScopes) Add("sandbox", kLandlockIsTooOld);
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

}  // namespace ptyd
