#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <tuple>
#include <variant>

#include "supervisor/ipc/channel.h"

// What the daemon and a session's ptyd-screen say to each other.
//
//   Resize, Restore    are not answered. The first order is always a Resize.
//   Output             is answered by a Checkpoint, if that has changed, and then a Progress.
//   SnapshotRequest    is answered by one SnapshotPart or more.
//
// A program's output may have subverted ptyd-screen, so the daemon checks every position and size
// that it reports. Checkpoints, answers and snapshots it only stores or passes on.
namespace ptyd::screen {

inline constexpr int kSocketFd = 0;
// A pipe that nothing is written to. When its other end closes, the kernel kills ptyd-screen.
inline constexpr int kLifelineFd = 1;

// For the bytes that end a message.
inline constexpr size_t kMaxPayloadBytes = size_t{32} << 10;
// It must fit in one frame of the client protocol.
inline constexpr size_t kMaxSnapshotBytes = size_t{3} << 20;

using MessageBuffer = std::array<char, ipc::kMaxHeadBytes + kMaxPayloadBytes>;

struct Resize {
  uint16_t cols = 0;
  uint16_t rows = 0;

  static auto Fields(auto& m) { return std::tie(m.cols, m.rows); }
};

// The output that follows is not enough to draw the screen exactly.
struct Restore {
  // The last one from an earlier process, or empty.
  std::string_view checkpoint;

  static auto Fields(auto& m) { return std::tie(m.checkpoint); }
};

struct Output {
  // Where `bytes` start. If the last Output ended elsewhere, some output was missed.
  uint64_t cursor = 0;
  // Whether ptyd-screen is to answer the terminal queries that end in these bytes.
  bool answer = false;
  std::string_view bytes;

  static auto Fields(auto& m) { return std::tie(m.cursor, m.answer, m.bytes); }
};

struct SnapshotRequest {
  // A client's, which the daemon does not read.
  std::string_view query;

  static auto Fields(auto& m) { return std::tie(m.query); }
};

using Order = std::variant<Resize, Restore, Output, SnapshotRequest>;

// How far ptyd-screen has got in the output.
struct Position {
  uint64_t cursor = 0;
  // So many of the bytes before `cursor` are the start of a character or sequence.
  uint64_t unfinished_bytes = 0;

  static auto Fields(auto& m) { return std::tie(m.cursor, m.unfinished_bytes); }
};

// The terminal's modes, from which a later process can go on when the output that set them is gone.
struct Checkpoint {
  Position at;
  std::string_view bytes;

  static auto Fields(auto& m) { return std::tie(m.at, m.bytes); }
};

struct Progress {
  Position at;
  // To be typed at the program.
  std::string_view answers;

  static auto Fields(auto& m) { return std::tie(m.at, m.answers); }
};

struct SnapshotPart {
  Position at;
  bool last = false;
  std::string_view bytes;

  static auto Fields(auto& m) { return std::tie(m.at, m.last, m.bytes); }
};

using Report = std::variant<Checkpoint, Progress, SnapshotPart>;

}  // namespace ptyd::screen
