#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <iterator>
#include <string>
#include <string_view>

#include "ptyd/text.h"

namespace ptyd::client {

// The first and the last lines of a text, each half within half of a budget.
class HeadAndTail {
 public:
  explicit HeadAndTail(size_t max_bytes) : half_(max_bytes / 2) {}

  void Add(uint64_t number, std::string_view text) {
    const bool to_head = tail_.empty() && head_bytes_ + Cost(text) <= half_;
    (to_head ? head_ : tail_).push_back({number, std::string(text)});
    (to_head ? head_bytes_ : tail_bytes_) += Cost(text);
    for (; tail_bytes_ > half_ && tail_.size() > 1; ++omitted_) {
      tail_bytes_ -= Cost(tail_.front().text);
      tail_.pop_front();
    }
  }

  void MoveInto(Text& text) {
    std::move(head_.begin(), head_.end(), std::back_inserter(text.lines));
    std::move(tail_.begin(), tail_.end(), std::back_inserter(text.lines));
    text.omitted_lines = omitted_;
  }

 private:
  static size_t Cost(std::string_view text) { return text.size() + 1; }

  size_t half_;
  std::deque<Line> head_;
  std::deque<Line> tail_;
  size_t head_bytes_ = 0;
  size_t tail_bytes_ = 0;
  uint64_t omitted_ = 0;
};

}  // namespace ptyd::client
