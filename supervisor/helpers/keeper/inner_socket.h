#pragma once

#include <deque>
#include <functional>
#include <list>
#include <memory>

#include "base/unique_fd.h"
#include "supervisor/helpers/loop/event_loop.h"

namespace ptyd {

// The socket by which ptyctl works inside a sandbox. For each client, the keeper asks the daemon
// for a connection that is bound to this sandbox, and copies bytes between the two without reading
// them. While the daemon is away, new clients wait, as they would at its own socket.
class InnerSocket {
 public:
  // `listener` is bound already. `ask` asks the daemon for one connection.
  InnerSocket(helper::EventLoop& loop, UniqueFd listener, std::function<void()> ask);
  ~InnerSocket();

  void OnConnection(UniqueFd daemon);
  // For a new daemon, which knows nothing of what the last one was asked.
  void AskAgain() const;

 private:
  class Link;

  void Accept();
  void UpdateWatch();

  helper::EventLoop& loop_;
  UniqueFd listener_;
  std::function<void()> ask_;
  std::unique_ptr<helper::EventLoop::FdWatch> watch_;
  std::deque<UniqueFd> waiting_;
  std::list<std::unique_ptr<Link>> links_;
};

}  // namespace ptyd
