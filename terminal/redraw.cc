#include "terminal/redraw.h"

#include <algorithm>
#include <utility>

#include "terminal/row_text.h"
#include "terminal/snapshot.h"

namespace ptyd::terminal {
namespace {

// The order matters. Cells are drawn while the modes are still the default ones, and the cursor is
// placed last, since setting margins moves it.
class Redrawer {
 public:
  Redrawer(const Emulator& emulator, bool pens)
      : emulator_(emulator),
        writer_(emulator.strings(), pens ? CellWriter::Pens::kWhole : CellWriter::Pens::kNone,
                output_) {}

  std::string Run() {
    output_ = emulator_.labels().EstablishSavedTitles() + emulator_.labels().Establish();
    SetTabStops();
    DrawRows(emulator_.main_grid());
    SaveCursor(emulator_.saved_cursor(/*alternate=*/false), emulator_.main_grid());
    const SavedCursor& on_alternate = emulator_.saved_cursor(/*alternate=*/true);
    if (emulator_.on_alternate()) {
      output_ += "\x1b[2J";
      DrawRows(emulator_.grid());
      SaveCursor(on_alternate, emulator_.grid(), "\0337");
    } else if (on_alternate != SavedCursor()) {
      output_ += "\x1b[?47h";
      SaveCursor(on_alternate, Grid(emulator_.cols(), emulator_.rows()), "\0337");
      output_ += "\x1b[?47l";
    }
    output_ += emulator_.modes().EstablishOnScreen();
    PlaceCursor();
    return std::move(output_);
  }

 private:
  void MoveTo(Position to) {
    output_ += Csi("", to.row + 1, ';' + std::to_string(to.col + 1) + 'H');
  }

  void SetTabStops() {
    if (emulator_.tab_stops() == DefaultTabStops()) return;
    output_ += "\x1b[3g";
    for (int col = 0; col < emulator_.cols(); ++col) {
      if (emulator_.tab_stops()[col]) output_ += Csi("", col + 1, "G\x1bH");
    }
  }

  // A terminal learns that a row is wrapped only by wrapping there itself.
  void DrawRows(const Grid& grid) {
    for (int index = 0; index < grid.rows(); ++index) {
      const Row& row = grid[index];
      const bool continued = index > 0 && grid[index - 1].wrapped;
      if (!continued && row.cells.empty() && !row.wrapped) continue;
      if (!continued) MoveTo({index, 0});
      const int width = row.WidthInLine(grid.cols());
      if (continued && !WrapsByItself(grid[index - 1], row, width)) {
        writer_.SetPen(Pen());
        output_ += WrapToNextRow(grid.cols());
      }
      DrawText(row, width, grid.cols());
      if (!row.wrapped) DrawBackground(row, width);
    }
    writer_.SetPen(Pen());
  }

  bool WrapsByItself(const Row& above, const Row& row, int width) const {
    const bool full = above.WidthInLine(emulator_.cols()) == emulator_.cols();
    return width > 0 && (full || row.At(1).glyph == kContinuation);
  }

  // Terminals give a cluster different widths. A move after it keeps the rest of the row in place.
  void DrawText(const Row& row, int width, int cols) {
    for (int col = 0, end = 0; col < width; col = end) {
      end = row.At(col + 1).glyph == kContinuation ? col + 2 : col + 1;
      writer_.Write(row, col, end);
      if (row.At(col).glyph >= kCluster && end < cols) output_ += Csi("", end + 1, "G");
    }
  }

  void DrawBackground(const Row& row, int from) {
    for (int end = from; from < row.size(); from = end) {
      const Pen& pen = row.cells[from].pen;
      while (end < row.size() && row.cells[end].pen == pen) ++end;
      if (pen == Pen()) continue;
      writer_.SetPen(pen);
      // A blank has more than a background if it was half of a wide character.
      const bool erased = pen == pen.ForErasing();
      output_ += Csi("", from + 1, "G");
      output_ += erased ? Csi("", end - from, "X") : std::string(end - from, ' ');
    }
  }

  // For the main screen. Going to the alternate screen saves the cursor too.
  void SaveCursor(const SavedCursor& saved, const Grid& grid) {
    if (emulator_.on_alternate()) return SaveCursor(saved, grid, "\x1b[?1049h");
    if (saved != SavedCursor()) SaveCursor(saved, grid, "\0337");
  }

  void SaveCursor(const SavedCursor& saved, const Grid& grid, std::string_view save) {
    if (saved.origin_mode) output_ += "\x1b[?6h";
    Position at = saved.cursor.at;
    if (saved.cursor.wrap_due && grid[at.row].At(at.col).glyph == kContinuation) --at.col;
    MoveTo(at);
    if (saved.cursor.wrap_due) writer_.Write(grid[at.row], at.col, grid.cols());
    writer_.SetPen(saved.pen);
    output_.append(saved.charsets.ChangeFrom({})).append(save);
    output_ += Charsets().ChangeFrom(saved.charsets);
    writer_.SetPen(Pen());
    if (saved.origin_mode) output_ += "\x1b[?6l";
  }

  // Only printing the glyph before the cursor again makes a wrap due, or lets the glyph go on.
  void PlaceCursor() {
    const Cursor& cursor = emulator_.cursor();
    const Charsets& charsets = emulator_.modes().charsets();
    const bool prints = cursor.wrap_due || emulator_.just_printed();
    const Position at = prints ? emulator_.BeforeCursor() : cursor.at;
    const int end = cursor.wrap_due ? cursor.at.col + 1 : cursor.at.col;
    const Area origin = emulator_.Addressable();
    MoveTo({at.row - origin.top, at.col - origin.left});
    if (emulator_.just_printed()) output_ += charsets.ChangeFrom({});
    if (prints && emulator_.modes().insert()) output_ += Csi("", end - at.col, "P");
    writer_.Write(emulator_.grid()[at.row], at.col, end);
    if (emulator_.just_printed()) return;
    writer_.SetPen(emulator_.pen());
    if (prints) output_ += kNoOperation;
    output_ += charsets.ChangeFrom({});
  }

  const Emulator& emulator_;
  std::string output_;
  CellWriter writer_;
};

}  // namespace

std::string RedrawOf(const Emulator& emulator, bool pens) { return Redrawer(emulator, pens).Run(); }

}  // namespace ptyd::terminal
