#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ptyd/text.h"

// Fitting text into a result.
namespace ptyd::tools {

size_t CountCharacters(std::string_view utf8);

// At most `characters` of it, cut between characters. If it was cut, the last one is "…".
std::string Clip(std::string_view utf8, size_t characters);

struct Excerpt {
  std::vector<Line> lines;
  // So many lines are left out of the middle, the first of which has this number.
  uint64_t omitted = 0;
  uint64_t first_omitted = 0;
  // Some line was longer than a line may be.
  bool clipped = false;
};

// The head and the tail of `lines` that take at most `budget` bytes as JSON. The tail gets more,
// because that is where errors and prompts are. The last line is always there, in part if need be.
Excerpt MakeExcerpt(std::vector<Line> lines, size_t budget);

}  // namespace ptyd::tools
