#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "proto/errors.h"
#include "supervisor/daemon/access/policy/policy.h"
#include "supervisor/daemon/access/policy/section.h"
#include "supervisor/ipc/launch_rules.h"

namespace ptyd {
namespace {

using Complaint = std::optional<std::string>;
using Strings = std::vector<std::string>;

constexpr uint64_t kPolicyVersion = 1;
constexpr size_t kMaxLabelBytes = 32;
constexpr uint64_t kMaxCount = 1'000'000;
// PID_MAX_LIMIT.
constexpr uint64_t kMaxTasks = 4'194'304;
constexpr uint64_t kMaxSize = uint64_t{1} << 50;
constexpr uint64_t kMinBufferBytes = 64 * kKiB;
constexpr uint64_t kMaxBufferBytes = 1024 * kMiB;
constexpr uint64_t kMinRecordingBytes = 64 * kKiB;
constexpr uint64_t kDefaultRecordingBytes = 64 * kMiB;
// A PTY master, a memfd, and the memfd of a finished session that is about to make way.
constexpr size_t kStoredFdsPerSession = 3;
// The names of more would not fit the one environment variable that passes them back.
constexpr size_t kMaxStoredFds = 8192;

template <typename Field, typename Value>
void SetIfGiven(Field& field, std::optional<Value> value) {
  if (value) field = static_cast<Field>(*std::move(value));
}

// Labels become part of unit names.
Complaint CheckLabel(std::string_view text) {
  const auto fits = [](unsigned char c) {
    return absl::ascii_islower(c) || absl::ascii_isdigit(c) || c == '-' || c == '_';
  };
  if (!text.empty() && text.size() <= kMaxLabelBytes && std::ranges::all_of(text, fits) &&
      !text.starts_with('-') && !text.ends_with('-')) {
    return std::nullopt;
  }
  return absl::StrCat("must be 1 to ", kMaxLabelBytes, " of a-z, 0-9, _ and inner -");
}

Complaint CheckAccountName(std::string_view text) {
  // What else cannot be in a name, or would suggest a pattern or a list.
  const bool plain = !text.empty() && text.find_first_of("*:,/\t\r\n") == std::string_view::npos;
  if (plain && absl::StripAsciiWhitespace(ToAbsl(text)).size() == text.size() &&
      !text.starts_with('@') && !text.starts_with('%')) {
    return std::nullopt;
  }
  return "is not an account's name";
}

Complaint CheckPrincipal(std::string_view text) {
  if (text == "*" || !CheckAccountName(text.substr(text.starts_with('@') ? 1 : 0))) {
    return std::nullopt;
  }
  return R"(must be "USER", "@GROUP" or "*")";
}

Complaint CheckRulePath(std::string_view text) {
  if (!text.starts_with('/') && text != "~" && !text.starts_with("~/")) {
    return "must start with / or ~/";
  }
  if (text.size() >= kMaxPathBytes) return "is too long";
  if (text.find('*') != std::string_view::npos) return "must be a plain path, without *";
  const Strings parts = absl::StrSplit(ToAbsl(text), '/');
  if (std::ranges::count(parts, "..") > 0) return "must not go through ..";
  return std::nullopt;
}

Complaint CheckSharedPath(std::string_view text) {
  if (text.starts_with('/') && OpensSandbox(text.substr(0, text.find_last_not_of('/') + 1))) {
    return "would show a way out of the sandbox";
  }
  return CheckRulePath(text);
}

Complaint CheckVariableName(std::string_view text) {
  const auto fits = [](unsigned char c) { return absl::ascii_isalnum(c) || c == '_'; };
  if (!text.empty() && std::ranges::all_of(text, fits)) return std::nullopt;
  return "is not a variable's name";
}

Complaint CheckVariablePattern(std::string_view text) {
  if (text == "*") return std::nullopt;
  return CheckVariableName(text.substr(0, text.size() - (text.ends_with('*') ? 1 : 0)));
}

class PolicyParser {
 public:
  explicit PolicyParser(size_t fd_store_capacity) : fd_store_capacity_(fd_store_capacity) {}

