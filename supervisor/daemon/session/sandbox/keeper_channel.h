#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/status.h"
#include "base/unique_fd.h"
#include "supervisor/daemon/loop/share.h"
#include "supervisor/ipc/keeper_messages.h"

namespace ptyd {

// The daemon's side of supervisor/ipc/keeper_messages.h. It is closed until Open, and again once
// the keeper has exited.
class KeeperChannel : public std::enable_shared_from_this<KeeperChannel> {
 public:
  // Given a wire::SandboxAnswer, unread. The error is SESSION_ENDED if the keeper is gone.
  using Done = std::function<void(absl::StatusOr<std::string>)>;

  // `on_client` is called when a client has come to the inner socket.
  KeeperChannel(Share& share, std::function<void()> on_client)
      : share_(share), on_client_(std::move(on_client)), last_status_memory_(share.memory) {}

  absl::Status Open(UniqueFd socket);
  absl::Status Send(const keeper::Order& order, int attached = -1) const;

  // `done` is called once, from the loop, unless the result is destroyed first. Without a query,
  // nothing is sent, and it waits for the keeper to go.
  [[nodiscard]] std::unique_ptr<Subscription> Ask(uid_t asker,
                                                  std::optional<std::string_view> query,
                                                  Duration patience, Done done);

  // What the keeper said as it exited, if it did.
  const std::optional<std::string>& last_status() const { return last_status_; }

 private:
  class Question;

  void OnReadable();
  void OnAnswer(const keeper::Answer& answer);

  Share& share_;
  std::function<void()> on_client_;
  std::optional<ipc::Channel<keeper::Order, keeper::Report>> channel_;
  std::unique_ptr<FdWatch> watch_;
  // It starts at the time, so that an answer to an earlier daemon matches nothing.
  uint64_t last_id_ = static_cast<uint64_t>(MonotonicNow().time_since_epoch().count());
  std::map<uint64_t, Question*> questions_;
  std::optional<std::string> last_status_;
  Allowance::Claim last_status_memory_;
};

absl::Status SandboxEnded();

}  // namespace ptyd
