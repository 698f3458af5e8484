#pragma once

#include <cstddef>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "base/status.h"

namespace ptyd::mcp {

inline constexpr size_t kMaxMessageBytes = size_t{4} << 20;

// MCP's framing on standard input and output: one message a line. It owns none of its descriptors.
class Channel {
 public:
  struct Message {
    std::string text;
    // It was over the limit, and `text` is empty. The next message is not affected.
    bool too_long = false;
  };

  // Reading ends early once `stop` is readable.
  Channel(int input, int output, int stop) : input_(input), output_(output), stop_(stop) {}

  // Nullopt at the end. Blank lines are skipped. For one thread.
  absl::StatusOr<std::optional<Message>> Receive();

  // For any thread. A host that has gone also closes our input, so a failure needs no handling.
  void Send(std::string text);

 private:
  std::optional<Message> TakeLine();
  absl::Status Fill();

  const int input_;
  const int output_;
  const int stop_;
  std::string buffer_;
  // So much of the buffer is known to hold no newline.
  size_t scanned_ = 0;
  bool discarding_ = false;
  bool ended_ = false;
  std::mutex output_mutex_;
};

}  // namespace ptyd::mcp
