#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ptyd/text.h"

// Fitting lines into a compact result. Wherever something is left out, a mark in the text gives the
// parameters of the read that shows it. Budgets count bytes as JSON, because some hosts do.
namespace ptyd::tools {

// Of a line, with its newline.
size_t LineCost(std::string_view text);

// At most `budget` of the start of `text`, cut between characters.
std::string_view StartWithin(std::string_view text, size_t budget);

// An RE2 expression for lines that are almost surely errors.
const char* ErrorPattern();

// All of `lines` if they fit. Otherwise their head, their tail, and between those the lines that
// look like errors, with their neighbours. `has_holes`: lines are missing where numbers skip.
std::string Digest(const std::vector<Line>& lines, size_t budget, bool has_holes = false);

struct PageOptions {
  size_t budget = 0;
  // As grep -n does.
  bool numbered = false;
  // Keep the last lines that fit, and not the first.
  bool from_end = false;
  // So many characters of the first line are skipped.
  uint64_t column = 0;
};

struct Page {
  std::string text;
  // It shows the lines from `begin` up to `end`.
  size_t begin = 0;
  size_t end = 0;
};

// Consecutive lines, so that a reader who goes from page to page misses none.
Page MakePage(const std::vector<Line>& lines, const PageOptions& options);

}  // namespace ptyd::tools
