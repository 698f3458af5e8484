#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "proto/errors.h"
#include "supervisor/daemon/access/policy/network_keys.h"
#include "supervisor/daemon/access/policy/policy.h"
#include "supervisor/daemon/access/policy/toml_table.h"
#include "supervisor/daemon/session/quotas.h"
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
// A session stores its PTY master and its memfd. A keeper and a session with pipes store more, and
// are refused if that does not fit.
constexpr size_t kStoredFdsPerSession = 2;
// For sessions that start while the finished ones that they evict are still stored.
constexpr size_t kSpareStoredFds = 192;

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
  // These characters are either illegal in a name, or suggest that a pattern or a list was meant.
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

Complaint CheckProtectedPath(std::string_view text) {
  if (text == kUsualProtectedPaths) return std::nullopt;
  if (text.starts_with('@')) return absl::StrCat("is no preset; there is ", kUsualProtectedPaths);
  if (text.starts_with(kInAnyDirectory)) text.remove_prefix(kInAnyDirectory.size());
  if (text.empty() || text.starts_with('/') || text.starts_with('~')) {
    return "must be relative to the project";
  }
  if (text.find('*') != std::string_view::npos) return "can have * only in a leading **/";
  return CheckRulePath("/" + std::string(text));
}

Complaint CheckProjectKind(std::string_view text) {
  if (text == "directory" || text == "repository") return std::nullopt;
  return R"(must be "directory" or "repository")";
}

