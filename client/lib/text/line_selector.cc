#include "client/lib/text/line_selector.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "proto/errors.h"

namespace ptyd::client {
namespace {

// The time limit is against a slow pattern, and not against a long recording.
constexpr size_t kBytesPerSearchTimeout = size_t{8} << 20;

}  // namespace

absl::StatusOr<LineSelector> LineSelector::Create(const ReadOptions& options) {
  PTYD_ASSIGN_OR_RETURN(auto pattern, Pattern::Compile(options.pattern, options.ignore_case));
  return LineSelector(options, std::move(pattern));
}

LineSelector::LineSelector(const ReadOptions& options, std::optional<Pattern> pattern)
    : pattern_(std::move(pattern)),
      offset_(options.offset),
      tail_(options.tail),
      room_(options.limit.value_or(UINT64_MAX)),
      search_time_left_(options.search_timeout),
      search_timeout_(options.search_timeout.value_or(std::chrono::milliseconds())),
      max_bytes_(options.max_bytes) {}

bool LineSelector::Matches(std::string_view text) {
  if (!pattern_) return true;
  if (!search_time_left_) return pattern_->Matches(text);
  searched_bytes_ += text.size() + 1;
  if (searched_bytes_ > kBytesPerSearchTimeout) {
    searched_bytes_ = 0;
    search_time_left_ = search_timeout_;
  }
  const auto start = std::chrono::steady_clock::now();
  const bool matches = pattern_->Matches(text);
  *search_time_left_ -= std::chrono::steady_clock::now() - start;
  return matches;
}

void LineSelector::Add(uint64_t number, std::string_view text) {
  if (timed_out() || number <= offset_ || !Matches(text)) return;
  if (!tail_ && (lines_.size() == room_ || bytes_ >= max_bytes_)) {
    if (omitted_++ == 0) first_omitted_ = number;
    return;
  }
  lines_.push_back({number, std::string(text)});
  bytes_ += text.size();
  while (tail_ && (lines_.size() > *tail_ || (bytes_ > max_bytes_ && lines_.size() > 1))) {
    bytes_ -= lines_.front().text.size();
    lines_.pop_front();
    tail_is_full_ = true;
  }
}

// The next page starts after this one's last number, so lines that share a number stay together.
size_t LineSelector::CountWithinLimit() const {
  const size_t count = std::min<uint64_t>(lines_.size(), room_);
  if (count == lines_.size() && omitted_ == 0) return count;
  const uint64_t next = count < lines_.size() ? lines_[count].number : first_omitted_;
  size_t whole = count;
  while (whole > 0 && lines_[whole - 1].number == next) --whole;
  return whole > 0 ? whole : count;
}

absl::Status LineSelector::MoveInto(Text& text) {
  if (timed_out()) return MakeError(wire::Error::TIMED_OUT, "the search reached its time limit");
  const size_t count = CountWithinLimit();
  text.lines.reserve(text.lines.size() + count);
  std::copy_n(std::make_move_iterator(lines_.begin()), count, std::back_inserter(text.lines));
  text.omitted_lines = std::exchange(omitted_, 0) + lines_.size() - count;
  room_ -= std::min<uint64_t>(lines_.size(), room_);
  lines_.clear();
  bytes_ = 0;
  tail_.reset();
  search_time_left_.reset();
  return absl::OkStatus();
}

}  // namespace ptyd::client
