#include "client/tools/slots.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/random.h"
#include "client/tools/errors.h"

namespace ptyd::tools {
namespace {

constexpr char kSlotAnnotation[] = "agent.slot";
constexpr size_t kInstanceDigits = 16;

std::string TagOf(const SessionInfo& session) {
  const auto found = session.annotations.find(kSlotAnnotation);
  return found == session.annotations.end() ? "" : found->second;
}

absl::Status NoRoom(size_t limit, const char* whose) {
  return Refusal(absl::StrCat("PTY session limit reached: ", limit, " are running or starting for ",
                              whose, ". Stop one with pty_kill, or wait until one ends."));
}

}  // namespace

Slots::Reservation::Reservation(Reservation&& other) noexcept
    : slots_(std::exchange(other.slots_, nullptr)), tag_(std::move(other.tag_)) {}

Slots::Reservation::~Reservation() {
  if (slots_ == nullptr) return;
  const std::scoped_lock lock(slots_->mutex_);
  slots_->reserved_.erase(tag_);
}

void Slots::Reservation::Tag(Annotations& annotations) const {
  annotations[kSlotAnnotation] = tag_;
}

Slots::Slots(SessionLimits limits) : limits_(limits), instance_(RandomHex(kInstanceDigits)) {}

absl::StatusOr<Slots::Reservation> Slots::Reserve(const std::string& owner, const Lister& list) {
  // Listed under the lock, or a spawn could finish unseen between the list and the count.
  const std::scoped_lock lock(mutex_);
  PTYD_ASSIGN_OR_RETURN(const std::vector<SessionInfo> sessions, list());
  size_t in_all = reserved_.size();
  size_t owned = 0;
  for (const auto& reservation : reserved_) owned += reservation.second == owner ? 1 : 0;
  for (const SessionInfo& session : sessions) {
    if (session.state == SessionState::kExited || reserved_.contains(TagOf(session))) continue;
    in_all += StartedHere(session) ? 1 : 0;
    owned += session.owner == owner ? 1 : 0;
  }
  if (owned >= limits_.per_owner) return NoRoom(limits_.per_owner, "you");
  if (in_all >= limits_.in_all) return NoRoom(limits_.in_all, "all agents of this host");

  std::string tag = absl::StrCat(instance_, "-", ++reservations_made_);
  reserved_.emplace(tag, owner);
  return Reservation(*this, std::move(tag));
}

std::vector<SessionInfo> Slots::Evictions(const SessionInfo& newest,
                                          std::vector<SessionInfo> sessions) const {
  std::vector<SessionInfo> evicted;
  const auto trim = [&](size_t limit, const auto& counts) {
    auto count = static_cast<size_t>(std::ranges::count_if(sessions, counts));
    for (auto it = sessions.begin();
         it != sessions.end() && it->id != newest.id && count > limit;) {
      if (counts(*it) && it->state == SessionState::kExited) {
        evicted.push_back(std::move(*it));
        it = sessions.erase(it);
        --count;
      } else {
        ++it;
      }
    }
  };
  trim(limits_.per_owner, [&](const SessionInfo& other) { return other.owner == newest.owner; });
  trim(limits_.in_all, [&](const SessionInfo& other) { return StartedHere(other); });
  return evicted;
}

bool Slots::StartedHere(const SessionInfo& session) const {
  return TagOf(session).starts_with(instance_);
}

}  // namespace ptyd::tools
