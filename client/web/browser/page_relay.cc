#include "client/web/browser/page_relay.h"

#include <endian.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <string>
#include <utility>

#include "client/web/bodies.h"
#include "client/web/documents.h"
#include "client/web/relay.h"
#include "client/web/resize_bursts.h"
#include "ptyd/screen.h"
#include "ptyd/viewer.h"

namespace ptyd::web {
namespace {

// While the screen is approximate, how soon after output to ask whether it still is.
constexpr std::chrono::seconds kRecheckDelay{1};
// Resets the terminal, erases its scrollback, and has each newline return to the left.
constexpr char kBlankScreenForPipes[] = "\033c\033[3J\033[20h";

class PageRelay : public Relay {
 public:
  PageRelay(WebSocket& socket, Viewer viewer, Client& client, bool replays)
      : Relay(socket, std::move(viewer)), client_(client), replays_(replays) {}

  // Stands in for the redraw of a session with pipes, whose output is then replayed.
  void BeginWithBlankScreen() {
    AnnounceRedraw({.size = viewer().session().size});
    SendOutput(kBlankScreenForPipes, 0);
  }

 private:
  absl::Status OnMessage(const Message& message) override {
    if (message.binary) {
      // What is typed is meant for the size that the person sees.
      ApplyWantedSize();
      std::string keys(message.data);
      // No terminal turns Enter into a newline.
      if (viewer().session().pipes) std::ranges::replace(keys, '\r', '\n');
      Type(keys);
      return absl::OkStatus();
    }
    PTYD_ASSIGN_OR_RETURN(const PageControl control, ParsePageControl(message.data));
    if (control.ack) viewer().Ack(*control.ack);
    if (control.size) {
      wanted_size_ = control.size;
      resize_due_ = After(kResizeDelay);
    }
    return absl::OkStatus();
  }

  absl::Status OnEvent(const AnyEvent& event) override {
    if (const auto* draw = event.As<event::Draw>()) {
      if (draw->redrawn) AnnounceRedraw(*draw->redrawn);
      SendOutput(draw->bytes, draw->resume_at);
      if (approximate_) recheck_due_ = std::min(recheck_due_, After(kRecheckDelay));
    } else if (const auto* missed = event.As<event::Missed>()) {
      SendOutput(missed->bytes, missed->gap.to);
      if (!missed->redraw_follows) socket().SendText(NoticeJson("gap"));
    } else if (const auto* resized = event.As<event::Resized>()) {
      TellSize(resized->size);
    } else if (event.Is<event::Disconnected>()) {
      socket().SendText(NoticeJson("disconnected"));
    } else if (event.Is<event::CaughtUp>() || (caught_up_ && event.Is<event::Reconnected>())) {
      caught_up_ = true;
      socket().SendText(NoticeJson("live"));
    }
    return absl::OkStatus();
  }

  Deadline OnTurn() override {
    // A redraw brings its own size.
    if (replays_) TellSize(viewer().session().size);
    if (resize_due_ <= std::chrono::steady_clock::now()) ApplyWantedSize();
    if (recheck_due_ <= std::chrono::steady_clock::now()) RecheckScreen();
    return std::min(resize_due_, recheck_due_);
  }

  void AnnounceRedraw(const event::RedrawnScreen& screen) {
    TellSize(screen.size);
    TellApproximate(screen.approximate);
    socket().SendText(NoticeJson("redraw"));
  }

  void RecheckScreen() {
    recheck_due_ = kNoDeadline;
    const absl::StatusOr<Screen> screen = ReadScreen(client_, viewer().session().id);
    if (screen.ok() && !screen->approximate) TellApproximate(false);
  }

  void TellApproximate(bool approximate) {
    if (std::exchange(approximate_, approximate) == approximate) return;
    socket().SendText(NoticeJson(approximate ? "approximate" : "exact"));
  }

  void SendOutput(std::string_view bytes, uint64_t resume_at) {
    const uint64_t cursor = htobe64(resume_at);
    std::string message(sizeof cursor, '\0');
    std::memcpy(message.data(), &cursor, sizeof cursor);
    socket().SendBinary(message.append(bytes));
  }

  void TellSize(TerminalSize size) {
    if (std::exchange(told_size_, size) != size) socket().SendText(ResizeNoticeJson(size));
  }

  void ApplyWantedSize() {
    if (wanted_size_) viewer().SetSize(*wanted_size_);
    wanted_size_.reset();
    resize_due_ = kNoDeadline;
  }

  Client& client_;
  const bool replays_;
  bool caught_up_ = false;
  bool approximate_ = false;
  Deadline recheck_due_ = kNoDeadline;
  TerminalSize told_size_;
  std::optional<TerminalSize> wanted_size_;
  Deadline resize_due_ = kNoDeadline;
};

// Lines can be read from any point on. But a full-screen program set its modes and drew most of its
// screen in the part that is gone.
bool ReplayWouldMislead(Client& client, const SessionInfo& session, uint64_t since) {
  return since < session.first_cursor &&
         ReadScreen(client, session.id).value_or(Screen{}).alternate;
}

}  // namespace

absl::Status RelayToPage(WebSocket& socket, Client& client, const SessionInfo& session,
                         const WatchOptions& watch) {
  // A session with pipes has no screen to redraw.
  if (session.pipes || (watch.since && !ReplayWouldMislead(client, session, *watch.since))) {
    WatchOptions replay = watch;
    replay.since = watch.since.value_or(0);
    PTYD_ASSIGN_OR_RETURN(Stream stream, client.Watch(session.id, replay));
    Viewer viewer = Viewer::FromReplay(client, std::move(stream));
    PageRelay relay(socket, std::move(viewer), client, /*replays=*/true);
    if (!watch.since) relay.BeginWithBlankScreen();
    return relay.Run();
  }
  if (watch.since) socket.SendText(NoticeJson("gap"));
  PTYD_ASSIGN_OR_RETURN(Viewer viewer,
                        Viewer::FromRedraw(client, session, watch, {.dedicated = true}));
  return PageRelay(socket, std::move(viewer), client, /*replays=*/false).Run();
}

}  // namespace ptyd::web
