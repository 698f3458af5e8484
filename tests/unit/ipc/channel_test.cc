#include "supervisor/ipc/channel.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/socket.h>

#include <string>
#include <variant>

#include "base/io.h"
#include "base/socket.h"

namespace ptyd::ipc {
namespace {

struct Ping {};

struct Parcel {
  std::string label;
  std::string_view bytes;

  static auto Fields(auto& m) { return std::tie(m.label, m.bytes); }
};

using Mail = std::variant<Ping, Parcel>;
using MailChannel = Channel<Mail, Mail>;

class ChannelTest : public testing::Test {
 protected:
  Arrival Next(std::span<UniqueFd> fds = {}) { return daemon_.Receive(buffer_, fds).status; }

  // Whether any copy of the pipe's other end is still open.
  static bool HasWriter(const Pipe& pipe) {
    char byte = 0;
    EXPECT_TRUE(SetNonBlocking(pipe.read_end.get()).ok());
    return read(pipe.read_end.get(), &byte, 1) < 0;
  }

  SocketPair sockets_ = MakeSocketPair(SOCK_SEQPACKET).value();
  MailChannel daemon_{std::move(sockets_.ours), Blocking::kNo};
  std::optional<MailChannel> helper_{std::in_place, std::move(sockets_.theirs), Blocking::kNo};
  std::array<char, 4096> buffer_{};
};

TEST_F(ChannelTest, MessagesArriveWholeAndInOrder) {
  const std::string bytes(3000, '\0');
  EXPECT_EQ(Next(), Arrival::kNothingYet);
  ASSERT_TRUE(helper_->Send(Ping{}));
  ASSERT_TRUE(helper_->Send(Parcel{"label", bytes}));
  const Received<Mail> first = daemon_.Receive(buffer_);
  EXPECT_EQ(first.status, Arrival::kMessage);
  EXPECT_TRUE(std::holds_alternative<Ping>(first.message));
  const Parcel parcel = std::get<Parcel>(daemon_.Receive(buffer_).message);
  EXPECT_EQ(parcel.label, "label");
  EXPECT_EQ(parcel.bytes, bytes);
}

TEST_F(ChannelTest, TooMuchOrNonsenseCostsOnlyThatMessage) {
  ASSERT_TRUE(helper_->Send(Parcel{.bytes = std::string(buffer_.size(), 'x')}));
  ASSERT_TRUE(helper_->SendPacket("nonsense"));
  ASSERT_TRUE(helper_->Send(Ping{}));
  EXPECT_EQ(Next(), Arrival::kMalformed);
  EXPECT_EQ(Next(), Arrival::kMalformed);
  EXPECT_EQ(Next(), Arrival::kMessage);
}

TEST_F(ChannelTest, AHeadThatIsTooLargeIsNotSent) {
  EXPECT_FALSE(helper_->Send(Parcel{.label = std::string(kMaxHeadBytes, 'x')}));
  EXPECT_EQ(errno, EMSGSIZE);
  EXPECT_EQ(Next(), Arrival::kNothingYet);
}

TEST_F(ChannelTest, AFullSocketDoesNotBlock) {
  while (daemon_.Send(Ping{})) {
  }
  EXPECT_EQ(errno, EAGAIN);
}

TEST_F(ChannelTest, APeersLastMessageArrivesEvenIfItLeftOursUnread) {
  ASSERT_TRUE(daemon_.Send(Ping{}));
  ASSERT_TRUE(helper_->Send(Ping{}));
  helper_.reset();
  EXPECT_EQ(Next(), Arrival::kMessage);
  EXPECT_EQ(Next(), Arrival::kClosed);
  EXPECT_FALSE(daemon_.Send(Ping{}));
  EXPECT_EQ(errno, EPIPE);
}

TEST_F(ChannelTest, DescriptorsAndTheSenderArriveWithTheirMessage) {
  const Pipe pipe = MakePipe().value();
  ASSERT_TRUE(daemon_.IdentifySenders());
  ASSERT_TRUE(helper_->Send(Ping{}, std::array{pipe.read_end.get(), pipe.write_end.get()}));
  std::array<UniqueFd, 3> fds;
  EXPECT_EQ(daemon_.Receive(buffer_, fds).sender, getpid());
  EXPECT_EQ(fcntl(fds[0].get(), F_GETFL) & O_ACCMODE, O_RDONLY);
  EXPECT_EQ(fcntl(fds[1].get(), F_GETFL) & O_ACCMODE, O_WRONLY);
  EXPECT_EQ(fcntl(fds[0].get(), F_GETFD), FD_CLOEXEC);
  EXPECT_FALSE(fds[2]);
}

TEST_F(ChannelTest, DescriptorsThatWereNotAskedForAreDropped) {
  for (const bool identify : {false, true}) {
    ASSERT_TRUE(!identify || daemon_.IdentifySenders());
    for (const size_t wanted : {0, 1}) {
      Pipe pipe = MakePipe().value();
      ASSERT_TRUE(helper_->Send(Ping{}, std::array{pipe.read_end.get(), pipe.write_end.get()}));
      pipe.write_end.Reset();
      EXPECT_TRUE(HasWriter(pipe));
      std::vector<UniqueFd> fds(wanted);
      EXPECT_EQ(Next(fds), Arrival::kMessage);
      EXPECT_FALSE(HasWriter(pipe));
    }
  }
}

}  // namespace
}  // namespace ptyd::ipc
