#pragma once

#include "base/status.h"
#include "base/unique_fd.h"
#include "ptyd/waiting.h"

namespace ptyd::client {

// One fd that is readable when a socket or an alarm needs attention, whichever socket that is now.
class Poller {
 public:
  static absl::StatusOr<Poller> Create();

  int fd() const { return epoll_.get(); }

  absl::Status AddSocket(int socket);
  void RemoveSocket(int socket);
  void WatchForRoom(int socket, bool wanted);

  // kNoDeadline turns it off.
  void SetAlarm(Deadline when);
  bool alarm_is_due() const { return alarm_ != kNoDeadline && Deadline::clock::now() >= alarm_; }

  // Until `fd()` is readable, a signal or the deadline. False if `cancel_fd` (or -1) is readable.
  bool Sleep(int cancel_fd, Deadline deadline) const;

 private:
  Poller(UniqueFd epoll, UniqueFd timer);

  UniqueFd epoll_;
  UniqueFd timer_;
  Deadline alarm_ = kNoDeadline;
  bool watching_for_room_ = false;
};

}  // namespace ptyd::client