  void ReadRoot(Section& root) {
    if (root.Number("version", 1, kMaxCount).value_or(kPolicyVersion) != kPolicyVersion) {
      root.Reject("version", absl::StrCat("this ptyd reads version ", kPolicyVersion));
    }
    root.Table("quotas", [this](Section& section) { ReadHostQuotas(section); });
    if (const Complaint complaint = CheckFitsStore(quotas_)) root.Reject("quotas", *complaint);
    root.Table("retention", [this](Section& section) { ReadRetention(section); });
    root.Table("recordings", [this](Section& section) { ReadRecordings(section); });
    root.Table("profiles", [this](Section& profiles) {
      for (const std::string& name : profiles.Keys(CheckLabel)) {
        profiles.Table(name, [&](Section& section) { ReadProfile(section, name); });
      }
    });
    if (policy_.profiles.empty()) root.Reject("profiles", "there must be at least one");
  }

  Policy Take() { return std::move(policy_); }

 private:
  Complaint CheckFitsStore(const Quotas& quotas) const {
    const size_t room = std::min(fd_store_capacity_, kMaxStoredFds) / kStoredFdsPerSession;
    if (fd_store_capacity_ == 0 || quotas.per_host <= room) return std::nullopt;
    return absl::StrCat(quotas.per_host, " sessions would not fit systemd's fd store: with ",
                        "FileDescriptorStoreMax=", fd_store_capacity_, " it holds ", room);
  }

  void ReadSessionQuotas(Section& section, Quotas& quotas) const {
    SetIfGiven(quotas.per_host, section.Number("sessions_per_host", 1, kMaxCount));
    SetIfGiven(quotas.per_uid, section.Number("sessions_per_user", 1, kMaxCount));
    SetIfGiven(quotas.per_owner, section.Number("sessions_per_owner", 1, kMaxCount));
    if (const auto complaint = CheckFitsStore(quotas))
      section.Reject("sessions_per_host", *complaint);
  }

  void ReadHostQuotas(Section& section) {
    HostRules& host = policy_.host;
    ReadSessionQuotas(section, quotas_);
    SetIfGiven(host.connections_per_uid, section.Number("connections_per_user", 1, kMaxCount));
    SetIfGiven(host.spawns_per_second, section.Number("spawns_per_second", 1, kMaxCount));
    SetIfGiven(host.spawn_burst, section.Number("spawn_burst", 1, kMaxCount));
  }

  void ReadRetention(Section& section) {
    Retention& retention = policy_.host.retention;
    if (const auto time = section.Time("time", kMaxTimeout)) {
      retention.time = std::chrono::ceil<std::chrono::seconds>(*time);
    }
    SetIfGiven(retention.count, section.Number("sessions_per_user", 1, kMaxCount));
  }

  void ReadRecordings(Section& section) {
    RecordingRules& rules = policy_.host.recordings;
    SetIfGiven(rules.total_bytes, section.Bytes("total_size", 2 * kMinRecordingBytes, kMaxSize));
    SetIfGiven(rules.time, section.Time("time", kMaxTimeout));
  }

  void ReadProfile(Section& section, const std::string& name) {
    Profile profile{.name = name, .quotas = quotas_};
    profile.quotas.kept_per_host = quotas_.per_host;
    profile.allow = ReadCallers(section, "allow", nullptr);
    profile.default_for = ReadCallers(section, "default_for", &Profile::default_for);
    profile.confine = ReadCallers(section, "confine", &Profile::confine);
    SetIfGiven(profile.unit_prefix, section.Text("unit_prefix", CheckLabel));
    ReadEnvironment(section, profile.environment);
    ReadRunAs(section, profile);
    ReadLaunchRules(section, profile);
    SetIfGiven(profile.ring_bytes,
               section.Bytes("output_buffer", kMinBufferBytes, kMaxBufferBytes));
    section.Table("limits", [&](Section& table) { ReadSessionLimits(table, profile.limits); });
    section.Table("shared_limits",
                  [&](Section& table) { ReadLimits(table, profile.shared_limits); });
    section.Table("quotas", [&](Section& table) { ReadSessionQuotas(table, profile.quotas); });
    section.Table("recording", [&](Section& table) { ReadRecording(table, profile); });
    policy_.profiles.push_back(std::move(profile));
  }

  // No two profiles may name the same caller in the list `exclusive`.
  std::vector<Principal> ReadCallers(Section& section, std::string_view key,
                                     std::vector<Principal> Profile::*exclusive) const {
    std::vector<Principal> callers;
    for (const std::string& text : section.List(key, CheckPrincipal).value_or(Strings())) {
      callers.push_back(ToPrincipal(text));
      for (const Profile& other : policy_.profiles) {
        if (exclusive == nullptr || std::ranges::count(other.*exclusive, callers.back()) == 0)
          continue;
        section.Reject(key, absl::StrCat("\"", text, "\" is also in ", other.Rule(key)));
      }
    }
    return callers;
  }

