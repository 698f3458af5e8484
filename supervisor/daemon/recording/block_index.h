#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/status.h"
#include "proto/ptyd.pb.h"

namespace ptyd {

// The answer of a step that blocks for a short time only. If it is unset, call again.
template <typename Result>
using Step = absl::StatusOr<std::optional<Result>>;

// Reads one recording from any place, by its offset in the file or by the session's cursor.
//
// Only reading from the start shows where blocks begin, since a command can print what looks like
// one. So it remembers places that it has passed, and goes on from the nearest. A call that has far
// to go stops early, so that the disk's thread can serve others meanwhile.
class BlockIndex {
 public:
  // Where a block begins, and the state of the output there.
  struct Place {
    uint64_t offset = 0;
    uint64_t cursor = 0;
    uint64_t newlines = 0;
    uint32_t cols = 0;
    uint32_t rows = 0;
  };

  // `offset` is 0 or a page's `next_offset`. Unless the recording is `open`, one that was broken
  // off ends with a cut.
  Step<wire::Recording> PageAt(const std::string& path, uint64_t offset, bool open);

  // Without `end_cursor` and `exited`. It has no data if the recording has none from `since` on.
  Step<wire::Chunk> ChunkAt(const std::string& path, uint64_t since, size_t max_bytes);

  // The cursor at which the entries end.
  Step<uint64_t> FindEnd(const std::string& path);

 private:
  class Walk;

  // In order.
  std::vector<Place> marks_ = {Place()};
};

}  // namespace ptyd
