#include "client/web/relay.h"

#include <algorithm>
#include <optional>

#include "client/web/failure.h"

namespace ptyd::web {

absl::Status Relay::Run() {
  while (socket_.open() && !ended_) {
    const Deadline due = OnTurn();
    PTYD_ASSIGN_OR_RETURN(const bool moved_input, MoveInput());
    PTYD_ASSIGN_OR_RETURN(const bool moved_output, MoveOutput());
    if (!moved_input && !moved_output && socket_.open()) {
      socket_.Wait(viewer_.fd(), std::min(due, input_deadline_));
    }
  }
  // A peer may send a line and leave at once.
  viewer_.FinishTyping(After(kCloseTimeout));
  return absl::OkStatus();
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
  if (!viewer_.HasRoomToType(input_.size())) {
    if (std::chrono::steady_clock::now() < input_deadline_) return false;
    return absl::DeadlineExceededError("Input was dropped: the command does not read it");
  }
  PTYD_RETURN_IF_ERROR(viewer_.Type(input_));
  input_.clear();
  input_deadline_ = kNoDeadline;
  return true;
}

absl::StatusOr<bool> Relay::MoveOutput() {
  PTYD_ASSIGN_OR_RETURN(const std::optional<AnyEvent> event, viewer_.Next(kNoWait));
  if (!event) return false;
  if (const auto* lost = event->As<event::InputLost>()) return lost->cause;
  ended_ = event->Is<event::Ended>();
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
