#include "supervisor/daemon/server/server.h"

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <functional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/io.h"
#include "proto/errors.h"
#include "supervisor/daemon/loop/fd_reserve.h"

namespace ptyd {
namespace {

UniqueFd AcceptFrom(int listener) {
  return UniqueFd(accept4(listener, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
}

UniqueFd AnyFd(int like) { return UniqueFd(fcntl(like, F_DUPFD_CLOEXEC, 0)); }

}  // namespace

absl::StatusOr<std::unique_ptr<Server>> Server::Create(Loop& loop, Shares& shares,
                                                       Services services, UniqueFd listener,
                                                       std::optional<uid_t> only_uid) {
  PTYD_RETURN_IF_ERROR(SetNonBlocking(listener.get()));
  RefuseDescriptors(listener.get());
  std::unique_ptr<Server> server(new Server(shares, services, std::move(listener), only_uid));
  server->spare_fd_ = AnyFd(server->listener_.get());
  PTYD_ASSIGN_OR_RETURN(server->watch_,
                        loop.Watch(server->listener_.get(), EPOLLIN,
                                   [self = server.get()](uint32_t) { self->Accept(); }));
  services.sandboxes.ServeClientsWith(std::bind_front(&Server::AcceptFromSandbox, server.get()));
  return server;
}

void Server::Drain() {
  services_.draining = true;
  watch_.reset();
}

bool Server::flushed() {
  return std::ranges::all_of(
      peers_, [](std::optional<Peer>& peer) { return !peer || peer->connection().flushed(); });
}

void Server::Accept() {
  UniqueFd socket = AcceptFrom(listener_.get());
  if (!socket) {
    if (errno == EMFILE || errno == ENFILE) TurnAwayForLackOfFds(errno);
    return;
  }
  absl::StatusOr<Credentials> caller = PeerCredentials(socket.get());
  if (!caller.ok()) return SendRefusal(socket.get(), caller.status());
  Admit(std::move(socket), *std::move(caller));
}

bool Server::AcceptFromSandbox(UniqueFd socket, Credentials caller) {
  if (services_.draining) return false;
  if (SetNonBlocking(socket.get()).ok()) Admit(std::move(socket), std::move(caller));
  return true;
}

void Server::Admit(UniqueFd socket, Credentials caller) {
  absl::Status admitted = CheckRoomFor(caller.uid);
  admitted.Update(AsLimitIfExhausted(CheckFdReserve(socket.get())));
  if (!admitted.ok()) return SendRefusal(socket.get(), admitted);
  AddPeer(std::move(socket), std::move(caller));
}

void Server::TurnAwayForLackOfFds(int error) {
  spare_fd_.Reset();
  if (const UniqueFd socket = AcceptFrom(listener_.get())) {
    SendRefusal(socket.get(), AsLimitIfExhausted(ErrnoError(error, "cannot accept a client")));
  }
  spare_fd_ = AnyFd(listener_.get());
}

absl::Status Server::CheckRoomFor(uid_t uid) const {
  if (only_uid_ && uid != *only_uid_) {
    return MakeError(wire::Error::DENIED, absl::StrCat("this daemon serves only uid ", *only_uid_));
  }
  const size_t limit = services_.gatekeeper.host_rules().connections_per_uid;
  const auto open = connections_.find(uid);
  if (open == connections_.end() || open->second < limit) return absl::OkStatus();
  return MakeError(wire::Error::LIMIT_REACHED,
                   absl::StrCat("this user is at the limit of ", limit, " connections"));
}

void Server::AddPeer(UniqueFd socket, Credentials caller) {
  const uid_t uid = caller.uid;
  Share& share = shares_.Of(uid);
  const Share::Meter meter(share);
  ++connections_[uid];
  const auto place = peers_.emplace(peers_.end());
  Peer& peer = place->emplace(services_, std::move(socket), std::move(caller), share,
                              [this, place, uid] { RemovePeer(place, uid); });
  if (const absl::Status started = peer.Start(); !started.ok()) peer.connection().Refuse(started);
}

void Server::RemovePeer(std::list<std::optional<Peer>>::iterator peer, uid_t uid) {
  peers_.erase(peer);
  if (--connections_[uid] == 0) connections_.erase(uid);
}

}  // namespace ptyd
