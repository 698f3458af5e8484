#include "supervisor/server/connection.h"

#include <sys/epoll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <utility>

#include "absl/strings/str_cat.h"
#include "proto/errors.h"
#include "proto/limits.h"

namespace ptyd {
namespace {

constexpr size_t kReceiveBytes = 64 * kKiB;
// With this much unsent, no more requests are taken.
constexpr size_t kMaxUnsentBytes = 256 * kKiB;
constexpr std::chrono::milliseconds kTurn{1};
constexpr std::chrono::milliseconds kUnhurriedDelay{50};
constexpr std::chrono::seconds kFramePatience{10};

wire::Reply ErrorReply(uint64_t id, const absl::Status& cause) {
  wire::Reply reply;
  reply.set_id(id);
  *reply.mutable_error() = ToWire(cause);
  return reply;
}

}  // namespace

void SendRefusal(int socket, const absl::Status& cause) {
  std::string frame;
  AppendFrame(ErrorReply(0, cause), frame).IgnoreError();
  send(socket, frame.data(), frame.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
}

Connection::Connection(Loop& loop, UniqueFd socket, UserBudget& budget, Callbacks callbacks)
    : loop_(loop), socket_(std::move(socket)), budget_(budget), callbacks_(std::move(callbacks)) {}

Connection::~Connection() { budget_.buffered_bytes -= charged_bytes_; }

absl::Status Connection::Start() {
  PTYD_ASSIGN_OR_RETURN(
      watch_, loop_.Watch(socket_.get(), EPOLLIN, [this](uint32_t events) { OnReady(events); }));
  return absl::OkStatus();
}

void Connection::Send(const wire::Reply& reply) {
  if (closed_) return;
  const bool was_flushed = unsent() == 0;
  out_ += std::exchange(unhurried_, {});
  if (const absl::Status framed = AppendFrame(reply, out_); !framed.ok()) {
    AppendFrame(ErrorReply(reply.id(), Annotate(framed, "the reply is too large")), out_)
        .IgnoreError();
  }
  if (was_flushed) Flush();
  Rearm();
}

void Connection::SendUnhurried(const wire::Reply& reply) {
  AppendFrame(reply, unhurried_).IgnoreError();
  if (unhurried_deadline_) return;
  unhurried_deadline_ = loop_.After(kUnhurriedDelay, [this] {
    unhurried_deadline_.reset();
    // The watch sends them, and then lets the streams go on.
    out_ += std::exchange(unhurried_, {});
    Rearm();
  });
}

bool Connection::HasRoom() const { return !closed_ && unsent() == 0; }

void Connection::HoldBack(bool held) {
  held_back_ = held;
  if (!held && in_.buffered() > 0)
    resume_ = loop_.After(Duration::zero(), [this] { DeliverFrames(); });
  Rearm();
}

void Connection::Refuse(const absl::Status& cause) {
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
  in_.Feed({buffer.data(), static_cast<size_t>(count)});
  DeliverFrames();
}

void Connection::DeliverFrames() {
  resume_.reset();
  frame_deadline_.reset();
  const TimePoint start = loop_.Now();
  const Duration backoff = budget_.Backoff(start);
  while (MayDeliver()) {
    if (backoff > Duration::zero() || loop_.Now() - start > kTurn) {
      resume_ = loop_.After(backoff, [this] { DeliverFrames(); });
      break;
    }
    const absl::StatusOr<std::optional<std::string_view>> frame = in_.Next();
    if (!frame.ok()) return Refuse(frame.status());
    if (!frame->has_value()) {
      if (in_.buffered() > 0) AwaitRestOfFrame();
      break;
    }
    callbacks_.on_frame(**frame);
  }
  budget_.Spend(loop_.Now() - start);
  Rearm();
}

void Connection::AwaitRestOfFrame() {
  frame_deadline_ = loop_.After(kFramePatience, [this] {
    if (!MayDeliver()) return;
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
  if (out_.capacity() > kMaxUnsentBytes && out_.empty()) out_.shrink_to_fit();
}

void Connection::Close() {
  if (std::exchange(closed_, true)) return;
  watch_.reset();
  // At once, or the user's other connections would be refused for these bytes too.
  budget_.buffered_bytes -= std::exchange(charged_bytes_, 0);
  closing_ = loop_.After(Duration::zero(), [on_closed = callbacks_.on_closed] { on_closed(); });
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
  const size_t bytes = in_.buffered() + out_.size();
  const bool grew = bytes > charged_bytes_ && bytes > kReceiveBytes;
  budget_.buffered_bytes += bytes - std::exchange(charged_bytes_, bytes);
  if (!grew || budget_.buffered_bytes <= UserBudget::kMaxBufferedBytes) return;
  Refuse(MakeError(wire::Error::LIMIT_REACHED,
                   absl::StrCat("this user's connections are at the limit of ",
                                UserBudget::kMaxBufferedBytes, " buffered bytes")));
}

}  // namespace ptyd
