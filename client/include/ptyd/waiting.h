#pragma once

#include <chrono>
#include <memory>

#include "absl/status/statusor.h"

namespace ptyd {

class UniqueFd;

using Deadline = std::chrono::steady_clock::time_point;
inline constexpr Deadline kNoDeadline = Deadline::max();
inline constexpr Deadline kNoWait{};

// `delay` from now.
Deadline After(std::chrono::milliseconds delay);

// Ends blocked calls from another thread or a signal handler. Copies share their state.
class Canceller {
 public:
  static absl::StatusOr<Canceller> Create();
  // One that never fires, for a call that must not be cancelled.
  static Canceller None();

  // From now on, whatever would block on a Client that has this Canceller fails with kCancelled.
  void Cancel() const;

  // Readable once cancelled. None() has -1, which poll(2) ignores.
  int fd() const;

 private:
  explicit Canceller(std::shared_ptr<const UniqueFd> fd);

  std::shared_ptr<const UniqueFd> fd_;
};

}  // namespace ptyd
