#include "supervisor/daemon/session/marks.h"

#include <sys/ioctl.h>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/io.h"
#include "proto/limits.h"

namespace ptyd {

std::string TerminalName(int master) {
  unsigned number = 0;
  return ioctl(master, TIOCGPTN, &number) == 0 ? absl::StrCat("pts/", number) : "";
}

uint32_t AuditSessionOf(pid_t pid) {
  const std::string text = ReadFile(absl::StrCat("/proc/", pid, "/sessionid"), kKiB).value_or("");
  uint32_t id = 0;
  return absl::SimpleAtoi(text, &id) && id != UINT32_MAX ? id : 0;
}

}  // namespace ptyd
