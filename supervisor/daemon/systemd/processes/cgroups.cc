#include "supervisor/daemon/systemd/processes/cgroups.h"

#include <fcntl.h>

#include <cerrno>
#include <filesystem>
#include <sstream>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/io.h"
#include "proto/features.h"
#include "proto/limits.h"

namespace ptyd {
namespace {

constexpr size_t kMaxCgroupFileBytes = 16 * kKiB;
// Room for every pid that there can be.
constexpr size_t kMaxProcessListBytes = 32 * kMiB;

std::vector<std::string> Words(const std::string& text) {
  return absl::StrSplit(text, absl::ByAnyChar(" \n"), absl::SkipEmpty());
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

wire::Usage CgroupTree::UsageOf(const std::string& slice) const {
  wire::Usage usage;
  uint64_t value = 0;
  const std::vector<std::string> cpu = Words(Read(slice, "cpu.stat").value_or(""));
  if (cpu.size() >= 2 && cpu[0] == "usage_usec" && absl::SimpleAtoi(cpu[1], &value))
    usage.set_cpu_us(value);
  if (absl::SimpleAtoi(Read(slice, "memory.peak").value_or(""), &value))
    usage.set_peak_memory_bytes(value);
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

absl::StatusOr<std::string> CgroupTree::Read(const std::string& slice, const char* file) const {
  return ReadFile(absl::StrCat(PathOf(slice), "/", file), kMaxCgroupFileBytes);
}

}  // namespace ptyd
