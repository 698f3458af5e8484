#pragma once

#include <sys/types.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "base/unique_fd.h"
#include "supervisor/ipc/encoding.h"

// How the daemon and a helper exchange messages and descriptors.
//
// Each holds one end of a SOCK_SEQPACKET socket pair, so a message arrives whole or not at all, and
// the end of either process is seen by the other. The messages of each direction are a
// std::variant of structs, as encoding.h describes:
//
//   Channel<screen::Order, screen::Report> channel(std::move(socket), Blocking::kNo);
//   channel.Send(screen::Resize{.cols = 80, .rows = 24});
//
//   screen::MessageBuffer buffer;
//   const auto received = channel.Receive(buffer);
//   if (received.status == Arrival::kMessage) std::visit(handler, received.message);
//
// The daemon trusts no helper, so the receiver sets the bounds. A message that is larger than its
// buffer is malformed, and the kernel drops descriptors for which it gave no place. Sending needs
// no heap, and bytes that end a message are copied only by the kernel.
namespace ptyd::ipc {

inline constexpr size_t kMaxFdsPerMessage = 8;
// The most that a message may take, apart from the bytes that end it. More than that travels in a
// sealed file, as the launch record does.
inline constexpr size_t kMaxHeadBytes = 1024;

enum class Blocking : uint8_t { kNo, kYes };

enum class Arrival : uint8_t {
  kMessage,
  // Only with Blocking::kNo.
  kNothingYet,
  // The peer is gone, and all that it sent has been received.
  kClosed,
  // One message was too large or could not be decoded. The next can still be received.
  kMalformed,
};

template <typename Message>
struct Received {
  Arrival status = Arrival::kClosed;
  // Its string_views point into the receiver's buffer.
  Message message{};
  // As the kernel states it, after IdentifySenders. Otherwise 0.
  pid_t sender = 0;
};

// The part of a Channel that moves bytes. Used directly only to talk to a daemon of release 0.1.
class PacketSocket {
 public:
  PacketSocket(UniqueFd socket, Blocking blocking);

  int fd() const { return socket_.get(); }

  // Has the kernel name the sender of each message that is sent from now on. False sets errno.
  bool IdentifySenders();

  bool SendPacket(std::string_view head, std::string_view tail = {},
                  std::span<const int> fds = {}) const;
  Received<std::string_view> ReceivePacket(std::span<char> buffer,
                                           std::span<UniqueFd> fds = {}) const;

 private:
  UniqueFd socket_;
  int flags_;
  bool identifies_senders_ = false;
};

template <typename Message>
Received<Message> DecodePacket(const Received<std::string_view>& packet) {
  if (packet.status != Arrival::kMessage) return {.status = packet.status};
  std::optional<Message> message = Decode<Message>(packet.message);
  if (!message) return {.status = Arrival::kMalformed};
  return {Arrival::kMessage, *std::move(message), packet.sender};
}

template <typename Outgoing, typename Incoming>
class Channel : public PacketSocket {
 public:
  using PacketSocket::PacketSocket;

  // The peer gets copies of `fds`. False sets errno: EAGAIN if there is no room now, EPIPE if the
  // peer is gone. There is never a SIGPIPE.
  bool Send(const Outgoing& message, std::span<const int> fds = {}) const {
    std::array<char, kMaxHeadBytes> head;
    Encoder encoder(head);
    encoder.Put(message);
    if (encoder.head_size() > head.size()) {
      errno = EMSGSIZE;
      return false;
    }
    return SendPacket({head.data(), encoder.head_size()}, encoder.tail(), fds);
  }

  // The descriptors that came with the message fill `fds` from the front, close-on-exec.
  Received<Incoming> Receive(std::span<char> buffer, std::span<UniqueFd> fds = {}) const {
    return DecodePacket<Incoming>(ReceivePacket(buffer, fds));
  }
};

}  // namespace ptyd::ipc