  static Principal ToPrincipal(const std::string& text) {
    if (text.starts_with('@')) return {Principal::kGroup, text.substr(1)};
    return {text == "*" ? Principal::kEveryone : Principal::kUser, text};
  }

  static void ReadEnvironment(Section& section, EnvironmentRules& rules) {
    rules.allowed = section.List("environment", CheckVariablePattern);
    SetIfGiven(rules.unset, section.List("unset_environment", CheckVariablePattern));
    section.Table("set_environment", [&](Section& table) {
      for (const std::string& name : table.Keys(CheckVariableName)) {
        SetIfGiven(rules.set[name], table.Text(name, nullptr));
      }
    });
  }

  static void ReadRunAs(Section& section, Profile& profile) {
    SetIfGiven(profile.run_as, section.Text("run_as", CheckAccountName));
    if (profile.run_as.empty()) return;
    if (profile.run_as == "root" || profile.run_as == "0")
      section.Reject("run_as", "cannot be root");
    std::vector<Principal> callers = profile.allow;
    callers.insert(callers.end(), profile.default_for.begin(), profile.default_for.end());
    callers.insert(callers.end(), profile.confine.begin(), profile.confine.end());
    if (callers.empty() ||
        std::ranges::count(callers, Principal::kEveryone, &Principal::kind) > 0) {
      section.Reject("run_as",
                     R"(grants the account's full rights: name its callers, without "*")");
    }
    if (!profile.environment.allowed) profile.environment.allowed.emplace();
  }

  // An empty list could be read as "none" or as "any".
  static Strings ReadAllowedPaths(Section& section, std::string_view key) {
    const std::optional<Strings> paths = section.List(key, CheckRulePath);
    if (paths && paths->empty()) section.Reject(key, "is empty; leave it out to allow any");
    return paths.value_or(Strings());
  }

  static void ReadLaunchRules(Section& section, Profile& profile) {
    LaunchRules& rules = profile.launch;
    rules.directories = ReadAllowedPaths(section, "directories");
    rules.programs = ReadAllowedPaths(section, "programs");
    if (!rules.programs.empty() && !profile.environment.allowed) {
      section.Reject("programs", "needs an `environment` list too, or LD_PRELOAD would defeat it");
    }
    section.Table("sandbox", [&](Section& table) {
      rules.sandbox = SandboxRules();
      ReadSandbox(table, *rules.sandbox);
    });
  }

  static void ReadSandbox(Section& section, SandboxRules& sandbox) {
    SetIfGiven(sandbox.network, section.Flag("network"));
    SetIfGiven(sandbox.landlock, section.Flag("landlock"));
    SetIfGiven(sandbox.readable, section.List("readable", CheckSharedPath));
    SetIfGiven(sandbox.writable, section.List("writable", CheckSharedPath));
    SetIfGiven(sandbox.hidden, section.List("hidden", CheckRulePath));
  }

  static void ReadLimits(Section& section, wire::Limits& limits) {
    limits.set_memory_bytes(section.Bytes("memory", kMiB, kMaxSize).value_or(0));
    limits.set_tasks(section.Number("tasks", 1, kMaxTasks).value_or(0));
    limits.set_cpu_percent(
        static_cast<uint32_t>(section.Number("cpu_percent", 1, kMaxCount).value_or(0)));
  }

  static void ReadSessionLimits(Section& section, wire::Limits& limits) {
    if (const auto timeout = section.Time("timeout", kMaxTimeout)) {
      limits.set_timeout_ms(static_cast<uint64_t>(timeout->count()));
    }
    ReadLimits(section, limits);
  }

  void ReadRecording(Section& section, Profile& profile) const {
    // What the archive allows one user's running sessions.
    const uint64_t most = policy_.host.recordings.total_bytes / 2;
    profile.recording_bytes = section.Bytes("max_size", kMinRecordingBytes, most)
                                  .value_or(std::min(kDefaultRecordingBytes, most));
    SetIfGiven(profile.recording_required, section.Flag("required"));
  }

  size_t fd_store_capacity_;
  Quotas quotas_;
  Policy policy_;
};

}  // namespace

absl::StatusOr<Policy> ParsePolicy(std::string_view text, const std::string& file_name,
                                   size_t fd_store_capacity) {
  PolicyParser parser(fd_store_capacity);
  const absl::Status read =
      Section::ReadDocument(text, file_name, [&](Section& root) { parser.ReadRoot(root); });
  if (!read.ok()) return WithReason(wire::Error::BROKEN_POLICY, read);
  return parser.Take();
}

}  // namespace ptyd
