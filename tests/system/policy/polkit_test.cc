#include <optional>

#include "tests/support/connection.h"
#include "tests/system/policy/fixture.h"

namespace ptyd::test {
namespace {

// bob asks about a session of alice's, and the guest's real polkitd decides.
class PolkitTest : public SystemTest {
 protected:
  void TearDown() override {
    rule_.reset();
    RestartPolkit();
    SystemTest::TearDown();
  }

  static void RestartPolkit() {
    MustShell("systemctl reset-failed polkit || :; systemctl restart polkit");
  }

  // `action` can name several, as in "read|type".
  void GrantBob(const std::string& action) {
    rule_.reset();
    rule_.emplace("/etc/polkit-1/rules.d/10-ptyd-test.rules",
                  "polkit.addRule(function(action, subject) {\n"
                  "  if (action.id.match(/^org.ptyd.sessions.(" +
                      action +
                      ")$/) && subject.user == 'bob')\n"
                      "    return polkit.Result.YES;\n"
                      "});\n");
    RestartPolkit();
  }

  wire::Request RequestFor(const std::string& action) const {
    wire::Request request = RequestOn(action == "list" ? "" : session_);
    request.set_all_users(true);
    if (action == "list") request.mutable_list();
    if (action == "read") request.mutable_read();
    if (action == "type") request.mutable_write()->set_data("typed\n");
    if (action == "manage") request.mutable_stop();
    return request;
  }

  // Opens a viewer of bob's, and gives whether it is told to answer the program's queries.
  bool BecomesAnswerer(Connection& bob) {
    wire::Request watch = RequestFor("");
    watch.mutable_watch()->set_viewer(true);
    const uint64_t stream = bob.Send(watch);
    EXPECT_TRUE(bob.Receive(stream).has_session());
    PtyctlOk({"write", session_, "x"});
    wire::Reply reply;
    while (!reply.event().has_output() && !reply.event().has_answerer())
      reply = bob.Receive(stream);
    return reply.event().answerer();
  }

  Connection Connect(const std::string& user) { return {daemon().socket_path(), user}; }

  const Args actions_ = {"list", "read", "type", "manage"};
  const std::string session_ = Spawn("exec cat");
  std::optional<ScopedFile> rule_;
};

TEST_F(PolkitTest, ByDefaultOnlyRootActsOnOthersSessions) {
  for (const std::string& action : actions_) {
    EXPECT_EQ(Connect("bob").Ask(RequestFor(action)).error().reason(), wire::Error::DENIED)
        << action;
  }
  ExpectRefusal(Ptyctl({"list", "--all-users"}, "bob"),
                "org.ptyd.sessions.list: polkit has no agent");
  ExpectRefusal(Ptyctl({"status", session_}, "bob"), "PTY session not found");
  EXPECT_EQ(RawOutput(session_), "");
  for (const std::string& action : actions_) Connect("root").Call(RequestFor(action));
  EXPECT_EQ(StatusOf(session_)["result"], "stopped");
}

TEST_F(PolkitTest, EachActionGrantsOnlyItself) {
  for (const std::string& granted : actions_) {
    GrantBob(granted);
    for (const std::string& action : actions_) {
      const wire::Reply reply = Connect("bob").Ask(RequestFor(action));
      EXPECT_EQ(!reply.has_error(), action == granted)
          << action << " with " << granted << ": " << reply.error().message();
    }
  }
  EXPECT_CONTAINS(RawOutput(session_), "typed");
  EXPECT_EQ(StatusOf(session_)["result"], "stopped");
}

TEST_F(PolkitTest, AViewerWhoMayOnlyReadChangesNothing) {
  GrantBob("read");
  Connection bob = Connect("bob");
  EXPECT_FALSE(BecomesAnswerer(bob));
  wire::Request watch = RequestFor("");
  watch.mutable_watch()->set_viewer(true);
  for (int viewers = 0; viewers < 65; ++viewers) ASSERT_EQ(bob.Call(watch).session().viewers(), 0);

  GrantBob("read|type");
  EXPECT_TRUE(BecomesAnswerer(bob));
}

TEST_F(PolkitTest, AWriteResizesOnlyForWhoeverMayResize) {
  wire::Request write = RequestFor("type");
  write.mutable_write()->mutable_size()->set_cols(33);
  write.mutable_write()->mutable_size()->set_rows(11);
  const auto columns = [&] {
    wire::Request status = RequestOn(session_);
    status.mutable_status();
    return Connect("alice").Call(status).session().size().cols();
  };
  GrantBob("type");
  Connect("bob").Call(write);
  AwaitOutput(session_, "typed");
  EXPECT_EQ(columns(), 120);

  GrantBob("type|manage");
  Connect("bob").Call(write);
  EXPECT_EQ(columns(), 33);
}

TEST_F(PolkitTest, ConsentToTypeIsNeverRemembered) {
  const std::string action = Shell("pkaction --verbose --action-id org.ptyd.sessions.type").out;
  EXPECT_CONTAINS(action, "auth_admin");
  EXPECT_LACKS(action, "keep");
  GrantBob("type");
  Connection bob = Connect("bob");
  bob.Call(RequestFor("type"));
  GrantBob("read");
  EXPECT_EQ(bob.Ask(RequestFor("type")).error().reason(), wire::Error::DENIED);
}

TEST_F(PolkitTest, TypingTakesAnAdministratorsPasswordEachTime) {
  rule_.emplace("/etc/polkit-1/rules.d/10-ptyd-test.rules",
                "polkit.addAdminRule(function() { return ['unix-user:carol']; });\n");
  RestartPolkit();
  MustShell("echo carol:open-sesame | chpasswd");
  const Afterwards lock("passwd --lock carol");
  Command write = PtyctlCommand({"--all-users", "write", session_, "typed\r"}, "bob");
  write.terminal = TerminalSize();
  for (const bool right : {true, false}) {
    Process bob(write);
    bob.Expect("Password: ");
    // Turning echo off discards what has been typed.
    ASSERT_TRUE(Eventually([&] { return (bob.TerminalModes().c_lflag & ECHO) == 0; }));
    bob.Write(right ? "open-sesame\r" : "wrong\r");
    EXPECT_EQ(bob.Wait().status, right ? 0 : 125) << bob.out();
  }
  AwaitOutput(session_, "typed\r\ntyped\r\n");
  EXPECT_EQ(RawOutput(session_), "typed\r\ntyped\r\n");
}

TEST_F(PolkitTest, ASlowPolkitDelaysNobodyElse) {
  GrantBob("list");
  Connection bob = Connect("bob");
  uint64_t asked = 0;
  {
    Systemctl({"kill", "--signal=STOP", "polkit"});
    const Afterwards resume("systemctl kill --signal=CONT polkit");
    asked = bob.Send(RequestFor("list"));
    EXPECT_EQ(PtyctlOk({"run", "echo", "served"}), "served");
  }
  EXPECT_EQ(bob.Receive(asked).sessions().sessions(0).id(), session_);
}

TEST_F(PolkitTest, WithoutPolkitTheAnswerIsNo) {
  GrantBob("list");
  Systemctl({"mask", "--now", "--runtime", "polkit"});
  const Afterwards unmask("systemctl unmask --runtime polkit");
  EXPECT_TRUE(Connect("bob").Ask(RequestFor("list")).has_error());
}

}  // namespace
}  // namespace ptyd::test
