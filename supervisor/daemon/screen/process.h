#pragma once

#include <sys/types.h>

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "base/unique_fd.h"
#include "supervisor/daemon/loop/loop.h"
#include "supervisor/ipc/screen_messages.h"

namespace ptyd::screen {

// Collects killed children without waiting for them.
class Undertaker {
 public:
  explicit Undertaker(Loop& loop) : loop_(loop) {}

  void Collect(pid_t pid);

 private:
  void Sweep();

  Loop& loop_;
  std::vector<pid_t> dying_;
  std::unique_ptr<Subscription> timer_;
};

// One running ptyd-screen and the socket to it. Destroying this kills the process.
class Process {
 public:
  // Called from the loop when there may be a message, or room after a Send that failed.
  using OnReady = std::function<void()>;

  static absl::StatusOr<std::unique_ptr<Process>> Start(Loop& loop, Undertaker& undertaker,
                                                        OnReady on_ready);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  // False if there is no room now, or the process is gone: Receive will tell.
  bool Send(const Header& header, std::string_view payload = {});
  // The CPU time that it has used since the last call.
  Duration TakeCpuTime();

  // Nullopt if none is waiting.
  absl::StatusOr<std::optional<Message>> Receive(PayloadBuffer& buffer);

 private:
  Process(Undertaker& undertaker, pid_t pid, UniqueFd socket, UniqueFd lifeline);

  Undertaker& undertaker_;
  pid_t pid_;
  UniqueFd socket_;
  UniqueFd lifeline_;
  std::unique_ptr<FdWatch> watch_;
  Duration cpu_time_{};
  bool wants_room_ = false;
};

}  // namespace ptyd::screen
