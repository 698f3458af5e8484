#include "supervisor/server/peer.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "proto/errors.h"
#include "proto/limits.h"
#include "supervisor/server/requests.h"

namespace ptyd {
namespace {

constexpr std::chrono::seconds kHelloPatience{10};
constexpr size_t kMaxHeldLeases = 4096;
// Parsed, each string takes far more than its bytes on the wire.
constexpr size_t kParsedStringBytes = 64;
constexpr size_t kHeldLeaseBytes = 512;

size_t MemoryOf(const wire::Request& request, size_t wire_bytes) {
  const wire::Spawn& spawn = request.has_explain() ? request.explain() : request.spawn();
  const int strings = spawn.argv_size() + spawn.env_size() + spawn.annotations_size() +
                      request.update().annotations_size();
  return wire_bytes + kParsedStringBytes * static_cast<size_t>(strings);
}

// Small requests pass the limit on bytes, so that a user who is at it can still stop the cause.
bool IsLarge(const wire::Request& request, size_t bytes) {
  return bytes > kKiB || request.has_read() || request.has_screen() ||
         request.has_export_recording();
}

absl::Status AtLimit(const char* who, size_t limit, const char* what) {
  return MakeError(wire::Error::LIMIT_REACHED,
                   absl::StrCat("this ", who, " is at the limit of ", limit, " ", what));
}

}  // namespace

Peer::Peer(Services& services, UniqueFd socket, Credentials caller, UserBudget& budget,
           std::function<void()> on_closed)
    : services_(services),
      caller_(std::make_shared<const Credentials>(std::move(caller))),
      budget_(budget),
      connection_(services.loop, std::move(socket), budget,
                  {.on_frame = [this](std::string_view payload) { OnFrame(payload); },
                   .on_drained = [this] { AdvanceTasks(); },
                   .on_closed = std::move(on_closed)}) {}

Peer::~Peer() {
  while (!calls_.empty()) calls_.begin()->second.call->Abandon();
  budget_.buffered_bytes -= kHeldLeaseBytes * leases_.size();
}

absl::Status Peer::Start() {
  hello_deadline_ = services_.loop.After(kHelloPatience, [this] {
    connection_.Refuse(MakeError(
        wire::Error::TIMED_OUT,
        absl::StrCat("no hello came within the limit of ", kHelloPatience.count(), " s")));
  });
  return connection_.Start();
}

std::shared_ptr<Call> Peer::FindCall(uint64_t id) const {
  const auto found = calls_.find(id);
  return found == calls_.end() ? nullptr : found->second.call;
}

void Peer::Forget(const Call& call) {
  const auto node = calls_.extract(call.request().id());
  --budget_.open_calls;
  budget_.buffered_bytes -= node.mapped().bytes;
}

absl::Status Peer::HoldLease(const std::string& token) {
  if (leases_.contains(token)) return absl::OkStatus();
  if (leases_.size() >= kMaxHeldLeases) {
    std::set<std::string_view> in_use;
    for (const Session* session : services_.registry.Select({caller_->uid}))
      in_use.insert(session->status().lease().token());
    budget_.buffered_bytes -= kHeldLeaseBytes * std::erase_if(leases_, [&](const auto& lease) {
                                return !in_use.contains(lease.first);
                              });
  }
  if (leases_.size() >= kMaxHeldLeases) return AtLimit("connection", kMaxHeldLeases, "leases");
  if (budget_.buffered_bytes + kHeldLeaseBytes > UserBudget::kMaxBufferedBytes) {
    return AtLimit("user", UserBudget::kMaxBufferedBytes, "buffered bytes");
  }
  budget_.buffered_bytes += kHeldLeaseBytes;
  leases_[token] = services_.leases.Hold(caller_->uid, token);
  return absl::OkStatus();
}

void Peer::MakeReadOnly(const Session& session) {
  std::erase_if(read_only_,
                [this](const std::string& id) { return !services_.registry.HasId(id); });
  read_only_.insert(session.id());
}

void Peer::OnFrame(std::string_view payload) {
  wire::Request request;
  if (!request.ParseFromArray(payload.data(), static_cast<int>(payload.size()))) {
    return connection_.Refuse(
        MakeError(wire::Error::BAD_REQUEST, "malformed frame: it is not a request"));
  }
  if (request.id() == 0 || calls_.contains(request.id())) {
    return connection_.Refuse(
        MakeError(wire::Error::BAD_REQUEST, "a request's id is 0, or is that of an open request"));
  }
  const size_t bytes = MemoryOf(request, payload.size());
  // These two make room, so they always fit.
  const absl::Status room = request.has_ack() || request.has_cancel()
                                ? absl::OkStatus()
                                : CheckRoomForCall(request, bytes);
  const auto call = std::make_shared<Call>(*this, std::move(request), caller_);
  calls_[call->request().id()] = {call, bytes};
  ++budget_.open_calls;
  budget_.buffered_bytes += bytes;
  if (!room.ok()) return call->Finish(room);
  Dispatch(call);
}

absl::Status Peer::CheckRoomForCall(const wire::Request& request, size_t bytes) const {
  if (calls_.size() >= kMaxOpenRequests)
    return AtLimit("connection", kMaxOpenRequests, "open requests");
  if (budget_.open_calls >= UserBudget::kMaxOpenCalls)
    return AtLimit("user", UserBudget::kMaxOpenCalls, "open requests");
  // With room left for the reply or the next frame. Past the limit, the connection would be closed.
  const size_t needed = budget_.buffered_bytes + bytes + kMaxFrameBytes;
  if (IsLarge(request, bytes) && needed > UserBudget::kMaxBufferedBytes) {
    return AtLimit("user", UserBudget::kMaxBufferedBytes, "buffered bytes");
  }
  return absl::OkStatus();
}

// In turn, starting after the one that filled the connection last.
void Peer::AdvanceTasks() {
  for (size_t left = calls_.size(); left > 0 && !calls_.empty() && connection_.HasRoom(); --left) {
    auto next = calls_.upper_bound(last_advanced_);
    if (next == calls_.end()) next = calls_.begin();
    last_advanced_ = next->first;
    if (Task* task = next->second.call->task()) task->Advance();
  }
}

}  // namespace ptyd
