#include "client/lib/shell/marks.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/random.h"
#include "base/status.h"

namespace ptyd::client {
namespace {

// More than the longest path that scripts.cc puts in a mark, in characters of four bytes.
constexpr size_t kMaxMarkBytes = 8192;

}  // namespace

CommandKey CommandKey::New(pid_t shell) { return {RandomHex(16), RandomHex(32), shell}; }

std::optional<CommandKey> CommandKey::Parse(std::string_view text) {
  const std::vector<std::string> parts = absl::StrSplit(ToAbsl(text), ' ');
  pid_t shell = 0;
  if (parts.size() < 3 || !absl::SimpleAtoi(parts[2], &shell)) return std::nullopt;
  return CommandKey{parts[0], parts[1], shell};
}

std::string CommandKey::Text() const {
  return absl::StrCat(begin_token, " ", end_token, " ", shell);
}

std::optional<EndMark> EndMark::Parse(std::string_view fields) {
  const std::vector<std::string> parts = absl::StrSplit(ToAbsl(fields), absl::MaxSplits(';', 3));
  EndMark mark;
  if (parts.size() != 4 || !absl::SimpleAtoi(parts[0], &mark.exit_code)) return std::nullopt;
  int64_t began = 0;
  int64_t ended = 0;
  if (absl::SimpleAtoi(parts[1], &began) && absl::SimpleAtoi(parts[2], &ended) && began > 0 &&
      ended >= began) {
    mark.duration = std::chrono::microseconds(ended - began);
  }
  mark.cwd = parts[3];
  return mark;
}

MarkSearch::MarkSearch(std::string_view token)
    : opening_(absl::StrCat("\033]7770;", ToAbsl(token), ";")) {}

MarkSearch::Split MarkSearch::Feed(std::string_view bytes) {
  Split split{.before = TakeHeld().append(bytes)};
  std::string& text = split.before;
  size_t start = text.find(opening_);
  if (start == std::string::npos) {
    const size_t tail = text.size() - std::min(text.size(), opening_.size());
    const size_t escape = std::string_view(text).substr(tail).rfind('\033');
    if (escape == std::string::npos) return split;
    start = tail + escape;
    if (!opening_.starts_with(std::string_view(text).substr(start))) return split;
  }
  const size_t end = text.find('\a', start);
  if (end != std::string::npos) {
    split.fields = text.substr(start + opening_.size(), end - start - opening_.size());
    split.after = text.substr(end + 1);
  } else if (text.size() - start <= kMaxMarkBytes) {
    held_ = text.substr(start);
  } else {
    return split;
  }
  text.resize(start);
  return split;
}

}  // namespace ptyd::client
