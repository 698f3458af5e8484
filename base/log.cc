#include "base/log.h"

#include <poll.h>
#include <syslog.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdlib>
#include <mutex>
#include <string>

#include "absl/strings/str_cat.h"
#include "base/escape.h"

namespace ptyd {
namespace {

// A pipe or socket that polls as writable takes PIPE_BUF bytes whole, and without waiting.
constexpr size_t kMaxLogMessageBytes = PIPE_BUF - 128;

std::string FormatLogLine(int priority, std::string_view message) {
  // journald reads a leading "<N>" as the priority.
  static const bool kToJournal = std::getenv("JOURNAL_STREAM") != nullptr;
  std::string text = EscapeUnreadable(message);
  if (text.size() > kMaxLogMessageBytes) {
    // This escapes the character that the cut has split, if any.
    text = EscapeUnreadable(text.substr(0, kMaxLogMessageBytes)) + "...";
  }
  return kToJournal ? absl::StrCat("<", priority, ">", text, "\n")
                    : absl::StrCat(program_invocation_short_name, ": ", text, "\n");
}

// Standard error is shared with other programs, so it must not be made non-blocking.
bool WriteIfThereIsRoom(const std::string& line) {
  pollfd room{.fd = STDERR_FILENO, .events = POLLOUT};
  return poll(&room, 1, 0) > 0 && write(STDERR_FILENO, line.data(), line.size()) > 0;
}

void LogLine(int priority, std::string_view message) {
  static std::mutex mutex;
  static size_t dropped = 0;
  const std::lock_guard lock(mutex);
  if (dropped > 0) {
    const std::string notice =
        absl::StrCat("the log fell behind, and ", dropped, " lines are lost");
    if (WriteIfThereIsRoom(FormatLogLine(LOG_WARNING, notice))) dropped = 0;
  }
  if (!WriteIfThereIsRoom(FormatLogLine(priority, message))) ++dropped;
}

}  // namespace

void LogInfo(std::string_view message) { LogLine(LOG_INFO, message); }
void LogWarning(std::string_view message) { LogLine(LOG_WARNING, message); }
void LogError(std::string_view message) { LogLine(LOG_ERR, message); }

}  // namespace ptyd
