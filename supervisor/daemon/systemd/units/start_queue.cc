#include "supervisor/daemon/systemd/units/start_queue.h"

#include <algorithm>
#include <utility>

namespace ptyd {

void StartQueue::Push(uid_t uid, Start start) {
  if (users_[uid].waiting.empty()) turns_.push_back(uid);
  users_[uid].waiting.push_back(std::move(start));
  Dispatch();
}

void StartQueue::Dispatch() {
  while (in_flight_ < kMaxInFlight) {
    const auto turn = std::ranges::find_if(
        turns_, [this](uid_t uid) { return users_[uid].in_flight < kMaxInFlightPerUser; });
    if (turn == turns_.end()) return;
    const uid_t uid = *turn;
    turns_.erase(turn);
    User& user = users_[uid];
    const Start start = std::move(user.waiting.front());
    user.waiting.pop_front();
    if (!user.waiting.empty()) turns_.push_back(uid);
    ++user.in_flight;
    ++in_flight_;
    start([this, &user] {
      --user.in_flight;
      --in_flight_;
      Dispatch();
    });
  }
}

}  // namespace ptyd
