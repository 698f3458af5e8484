#include "supervisor/daemon/session/caller_process.h"

#include <linux/capability.h>
#include <poll.h>
#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/io.h"
#include "proto/errors.h"
#include "proto/limits.h"

namespace ptyd {
namespace {

// A status file lists up to 65,536 groups.
constexpr size_t kMaxCallerFileBytes = kMiB;
// In /proc/PID/limits, the width of the column of names.
constexpr size_t kLimitNameWidth = 26;
constexpr uint64_t kRaisingCapabilities = 1U << CAP_SYS_NICE | 1U << CAP_SYS_RESOURCE;
constexpr auto kNoLoginUid = static_cast<uid_t>(-1);

// Anyone may read these. The system daemon's unit has a /proc of its own, without hidepid=.
absl::StatusOr<std::string> ReadCallerFile(const Credentials& caller, const char* name) {
  return ReadFile(absl::StrCat("/proc/", caller.pid, "/", name), kMaxCallerFileBytes);
}

// The kernel escapes a newline in the process's name, so no field can be forged.
std::string_view StatusField(std::string_view status, std::string_view label) {
  const size_t start = status.find(label);
  if (start == std::string_view::npos) return {};
  status.remove_prefix(start + label.size());
  return status.substr(0, status.find('\n'));
}

absl::StatusOr<bool> IsOrdinary(const Credentials& caller) {
  if (caller.uid == 0) return true;
  PTYD_ASSIGN_OR_RETURN(const std::string status, ReadCallerFile(caller, "status"));
  const std::string_view permitted = StatusField(status, "\nCapPrm:\t");
  uint64_t capabilities = kRaisingCapabilities;
  std::from_chars(permitted.data(), permitted.data() + permitted.size(), capabilities, 16);
  const uid_t uid = caller.uid;
  return (capabilities & kRaisingCapabilities) == 0 &&
         StatusField(status, "\nUid:\t") == absl::StrCat(uid, "\t", uid, "\t", uid, "\t", uid);
}

bool ParseReportedLimit(absl::string_view text, rlim_t& value) {
  value = RLIM_INFINITY;
  return text == "unlimited" || absl::SimpleAtoi(text, &value);
}

// After a heading, the file has a line for each resource, in the order of their numbers.
absl::StatusOr<std::map<int, ResourceLimit>> ReadResourceLimits(const Credentials& caller) {
  PTYD_ASSIGN_OR_RETURN(const std::string text, ReadCallerFile(caller, "limits"));
  const std::vector<absl::string_view> lines = absl::StrSplit(text, '\n');
  std::map<int, ResourceLimit> limits;
  for (size_t row = 1; row <= RLIM_NLIMITS && row < lines.size(); ++row) {
    const std::vector<absl::string_view> words =
        absl::StrSplit(absl::ClippedSubstr(lines[row], kLimitNameWidth), ' ', absl::SkipEmpty());
    ResourceLimit limit;
    if (words.size() >= 2 && ParseReportedLimit(words[0], limit.soft) &&
        ParseReportedLimit(words[1], limit.hard)) {
      limits[static_cast<int>(row - 1)] = limit;
    }
  }
  if (limits.size() != RLIM_NLIMITS) return absl::InternalError("/proc does not list them all");
  return limits;
}

absl::StatusOr<int> ReadNiceness(pid_t pid) {
  errno = 0;
  const int niceness = getpriority(PRIO_PROCESS, static_cast<id_t>(pid));
  if (errno != 0) return ErrnoError(errno, "getpriority");
  // A priority that was lent to one process, as rtkit does, is not passed on to its children.
  const bool lent = (sched_getscheduler(pid) & SCHED_RESET_ON_FORK) != 0;
  return lent ? std::max(niceness, 0) : niceness;
}

// There is no such file on a kernel without auditing.
std::optional<uid_t> ReadLoginUid(const Credentials& caller) {
  uid_t uid = kNoLoginUid;
  const bool read = absl::SimpleAtoi(ReadCallerFile(caller, "loginuid").value_or(""), &uid);
  return read && uid != kNoLoginUid ? std::optional(uid) : std::nullopt;
}

// The process can exec at any time, so who it is gets checked before and after.
absl::StatusOr<CallerProcess> ReadCallerProcess(const Credentials& caller) {
  PTYD_ASSIGN_OR_RETURN(const bool was_ordinary, IsOrdinary(caller));
  CallerProcess process;
  PTYD_ASSIGN_OR_RETURN(process.inheritance.limits, ReadResourceLimits(caller));
  PTYD_ASSIGN_OR_RETURN(process.inheritance.niceness, ReadNiceness(caller.pid));
  process.inheritance.login_uid = ReadLoginUid(caller);
  PTYD_ASSIGN_OR_RETURN(const bool is_ordinary, IsOrdinary(caller));
  process.ordinary = was_ordinary && is_ordinary;
  return process;
}

}  // namespace

bool StillRuns(const Credentials& caller) {
  if (!caller.process) return false;
  pollfd exit = {.fd = caller.process->get(), .events = POLLIN};
  return poll(&exit, 1, 0) == 0;
}

absl::StatusOr<CallerProcess> InspectCaller(const Credentials& caller) {
  absl::StatusOr<CallerProcess> process = ReadCallerProcess(caller);
  // Asked last: if it runs now, its pid was nobody else's while we read.
  if (!StillRuns(caller)) {
    if (caller.when_connected) return *caller.when_connected;
    return MakeError(wire::Error::DENIED,
                     "a command gets the resource limits of the process that connected, and that "
                     "one is gone; connect again");
  }
  if (process.ok()) return process;
  return WithReason(wire::Error::UNAVAILABLE,
                    Annotate(process.status(), "cannot learn the caller's resource limits"));
}

}  // namespace ptyd