Complaint CheckHomeKind(std::string_view text) {
  if (text == "hidden" || text == "private") return std::nullopt;
  return R"(must be "hidden" or "private")";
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

  void ReadRoot(TomlTable& root) {
    if (root.Number("version", 1, kMaxCount).value_or(kPolicyVersion) != kPolicyVersion) {
      root.Reject("version", absl::StrCat("this ptyd reads version ", kPolicyVersion));
    }
    root.Table("quotas", [this](TomlTable& table) { ReadHostQuotas(table); });
    if (const Complaint complaint = CheckFitsStore(policy_.host.quotas))
      root.Reject("quotas", *complaint);
    root.Table("retention", [this](TomlTable& table) { ReadRetention(table); });
    root.Table("recordings", [this](TomlTable& table) { ReadRecordings(table); });
    root.Table("logins", [this](TomlTable& table) {
      SetIfGiven(policy_.host.keep_user_manager, table.Flag("keep_user_manager"));
    });
    root.Table("profiles", [this](TomlTable& profiles) {
      for (const std::string& name : profiles.Keys(CheckLabel)) {
        profiles.Table(name, [&](TomlTable& table) { ReadProfile(table, name); });
      }
    });
    if (policy_.profiles.empty()) root.Reject("profiles", "there must be at least one");
  }

  Policy Take() { return std::move(policy_); }

 private:
  Complaint CheckFitsStore(const Quotas& quotas) const {
    const size_t places = std::min(fd_store_capacity_, kMaxStoredFds);
    const size_t room = (places - std::min(places / 3, kSpareStoredFds)) / kStoredFdsPerSession;
    if (fd_store_capacity_ == 0 || quotas.per_host <= room) return std::nullopt;
    return absl::StrCat(quotas.per_host, " sessions would not fit systemd's fd store: with ",
                        "FileDescriptorStoreMax=", fd_store_capacity_, " it holds ", room);
  }

  void ReadSessionQuotas(TomlTable& table, Quotas& quotas) const {
    SetIfGiven(quotas.per_host, table.Number("sessions_per_host", 1, kMaxCount));
    SetIfGiven(quotas.per_uid, table.Number("sessions_per_user", 1, kMaxCount));
    SetIfGiven(quotas.per_owner, table.Number("sessions_per_owner", 1, kMaxCount));
    if (const auto complaint = CheckFitsStore(quotas))
      table.Reject("sessions_per_host", *complaint);
  }

  void ReadHostQuotas(TomlTable& table) {
    HostRules& host = policy_.host;
    ReadSessionQuotas(table, host.quotas);
    SetIfGiven(host.connections_per_uid, table.Number("connections_per_user", 1, kMaxCount));
    SetIfGiven(host.spawns_per_second, table.Number("spawns_per_second", 1, kMaxCount));
    SetIfGiven(host.spawn_burst, table.Number("spawn_burst", 1, kMaxCount));
  }

  void ReadRetention(TomlTable& table) {
    Retention& retention = policy_.host.retention;
    if (const auto time = table.Time("time", kMaxTimeout)) {
      retention.time = std::chrono::ceil<std::chrono::seconds>(*time);
    }
    SetIfGiven(retention.count, table.Number("sessions_per_user", 1, kMaxCount));
  }

  void ReadRecordings(TomlTable& table) {
    RecordingRules& rules = policy_.host.recordings;
    SetIfGiven(rules.total_bytes, table.Bytes("total_size", 2 * kMinRecordingBytes, kMaxSize));
    SetIfGiven(rules.time, table.Time("time", kMaxTimeout));
    SetIfGiven(rules.user_bytes, table.Bytes("user_size", 4 * kMinRecordingBytes, kMaxSize));
    SetIfGiven(rules.keep_free_bytes, table.Bytes("keep_free", 0, kMaxSize));
  }

  void ReadProfile(TomlTable& table, const std::string& name) {
    Profile profile{.name = name, .quotas = policy_.host.quotas};
    profile.quotas.kept_per_host = policy_.host.quotas.per_host;
    profile.allow = ReadCallers(table, "allow", nullptr);
    profile.default_for = ReadCallers(table, "default_for", &Profile::default_for);
    profile.confine = ReadCallers(table, "confine", &Profile::confine);
    SetIfGiven(profile.unit_prefix, table.Text("unit_prefix", CheckLabel));
    ReadEnvironment(table, profile.environment);
    ReadRunAs(table, profile);
    ReadLaunchRules(table, profile);
    SetIfGiven(profile.ring_bytes, table.Bytes("output_buffer", kMinBufferBytes, kMaxBufferBytes));
    table.Table("limits", [&](TomlTable& inner) { ReadSessionLimits(inner, profile.limits); });
    table.Table("shared_limits",
                [&](TomlTable& inner) { ReadLimits(inner, profile.shared_limits); });
    table.Table("quotas", [&](TomlTable& inner) { ReadSessionQuotas(inner, profile.quotas); });
    table.Table("recording", [&](TomlTable& inner) { ReadRecording(inner, profile); });
    SetIfGiven(profile.record_on_request, table.Flag("record_on_request"));
    if (profile.recording_bytes > 0) policy_.host.recordings.any_profile_records = true;
    policy_.profiles.push_back(std::move(profile));
  }

  // No two profiles may name the same caller in the list `exclusive`.
  std::vector<Principal> ReadCallers(TomlTable& table, std::string_view key,
                                     std::vector<Principal> Profile::*exclusive) const {
    std::vector<Principal> callers;
    for (const std::string& text : table.List(key, CheckPrincipal).value_or(Strings())) {
      callers.push_back(ToPrincipal(text));
      for (const Profile& other : policy_.profiles) {
        if (exclusive == nullptr || std::ranges::count(other.*exclusive, callers.back()) == 0)
          continue;
        table.Reject(key, absl::StrCat("\"", text, "\" is also in ", other.Rule(key)));
      }
    }
    return callers;
  }

  static Principal ToPrincipal(const std::string& text) {
    if (text.starts_with('@')) return {Principal::kGroup, text.substr(1)};
    return {text == "*" ? Principal::kEveryone : Principal::kUser, text};
  }

  static void ReadEnvironment(TomlTable& table, EnvironmentRules& rules) {
    rules.allowed = table.List("environment", CheckVariablePattern);
    SetIfGiven(rules.unset, table.List("unset_environment", CheckVariablePattern));
    rules.secrets = table.List("secret_environment", CheckVariablePattern);
    table.Table("set_environment", [&](TomlTable& inner) {
      for (const std::string& name : inner.Keys(CheckVariableName)) {
        SetIfGiven(rules.set[name], inner.Text(name, nullptr));
      }
    });
  }

  static void ReadRunAs(TomlTable& table, Profile& profile) {
    SetIfGiven(profile.run_as, table.Text("run_as", CheckAccountName));
    if (profile.run_as.empty()) return;
    if (profile.run_as == "root" || profile.run_as == "0") table.Reject("run_as", "cannot be root");
    std::vector<Principal> callers = profile.allow;
    callers.insert(callers.end(), profile.default_for.begin(), profile.default_for.end());
    callers.insert(callers.end(), profile.confine.begin(), profile.confine.end());
    if (callers.empty() ||
        std::ranges::count(callers, Principal::kEveryone, &Principal::kind) > 0) {
      table.Reject("run_as", R"(grants the account's full rights: name its callers, without "*")");
    }
    if (!profile.environment.allowed) profile.environment.allowed.emplace();
  }

  // An empty list could be read as "none" or as "any".
  static Strings ReadAllowedPaths(TomlTable& table, std::string_view key) {
    const std::optional<Strings> paths = table.List(key, CheckRulePath);
    if (paths && paths->empty()) table.Reject(key, "is empty; leave it out to allow any");
    return paths.value_or(Strings());
  }

  static void ReadLaunchRules(TomlTable& table, Profile& profile) {
    LaunchRules& rules = profile.launch;
    rules.directories = ReadAllowedPaths(table, "directories");
    rules.programs = ReadAllowedPaths(table, "programs");
    if (!rules.programs.empty() && !profile.environment.allowed) {
      table.Reject("programs", "needs an `environment` list too, or LD_PRELOAD would defeat it");
    }
    table.Table("sandbox", [&](TomlTable& inner) {
      rules.sandbox = SandboxRules();
      ReadSandbox(inner, *rules.sandbox);
      ReadNetworkKeys(inner, *rules.sandbox);
      ReadApprovers(inner, profile);
      SetIfGiven(profile.sandbox_idle_time, inner.Time("idle_time", kMaxTimeout));
    });
  }

  static void ReadApprovers(TomlTable& table, Profile& profile) {
    const std::optional<Strings> names = table.List("approvers", CheckPrincipal);
    if (names && names->empty()) table.Reject("approvers", "is empty; leave it out for the user");
    for (const std::string& name : names.value_or(Strings()))
      profile.approvers.push_back(ToPrincipal(name));
  }

  static void ReadSandbox(TomlTable& table, SandboxRules& sandbox) {
    SetIfGiven(sandbox.network, table.Flag("network"));
    SetIfGiven(sandbox.landlock, table.Flag("landlock"));
    SetIfGiven(sandbox.sessions, table.Flag("sessions"));
    SetIfGiven(sandbox.readable, table.List("readable", CheckSharedPath));
    SetIfGiven(sandbox.writable, table.List("writable", CheckSharedPath));
    SetIfGiven(sandbox.hidden, table.List("hidden", CheckRulePath));
    ReadWorkplace(table, sandbox);
  }

  static void ReadWorkplace(TomlTable& table, SandboxRules& sandbox) {
    sandbox.repository = table.Text("project", CheckProjectKind) == "repository";
    sandbox.private_home = table.Text("home", CheckHomeKind) == "private";
    SetIfGiven(sandbox.toolchains, table.Flag("toolchains"));
    SetIfGiven(sandbox.protected_paths, table.List("protected", CheckProtectedPath));
    const auto is_home = [](const std::string& path) { return path == "~" || path == "~/"; };
    if (sandbox.private_home && (std::ranges::any_of(sandbox.readable, is_home) ||
                                 std::ranges::any_of(sandbox.writable, is_home))) {
      table.Reject("home", "cannot be private while `readable` or `writable` shows the real one");
    }
  }

  static void ReadLimits(TomlTable& table, wire::Limits& limits) {
    limits.set_memory_bytes(table.Bytes("memory", kMiB, kMaxSize).value_or(0));
    limits.set_tasks(table.Number("tasks", 1, kMaxTasks).value_or(0));
    limits.set_cpu_percent(
        static_cast<uint32_t>(table.Number("cpu_percent", 1, kMaxCount).value_or(0)));
  }

  static void ReadSessionLimits(TomlTable& table, wire::Limits& limits) {
    if (const auto timeout = table.Time("timeout", kMaxTimeout)) {
      limits.set_timeout_ms(static_cast<uint64_t>(timeout->count()));
    }
    ReadLimits(table, limits);
  }

  void ReadRecording(TomlTable& table, Profile& profile) const {
    // The archive lets one user's running sessions fill half of it.
    const uint64_t most = policy_.host.recordings.total_bytes / 2;
    profile.recording_bytes = table.Bytes("max_size", kMinRecordingBytes, most)
                                  .value_or(std::min(kDefaultRecordingBytes, most));
    SetIfGiven(profile.recording_required, table.Flag("required"));
  }

  size_t fd_store_capacity_;
  Policy policy_;
};

}  // namespace

absl::StatusOr<Policy> ParsePolicy(std::string_view text, const std::string& file_name,
                                   size_t fd_store_capacity) {
  PolicyParser parser(fd_store_capacity);
  const absl::Status read =
      TomlTable::ReadDocument(text, file_name, [&](TomlTable& root) { parser.ReadRoot(root); });
  if (!read.ok()) return WithReason(wire::Error::BROKEN_POLICY, read);
  return parser.Take();
}

}  // namespace ptyd
