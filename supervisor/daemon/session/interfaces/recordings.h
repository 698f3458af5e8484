#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "base/status.h"
#include "proto/ptyd.pb.h"
#include "supervisor/daemon/session/registry.h"

namespace ptyd {

// The transcripts on disk, which outlive their sessions.
class Recordings {
 public:
  virtual ~Recordings() = default;

  // `key` is an id, or else whatever the client gave for a session that is no longer kept. What
  // lies outside `scope` does not exist. `done` is called exactly once, on the loop's thread.
  virtual void Export(const Scope& scope, const std::string& key, uint64_t offset,
                      std::function<void(absl::StatusOr<wire::Recording>)> done) = 0;
};

}  // namespace ptyd
