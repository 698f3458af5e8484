#pragma once

#include <sys/socket.h>
#include <sys/uio.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

// How the daemon and ptyd-screen talk: messages on a SOCK_SEQPACKET socket, each a header and a
// payload. The daemon trusts nothing that comes back, and reads no payload.
namespace ptyd::screen {

inline constexpr int kSocketFd = 0;
// A pipe that nothing is written to. When its other end closes, the kernel kills ptyd-screen.
inline constexpr int kLifelineFd = 1;

inline constexpr size_t kMaxPayloadBytes = size_t{32} << 10;
// Leaves room in a frame.
inline constexpr size_t kMaxSnapshotBytes = size_t{3} << 20;

struct Header {
  enum Kind : uint32_t {
    // To ptyd-screen. The first is always a kResize.
    kResize,
    // The screen cannot be drawn exactly. The payload is an earlier process's checkpoint, if any.
    kRestore,
    // Output from `cursor` on. A jump in the cursor is a gap.
    kOutput,
    kOutputToAnswer,
    // The payload is a client's query.
    kSnapshotRequest,

    // From ptyd-screen, as each piece of output is taken in: a checkpoint if that has changed, and
    // then the progress, with any answers as its payload.
    kCheckpoint,
    kProgress,
    // A snapshot comes in parts.
    kSnapshotPart,
    kSnapshotEnd,
  };

  Kind kind = kResize;
  uint16_t cols = 0;
  uint16_t rows = 0;
  // From ptyd-screen: where the output that it has taken in ends, and how many bytes before that
  // an unfinished character or sequence starts.
  uint64_t cursor = 0;
  uint64_t unfinished_bytes = 0;
};

struct Message {
  Header header;
  std::string_view payload;
};

// False, with errno set, if it was not sent.
inline bool Send(int socket, const Header& header, std::string_view payload) {
  std::array<iovec, 2> parts = {{{const_cast<Header*>(&header), sizeof header},
                                 {const_cast<char*>(payload.data()), payload.size()}}};
  const msghdr message = {.msg_iov = parts.data(), .msg_iovlen = parts.size()};
  return sendmsg(socket, &message, MSG_NOSIGNAL) >= 0;
}

using PayloadBuffer = std::array<char, kMaxPayloadBytes>;

// Nullopt if the peer is gone or broke the format, and on a non-blocking socket for EAGAIN.
inline std::optional<Message> Receive(int socket, PayloadBuffer& buffer) {
  Header header;
  std::array<iovec, 2> parts = {{{&header, sizeof header}, {buffer.data(), buffer.size()}}};
  msghdr message = {.msg_iov = parts.data(), .msg_iovlen = parts.size()};
  const ssize_t size = recvmsg(socket, &message, 0);
  if (size < static_cast<ssize_t>(sizeof header) || (message.msg_flags & MSG_TRUNC) != 0) {
    return std::nullopt;
  }
  return Message{header, {buffer.data(), size - sizeof header}};
}

}  // namespace ptyd::screen
