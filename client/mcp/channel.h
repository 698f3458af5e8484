#pragma once

#include <cstddef>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "base/io.h"
#include "base/status.h"
#include "client/outlet/outlet.h"

namespace ptyd::mcp {

inline constexpr size_t kMaxMessageBytes = size_t{4} << 20;

// MCP's framing on standard input and output: one message a line. Sending never blocks, so a host
// that does not read can hold up neither the connection to the daemon nor our end. The thread that
// made the channel does the writing, while it is in Receive or Flush.
class Channel {
 public:
  struct Message {
    std::string text;
    // It was over the limit, and `text` is empty. The next message is not affected.
    bool too_long = false;
  };

  // Waiting ends early once `stop` is readable. `wake` is any new pipe.
  Channel(int input, Outlet output, int stop, Pipe wake);

  // Nullopt at the end. Blank lines are skipped.
  absl::StatusOr<std::optional<Message>> Receive();

  // For any thread. A host that has gone also closes our input, so a failure needs no handling.
  void Send(std::string_view text);
  // Writes what the host takes now.
  void WriteSome();
  // Until all is written, or we are told to stop while the host takes nothing.
  void Flush();

 private:
  std::optional<Message> TakeLine();
  absl::Status Await();
  absl::Status Fill();

  const int input_;
  Outlet output_;
  const int stop_;
  // Readable after a Send.
  const Pipe wake_;
  std::string buffer_;
  // So much of the buffer is known to hold no newline.
  size_t scanned_ = 0;
  bool discarding_ = false;
  bool ended_ = false;
  std::mutex sent_mutex_;
  // On its way from any thread to `output_`.
  std::string sent_;
};

}  // namespace ptyd::mcp
