#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "proto/ptyd.pb.h"

namespace ptyd {

uint64_t CountNewlines(std::string_view bytes);

// The newest bytes of a session's output, each with a cursor: its position since the start.
// A view of memory that outlives the daemon. Whenever the daemon is killed, that memory is valid.
class Ring {
 public:
  static constexpr size_t kMaxBreaks = 64;

  // All zero is an empty ring. Part of the stored layout.
  struct State {
    struct End {
      std::atomic<uint64_t> cursor;
      std::atomic<uint64_t> newlines;
    };
    std::atomic<uint64_t> start;
    // Written in turn, so that both numbers change at once.
    std::array<End, 2> ends;
    std::atomic<uint64_t> current_end;
    // The newest kMaxBreaks cursors before which bytes may be missing, and how many there were.
    std::array<std::atomic<uint64_t>, kMaxBreaks> breaks;
    std::atomic<uint64_t> break_count;
  };

  // What a reader gets next. `data` is valid until the next Append.
  struct Piece {
    std::optional<wire::Gap> gap;
    uint64_t cursor = 0;
    std::string_view data;
    // Only from ReadOneStreamAt.
    bool standard_error = false;
  };

  // `marks` is empty for a terminal. With pipes it has a bit for each byte of `storage`, which is
  // set if that byte is of standard error. So no order of writes can use them up.
  Ring(State& state, std::span<char> storage, std::span<char> marks = {})
      : state_(state), storage_(storage), marks_(marks) {}

  // Whether a state left by an earlier daemon makes sense.
  bool IsConsistent() const;

  uint64_t start() const { return state_.start; }
  uint64_t end() const { return current_end().cursor; }
  uint64_t newlines() const { return current_end().newlines; }
  size_t capacity() const { return storage_.size(); }

  // `bytes` is no larger than the capacity.
  void Append(std::string_view bytes);

  // The same in two steps, for bytes that somebody else puts in the storage at end_offset().
  // MakeRoom gives how many may go there, which is fewer where the storage wraps.
  size_t MakeRoom(size_t max_bytes);
  void Commit(size_t bytes, bool standard_error);
  size_t end_offset() const { return end() % capacity(); }

  // Records that bytes of unknown number may be missing at the present end.
  void MarkBreak();

  // Up to `max_bytes` from `cursor` (at most `end()`) on, with the gap before them if there is one.
  // It stops early at a break and where the storage wraps. A break comes with the byte after it, so
  // that a reader is told once; at the end of the output, only if `is_final`.
  Piece ReadAt(uint64_t cursor, size_t max_bytes, bool is_final = false) const;
  // The same, but it also stops where the output changes between the two streams.
  Piece ReadOneStreamAt(uint64_t cursor, size_t max_bytes) const;

  // LF bytes before `cursor`, which lies within what is kept.
  uint64_t NewlinesBefore(uint64_t cursor) const;

 private:
  const State::End& current_end() const { return state_.ends[state_.current_end % 2]; }
  std::span<const std::atomic<uint64_t>> breaks() const;
  std::string_view Contiguous(uint64_t from, uint64_t to) const;
  void GiveUpFor(size_t bytes);
  void Publish(std::string_view bytes);

  State& state_;
  std::span<char> storage_;
  std::span<char> marks_;
};

}  // namespace ptyd
