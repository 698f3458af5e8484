#include "supervisor/daemon/access/policy_gatekeeper.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>

#include "absl/strings/str_format.h"
#include "base/log.h"
#include "proto/errors.h"
#include "supervisor/daemon/access/policy/policy_file.h"
#include "supervisor/daemon/access/problems.h"
#include "supervisor/daemon/access/spawn/decision.h"
#include "supervisor/daemon/access/spawn/profile_choice.h"
#include "supervisor/daemon/loop/worker.h"

namespace ptyd {
namespace {

constexpr char kBuiltInPolicyName[] = "(built in)";
// FileDescriptorStoreMax= in the shipped ptyd.service.
constexpr size_t kShippedFdStoreCapacity = 8192;

struct PolkitAction {
  const char* id;
  const char* what;
};

PolkitAction PolkitActionFor(ForeignAction action) {
  switch (action) {
    case ForeignAction::kList:
      return {"org.ptyd.sessions.list", "listing other users' sessions"};
    case ForeignAction::kRead:
      return {"org.ptyd.sessions.read", "reading another user's session"};
    case ForeignAction::kManage:
      return {"org.ptyd.sessions.manage", "controlling another user's session"};
    case ForeignAction::kType:
      break;
  }
  return {"org.ptyd.sessions.type", "typing into another user's session"};
}

wire::Explanation RefusedExplanation(const absl::Status& cause) {
  wire::Explanation explanation;
  *explanation.mutable_refusal() = ToWire(cause);
  return explanation;
}

class PolicyGatekeeper : public Gatekeeper {
 public:
  PolicyGatekeeper(GatekeeperOptions options, Authority* authority, std::unique_ptr<Worker> worker)
      : options_(std::move(options)),
        setup_{.only_uid = system_mode() ? std::nullopt : std::optional(getuid()),
               .features = options_.features,
               .socket_path = options_.socket_path},
        authority_(authority),
        worker_(std::move(worker)) {}

  void Admit(const Credentials& caller, const wire::Spawn& spawn,
             std::function<void(absl::StatusOr<Grant>)> done) override {
    if (absl::Status posted = DecideOnWorker(DecideSpawn, caller, spawn, done); !posted.ok())
      done(posted);
  }

  void Explain(const Credentials& caller, const wire::Spawn& spawn,
               std::function<void(wire::Explanation)> done) override {
    // `ptyctl check` starts with such a request, and then asks for the problems.
    if (spawn.trial() && spawn.profile().empty() && policy_)
      LookForProblems(caller.uid, /*log=*/false);
    const absl::Status posted = DecideOnWorker(ExplainSpawn, caller, spawn, done);
    if (!posted.ok()) done(RefusedExplanation(posted));
  }

  void Authorize(const Credentials& caller, ForeignAction action, Prompt prompt,
                 std::function<void(absl::Status)> done) override {
    const PolkitAction polkit = PolkitActionFor(action);
    if (caller.uid == 0) {
      done(absl::OkStatus());
    } else if (authority_ == nullptr) {
      done(MakeError(wire::Error::DENIED, absl::StrFormat("%s needs root", polkit.what)));
    } else {
      authority_->Check(caller, polkit.id, prompt,
                        [polkit, done = std::move(done)](const absl::Status& said) {
                          done(Annotate(said, polkit.what));
                        });
    }
  }

  void FindAnswerable(const Credentials& caller,
                      std::function<void(absl::StatusOr<Answerable>)> done) override {
    if (!health_.ok()) return done(health_);
    worker_->Post(caller.uid, [caller, done, policy = policy_]() -> Worker::Completion {
      return [done, found = MatchApprovers(*policy, SystemAccounts(), caller)] { done(found); };
    });
  }

  absl::Status Reload() override {
    const std::string path = FindPolicy();
    absl::StatusOr<Policy> loaded = Load(path);
    if (loaded.ok() || !policy_) {
      health_ = loaded.status();
      policy_path_ = path;
    }
    if (!loaded.ok()) return loaded.status();
    policy_ = std::make_shared<const Policy>(*std::move(loaded));
    host_rules_ = policy_->host;
    report_ = {};
    for (const Profile& profile : policy_->profiles) report_.profiles.push_back(profile.name);
    LookForProblems(/*asker=*/0, /*log=*/true);
    return absl::OkStatus();
  }

