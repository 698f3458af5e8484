#include "supervisor/daemon/access/spawn/decision.h"

#include <algorithm>
#include <memory>
#include <span>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/random.h"
#include "base/units.h"
#include "proto/errors.h"
#include "proto/features.h"
#include "supervisor/daemon/access/policy/limit_kinds.h"
#include "supervisor/daemon/access/spawn/environment.h"
#include "supervisor/daemon/access/spawn/inheritance.h"
#include "supervisor/daemon/access/spawn/profile_choice.h"
#include "supervisor/ipc/host_list.h"
#include "supervisor/ipc/launch_messages.h"
#include "supervisor/ipc/launch_rules.h"

namespace ptyd {
namespace {

using wire::Limits;

constexpr mode_t kUsualUmask = 022;
constexpr size_t kMaxNamesShown = 20;

// Not MergeFrom, which would also copy fields that nothing has checked.
Limits Lowered(Limits ceilings, const Limits& wanted) {
  if (wanted.timeout_ms() != 0) ceilings.set_timeout_ms(wanted.timeout_ms());
  if (wanted.memory_bytes() != 0) ceilings.set_memory_bytes(wanted.memory_bytes());
  if (wanted.tasks() != 0) ceilings.set_tasks(wanted.tasks());
  if (wanted.cpu_percent() != 0) ceilings.set_cpu_percent(wanted.cpu_percent());
  return ceilings;
}

std::string ShortList(const std::vector<std::string>& names) {
  const size_t shown = std::min(names.size(), kMaxNamesShown);
  std::string list = absl::StrJoin(std::span(names).first(shown), ", ");
  if (shown < names.size()) absl::StrAppend(&list, " and ", names.size() - shown, " more");
  return list;
}

// Goes through a profile's rules in order, and notes for `explain` what each one says.
class SpawnEvaluator {
 public:
  SpawnEvaluator(const DaemonSetup& setup, const Credentials& caller, const wire::Spawn& spawn)
      : setup_(setup), caller_(caller), spawn_(spawn) {}

  absl::Status Evaluate(const Policy& policy) {
    PTYD_RETURN_IF_ERROR(PickProfile(policy));
    PTYD_RETURN_IF_ERROR(profile_->run_as.empty() ? RunAsCaller() : RunAsOtherAccount());
    for (const LimitKind& kind : LimitKinds()) PTYD_RETURN_IF_ERROR(CheckLimit(kind));
    PTYD_RETURN_IF_ERROR(SetLaunchRules());
    PTYD_RETURN_IF_ERROR(ChooseSandbox());
    PTYD_RETURN_IF_ERROR(SetInheritance());
    PTYD_RETURN_IF_ERROR(CheckRequestToRecord(policy.host.recordings));
    SetCommand();
    NoteSettings();
    return absl::OkStatus();
  }

  absl::Status PredictLaunch() {
    if (record_.trial || record_.from_inside) return absl::OkStatus();
    const LaunchRules& rules = record_.rules;
    if (const auto refusal = CheckDirectory(rules, record_.cwd)) {
      return Refuse(wire::Error::DENIED, refusal->key, refusal->reason);
    }
    if (!rules.directories.empty()) Note("directories", record_.cwd + " is allowed");
    if (IsKeptReadOnly(rules, record_.cwd)) Note("sandbox.readable", record_.cwd + " is read-only");
    if (rules.programs.empty()) return absl::OkStatus();
    const std::string& program = record_.argv.front();
    if (!ProgramList(rules).Find(program, BaseName(program))) {
      return Refuse(wire::Error::DENIED, "programs", program + " is not an allowed program");
    }
    Note("programs", program + " is allowed");
    return absl::OkStatus();
  }

  absl::Status PredictConnection() {
    std::optional<Destination> wanted = ParseDestination(spawn_.reach());
    if (!wanted) {
      const std::string shown = spawn_.reach().substr(0, 2 * kMaxHostNameBytes);
      return MakeError(wire::Error::BAD_REQUEST, "\"" + shown + "\" " + WhyNoDestination(shown));
    }
    if (wanted->port == 0) wanted->port = kHttpsPort;
    const std::optional<SandboxRules>& sandbox = record_.rules.sandbox;
    if (sandbox && !sandbox->network) return PredictConnection(sandbox->reach, *wanted);
    Note(sandbox ? "sandbox.network" : "sandbox",
         wanted->ToString() + " is not restricted: the command has the host's network");
    return absl::OkStatus();
  }

