#include "client/cli/signals.h"

#include <unistd.h>

#include <cerrno>

namespace ptyd::cli {
namespace {

constexpr int kExitBySignal = 128;

volatile sig_atomic_t signal_pipe = -1;

void QueueSignal(int number) {
  const int saved_errno = errno;
  const auto byte = static_cast<unsigned char>(number);
  [[maybe_unused]] const ssize_t dropped_if_full = write(signal_pipe, &byte, 1);
  errno = saved_errno;
}

}  // namespace

SignalQueue::SignalQueue(Pipe pipe, std::initializer_list<int> signals) : pipe_(std::move(pipe)) {
  SetNonBlocking(pipe_.read_end.get()).IgnoreError();
  SetNonBlocking(pipe_.write_end.get()).IgnoreError();
  signal_pipe = pipe_.write_end.get();
  for (const int number : signals) {
    struct sigaction action {};
    sigaction(number, nullptr, &action);
    if (action.sa_handler == SIG_IGN) continue;
    action.sa_handler = QueueSignal;
    action.sa_flags = 0;
    sigaction(number, &action, nullptr);
    caught_.push_back(number);
  }
}

SignalQueue::~SignalQueue() {
  for (const int number : caught_) std::signal(number, SIG_DFL);
}

std::optional<int> SignalQueue::Take() const {
  unsigned char byte = 0;
  if (read(fd(), &byte, 1) != 1) return std::nullopt;
  return byte;
}

void SuspendSelf(bool whole_job) {
  struct sigaction before {};
  sigaction(SIGTSTP, nullptr, &before);
  if (before.sa_handler == SIG_IGN) return;
  std::signal(SIGTSTP, SIG_DFL);
  kill(whole_job ? 0 : getpid(), SIGTSTP);
  sigaction(SIGTSTP, &before, nullptr);
}

void DieBy(int signal) {
  std::signal(signal, SIG_DFL);
  std::raise(signal);
  _exit(kExitBySignal + signal);
}

}  // namespace ptyd::cli