  absl::Status health() const override { return health_; }
  const HostRules& host_rules() const override { return host_rules_; }
  const std::string& policy_path() const override { return policy_path_; }
  const PolicyReport& report() const override { return report_; }

 private:
  bool system_mode() const { return options_.mode == wire::MODE_SYSTEM; }

  std::string FindPolicy() const {
    if (!options_.policy_path.empty()) return options_.policy_path;
    if (system_mode()) return SystemPolicyPath();
    std::string own = UserPolicyPath();
    const bool absent = access(own.c_str(), F_OK) < 0 && (errno == ENOENT || errno == ENOTDIR);
    return absent ? kBuiltInPolicyName : own;
  }

  absl::StatusOr<Policy> Load(const std::string& path) const {
    const size_t capacity = options_.fd_store_capacity;
    if (system_mode()) return LoadPolicy(path, PolicyOwner::kRoot, capacity);
    if (path == kBuiltInPolicyName) return ParsePolicy(ShippedPolicyText(), path, capacity);
    return LoadPolicy(path, PolicyOwner::kAnyone, capacity);
  }

  void LookForProblems(uid_t asker, bool log) {
    worker_->Post(asker, [this, log, policy = policy_]() -> Worker::Completion {
      std::vector<std::string> problems = FindProblems(*policy, setup_.features, SystemAccounts());
      if (const absl::Status host = options_.check_host(); !host.ok())
        problems.emplace_back(host.message());
      return [this, log, problems] {
        report_.problems = problems;
        if (log) std::ranges::for_each(problems, LogWarning);
      };
    });
  }

  // Runs `decide` on the worker, under the policy in force now. On an error `done` is not called.
  template <typename Decide, typename Answer>
  absl::Status DecideOnWorker(Decide decide, const Credentials& caller, const wire::Spawn& spawn,
                              const std::function<void(Answer)>& done) {
    PTYD_RETURN_IF_ERROR(health_);
    worker_->Post(caller.uid, [=, this, &spawn, policy = policy_]() -> Worker::Completion {
      auto answer = std::make_shared<Answer>(decide(*policy, setup_, caller, spawn));
      return [done, answer] { done(std::move(*answer)); };
    });
    return absl::OkStatus();
  }

  const GatekeeperOptions options_;
  const DaemonSetup setup_;
  Authority* authority_;
  std::shared_ptr<const Policy> policy_;
  absl::Status health_;
  HostRules host_rules_;
  std::string policy_path_;
  PolicyReport report_;
  // Last, because its jobs read the members above.
  std::unique_ptr<Worker> worker_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Gatekeeper>> CreateGatekeeper(Loop& loop, GatekeeperOptions options,
                                                             Authority* authority) {
  PTYD_ASSIGN_OR_RETURN(std::unique_ptr<Worker> worker, Worker::Create(loop));
  std::unique_ptr<Gatekeeper> gatekeeper =
      std::make_unique<PolicyGatekeeper>(std::move(options), authority, std::move(worker));
  gatekeeper->Reload().IgnoreError();
  return gatekeeper;
}

int CheckPolicyFile(const std::string& path, const std::set<std::string>& features) {
  const std::string file = path.empty() ? SystemPolicyPath() : path;
  const PolicyOwner owner = file == SystemPolicyPath() ? PolicyOwner::kRoot : PolicyOwner::kAnyone;
  const absl::StatusOr<Policy> policy = LoadPolicy(file, owner, kShippedFdStoreCapacity);
  if (!policy.ok()) {
    absl::FPrintF(stderr, "%s\n", policy.status().message());
    return 125;
  }
  std::vector<std::string> warnings = FindProblems(*policy, features, SystemAccounts());
  for (std::string& missing : FindMissingPaths(*policy)) warnings.push_back(std::move(missing));
  for (const std::string& warning : warnings) {
    absl::FPrintF(stderr, "%s: warning: %s\n", file, warning);
  }
  absl::PrintF("%s: valid; profiles: %s\n", file, policy->ProfileNames());
  return 0;
}

}  // namespace ptyd
