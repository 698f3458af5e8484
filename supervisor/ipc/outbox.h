#pragma once

#include <array>
#include <cerrno>
#include <cstddef>
#include <deque>
#include <span>
#include <utility>

#include "base/unique_fd.h"

namespace ptyd::ipc {

// Keeps messages, and their descriptors, for which a non-blocking Channel has no room yet. Two
// processes that both send in bursts would otherwise have to block, and could deadlock.
template <typename Message>
class Outbox {
 public:
  void Add(Message message, UniqueFd first = {}, UniqueFd second = {}) {
    queue_.push_back({std::move(message), std::move(first), std::move(second)});
  }

  // Sends what fits. Call it again when the channel is writable. False if the channel has failed.
  bool Flush(const auto& channel) {
    for (; !queue_.empty(); queue_.pop_front()) {
      const Entry& entry = queue_.front();
      const std::array<int, 2> fds{entry.first.get(), entry.second.get()};
      const size_t count = entry.second ? 2 : entry.first ? 1 : 0;
      if (!channel.Send(entry.message, std::span(fds).first(count)))
        return errno == EAGAIN || errno == ETOOMANYREFS;
    }
    return true;
  }

  size_t size() const { return queue_.size(); }

 private:
  struct Entry {
    Message message;
    UniqueFd first;
    UniqueFd second;
  };

  std::deque<Entry> queue_;
};

}  // namespace ptyd::ipc
