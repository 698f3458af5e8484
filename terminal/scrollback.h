#pragma once

#include <cstddef>
#include <deque>
#include <string>
#include <vector>

#include "terminal/history.h"

namespace ptyd::terminal {

inline constexpr size_t kScrollbackLines = 10'000;
inline constexpr size_t kMaxScrollbackBytes = size_t{4} << 20;

// The lines that have scrolled off a screen, as the output that prints them (see row_text.h). That
// has no width, so a resize need not touch it: a line is wrapped anew by whoever shows it.
class Scrollback : public History {
 public:
  explicit Scrollback(size_t max_lines) : max_lines_(max_lines) {}

  void Add(const Row& row, int cols, const StringTable& strings) override;
  void EndLine() override;
  void Clear() override;
  bool empty() const override { return parts_.empty(); }
  bool last_line_is_open() const override { return !empty() && parts_.back().wrapped; }
  std::vector<Cell> TakeLastLine(StringTable& strings) override;

  size_t max_lines() const { return max_lines_; }
  // The newest lines that are within both limits, oldest first. Each ends in the default pen.
  std::vector<std::string> LastLines(size_t max_lines, size_t max_bytes) const;

 private:
  // What was one row. The oldest line can lose its first parts.
  struct Part {
    std::string output;
    bool wrapped = false;
  };

  static size_t Cost(const Part& part);
  void Forget(const Part& part);

  const size_t max_lines_;
  std::deque<Part> parts_;
  // Those that have ended.
  size_t lines_ = 0;
  size_t bytes_ = 0;
  std::string scratch_;
};

}  // namespace ptyd::terminal
