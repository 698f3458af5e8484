#include "client/lib/connection/link.h"

#include <algorithm>
#include <cerrno>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/units.h"
#include "client/lib/connection/local.h"
#include "proto/errors.h"
#include "proto/features.h"
#include "proto/limits.h"

namespace ptyd::client {
namespace {

constexpr std::chrono::milliseconds kLocalConnectTimeout{4000};
constexpr std::chrono::seconds kSshConnectTimeout{20};
// Time for a person to type a password.
constexpr std::chrono::minutes kSshPromptTimeout{2};
constexpr std::chrono::milliseconds kFirstPause{10};
constexpr std::chrono::milliseconds kLongestPause = Patience::kLookInterval;
constexpr std::chrono::milliseconds kPauseAfterRefusal{50};
// Over a century, and still few enough to count in nanoseconds.
constexpr uint64_t kMaxClockMillis = uint64_t{1} << 42;

}  // namespace

absl::Status UnexpectedReply() {
  return MakeError(wire::Error::INTERNAL, "the supervisor sent an answer of the wrong kind");
}

absl::Status NoAnswer() {
  return MakeError(wire::Error::TIMED_OUT, "the supervisor did not answer in time");
}

absl::Status Cutoff::CheckDeadline() const {
  if (deadline == kNoDeadline || Deadline::clock::now() < deadline) return absl::OkStatus();
  return MakeError(wire::Error::TIMED_OUT, "the call's deadline has passed");
}

absl::StatusOr<std::shared_ptr<Link>> Link::Create(const ConnectOptions& options, bool may_prompt) {
  PTYD_ASSIGN_OR_RETURN(Poller poller, Poller::Create());
  return std::make_shared<Link>(options, may_prompt, std::move(poller));
}

Link::Link(const ConnectOptions& options, bool may_prompt, Poller poller)
    : endpoint_(options.endpoint),
      reconnect_timeout_(options.reconnect_timeout),
      may_prompt_(may_prompt),
      poller_(std::move(poller)) {}

std::chrono::milliseconds Link::connect_timeout() const {
  if (!remote()) return kLocalConnectTimeout;
  return may_prompt_ ? kSshPromptTimeout : kSshConnectTimeout;
}

absl::Status Link::ConnectTimedOut() const {
  const std::string message = absl::StrCat(
      "no answer from the supervisor at ", remote() ? endpoint_.host : SocketPath(endpoint_),
      " within ", FormatDuration(connect_timeout()), " (ETIMEDOUT)",
      remote() ? "" : AdviceOnSilence(endpoint_));
  return WithErrno(MakeError(wire::Error::UNAVAILABLE, message), ETIMEDOUT);
}

void Link::Open(Exchange& exchange, uint64_t& id) {
  id = ++last_id_;
  exchanges_[id] = &exchange;
  if (state_ == State::kUp) Transmit(id, exchange);
  if (state_ == State::kDown) Connect();
}

void Link::OpenAfterPause(Exchange& exchange, uint64_t& id) {
  if (state_ != State::kUp) return Open(exchange, id);
  id = ++last_id_;
  exchanges_[id] = &exchange;
  if (postponed_.empty()) poller_.SetAlarm(After(kPauseAfterRefusal));
  postponed_.insert(id);
}

void Link::SendPostponed() {
  poller_.SetAlarm(kNoDeadline);
  const std::set<uint64_t> due = std::exchange(postponed_, {});
  ForEachExchange([&](uint64_t id, Exchange& exchange) {
    if (due.contains(id)) Transmit(id, exchange);
  });
}

void Link::Abandon(uint64_t id) {
  if (exchanges_.erase(id) == 0) return;
  wire::Request request;
  request.mutable_cancel()->set_request(id);
  SendAndForget(request);
}

void Link::SendAndForget(wire::Request& request) {
  if (state_ != State::kUp) return;
  request.set_id(++last_id_);
  Transmit(request).IgnoreError();
}

void Link::RememberLease(wire::Lease lease) {
  const std::string token = lease.token();
  leases_[token] = std::move(lease);
}

void Link::Pump() {
  Receive();
  if (!poller_.alarm_is_due()) return;
  if (state_ == State::kPausing) {
    Dial();
  } else if (state_ == State::kGreeting) {
    CheckGreeting();
  } else {
    SendPostponed();
  }
}

absl::StatusOr<bool> Link::Await(const std::function<bool()>& done, Deadline deadline,
                                 const Cutoff& cutoff) {
  while (!done()) {
    PTYD_RETURN_IF_ERROR(cutoff.CheckDeadline());
    const bool last_chance = deadline != kNoDeadline && Deadline::clock::now() >= deadline;
    if (!last_chance &&
        !poller_.Sleep(cutoff.canceller.fd(), std::min(deadline, cutoff.deadline))) {
      return MakeError(wire::Error::CANCELLED, "cancelled");
    }
    Pump();
    if (last_chance) return done();
  }
  return true;
}

absl::Status Link::AwaitAnswer(const std::function<bool()>& done, std::chrono::milliseconds timeout,
                               const Cutoff& cutoff) {
  Patience patience(After(timeout));
  do {
    PTYD_RETURN_IF_ERROR(Await(done, patience.next_look(), cutoff).status());
  } while (!done() && patience.Look() > Patience::Duration::zero());
  return absl::OkStatus();
}

absl::Status Link::KeepConnected(Deadline deadline, const Cutoff& cutoff) {
  if (state_ == State::kDown && !leases_.empty()) Connect();
  const auto failed = [this] { return state_ == State::kDown && !leases_.empty(); };
  PTYD_ASSIGN_OR_RETURN(const bool gave_up, Await(failed, deadline, cutoff));
  return gave_up ? failure_ : absl::OkStatus();
}

void Link::Connect() {
  reconnecting_ = false;
  // A local daemon may be killed just as it accepts us. ssh's failures are seldom that brief.
  patience_ = Patience(After(remote() ? std::chrono::milliseconds(0) : connect_timeout()));
  pause_ = kFirstPause;
  Dial();
}

void Link::Dial() {
  absl::StatusOr<Transport> opened = Transport::Open(endpoint_, may_prompt_);
  const absl::Status status = opened.ok() ? poller_.AddSocket(opened->fd()) : opened.status();
  if (!status.ok()) return reconnecting_ ? Retry(status) : GiveUp(status);
  transport_ = *std::move(opened);
  patience_.Look();
  state_ = State::kGreeting;
  greeting_patience_ = Patience(After(connect_timeout()));
  poller_.SetAlarm(greeting_patience_.next_look());
  wire::Request hello;
  hello.set_id(++last_id_);
  hello.mutable_hello()->set_version(kProtocolVersion);
  Transmit(hello).IgnoreError();
}

void Link::CheckGreeting() {
  const bool out_of_patience = patience_.Look() == Patience::Duration::zero() && reconnecting_;
  if (out_of_patience || greeting_patience_.Look() == Patience::Duration::zero()) {
    return Retry(ConnectTimedOut());
  }
  poller_.SetAlarm(greeting_patience_.next_look());
}

absl::Status Link::Transmit(const wire::Request& request) {
  if (!transport_) return absl::OkStatus();
  PTYD_RETURN_IF_ERROR(transport_->Send(request));
  poller_.WatchForRoom(transport_->fd(), transport_->has_unsent());
  return absl::OkStatus();
}

void Link::Transmit(uint64_t id, Exchange& exchange) {
  const absl::StatusOr<wire::Request*> request = exchange.Request();
  if (request.ok()) (*request)->set_id(id);
  const absl::Status sent = request.ok() ? Transmit(**request) : request.status();
  if (sent.ok()) return;
  Close(id);
  exchange.OnFailed(sent);
}

void Link::Receive() {
  if (!transport_) return;
  transport_->Flush();
  poller_.WatchForRoom(transport_->fd(), transport_->has_unsent());
  if (const absl::Status received = transport_->Receive(); !received.ok()) {
    return OnBroken(remote() ? Annotate(received, endpoint_.host) : received);
  }
  while (transport_) {
    absl::StatusOr<std::optional<wire::Reply>> next = transport_->NextReply();
    if (!next.ok()) return GiveUp(next.status());
    std::optional<wire::Reply>& reply = *next;
    if (!reply) return;
    Dispatch(*reply);
  }
}

// Whether another connection may fare better than one that the daemon has ended for `reason`. It
// times out when this process was stopped or blocked in the middle of a frame.
bool Link::IsWorthRetrying(wire::Error::Reason reason) const {
  return reconnecting_ || reason == wire::Error::UNAVAILABLE || reason == wire::Error::TIMED_OUT ||
         (reason == wire::Error::LIMIT_REACHED && state_ == State::kUp);
}

std::optional<uint64_t> Link::DaemonClockMillis() const {
  if (!daemon_epoch_) return std::nullopt;
  const auto elapsed = Deadline::clock::now() - *daemon_epoch_;
  return std::chrono::duration_cast<std::chrono::milliseconds>(elapsed).count();
}

// A reply that was slow to come makes the daemon's clock seem behind, so the earliest epoch wins.
void Link::NoteDaemonClock(uint64_t clock_ms) {
  if (state_ == State::kGreeting) daemon_epoch_.reset();
  if (clock_ms == 0 || clock_ms > kMaxClockMillis) return;
  const Deadline epoch = Deadline::clock::now() - std::chrono::milliseconds(clock_ms);
  daemon_epoch_ = std::min(epoch, daemon_epoch_.value_or(epoch));
}

void Link::Dispatch(wire::Reply& reply) {
  NoteDaemonClock(reply.clock_ms());
  if (reply.has_error() && (reply.id() == 0 || state_ == State::kGreeting)) {
    const absl::Status error = FromWire(reply.error());
    return IsWorthRetrying(reply.error().reason()) ? OnBroken(error) : GiveUp(error);
  }
  if (state_ == State::kGreeting) {
    return reply.has_welcome() ? OnWelcome(reply.welcome()) : GiveUp(UnexpectedReply());
  }
  const auto found = exchanges_.find(reply.id());
  if (found == exchanges_.end()) return;
  Exchange& exchange = *found->second;
  if (!reply.has_error()) return exchange.OnReply(reply);
  exchanges_.erase(found);
  exchange.OnFailed(FromWire(reply.error()));
}

void Link::OnWelcome(const wire::Welcome& welcome) {
  welcome_ = welcome;
  if (transport_) remote_ = transport_->remote_surroundings();
  state_ = State::kUp;
  reconnecting_ = false;
  // Later, the terminal may be in raw mode and in another's hands.
  may_prompt_ = false;
  poller_.SetAlarm(kNoDeadline);
  for (const auto& [token, lease] : leases_) {
    wire::Request hold;
    *hold.mutable_hold_lease() = lease;
    SendAndForget(hold);
  }
  ForEachExchange([this](uint64_t id, Exchange& exchange) { Transmit(id, exchange); });
}

void Link::OnBroken(const absl::Status& cause) {
  if (state_ != State::kUp) return Retry(cause);
  const bool needed = !exchanges_.empty() || !leases_.empty();
  const bool daemon_lives = ReasonOf(cause) != wire::Error::UNAVAILABLE;
  const bool sessions_remain =
      daemon_lives || remote() || std::ranges::count(welcome_.features(), feature::kSurvival) > 0;
  if (!needed || !sessions_remain || reconnect_timeout_.count() <= 0) return GiveUp(cause);
  BeginReconnecting(cause);
}

void Link::BeginReconnecting(const absl::Status& cause) {
  reconnecting_ = true;
  patience_ = Patience(After(reconnect_timeout_));
  pause_ = kFirstPause;
  Retry(cause);
  ForEachExchange([&](uint64_t, Exchange& exchange) { exchange.OnDisconnected(cause); });
}

void Link::Retry(const absl::Status& cause) {
  if (patience_.Look() <= pause_) {
    return GiveUp(reconnecting_ ? Annotate(cause, "gave up reconnecting") : cause);
  }
  HangUp();
  state_ = State::kPausing;
  poller_.SetAlarm(After(pause_));
  pause_ = std::min(2 * pause_, kLongestPause);
}

void Link::GiveUp(const absl::Status& cause) {
  HangUp();
  state_ = State::kDown;
  failure_ = cause;
  poller_.SetAlarm(kNoDeadline);
  ForEachExchange([&](uint64_t id, Exchange& exchange) {
    Close(id);
    exchange.OnFailed(cause);
  });
}

void Link::HangUp() {
  if (transport_) poller_.RemoveSocket(transport_->fd());
  transport_.reset();
  postponed_.clear();
}

void Link::ForEachExchange(const std::function<void(uint64_t, Exchange&)>& visit) {
  const uint64_t newest = last_id_;
  auto next = exchanges_.begin();
  while (next != exchanges_.end() && next->first <= newest) {
    const auto [id, exchange] = *next;
    visit(id, *exchange);
    next = exchanges_.upper_bound(id);
  }
}

}  // namespace ptyd::client
