#include "supervisor/helpers/relay/relay.h"

#include <sys/epoll.h>
#include <sys/socket.h>

#include <utility>
#include <variant>

namespace ptyd::relay {
namespace {

// Every other tag is twice a connection's number, plus 1 for its inner socket.
constexpr uint64_t kKeeperTag = UINT64_MAX;
constexpr uint64_t kResolverTag = UINT64_MAX - 1;
constexpr uint32_t kEveryEdge = EPOLLIN | EPOLLOUT | EPOLLET;

// More are dropped, and their resolvers ask again.
constexpr size_t kMaxQuestions = 1024;
constexpr int kQuestionsPerTurn = 64;
constexpr size_t kMaxQueryBytes = 512;

}  // namespace

Relay::Relay(KeeperChannel keeper, UniqueFd epoll)
    : keeper_(std::move(keeper)), epoll_(std::move(epoll)) {
  Watch(keeper_.fd(), kKeeperTag, kEveryEdge);
  reports_.Add(Started{});
}

void Relay::Run() {
  std::array<epoll_event, 256> events;
  while (running_ && reports_.Flush(keeper_)) {
    const int count =
        epoll_pwait(epoll_.get(), events.data(), events.size(), ready_.empty() ? -1 : 0, nullptr);
    for (int i = 0; i < count; ++i) Notice(events[i].data.u64, events[i].events);
    for (const uint64_t id : std::exchange(ready_, {})) Advance(id);
  }
}

void Relay::Watch(int fd, uint64_t tag, uint32_t events) {
  epoll_event event{.events = events, .data = {.u64 = tag}};
  if (epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, fd, &event) < 0) running_ = false;
}

void Relay::Notice(uint64_t tag, uint32_t events) {
  if (tag == kKeeperTag) return TakeOrders();
  if (tag == kResolverTag) return TakeQuestions();
  const auto found = connections_.find(tag / 2);
  if (found == connections_.end()) return;
  if ((events & EPOLLERR) != 0) found->second.NoteError(/*inside=*/tag % 2 == 1);
  ready_.insert(found->first);
}

void Relay::TakeOrders() {
  while (running_) {
    MessageBuffer buffer;
    Fds fds;
    const auto received = keeper_.Receive(buffer, fds);
    if (received.status == ipc::Arrival::kNothingYet) return;
    running_ = received.status == ipc::Arrival::kMessage;
    if (running_) std::visit([&](const auto& order) { this->Obey(order, fds); }, received.message);
  }
}

void Relay::Obey(const ServeNames& /*order*/, Fds& fds) {
  resolver_ = std::move(fds[0]);
  Watch(resolver_.get(), kResolverTag, EPOLLIN);
}

void Relay::Obey(const Address& order, Fds& /*fds*/) {
  const auto question = questions_.extract(order.ticket);
  if (!question) return;
  const std::string reply = DnsReply(question.mapped().query, order.ipv4);
  sendto(resolver_.get(), reply.data(), reply.size(), 0,
         reinterpret_cast<const sockaddr*>(&question.mapped().asker), sizeof(sockaddr_in));
}

void Relay::Obey(const Carry& order, Fds& fds) {
  Watch(fds[0].get(), order.connection * 2 + 1, kEveryEdge);
  Watch(fds[1].get(), order.connection * 2, kEveryEdge);
  std::optional<NameCheck> check;
  if (!order.host.empty()) check.emplace(order.host, order.port);
  connections_.try_emplace(order.connection, std::move(fds[0]), std::move(fds[1]), pipes_,
                           std::move(check));
  ready_.insert(order.connection);
}

void Relay::Obey(const Refuse& order, Fds& fds) {
  if (fds[0]) {
    Watch(fds[0].get(), order.connection * 2 + 1, kEveryEdge);
    connections_.try_emplace(order.connection, std::move(fds[0]));
  }
  const auto found = connections_.find(order.connection);
  if (found == connections_.end()) return;
  found->second.Refuse(order.text);
  ready_.insert(order.connection);
}

void Relay::Obey(const Cut& order, Fds& /*fds*/) { Close(order.connection); }

void Relay::TakeQuestions() {
  for (int i = 0; i < kQuestionsPerTurn; ++i) {
    std::array<char, kMaxQueryBytes> packet;
    sockaddr_in asker{};
    socklen_t asker_size = sizeof asker;
    const ssize_t size = recvfrom(resolver_.get(), packet.data(), packet.size(), 0,
                                  reinterpret_cast<sockaddr*>(&asker), &asker_size);
    if (size < 0) return;
    std::optional<DnsQuery> query = ParseDnsQuery({packet.data(), static_cast<size_t>(size)});
    if (!query || questions_.size() >= kMaxQuestions) continue;
    reports_.Add(LookUp{++last_ticket_, query->name});
    questions_.emplace(last_ticket_, Question{*std::move(query), asker});
  }
}

void Relay::Advance(uint64_t id) {
  const auto found = connections_.find(id);
  if (found == connections_.end()) return;
  switch (found->second.Advance()) {
    case Connection::Step::kWaiting:
      break;
    case Connection::Step::kMore:
      ready_.insert(id);
      break;
    case Connection::Step::kWrongName:
      reports_.Add(WrongName{id, found->second.fault()});
      break;
    case Connection::Step::kOver:
      Close(id);
  }
}

void Relay::Close(uint64_t id) {
  const auto closed = connections_.extract(id);
  if (closed) reports_.Add(Closed{id, closed.mapped().sent(), closed.mapped().received()});
}

}  // namespace ptyd::relay
