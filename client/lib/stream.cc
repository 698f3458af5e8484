#include "ptyd/stream.h"

#include <algorithm>
#include <utility>

#include "client/lib/convert.h"
#include "client/lib/stream_impl.h"
#include "proto/errors.h"
#include "proto/limits.h"

namespace ptyd {
namespace {

// For a stream that is left unread while its Client is in use.
constexpr size_t kMaxUnreadEvents = 64 * kKiB;
// Below the smallest ring, or a lossless session would wait for an acknowledgement held back.
constexpr uint64_t kAckEveryBytes = 32 * kKiB;

}  // namespace

Stream::Impl::Impl(std::shared_ptr<client::Link> link, std::shared_ptr<const client::Cutoff> cutoff,
                   wire::Request request, bool manual_ack)
    : link_(std::move(link)),
      cutoff_(std::move(cutoff)),
      request_(std::move(request)),
      manual_ack_(manual_ack),
      input_(*link_,
             [this](absl::StatusOr<Written> result) { Push(event::Typed{std::move(result)}); }) {}

Stream::Impl::~Impl() {
  input_.Abandon();
  link_->Abandon(id_);
}

absl::Status Stream::Impl::Start(std::chrono::milliseconds timeout) {
  PTYD_RETURN_IF_ERROR(cutoff_->CheckDeadline());
  link_->Pump();
  link_->Open(*this, id_);
  PTYD_RETURN_IF_ERROR(link_->AwaitAnswer([this] { return started_ || end_; }, timeout, *cutoff_));
  if (started_) return absl::OkStatus();
  return end_ && !end_->ok() ? *end_ : client::NoAnswer();
}

absl::StatusOr<std::optional<AnyEvent>> Stream::Impl::Next(Deadline deadline) {
  PTYD_RETURN_IF_ERROR(
      link_->Await([this] { return !events_.empty() || end_; }, deadline, *cutoff_).status());
  if (!events_.empty()) return Take();
  if (!end_) return std::nullopt;
  PTYD_RETURN_IF_ERROR(*end_);
  return AnyEvent(event::Ended{});
}

AnyEvent Stream::Impl::Take() {
  AnyEvent event = std::move(events_.front());
  events_.pop_front();
  if (const auto* output = event.As<event::Output>()) taken_ = output->next_cursor();
  if (const auto* gap = event.As<Gap>()) taken_ = gap->to;
  if (const auto* changed = event.As<event::Changed>()) session_ = changed->session;
  if (const auto* resized = event.As<event::Resized>()) session_.size = resized->size;
  if (const auto* activity = event.As<Activity>()) session_.activity = *activity;
  if (!manual_ack_) Ack(taken_);
  return event;
}

void Stream::Impl::Ack(uint64_t cursor) {
  const uint64_t window = request_.watch().window_bytes();
  const uint64_t step = std::clamp<uint64_t>(window / 2, 1, kAckEveryBytes);
  if (end_ || cursor < acknowledged_ + (window == 0 ? kAckEveryBytes : step)) return;
  acknowledged_ = cursor;
  wire::Request request;
  request.mutable_ack()->set_stream(id_);
  request.mutable_ack()->set_cursor(cursor);
  link_->SendAndForget(request);
}

absl::Status Stream::Impl::Type(std::string_view data) {
  if (end_ && !end_->ok()) return *end_;
  if (data.empty()) return absl::OkStatus();
  // Its end is about to be told; a key pressed just before that is no error.
  if (end_) return absl::OkStatus();
  wire::Request request = NewRequest();
  wire::Write& write = *request.mutable_write();
  write.set_data(data.data(), data.size());
  if (request_.watch().viewer()) write.set_stream(id_);
  if (size_) *write.mutable_size() = client::Encode(*size_, pixels_);
  write.set_contiguous(session_.pipes);
  return input_.Type(std::move(request));
}

absl::Status Stream::Impl::EndInput() {
  if (!session_.pipes) {
    return MakeError(wire::Error::UNSUPPORTED,
                     "only a pipe can be closed, and this session has a terminal");
  }
  if (end_) return *end_;
  wire::Request request = NewRequest();
  request.mutable_write()->set_contiguous(true);
  request.mutable_write()->set_end_input(true);
  return input_.Type(std::move(request));
}

void Stream::Impl::SetSize(TerminalSize size, PixelSize pixels) {
  size_ = size;
  pixels_ = pixels;
  size_in_doubt_ = size != session_.size;
  SendSize();
}

void Stream::Impl::SendSize() {
  if (!size_ || end_) return;
  wire::Request request = NewRequest();
  *request.mutable_resize()->mutable_size() = client::Encode(*size_, pixels_);
  link_->SendAndForget(request);
}

wire::Request Stream::Impl::NewRequest() const {
  wire::Request request;
  request.set_owner(request_.owner());
  request.set_session(request_.session());
  request.set_all_users(request_.all_users());
  return request;
}

absl::StatusOr<wire::Request*> Stream::Impl::Request() {
  if (started_ && request_.has_watch() && !request_.watch().no_output()) {
    request_.mutable_watch()->set_since(received_);
  }
  unconfirmed_ = listed_;
  return &request_;
}

void Stream::Impl::OnReply(wire::Reply& reply) {
  if (std::exchange(disconnected_, false)) Push(event::Reconnected{});
  if (reply.has_session()) {
    started_ ? OnResumed(reply.session()) : OnStarted(reply.session());
  }
  started_ = true;
  if (reply.has_event()) OnEvent(*reply.mutable_event());
  if (reply.has_done()) OnDone();
  if (events_.size() > kMaxUnreadEvents) {
    link_->Abandon(id_);
    OnFailed(MakeError(wire::Error::LIMIT_REACHED, "the limit of unread events was reached"));
  }
}

void Stream::Impl::OnFailed(const absl::Status& cause) {
  end_ = cause;
  input_.Abandon();
}

void Stream::Impl::OnDisconnected(const absl::Status& cause) {
  if (started_ && !std::exchange(disconnected_, true)) Push(event::Disconnected{cause});
}

void Stream::Impl::OnStarted(const wire::Session& session) {
  // A name could pass to another session while we are away.
  request_.set_session(session.id());
  session_ = client::Decode(session);
  if (session_.outcome) exited_ = session_;
  const wire::Watch& watch = request_.watch();
  received_ = watch.has_since() ? watch.since() : session.cursor();
  acknowledged_ = taken_ = received_;
  if (!watch.no_output()) replay_end_ = session.cursor();
  TellIfCaughtUp();
}

void Stream::Impl::OnResumed(const wire::Session& session) {
  const TerminalSize size = client::Decode(session.size());
  if (size != session_.size) Push(event::Resized{size});
  OnState(client::Decode(session));
  if (size_in_doubt_) SendSize();
}

void Stream::Impl::OnEvent(wire::Event& event) {
  switch (event.kind_case()) {
    case wire::Event::kOutput:
      return OnOutput(*event.mutable_output());
    case wire::Event::kGap:
      return OnGap(client::Decode(event.gap()));
    case wire::Event::kResize:
      size_in_doubt_ = size_in_doubt_ && size_ != client::Decode(event.resize());
      return Push(event::Resized{client::Decode(event.resize())});
    case wire::Event::kState:
      return OnState(client::Decode(event.state()));
    case wire::Event::kActivity:
      return Push(client::Decode(event.activity()));
    case wire::Event::kAnswerer:
      return Push(event::Answerer{event.answerer()});
    case wire::Event::kRemoved:
      listed_.erase(event.removed());
      unconfirmed_.erase(event.removed());
      return Push(event::Removed{event.removed()});
    case wire::Event::kSynced:
      return OnSynced();
    case wire::Event::KIND_NOT_SET:
      return;
  }
}

void Stream::Impl::OnOutput(wire::Output& output) {
  std::string& data = *output.mutable_data();
  const uint64_t cursor = output.cursor();
  const bool is_error = output.standard_error();
  // Old and new output that came together are parted, so that CaughtUp can go between them.
  const uint64_t old_bytes = std::max(replay_end_.value_or(0), cursor) - cursor;
  if (old_bytes == 0 || old_bytes >= data.size())
    return AddOutput(cursor, std::move(data), is_error);
  AddOutput(cursor, data.substr(0, old_bytes), is_error);
  AddOutput(cursor + old_bytes, data.substr(old_bytes), is_error);
}

void Stream::Impl::AddOutput(uint64_t cursor, std::string data, bool standard_error) {
  received_ = cursor + data.size();
  auto* last = events_.empty() ? nullptr : events_.back().As<event::Output>();
  if (last != nullptr && last->next_cursor() == cursor && last->standard_error == standard_error) {
    last->data += data;
  } else {
    Push(event::Output{cursor, std::move(data), standard_error});
  }
  TellIfCaughtUp();
}

void Stream::Impl::TellIfCaughtUp() {
  if (!replay_end_ || received_ < *replay_end_) return;
  replay_end_.reset();
  events_.emplace_back(event::CaughtUp{});
}

void Stream::Impl::OnGap(const Gap& gap) {
  // A stream that resumes at a gap of unknown size is told of it again.
  if (gap.from == gap.to && last_unsized_gap_ == gap.to) return;
  if (gap.unknown_size) last_unsized_gap_ = gap.to;
  received_ = gap.to;
  Push(gap);
  TellIfCaughtUp();
}

void Stream::Impl::OnState(SessionInfo session) {
  if (request_.has_watch_list()) {
    listed_.insert(session.id);
    unconfirmed_.erase(session.id);
  } else if (session.outcome) {
    exited_ = std::move(session);
    return;
  }
  Push(event::Changed{std::move(session)});
}

void Stream::Impl::OnSynced() {
  for (const std::string& id : std::exchange(unconfirmed_, {})) {
    listed_.erase(id);
    Push(event::Removed{id});
  }
  Push(event::Synced{});
}

void Stream::Impl::OnDone() {
  link_->Close(id_);
  if (!exited_) return OnFailed(client::UnexpectedReply());
  Push(event::Changed{*exited_});
  end_ = absl::OkStatus();
  input_.Abandon();
}

void Stream::Impl::Push(Event event) { events_.emplace_back(std::move(event)); }

Stream::Stream(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Stream::Stream(Stream&& other) noexcept = default;
Stream& Stream::operator=(Stream&& other) noexcept = default;
Stream::~Stream() = default;

absl::StatusOr<std::optional<Event>> Stream::Next(Deadline deadline) {
  while (true) {
    PTYD_ASSIGN_OR_RETURN(std::optional<AnyEvent> any, impl_->Next(deadline));
    if (!any) return std::nullopt;
    if (auto* event = any->As<Event>()) return std::move(*event);
  }
}

absl::StatusOr<std::optional<AnyEvent>> Stream::NextAny(Deadline deadline) {
  return impl_->Next(deadline);
}

int Stream::fd() const { return impl_->fd(); }
const SessionInfo& Stream::session() const { return impl_->session(); }
uint64_t Stream::cursor() const { return impl_->cursor(); }
bool Stream::read_only() const { return impl_->read_only(); }
void Stream::Ack(uint64_t cursor) { impl_->Ack(cursor); }
absl::Status Stream::Type(std::string_view data) { return impl_->Type(data); }
absl::Status Stream::EndInput() { return impl_->EndInput(); }
size_t Stream::queued_input() const { return impl_->queued_input(); }
void Stream::WithdrawInput() { impl_->input().Abandon(); }
void Stream::SetSize(TerminalSize size, PixelSize pixels) { impl_->SetSize(size, pixels); }

}  // namespace ptyd
