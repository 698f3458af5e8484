#include "supervisor/ipc/channel.h"

#include <sys/socket.h>
#include <sys/uio.h>

#include <algorithm>
#include <cstring>

namespace ptyd::ipc {
namespace {

constexpr size_t kSenderSpace = CMSG_SPACE(sizeof(ucred));

struct alignas(cmsghdr) ControlBuffer {
  std::array<char, kSenderSpace + CMSG_SPACE(kMaxFdsPerMessage * sizeof(int))> bytes{};
};

void AttachFds(std::span<const int> fds, ControlBuffer& control, msghdr& message) {
  const cmsghdr header{CMSG_LEN(fds.size_bytes()), SOL_SOCKET, SCM_RIGHTS};
  std::memcpy(control.bytes.data(), &header, sizeof(header));
  std::memcpy(control.bytes.data() + CMSG_LEN(0), fds.data(), fds.size_bytes());
  message.msg_control = control.bytes.data();
  message.msg_controllen = CMSG_SPACE(fds.size_bytes());
}

// The kernel installs as many descriptors as there is room for, so there must be no padding.
size_t RoomForFds(size_t count) {
  return count == 0 ? 0 : CMSG_LEN(std::min(count, kMaxFdsPerMessage) * sizeof(int));
}

void TakeFds(cmsghdr& header, std::span<UniqueFd> fds) {
  const size_t count = (header.cmsg_len - CMSG_LEN(0)) / sizeof(int);
  for (size_t i = 0; i < count; ++i) {
    int number = -1;
    std::memcpy(&number, CMSG_DATA(&header) + i * sizeof(int), sizeof(int));
    UniqueFd fd(number);
    if (i < fds.size()) fds[i] = std::move(fd);
  }
}

// Gives the sender, or 0.
pid_t TakeAttachments(msghdr& message, std::span<UniqueFd> fds) {
  ucred sender{};
  for (cmsghdr* part = CMSG_FIRSTHDR(&message); part; part = CMSG_NXTHDR(&message, part)) {
    if (part->cmsg_type == SCM_RIGHTS) TakeFds(*part, fds);
    if (part->cmsg_type == SCM_CREDENTIALS && part->cmsg_len == CMSG_LEN(sizeof(sender))) {
      std::memcpy(&sender, CMSG_DATA(part), sizeof(sender));
    }
  }
  return sender.pid;
}

}  // namespace

PacketSocket::PacketSocket(UniqueFd socket, Blocking blocking)
    : socket_(std::move(socket)), flags_(blocking == Blocking::kNo ? MSG_DONTWAIT : 0) {}

bool PacketSocket::IdentifySenders() {
  const int on = 1;
  identifies_senders_ = setsockopt(fd(), SOL_SOCKET, SO_PASSCRED, &on, sizeof(on)) == 0;
  return identifies_senders_;
}

bool PacketSocket::SendPacket(std::string_view head, std::string_view tail,
                              std::span<const int> fds) const {
  if (fds.size() > kMaxFdsPerMessage) {
    errno = EMSGSIZE;
    return false;
  }
  std::array<iovec, 2> parts = {{{const_cast<char*>(head.data()), head.size()},
                                 {const_cast<char*>(tail.data()), tail.size()}}};
  msghdr message{.msg_iov = parts.data(), .msg_iovlen = parts.size()};
  ControlBuffer control;
  if (!fds.empty()) AttachFds(fds, control, message);
  return TEMP_FAILURE_RETRY(sendmsg(fd(), &message, flags_ | MSG_NOSIGNAL)) >= 0;
}

Received<std::string_view> PacketSocket::ReceivePacket(std::span<char> buffer,
                                                       std::span<UniqueFd> fds) const {
  iovec content{buffer.data(), buffer.size()};
  ControlBuffer control;
  msghdr message{
      .msg_iov = &content,
      .msg_iovlen = 1,
      .msg_control = control.bytes.data(),
      .msg_controllen = (identifies_senders_ ? kSenderSpace : 0) + RoomForFds(fds.size())};
  ssize_t size = 0;
  // A peer that ended with messages unread causes one ECONNRESET, ahead of what it had sent.
  do {
    size = recvmsg(fd(), &message, flags_ | MSG_CMSG_CLOEXEC);
  } while (size < 0 && (errno == EINTR || errno == ECONNRESET));
  if (size < 0) return {.status = errno == EAGAIN ? Arrival::kNothingYet : Arrival::kClosed};

  const pid_t sender = TakeAttachments(message, fds);
  if (size == 0) return {.status = Arrival::kClosed};
  if ((message.msg_flags & MSG_TRUNC) != 0) return {.status = Arrival::kMalformed};
  return {Arrival::kMessage, {buffer.data(), static_cast<size_t>(size)}, sender};
}

}  // namespace ptyd::ipc
