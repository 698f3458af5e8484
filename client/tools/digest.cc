#include "client/tools/digest.h"

#include <re2/re2.h>

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/utf8.h"
#include "client/tools/excerpt.h"

namespace ptyd::tools {
namespace {

constexpr size_t kHeadLines = 10;
constexpr size_t kTailLines = 40;
// A compiler quotes the source below its message.
constexpr size_t kLinesAfterError = 3;
// No mark is longer.
constexpr size_t kMarkBytes = 72;
// Of a line that shares its result with others.
constexpr size_t kSharedLineBytes = 1000;
// Keeps a page of short lines below the 2,000 lines at which opencode cuts.
constexpr size_t kMinPageLineCost = 5;

constexpr char kLikelyErrorPattern[] =
    R"((?i)\b(errors?|fail(s|ed|ure|ures)?|fatal|panic|exception|denied|refused|not found|)"
    R"(no such|cannot|unable to|timed out|aborted|killed)\b([^.]|\.\s|\.?$))";
constexpr char kWarningPattern[] = R"((?i)\bwarn(ing)?\b)";

size_t ByteCost(char byte) { return byte == '"' || byte == '\\' || byte == '\t' ? 2 : 1; }

std::string_view SkipCharacters(std::string_view text, uint64_t count) {
  for (; count > 0 && !text.empty(); --count) text.remove_prefix(DecodeUtf8(text).size);
  return text;
}

// The line from `column` on, within `budget`, which must have room for a mark.
std::string CutLine(const Line& line, size_t budget, uint64_t column = 0) {
  const std::string_view text = SkipCharacters(line.text, column);
  if (LineCost(text) <= budget) return std::string(text);
  const std::string_view start = StartWithin(text, budget - kMarkBytes);
  return absl::StrCat(std::string(start), "[… pty_read offset ", line.number - 1, ", column ",
                      column + CountCharacters(start), "]");
}

// Which lines a digest keeps. They are offered in the order of their worth.
class DigestChoice {
 public:
  DigestChoice(const std::vector<Line>& lines, size_t budget, bool has_holes)
      : lines_(lines), has_holes_(has_holes), kept_(lines.size()), room_(budget) {}

  void KeepHead(size_t budget) {
    const size_t floor = room_ - std::min(room_, budget);
    for (size_t i = 0; i < std::min(kHeadLines, lines_.size()) && Keep(i, floor);) ++i;
  }

  void KeepTail(size_t budget) {
    const size_t floor = room_ - std::min(room_, budget);
    for (size_t i = 1;
         i <= std::min(kTailLines, lines_.size()) && Keep(lines_.size() - i, floor);) {
      ++i;
    }
  }

  // The first come first, because later errors often follow from them. Each text is kept once.
  std::vector<size_t> KeepMatches(const RE2& pattern, size_t budget) {
    const size_t floor = room_ - std::min(room_, budget);
    std::vector<size_t> found;
    for (size_t i = 0; i < lines_.size() && room_ > floor + kMarkBytes; ++i) {
      const std::string& text = lines_[i].text;
      if (seen_.contains(text) || !RE2::PartialMatch(text, pattern) || !Keep(i, floor)) continue;
      seen_.insert(text);
      found.push_back(i);
    }
    return found;
  }

  // The line above often names the function or the test.
  void KeepNeighbours(const std::vector<size_t>& errors) {
    for (const size_t error : errors) {
      const size_t last = std::min(error + kLinesAfterError, lines_.size() - 1);
      for (size_t i = error + 1; i <= last && Follows(i) && Keep(i, 0);) ++i;
      if (Follows(error)) Keep(error - 1, 0);
    }
  }

  std::string Render() const {
    std::string text;
    std::optional<size_t> previous;
    for (size_t i = 0; i < lines_.size(); ++i) {
      if (!kept_[i]) continue;
      const size_t next = previous ? *previous + 1 : 0;
      const uint64_t after = previous ? lines_[*previous].number + 1 : lines_[0].number;
      if (next < i || (i > 0 && !Follows(i))) {
        const uint64_t first = std::min(after, lines_[next].number);
        const uint64_t last = std::max(lines_[i - 1].number, lines_[i].number - 1);
        absl::StrAppend(&text, "[… lines ", first, "-", last, ": pty_read offset ", first - 1,
                        "]\n");
      }
      absl::StrAppend(&text, CutLine(lines_[i], kSharedLineBytes), "\n");
      previous = i;
    }
    if (!text.empty()) text.pop_back();
    return text;
  }

