#include "client/cli/sandbox/request_bell.h"

#include <unistd.h>

#include <chrono>
#include <utility>

namespace ptyd::cli {
namespace {

constexpr std::chrono::seconds kBellPatience{5};

}  // namespace

RequestBell::RequestBell(Client& client, const SessionInfo& session) {
  const bool outside = client.server().sandbox_id.empty();
  if (session.sandbox_id.empty() || !outside || isatty(STDERR_FILENO) == 0) return;
  absl::StatusOr<Client> own = client.Clone(client.owner());
  if (!own.ok()) return;
  own->set_call_timeout(kBellPatience);
  // The log first, so that no request can begin between the two unnoticed.
  absl::StatusOr<SandboxLog> log =
      own->ReadSandboxLog(session.sandbox_id, {.from_start = false, .follow = true});
  if (!log.ok()) return;
  const Reach reach = own->DescribeReach(session.sandbox_id).value_or(Reach{});
  due_ = !reach.requests.empty();
  if (reach.asks) log_.emplace(*std::move(log));
}

bool RequestBell::IsDue() {
  while (log_) {
    const absl::StatusOr<std::optional<SandboxLogEntry>> entry = log_->Next(kNoWait);
    if (!entry.ok() || log_->ended()) log_.reset();
    if (!entry.ok() || !entry->has_value()) break;
    due_ = due_ || (*entry)->verdict == "waiting";
  }
  return std::exchange(due_, false);
}

}  // namespace ptyd::cli
