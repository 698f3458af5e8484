#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/status.h"
#include "supervisor/daemon/loop/observer_list.h"
#include "supervisor/daemon/session/interfaces/answerable.h"
#include "supervisor/daemon/session/session.h"

namespace ptyd {

// Of an id's prefix. With fewer, a script's name for a session that is gone, such as pty_1, would
// often match.
inline constexpr size_t kLeastIdDigits = 4;

// Which sessions exist for a request.
struct Scope {
  enum Kinds : uint8_t { kBoth, kCommands, kKeepers };

  // Unset: every user's.
  std::optional<uid_t> uid;
  // Empty: every owner's.
  std::string owner;
  Kinds kinds = kBoth;
  // If set, only this sandbox's sessions, and its keeper whatever the owner.
  std::string sandbox_id;
  // If set, only these sandboxes.
  std::optional<Answerable> answerable;
  // For Registry::Find, if a person gave the key: it can be the start of an id, and a name counts
  // even though `uid` is unset. A program must never reach a session that it did not mean.
  bool id_prefixes = false;
  bool others_names = false;

  bool Contains(const Session& session) const;
};

// Told of every session, as if it had subscribed to each.
class RegistryObserver : public SessionObserver {
 public:
  // A new session, before its first output, or one taken over from the last daemon.
  virtual void OnAdded(Session& /*session*/, bool /*recovered*/) {}
};

// Owns all sessions and finds them by id, name or scope. A removed session disappears from look-ups
// once it has exited, and is destroyed once its unit is released. Parts of the daemon that deal
// with every session, such as leases, screens and recordings, observe the registry.
class Registry : private SessionObserver {
 public:
  // By sequence number: oldest first.
  using Sessions = std::map<uint64_t, std::shared_ptr<Session>>;

  // With `uid`, of that user's sessions only, so that other users' output costs it nothing.
  [[nodiscard]] std::unique_ptr<Subscription> Observe(RegistryObserver& observer,
                                                      std::optional<uid_t> uid = std::nullopt) {
    return observers_[uid].Add(observer);
  }

  // Its id is unused, and so is its sequence number.
  Session& Add(std::unique_ptr<Session> session, bool recovered);
  uint64_t NextSequence() const { return last_sequence_ + 1; }

  const Sessions& sessions() const { return sessions_; }
  // Those in `scope`, oldest first.
  std::vector<Session*> Select(const Scope& scope) const;
  // Of that user or of all, with those that are forgotten: Select never gives more.
  size_t CountOf(std::optional<uid_t> uid) const;
  Session* FindByToken(const Scope& scope, const std::string& token) const;
  bool HasId(const std::string& id) const { return by_id_.contains(id); }

  // By id, unit name or, within one uid, name. What lies outside `scope` does not exist.
  absl::StatusOr<Session*> Find(const Scope& scope, const std::string& key) const;
  // Among the commands of exactly `asker`'s uid and owner: for a new session, or for `renamed`.
  absl::Status CheckNameIsFree(const Scope& asker, const std::string& name,
                               const Session* renamed = nullptr) const;

 private:
  // One user's sessions by their spawns' tokens, which may be empty.
  using Tokens = std::multimap<std::string, Session*>;

  struct Entry {
    Session* session;
    std::unique_ptr<Subscription> subscription;
    Tokens::iterator by_token;
    std::unique_ptr<Subscription> sweep_timer;
  };

  absl::StatusOr<Session*> FindByName(const Scope& scope, const std::string& name) const;
  absl::StatusOr<Session*> FindByPrefix(const Scope& scope, const std::string& prefix) const;

  void OnOutput(Session& session) override;
  void OnInput(Session& session) override;
  void OnResize(Session& session) override;
  void OnChange(Session& session) override;
  void OnRemoved(Session& session) override;
  template <typename Method, typename... Arguments>
  void Notify(Method method, Session& session, Arguments&... arguments);
  void SweepSoonIfDone(Session& session);

  std::map<std::optional<uid_t>, ObserverList<RegistryObserver>> observers_;
  Sessions sessions_;
  std::unordered_map<std::string, Entry> by_id_;
  std::map<uid_t, Tokens> by_uid_;
  uint64_t last_sequence_ = 0;
};

// Removed and exited: for clients it is gone, though its unit may still be unloading.
bool IsForgotten(const Session& session);

absl::Status SessionNotFound(std::string_view key);

}  // namespace ptyd
