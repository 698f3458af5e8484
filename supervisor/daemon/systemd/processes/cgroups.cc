#include "supervisor/daemon/systemd/processes/cgroups.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <filesystem>
#include <optional>
#include <sstream>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/io.h"
#include "proto/features.h"
#include "proto/limits.h"
#include "supervisor/daemon/session/process_usage.h"

namespace ptyd {
namespace {

constexpr size_t kMaxCgroupFileBytes = 16 * kKiB;
// Room for every pid that there can be.
constexpr size_t kMaxProcessListBytes = 32 * kMiB;

std::vector<std::string> Words(const std::string& text) {
  return absl::StrSplit(text, absl::ByAnyChar(" \n"), absl::SkipEmpty());
}

// The number that follows `label` at the file's start. A list asks this for every session, so it
// takes one read.
std::optional<uint64_t> NumberInFile(const std::string& path, std::string_view label = "") {
  const UniqueFd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 64> buffer;
  const ssize_t size = file ? read(file.get(), buffer.data(), buffer.size()) : 0;
  const std::string_view text(buffer.data(), static_cast<size_t>(std::max<ssize_t>(size, 0)));
  if (!text.starts_with(label)) return std::nullopt;
  uint64_t number = 0;
  const auto parsed =
      std::from_chars(text.data() + label.size(), text.data() + text.size(), number);
  return parsed.ec == std::errc() ? std::optional(number) : std::nullopt;
}

std::optional<uint64_t> CpuMicrosIn(const std::string& cgroup) {
  return NumberInFile(cgroup + "/cpu.stat", "usage_usec ");
}

void ReadPeakMemory(const std::string& cgroup, wire::Usage& usage) {
  if (const auto peak = NumberInFile(cgroup + "/memory.peak")) usage.set_peak_memory_bytes(*peak);
}

}  // namespace

bool CgroupMayBePopulated(const std::string& cgroup) {
  const absl::StatusOr<std::string> events =
      ReadFile(cgroup + "/cgroup.events", kMaxCgroupFileBytes);
  if (!events.ok()) return ErrnoOf(events.status()) != ENOENT;
  return events->find("populated 0") == std::string::npos;
}

std::vector<pid_t> ProcessesIn(const std::string& cgroup) {
  std::vector<pid_t> pids;
  std::error_code gone;
  for (std::filesystem::recursive_directory_iterator file(cgroup, gone), end; !gone && file != end;
       file.increment(gone)) {
    if (file->path().filename() != "cgroup.procs") continue;
    std::istringstream listed(ReadFile(file->path(), kMaxProcessListBytes).value_or(""));
    // One that is outside our pid namespace is listed as 0.
    for (pid_t pid = 0; listed >> pid;) {
      if (pid > 0) pids.push_back(pid);
    }
  }
  return pids;
}

absl::StatusOr<CgroupTree> CgroupTree::Open(const std::string& control_group) {
  // The second is where a host with hybrid cgroups has it.
  for (const char* mount : {"/sys/fs/cgroup", "/sys/fs/cgroup/unified"}) {
    const std::string root = mount + control_group;
    const absl::StatusOr<std::string> listed =
        ReadFile(root + "/cgroup.controllers", kMaxCgroupFileBytes);
    if (!listed.ok()) continue;
    const std::vector<std::string> controllers = Words(*listed);
    return CgroupTree(root, {controllers.begin(), controllers.end()});
  }
  return absl::FailedPreconditionError(
      "cgroup v2 is not mounted, so the end of a unit could not be proven");
}

std::set<std::string> CgroupTree::LimitFeatures() const {
  std::set<std::string> features;
  if (controllers_.contains("memory")) features.insert(feature::kMemoryLimit);
  if (controllers_.contains("pids")) features.insert(feature::kTaskLimit);
  if (controllers_.contains("cpu")) features.insert(feature::kCpuLimit);
  return features;
}

UsageGauge CgroupTree::GaugeOf(const std::string& slice) const {
  const bool charged = controllers_.contains("memory");
  return [cgroup = PathOf(slice), charged](const wire::Usage& last) {
    // The kernel counts even the shortest wake-up.
    const std::optional<uint64_t> cpu_us = CpuMicrosIn(cgroup);
    UsageReading reading{.usage = last, .idle = last.has_cpu_us() && cpu_us == last.cpu_us()};
    wire::Usage& usage = reading.usage;
    if (cpu_us) usage.set_cpu_us(*cpu_us);
    if (const auto bytes = charged ? NumberInFile(cgroup + "/memory.current") : std::nullopt) {
      usage.set_memory_bytes(*bytes);
      if (!reading.idle) ReadPeakMemory(cgroup, usage);
    } else if (!reading.idle) {
      usage.set_memory_bytes(ResidentBytesOf(ProcessesIn(cgroup)));
    }
    return reading;
  };
}

wire::Usage CgroupTree::FinalUsageOf(const std::string& slice) const {
  const std::string cgroup = PathOf(slice);
  wire::Usage usage;
  if (const std::optional<uint64_t> cpu_us = CpuMicrosIn(cgroup)) usage.set_cpu_us(*cpu_us);
  ReadPeakMemory(cgroup, usage);
  return usage;
}

absl::StatusOr<UniqueFd> CgroupTree::OpenEvents(const std::string& slice,
                                                const std::string& service) const {
  // systemd escapes a leading underscore with another.
  const char* escape = service.starts_with('_') ? "_" : "";
  return OpenFile(absl::StrCat(PathOf(slice), "/", escape, service, "/cgroup.events"), O_RDONLY);
}

// a-b-c.slice is the cgroup a.slice/a-b.slice/a-b-c.slice.
std::string CgroupTree::PathOf(const std::string& slice) const {
  std::string path = root_;
  for (size_t dash = slice.find('-'); dash != std::string::npos; dash = slice.find('-', dash + 1)) {
    absl::StrAppend(&path, "/", slice.substr(0, dash), ".slice");
  }
  return absl::StrCat(path, "/", slice);
}

std::string CgroupTree::LoginPath(wire::Mode mode, const std::string& uid,
                                  const std::string& scope) const {
  const std::string system_root =
      mode == wire::MODE_USER ? root_.substr(0, root_.rfind("/user.slice/")) : root_;
  return absl::StrCat(system_root, "/user.slice/user-", uid, ".slice/", scope);
}

}  // namespace ptyd
