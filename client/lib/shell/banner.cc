#include "client/lib/shell/banner.h"

#include "absl/strings/str_cat.h"
#include "base/escape.h"
#include "terminal/emulator.h"
#include "terminal/history.h"
#include "terminal/scanner.h"

namespace ptyd::client {
namespace {

constexpr size_t kMaxShownBytes = 2048;

// Follows the cursor, with rows counted on as the screen scrolls.
class CursorTracker : private terminal::History {
 public:
  explicit CursorTracker(TerminalSize size)
      : emulator_(static_cast<int>(size.cols), static_cast<int>(size.rows), *this) {}

  terminal::Position After(std::string_view output) {
    while (const terminal::Token* token = scanner_.Next(output)) emulator_.Apply(*token);
    return {scrolled_ + emulator_.cursor().at.row, emulator_.cursor().at.col};
  }

 private:
  void Add(const terminal::Row& /*row*/, int /*cols*/,
           const terminal::StringTable& /*strings*/) override {
    ++scrolled_;
  }
  void EndLine() override {}

  terminal::Scanner scanner_;
  terminal::Emulator emulator_;
  int scrolled_ = 0;
};

std::string EraseTypedLine(const TypedLine& typed) {
  if (typed.size.cols < 2) return "";
  CursorTracker cursor(typed.size);
  const terminal::Position start = cursor.After(typed.prompt.substr(typed.prompt.rfind('\n') + 1));
  const int rows = cursor.After(typed.echo).row - start.row;
  // After a line that just fills its last row, a line editor may or may not start another.
  const int end = start.col + static_cast<int>(typed.length);
  const int cols = static_cast<int>(typed.size.cols);
  const bool as_expected = rows == end / cols + 1 || rows == (end - 1) / cols + 1;
  // With TERM=dumb the line scrolls sideways, over the prompt.
  if (!as_expected && rows == 1) return "\033[A\r\033[J$ ";
  if (!as_expected || rows >= static_cast<int>(typed.size.rows)) return "";
  return absl::StrCat("\033[", rows, "A\033[", start.col + 1, "G\033[J");
}

// Tabs and newlines are the only controls that reach the terminal.
std::string ShownCommand(std::string_view command) {
  while (command.ends_with('\n')) command.remove_suffix(1);
  std::string shown;
  std::string_view rest = command.substr(0, kMaxShownBytes);
  for (size_t end = 0; (end = rest.find_first_of("\t\n")) != std::string_view::npos;) {
    shown.append(EscapeUnreadable(rest.substr(0, end))).push_back(rest[end]);
    rest.remove_prefix(end + 1);
  }
  shown += EscapeUnreadable(rest);
  if (command.size() > kMaxShownBytes)
    absl::StrAppend(&shown, " [and ", command.size() - kMaxShownBytes, " more bytes]");
  return shown;
}

}  // namespace

std::string CommandBanner(const TypedLine& typed, std::string_view command) {
  return EraseTypedLine(typed) + ShownCommand(command) + "\n";
}

}  // namespace ptyd::client
