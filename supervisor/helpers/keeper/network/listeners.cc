#include "supervisor/helpers/keeper/network/listeners.h"

#include <sys/epoll.h>
#include <sys/socket.h>

#include <cerrno>
#include <chrono>
#include <utility>

namespace ptyd::network {

Listeners::Listeners(helper::EventLoop& loop, std::function<bool()> has_room)
    : loop_(loop), has_room_(std::move(has_room)) {}

void Listeners::Add(UniqueFd listener, std::function<void(UniqueFd)> accepted) {
  Listener& added = listeners_.emplace_back(Listener{std::move(listener), std::move(accepted)});
  added.watch =
      loop_.Watch(added.socket.get(), EPOLLIN, [this, &added](uint32_t) { Accept(added); });
}

void Listeners::Resume() {
  if (has_room_()) SetListening(true);
}

void Listeners::Accept(const Listener& listener) {
  if (!has_room_()) return SetListening(false);
  UniqueFd socket(accept4(listener.socket.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
  if (socket) return listener.accepted(std::move(socket));
  if (errno == EAGAIN || errno == ECONNABORTED) return;
  // Descriptors or memory have run out, and the listener would stay ready.
  SetListening(false);
  retry_ = loop_.After(std::chrono::milliseconds(100), [this] { Resume(); });
}

void Listeners::SetListening(bool listening) {
  for (const Listener& listener : listeners_)
    listener.watch->SetEvents(listening ? uint32_t{EPOLLIN} : 0);
}

}  // namespace ptyd::network
