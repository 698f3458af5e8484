#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>

#include "terminal/emulator.h"
#include "terminal/pen.h"
#include "terminal/scanner.h"
#include "terminal/snapshot.h"

namespace ptyd::terminal {

// One session's screen. Feed() it all of the output, and ask for a Snapshot() at any time.
//
// Drawing is slow, and most output scrolls away unseen. So every byte is scanned at once, but plain
// output, which only prints and scrolls, waits in a backlog. The backlog is drawn when someone
// needs the screen, when a token is not plain, or when it is full. The part that would have left
// the scrollback by then is skipped.
class ScreenModel {
 public:
  ScreenModel(int cols, int rows) : emulator_(cols, rows) {}

  // Unless `answers` is null, appends to it the answer to each query that ends in `bytes`.
  void Feed(std::string_view bytes, std::string* answers);
  void Resize(int cols, int rows);
  // Output is missing before the next Feed.
  void MarkGap();

  // How many of the last bytes fed belong to an unfinished character or sequence.
  size_t pending() const { return scanner_.pending(); }

  // How much of the output was never drawn.
  uint64_t skipped_bytes() const { return skipped_bytes_; }

  // Output that gives a new model this one's modes and title.
  std::string Checkpoint() const;

  // Encoded, in at most `max_bytes`: colours go first, then lines, and it is marked approximate.
  std::string Snapshot(Detail detail, size_t max_bytes);

 private:
  // A place in the backlog from which drawing can start: the start of a line, and the pen there.
  struct Mark {
    size_t offset = 0;
    Pen pen;
    bool in_first_column = false;
  };

  void NotePlain(const Token& token, size_t end_offset);
  void SkimLogLines(std::string_view& bytes);
  size_t CertainWraps(size_t characters) const;
  void DrawUpTo(size_t offset);
  void DropScrolledAway();
  void Discard(size_t bytes);
  std::string AnswerQuery(const Token& query) const;
  std::string TitleSequence() const;
  ScreenSnapshot Describe(Detail detail, bool ansi) const;

  // These are up to date with the last byte fed.
  Scanner scanner_;
  Pen pen_;
  std::string title_;
  bool after_return_ = false;
  bool approximate_ = false;

  // Output of which the first `drawn_` bytes have reached the emulator.
  std::string backlog_;
  size_t drawn_ = 0;
  std::deque<Mark> marks_;
  size_t lines_since_mark_ = 0;
  uint64_t skipped_bytes_ = 0;

  // These are up to date with the last byte drawn.
  Scanner drawing_scanner_;
  Emulator emulator_;
};

}  // namespace ptyd::terminal
