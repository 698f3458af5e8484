#include "client/lib/connection/transport.h"

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <utility>

#include "base/socket.h"
#include "client/lib/connection/local.h"
#include "proto/errors.h"
#include "proto/limits.h"

namespace ptyd::client {
namespace {

constexpr size_t kReceiveBytes = 64 * kKiB;
constexpr size_t kMaxPreambleBytes = 256 * kKiB;

absl::Status NotOurProtocol() {
  return WithReason(wire::Error::UNAVAILABLE,
                    ErrnoError(EPROTO, "the peer does not speak ptyd's protocol"));
}

bool ParseFrame(std::string_view frame, google::protobuf::MessageLite& message) {
  return message.ParseFromArray(frame.data(), static_cast<int>(frame.size()));
}

}  // namespace

absl::StatusOr<Transport> Transport::Open(const Endpoint& endpoint, bool may_prompt) {
  if (endpoint.host.empty()) {
    PTYD_ASSIGN_OR_RETURN(UniqueFd socket, ConnectLocal(endpoint));
    return Transport(std::move(socket), nullptr);
  }
  PTYD_ASSIGN_OR_RETURN(SocketPair pair, MakeSocketPair(SOCK_STREAM));
  PTYD_ASSIGN_OR_RETURN(auto ssh, SshProcess::Start(endpoint, pair.theirs.get(), may_prompt));
  return Transport(std::move(pair.ours), std::move(ssh));
}

Transport::Transport(UniqueFd socket, std::unique_ptr<SshProcess> ssh)
    : ssh_(std::move(ssh)), socket_(std::move(socket)) {
  if (ssh_) {
    preamble_.emplace();
  } else {
    agent_lender_ = std::make_unique<AgentLender>();
  }
}

absl::Status Transport::Send(const wire::Request& request) {
  const auto changed = agent_lender_ ? agent_lender_->OnRequest(request) : std::nullopt;
  PTYD_RETURN_IF_ERROR(AppendFrame(changed ? *changed : request, unsent_));
  Flush();
  return absl::OkStatus();
}

void Transport::Flush() {
  if (unsent_.empty()) return;
  const ssize_t count =
      send(fd(), unsent_.data() + sent_, unsent_.size() - sent_, MSG_DONTWAIT | MSG_NOSIGNAL);
  if (count >= 0) {
    sent_ += static_cast<size_t>(count);
    // Not after each send, or a long queue would be moved up again and again.
    if (sent_ >= unsent_.size() - sent_) unsent_.erase(0, std::exchange(sent_, 0));
  } else if (errno != EAGAIN) {
    // Replies that came before the break can still be read.
    shutdown(fd(), SHUT_RDWR);
    unsent_.clear();
    sent_ = 0;
  }
}

absl::Status Transport::Receive() {
  std::array<char, kReceiveBytes> buffer;
  const ssize_t count = recv(fd(), buffer.data(), buffer.size(), MSG_DONTWAIT);
  if (count < 0 && errno == EAGAIN) return absl::OkStatus();
  if (count <= 0) return Closed(count < 0 ? errno : ECONNRESET);
  const std::string_view bytes(buffer.data(), static_cast<size_t>(count));
  if (preamble_) return SeekMarker(bytes);
  decoder_.Feed(bytes);
  return absl::OkStatus();
}

absl::StatusOr<std::optional<wire::Reply>> Transport::NextReply() {
  while (true) {
    const auto frame = decoder_.Next();
    if (!frame.ok()) return NotOurProtocol();
    const std::optional<std::string_view>& payload = *frame;
    if (!payload) return std::nullopt;
    if (!ssh_ || remote_) {
      wire::Reply reply;
      if (!ParseFrame(*payload, reply)) return NotOurProtocol();
      if (agent_lender_) agent_lender_->OnReply(reply);
      return reply;
    }
    wire::Spawn login;
    if (!ParseFrame(*payload, login)) return NotOurProtocol();
    remote_ = {login.cwd(), {login.env().begin(), login.env().end()}, login.umask()};
  }
}

absl::Status Transport::SeekMarker(std::string_view bytes) {
  std::string& preamble = *preamble_;
  preamble += bytes;
  const size_t at = preamble.find(kBridgeMarker);
  if (at == std::string::npos) {
    return preamble.size() > kMaxPreambleBytes ? NotOurProtocol() : absl::OkStatus();
  }
  decoder_.Feed(std::string_view(preamble).substr(at + kBridgeMarker.size()));
  preamble_.reset();
  return absl::OkStatus();
}

absl::Status Transport::Closed(int error) {
  const std::string said = ssh_ ? ssh_->Finish() : "";
  return said.empty() ? ConnectionEnded(error) : MakeError(wire::Error::UNAVAILABLE, said);
}

absl::Status ConnectionEnded(int error) {
  return WithReason(wire::Error::UNAVAILABLE,
                    ErrnoError(error, "the connection to the supervisor ended"));
}

}  // namespace ptyd::client
