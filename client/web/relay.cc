#include "client/web/relay.h"

#include <algorithm>
#include <variant>

#include "client/web/failure.h"
#include "proto/limits.h"
#include "ptyd/errors.h"

namespace ptyd::web {
namespace {

// Each costs memory, however few bytes it has.
constexpr size_t kMaxOpenWrites = 1024;

// Input that comes as the session ends is lost on any terminal.
absl::Status UnlessEnded(const absl::Status& typed) {
  return GetErrorReason(typed) == ErrorReason::kSessionEnded ? absl::OkStatus() : typed;
}

}  // namespace

absl::Status Relay::Run() {
  while (socket_.open() && !ended_) {
    const Deadline due = OnTurn();
    PTYD_ASSIGN_OR_RETURN(const bool moved_input, MoveInput());
    PTYD_ASSIGN_OR_RETURN(const bool moved_output, MoveOutput());
    if (!moved_input && !moved_output && socket_.open()) {
      socket_.Wait(stream_.fd(), std::min(due, input_deadline_));
    }
  }
  FinishInput();
  return absl::OkStatus();
}

// A peer may send a line and leave at once, and ending the stream would withdraw it.
void Relay::FinishInput() {
  const Deadline deadline = After(kCloseTimeout);
  while (stream_.queued_input() > 0 && std::chrono::steady_clock::now() < deadline) {
    if (!stream_.Next(deadline).ok()) return;
  }
}

void Relay::Type(std::string_view input) {
  input_ = input;
  if (!input.empty()) input_deadline_ = After(kInputTimeout);
}

absl::StatusOr<bool> Relay::MoveInput() {
  if (input_.empty()) {
    const std::optional<Message> message = socket_.Receive();
    if (message) PTYD_RETURN_IF_ERROR(OnMessage(*message));
    return message.has_value();
  }
  if (open_writes_ == kMaxOpenWrites || stream_.queued_input() + input_.size() > kMaxWriteBytes) {
    if (std::chrono::steady_clock::now() < input_deadline_) return false;
    return absl::DeadlineExceededError("Input was dropped: the command does not read it");
  }
  PTYD_RETURN_IF_ERROR(UnlessEnded(stream_.Type(input_)));
  ++open_writes_;
  input_.clear();
  input_deadline_ = kNoDeadline;
  return true;
}

absl::StatusOr<bool> Relay::MoveOutput() {
  PTYD_ASSIGN_OR_RETURN(const std::optional<Event> event, stream_.Next(kNoWait));
  if (!event) return false;
  if (const auto* answerer = std::get_if<event::Answerer>(&*event)) {
    filter_.set_answering(answerer->enabled);
  } else if (const auto* typed = std::get_if<event::Typed>(&*event)) {
    --open_writes_;
    PTYD_RETURN_IF_ERROR(UnlessEnded(typed->written.status()));
  } else if (std::holds_alternative<event::Disconnected>(*event)) {
    filter_.set_answering(false);
  }
  ended_ = std::holds_alternative<event::Ended>(*event);
  PTYD_RETURN_IF_ERROR(OnEvent(*event));
  return true;
}

void CloseAfter(WebSocket& socket, const absl::Status& outcome) {
  const Failure failure = ExplainFailure(outcome);
  if (outcome.ok()) {
    socket.Close(CloseCode::kNormal, "");
  } else if (failure.no_such_session) {
    socket.Close(CloseCode::kSessionGone, "session not found");
  } else {
    const bool peers_fault = failure.status == kBadRequest || failure.status == kForbidden;
    socket.Close(peers_fault ? CloseCode::kBadMessage : CloseCode::kServerError, failure.message);
  }
}

}  // namespace ptyd::web
