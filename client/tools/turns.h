#pragma once

#include <condition_variable>
#include <mutex>
#include <set>
#include <string>
#include <utility>

#include "ptyd/waiting.h"

namespace ptyd::tools {

// Hosts make a model's calls side by side, and a shell takes one command at a time. So the calls
// for one shell take turns. Thread-safe.
class Turns {
 public:
  // An owner, and its name for a shell.
  using Key = std::pair<std::string, std::string>;

  // False if it is still another's turn at the deadline. Otherwise call End.
  bool Begin(const Key& key, Deadline deadline) {
    std::unique_lock lock(mutex_);
    return ended_.wait_until(lock, deadline, [&] { return taken_.insert(key).second; });
  }

  void End(const Key& key) {
    const std::scoped_lock lock(mutex_);
    taken_.erase(key);
    ended_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable ended_;
  std::set<Key> taken_;
};

}  // namespace ptyd::tools
