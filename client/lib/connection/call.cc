#include "client/lib/connection/call.h"

#include <optional>
#include <utility>

#include "proto/errors.h"

namespace ptyd::client {

absl::StatusOr<wire::Reply> Call::Make(Link& link, wire::Request request,
                                       wire::Reply::BodyCase expected, Deadline deadline) {
  // A connection that broke while idle is noticed before anything is in doubt.
  link.Pump();
  std::optional<absl::StatusOr<wire::Reply>> answer;
  Call call(link, std::move(request), expected,
            [&](absl::StatusOr<wire::Reply> result) { answer = std::move(result); });
  call.Start();
  PTYD_RETURN_IF_ERROR(link.AwaitAnswer([&] { return answer.has_value(); }, deadline));
  if (!answer) return NoAnswer();
  return *std::move(answer);
}

Call::Call(Link& link, wire::Request request, wire::Reply::BodyCase expected, Done done)
    : link_(link), request_(std::move(request)), expected_(expected), done_(std::move(done)) {}

absl::StatusOr<wire::Request*> Call::Request() {
  if (++times_sent_ == 1) return &request_;
  if (request_.has_signal()) {
    return MakeError(wire::Error::UNAVAILABLE,
                     "the connection broke, and the signal may or may not have been sent");
  }
  return &request_;
}

void Call::OnReply(wire::Reply& reply) {
  link_.Close(id_);
  if (reply.body_case() != expected_) return Finish(UnexpectedReply());
  Finish(std::move(reply));
}

void Call::OnFailed(const absl::Status& cause) {
  const bool removed_by_first_try =
      request_.has_remove() && times_sent_ > 1 && ReasonOf(cause) == wire::Error::SESSION_NOT_FOUND;
  if (removed_by_first_try) return Finish(wire::Reply());
  Finish(cause);
}

void Call::OnDisconnected(const absl::Status& cause) {
  if (request_.has_write() && times_sent_ > 0) request_.mutable_write()->set_retry(true);
  // Sent again as it is, the request could cost the next connection too.
  if (ReasonOf(cause) != wire::Error::LIMIT_REACHED) return;
  link_.Close(id_);
  Finish(cause);
}

void Call::Finish(absl::StatusOr<wire::Reply> result) {
  std::exchange(done_, nullptr)(std::move(result));
}

}  // namespace ptyd::client
