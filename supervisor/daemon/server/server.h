#pragma once

#include <sys/types.h>

#include <list>
#include <map>
#include <memory>
#include <optional>

#include "base/status.h"
#include "base/unique_fd.h"
#include "supervisor/daemon/server/peer.h"
#include "supervisor/daemon/server/services.h"

namespace ptyd {

// Accepts clients on a listening socket, and owns them. A request then takes this way:
//
//   Connection (frames) -> Peer (limits) -> Dispatch (requests.cc: who may) -> a handler -> Call
class Server {
 public:
  // If `only_uid` is set, every other user is turned away.
  static absl::StatusOr<std::unique_ptr<Server>> Create(Loop& loop, Shares& shares,
                                                        Services services, UniqueFd listener,
                                                        std::optional<uid_t> only_uid);

  // Takes no more clients or spawns. New clients wait in the socket for the next daemon.
  void Drain();
  // Whether every reply so far has been handed to the kernel.
  bool flushed();

 private:
  Server(Shares& shares, Services services, UniqueFd listener, std::optional<uid_t> only_uid)
      : shares_(shares), services_(services), listener_(std::move(listener)), only_uid_(only_uid) {}

  void Accept();
  void TurnAwayForLackOfFds(int error);
  absl::Status CheckRoomFor(uid_t uid) const;
  bool AcceptFromSandbox(UniqueFd socket, Credentials caller);
  void Admit(UniqueFd socket, Credentials caller);
  void AddPeer(UniqueFd socket, Credentials caller);
  void RemovePeer(std::list<std::optional<Peer>>::iterator peer, uid_t uid);

  Shares& shares_;
  Services services_;
  UniqueFd listener_;
  std::optional<uid_t> only_uid_;
  // Given up when none is left, so that a client can still be told so.
  UniqueFd spare_fd_;
  std::unique_ptr<FdWatch> watch_;
  std::map<uid_t, size_t> connections_;
  std::list<std::optional<Peer>> peers_;
};

}  // namespace ptyd
