#include "ptyd/viewer.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "client/lib/text/screen_query.h"
#include "proto/limits.h"
#include "terminal/replay_filter.h"

namespace ptyd {
namespace {

// Each costs memory, however few bytes it has.
constexpr size_t kMaxUnansweredInputs = 1024;
// Resets the terminal, and erases its scrollback.
constexpr char kFullReset[] = "\033c\033[3J";

absl::Status UnlessSessionEnded(const absl::Status& status) {
  return GetErrorReason(status) == ErrorReason::kSessionEnded ? absl::OkStatus() : status;
}

uint32_t RowsOf(const ViewerOptions& options) {
  return options.size && !options.dedicated ? options.size->rows : 0;
}

absl::StatusOr<Redraw> RedrawFor(Client& client, std::string_view session,
                                 const ViewerOptions& options) {
  return ReadRedraw(client, session, RowsOf(options), options.scrollback_lines);
}

// Unlike a whole redraw, it leaves the terminal's main screen alone.
std::optional<Redraw> RedrawOfAlternateScreen(Client& client, std::string_view session) {
  const auto answer = client::AskScreen(client, session, {terminal::Detail::kAnsi});
  if (!answer.ok()) return std::nullopt;
  const terminal::ScreenSnapshot& screen = answer->snapshot;
  const terminal::Modes modes = terminal::Modes::After(screen.modes);
  if (!modes.Has(terminal::kAlternateScreen)) return std::nullopt;
  std::string bytes = "\033[?1049h\033[2J";
  for (size_t row = 0; row < screen.lines.size(); ++row) {
    absl::StrAppend(&bytes, "\033[", row + 1, "H", screen.lines[row], "\033[m");
  }
  absl::StrAppend(&bytes, modes.charsets().ChangeFrom({}), modes.EstablishOnScreen(), "\033[",
                  screen.cursor_row + 1, ";", screen.cursor_col + 1, "H");
  return Redraw{std::move(bytes), answer->cursor, {screen.cols, screen.rows}, screen.approximate};
}

}  // namespace

// An event goes through two steps. Receive takes it from the stream, and deals with input at once.
// Translate deals with output, and runs only when the caller is ready to show it, so that the
// filter knows the terminal's true state and a redraw is fresh.
//
// A redraw is taken at the session's present end, which the stream may not have reached. After a
// gap it is shown at once, and the output that it covers is skipped. After a resize it waits for
// that output, which has lines for the terminal's scrollback and queries for it to answer.
class Viewer::Impl {
 public:
  Impl(const Client& client, Stream stream, const ViewerOptions& options,
       std::optional<Redraw> redraw)
      : client_(client.With({})),
        stream_(std::move(stream)),
        options_(options),
        redraws_(redraw.has_value()),
        resized_(redraw && redraw->size != stream_.session().size),
        redraw_(std::move(redraw)),
        cursor_(stream_.cursor()) {}

  absl::StatusOr<std::optional<AnyEvent>> Next(Deadline deadline) {
    if (std::exchange(returning_, false)) return AnyEvent(DrawReturn());
    if (!redraw_ && CanRepaint()) {
      resized_ = false;
      RedrawForNewSize();
      // A caller of ReadAhead was promised an event that is not read from the stream.
      if (!RedrawIsDue()) return AnyEvent(event::Draw{.resume_at = ShownTo()});
    }
    if (RedrawIsDue()) return AnyEvent(TakeRedraw());
    absl::StatusOr<std::optional<AnyEvent>> next = backlog_.empty() ? Receive(deadline) : Unqueue();
    if (next.ok() && next->has_value()) PTYD_RETURN_IF_ERROR(Translate(**next));
    return next;
  }

  std::optional<event::InputLost> ReadAhead() {
    while (!stream_ended_) {
      absl::StatusOr<std::optional<AnyEvent>> next = Receive(kNoWait);
      const AnyEvent* event = next.ok() && next->has_value() ? &**next : nullptr;
      if (next.ok() && event == nullptr) break;
      if (event != nullptr && event->Is<event::InputLost>()) return *event->As<event::InputLost>();
      if (event != nullptr && event->Is<event::Typed>()) continue;
      failure_ = next.status();
      stream_ended_ = event == nullptr || event->Is<event::Ended>();
      backlog_.push_back(std::move(next));
    }
    return std::nullopt;
  }

  bool HasBacklog() const {
    return returning_ || (redraw_ ? RedrawIsDue() : CanRepaint()) || !backlog_.empty();
  }

  absl::Status Type(std::string_view input) {
    const size_t queued_before = stream_.queued_input();
    const absl::Status typed = stream_.Type(input);
    if (stream_.queued_input() > queued_before) ++unanswered_inputs_;
    return UnlessSessionEnded(typed);
  }

  bool HasRoomToType(size_t bytes) const {
    return unanswered_inputs_ < kMaxUnansweredInputs &&
           stream_.queued_input() + bytes <= kMaxWriteBytes;
  }

  void FinishTyping(Deadline deadline) {
    while (stream_.queued_input() > 0 && Deadline::clock::now() < deadline) {
      if (!Receive(deadline).ok()) return;
    }
  }

