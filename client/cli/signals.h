#pragma once

#include <csignal>
#include <initializer_list>
#include <optional>
#include <utility>
#include <vector>

#include "base/io.h"

namespace ptyd::cli {

// Turns signals into events of a poll loop: poll fd(), then call Take(). Only one can exist at a
// time. Unlike a signalfd, it lets a signal interrupt a write to a stalled reader. Signals that
// were ignored, as by nohup, stay ignored.
class SignalQueue {
 public:
  SignalQueue(Pipe pipe, std::initializer_list<int> signals);
  SignalQueue(const SignalQueue&) = delete;
  SignalQueue& operator=(const SignalQueue&) = delete;
  ~SignalQueue();

  int fd() const { return pipe_.read_end.get(); }
  std::optional<int> Take() const;

 private:
  Pipe pipe_;
  std::vector<int> caught_;
};

// Ends this process by `signal`, so that a shell's loop sees an interrupt as one.
[[noreturn]] void DieBy(int signal);

// Stops this process by TSTP until it is continued; with `whole_job`, its process group, as Ctrl-Z
// would. It returns at once if there is no shell that could continue it.
void SuspendSelf(bool whole_job);

}  // namespace ptyd::cli
