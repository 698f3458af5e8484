// ptyd-screen: one session's screen, in a process that can harm nothing if output subverts it.

#include <sched.h>

#include <algorithm>
#include <string>

#include "proto/limits.h"
#include "supervisor/helpers/screen/confine.h"
#include "supervisor/ipc/screen_messages.h"
#include "terminal/screen_model.h"
#include "terminal/unicode.h"

namespace ptyd::screen {
namespace {

static_assert(kMaxRows <= terminal::kTallestScreen);

class ScreenServer {
 public:
  explicit ScreenServer(const Header& size) : model_(size.cols, size.rows) {}

  // False once the daemon is gone.
  bool Handle(const Message& message) {
    const Header& header = message.header;
    if (header.kind == Header::kResize) model_.Resize(header.cols, header.rows);
    if (header.kind == Header::kRestore) Restore(message.payload);
    if (header.kind == Header::kSnapshotRequest) return SendSnapshot(message.payload);
    if (header.kind != Header::kOutput && header.kind != Header::kOutputToAnswer) return true;
    return TakeOutput(message);
  }

 private:
  void Restore(std::string_view checkpoint) {
    model_.Feed(checkpoint, nullptr);
    model_.MarkGap();
  }

  bool TakeOutput(const Message& message) {
    if (message.header.cursor != cursor_) model_.MarkGap();
    std::string answers;
    model_.Feed(message.payload, message.header.kind == Header::kOutput ? nullptr : &answers);
    cursor_ = message.header.cursor + message.payload.size();
    // Half an answer would be worse than none.
    if (answers.size() > kMaxPayloadBytes) answers.clear();
    return SendCheckpoint() && Reply(Header::kProgress, answers);
  }

  bool SendCheckpoint() {
    std::string checkpoint = model_.Checkpoint();
    if (checkpoint == checkpoint_) return true;
    checkpoint_ = std::move(checkpoint);
    return Reply(Header::kCheckpoint, *checkpoint_);
  }

  bool SendSnapshot(std::string_view query) {
    const auto detail = query.empty() ? terminal::Detail::kText : terminal::Detail{query.front()};
    const std::string snapshot = model_.Snapshot(detail, kMaxSnapshotBytes);
    std::string_view rest = snapshot;
    for (; rest.size() > kMaxPayloadBytes; rest.remove_prefix(kMaxPayloadBytes)) {
      if (!Reply(Header::kSnapshotPart, rest.substr(0, kMaxPayloadBytes))) return false;
    }
    return Reply(Header::kSnapshotEnd, rest);
  }

  bool Reply(Header::Kind kind, std::string_view payload) const {
    return Send(kSocketFd, {.kind = kind, .cursor = cursor_, .unfinished_bytes = model_.pending()},
                payload);
  }

  terminal::ScreenModel model_;
  uint64_t cursor_ = 0;
  std::optional<std::string> checkpoint_;
};

void Serve() {
  PayloadBuffer buffer;
  std::optional<Message> message = Receive(kSocketFd, buffer);
  if (!message) return;
  ScreenServer server(message->header);
  while (message && server.Handle(*message)) message = Receive(kSocketFd, buffer);
}

}  // namespace
}  // namespace ptyd::screen

int main() {
  // Loads the width tables while files can still be opened.
  ptyd::terminal::CharacterWidth(U'\u00e9');
  // Waking it should not push the daemon or the command off a core. It works without this too.
  const sched_param no_priority = {};
  sched_setscheduler(0, SCHED_BATCH, &no_priority);
  ptyd::screen::ConfineOrExit();
  ptyd::screen::Serve();
}
