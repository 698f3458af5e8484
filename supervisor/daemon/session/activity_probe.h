#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "proto/ptyd.pb.h"
#include "supervisor/daemon/loop/share.h"
#include "supervisor/daemon/session/session.h"

namespace ptyd {

struct SessionActivity {
  std::shared_ptr<Session> session;
  // Unset unless its command is running.
  std::optional<wire::Activity> activity;
};

// Finds out what sessions are doing: which program is in the foreground, and whether it waits for
// input. That takes files in /proc, which a process can keep from answering, so it is done on a
// thread of `payer`'s and never on the loop.
//
// `done` is called on the payer's loop, unless the result has been destroyed by then, and perhaps
// before this returns. It gets those of `sessions` that still exist, in the same order.
[[nodiscard]] std::unique_ptr<Subscription> ProbeSessions(
    Share& payer, const std::vector<Session*>& sessions,
    std::function<void(const std::vector<SessionActivity>&)> done);

}  // namespace ptyd
