#include "supervisor/daemon/session/registry.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "proto/errors.h"
#include "proto/limits.h"
#include "supervisor/daemon/storage/stored_names.h"

namespace ptyd {

bool IsForgotten(const Session& session) { return session.status().removing() && session.exited(); }

absl::Status SessionNotFound(std::string_view key) {
  return MakeError(wire::Error::SESSION_NOT_FOUND,
                   absl::StrCat("PTY session not found: ", ToAbsl(key.substr(0, kMaxNameBytes))));
}

namespace {

absl::Status NotFoundIn(const Scope& scope, std::string_view key) {
  if (scope.kinds != Scope::kKeepers) return SessionNotFound(key);
  return MakeError(wire::Error::SESSION_NOT_FOUND,
                   absl::StrCat("sandbox not found: ", ToAbsl(key.substr(0, kMaxNameBytes))));
}

int64_t LivedUntil(const Session& session) {
  return session.exited() ? session.status().exited_at_monotonic_us() : INT64_MAX;
}

// Otherwise another user or a sandbox may have.
bool ChoseItsName(const Scope& asker, const Session& session) {
  return asker.uid && (!asker.sandbox_id.empty() || !session.spec().from_inside());
}

// One line for each.
std::string Candidates(const std::vector<Session*>& sessions) {
  constexpr size_t kMostListed = 10;
  std::string lines;
  for (size_t i = 0; i < std::min(sessions.size(), kMostListed); ++i) {
    const stored::Spec& spec = sessions[i]->spec();
    absl::StrAppend(&lines, "\n  ", spec.id(), "  uid ", spec.uid());
    if (!spec.owner().empty()) absl::StrAppend(&lines, ", owner ", spec.owner());
    if (!sessions[i]->name().empty()) absl::StrAppend(&lines, ", name ", sessions[i]->name());
  }
  if (sessions.size() <= kMostListed) return lines;
  return absl::StrCat(lines, "\n  and ", sessions.size() - kMostListed, " more");
}

}  // namespace

bool Scope::Contains(const Session& session) const {
  const stored::Spec& spec = session.spec();
  if (uid && *uid != spec.uid()) return false;
  if (answerable && !answerable->Includes(spec.uid(), spec.profile())) return false;
  if (kinds == (session.is_keeper() ? kCommands : kKeepers) || IsForgotten(session)) return false;
  if (!sandbox_id.empty() && sandbox_id != spec.sandbox_id()) return sandbox_id == spec.id();
  return owner.empty() || owner == spec.owner();
}

template <typename Method, typename... Arguments>
void Registry::Notify(Method method, Session& session, Arguments&... arguments) {
  observers_[std::nullopt].Notify(method, session, arguments...);
  observers_[session.spec().uid()].Notify(method, session, arguments...);
}

Session& Registry::Add(std::unique_ptr<Session> session, bool recovered) {
  Session& added = *session;
  last_sequence_ = std::max(last_sequence_, added.spec().sequence());
  by_id_[added.id()] = {&added, added.Observe(*this),
                        by_uid_[added.spec().uid()].emplace(added.spec().token(), &added)};
  sessions_[added.spec().sequence()] = std::move(session);
  Notify(&RegistryObserver::OnAdded, added, recovered);
  SweepSoonIfDone(added);
  return added;
}

std::vector<Session*> Registry::Select(const Scope& scope) const {
  std::vector<Session*> selected;
  for (const auto& [sequence, session] : sessions_) {
    if (scope.Contains(*session)) selected.push_back(session.get());
  }
  return selected;
}

size_t Registry::CountOf(std::optional<uid_t> uid) const {
  if (!uid) return sessions_.size();
  const auto user = by_uid_.find(*uid);
  return user == by_uid_.end() ? 0 : user->second.size();
}

Session* Registry::FindByToken(const Scope& scope, const std::string& token) const {
  const auto user = scope.uid ? by_uid_.find(*scope.uid) : by_uid_.end();
  if (user == by_uid_.end()) return nullptr;
  for (auto [next, end] = user->second.equal_range(token); next != end; ++next) {
    if (scope.Contains(*next->second)) return next->second;
  }
  return nullptr;
}

absl::StatusOr<Session*> Registry::Find(const Scope& scope, const std::string& key) const {
  if (IsSessionId(key)) {
    const auto found = by_id_.find(key);
    if (found != by_id_.end() && scope.Contains(*found->second.session))
      return found->second.session;
  } else if (key.ends_with(".service")) {
    for (Session* session : Select(scope)) {
      if (session->spec().unit_name() == key) return session;
    }
  } else if (!key.empty()) {
    absl::StatusOr<Session*> named =
        scope.uid || scope.others_names ? FindByName(scope, key) : NotFoundIn(scope, key);
    if (!scope.id_prefixes || !key.starts_with(kIdPrefix)) return named;
    if (ReasonOf(named.status()) == wire::Error::SESSION_NOT_FOUND) return FindByPrefix(scope, key);
    if (!named.ok() || ChoseItsName(scope, **named)) return named;
    // Any user can see ids in the units' names, and could name a decoy after one.
    absl::StatusOr<Session*> started = FindByPrefix(scope, key);
    if (ReasonOf(started.status()) == wire::Error::SESSION_NOT_FOUND) return named;
    if (!started.ok() || *started == *named) return started;
    return MakeError(wire::Error::BAD_REQUEST,
                     absl::StrCat(key, " is both a name and the start of an id; give the whole id",
                                  Candidates({*named, *started})));
  }
  return NotFoundIn(scope, key);
}

// The last to have had that name. A person's own session comes before those of their agents, and
// from outside, a sandbox cannot take a name over.
absl::StatusOr<Session*> Registry::FindByName(const Scope& scope, const std::string& name) const {
  std::vector<Session*> named = Select(scope);
  std::erase_if(named, [&](const Session* session) { return session->name() != name; });
  const auto from_inside = [](const Session* session) { return session->spec().from_inside(); };
  if (scope.sandbox_id.empty() && !std::ranges::all_of(named, from_inside))
    std::erase_if(named, from_inside);
  std::map<std::pair<uid_t, std::string_view>, Session*> latest;
  for (Session* session : named) {
    Session*& last = latest[{session->spec().uid(), session->spec().owner()}];
    if (last == nullptr || LivedUntil(*session) >= LivedUntil(*last)) last = session;
  }
  if (latest.empty()) return NotFoundIn(scope, name);
  const auto& [uid, owner] = latest.begin()->first;
  const bool one_user = uid == latest.rbegin()->first.first;
  if (latest.size() == 1 || (one_user && owner.empty())) return latest.begin()->second;
  named.clear();
  for (const auto& [whose, session] : latest) named.push_back(session);
  return MakeError(
      wire::Error::BAD_REQUEST,
      absl::StrCat("several ", one_user ? "owners" : "users", " have a session named ", name,
                   "; give its id", one_user ? " or its owner" : "", Candidates(named)));
}

absl::StatusOr<Session*> Registry::FindByPrefix(const Scope& scope,
                                                const std::string& prefix) const {
  std::vector<Session*> matches = Select(scope);
  std::erase_if(matches,
                [&](const Session* session) { return !session->id().starts_with(prefix); });
  if (matches.empty()) return NotFoundIn(scope, prefix);
  if (prefix.size() < kIdPrefix.size() + kLeastIdDigits) {
    return MakeError(wire::Error::SESSION_NOT_FOUND,
                     absl::StrCat(NotFoundIn(scope, prefix).message(), "; give at least ",
                                  kLeastIdDigits, " digits of an id", Candidates(matches)));
  }
  if (matches.size() == 1) return matches.front();
  return MakeError(
      wire::Error::BAD_REQUEST,
      absl::StrCat("several ids start with ", prefix, "; give more digits", Candidates(matches)));
}

absl::Status Registry::CheckNameIsFree(const Scope& asker, const std::string& name,
                                       const Session* renamed) const {
  if (name.empty()) return absl::OkStatus();
  // Only a live session can take a name over from one that has exited.
  const bool takes_over = renamed == nullptr || !renamed->exited();
  for (const Session* other : Select({asker.uid, "", Scope::kCommands})) {
    if (other == renamed || other->name() != name || other->spec().owner() != asker.owner) continue;
    if (other->exited() && takes_over) continue;
    const bool visible = Scope{.sandbox_id = asker.sandbox_id}.Contains(*other);
    return MakeError(wire::Error::NAME_TAKEN,
                     absl::StrCat("the name ", name, " is taken by ",
                                  visible ? other->id() : "a session outside"));
  }
  return absl::OkStatus();
}

void Registry::OnOutput(Session& session) { Notify(&RegistryObserver::OnOutput, session); }
void Registry::OnInput(Session& session) { Notify(&RegistryObserver::OnInput, session); }
void Registry::OnResize(Session& session) { Notify(&RegistryObserver::OnResize, session); }
void Registry::OnRemoved(Session& session) { Notify(&RegistryObserver::OnRemoved, session); }

void Registry::OnChange(Session& session) {
  Notify(&RegistryObserver::OnChange, session);
  SweepSoonIfDone(session);
}

// Sessions are destroyed only from the top of the loop, where nobody is using one.
void Registry::SweepSoonIfDone(Session& session) {
  if (!IsForgotten(session) || !session.released()) return;
  by_id_.at(session.id()).sweep_timer = session.share().After(Duration::zero(), [this, &session] {
    const auto owner = sessions_.extract(session.spec().sequence());
    session.Discard();
    by_uid_.at(session.spec().uid()).erase(by_id_.at(session.id()).by_token);
    by_id_.erase(session.id());
  });
}

}  // namespace ptyd
