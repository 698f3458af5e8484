#include "client/mcp/channel.h"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <utility>

#include "base/io.h"

namespace ptyd::mcp {
namespace {

constexpr size_t kChannelReadBytes = 65'536;

}  // namespace

absl::StatusOr<std::optional<Channel::Message>> Channel::Receive() {
  while (true) {
    while (std::optional<Message> line = TakeLine()) {
      if (line->too_long || line->text.find_first_not_of(" \t\r") != std::string::npos) return line;
    }
    if (ended_) return std::nullopt;
    PTYD_RETURN_IF_ERROR(Fill());
  }
}

void Channel::Send(std::string text) {
  text += '\n';
  const std::scoped_lock lock(output_mutex_);
  WriteAll(output_, text).IgnoreError();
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

absl::Status Channel::Fill() {
  std::array<pollfd, 2> fds = {{{input_, POLLIN, 0}, {stop_, POLLIN, 0}}};
  if (poll(fds.data(), fds.size(), -1) < 0) {
    return errno == EINTR ? absl::OkStatus() : ErrnoError(errno, "poll");
  }
  ended_ = fds[1].revents != 0;
  if (ended_) return absl::OkStatus();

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
