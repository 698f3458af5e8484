#include "client/lib/connection/poller.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

namespace ptyd::client {
namespace {

timespec ToTimespec(std::chrono::nanoseconds time) {
  const auto seconds = std::chrono::duration_cast<std::chrono::seconds>(time);
  return {seconds.count(), (time - seconds).count()};
}

bool ControlEpoll(int epoll, int operation, int fd, uint32_t events) {
  epoll_event event{.events = events};
  return epoll_ctl(epoll, operation, fd, &event) == 0;
}

}  // namespace

absl::StatusOr<Poller> Poller::Create() {
  UniqueFd epoll(epoll_create1(EPOLL_CLOEXEC));
  if (!epoll) return ErrnoError(errno, "epoll_create1");
  UniqueFd timer(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC));
  if (!timer || !ControlEpoll(epoll.get(), EPOLL_CTL_ADD, timer.get(), EPOLLIN)) {
    return ErrnoError(errno, "timerfd_create");
  }
  return Poller(std::move(epoll), std::move(timer));
}

Poller::Poller(UniqueFd epoll, UniqueFd timer)
    : epoll_(std::move(epoll)), timer_(std::move(timer)) {}

absl::Status Poller::AddSocket(int socket) {
  watching_for_room_ = false;
  if (!ControlEpoll(fd(), EPOLL_CTL_ADD, socket, EPOLLIN)) return ErrnoError(errno, "epoll_ctl");
  return absl::OkStatus();
}

void Poller::RemoveSocket(int socket) { ControlEpoll(fd(), EPOLL_CTL_DEL, socket, 0); }

void Poller::WatchForRoom(int socket, bool wanted) {
  if (std::exchange(watching_for_room_, wanted) == wanted) return;
  ControlEpoll(fd(), EPOLL_CTL_MOD, socket, wanted ? EPOLLIN | EPOLLOUT : EPOLLIN);
}

void Poller::SetAlarm(Deadline when) {
  alarm_ = when;
  itimerspec setting{};
  if (when != kNoDeadline) setting.it_value = ToTimespec(when.time_since_epoch());
  timerfd_settime(timer_.get(), TFD_TIMER_ABSTIME, &setting, nullptr);
}

bool Poller::Sleep(int cancel_fd, Deadline deadline) const {
  std::array<pollfd, 2> fds{{{.fd = fd(), .events = POLLIN}, {.fd = cancel_fd, .events = POLLIN}}};
  const timespec left = ToTimespec(std::max(deadline - Deadline::clock::now(), {}));
  ppoll(fds.data(), fds.size(), deadline == kNoDeadline ? nullptr : &left, nullptr);
  return fds[1].revents == 0;
}

}  // namespace ptyd::client
