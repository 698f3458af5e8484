#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

namespace ptyd::screen {

// The terminal has this size for the output from `cursor` on.
struct SizeChange {
  uint64_t cursor = 0;
  uint32_t cols = 0;
  uint32_t rows = 0;
};

// Output gives the right screen only at the size that it was written for. These are a session's
// latest sizes, so that a reader or a new ptyd-screen can go through them with the kept output.
class SizeHistory {
 public:
  static constexpr size_t kMaxChanges = 32;
  static constexpr size_t kMaxBytes = kMaxChanges * sizeof(SizeChange);

  // From what Encode gave, or from nothing. Note a size before calling anything else.
  explicit SizeHistory(std::string_view encoded);

  void Note(const SizeChange& change);

  // The size at `cursor` and all after it. If that one is forgotten, the first is a later one.
  std::deque<SizeChange> From(uint64_t cursor) const;
  // It goes back to the first byte of output.
  bool complete() const { return changes_.front().cursor == 0; }

  std::string Encode() const;

 private:
  std::vector<SizeChange> changes_;
};

}  // namespace ptyd::screen
