#pragma once

#include <sys/socket.h>

#include <array>
#include <list>
#include <optional>
#include <string>
#include <vector>

#include "supervisor/daemon/server/peer.h"
#include "tests/unit/session/session_fixture.h"

namespace ptyd::test {

// The client's end of a socket pair, whose other end is a real Peer.
class PairedClient {
 public:
  PairedClient(FakeHost& host, Services& services, const Credentials& caller) : host_(host) {
    SocketPair pair = MakeSocketPair(SOCK_STREAM).value();
    socket_ = std::move(pair.theirs);
    peer_.emplace(services, std::move(pair.ours), caller, host.shares.Of(caller.uid),
                  [this] { peer_.reset(); });
    EXPECT_TRUE(peer_->Start().ok());
  }

  bool connected() const { return peer_.has_value(); }

  void SendBytes(std::string_view bytes) {
    do {
      const ssize_t count =
          send(socket_.get(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
      ASSERT_GT(count, 0);
      bytes.remove_prefix(static_cast<size_t>(count));
      host_.loop.Run();
    } while (!bytes.empty());
  }

  // Gives the request's id.
  uint64_t Send(wire::Request request) {
    if (request.id() == 0) request.set_id(++last_id_);
    std::string frame;
    EXPECT_TRUE(AppendFrame(request, frame).ok());
    SendBytes(frame);
    return request.id();
  }

  // All that the daemon has to say by now.
  std::vector<wire::Reply> Replies() {
    std::array<char, 64 * kKiB> buffer;
    for (ssize_t count = 1; count > 0;) {
      host_.loop.Run();
      count = recv(socket_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
      if (count > 0) decoder_.Feed({buffer.data(), static_cast<size_t>(count)});
    }
    std::vector<wire::Reply> replies;
    while (const std::optional<std::string_view> frame = decoder_.Next().value()) {
      EXPECT_TRUE(replies.emplace_back().ParseFromString(std::string(*frame)));
    }
    return replies;
  }

  // The first of them.
  wire::Reply Ask(const wire::Request& request) {
    Send(request);
    return Replies().at(0);
  }

  void Close() {
    socket_.Reset();
    host_.loop.Run();
  }

 private:
  FakeHost& host_;
  UniqueFd socket_;
  FrameDecoder decoder_;
  uint64_t last_id_ = 0;
  std::optional<Peer> peer_;
};

class ServerTest : public SessionFixture {
 protected:
  PairedClient& ConnectSilently(uid_t uid = kAliceUid, const std::string& sandbox_id = "") {
    return clients_.emplace_back(host_, services_,
                                 Credentials{.uid = uid, .sandbox_id = sandbox_id});
  }

  PairedClient& Connect(uid_t uid = kAliceUid, const std::string& sandbox_id = "") {
    PairedClient& client = ConnectSilently(uid, sandbox_id);
    wire::Request hello;
    hello.mutable_hello()->set_version(kProtocolVersion);
    EXPECT_TRUE(client.Ask(hello).has_welcome());
    return client;
  }

  static wire::Request On(const Session& session) {
    wire::Request request;
    request.set_session(session.id());
    return request;
  }

  // As in "DENIED: the message", or "OK".
  static std::string VerdictOf(const wire::Reply& reply) {
    return Verdict(reply.has_error() ? FromWire(reply.error()) : absl::OkStatus());
  }

  Share& alices_share_ = host_.shares.Of(kAliceUid);

 private:
  Services services_{host_.backend,        host_.gatekeeper,      host_.audit,
                     host_.core->registry, host_.core->sandboxes, host_.core->spawner,
                     host_.core->leases,   host_.extras,          host_.extras,
                     host_.shares,         host_.loop_figures};
  std::list<PairedClient> clients_;
};

}  // namespace ptyd::test
