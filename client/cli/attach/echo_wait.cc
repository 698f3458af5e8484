#include "client/cli/attach/echo_wait.h"

#include <sched.h>

#include <algorithm>
#include <chrono>
#include <utility>

namespace ptyd::cli {
namespace {

constexpr std::chrono::microseconds kLongestEchoWait{400};
// Each miss in a row doubles the number of keys that go without.
constexpr int kMaxEchoMisses = 8;

}  // namespace

void EchoWait::OnKey() {
  expects_echo_ = keys_to_skip_ == 0;
  if (!expects_echo_) --keys_to_skip_;
}

void EchoWait::StayAwakeFor(std::span<pollfd> fds) {
  if (!std::exchange(expects_echo_, false)) return;
  const auto end = std::chrono::steady_clock::now() + kLongestEchoWait;
  while (std::chrono::steady_clock::now() < end) {
    if (poll(fds.data(), fds.size(), 0) != 0) {
      misses_ = 0;
      return;
    }
    sched_yield();
  }
  keys_to_skip_ = (1 << misses_) - 1;
  misses_ = std::min(misses_ + 1, kMaxEchoMisses);
}

}  // namespace ptyd::cli
