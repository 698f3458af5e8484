#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/status.h"
#include "base/unique_fd.h"
#include "client/lib/connection/ssh.h"
#include "client/lib/ssh_agent/agent_lender.h"
#include "proto/frame.h"
#include "proto/ptyd.pb.h"
#include "ptyd/client.h"

namespace ptyd::client {

// Frames to and from the daemon for the life of one socket or one ssh process. It never blocks.
class Transport {
 public:
  static absl::StatusOr<Transport> Open(const Endpoint& endpoint, bool may_prompt);

  int fd() const { return socket_.get(); }

  // Fails only for a request that is too large. A broken socket shows when it is read.
  absl::Status Send(const wire::Request& request);
  void Flush();
  bool has_unsent() const { return !unsent_.empty(); }

  // Reads once. An error means that the connection is over, and says why.
  absl::Status Receive();
  // The next reply that has been received. An error means that the peer is not a ptyd.
  absl::StatusOr<std::optional<wire::Reply>> NextReply();

  // Over ssh, once a reply has come.
  const std::optional<Surroundings>& remote_surroundings() const { return remote_; }

 private:
  Transport(UniqueFd socket, std::unique_ptr<SshProcess> ssh);

  absl::Status SeekMarker(std::string_view bytes);
  absl::Status Closed(int error);

  std::unique_ptr<SshProcess> ssh_;
  // Null over ssh, where the bridge has one.
  std::unique_ptr<AgentLender> agent_lender_;
  UniqueFd socket_;
  // But for its first `sent_` bytes.
  std::string unsent_;
  size_t sent_ = 0;
  FrameDecoder decoder_;
  // What came over ssh, for as long as the bridge's marker has not.
  std::optional<std::string> preamble_;
  std::optional<Surroundings> remote_;
};

// The error for a connection that the daemon's side has closed.
absl::Status ConnectionEnded(int error);

}  // namespace ptyd::client
