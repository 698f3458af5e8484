#pragma once

#include <cstdint>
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
  // Unset unless it is live, and was asked for.
  std::optional<wire::Usage> usage;
};

enum class ProbeKind : uint8_t {
  kActivity,
  kActivityAndUsage,
  // The same, but a session keeps its last activity if it has had no input, no output and no CPU
  // time since. Most are idle, and each then costs one small file in place of a walk through /proc.
  kWhatChanged,
};

// Finds out what sessions are doing: which program is in the foreground, and whether it waits for
// input. That takes files in /proc, which a process can keep from answering, so it is done on a
// thread of `payer`'s and never on the loop.
//
// `done` is called on the payer's loop, unless the result has been destroyed by then, and perhaps
// before this returns. It gets those of `sessions` that still exist, in the same order.
[[nodiscard]] std::unique_ptr<Subscription> ProbeSessions(
    Share& payer, const std::vector<Session*>& sessions,
    std::function<void(const std::vector<SessionActivity>&)> done,
    ProbeKind kind = ProbeKind::kActivity);

}  // namespace ptyd
