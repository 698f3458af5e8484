#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace ptyd {

// What shows that a process is a session's, even after it has been moved out of the unit.
struct SessionMarks {
  // "pts/3", or empty.
  std::string terminal;
  // The kernel gives one out whenever a login uid is set, and children inherit it. 0 for none.
  uint32_t audit_session = 0;
};

std::string TerminalName(int master);
uint32_t AuditSessionOf(pid_t pid);
std::optional<uid_t> LoginUidOf(pid_t pid);
bool RunsInUnit(pid_t pid, std::string_view unit_name);

}  // namespace ptyd
