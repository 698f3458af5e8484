#pragma once

#include <optional>

#include "ptyd/client.h"

namespace ptyd::cli {

// Tells an attached person that a connection from the session's sandbox waits for their answer. A
// bell is all that can be sent without spoiling the command's screen.
//
// It has a connection of its own, so that a key costs no more than without it. If that fails it
// stays silent: the report at the end says the same.
class RequestBell {
 public:
  // Never rings unless `session` is in a sandbox that asks, and we are outside it, on a terminal.
  RequestBell(Client& client, const SessionInfo& session);

  // For poll(2); -1 if it will never ring again.
  int fd() const { return log_ ? log_->fd() : -1; }

  // Call at the start, and whenever fd() is readable. Whether a request has begun to wait since.
  bool IsDue();

 private:
  std::optional<SandboxLog> log_;
  bool due_ = false;
};

}  // namespace ptyd::cli
