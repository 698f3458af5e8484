#pragma once

#include <functional>
#include <list>
#include <memory>

#include "base/unique_fd.h"
#include "supervisor/helpers/loop/event_loop.h"

namespace ptyd::network {

// Accepts connections on several sockets, for as long as there is room for them. The others wait
// in the kernel, where they cost the keeper no descriptor.
class Listeners {
 public:
  Listeners(helper::EventLoop& loop, std::function<bool()> has_room);

  void Add(UniqueFd listener, std::function<void(UniqueFd)> accepted);
  // Call it when there may be room again.
  void Resume();

 private:
  struct Listener {
    UniqueFd socket;
    std::function<void(UniqueFd)> accepted;
    std::unique_ptr<helper::EventLoop::FdWatch> watch;
  };

  void Accept(const Listener& listener);
  void SetListening(bool listening);

  helper::EventLoop& loop_;
  std::function<bool()> has_room_;
  std::list<Listener> listeners_;
  std::unique_ptr<helper::EventLoop::Timer> retry_;
};

}  // namespace ptyd::network