  Grant ToGrant() const {
    Grant grant = CommonGrant();
    grant.limits = Lowered(profile_->limits, spawn_.limits());
    grant.ring_bytes = profile_->ring_bytes;
    grant.recording_bytes = record_.trial ? 0 : profile_->recording_bytes;
    grant.recording_required = !record_.trial && profile_->recording_required;
    grant.recording_requested = !record_.trial && spawn_.record();
    grant.launch_record = EncodeLaunchRecord(record_);
    grant.sandboxed = record_.rules.sandbox.has_value();
    grant.follows_ssh_agent = follows_ssh_agent_;
    grant.sandbox_name = record_.sandbox_name;
    if (!grant.sandbox_name.empty()) grant.keeper = std::make_shared<const Grant>(KeepersGrant());
    return grant;
  }

  const wire::Explanation& explanation() const { return explanation_; }

 private:
  Grant CommonGrant() const {
    return {.profile = profile_->name,
            .unit_prefix = profile_->unit_prefix,
            .run_as_uid = account_.uid,
            .run_as_gid = account_.gid,
            .shared_limits = profile_->shared_limits,
            .no_new_privileges = record_.rules.sandbox || inheritance_.no_new_privileges,
            .process_limits = inheritance_.for_manager,
            .quotas = profile_->quotas};
  }

  // The profile's limits, but no deadline and none that the caller set for one command.
  Grant KeepersGrant() const {
    Grant grant = CommonGrant();
    grant.limits = profile_->limits;
    grant.limits.clear_timeout_ms();
    if (!spawn_.sandbox().empty()) grant.idle_time = profile_->sandbox_idle_time;
    grant.inner_socket = record_.rules.sandbox->sessions;
    const std::string& directory = SandboxDirectoryOf(spawn_);
    grant.launch_record = EncodeLaunchRecord(
        {.argv = {kKeeperProgram},
         .cwd = directory,
         .cwd_identity = directory == record_.cwd ? record_.cwd_identity : std::nullopt,
         .profile = record_.profile,
         .rules = record_.rules,
         .inheritance = record_.inheritance,
         .may_hand_over = true,
         .sandbox_name = record_.sandbox_name});
    return grant;
  }

  void NoteRule(const std::string& rule, const std::string& text) {
    wire::Explanation::Finding& finding = *explanation_.add_findings();
    finding.set_rule(rule);
    finding.set_text(text);
  }

  void Note(std::string_view key, const std::string& text) { NoteRule(profile_->Rule(key), text); }

  absl::Status Refuse(wire::Error::Reason reason, std::string_view key, const std::string& text) {
    Note(key, text);
    return MakeError(reason, absl::StrCat(text, " (", profile_->Rule(key), ")"));
  }

  absl::Status PredictConnection(const NetworkRules& rules, const Destination& wanted) {
    const std::string name = wanted.ToString();
    if (wanted.host == "localhost") {
      const bool listed = std::ranges::count(rules.host_ports, wanted.port) > 0;
      Note("sandbox.host_ports", name + (listed ? " is the host's" : " is the sandbox's own"));
      return absl::OkStatus();
    }
    const HostVerdict verdict = HostList(rules).Judge(wanted);
    const std::string key = "sandbox." + verdict.key;
    const std::string by =
        verdict.entry.empty() ? ", as it is not in hosts" : " by \"" + verdict.entry + "\"";
    if (verdict.kind == HostVerdict::kDeny)
      return Refuse(wire::Error::DENIED, key, name + " is denied" + by);
    const std::string time = FormatDuration(std::chrono::milliseconds(rules.ask_timeout_ms));
    Note(key, verdict.kind == HostVerdict::kAllow
                  ? name + " is allowed" + by
                  : name + " waits up to " + time + " for a person's answer" + by);
    Note("sandbox.private_addresses",
         "its address must be public" + (rules.private_addresses.empty()
                                             ? ""
                                             : ", or in " + ShortList(rules.private_addresses)));
    return absl::OkStatus();
  }

  absl::Status PickProfile(const Policy& policy) {
    if (setup_.only_uid && *setup_.only_uid != caller_.uid) {
      return MakeError(wire::Error::DENIED,
                       absl::StrCat("this ptyd serves only uid ", *setup_.only_uid));
    }
    PTYD_ASSIGN_OR_RETURN(const ProfileChoice choice,
                          ChooseProfile(policy, *setup_.accounts, caller_, spawn_.profile()));
    profile_ = choice.profile;
    explanation_.set_profile(profile_->name);
    NoteRule(choice.rule, absl::StrCat("includes you, as \"", choice.entry, "\""));
    return absl::OkStatus();
  }

