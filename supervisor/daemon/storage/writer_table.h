#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "base/clock.h"
#include "base/status.h"
#include "proto/ptyd.pb.h"

namespace ptyd {

// Keeps input from being typed twice. A client whose connection breaks cannot know whether its last
// write arrived, and sends it again. So each writer numbers its bytes, and this table remembers how
// far each of the recent ones has reached the terminal.
//
// It is part of the stored layout: all zero is an empty table, and a kill at any point leaves it
// valid.
class WriterTable {
 public:
  static constexpr size_t kMaxWriters = 128;

  // How many of `write`'s bytes were delivered before, or PARTLY_DELIVERED if nobody can know.
  // A `contiguous` write also fails unless all the bytes before it were delivered.
  absl::StatusOr<size_t> AlreadyDelivered(const wire::Write& write) const;

  // Around each write(2). `delivered` counts from the start of `write`.
  void Begin(const wire::Write& write, TimePoint now);
  void Finish(const wire::Write& write, size_t delivered);

  // After a restart: what had begun and not finished is in doubt, and is never sent again.
  void Recover();

 private:
  // Offsets in one writer's input.
  struct Entry {
    std::atomic<uint64_t> writer;
    std::atomic<uint64_t> settled;
    std::atomic<uint64_t> in_flight_to;
    std::atomic<uint64_t> doubt_from;
    std::atomic<uint64_t> doubt_to;
    std::atomic<int64_t> used_at_us;

    void DoubtUpTo(uint64_t offset);
  };

  size_t IndexOf(uint64_t writer) const;
  Entry& Claim(uint64_t writer);

  // When the last entry that was pushed out had last been used.
  std::atomic<int64_t> forgotten_at_us_;
  std::array<Entry, kMaxWriters> entries_;
};

}  // namespace ptyd
