#include "base/log.h"

#include <syslog.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/io.h"

namespace ptyd {
namespace {

void LogLine(int priority, std::string_view message) {
  // journald reads a leading "<N>" as the priority.
  static const bool kToJournal = std::getenv("JOURNAL_STREAM") != nullptr;
  std::string line = kToJournal ? absl::StrCat("<", priority, ">")
                                : absl::StrCat(program_invocation_short_name, ": ");
  for (const char c : message) line += absl::ascii_iscntrl(static_cast<unsigned char>(c)) ? ' ' : c;
  line += '\n';
  WriteAll(STDERR_FILENO, line).IgnoreError();
}

}  // namespace

void LogInfo(std::string_view message) { LogLine(LOG_INFO, message); }
void LogWarning(std::string_view message) { LogLine(LOG_WARNING, message); }
void LogError(std::string_view message) { LogLine(LOG_ERR, message); }

}  // namespace ptyd