  absl::Status RunAsCaller() {
    PTYD_ASSIGN_OR_RETURN(const auto account, setup_.accounts->UserById(caller_.uid));
    if (!account && !setup_.only_uid) {
      return MakeError(wire::Error::DENIED, absl::StrCat("uid ", caller_.uid, " has no account"));
    }
    // A container often runs as a uid that has no name.
    account_ = account.value_or(
        Account{absl::StrCat(caller_.uid), caller_.uid, caller_.gid, "/nonexistent", "/bin/sh"});
    return absl::OkStatus();
  }

  absl::Status RunAsOtherAccount() {
    if (setup_.only_uid) {
      return Refuse(wire::Error::UNSUPPORTED, "run_as", "only root's ptyd can run as another user");
    }
    PTYD_ASSIGN_OR_RETURN(account_, FindRunAsAccount(*profile_, *setup_.accounts));
    Note("run_as", "runs as " + account_.name);
    return absl::OkStatus();
  }

  absl::Status CheckLimit(const LimitKind& kind) {
    PTYD_RETURN_IF_ERROR(CheckCeiling(kind, "limits.", profile_->limits));
    PTYD_RETURN_IF_ERROR(CheckCeiling(kind, "shared_limits.", profile_->shared_limits));
    if (kind.get(spawn_.limits()) == 0 || kind.IsEnforcedWith(setup_.features))
      return absl::OkStatus();
    return MakeError(wire::Error::UNSUPPORTED, kind.WhyNotEnforced());
  }

  absl::Status CheckCeiling(const LimitKind& kind, const std::string& table,
                            const Limits& ceilings) {
    const uint64_t ceiling = kind.get(ceilings);
    const uint64_t wanted = kind.get(spawn_.limits());
    if (ceiling == 0) return absl::OkStatus();
    if (wanted > ceiling) {
      return Refuse(wire::Error::DENIED, table + kind.key,
                    absl::StrCat(kind.key, " ", kind.format(wanted), " is above the ceiling of ",
                                 kind.format(ceiling)));
    }
    if (!kind.IsEnforcedWith(setup_.features))
      return Refuse(wire::Error::UNSUPPORTED, table + kind.key, kind.WhyNotEnforced());
    Note(table + kind.key, "at most " + kind.format(ceiling));
    return absl::OkStatus();
  }

  absl::Status SetLaunchRules() {
    record_.profile = profile_->name;
    record_.rules = profile_->launch;
    record_.rules.home = account_.home;
    if (!record_.rules.sandbox) return absl::OkStatus();
    if (!setup_.features.contains(feature::kSandbox)) {
      return Refuse(wire::Error::UNSUPPORTED, "sandbox", "this ptyd cannot apply a sandbox");
    }
    SandboxRules& sandbox = *record_.rules.sandbox;
    // Files in /tmp outlast the session whose limit they counted against.
    sandbox.scratch_bytes = profile_->limits.memory_bytes();
    record_.may_hand_over = true;
    // All of /run is hidden anyway.
    if (!setup_.socket_path.empty() && !IsWithin(setup_.socket_path, "/run")) {
      sandbox.hidden.push_back(setup_.socket_path);
    }
    Note("sandbox", sandbox.network       ? "sandboxed, with network"
                    : sandbox.reach.any() ? "sandboxed, with a filtered network"
                                          : "sandboxed, without network");
    NoteWorkplace(sandbox);
    return absl::OkStatus();
  }

  void NoteWorkplace(const SandboxRules& sandbox) {
    explanation_.set_repository_sandbox(sandbox.repository);
    if (sandbox.repository) {
      Note("sandbox.project", "the enclosing repository is writable, but not its hooks or config");
    }
    if (sandbox.private_home) Note("sandbox.home", "a private home is kept for the project");
    if (sandbox.toolchains) Note("sandbox.toolchains", "the home's toolchains are readable");
    if (!sandbox.protected_paths.empty()) {
      Note("sandbox.protected", "read-only or flagged: " + ShortList(sandbox.protected_paths));
    }
  }

