// ptyd-screen keeps one session's screen, and answers its program's terminal queries.
//
// Runs as: nobody, or as the user of a daemon that is not root's. Root's daemon starts it as root,
// and it gives that up before it reads anything.
//
// A terminal emulator parses whatever a program prints, so it runs here, confined, where output
// that subverts it can harm nothing. supervisor/ipc/screen_messages.h has what it is told.

#include <malloc.h>
#include <sched.h>

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

#include "proto/limits.h"
#include "supervisor/helpers/screen/confine.h"
#include "supervisor/helpers/screen/release_0_1.h"
#include "supervisor/ipc/channel.h"
#include "supervisor/ipc/screen_messages.h"
#include "terminal/screen_model.h"
#include "terminal/unicode.h"

namespace ptyd::screen {
namespace {

static_assert(kMaxCols <= terminal::kWidestScreen);

// The channel to the daemon, in the format with which the daemon began.
class DaemonChannel {
 public:
  // Unset once the daemon is gone or cannot be understood. It is valid until the next call.
  std::optional<Order> Receive() {
    const auto packet = channel_.ReceivePacket(buffer_);
    if (packet.status != ipc::Arrival::kMessage) return std::nullopt;
    if (std::exchange(is_first_, false)) is_0_1_ = release_0_1::IsFirstOrder(packet.message);
    return is_0_1_ ? release_0_1::DecodeOrder(packet.message) : ipc::Decode<Order>(packet.message);
  }

  bool Send(const Report& report) const {
    return is_0_1_ ? release_0_1::SendReport(channel_, report) : channel_.Send(report);
  }

 private:
  ipc::Channel<Report, Order> channel_{UniqueFd(kSocketFd), ipc::Blocking::kYes};
  bool is_first_ = true;
  bool is_0_1_ = false;
  // Not initialised, so that only the pages that are used cost memory.
  MessageBuffer buffer_;
};

// Each Handle gives false once the daemon is gone.
class ScreenServer {
 public:
  ScreenServer(const DaemonChannel& daemon, const Resize& size)
      : daemon_(daemon), model_(size.cols, size.rows) {}

  bool Handle(const Resize& size) {
    model_.Resize(size.cols, size.rows);
    return true;
  }

  bool Handle(const Restore& restore) {
    model_.Feed(restore.checkpoint, nullptr);
    model_.MarkGap();
    return true;
  }

  bool Handle(const Output& output) {
    if (output.cursor != cursor_) model_.MarkGap();
    std::string answers;
    model_.Feed(output.bytes, output.answer ? &answers : nullptr);
    cursor_ = output.cursor + output.bytes.size();
    // Half an answer would be worse than none.
    if (answers.size() > kMaxPayloadBytes) answers.clear();
    return SendCheckpointIfChanged() && daemon_.Send(Progress{position(), answers});
  }

  bool Handle(const SnapshotRequest& request) {
    const std::string snapshot =
        model_.Snapshot(terminal::DecodeRequest(request.query), kMaxSnapshotBytes);
    std::string_view rest = snapshot;
    for (; rest.size() > kMaxPayloadBytes; rest.remove_prefix(kMaxPayloadBytes)) {
      const SnapshotPart part{.at = position(), .bytes = rest.substr(0, kMaxPayloadBytes)};
      if (!daemon_.Send(part)) return false;
    }
    return daemon_.Send(SnapshotPart{.at = position(), .last = true, .bytes = rest});
  }

 private:
  Position position() const { return {.cursor = cursor_, .unfinished_bytes = model_.pending()}; }

  bool SendCheckpointIfChanged() {
    std::string checkpoint = model_.Checkpoint();
    if (checkpoint == checkpoint_) return true;
    checkpoint_ = std::move(checkpoint);
    return daemon_.Send(Checkpoint{position(), *checkpoint_});
  }

  const DaemonChannel& daemon_;
  terminal::ScreenModel model_;
  uint64_t cursor_ = 0;
  std::optional<std::string> checkpoint_;
};

void Serve() {
  DaemonChannel daemon;
  std::optional<Order> order = daemon.Receive();
  if (!order || !std::holds_alternative<Resize>(*order)) return;
  ScreenServer server(daemon, std::get<Resize>(*order));
  const auto handle = [&server](const auto& message) { return server.Handle(message); };
  while (order && std::visit(handle, *order)) order = daemon.Receive();
}

}  // namespace
}  // namespace ptyd::screen

int main() {
  // Loads the width tables while files can still be opened.
  ptyd::terminal::CharacterWidth(U'\u00e9');
  // Waking it should not push the daemon or the command off a core. It works without this too.
  const sched_param no_priority = {};
  sched_setscheduler(0, SCHED_BATCH, &no_priority);
  // Otherwise the C library raises this limit, and keeps the memory of each large snapshot.
  mallopt(M_MMAP_THRESHOLD, 128 << 10);
  ptyd::screen::ConfineOrExit();
  ptyd::screen::Serve();
}
