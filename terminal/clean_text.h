#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "terminal/emulator.h"
#include "terminal/history.h"
#include "terminal/line_joiner.h"
#include "terminal/scanner.h"

namespace ptyd::terminal {

// A longer line is handed over in parts, all with its number.
inline constexpr size_t kMaxCleanLineBytes = size_t{4} << 20;

// Raw output is hard to read and to search: it has colours, and progress bars redraw themselves.
// This draws it on an Emulator, and gives what a person would see by scrolling back, as lines of
// valid UTF-8 with no control character but tab.
//
// Feed() it the output. The sink gets each line once nothing can change it any more, which is when
// it leaves the screen. Showing() has the rest, and Finish() hands those over too.
//
// A line's number is one more than the LFs before the place where its row was first written, so it
// holds when old output is dropped. To keep that so, an LF counts even inside an escape sequence.
//
// Text that only moves forward is never lost, so a few things differ from the screen. Tabs are
// kept. A bare LF starts a line at the left. Erasing after a full row spares its last character.
// And as in tmux, clearing the screen moves its lines into the history.
class CleanText : private History {
 public:
  using LineSink = std::function<void(uint64_t number, std::string_view text)>;

  struct ShowingLine : JoinedLine {
    // The row in which it ends.
    int row = 0;
    // The cursor has gone on below it.
    bool finished = false;
  };

  CleanText(int cols, int rows, LineSink sink);
  CleanText(const CleanText&) = delete;
  CleanText& operator=(const CleanText&) = delete;

  // It gets each line as it stands when the cursor leaves it or goes back, and so sees text that is
  // then overwritten.
  void set_draft_sink(std::function<void(std::string_view)> sink) { draft_sink_ = std::move(sink); }

  void Feed(std::string_view bytes);
  void Resize(int cols, int rows);

  // Hands over what is showing, and goes on somewhere else in the output, as after a gap. That
  // place can be inside a character or a sequence.
  void Jump(uint64_t newlines_before);

  // Takes output that comes before the place where reading begins. None of its text is given, but
  // what follows can then move and erase as it did on the real screen.
  void Recall(std::string_view bytes);

  // The lines that can still change. Those of a full-screen program come last.
  std::vector<ShowingLine> Showing() const;

  // For a follower: hands over each finished line now. The sink gets it again only if it changes.
  void HandOverFinished();

  // For a reader that stops here.
  void HandOverShowing();

  // The same when the output has ended, so that half a character will not be completed.
  void Finish();

  // The number of the last line, whether or not any of it was given.
  uint64_t line_count() const;

  // How many of the last bytes fed are the start of a character or sequence, and not shown yet.
  size_t pending() const { return scanner_.pending(); }

 private:
  // History
  void Add(const Row& row, int cols, const StringTable& strings) override;
  void EndLine() override;

  Row& cursor_row() { return emulator_->grid()[emulator_->cursor().at.row]; }
  void FeedWithinLine(std::string_view bytes);
  void Apply(const Token& token);
  void ApplySequence(const Token& token);
  void Print(const Token& token);
  void PrintCharacter(char32_t code_point);
  void PrintTab();
  void NumberCursorRow();
  void NewLine();
  void ShowCutCharacter();
  void GiveDraft();

  bool CanBypassScreen() const;
  size_t BypassScreen(std::string_view plain_lines);

  void AppendShowing(const Grid& grid, Position cursor, LineJoiner& joiner,
                     std::vector<ShowingLine>& lines) const;
  std::vector<ShowingLine> ShowingOnMain(LineJoiner& joiner) const;
  void HandOver(const JoinedLine& line, const RowNote& note = {});
  void EndPage();

  LineSink sink_;
  std::function<void(std::string_view)> draft_sink_;
  Scanner scanner_;
  // It is made anew after a jump.
  std::optional<Emulator> emulator_;
  // It has had the rows that have left the screen.
  LineJoiner joiner_;
  uint64_t newlines_ = 0;

  // Nothing has moved the cursor or printed since the last LF.
  bool after_newline_ = true;
  bool printed_since_newline_ = false;
  bool has_draft_ = false;
  bool recalling_ = false;
  // Since a jump, nothing has been fed; or nothing has told which screen is showing.
  bool may_be_cut_ = false;
  bool screen_unknown_ = false;
};

}  // namespace ptyd::terminal
