#pragma once

// The names in Welcome.features and Welcome.missing. Each is in exactly one of the two.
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
// The policy is root's, and the caller cannot change it.
inline constexpr char kRootPolicy[] = "root-policy";

inline constexpr const char* kAll[] = {kUnits,     kSurvival, kHistory, kMemoryLimit,
                                       kTaskLimit, kCpuLimit, kSandbox, kRootPolicy};

}  // namespace ptyd::feature
