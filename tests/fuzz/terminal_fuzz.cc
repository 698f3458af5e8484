// What any command can print.

#include <string>

#include "terminal/clean_text.h"
#include "terminal/queries.h"
#include "terminal/replay_filter.h"
#include "terminal/screen_model.h"
#include "terminal/unicode.h"
#include "tests/fuzz/fuzz.h"

namespace ptyd::fuzz {
namespace {

std::vector<std::string> CleanLines(const std::vector<std::string_view>& pieces) {
  std::vector<std::string> lines;
  terminal::CleanText text([&lines](uint64_t, std::string_view line) { lines.emplace_back(line); });
  text.set_columns(10);
  for (const std::string_view piece : pieces) text.Feed(piece);
  text.Finish();
  return lines;
}

void CheckCleanText(std::string_view bytes) {
  std::vector<std::string> lines = CleanLines({bytes});
  Require(lines == CleanLines(Split(bytes)), "clean text does not depend on the reads");
  for (std::string& line : lines) {
    std::erase(line, '\t');
    Require(terminal::PrintableText(line) == line, "clean text is printable");
  }
}

void CheckReplay(std::string_view bytes) {
  terminal::ReplayFilter filter;
  std::string replay;
  for (const std::string_view piece : Split(bytes)) {
    filter.Feed(piece, replay);
    Require(filter.held() <= terminal::kMaxHeldBytes, "little is held back");
  }
  terminal::Scanner scanner;
  std::string_view rest = replay;
  while (const terminal::Token* token = scanner.Next(rest)) {
    Require(!terminal::IsQuery(*token), "a replay holds no query");
  }
}

// The reads' own lengths choose the resizes.
void CheckScreen(std::string_view bytes) {
  terminal::ScreenModel model(10, 5);
  std::string answers;
  for (const std::string_view piece : Split(bytes)) {
    model.Feed(piece, &answers);
    const int length = static_cast<int>(piece.size() % 16);
    if (length % 3 == 0) model.Resize(1 + length, 1 + length / 2);
  }
  Require(answers.find_first_of("\r\n") == std::string::npos, "no answer presses Enter");
  const auto screen = terminal::DecodeSnapshot(model.Snapshot(terminal::Detail::kText, 1 << 20));
  Require(screen && screen->cursor_row < screen->rows && screen->cursor_col < screen->cols,
          "the cursor is on the screen");
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  CheckCleanText(Bytes(data, size));
  CheckReplay(Bytes(data, size));
  CheckScreen(Bytes(data, size));
  terminal::DecodeSnapshot(Bytes(data, size));
  return 0;
}

}  // namespace ptyd::fuzz
