#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "base/unique_fd.h"
#include "supervisor/helpers/loop/event_loop.h"

namespace ptyd {

// What a keeper tells people. The log is the keeper's standard output, which the daemon keeps as it
// does any session's. Nothing here ever waits, since the daemon or journald may be away.
class SandboxLog {
 public:
  // `sandbox` is the sandbox's name.
  SandboxLog(helper::EventLoop& loop, std::string sandbox);

  // `line` has no newline, and any text from inside the sandbox is escaped already. While the
  // daemon is away lines wait, up to 1 MiB. The next line after that says how many were lost.
  void Write(std::string_view line);

  // A warning in the journal, with the fields PTYD_SANDBOX and PTYD_EVENT. `message` can be any
  // text. Each `event` gets a few records a minute, and the next one counts those that were left
  // out.
  void Journal(std::string_view event, std::string_view message);

  // Writes what the terminal will take now.
  void Flush();

 private:
  struct Budget {
    TimePoint since;
    size_t used = 0;
    size_t left_out = 0;
  };

  std::string sandbox_;
  std::string unwritten_;
  uint64_t lost_lines_ = 0;
  std::unique_ptr<helper::EventLoop::FdWatch> room_watch_;
  UniqueFd journal_;
  std::map<std::string, Budget> budgets_;
};

}  // namespace ptyd
