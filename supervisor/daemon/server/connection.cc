#include "supervisor/daemon/server/connection.h"

#include <endian.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

#include "absl/strings/str_cat.h"
#include "proto/errors.h"
#include "proto/limits.h"
#include "supervisor/daemon/storage/encoded_fields.h"

namespace ptyd {
namespace {

constexpr size_t kReceiveBytes = 64 * kKiB;
// A connection with no more than this waiting is never closed for the memory that its user's other
// connections hold. It is room for a frame that is parsed on the loop, and one more read.
constexpr size_t kOrdinaryBufferBytes = 160 * kKiB;
// With this much unsent, no more requests are taken.
constexpr size_t kMaxUnsentBytes = 256 * kKiB;
constexpr std::chrono::milliseconds kUnhurriedDelay{50};
constexpr std::chrono::seconds kFramePatience{10};

wire::Reply ErrorReply(uint64_t id, const absl::Status& cause) {
  wire::Reply reply;
  reply.set_id(id);
  *reply.mutable_error() = ToWire(cause);
  return reply;
}

absl::Status AppendEncodedReply(uint64_t id, int field, std::string_view body,
                                std::string_view more, std::string& out) {
  wire::Reply without_body;
  without_body.set_id(id);
  std::string head = without_body.SerializeAsString();
  AppendFieldHead(field, body.size() + more.size(), head);
  const size_t size = head.size() + body.size() + more.size();
  if (size > kMaxFrameBytes) {
    return MakeError(wire::Error::LIMIT_REACHED,
                     absl::StrCat("it exceeds the limit of ", kMaxFrameBytes, " bytes"));
  }
  const uint32_t header = htobe32(static_cast<uint32_t>(size));
  out.append(reinterpret_cast<const char*>(&header), kFrameHeaderBytes);
  out.append(head).append(body).append(more);
  return absl::OkStatus();
}

}  // namespace

void SendRefusal(int socket, const absl::Status& cause) {
  std::string frame;
  AppendFrame(ErrorReply(0, cause), frame).IgnoreError();
  send(socket, frame.data(), frame.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
}

Connection::Connection(Share& share, UniqueFd socket, Callbacks callbacks)
    : share_(share),
      socket_(std::move(socket)),
      callbacks_(std::move(callbacks)),
      buffers_(share.memory) {}

absl::Status Connection::Start() {
  PTYD_ASSIGN_OR_RETURN(
      watch_, share_.Watch(socket_.get(), EPOLLIN, [this](uint32_t events) { OnReady(events); }));
  return absl::OkStatus();
}

// `append` adds one frame to its argument, or fails and adds nothing.
template <typename Append>
void Connection::SendFrame(uint64_t id, Append append) {
  if (closed_) return;
  const bool was_flushed = unsent() == 0;
  out_ += std::exchange(unhurried_, {});
  if (const absl::Status framed = append(out_); !framed.ok()) {
    AppendFrame(ErrorReply(id, Annotate(framed, "the reply is too large")), out_).IgnoreError();
  }
  if (was_flushed) Flush();
  Rearm();
}

void Connection::Send(const wire::Reply& reply) {
  SendFrame(reply.id(), [&](std::string& out) { return AppendFrame(reply, out); });
}

void Connection::SendEncoded(uint64_t id, int field, std::string_view body, std::string_view more) {
  SendFrame(id, [&](std::string& out) { return AppendEncodedReply(id, field, body, more, out); });
}

void Connection::SendUnhurried(const wire::Reply& reply) {
  AppendFrame(reply, unhurried_).IgnoreError();
  if (unhurried_deadline_) return;
  unhurried_deadline_ = share_.After(kUnhurriedDelay, [this] {
    unhurried_deadline_.reset();
    // The watch sends them, and then lets the streams go on.
    out_ += std::exchange(unhurried_, {});
    Rearm();
  });
}

bool Connection::HasRoom() const { return !closed_ && unsent() == 0; }

void Connection::HoldBack(bool held) {
  held_back_ = held;
  if (!held && undelivered() > 0)
    resume_ = share_.After(Duration::zero(), [this] { DeliverFrames(); });
  Rearm();
}

void Connection::Refuse(const absl::Status& cause) {
  if (closed_) return;
  refused_ = true;
  if (HasRoom()) SendRefusal(socket_.get(), cause);
  Close();
}

void Connection::OnReady(uint32_t events) {
  if ((events & EPOLLOUT) != 0) {
    Flush();
    // Requests first: a stream could fill the socket again, and a Ctrl-C must get through a flood.
    if (!resume_) DeliverFrames();
    if (HasRoom()) callbacks_.on_drained();
  }
  if (MayDeliver() && !resume_ && (events & (EPOLLIN | EPOLLHUP)) != 0) {
    Receive();
  } else if ((events & (EPOLLHUP | EPOLLERR)) != 0) {
    Close();
  }
  Rearm();
}

void Connection::Receive() {
  std::array<char, kReceiveBytes> buffer;
  const ssize_t count = recv(socket_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
  if (count < 0 && errno == EAGAIN) return;
  if (count <= 0) return Close();
  if (!in_) {
    in_ = std::make_shared<FrameDecoder>();
    in_peak_ = 0;
  }
  in_->Feed({buffer.data(), static_cast<size_t>(count)});
  in_peak_ = std::max(in_peak_, in_->buffered());
  DeliverFrames();
}

void Connection::DeliverFrames() {
  resume_.reset();
  frame_deadline_.reset();
  for (bool first = true; in_ && MayDeliver(); first = false) {
    if (!first && undelivered() > 0 && share_.TurnIsOver()) {
      resume_ = share_.After(Duration::zero(), [this] { DeliverFrames(); });
      break;
    }
    const absl::StatusOr<std::optional<std::string_view>> frame = in_->Next();
    if (!frame.ok()) return Refuse(frame.status());
    if (!frame->has_value()) {
      AwaitRestOfFrame();
      break;
    }
    callbacks_.on_frame(**frame, in_);
    if (undelivered() == 0) in_.reset();
  }
  Rearm();
}

void Connection::AwaitRestOfFrame() {
  frame_deadline_ = share_.After(kFramePatience, [this] {
    if (patient_ || !MayDeliver()) return;
    Refuse(MakeError(wire::Error::TIMED_OUT,
                     absl::StrCat("the rest of a frame did not come within the limit of ",
                                  kFramePatience.count(), " s")));
  });
}

bool Connection::MayDeliver() const {
  return !closed_ && !held_back_ && unsent() < kMaxUnsentBytes;
}

void Connection::Flush() {
  if (closed_ || unsent() == 0) return;
  const ssize_t count =
      send(socket_.get(), out_.data() + sent_, unsent(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (count < 0 && errno != EAGAIN) return Close();
  if (count > 0) sent_ += static_cast<size_t>(count);
  if (sent_ < unsent()) return;
  out_.erase(0, std::exchange(sent_, 0));
  if (out_.empty()) out_.shrink_to_fit();
}

void Connection::Close() {
  if (std::exchange(closed_, true)) return;
  watch_.reset();
  // At once, or the user's other connections would be refused for these bytes too.
  buffers_.Resize(0);
  std::string().swap(out_);
  sent_ = 0;
  in_.reset();
  closing_ = share_.After(Duration::zero(), [on_closed = callbacks_.on_closed] { on_closed(); });
}

void Connection::Rearm() {
  Charge();
  if (closed_) return;
  uint32_t events = 0;
  if (!resume_) events |= MayDeliver() ? EPOLLIN : EPOLLHUP;
  if (unsent() > 0) events |= EPOLLOUT;
  watch_->SetEvents(events);
}

void Connection::Charge() {
  if (closed_) return;
  const size_t bytes = (in_ ? in_peak_ : 0) + out_.size();
  const bool grew = bytes > buffers_.amount() && undelivered() + unsent() > kOrdinaryBufferBytes;
  buffers_.Resize(bytes);
  if (!grew || share_.memory.CheckRoom(0).ok()) return;
  Refuse(MakeError(wire::Error::LIMIT_REACHED,
                   absl::StrCat("this user's connections are at the limit of ",
                                Share::kMaxMemoryBytes, " buffered bytes")));
}

}  // namespace ptyd
