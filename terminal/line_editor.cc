#include "terminal/line_editor.h"

#include <algorithm>
#include <utility>

namespace ptyd::terminal {
namespace {

// No terminal is wider, so no move or edit needs to reach further. This keeps the time linear.
constexpr size_t kWidestRow = 1000;
constexpr size_t kEditableColumns = 8 * kWidestRow;
constexpr size_t kTabColumns = 8;

}  // namespace

void LineEditor::Apply(const Token& token) {
  if (token.kind == Token::kText) PutAscii(token.text);
  if (token.kind == Token::kCharacter) PutCharacter(token);
  if (token.kind == Token::kControl) ApplyControl(token.code);
  if (token.kind == Token::kCsi && token.leader == 0 && token.intermediate == 0) ApplyCsi(token);
  after_space_ = token.kind == Token::kText && token.text.back() == ' ';
}

void LineEditor::Clear() {
  settled_.clear();
  cells_.clear();
  column_ = row_ = 0;
  new_row_ = after_space_ = false;
}

void LineEditor::Render(std::string& text) const {
  text = settled_;
  // The space that ends a redrawn prompt is blank, but lies before the cursor.
  AppendCells(std::max(UsedCells(), std::min(column_, cells_.size())), text);
}

std::string LineEditor::TakeSettled() { return std::exchange(settled_, {}); }

void LineEditor::ApplyControl(char control) {
  if (control == '\r') Return();
  if (control == '\b' && column_ > 0) --column_;
  if (control != '\t') return;
  if (column_ >= cells_.size()) return Put(Glyph('\t'));
  MoveTo(column_ + kTabColumns - column_ % kTabColumns);
}

void LineEditor::ApplyCsi(const Token& token) {
  const size_t count = std::min<size_t>(token.Parameter(0, 1), kWidestRow);
  const auto at = [this](size_t column) {
    return cells_.begin() + static_cast<ptrdiff_t>(std::min(column, cells_.size()));
  };
  switch (token.code) {
    case 'K':
    case 'J':
      return EraseInLine(token.Parameter(0));
    case 'X':
      return Erase(column_, column_ + count);
    case 'P':
      cells_.erase(at(column_), at(column_ + count));
      return;
    case '@':
      if (cells_.size() + count < kEditableColumns) cells_.insert(at(column_), count, Glyph());
      return;
    case 'C':
      return MoveTo(column_ + count);
    case 'D':
      return MoveTo(column_ - std::min(column_, count));
    case 'G':
    case '`':
      return MoveTo(count - 1);
    case 'H':
    case 'f':
      MoveToRow(token.Parameter(0, 1));
      return MoveTo(token.Parameter(1, 1) - 1);
    case 'd':
      return MoveToRow(token.Parameter(0, 1));
    case 'A':
    case 'B':
    case 'E':
    case 'F':
      return MoveToRow(0);
    default:
      return;
  }
}

void LineEditor::PutAscii(std::string_view text) {
  // Most text only makes the line longer.
  if (column_ == cells_.size() && column_ + text.size() <= kEditableColumns) {
    cells_.resize(column_ + text.size());
    std::ranges::transform(text, &cells_[column_], [](char byte) { return Glyph(byte); });
    column_ = cells_.size();
    return;
  }
  for (const char byte : text) {
    // A space over old text is how programs rub it out.
    Put(byte == ' ' && column_ < cells_.size() ? Glyph() : Glyph(byte));
  }
}

void LineEditor::PutCharacter(const Token& token) {
  if (IsC1Control(token.code_point)) return;
  const int width = CharacterWidth(token.code_point);
  if (width == 0 && column_ > 0 && column_ <= cells_.size()) {
    const size_t back = column_ > 1 && cells_[column_ - 1].continuation() ? 2 : 1;
    if (cells_[column_ - back].Append(token.text)) return;
  }
  Put(Glyph(token.text));
  if (width == 2) Put(Glyph::Continuation());
}

void LineEditor::Put(const Glyph& glyph) {
  if (column_ >= kEditableColumns) Settle(kEditableColumns - kWidestRow);
  if (column_ < cells_.size()) {
    SplitWideAt(column_);
    SplitWideAt(column_ + 1);
    cells_[column_] = glyph;
  } else {
    if (column_ > cells_.size()) cells_.resize(column_);
    cells_.push_back(glyph);
  }
  ++column_;
}

void LineEditor::Return() {
  // Readline gets onto the next row by printing a space past the margin, and returning over it.
  const bool wrapped = after_space_ && columns_ > 1 && column_ > 1 && column_ % columns_ == 1;
  if (wrapped && column_ == cells_.size()) {
    cells_.pop_back();
    Settle(cells_.size());
  }
  column_ = 0;
}

void LineEditor::MoveTo(size_t column) {
  column_ = std::min(column, std::max(cells_.size(), kWidestRow));
}

void LineEditor::MoveToRow(int row) {
  if (row != 0 && row == row_) return;
  row_ = row;
  Settle(UsedCells());
  cells_.clear();
  column_ = 0;
  new_row_ = !settled_.empty();
}

void LineEditor::Erase(size_t from, size_t to) {
  SplitWideAt(from);
  SplitWideAt(to);
  if (to >= cells_.size()) return cells_.resize(std::min(from, cells_.size()));
  std::fill_n(cells_.begin() + static_cast<ptrdiff_t>(from), to - from, Glyph());
}

void LineEditor::EraseInLine(int part) {
  if (part == 0) Erase(column_, cells_.size());
  if (part == 1) Erase(0, column_ + 1);
  if (part == 2) cells_.clear();
}

// Half of a wide character cannot be shown.
void LineEditor::SplitWideAt(size_t column) {
  if (column == 0 || column >= cells_.size() || !cells_[column].continuation()) return;
  cells_[column - 1] = cells_[column] = Glyph();
}

void LineEditor::Settle(size_t count) {
  count = std::min(count, cells_.size());
  AppendCells(count, settled_);
  cells_.erase(cells_.begin(), cells_.begin() + static_cast<ptrdiff_t>(count));
  column_ -= std::min(column_, count);
  new_row_ = false;
}

void LineEditor::AppendCells(size_t count, std::string& text) const {
  size_t first = 0;
  if (new_row_) {
    while (first < count && cells_[first].blank()) ++first;
    if (first < count) text += ' ';
  }
  for (size_t i = first; i < count; ++i) cells_[i].AppendTo(text);
}

size_t LineEditor::UsedCells() const {
  size_t used = cells_.size();
  while (used > 0 && cells_[used - 1].blank()) --used;
  return used;
}

}  // namespace ptyd::terminal
