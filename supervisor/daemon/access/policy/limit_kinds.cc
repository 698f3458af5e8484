#include "supervisor/daemon/access/policy/limit_kinds.h"

#include <array>

#include "absl/strings/str_cat.h"
#include "base/units.h"
#include "proto/features.h"

namespace ptyd {
namespace {

using wire::Limits;

std::string FormatCount(uint64_t count) { return absl::StrCat(count); }

constexpr std::array<LimitKind, 4> kLimitKinds = {{
    {"timeout", nullptr, [](const Limits& limits) { return limits.timeout_ms(); },
     [](uint64_t ms) { return FormatDuration(std::chrono::milliseconds(ms)); }},
    {"memory", feature::kMemoryLimit, [](const Limits& limits) { return limits.memory_bytes(); },
     [](uint64_t bytes) { return FormatBytes(bytes); }},
    {"tasks", feature::kTaskLimit, [](const Limits& limits) { return limits.tasks(); },
     FormatCount},
    {"cpu_percent", feature::kCpuLimit,
     [](const Limits& limits) -> uint64_t { return limits.cpu_percent(); }, FormatCount},
}};

}  // namespace

bool LimitKind::IsEnforcedWith(const std::set<std::string>& features) const {
  return feature == nullptr || features.contains(feature);
}

std::string LimitKind::WhyNotEnforced() const {
  return absl::StrCat("cannot enforce a limit on ", key,
                      ": this ptyd has no cgroup controller for it");
}

std::span<const LimitKind> LimitKinds() { return kLimitKinds; }

}  // namespace ptyd
