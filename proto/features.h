#pragma once

// What a daemon can do depends on its mode and its host. It tells each client, by putting each of
// these names in either Welcome.features or Welcome.missing.
namespace ptyd::feature {

// Commands are systemd units, which systemctl can see, stop and freeze.
inline constexpr char kUnits[] = "units";
// Sessions outlive a crash, restart or upgrade of the daemon.
inline constexpr char kSurvival[] = "survival";
inline constexpr char kHistory[] = "history";
inline constexpr char kMemoryLimit[] = "memory-limit";
inline constexpr char kTaskLimit[] = "task-limit";
inline constexpr char kCpuLimit[] = "cpu-limit";
inline constexpr char kSandbox[] = "sandbox";
// Sandboxes have names and keepers, and several sessions can run in one.
inline constexpr char kSharedSandboxes[] = "shared-sandboxes";
// Writes can be conditional and can start a ShellCommand, and Activity tells a shell's prompt.
inline constexpr char kShellCommands[] = "shell-commands";
// The policy is root's, and the caller cannot change it.
inline constexpr char kRootPolicy[] = "root-policy";

inline constexpr const char* kAll[] = {kShellCommands, kUnits,          kSurvival, kHistory,
                                       kMemoryLimit,   kTaskLimit,      kCpuLimit, kSandbox,
                                       kRootPolicy,    kSharedSandboxes};

// What a daemon of this version has in every mode, and so never lists as missing.
inline constexpr char kHistoryFilters[] = "history-filters";
// The request of that name, and live sessions' usage in lists.
inline constexpr char kMetrics[] = "metrics";
// A session can have three pipes in place of a terminal.
inline constexpr char kPipes[] = "pipes";
// A spawn can ask to be recorded. Recordings can be listed, deleted, and read like kept output.
inline constexpr char kRecordOnRequest[] = "record-on-request";

inline constexpr const char* kInEveryMode[] = {kHistoryFilters, kMetrics, kPipes, kRecordOnRequest};

}  // namespace ptyd::feature
