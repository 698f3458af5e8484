// The way of a request through framing, limits and the table of requests.

#include "supervisor/daemon/server/requests.h"

#include <gmock/gmock.h>

#include "supervisor/daemon/storage/encoded_fields.h"
#include "tests/unit/server/server_test.h"

namespace ptyd::test {
namespace {

using std::chrono::seconds;
using testing::HasSubstr;
using testing::StartsWith;

using RequestsTest = ServerTest;

wire::Request EmptyRequestOf(int type) {
  std::string body;
  AppendField(type, "", body);
  wire::Request request;
  EXPECT_TRUE(request.ParseFromString(body));
  return request;
}

TEST_F(RequestsTest, NothingIsServedBeforeTheHello) {
  PairedClient& client = ConnectSilently();
  for (const wire::Request::BodyCase type : ServedRequests()) {
    if (type == wire::Request::kHello) continue;
    EXPECT_EQ(VerdictOf(client.Ask(EmptyRequestOf(type))), "BAD_REQUEST: a hello must come first");
  }
}

TEST_F(RequestsTest, ATypeThatTheTableLacksIsRefused) {
  EXPECT_THAT(VerdictOf(Connect().Ask(EmptyRequestOf(999))), StartsWith("UNSUPPORTED"));
}

TEST_F(RequestsTest, NoRequestOfAStrangerShowsOrChangesASession) {
  Session& session = Start("a");
  const std::string before = session.status().SerializeAsString();
  PairedClient& bob = Connect(kBobUid);
  for (const bool all_users : {false, true}) {
    for (const wire::Request::BodyCase type : ServedRequests()) {
      wire::Request request = EmptyRequestOf(type);
      request.set_session(session.id());
      request.set_all_users(all_users);
      bob.Send(request);
      for (const wire::Reply& reply : bob.Replies()) {
        EXPECT_FALSE(reply.has_session() || reply.has_chunk() || reply.event().has_state() ||
                     reply.sessions().sessions_size() > 0)
            << type;
      }
    }
  }
  EXPECT_EQ(session.status().SerializeAsString(), before);
}

TEST_F(RequestsTest, AReusedIdEndsTheConnection) {
  PairedClient& client = Connect();
  wire::Request watch = On(Start("a"));
  watch.mutable_watch();
  watch.set_id(client.Send(watch));
  client.Send(watch);
  const wire::Reply last = client.Replies().back();
  EXPECT_EQ(last.id(), 0);
  EXPECT_THAT(VerdictOf(last), HasSubstr("that of an open request"));
  EXPECT_FALSE(client.connected());
}

TEST_F(RequestsTest, HalfAFrameHasADeadlineUnlessALeaseIsHeld) {
  PairedClient& plain = Connect();
  PairedClient& holder = Connect();
  wire::Request hold;
  hold.mutable_hold_lease()->set_token("token");
  holder.Ask(hold);
  for (PairedClient* client : {&plain, &holder}) client->SendBytes({"\0\0\0\x09", 4});
  host_.loop.Run(seconds(9));
  EXPECT_TRUE(plain.connected());
  host_.loop.Run(seconds(3600));
  EXPECT_THAT(VerdictOf(plain.Replies().at(0)), StartsWith("TIMED_OUT"));
  EXPECT_TRUE(holder.connected());
}

TEST_F(RequestsTest, AHugeRequestKeepsItsPlaceInTheOrder) {
  Session& session = Start("a");
  wire::Request huge = On(session);
  huge.set_id(10);
  huge.mutable_update()->set_title(std::string(100'000, 'x'));
  wire::Request small = On(session);
  small.set_id(11);
  small.mutable_update()->set_title("title");
  std::string frames;
  ASSERT_TRUE(AppendFrame(huge, frames).ok() && AppendFrame(small, frames).ok());
  PairedClient& client = Connect();
  client.SendBytes(frames);
  const std::vector<wire::Reply> replies = client.Replies();
  ASSERT_EQ(replies.size(), 2);
  EXPECT_THAT(VerdictOf(replies[0]), HasSubstr("the title: 100000 bytes is over the limit"));
  EXPECT_EQ(replies[1].session().title(), "title");
}

TEST_F(RequestsTest, AtTheMemoryLimitOnlySmallRequestsPass) {
  Session& session = Start("a");
  PairedClient& client = Connect();
  const Allowance::Claim all(alices_share_.memory, Share::kMaxMemoryBytes);
  wire::Request request = On(session);
  request.mutable_read();
  EXPECT_THAT(VerdictOf(client.Ask(request)), HasSubstr("buffered bytes"));
  request.mutable_write()->set_data(std::string(10'000, 'x'));
  EXPECT_THAT(VerdictOf(client.Ask(request)), HasSubstr("buffered bytes"));
  request.mutable_write()->set_data(std::string(1000, 'x'));
  EXPECT_TRUE(client.Ask(request).has_written());
}

TEST_F(RequestsTest, ListPagesCoverEverySessionOnceWithItsWholeCommandLine) {
  wire::Spawn spawn = SpawnNamed("");
  spawn.add_argv(std::string(300'000, 'x'));
  for (int i = 0; i < 5; ++i) ASSERT_TRUE(host_.Run(spawn).ok());
  PairedClient& client = Connect();
  wire::Request list;
  std::vector<int> page_sizes;
  do {
    list.mutable_list();
    const wire::Sessions page = client.Ask(list).sessions();
    for (const wire::Session& session : page.sessions()) EXPECT_EQ(session.argv(1), spawn.argv(1));
    page_sizes.push_back(page.sessions_size());
    list.mutable_list()->set_page(page.next_page());
  } while (list.list().page() != 0);
  EXPECT_THAT(page_sizes, testing::ElementsAre(2, 2, 1));
}

TEST_F(RequestsTest, WritesThatWaitAreBoundedInNumberAndAllAnswered) {
  Session& session = Start("a");
  wire::Request write = On(session);
  write.mutable_write()->set_data(std::string(kMaxWriteBytes, '\n'));
  Connect().Send(write);
  write.mutable_write()->clear_data();
  const std::array<PairedClient*, 2> clients = {&Connect(), &Connect()};
  for (size_t i = 0; i < 2048; ++i) clients.at(i % 2)->Send(write);
  EXPECT_THAT(VerdictOf(clients[1]->Replies().at(0)), HasSubstr("limit of 2048 writes"));
  host_.End(session);
  EXPECT_EQ(clients[0]->Replies().size() + clients[1]->Replies().size(), 2047);
}

TEST_F(RequestsTest, AReadOnlyConnectionCannotType) {
  wire::Request request = On(Start("a"));
  PairedClient& client = Connect();
  request.mutable_watch()->set_read_only(true);
  client.Ask(request);
  request.mutable_write()->set_data("x");
  EXPECT_EQ(VerdictOf(client.Ask(request)), "DENIED: this connection joined the session read-only");
  EXPECT_TRUE(Connect().Ask(request).has_written());
}

TEST_F(RequestsTest, ClosingGivesEverythingBack) {
  Session& session = Start("a");
  const size_t memory_before = alices_share_.memory.used();
  PairedClient& client = Connect();
  wire::Request request = On(session);
  request.mutable_watch()->set_viewer(true);
  client.Ask(request);
  request.mutable_watch_list()->set_activity(true);
  client.Ask(request);
  request.mutable_hold_lease()->set_token("token");
  client.Ask(request);
  EXPECT_EQ(alices_share_.open_requests.used(), 2);
  client.Close();
  EXPECT_EQ(alices_share_.open_requests.used(), 0);
  EXPECT_EQ(alices_share_.list_streams.used(), 0);
  EXPECT_EQ(alices_share_.memory.used(), memory_before);
  EXPECT_EQ(session.viewers(), 0);
}

TEST_F(RequestsTest, ASandboxLeavesItsUserHalfOfEachAllowance) {
  PairedClient& inside = Connect(kAliceUid, "pty_00000000");
  PairedClient& outside = Connect();
  Allowance& requests = alices_share_.open_requests;
  const Allowance::Claim taken(requests, requests.limit() / 2);
  wire::Request list;
  list.mutable_list();
  EXPECT_THAT(VerdictOf(inside.Ask(list)), HasSubstr("of which sandboxes may use half"));
  EXPECT_EQ(VerdictOf(outside.Ask(list)), "OK");
}

}  // namespace
}  // namespace ptyd::test
