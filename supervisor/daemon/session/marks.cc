#include "supervisor/daemon/session/marks.h"

#include <sys/ioctl.h>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/io.h"
#include "proto/limits.h"

namespace ptyd {
namespace {

std::optional<uint32_t> ReadAuditId(pid_t pid, const char* file) {
  const std::string text = ReadFile(absl::StrCat("/proc/", pid, "/", file), kKiB).value_or("");
  uint32_t id = 0;
  return absl::SimpleAtoi(text, &id) && id != UINT32_MAX ? std::optional(id) : std::nullopt;
}

}  // namespace

std::string TerminalName(int master) {
  unsigned number = 0;
  return ioctl(master, TIOCGPTN, &number) == 0 ? absl::StrCat("pts/", number) : "";
}

uint32_t AuditSessionOf(pid_t pid) { return ReadAuditId(pid, "sessionid").value_or(0); }

std::optional<uid_t> LoginUidOf(pid_t pid) { return ReadAuditId(pid, "loginuid"); }

bool RunsInUnit(pid_t pid, std::string_view unit_name) {
  const std::string cgroups =
      ReadFile(absl::StrCat("/proc/", pid, "/cgroup"), 64 * kKiB).value_or("");
  return cgroups.find(unit_name) != std::string::npos;
}

}  // namespace ptyd
