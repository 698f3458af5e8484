#include "terminal/highlights.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <string_view>

#include "terminal/row_text.h"

namespace ptyd::terminal {
namespace {

// A background in fewer rows is a bar or a choice, and not a dialog's box.
constexpr size_t kMinPanelRows = 3;
// With more, the colours are those of syntax or of a log.
constexpr size_t kMaxStylesOfAMenu = 3;

// Neighbouring cells of a row that look alike.
template <typename Look>
struct Stretch {
  Look look = {};
  size_t cells = 0;
  // As in HighlightSpan. They are equal if all the cells are blank.
  size_t begin = 0;
  size_t end = 0;

  bool has_text() const { return begin < end; }
};

template <typename Look>
using StretchedRows = std::vector<std::vector<Stretch<Look>>>;

// Adds the cell whose text is `text` from `at` on.
template <typename Look>
void Extend(std::vector<Stretch<Look>>& row, const Look& look, std::string_view text, size_t at) {
  if (row.empty() || row.back().look != look) row.push_back({.look = look});
  Stretch<Look>& last = row.back();
  ++last.cells;
  if (text.size() == at || text.substr(at) == " ") return;
  if (!last.has_text()) last.begin = at;
  last.end = text.size();
}

uint64_t CommonestBackdrop(const StretchedRows<uint64_t>& rows, size_t cols) {
  std::map<uint64_t, size_t> cells = {{Pen().backdrop(), 0}};
  for (const auto& row : rows) {
    size_t rest = cols;
    for (const Stretch<uint64_t>& stretch : row) {
      cells[stretch.look] += stretch.cells;
      rest -= std::min(rest, stretch.cells);
    }
    cells[Pen().backdrop()] += rest;
  }
  const auto fewer = [](const auto& a, const auto& b) { return a.second < b.second; };
  return std::ranges::max_element(cells, fewer)->first;
}

bool IsEnclosed(const std::vector<Stretch<uint64_t>>& row, size_t index) {
  return index > 0 && index + 1 < row.size() && row[index - 1].look == row[index + 1].look;
}

// On an unpainted screen, a tall block is a selection, unless something else stands out in it.
std::set<uint64_t> FindPanels(const StretchedRows<uint64_t>& rows, uint64_t screen) {
  std::map<uint64_t, std::set<size_t>> rows_with;
  std::set<uint64_t> enclosing;
  for (size_t row = 0; row < rows.size(); ++row) {
    for (size_t i = 0; i < rows[row].size(); ++i) {
      const uint64_t backdrop = rows[row][i].look;
      rows_with[backdrop].insert(row);
      if (backdrop != screen && IsEnclosed(rows[row], i)) enclosing.insert(rows[row][i - 1].look);
    }
  }
  std::set<uint64_t> panels;
  for (const auto& [backdrop, its_rows] : rows_with) {
    if (backdrop == screen || its_rows.size() < kMinPanelRows) continue;
    if (screen != Pen().backdrop() || enclosing.contains(backdrop)) panels.insert(backdrop);
  }
  return panels;
}

std::vector<HighlightSpan> ByBackground(const StretchedRows<uint64_t>& rows, size_t cols) {
  const uint64_t screen = CommonestBackdrop(rows, cols);
  const std::set<uint64_t> panels = FindPanels(rows, screen);
  std::vector<HighlightSpan> spans;
  for (size_t row = 0; row < rows.size(); ++row) {
    for (size_t i = 0; i < rows[row].size(); ++i) {
      const Stretch<uint64_t>& stretch = rows[row][i];
      if (!stretch.has_text() || panels.contains(stretch.look)) continue;
      const bool in_panel = IsEnclosed(rows[row], i) && panels.contains(rows[row][i - 1].look);
      if (stretch.look != screen || in_panel) {
        spans.push_back({row, stretch.begin, stretch.end, /*by_background=*/true});
      }
    }
  }
  return spans;
}

std::vector<HighlightSpan> ByLoneStyle(const StretchedRows<std::string>& rows) {
  std::map<std::string, std::set<size_t>> rows_with;
  for (size_t row = 0; row < rows.size(); ++row) {
    for (const Stretch<std::string>& stretch : rows[row]) {
      if (stretch.has_text()) rows_with[stretch.look].insert(row);
    }
  }
  std::vector<HighlightSpan> spans;
  if (rows_with.size() < 2 || rows_with.size() > kMaxStylesOfAMenu) return spans;
  const std::string plain = Pen().Sgr();
  for (size_t row = 0; row < rows.size(); ++row) {
    for (const Stretch<std::string>& stretch : rows[row]) {
      if (stretch.has_text() && stretch.look != plain && rows_with[stretch.look].size() == 1) {
        spans.push_back({row, stretch.begin, stretch.end});
      }
    }
  }
  return spans;
}

}  // namespace

HighlightedRows FindHighlights(const std::vector<std::string>& rows, size_t cols) {
  HighlightedRows found = {.text = std::vector<std::string>(rows.size())};
  StretchedRows<uint64_t> backdrops(rows.size());
  StretchedRows<std::string> styles(rows.size());
  Pen pen;
  std::string style = pen.Sgr();
  for (size_t row = 0; row < rows.size(); ++row) {
    StringTable strings;
    std::string& text = found.text[row];
    for (const Cell& cell : ReadCells(rows[row], strings)) {
      if (!cell.pen.HasSgrOf(pen)) {
        pen = cell.pen;
        style = pen.Sgr();
      }
      const size_t at = text.size();
      AppendGlyph(cell.glyph, strings, text);
      Extend(backdrops[row], pen.backdrop(), text, at);
      Extend(styles[row], style, text, at);
    }
    text.erase(text.find_last_not_of(' ') + 1);
  }
  found.spans = ByBackground(backdrops, cols);
  if (found.spans.empty()) found.spans = ByLoneStyle(styles);
  return found;
}

}  // namespace ptyd::terminal
