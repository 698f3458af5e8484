#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "base/status.h"
#include "proto/ptyd.pb.h"
#include "supervisor/daemon/session/session.h"

namespace ptyd {

// A stream to a person's terminal, which can answer a program's queries.
class ViewerStream {
 public:
  virtual ~ViewerStream() = default;

  // The output before this has been sent to it.
  virtual uint64_t cursor() const = 0;
  // Tells it so, as Event.answerer, when its stream reaches `from`, or now if it is past that.
  // Replaces an earlier call that has not taken effect. Nothing is sent from inside the call.
  virtual void SetAnswerer(bool answerer, uint64_t from) = 0;
};

// The sessions' screen models, and the choice of who answers each session's queries.
class Screens {
 public:
  virtual ~Screens() = default;

  // `done` is called exactly once, perhaps before this returns. `asker` pays for the drawing.
  virtual void Snapshot(Session& session, Share& asker, const std::string& query,
                        std::function<void(absl::StatusOr<wire::Snapshot>)> done) = 0;

  // Tells for which sizes the output in `chunk`, which is `session`'s, was written.
  virtual void AddSizes(const Session& session, wire::Chunk& chunk) const = 0;

  // `viewer` is a candidate while the result lives, which can be until just after the session's
  // OnRemoved has begun. Read-only viewers are never added.
  [[nodiscard]] virtual std::unique_ptr<Subscription> AddViewer(Session& session,
                                                                ViewerStream& viewer) = 0;
};

}  // namespace ptyd
