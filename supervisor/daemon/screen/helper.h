#pragma once

#include <functional>
#include <memory>

#include "base/status.h"
#include "supervisor/daemon/loop/loop.h"
#include "supervisor/daemon/screen/process.h"
#include "supervisor/ipc/channel.h"
#include "supervisor/ipc/screen_messages.h"

namespace ptyd::screen {

// One running ptyd-screen and the channel to it, watched by the loop. Nothing here waits or queues:
// an order that finds no room is for the caller to send again. Destroying this kills the process.
class Helper {
 public:
  // Called from the loop when there may be a report, or room after a Send that failed.
  using OnReady = std::function<void()>;

  static absl::StatusOr<std::unique_ptr<Helper>> Start(Loop& loop, ProcessStarter& starter,
                                                       OnReady on_ready);

  // False if there is no room now, or the process is gone: Receive will tell.
  bool Send(const Order& order);
  ipc::Received<Report> Receive(MessageBuffer& buffer) const { return channel_.Receive(buffer); }

  Duration TakeCpuTime() { return process_->TakeCpuTime(); }

 private:
  explicit Helper(UniqueFd socket) : channel_(std::move(socket), ipc::Blocking::kNo) {}

  ipc::Channel<Order, Report> channel_;
  std::unique_ptr<Process> process_;
  std::unique_ptr<FdWatch> watch_;
  bool wants_room_ = false;
};

}  // namespace ptyd::screen