  void SetSize(TerminalSize size, PixelSize pixels) {
    const bool changed = std::exchange(options_.size, size) != size;
    // Otherwise the session is about to change too, and Resized will say so.
    const bool session_stays = stream_.read_only() || size == stream_.session().size;
    if (redraws_ && changed && session_stays && !options_.dedicated) resized_ = true;
    if (!stream_.read_only()) stream_.SetSize(size, pixels);
  }

  std::string Leave() {
    std::string bytes;
    modes_left_ = filter_.modes();
    if (options_.terminal) filter_.Restore(bytes);
    return bytes;
  }

 private:
  friend class Viewer;

  absl::StatusOr<std::optional<AnyEvent>> Receive(Deadline deadline) {
    absl::StatusOr<std::optional<AnyEvent>> next = stream_.NextAny(deadline);
    if (!next.ok()) return next;
    std::optional<AnyEvent>& event = *next;
    if (event) last_event_time_ = Deadline::clock::now();
    if (event && event->Is<event::Disconnected>()) connected_ = false;
    if (event && event->Is<event::Reconnected>()) connected_ = true;
    if (const auto* typed = event ? event->As<event::Typed>() : nullptr) {
      if (unanswered_inputs_ > 0) --unanswered_inputs_;
      const absl::Status lost = UnlessSessionEnded(typed->written.status());
      if (!lost.ok()) event.emplace(event::InputLost{lost});
    }
    return next;
  }

  absl::StatusOr<std::optional<AnyEvent>> Unqueue() {
    absl::StatusOr<std::optional<AnyEvent>> next = std::move(backlog_.front());
    backlog_.pop_front();
    return next;
  }

  absl::Status Translate(AnyEvent& event) {
    if (auto* output = event.As<event::Output>()) {
      resized_ = std::exchange(retry_after_output_, false) || resized_;
      StopAtRedraw(*output);
      event = AnyEvent(DrawOutput(std::move(*output)));
    } else if (const auto* gap = event.As<Gap>()) {
      PTYD_ASSIGN_OR_RETURN(event, CrossGap(*gap));
    } else if (event.Is<event::Resized>()) {
      resized_ = redraws_;
    } else if (const auto* answerer = event.As<event::Answerer>()) {
      filter_.set_answering(answerer->enabled);
    } else if (event.Is<event::Disconnected>()) {
      filter_.set_answering(false);
    }
    return absl::OkStatus();
  }

  // Sets aside the part of `output` that comes after the redraw that is waiting.
  void StopAtRedraw(event::Output& output) {
    if (!redraw_ || output.next_cursor() <= redraw_->cursor) return;
    const size_t before = std::max(redraw_->cursor, output.cursor) - output.cursor;
    backlog_.emplace_front(
        AnyEvent(event::Output{output.cursor + before, output.data.substr(before)}));
    output.data.resize(before);
  }

  event::Draw DrawOutput(event::Output output) {
    cursor_ = output.next_cursor();
    const size_t redrawn = std::clamp(redrawn_to_, output.cursor, cursor_) - output.cursor;
    output.data.erase(0, std::max(redrawn, inspect_ ? inspect_(output.data) : 0));
    std::string bytes = Filter(std::move(output.data));
    return {.bytes = std::move(bytes), .resume_at = ShownTo()};
  }

  uint64_t ShownTo() const {
    return std::max(cursor_ - std::min<uint64_t>(cursor_, filter_.held()), redrawn_to_);
  }

  // Without the screen, the terminal's own way of resizing has to do.
  void RedrawForNewSize() {
    const std::string& id = stream_.session().id;
    absl::StatusOr<Redraw> redraw = options_.dedicated ? RedrawFor(client_, id, options_)
                                                       : ReadRepaint(client_, id, RowsOf(options_));
    if (!redraw.ok()) return;
    // It ends before a sequence of which the terminal has had the start, and would cut that in two.
    retry_after_output_ = redraw->cursor < cursor_;
    if (!retry_after_output_) redraw_ = *std::move(redraw);
  }

  // A replay's lines are among the terminal's own, and go on below whatever was written since.
  event::Draw DrawReturn() {
    resized_ = redraws_;
    if (!redraws_ && modes_left_.Has(terminal::kAlternateScreen)) {
      redraw_ = RedrawOfAlternateScreen(client_, stream_.session().id);
    }
    return {.bytes = Filter(modes_left_.Establish()), .resume_at = ShownTo()};
  }

  // Without a connection it would block, and keep the caller from its keys.
  bool CanRepaint() const { return resized_ && connected_; }

  bool RedrawIsDue() const { return redraw_ && redraw_->cursor <= std::max(cursor_, redrawn_to_); }

  event::Draw TakeRedraw() {
    Redraw redraw = std::exchange(redraw_, std::nullopt).value_or(Redraw{});
    redrawn_to_ = std::max(redrawn_to_, redraw.cursor);
    std::string bytes = Leave();
    if (options_.dedicated) bytes += kFullReset;
    bytes += Filter(std::move(redraw.bytes));
    return {std::move(bytes), redrawn_to_, event::RedrawnScreen{redraw.size, redraw.approximate}};
  }

