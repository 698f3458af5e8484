#pragma once

#include <sys/types.h>

#include <map>
#include <memory>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "proto/errors.h"

namespace ptyd {

// Bounds each user's share of a queue that all share. Such work goes on when its request is
// cancelled or its connection closes, so it cannot be counted with those.
class WorkSlots {
 public:
  // Held by the work's callback.
  using Slot = std::shared_ptr<const uid_t>;

  WorkSlots(long per_user, const char* what) : per_user_(per_user), what_(what) {}

  absl::StatusOr<Slot> Take(uid_t uid) {
    const Slot& shared = slots_.try_emplace(uid, std::make_shared<const uid_t>(uid)).first->second;
    if (shared.use_count() <= per_user_) return shared;
    return MakeError(wire::Error::LIMIT_REACHED,
                     absl::StrCat("this user is at the limit of ", per_user_, " waiting ", what_));
  }

 private:
  long per_user_;
  const char* what_;
  std::map<uid_t, Slot> slots_;
};

}  // namespace ptyd
