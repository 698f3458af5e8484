#include "supervisor/daemon/screen/helper.h"

#include <sys/epoll.h>
#include <sys/socket.h>

#include <utility>

#include "base/socket.h"

namespace ptyd::screen {

absl::StatusOr<std::unique_ptr<Helper>> Helper::Start(Loop& loop, ProcessStarter& starter,
                                                      OnReady on_ready) {
  PTYD_ASSIGN_OR_RETURN(SocketPair sockets, MakeSocketPair(SOCK_SEQPACKET));
  std::unique_ptr<Helper> helper(new Helper(std::move(sockets.ours)));
  PTYD_ASSIGN_OR_RETURN(helper->process_, starter.Start(std::move(sockets.theirs)));
  const auto on_events = [self = helper.get(), on_ready = std::move(on_ready)](uint32_t) {
    if (std::exchange(self->wants_room_, false)) self->watch_->SetEvents(EPOLLIN);
    on_ready();
  };
  PTYD_ASSIGN_OR_RETURN(helper->watch_, loop.Watch(helper->channel_.fd(), EPOLLIN, on_events));
  return helper;
}

bool Helper::Send(const Order& order) {
  if (wants_room_) return false;
  if (channel_.Send(order)) return true;
  wants_room_ = true;
  watch_->SetEvents(EPOLLIN | EPOLLOUT);
  return false;
}

}  // namespace ptyd::screen