  std::string Filter(std::string bytes) {
    if (!options_.terminal) return bytes;
    std::string filtered;
    filter_.Feed(bytes, filtered);
    return filtered;
  }

  absl::StatusOr<AnyEvent> CrossGap(const Gap& gap) {
    cursor_ = gap.to;
    // The last redraw has already shown what was in it.
    if (gap.to < redrawn_to_) return AnyEvent(event::Draw{.resume_at = redrawn_to_});
    event::Missed missed{.gap = gap};
    filter_.Interrupt(missed.bytes);
    if (redraws_) {
      PTYD_ASSIGN_OR_RETURN(Redraw redraw, RedrawFor(client_, stream_.session().id, options_));
      redrawn_to_ = redraw.cursor;
      redraw_ = std::move(redraw);
      missed.redraw_follows = true;
    }
    return AnyEvent(std::move(missed));
  }

  Client client_;
  Stream stream_;
  ViewerOptions options_;
  std::function<size_t(std::string_view)> inspect_;
  terminal::ReplayFilter filter_;

  const bool redraws_;
  // A size has changed since the last redraw was taken.
  bool resized_;
  bool retry_after_output_ = false;
  // What Leave took back, and whether to set it again.
  terminal::Modes modes_left_;
  bool returning_ = false;
  // Taken, and not yet shown.
  std::optional<Redraw> redraw_;

  // What Next returns before it reads from the stream.
  std::deque<absl::StatusOr<std::optional<AnyEvent>>> backlog_;
  bool stream_ended_ = false;
  absl::Status failure_;
  bool connected_ = true;
  Deadline last_event_time_ = Deadline::clock::now();

  uint64_t cursor_;
  // The output before this was part of a redraw, and is not drawn again.
  uint64_t redrawn_to_ = 0;
  size_t unanswered_inputs_ = 0;
};

absl::StatusOr<Viewer> Viewer::FromRedraw(Client& client, const SessionInfo& session,
                                          WatchOptions watch, const ViewerOptions& options) {
  if (!watch.read_only && options.size && *options.size != session.size) {
    PTYD_RETURN_IF_ERROR(
        UnlessSessionEnded(client.Resize(session.id, *options.size, options.pixels)));
  }
  PTYD_ASSIGN_OR_RETURN(Redraw redraw, RedrawFor(client, session.id, options));
  watch.since = redraw.cursor;
  PTYD_ASSIGN_OR_RETURN(Stream stream, client.Watch(session.id, watch));
  return Viewer(std::make_unique<Impl>(client, std::move(stream), options, std::move(redraw)));
}

Viewer Viewer::FromReplay(const Client& client, Stream stream, const ViewerOptions& options) {
  return Viewer(std::make_unique<Impl>(client, std::move(stream), options, std::nullopt));
}

Viewer::Viewer(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Viewer::Viewer(Viewer&& other) noexcept = default;
Viewer& Viewer::operator=(Viewer&& other) noexcept = default;
Viewer::~Viewer() = default;

absl::StatusOr<std::optional<AnyEvent>> Viewer::Next(Deadline deadline) {
  return impl_->Next(deadline);
}

std::optional<event::InputLost> Viewer::ReadAhead() { return impl_->ReadAhead(); }
bool Viewer::has_backlog() const { return impl_->HasBacklog(); }
bool Viewer::stream_ended() const { return impl_->stream_ended_; }
absl::Status Viewer::failure() const { return impl_->failure_; }
bool Viewer::connected() const { return impl_->connected_; }
Deadline Viewer::last_event_time() const { return impl_->last_event_time_; }
int Viewer::fd() const { return impl_->stream_.fd(); }
const SessionInfo& Viewer::session() const { return impl_->stream_.session(); }
size_t Viewer::queued_input() const { return impl_->stream_.queued_input(); }
uint64_t Viewer::cursor() const { return impl_->cursor_; }
void Viewer::Ack(uint64_t cursor) { impl_->stream_.Ack(std::min(cursor, impl_->cursor_)); }
absl::Status Viewer::Type(std::string_view input) { return impl_->Type(input); }
bool Viewer::HasRoomToType(size_t bytes) const { return impl_->HasRoomToType(bytes); }
void Viewer::FinishTyping(Deadline deadline) { impl_->FinishTyping(deadline); }
void Viewer::SetSize(TerminalSize size, PixelSize pixels) { impl_->SetSize(size, pixels); }
std::string Viewer::Leave() { return impl_->Leave(); }
void Viewer::Return() { impl_->returning_ = true; }
void Viewer::Repaint() { impl_->resized_ = impl_->resized_ || impl_->redraws_; }

void Viewer::WithdrawInput() {
  impl_->stream_.WithdrawInput();
  impl_->unanswered_inputs_ = 0;
}

void Viewer::InspectOutput(std::function<size_t(std::string_view)> inspect) {
  impl_->inspect_ = std::move(inspect);
}

}  // namespace ptyd
