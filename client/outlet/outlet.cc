#include "client/outlet/outlet.h"

#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <utility>

namespace ptyd {
namespace {

constexpr timespec kLongestWrite{.tv_nsec = 10'000'000};

// The handler does nothing. Without SA_RESTART, it is enough to end a write.
void LetInterrupt(int signal) {
  struct sigaction action {};
  action.sa_handler = [](int) {};
  sigaction(signal, &action, nullptr);
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, signal);
  pthread_sigmask(SIG_UNBLOCK, &set, nullptr);
}

// It repeats, as the first tick could come before the write has begun. Zero turns it off.
void TickEvery(timer_t timer, timespec period) {
  const itimerspec setting{.it_interval = period, .it_value = period};
  timer_settime(timer, 0, &setting, nullptr);
}

void DeleteTimer(timer_t* timer) { timer_delete(*std::unique_ptr<timer_t>(timer)); }

}  // namespace

absl::StatusOr<Outlet> Outlet::Create(int fd) {
  LetInterrupt(SIGRTMIN);
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = SIGRTMIN;
  event._sigev_un._tid = gettid();
  auto timer = std::make_unique<timer_t>();
  if (timer_create(CLOCK_MONOTONIC, &event, timer.get()) < 0) {
    return ErrnoError(errno, "timer_create");
  }
  return Outlet(fd, Timer(timer.release(), DeleteTimer));
}

Outlet::Outlet(int fd, Timer timer) : fd_(fd), timer_(std::move(timer)) {}

absl::Status Outlet::Write() {
  pollfd ready = room();
  if (empty() || (full_ && poll(&ready, 1, 0) <= 0)) return absl::OkStatus();
  TickEvery(*timer_, kLongestWrite);
  const ssize_t count = write(fd_, unwritten_.data(), unwritten_.size());
  const int error = errno;
  TickEvery(*timer_, {});
  if (count < 0 && error != EINTR && error != EAGAIN) return ErrnoError(error, "write");
  if (count > 0) unwritten_.erase(0, static_cast<size_t>(count));
  full_ = !empty();
  return absl::OkStatus();
}

}  // namespace ptyd
