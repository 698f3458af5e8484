#pragma once

#include <netinet/in.h>

#include <array>
#include <cstdint>
#include <map>
#include <set>

#include "base/unique_fd.h"
#include "supervisor/helpers/relay/connection.h"
#include "supervisor/helpers/relay/dns.h"
#include "supervisor/ipc/channel.h"
#include "supervisor/ipc/outbox.h"
#include "supervisor/ipc/relay_messages.h"

namespace ptyd::relay {

using KeeperChannel = ipc::Channel<Report, Order>;

// Obeys the keeper's orders (relay_messages.h), until the keeper is gone.
//
// Its epoll is edge-triggered, so that a connection never changes what it waits for. It has no
// timers: the keeper cuts what takes too long.
class Relay {
 public:
  Relay(KeeperChannel keeper, UniqueFd epoll);

  void Run();

 private:
  using Fds = std::array<UniqueFd, 2>;

  struct Question {
    DnsQuery query;
    sockaddr_in asker;
  };

  void Watch(int fd, uint64_t tag, uint32_t events);
  void Notice(uint64_t tag, uint32_t events);
  void TakeOrders();
  void Obey(const ServeNames& order, Fds& fds);
  void Obey(const Address& order, Fds& fds);
  void Obey(const Carry& order, Fds& fds);
  void Obey(const Refuse& order, Fds& fds);
  void Obey(const Cut& order, Fds& fds);
  void TakeQuestions();
  void Advance(uint64_t id);
  void Close(uint64_t id);

  KeeperChannel keeper_;
  ipc::Outbox<Report> reports_;
  UniqueFd epoll_;
  bool running_ = true;

  UniqueFd resolver_;
  // By ticket, until the keeper answers.
  std::map<uint64_t, Question> questions_;
  uint64_t last_ticket_ = 0;

  PipePool pipes_;
  std::map<uint64_t, Connection> connections_;
  // Those that have something to do in this round.
  std::set<uint64_t> ready_;
};

}  // namespace ptyd::relay
