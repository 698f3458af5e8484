#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "base/status.h"
#include "client/tools/limits.h"
#include "ptyd/session.h"

namespace ptyd::tools {

struct SessionLimits {
  size_t in_all = kDefaultMaxSessions;
  size_t per_owner = kDefaultMaxSessionsPerOwner;
};

// Keeps the sessions of this process, and of each owner, within their limits. It counts what the
// daemon lists, so sessions that an earlier process kept or a person removed count rightly too.
// Thread-safe.
class Slots {
 public:
  // The user's sessions, of all owners, oldest first.
  using Lister = std::function<absl::StatusOr<std::vector<SessionInfo>>()>;

  // Room for one spawn, held from before its permission prompt until it has started or failed.
  class Reservation {
   public:
    Reservation(Slots& slots, std::string tag) : slots_(&slots), tag_(std::move(tag)) {}
    Reservation(Reservation&& other) noexcept;
    Reservation& operator=(Reservation&&) = delete;
    ~Reservation();

    // Marks the session as the one that this reservation stands for.
    void Tag(Annotations& annotations) const;

   private:
    Slots* slots_;
    std::string tag_;
  };

  explicit Slots(SessionLimits limits);

  // Finished sessions take no room here: they are evicted, but only once a spawn has succeeded.
  absl::StatusOr<Reservation> Reserve(const std::string& owner, const Lister& list);

  // The finished ones among `sessions` that must go now that `newest` has started, oldest first.
  std::vector<SessionInfo> Evictions(const SessionInfo& newest,
                                     std::vector<SessionInfo> sessions) const;

  bool StartedHere(const SessionInfo& session) const;

 private:
  const SessionLimits limits_;
  // Every tag starts with it.
  const std::string instance_;
  std::mutex mutex_;
  size_t reservations_made_ = 0;
  // The owner of each, by tag.
  std::map<std::string, std::string> reserved_;
};

}  // namespace ptyd::tools
