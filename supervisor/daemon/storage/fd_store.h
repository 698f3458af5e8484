#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "base/status.h"
#include "base/unique_fd.h"

namespace ptyd {

// What the last daemon left, by name.
using StoredFds = std::map<std::string, UniqueFd>;

// Keeps copies of descriptors for the next daemon.
class FdStore {
 public:
  virtual ~FdStore() = default;
  virtual absl::Status Keep(const std::string& name, int fd) = 0;
  virtual void Forget(const std::string& name) = 0;
  // How many sessions with a terminal the host leaves room for, whatever the policy allows.
  virtual size_t MostSessions() const { return SIZE_MAX; }
  // Gives a call that blocks until the store has closed its copies of all that it was told to
  // forget. It is for another thread, and may outlive the store.
  virtual std::function<void()> Barrier() const {
    return [] {};
  }
};

}  // namespace ptyd
