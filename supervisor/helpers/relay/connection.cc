#include "supervisor/helpers/relay/connection.h"

#include <sys/socket.h>

#include <array>
#include <cerrno>

namespace ptyd::relay {
namespace {

void CloseWithReset(UniqueFd socket) {
  const linger at_once{.l_onoff = 1, .l_linger = 0};
  if (socket) setsockopt(socket.get(), SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
}

}  // namespace

Connection::Connection(UniqueFd inside, UniqueFd outside, PipePool& pipes,
                       std::optional<NameCheck> check)
    : inside_(std::move(inside)), outside_(std::move(outside)), state_(State::kCarrying) {
  outward_.emplace(inside_.get(), outside_.get(), pipes, std::move(check));
  inward_.emplace(outside_.get(), inside_.get(), pipes, std::nullopt);
}

Connection::Connection(UniqueFd inside) : inside_(std::move(inside)), state_(State::kHeld) {}

Connection::~Connection() {
  if (ended_cleanly_) return;
  CloseWithReset(std::move(inside_));
  CloseWithReset(std::move(outside_));
}

void Connection::Refuse(std::string why) {
  CloseWithReset(std::move(outside_));
  why_ = std::move(why);
  state_ = State::kRefusing;
}

void Connection::NoteError(bool inside) {
  if (state_ != State::kCarrying) return;
  (inside ? inward_ : outward_)->open = false;
  failed_ = true;
}

Connection::Step Connection::Advance() {
  if (state_ == State::kCarrying) return Carry();
  if (state_ == State::kRefusing) return Reply();
  return state_ == State::kDraining ? Drain() : Step::kWaiting;
}

// What a failed side had already sent is still delivered: it is often the reason.
Connection::Step Connection::Carry() {
  using enum Flow::Progress;
  bool more = false;
  for (Direction* direction : {&*outward_, &*inward_}) {
    if (!direction->open) continue;
    const Flow::Progress progress = direction->flow.Pump();
    if (progress == kSourceFailed) return Step::kOver;
    if (progress == kRefused) {
      state_ = State::kHeld;
      return Step::kWrongName;
    }
    failed_ |= progress == kDestinationFailed;
    more |= progress == kMore;
    direction->open = progress == kMore || progress == kBlocked;
  }
  if (outward_->open || inward_->open) return more ? Step::kMore : Step::kWaiting;
  ended_cleanly_ = !failed_;
  return Step::kOver;
}

Connection::Step Connection::Reply() {
  // It would land in the middle of what the host has sent.
  if (received() > 0) return Step::kOver;
  std::string opening = outward_ ? outward_->flow.opening() : "";
  if (opening.empty()) {
    opening.resize(kOpeningBytes);
    const ssize_t size = recv(inside_.get(), opening.data(), opening.size(), 0);
    if (size <= 0) return size < 0 && errno == EAGAIN ? Step::kWaiting : Step::kOver;
    opening.resize(static_cast<size_t>(size));
  }
  const std::string reply = RefusalFor(opening, why_);
  if (reply.empty() || send(inside_.get(), reply.data(), reply.size(), 0) < 0) return Step::kOver;
  shutdown(inside_.get(), SHUT_WR);
  ended_cleanly_ = true;
  state_ = State::kDraining;
  return Step::kMore;
}

Connection::Step Connection::Drain() {
  std::array<char, 16 * 1024> ignored;
  const ssize_t size = recv(inside_.get(), ignored.data(), ignored.size(), MSG_TRUNC);
  if (size > 0) return Step::kMore;
  return size < 0 && errno == EAGAIN ? Step::kWaiting : Step::kOver;
}

}  // namespace ptyd::relay
