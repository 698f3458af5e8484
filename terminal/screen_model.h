#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "terminal/backlog.h"
#include "terminal/emulator.h"
#include "terminal/scanner.h"
#include "terminal/scrollback.h"
#include "terminal/snapshot.h"

namespace ptyd::terminal {

// One session's screen. Feed() it all of the output, and ask for a Snapshot() at any time.
//
// Most of a flood scrolls away unseen. So plain output waits in a backlog, which is drawn only when
// someone needs the screen or other output comes. The part that would have left the scrollback by
// then is skipped.
class ScreenModel {
 public:
  ScreenModel(int cols, int rows, size_t scrollback_lines = kScrollbackLines)
      : scrollback_(scrollback_lines), emulator_(cols, rows, scrollback_) {}
  ScreenModel(const ScreenModel&) = delete;
  ScreenModel& operator=(const ScreenModel&) = delete;

  // Unless `answers` is null, appends to it the answer to each query that ends in `bytes`.
  void Feed(std::string_view bytes, std::string* answers);
  void Resize(int cols, int rows);
  // Output is missing before the next Feed. The screen is approximate until each of its cells has
  // been written, erased or scrolled away.
  void MarkGap();

  // How many of the last bytes fed belong to an unfinished character or sequence. They have had no
  // effect yet.
  size_t pending() const { return scanner_.pending() + unfinished_.size(); }

  // How much of the output was never drawn.
  uint64_t skipped_bytes() const { return skipped_bytes_; }

  // Output that gives a new model this one's modes and title.
  std::string Checkpoint() const;

  // Encoded, in at most `max_bytes`. A redraw leaves out its oldest scrollback first. Then colours
  // go, and then lines, and it is marked approximate.
  std::string Snapshot(const ScreenRequest& request, size_t max_bytes);

  // With all output drawn.
  const Emulator& emulator();

 private:
  void Take(std::string_view bytes, std::string* answers);
  void Draw(std::string_view bytes, std::string* answers);
  void DrawBacklog();
  void SkipScrolledAway();
  std::string AnswerQuery(const Token& query) const;
  ScreenSnapshot Describe(Detail detail, bool pens) const;

  // Output goes through these in order.
  std::string unfinished_;
  Backlog backlog_;
  Scanner scanner_;
  Scrollback scrollback_;
  Emulator emulator_;

  uint64_t skipped_bytes_ = 0;
};

}  // namespace ptyd::terminal
