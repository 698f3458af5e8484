#include "client/lib/connection/round_trip.h"

#include <list>
#include <optional>
#include <utility>

#include "proto/errors.h"
#include "proto/limits.h"

namespace ptyd::client {

absl::StatusOr<wire::Reply> RoundTrip::Make(Link& link, wire::Request request,
                                            wire::Reply::BodyCase expected,
                                            std::chrono::milliseconds timeout,
                                            const Cutoff& cutoff) {
  PTYD_RETURN_IF_ERROR(cutoff.CheckDeadline());
  // Notice first if the connection broke while idle, so that the request is not sent into it.
  link.Pump();
  std::optional<absl::StatusOr<wire::Reply>> answer;
  RoundTrip trip(link, std::move(request), expected,
                 [&](absl::StatusOr<wire::Reply> result) { answer = std::move(result); });
  trip.Start();
  PTYD_RETURN_IF_ERROR(link.AwaitAnswer([&] { return answer.has_value(); }, timeout, cutoff));
  if (!answer) return NoAnswer();
  return *std::move(answer);
}

std::vector<absl::StatusOr<wire::Reply>> RoundTrip::MakeAll(
    Link& link, const std::vector<wire::Request>& requests, wire::Reply::BodyCase expected,
    std::chrono::milliseconds timeout, const Cutoff& cutoff) {
  constexpr size_t kMostOpen = kMaxOpenRequests / 4;
  std::vector<std::optional<absl::StatusOr<wire::Reply>>> answers(requests.size());
  std::list<RoundTrip> trips;
  size_t answered = 0;
  absl::Status waited = cutoff.CheckDeadline();
  link.Pump();
  while (waited.ok() && answered < requests.size()) {
    const size_t before = answered;
    for (size_t i = trips.size(); i < requests.size() && i < answered + kMostOpen; ++i) {
      const auto keep = [&, i](absl::StatusOr<wire::Reply> result) {
        answers[i] = std::move(result);
        ++answered;
      };
      trips.emplace_back(link, requests[i], expected, keep).Start();
    }
    waited = link.AwaitAnswer([&] { return answered > before; }, timeout, cutoff);
    if (answered == before) waited.Update(NoAnswer());
  }
  std::vector<absl::StatusOr<wire::Reply>> results;
  for (auto& answer : answers) results.push_back(answer ? *std::move(answer) : waited);
  return results;
}

RoundTrip::RoundTrip(Link& link, wire::Request request, wire::Reply::BodyCase expected, Done done)
    : link_(link), request_(std::move(request)), expected_(expected), done_(std::move(done)) {}

absl::StatusOr<wire::Request*> RoundTrip::Request() {
  if (++times_sent_ == 1) return &request_;
  if (request_.has_signal()) {
    return MakeError(wire::Error::UNAVAILABLE,
                     "the connection broke, and the signal may or may not have been sent");
  }
  return &request_;
}

void RoundTrip::OnReply(wire::Reply& reply) {
  link_.Close(id_);
  if (reply.body_case() != expected_) return Finish(UnexpectedReply());
  Finish(std::move(reply));
}

void RoundTrip::OnFailed(const absl::Status& cause) {
  const bool removed_by_first_try =
      request_.has_remove() && times_sent_ > 1 && ReasonOf(cause) == wire::Error::SESSION_NOT_FOUND;
  if (removed_by_first_try) return Finish(wire::Reply());
  Finish(cause);
}

void RoundTrip::OnDisconnected(const absl::Status& cause) {
  if (request_.has_write() && times_sent_ > 0) request_.mutable_write()->set_retry(true);
  // If the daemon hung up over a limit, sending the request again could end the next connection.
  if (ReasonOf(cause) != wire::Error::LIMIT_REACHED) return;
  link_.Close(id_);
  Finish(cause);
}

void RoundTrip::Finish(absl::StatusOr<wire::Reply> result) {
  std::exchange(done_, nullptr)(std::move(result));
}

}  // namespace ptyd::client
