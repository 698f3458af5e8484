#include "supervisor/daemon/server/peer.h"

#include <functional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "proto/errors.h"
#include "proto/limits.h"
#include "supervisor/daemon/server/requests.h"
#include "supervisor/daemon/session/caller_process.h"

namespace ptyd {
namespace {

constexpr std::chrono::seconds kHelloPatience{10};
constexpr size_t kMaxHeldLeases = 4096;
constexpr size_t kHeldLeaseBytes = 512;
// At worst, such a frame takes 2 ms to parse.
constexpr size_t kMaxFrameParsedOnLoop = 80 * kKiB;

absl::Status ConnectionAtLimit(size_t limit, const char* what) {
  return MakeError(wire::Error::LIMIT_REACHED,
                   absl::StrCat("this connection is at the limit of ", limit, " ", what));
}

// A frame on its way through another thread.
struct Parsing {
  Parsing(Share& users_share, std::shared_ptr<const void> frame, size_t size)
      : share(users_share), buffer(std::move(frame)), buffer_memory(share.memory, size) {}
  // The result is still here if the connection closed meanwhile.
  ~Parsing() { FreeRequest(std::move(result), share); }

  Share& share;
  std::shared_ptr<const void> buffer;
  Allowance::Claim buffer_memory;
  std::unique_ptr<ParsedRequest> result;
};

}  // namespace

Peer::Peer(Services& services, UniqueFd socket, Credentials caller, Share& share,
           std::function<void()> on_closed)
    : services_(services),
      caller_(std::make_shared<const Credentials>(std::move(caller))),
      share_(share),
      on_closed_(std::move(on_closed)),
      connection_(share, std::move(socket),
                  {.on_frame = std::bind_front(&Peer::OnFrame, this),
                   .on_drained = [this] { AdvanceSoon(); },
                   .on_closed = [this] { WindDown(); }}),
      lease_memory_(share.memory) {}

Peer::~Peer() {
  while (!calls_.empty()) calls_.begin()->second->Abandon();
}

absl::Status Peer::Start() {
  hello_deadline_ = share_.After(kHelloPatience, [this] {
    connection_.Refuse(MakeError(
        wire::Error::TIMED_OUT,
        absl::StrCat("no hello came within the limit of ", kHelloPatience.count(), " s")));
  });
  if (caller_->process) InspectCallerOffLoop();
  return connection_.Start();
}

// For later spawns, in case the process hands the connection to a child and exits.
void Peer::InspectCallerOffLoop() {
  inspection_ =
      share_.blocking_work.RunWhileWanted([this, caller = caller_]() -> Worker::Completion {
        absl::StatusOr<CallerProcess> process = InspectCaller(*caller);
        if (!process.ok()) return nullptr;
        const auto inspected = std::make_shared<Credentials>(*caller);
        inspected->when_connected = std::make_shared<const CallerProcess>(*std::move(process));
        return [this, inspected] { caller_ = inspected; };
      });
}

std::shared_ptr<Call> Peer::FindCall(uint64_t id) const {
  const auto found = calls_.find(id);
  return found == calls_.end() ? nullptr : found->second;
}

void Peer::AdvanceInTurn(const Call& call) {
  woken_.insert(call.request().id());
  AdvanceSoon();
}

void Peer::Forget(const Call& call) {
  woken_.erase(call.request().id());
  calls_.erase(call.request().id());
}

absl::Status Peer::HoldLease(const std::string& token) {
  if (leases_.contains(token)) return absl::OkStatus();
  if (leases_.size() >= kMaxHeldLeases) {
    std::erase_if(leases_, [this](const auto& lease) {
      return !services_.leases.HasSessions(caller_->uid, lease.first);
    });
    lease_memory_.Resize(kHeldLeaseBytes * leases_.size());
  }
  if (leases_.size() >= kMaxHeldLeases) return ConnectionAtLimit(kMaxHeldLeases, "leases");
  // The first always fits, or a user's other connections could cost a running command its lease.
  if (!leases_.empty()) PTYD_RETURN_IF_ERROR(share_.memory.CheckRoom(kHeldLeaseBytes));
  leases_[token] = services_.leases.Hold(caller_->uid, token, caller_->pid);
  lease_memory_.Resize(kHeldLeaseBytes * leases_.size());
  connection_.WaitForFramesForEver();
  return absl::OkStatus();
}

void Peer::MakeReadOnly(const Session& session) {
  std::erase_if(read_only_,
                [this](const std::string& id) { return !services_.registry.HasId(id); });
  read_only_.insert(session.id());
}

void Peer::OnFrame(std::string_view payload, const std::shared_ptr<const void>& buffer) {
  if (payload.size() <= kMaxFrameParsedOnLoop) {
    return OnRequest(ParsedRequest::Parse(payload, share_.memory));
  }
  const auto parsing = std::make_shared<Parsing>(share_, buffer, payload.size());
  // Later requests wait, so that writes keep their order.
  connection_.HoldBack(true);
  parsing_ = share_.long_work.RunWhileWanted([this, &memory = share_.memory, payload, parsing] {
    parsing->buffer_memory.Resize(0);
    parsing->result = ParsedRequest::Parse(payload, memory);
    parsing->buffer.reset();
    return [this, parsing] {
      if (connection_.closed()) return;
      connection_.HoldBack(false);
      OnRequest(std::move(parsing->result));
    };
  });
}

void Peer::OnRequest(std::unique_ptr<ParsedRequest> parsed) {
  if (!parsed) {
    return connection_.Refuse(
        MakeError(wire::Error::BAD_REQUEST, "malformed frame: it is not a request"));
  }
  absl::Status admitted = parsed->refusal();
  const auto call = std::make_shared<Call>(*this, std::move(parsed), caller_);
  if (call->request().id() == 0 || !calls_.emplace(call->request().id(), call).second) {
    return connection_.Refuse(
        MakeError(wire::Error::BAD_REQUEST, "a request's id is 0, or is that of an open request"));
  }
  if (admitted.ok()) admitted = Admit(*call);
  if (!admitted.ok()) return call->Finish(admitted);
  Dispatch(call);
}

absl::Status Peer::Admit(Call& call) const {
  // These two make room, so they always fit.
  if (call.request().has_ack() || call.request().has_cancel()) return absl::OkStatus();
  if (calls_.size() > kMaxOpenRequests) return ConnectionAtLimit(kMaxOpenRequests, "open requests");
  return call.ClaimOne(share_.open_requests);
}

void Peer::AdvanceSoon() {
  if (advance_timer_ || woken_.empty() || !connection_.HasRoom()) return;
  advance_timer_ = share_.After(Duration::zero(), [this] {
    AdvanceWokenTasks();
    advance_timer_.reset();
    AdvanceSoon();
  });
}

// In turn, starting after the one that ran last, so that no stream can starve another.
void Peer::AdvanceWokenTasks() {
  while (!woken_.empty() && connection_.HasRoom() && !share_.TurnIsOver()) {
    const auto after_last = woken_.upper_bound(last_advanced_);
    last_advanced_ =
        woken_.extract(after_last != woken_.end() ? after_last : woken_.begin()).value();
    FindCall(last_advanced_)->AdvanceTask();
  }
}

void Peer::WindDown() {
  while (!calls_.empty() || !leases_.empty()) {
    if (share_.TurnIsOver()) {
      wind_down_timer_ = share_.After(Duration::zero(), [this] { WindDown(); });
      return;
    }
    if (calls_.empty()) {
      ReleaseFirstLease();
    } else {
      calls_.begin()->second->Abandon();
    }
  }
  std::exchange(on_closed_, nullptr)();
}

void Peer::ReleaseFirstLease() {
  const auto lease = leases_.extract(leases_.begin());
  if (connection_.refused() && StillRuns(*caller_))
    services_.leases.HoldWhileAlive(caller_->uid, lease.key(), caller_->pid);
}

}  // namespace ptyd
