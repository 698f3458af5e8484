#include <gtest/gtest.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <list>
#include <optional>
#include <random>
#include <string>
#include <string_view>
#include <utility>

#include "supervisor/helpers/relay/connection.h"

namespace ptyd::relay {
namespace {

std::pair<UniqueFd, UniqueFd> TcpPair() {
  const UniqueFd listener(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* any = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  const int small = 64 * 1024;
  setsockopt(listener.get(), SOL_SOCKET, SO_SNDBUF, &small, sizeof small);
  EXPECT_TRUE(bind(listener.get(), any, size) == 0 && listen(listener.get(), 1) == 0 &&
              getsockname(listener.get(), any, &size) == 0);
  UniqueFd peer(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  EXPECT_EQ(connect(peer.get(), any, size), 0);
  return {std::move(peer),
          UniqueFd(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK))};
}

// A client and a server, with a Connection between them.
struct Carried {
  explicit Carried(PipePool& pipes) {
    std::signal(SIGPIPE, SIG_IGN);
    auto inner = TcpPair();
    auto outer = TcpPair();
    client = std::move(inner.first);
    server = std::move(outer.first);
    connection.emplace(std::move(inner.second), std::move(outer.second), pipes,
                       NameCheck("a.test", 80));
  }

  void Advance() {
    if (!connection) return;
    const Connection::Step step = connection->Advance();
    if (step == Connection::Step::kWrongName) connection->Refuse(connection->fault());
    if (step == Connection::Step::kOver) connection.reset();
  }

  // Sends `bytes` on the other socket meanwhile, and then ends that direction.
  std::string ReadToEnd(const UniqueFd& reader, std::optional<std::string_view> bytes = {}) {
    const int writer = (&reader == &client ? server : client).get();
    std::string text;
    for (std::array<char, 65536> buffer;; Advance()) {
      if (bytes) bytes->remove_prefix(Offer(writer, *bytes));
      if (bytes && bytes->empty() && shutdown(writer, SHUT_WR) == 0) bytes.reset();
      const ssize_t size = recv(reader.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
      if (size > 0) text.append(buffer.data(), static_cast<size_t>(size));
      if (size == 0) return text;
      if (size < 0 && errno != EAGAIN) return text + "<reset>";
    }
  }

  static size_t Offer(int socket, std::string_view bytes) {
    return static_cast<size_t>(
        std::max<ssize_t>(send(socket, bytes.data(), bytes.size(), MSG_DONTWAIT), 0));
  }

  UniqueFd client;
  UniqueFd server;
  std::optional<Connection> connection;
};

TEST(RelayConnection, EachDirectionEndsByItself) {
  PipePool pipes;
  Carried carried(pipes);
  EXPECT_EQ(carried.ReadToEnd(carried.server, "question"), "question");
  EXPECT_EQ(carried.connection->sent(), 8);
  EXPECT_EQ(carried.ReadToEnd(carried.client, "answer"), "answer");
  EXPECT_FALSE(carried.connection);
}

TEST(RelayConnection, AResetIsPassedOnAfterWhatCameBeforeIt) {
  PipePool pipes;
  Carried carried(pipes);
  Carried::Offer(carried.server.get(), "half of it");
  const linger at_once{1, 0};
  setsockopt(carried.server.get(), SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
  carried.server.Reset();
  EXPECT_EQ(carried.ReadToEnd(carried.client), "half of it<reset>");
}

TEST(RelayConnection, AWrongNameReachesNoServerAndIsExplained) {
  PipePool pipes;
  Carried carried(pipes);
  Carried::Offer(carried.client.get(), "GET / HTTP/1.1\r\nHost: b.test\r\n\r\n");
  const std::string reply = carried.ReadToEnd(carried.client);
  EXPECT_TRUE(reply.starts_with("HTTP/1.1 403 ")) << reply;
  EXPECT_TRUE(reply.ends_with("\r\n\r\nits Host header names b.test\n")) << reply;
  EXPECT_EQ(carried.ReadToEnd(carried.server), "<reset>");
}

TEST(RelayConnection, NoByteIsLostWhileOthersHoldEveryPipe) {
  std::string bytes(2 << 20, '\0');
  std::minstd_rand random(1);
  for (char& byte : bytes) byte = static_cast<char>(random());
  PipePool pipes;
  Carried with_pipe(pipes);
  EXPECT_TRUE(with_pipe.ReadToEnd(with_pipe.client, bytes) == bytes);

  std::list<PipePool::Pipe> held;
  while (auto pipe = pipes.Borrow()) held.push_back(*std::move(pipe));
  EXPECT_EQ(held.size(), 8);
  Carried without(pipes);
  EXPECT_TRUE(without.ReadToEnd(without.client, bytes) == bytes);
}

}  // namespace
}  // namespace ptyd::relay
