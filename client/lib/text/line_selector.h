#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <optional>
#include <string_view>

#include "base/status.h"
#include "client/lib/text/text_feed.h"
#include "ptyd/text.h"

namespace ptyd::client {

// Keeps the lines that ReadOptions ask for.
class LineSelector {
 public:
  static absl::StatusOr<LineSelector> Create(const ReadOptions& options);

  void Add(uint64_t number, std::string_view text);

  // Moves what it has kept into `text`. The tail applies only before the first call, and the limit
  // to all calls together.
  absl::Status MoveInto(Text& text);
  bool limit_reached() const { return room_ == 0; }
  // What it has kept can still give way to later lines.
  bool keeps_tail() const { return tail_.has_value(); }
  // An earlier line has given way already.
  bool tail_is_full() const { return tail_is_full_; }

 private:
  LineSelector(const ReadOptions& options, std::optional<Pattern> pattern);

  bool Matches(std::string_view text);
  size_t CountWithinLimit() const;
  bool timed_out() const { return search_time_left_ && search_time_left_->count() < 0; }

  std::optional<Pattern> pattern_;
  uint64_t offset_;
  std::optional<uint64_t> tail_;
  uint64_t room_;
  // For the pattern alone: fetching and cleaning the text do not count.
  std::optional<std::chrono::nanoseconds> search_time_left_;
  std::chrono::nanoseconds search_timeout_;
  size_t searched_bytes_ = 0;
  std::deque<Line> lines_;
  size_t bytes_ = 0;
  size_t max_bytes_;
  bool tail_is_full_ = false;
  uint64_t omitted_ = 0;
  uint64_t first_omitted_ = 0;
};

}  // namespace ptyd::client
