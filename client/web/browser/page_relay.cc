#include "client/web/browser/page_relay.h"

#include <endian.h>

#include <algorithm>
#include <cstring>
#include <utility>
#include <variant>

#include "client/web/bodies.h"
#include "client/web/documents.h"
#include "client/web/relay.h"
#include "client/web/resize_bursts.h"
#include "ptyd/screen.h"

namespace ptyd::web {
namespace {

class PageRelay : public Relay {
 public:
  PageRelay(WebSocket& socket, Client& client, Stream& stream)
      : Relay(socket, stream), client_(client), replay_end_(stream.session().cursor) {}

 private:
  absl::Status OnMessage(const Message& message) override {
    if (message.binary) {
      // What is typed is meant for the size that the person sees.
      ApplyWantedSize();
      Type(message.data);
      return absl::OkStatus();
    }
    PTYD_ASSIGN_OR_RETURN(const PageControl control, ParsePageControl(message.data));
    if (control.ack) stream().Ack(std::min(*control.ack, stream().cursor()));
    if (control.size) {
      wanted_size_ = control.size;
      resize_due_ = After(kResizeDelay);
    }
    return absl::OkStatus();
  }

  absl::Status OnEvent(const Event& event) override {
    if (const auto* output = std::get_if<event::Output>(&event)) {
      OnOutput(*output);
    } else if (const auto* gap = std::get_if<Gap>(&event)) {
      OnGap(*gap);
    } else if (const auto* resized = std::get_if<event::Resized>(&event)) {
      TellSize(resized->size);
    } else if (const auto* changed = std::get_if<event::Changed>(&event)) {
      TellSize(changed->session.size);
    } else if (std::holds_alternative<event::Disconnected>(event)) {
      socket().SendText(NoticeJson("disconnected"));
    } else if (std::holds_alternative<event::Reconnected>(event)) {
      live_ = false;
    }
    return absl::OkStatus();
  }

  Deadline OnTurn() override {
    if (told_size_ == TerminalSize{}) TellSize(stream().session().size);
    if (stream().cursor() >= replay_end_ && !std::exchange(live_, true)) {
      socket().SendText(NoticeJson("live"));
    }
    if (resize_due_ <= std::chrono::steady_clock::now()) ApplyWantedSize();
    return resize_due_;
  }

  void OnOutput(const event::Output& output) {
    std::string filtered;
    const uint64_t drawn = std::clamp(redrawn_to_, output.cursor, output.next_cursor());
    filter().Feed(std::string_view(output.data).substr(drawn - output.cursor), filtered);
    SendOutput(filtered, output.next_cursor() - filter().held());
  }

  void OnGap(const Gap& gap) {
    std::string cancel;
    filter().Interrupt(cancel);
    SendOutput(cancel, gap.to);
    socket().SendText(NoticeJson("gap"));
    if (gap.to < replay_end_ && redrawn_to_ == 0) RedrawFullScreenProgram();
  }

  // Lines can be read from any point on. But such a program set its modes and drew most of its
  // screen in the part that is gone. If the screen cannot be had, the kept output has to do.
  void RedrawFullScreenProgram() {
    const absl::StatusOr<Screen> screen = ReadScreen(client_, stream().session().id);
    if (!screen.ok() || !screen->alternate) return;
    const absl::StatusOr<Redraw> redraw = ReadRedraw(client_, stream().session().id);
    if (!redraw.ok()) return;
    redrawn_to_ = redraw->cursor;
    SendOutput(redraw->bytes, redraw->cursor);
  }

  void SendOutput(std::string_view bytes, uint64_t resume_at) {
    const uint64_t cursor = htobe64(std::max(resume_at, redrawn_to_));
    std::string message(sizeof cursor, '\0');
    std::memcpy(message.data(), &cursor, sizeof cursor);
    socket().SendBinary(message.append(bytes));
  }

  void TellSize(TerminalSize size) {
    if (std::exchange(told_size_, size) != size) socket().SendText(ResizeNoticeJson(size));
  }

  void ApplyWantedSize() {
    if (wanted_size_) stream().SetSize(*wanted_size_);
    wanted_size_.reset();
    resize_due_ = kNoDeadline;
  }

  Client& client_;
  uint64_t replay_end_;
  uint64_t redrawn_to_ = 0;
  bool live_ = false;
  TerminalSize told_size_;
  std::optional<TerminalSize> wanted_size_;
  Deadline resize_due_ = kNoDeadline;
};

}  // namespace

void RelayToPage(WebSocket& socket, Client& client, Stream& stream) {
  CloseAfter(socket, PageRelay(socket, client, stream).Run());
}

}  // namespace ptyd::web
