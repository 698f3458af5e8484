#include "client/mcp/channel.h"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <utility>

namespace ptyd::mcp {
namespace {

constexpr size_t kChannelReadBytes = 65'536;
// With this much unwritten, no more requests are taken.
constexpr size_t kMaxUnwrittenBytes = kMaxMessageBytes;

}  // namespace

Channel::Channel(int input, Outlet output, int stop, Pipe wake)
    : input_(input), output_(std::move(output)), stop_(stop), wake_(std::move(wake)) {}

absl::StatusOr<std::optional<Channel::Message>> Channel::Receive() {
  while (true) {
    while (std::optional<Message> line = TakeLine()) {
      if (line->too_long || line->text.find_first_not_of(" \t\r") != std::string::npos) return line;
    }
    if (ended_) return std::nullopt;
    WriteSome();
    PTYD_RETURN_IF_ERROR(Await());
  }
}

// The pipe holds one byte for as long as `sent_` holds any.
void Channel::Send(std::string_view text) {
  const std::scoped_lock lock(sent_mutex_);
  if (sent_.empty()) WriteAll(wake_.write_end.get(), "!").IgnoreError();
  sent_.append(text).append("\n");
}

void Channel::WriteSome() {
  if (const std::scoped_lock lock(sent_mutex_); !sent_.empty()) {
    char byte = 0;
    TEMP_FAILURE_RETRY(read(wake_.read_end.get(), &byte, 1));
    output_.Add(std::exchange(sent_, {}));
  }
  if (!output_.Write().ok()) output_.Clear();
}

void Channel::Flush() {
  for (WriteSome(); !output_.empty(); WriteSome()) {
    std::array<pollfd, 2> fds = {{output_.room(), {stop_, POLLIN, 0}}};
    if (poll(fds.data(), fds.size(), -1) > 0 && fds[0].revents == 0) return;
  }
}

std::optional<Channel::Message> Channel::TakeLine() {
  const size_t end = buffer_.find('\n', scanned_);
  if (end == std::string::npos) {
    if (buffer_.size() > kMaxMessageBytes) {
      discarding_ = true;
      buffer_.clear();
    }
    scanned_ = buffer_.size();
    return std::nullopt;
  }
  const bool too_long = std::exchange(discarding_, false) || end > kMaxMessageBytes;
  Message message = {.text = too_long ? "" : buffer_.substr(0, end), .too_long = too_long};
  buffer_.erase(0, end + 1);
  scanned_ = 0;
  return message;
}

absl::Status Channel::Await() {
  std::array<pollfd, 4> fds = {{{output_.size() < kMaxUnwrittenBytes ? input_ : -1, POLLIN, 0},
                                {stop_, POLLIN, 0},
                                {wake_.read_end.get(), POLLIN, 0},
                                output_.room()}};
  if (poll(fds.data(), fds.size(), -1) < 0) {
    return errno == EINTR ? absl::OkStatus() : ErrnoError(errno, "poll");
  }
  ended_ = fds[1].revents != 0;
  return ended_ || fds[0].revents == 0 ? absl::OkStatus() : Fill();
}

absl::Status Channel::Fill() {
  std::array<char, kChannelReadBytes> bytes;  // NOLINT(*-member-init): filled by read
  const ssize_t count = read(input_, bytes.data(), bytes.size());
  if (count < 0) {
    return errno == EINTR || errno == EAGAIN ? absl::OkStatus() : ErrnoError(errno, "stdin");
  }
  ended_ = count == 0;
  // The last message may lack its newline.
  buffer_.append(ended_ ? "\n" : std::string_view(bytes.data(), static_cast<size_t>(count)));
  return absl::OkStatus();
}

}  // namespace ptyd::mcp
