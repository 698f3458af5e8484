#include "client/tools/excerpt.h"

#include <algorithm>
#include <utility>

#include "base/utf8.h"
#include "client/tools/limits.h"

namespace ptyd::tools {
namespace {

constexpr size_t kHeadShare = 4;

size_t JsonBytes(const Line& line) {
  constexpr std::string_view kFrame = R"({"number":,"text":""},)";
  // Clean text has no other character that JSON escapes.
  const auto escaped = [](char byte) { return byte == '"' || byte == '\\' || byte == '\t'; };
  return kFrame.size() + std::to_string(line.number).size() + line.text.size() +
         static_cast<size_t>(std::ranges::count_if(line.text, escaped));
}

// Returns whether it had to cut.
bool ClipLine(Line& line, size_t budget) {
  size_t characters = CountCharacters(line.text);
  const size_t before = characters;
  if (characters > kMaxLineChars) line.text = Clip(line.text, characters = kMaxLineChars);
  while (JsonBytes(line) > budget && characters > 1) line.text = Clip(line.text, characters /= 2);
  return characters != before;
}

// Passes the lines that `budget` pays for, and takes their cost from it.
template <typename Iterator>
Iterator Spend(Iterator line, Iterator end, size_t& budget) {
  for (; line != end && JsonBytes(*line) <= budget; ++line) budget -= JsonBytes(*line);
  return line;
}

}  // namespace

size_t CountCharacters(std::string_view utf8) {
  return utf8.size() - static_cast<size_t>(std::ranges::count_if(utf8, IsContinuationByte));
}

std::string Clip(std::string_view utf8, size_t characters) {
  size_t seen = 0;
  size_t last_start = 0;
  for (size_t i = 0; i < utf8.size(); ++i) {
    if (IsContinuationByte(utf8[i])) continue;
    if (++seen > characters) return std::string(utf8.substr(0, last_start)) + "…";
    last_start = i;
  }
  return std::string(utf8);
}

Excerpt MakeExcerpt(std::vector<Line> lines, size_t budget) {
  size_t head_budget = budget / kHeadShare;
  size_t tail_budget = budget - head_budget;
  Excerpt excerpt;
  for (Line& line : lines) excerpt.clipped |= ClipLine(line, tail_budget);

  const auto head_end = Spend(lines.begin(), lines.end(), head_budget);
  tail_budget += head_budget;
  const auto tail = Spend(lines.rbegin(), std::make_reverse_iterator(head_end), tail_budget).base();
  excerpt.omitted = static_cast<uint64_t>(tail - head_end);
  if (excerpt.omitted > 0) excerpt.first_omitted = head_end->number;
  lines.erase(head_end, tail);
  excerpt.lines = std::move(lines);
  return excerpt;
}

}  // namespace ptyd::tools
