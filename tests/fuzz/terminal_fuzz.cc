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
  terminal::CleanText text(10, 3,
                           [&lines](uint64_t, std::string_view line) { lines.emplace_back(line); });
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

// As a reader that starts in the middle, follows and waits.
void CheckFollowing(std::string_view bytes) {
  terminal::CleanText text(10, 3, [](uint64_t number, std::string_view line) {
    Require(number > 0 && IsUtf8(line), "a line has a number, and is UTF-8");
  });
  text.set_draft_sink([](std::string_view line) { Require(IsUtf8(line), "a draft is UTF-8"); });
  text.Jump(7);
  text.Recall(bytes.substr(0, bytes.size() / 3));
  for (const std::string_view piece : Split(bytes.substr(bytes.size() / 3))) {
    text.Feed(piece);
    text.HandOverFinished();
    const int length = static_cast<int>(piece.size() % 16);
    if (length % 3 == 0) text.Resize(1 + length, 1 + length / 2);
  }
  text.Finish();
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
  terminal::ScreenModel model(10, 5, /*scrollback_lines=*/8);
  std::string answers;
  for (const std::string_view piece : Split(bytes)) {
    model.Feed(piece, &answers);
    const int length = static_cast<int>(piece.size() % 16);
    if (length % 3 == 0) model.Resize(1 + length, 1 + length / 2);
    if (length == 7) model.MarkGap();
  }
  Require(answers.find_first_of("\r\n") == std::string::npos, "no answer presses Enter");
  const auto screen = terminal::DecodeSnapshot(model.Snapshot({}, SIZE_MAX));
  Require(screen && screen->cursor_row < screen->rows && screen->cursor_col < screen->cols,
          "the cursor is on the screen");

  const auto redraw =
      terminal::DecodeSnapshot(model.Snapshot({terminal::Detail::kRedraw}, SIZE_MAX));
  terminal::ScreenModel viewer(static_cast<int>(screen->cols), static_cast<int>(screen->rows));
  answers.clear();
  viewer.Feed(terminal::RedrawWithScrollback(*redraw, redraw->rows), &answers);
  const auto copy = terminal::DecodeSnapshot(viewer.Snapshot({}, SIZE_MAX));
  Require(answers.empty(), "a redraw holds no query");
  Require(copy->lines == screen->lines && copy->modes == screen->modes &&
              copy->cursor_row == screen->cursor_row && copy->cursor_col == screen->cursor_col,
          "a redraw gives the same screen");
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  CheckCleanText(Bytes(data, size));
  CheckFollowing(Bytes(data, size));
  CheckReplay(Bytes(data, size));
  CheckScreen(Bytes(data, size));
  terminal::DecodeSnapshot(Bytes(data, size));
  return 0;
}

}  // namespace ptyd::fuzz
