#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <vector>

#include "base/status.h"
#include "client/lib/connection/link.h"
#include "proto/ptyd.pb.h"

namespace ptyd::client {

// A request with one answer. It knows which requests are safe to send again after a reconnect.
class RoundTrip final : public Exchange {
 public:
  using Done = std::function<void(absl::StatusOr<wire::Reply>)>;

  // Blocks until the answer.
  static absl::StatusOr<wire::Reply> Make(Link& link, wire::Request request,
                                          wire::Reply::BodyCase expected,
                                          std::chrono::milliseconds timeout, const Cutoff& cutoff);
  // The same for many, of which several are open at a time. `timeout` is for each next answer.
  static std::vector<absl::StatusOr<wire::Reply>> MakeAll(
      Link& link, const std::vector<wire::Request>& requests, wire::Reply::BodyCase expected,
      std::chrono::milliseconds timeout, const Cutoff& cutoff);

  // `done` is called at most once after Start, and may destroy this RoundTrip.
  RoundTrip(Link& link, wire::Request request, wire::Reply::BodyCase expected, Done done);
  RoundTrip(const RoundTrip&) = delete;
  RoundTrip& operator=(const RoundTrip&) = delete;
  ~RoundTrip() override { link_.Abandon(id_); }

  void Start() { link_.Open(*this, id_); }
  void StartAfterPause() { link_.OpenAfterPause(*this, id_); }
  const wire::Request& request() const { return request_; }

 private:
  absl::StatusOr<wire::Request*> Request() override;
  void OnReply(wire::Reply& reply) override;
  void OnFailed(const absl::Status& cause) override;
  void OnDisconnected(const absl::Status& cause) override;
  void Finish(absl::StatusOr<wire::Reply> result);

  Link& link_;
  wire::Request request_;
  const wire::Reply::BodyCase expected_;
  Done done_;
  uint64_t id_ = 0;
  int times_sent_ = 0;
};

}  // namespace ptyd::client
