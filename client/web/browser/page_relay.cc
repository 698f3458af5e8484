#include "client/web/browser/page_relay.h"

#include <endian.h>

#include <cstring>
#include <utility>

#include "client/web/bodies.h"
#include "client/web/documents.h"
#include "client/web/relay.h"
#include "client/web/resize_bursts.h"
#include "ptyd/viewer.h"

namespace ptyd::web {
namespace {

class PageRelay : public Relay {
 public:
  using Relay::Relay;

 private:
  absl::Status OnMessage(const Message& message) override {
    if (message.binary) {
      // What is typed is meant for the size that the person sees.
      ApplyWantedSize();
      Type(message.data);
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
      SendOutput(draw->bytes, draw->resume_at);
    } else if (const auto* missed = event.As<event::Missed>()) {
      SendOutput(missed->bytes, missed->gap.to);
      socket().SendText(NoticeJson("gap"));
    } else if (const auto* resized = event.As<event::Resized>()) {
      TellSize(resized->size);
    } else if (const auto* changed = event.As<event::Changed>()) {
      TellSize(changed->session.size);
    } else if (event.Is<event::Disconnected>()) {
      socket().SendText(NoticeJson("disconnected"));
    } else if (event.Is<event::CaughtUp>() || (caught_up_ && event.Is<event::Reconnected>())) {
      caught_up_ = true;
      socket().SendText(NoticeJson("live"));
    }
    return absl::OkStatus();
  }

  Deadline OnTurn() override {
    if (told_size_ == TerminalSize{}) TellSize(viewer().session().size);
    if (resize_due_ <= std::chrono::steady_clock::now()) ApplyWantedSize();
    return resize_due_;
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

  bool caught_up_ = false;
  TerminalSize told_size_;
  std::optional<TerminalSize> wanted_size_;
  Deadline resize_due_ = kNoDeadline;
};

}  // namespace

void RelayToPage(WebSocket& socket, Client& client, Stream stream) {
  const ViewerOptions options = {.redraw_after_gap =
                                     ViewerOptions::RedrawAfterGap::kFullScreenReplay};
  PageRelay relay(socket, Viewer::FromReplay(client, std::move(stream), options));
  CloseAfter(socket, relay.Run());
}

}  // namespace ptyd::web
