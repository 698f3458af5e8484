#include "client/cli/attach/loop_probe.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <variant>

#include "base/random.h"
#include "client/command_line/print.h"

namespace ptyd::cli {
namespace {

constexpr size_t kMarkDigits = 16;
constexpr std::chrono::milliseconds kTimeToComeRound{200};

absl::Status InsideItself() {
  return absl::FailedPreconditionError("a session cannot be attached from inside itself");
}

}  // namespace

LoopProbe::LoopProbe() : mark_("\x1b]7873;ptyd-" + RandomHex(kMarkDigits) + "\x1b\\") {}

bool LoopProbe::FindsMarkIn(std::string_view output) {
  tail_ += output.substr(0, mark_.size());
  const bool found = tail_.find(mark_) != std::string::npos ||
                     memmem(output.data(), output.size(), mark_.data(), mark_.size()) != nullptr;
  if (output.size() > mark_.size()) tail_ = output.substr(output.size() - mark_.size());
  tail_.erase(0, tail_.size() - std::min(tail_.size(), mark_.size()));
  return found;
}

absl::Status WouldLoop(const SessionInfo& session) {
  if (session.id == OwnSessionId()) return InsideItself();
  return absl::FailedPreconditionError("this terminal is already shown in " +
                                       (session.name.empty() ? session.id : session.name) +
                                       ", so attaching it here would make a loop");
}

std::string OwnSessionId() {
  const char* id = secure_getenv("PTYD_SESSION");
  return id != nullptr ? id : "";
}

absl::Status RefuseEvidentLoop(Client& client, const SessionInfo& session) {
  if (session.outcome) return absl::OkStatus();
  if (client.endpoint().host.empty() && session.pid == getsid(0)) return InsideItself();
  if (OwnSessionId().empty()) return absl::OkStatus();
  PTYD_ASSIGN_OR_RETURN(Stream stream, client.Watch(session.id));
  LoopProbe probe;
  PTYD_RETURN_IF_ERROR(Print(probe.mark()));
  const Deadline deadline = After(kTimeToComeRound);
  while (Deadline::clock::now() < deadline) {
    PTYD_ASSIGN_OR_RETURN(const std::optional<Event> event, stream.Next(deadline));
    if (!event || std::holds_alternative<event::Ended>(*event)) break;
    const auto* output = std::get_if<event::Output>(&*event);
    if (output != nullptr && probe.FindsMarkIn(output->data)) return WouldLoop(session);
  }
  return absl::OkStatus();
}

}  // namespace ptyd::cli
