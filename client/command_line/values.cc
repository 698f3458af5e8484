#include "client/command_line/values.h"

#include <pwd.h>

#include <array>
#include <csignal>
#include <ctime>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "proto/limits.h"

namespace ptyd::cli {
namespace {

absl::Status IsNot(std::string_view text, const std::string& what) {
  return absl::InvalidArgumentError(absl::StrCat("\"", ToAbsl(text), "\" is not ", what));
}

template <typename Number>
absl::StatusOr<Number> ParseUnsigned(std::string_view text) {
  Number number = 0;
  if (absl::SimpleAtoi(ToAbsl(text), &number)) return number;
  return IsNot(text, absl::StrCat("a whole number from 0 to ", std::numeric_limits<Number>::max()));
}

}  // namespace

absl::StatusOr<std::string> NotEmpty(const std::string& text) {
  if (text.empty()) return absl::InvalidArgumentError("must not be empty");
  return text;
}

absl::StatusOr<uint64_t> ParseCount(std::string_view text) { return ParseUnsigned<uint64_t>(text); }

absl::StatusOr<uint32_t> ParseCount32(std::string_view text) {
  return ParseUnsigned<uint32_t>(text);
}

absl::StatusOr<TerminalSize> ParseTerminalSize(std::string_view text) {
  if (const size_t cross = text.find('x'); cross != std::string_view::npos) {
    const TerminalSize size{ParseCount32(text.substr(0, cross)).value_or(0),
                            ParseCount32(text.substr(cross + 1)).value_or(0)};
    if (size.cols > 0 && size.rows > 0 && size.cols <= kMaxCols && size.rows <= kMaxRows) {
      return size;
    }
  }
  return IsNot(text, absl::StrFormat("a size such as 80x24, from 1x1 to the limit of %dx%d",
                                     kMaxCols, kMaxRows));
}

absl::StatusOr<int> ParseSignal(std::string_view text) {
  const std::string upper = absl::AsciiStrToUpper(ToAbsl(text));
  for (int number = 1; number <= SIGRTMAX; ++number) {
    const std::string name = SignalName(number);
    if (upper == name || "SIG" + upper == name || upper == std::to_string(number)) return number;
  }
  return IsNot(text, "a signal, such as TERM, SIGUSR1 or 9");
}

bool IsWholeId(std::string_view text) {
  constexpr std::string_view kPrefix = "pty_";
  constexpr size_t kDigits = 8;
  return text.size() == kPrefix.size() + kDigits && text.starts_with(kPrefix) &&
         text.find_first_not_of("0123456789abcdef", kPrefix.size()) == std::string_view::npos;
}

absl::StatusOr<uid_t> ParseUser(const std::string& text, const Endpoint& endpoint) {
  if (const absl::StatusOr<uint32_t> uid = ParseCount32(text); uid.ok()) return *uid;
  if (!endpoint.host.empty()) return IsNot(text, "a number, which a user of another host must be");
  const passwd* account = getpwnam(text.c_str());
  if (account == nullptr) return IsNot(text, "a uid or the name of a user");
  return account->pw_uid;
}

std::string FormatTime(WallTime time) {
  const time_t seconds = std::chrono::system_clock::to_time_t(time);
  tm local{};
  localtime_r(&seconds, &local);
  std::array<char, 32> text{};
  return {text.data(), strftime(text.data(), text.size(), "%F %T", &local)};
}

std::string FormatUser(uid_t uid, const Endpoint& endpoint) {
  if (!endpoint.host.empty()) return std::to_string(uid);
  // A table asks for each row, and a look-up reads a file or asks a server.
  thread_local std::map<uid_t, std::string> names;
  const auto [name, is_new] = names.try_emplace(uid);
  if (is_new) {
    const passwd* account = getpwuid(uid);
    name->second = account != nullptr ? account->pw_name : std::to_string(uid);
  }
  return name->second;
}

std::string FormatViewer(const ViewerInfo& viewer, const Endpoint& endpoint) {
  std::string text = FormatUser(viewer.uid, endpoint);
  if (!viewer.place.terminal.empty()) text += " on " + viewer.place.terminal;
  if (!viewer.place.host.empty()) text += " from " + viewer.place.host;
  return viewer.read_only ? text + ", read-only" : text;
}

std::string FormatOutcome(const Outcome& outcome) {
  std::string text(ResultName(outcome.result));
  if (outcome.result == Outcome::Result::kExitCode) {
    absl::StrAppend(&text, " ", outcome.exec_main_status);
  } else if (outcome.result == Outcome::Result::kSignal) {
    absl::StrAppend(&text, " ", SignalName(outcome.exec_main_status));
  }
  return text;
}

}  // namespace ptyd::cli
