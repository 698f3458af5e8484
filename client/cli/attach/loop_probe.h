#pragma once

#include <string>
#include <string_view>

#include "base/status.h"
#include "ptyd/client.h"

// If our terminal is itself shown in a session, then showing that session here feeds its output
// back to it for ever. The way round can lead through any number of sessions, daemons and hosts, so
// no daemon can see it. A LoopProbe writes a mark on our terminal, and looks for it in the
// session's output. The mark is an escape sequence that terminals ignore.
namespace ptyd::cli {

class LoopProbe {
 public:
  LoopProbe();

  const std::string& mark() const { return mark_; }
  // Give it the session's output piece by piece, starting before the mark is written.
  bool FindsMarkIn(std::string_view output);

 private:
  const std::string mark_;
  // The end of the output so far, which could be the start of the mark.
  std::string tail_;
};

absl::Status WouldLoop(const SessionInfo& session);

// The session that this process was started in, or "".
std::string OwnSessionId();

// Inside a session, gives a mark a moment to come round, so that a loop is refused before anything
// is drawn. One that takes longer is found by the attachment.
absl::Status RefuseEvidentLoop(Client& client, const SessionInfo& session);

}  // namespace ptyd::cli