 private:
  // Fails if that would leave less room than `floor`.
  bool Keep(size_t index, size_t floor) {
    if (kept_[index]) return true;
    const bool joins =
        (Follows(index) && kept_[index - 1]) || (Follows(index + 1) && kept_[index + 1]);
    const size_t cost =
        std::min(LineCost(lines_[index].text), kSharedLineBytes) + (joins ? 0 : kMarkBytes);
    if (room_ < floor + cost) return false;
    room_ -= cost;
    kept_[index] = true;
    return true;
  }

  // Whether no line is missing between this one and the one before.
  bool Follows(size_t index) const {
    if (index == 0 || index >= lines_.size()) return false;
    return !has_holes_ || lines_[index].number <= lines_[index - 1].number + 1;
  }

  const std::vector<Line>& lines_;
  const bool has_holes_;
  std::vector<bool> kept_;
  std::set<std::string_view> seen_;
  size_t room_;
};

// The next page starts after this one's last number, so lines that share a number stay together.
size_t EndOfWholeNumber(const std::vector<Line>& lines, size_t end) {
  size_t whole = end;
  while (end < lines.size() && whole > 0 && lines[whole - 1].number == lines[end].number) --whole;
  return whole > 0 ? whole : end;
}

}  // namespace

size_t LineCost(std::string_view text) {
  size_t cost = 2;
  for (const char byte : text) cost += ByteCost(byte);
  return cost;
}

std::string_view StartWithin(std::string_view text, size_t budget) {
  size_t end = 0;
  for (; end < text.size() && ByteCost(text[end]) <= budget; ++end) budget -= ByteCost(text[end]);
  while (end > 0 && end < text.size() && IsContinuationByte(text[end])) --end;
  return text.substr(0, end);
}

const char* ErrorPattern() {
  return R"((?i:\b(error|fatal|panic)(\[\w+\]| [a-z]+\d+)?:)|\b(ERROR|FAIL|FAILED|FATAL|CRITICAL)\b|)"
         R"(\w(Error|Exception)(:|$)|\bERR!|^\s*not ok\b|^Traceback |^E  |\*\*\* |[✖✗✘×] |)"
         R"(panicked at|undefined reference|Segmentation fault|Assertion .*failed|: Failure$)";
}

std::string Digest(const std::vector<Line>& lines, size_t budget, bool has_holes) {
  size_t cost = 0;
  for (const Line& line : lines) cost += std::max(LineCost(line.text), kMinPageLineCost);
  if (cost <= budget && !has_holes) return MakePage(lines, {.budget = budget}).text;

  static const RE2 kError(ErrorPattern());
  static const RE2 kLikelyError(kLikelyErrorPattern);
  static const RE2 kWarning(kWarningPattern);
  DigestChoice choice(lines, budget, has_holes);
  choice.KeepTail(budget / 3);
  choice.KeepHead(budget / 5);
  choice.KeepNeighbours(choice.KeepMatches(kError, budget / 3));
  choice.KeepMatches(kLikelyError, budget / 4);
  choice.KeepMatches(kWarning, budget / 10);
  return choice.Render();
}

Page MakePage(const std::vector<Line>& lines, const PageOptions& options) {
  std::vector<std::string> shown;
  for (size_t room = options.budget; shown.size() < lines.size();) {
    const size_t index = options.from_end ? lines.size() - 1 - shown.size() : shown.size();
    const Line& line = lines[index];
    std::string text = options.numbered ? absl::StrCat(line.number, ":") : "";
    const size_t most = options.numbered ? kSharedLineBytes : options.budget;
    const uint64_t column = index == 0 ? options.column : 0;
    // A line that is cut has an unnumbered page to itself.
    const size_t its_cost = std::min(LineCost(SkipCharacters(line.text, column)), most);
    const size_t cost = std::max(text.size() + its_cost, kMinPageLineCost);
    text += CutLine(line, most, column);
    if (cost > room) break;
    room -= cost;
    shown.push_back(std::move(text));
  }
  Page page = {.begin = 0, .end = EndOfWholeNumber(lines, shown.size())};
  if (options.from_end) {
    std::ranges::reverse(shown);
    page = {.begin = lines.size() - shown.size(), .end = lines.size()};
  }
  for (size_t i = 0; i < page.end - page.begin; ++i) {
    absl::StrAppend(&page.text, i > 0 ? "\n" : "", shown[i]);
  }
  return page;
}

}  // namespace ptyd::tools
