#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <map>

#include "base/status.h"
#include "client/lib/call.h"
#include "client/lib/link.h"
#include "ptyd/requests.h"

namespace ptyd::client {

// One writer's pipelined writes to one session, numbered so that none is delivered twice.
class Typist {
 public:
  using Report = std::function<void(absl::StatusOr<Written>)>;

  Typist(Link& link, Report report);

  // `request` is a write of at least one byte, but for its writer and offset.
  absl::Status Type(wire::Request request);
  size_t queued_bytes() const { return queued_bytes_; }

  // Withdraws what is left, without reports.
  void Abandon();

 private:
  void StartWaiting();
  void OnAnswer(uint64_t offset, const absl::StatusOr<wire::Reply>& reply);

  Link& link_;
  const Report report_;
  const uint64_t writer_;
  uint64_t offset_ = 0;
  size_t queued_bytes_ = 0;
  std::list<wire::Request> waiting_;
  // By offset.
  std::map<uint64_t, Call> open_;
};

}  // namespace ptyd::client