  absl::Status ChooseSandbox() {
    if (spawn_.trial()) return absl::OkStatus();
    const std::optional<SandboxRules>& sandbox = record_.rules.sandbox;
    if (!sandbox && !spawn_.sandbox().empty()) {
      return Refuse(wire::Error::DENIED, "sandbox",
                    absl::StrCat("the profile ", profile_->name, " has no sandbox to call ",
                                 spawn_.sandbox(), "; choose one that has, with --profile"));
    }
    record_.from_inside = !caller_.sandbox_id.empty();
    record_.sandbox_name = spawn_.sandbox();
    if (sandbox && sandbox->needs_keeper() && spawn_.sandbox().empty()) {
      record_.sandbox_name = absl::StrCat(profile_->name, "-", RandomHex(8));
    }
    if (sandbox && sandbox->sessions) Note("sandbox.sessions", "ptyctl works inside");
    return absl::OkStatus();
  }

  absl::Status SetInheritance() {
    const bool other_account = !profile_->run_as.empty();
    PTYD_ASSIGN_OR_RETURN(inheritance_, PlanInheritance(setup_, caller_, account_, other_account));
    record_.inheritance = inheritance_.for_launcher;
    return absl::OkStatus();
  }

  void SetCommand() {
    record_.argv.assign(spawn_.argv().begin(), spawn_.argv().end());
    record_.cwd = spawn_.cwd();
    record_.trial = spawn_.trial();
    if (spawn_.has_cwd_identity()) {
      record_.cwd_identity = {{spawn_.cwd_identity().device(), spawn_.cwd_identity().inode()}};
    }
    record_.umask = spawn_.has_umask() ? spawn_.umask() : kUsualUmask;
    // As under sudo, a caller cannot make the other account's files more open than usual.
    if (!profile_->run_as.empty()) record_.umask |= kUsualUmask;
    Environment environment = BuildEnvironment(*profile_, account_, spawn_, record_.sandbox_name);
    record_.env = std::move(environment.variables);
    follows_ssh_agent_ = environment.follows_ssh_agent;
    if (!environment.withheld.empty()) {
      Note("secret_environment", "drops " + ShortList(environment.withheld) + ", unless named");
    }
    if (!environment.replaced.empty()) {
      Note("set_environment", "replaces " + ShortList(environment.replaced));
    }
    if (environment.dropped.empty()) return;
    Note(profile_->environment.allowed ? "environment" : "unset_environment",
         "drops " + ShortList(environment.dropped));
  }

  absl::Status CheckRequestToRecord(const RecordingRules& rules) {
    if (!spawn_.record()) return absl::OkStatus();
    if (!profile_->record_on_request) {
      return Refuse(wire::Error::DENIED, "record_on_request", "this profile forbids --record");
    }
    Note("record_on_request",
         "all output is recorded, within the user's " + FormatBytes(rules.user_bytes));
    return absl::OkStatus();
  }

  void NoteSettings() {
    Note("unit_prefix", absl::StrCat("the unit is ", profile_->unit_prefix, "-*.service"));
    if (profile_->recording_bytes == 0) return;
    Note("recording", absl::StrCat("up to ", FormatBytes(profile_->recording_bytes), " is recorded",
                                   profile_->recording_required ? ", or the session stops" : ""));
  }

  const DaemonSetup& setup_;
  const Credentials& caller_;
  const wire::Spawn& spawn_;
  const Profile* profile_ = nullptr;
  Account account_;
  InheritancePlan inheritance_;
  LaunchRecord record_;
  bool follows_ssh_agent_ = false;
  wire::Explanation explanation_;
};

}  // namespace

absl::StatusOr<Grant> DecideSpawn(const Policy& policy, const DaemonSetup& setup,
                                  const Credentials& caller, const wire::Spawn& spawn) {
  SpawnEvaluator evaluator(setup, caller, spawn);
  PTYD_RETURN_IF_ERROR(evaluator.Evaluate(policy));
  return evaluator.ToGrant();
}

wire::Explanation ExplainSpawn(const Policy& policy, const DaemonSetup& setup,
                               const Credentials& caller, const wire::Spawn& spawn) {
  SpawnEvaluator evaluator(setup, caller, spawn);
  absl::Status verdict = evaluator.Evaluate(policy);
  if (verdict.ok()) verdict = evaluator.PredictLaunch();
  if (verdict.ok() && !spawn.reach().empty()) verdict = evaluator.PredictConnection();
  wire::Explanation explanation = evaluator.explanation();
  if (!verdict.ok()) *explanation.mutable_refusal() = ToWire(verdict);
  return explanation;
}

}  // namespace ptyd
