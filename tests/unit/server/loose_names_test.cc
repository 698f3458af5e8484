// What `loose_session` lets a key mean, and that nothing else gets those meanings.

#include <gmock/gmock.h>

#include "proto/errors.h"
#include "tests/unit/server/server_test.h"

namespace ptyd::test {
namespace {

class LooseNamesTest : public ServerTest {
 protected:
  // A finished session, since only so can a test choose the id.
  void Keep(const std::string& id, const std::string& name = "", uid_t uid = kAliceUid,
            bool from_inside = false) {
    stored::Spec spec;
    spec.set_from_inside(from_inside);
    spec.set_id(id);
    spec.set_name(name);
    spec.set_uid(uid);
    spec.set_sequence(host_.core->registry.NextSequence());
    stored::Status status;
    status.set_state(wire::STATE_EXITED);
    status.set_exited_at_monotonic_us(host_.loop.Now().time_since_epoch().count());
    auto file = SessionFile::Create(spec, std::move(status), kKiB).value();
    host_.core->registry.Add(
        std::make_unique<Session>(host_.context, std::move(file), std::nullopt), true);
  }

  std::string Find(const std::string& key, bool loose = true) {
    wire::Request request;
    request.set_session(key);
    request.set_loose_session(loose);
    request.mutable_status();
    const wire::Reply reply = Connect().Ask(request);
    return reply.has_session() ? reply.session().id() : VerdictOf(reply);
  }
};

TEST_F(LooseNamesTest, FourDigitsOfAnIdAreEnoughOnlyForAPerson) {
  Keep("pty_3fa85f64", "build");
  EXPECT_EQ(Find("pty_3fa8"), "pty_3fa85f64");
  EXPECT_EQ(Find("pty_3fa85f6"), "pty_3fa85f64");
  EXPECT_EQ(Find("pty_3fa8", false), "SESSION_NOT_FOUND: PTY session not found: pty_3fa8");
  EXPECT_EQ(Find("3fa85f64"), "SESSION_NOT_FOUND: PTY session not found: 3fa85f64");
  EXPECT_EQ(Find("pty_3fa"),
            "SESSION_NOT_FOUND: PTY session not found: pty_3fa; give at least 4 digits of an id\n"
            "  pty_3fa85f64  uid 1000, name build");
}

TEST_F(LooseNamesTest, AnAmbiguousStartListsOnlyTheCallersOwn) {
  Keep("pty_3fa80000");
  Keep("pty_3fa81111", "web");
  Keep("pty_3fa82222", "secret", kBobUid);
  EXPECT_EQ(Find("pty_3fa8"),
            "BAD_REQUEST: several ids start with pty_3fa8; give more digits\n"
            "  pty_3fa80000  uid 1000\n"
            "  pty_3fa81111  uid 1000, name web");
  EXPECT_EQ(Find("pty_3fa82"), "SESSION_NOT_FOUND: PTY session not found: pty_3fa82");
}

TEST_F(LooseNamesTest, ANameComesBeforeTheStartOfAnId) {
  Keep("pty_3fa85f64");
  Keep("pty_00000000", "pty_3fa8");
  EXPECT_EQ(Find("pty_3fa8"), "pty_00000000");
}

TEST_F(LooseNamesTest, ASandboxOrAnotherUserCannotNameADecoyAfterAnId) {
  Keep("pty_3fa85f64");
  Keep("pty_00000000", "pty_3fa8", kAliceUid, /*from_inside=*/true);
  EXPECT_EQ(Find("pty_3fa8"),
            "BAD_REQUEST: pty_3fa8 is both a name and the start of an id; give the whole id\n"
            "  pty_00000000  uid 1000, name pty_3fa8\n"
            "  pty_3fa85f64  uid 1000");
  Keep("pty_11111111", "pty_3fa85", kBobUid);
  Keep("pty_22222222", "pty_7777", kBobUid);
  const Registry& registry = host_.core->registry;
  const Scope all{.id_prefixes = true, .others_names = true};
  EXPECT_EQ(ReasonOf(registry.Find(all, "pty_3fa85").status()), wire::Error::BAD_REQUEST);
  EXPECT_EQ(registry.Find(all, "pty_7777").value()->id(), "pty_22222222");
}

TEST_F(LooseNamesTest, HistoryOfAnotherUserTakesTheRightToListThem) {
  wire::Request request;
  request.mutable_history()->set_uid(kBobUid);
  EXPECT_THAT(VerdictOf(Connect().Ask(request)), testing::StartsWith("DENIED"));
  request.set_all_users(true);
  EXPECT_EQ(VerdictOf(Connect().Ask(request)), "DENIED: not authorized");
}

}  // namespace
}  // namespace ptyd::test
