// Hosts that the policy leaves to a person.

#include <string>

#include "tests/system/sandbox/network_fixture.h"

namespace ptyd::test {
namespace {

class AskingTest : public NetworkTest {
 protected:
  // Starts a session that prints what it gets from `url`, and returns once that waits.
  std::string StartWaiting(const std::string& url) {
    std::string id = Spawn("curl -sS " + url, InBox());
    AwaitLogged("waiting");
    return id;
  }

  Json Requests(const std::string& user = "alice") {
    return PtyctlJson({"sandbox", "requests"}, user);
  }
};

TEST_F(AskingTest, OneAnswerCoversTheSandboxUntilAnotherIsGiven) {
  UseNetwork("unlisted = 'ask'");
  const std::string id = StartWaiting("good.test:8080/hello");
  ASSERT_EQ(Requests().size(), 1);
  EXPECT_EQ(Requests()[0]["host"], "good.test");
  EXPECT_EQ(Requests()[0]["port"], 8080);
  EXPECT_LACKS(SeenOutside(), "good.test");

  PtyctlOk({"sandbox", "allow", "box", "Good.test"});
  AwaitOutput(id, "hello from outside");
  EXPECT_EQ(Requests().size(), 0);
  EXPECT_CONTAINS(Works("curl -sS good.test/hello"), "hello from outside");
  EXPECT_CONTAINS(Shell("journalctl --sync; journalctl PTYD_EVENT=approved").out,
                  "good.test:8080 was approved by uid " + std::to_string(LookUp("alice").uid));

  const std::string open = Spawn(R"(python3 -uc 'import socket
s = socket.create_connection(("good.test", 80)); s.send(b"GET /where HTTP/1.1\r\n\r\n")
while True: print(s.recv(99))')",
                                 InBox());
  AwaitOutput(open, "200 OK");
  PtyctlOk({"sandbox", "deny", "box", "good.test:80"});
  AwaitOutput(open, "Connection reset");
  EXPECT_CONTAINS(Works("curl -sS good.test/hello"), "a person denied it");
}

TEST_F(AskingTest, AnUnansweredRequestFailsAndSaysHowToAllowIt) {
  UseNetwork("unlisted = 'ask'\nask_timeout = '1s'");
  EXPECT_CONTAINS(Works("curl -sS good.test/hello"),
                  "nobody answered within 1s. A person can allow it with: "
                  "ptyctl sandbox allow box good.test:80");
  EXPECT_EQ(LastRefusal(), "good.test:80 unanswered");
  EXPECT_EQ(Requests().size(), 0);
  PtyctlOk({"sandbox", "allow", "box", "good.test:80"});
  EXPECT_EQ(LastRefusal(), "none");
}

TEST_F(AskingTest, RequestsAreBounded) {
  UseNetwork("unlisted = 'ask'");
  EXPECT_CONTAINS(Works(R"(python3 -c 'import socket
held = [socket.create_connection((f"h{n % 16}.test", 80)) for n in range(32)]'
    curl -sS one-more.test)"),
                  "too many requests wait for an answer");
  EXPECT_EQ(Requests().size(), 16);
}

TEST_F(AskingTest, NoAnswerOverridesThePolicy) {
  UseNetwork("unlisted = 'ask'\ndenied_hosts = ['other.test']");
  Works("true");
  ExpectRefusal(Ptyctl({"sandbox", "allow", "box", "other.test"}), "denied_hosts:other.test");
  ExpectRefusal(Ptyctl({"sandbox", "allow", "box", "http://a.test/"}), "is a URL");
  for (const char* several : {"@github", "*.a.test"})
    ExpectRefusal(Ptyctl({"sandbox", "allow", "box", several}), "stands for several hosts");
  PtyctlOk({"sandbox", "allow", "box", "private.test"});
  EXPECT_CONTAINS(Works("curl -sS private.test"), "is not public");
  PtyctlOk({"sandbox", "rm", "box"});

  UseNetwork("hosts = ['good.test']");
  Works("true");
  ExpectRefusal(Ptyctl({"sandbox", "allow", "box", "other.test"}), "unlisted = \"deny\"");
  ExpectRefusal(Ptyctl({"sandbox", "publish", "box", "3000"}), "sandbox.publish");
}

TEST_F(AskingTest, NothingInsideCanAnswer) {
  UseNetwork("unlisted = 'ask'\napprovers = ['*']");
  StartWaiting("good.test/hello");
  EXPECT_CONTAINS(Works("ptyctl sandbox requests"), "good.test:80");
  for (const std::string& name : {std::string("box"), Box()["id"].text()})
    EXPECT_CONTAINS(Fails("ptyctl sandbox allow " + name + " good.test || exit 1"),
                    "inside a sandbox");
  EXPECT_CONTAINS(
      Fails("PTYD_SOCKET=/run/ptyd/ptyd.sock ptyctl sandbox allow box good.test || exit 1"),
      "ptyd.sock");
  EXPECT_EQ(Requests().size(), 1);
}

TEST_F(AskingTest, OnlyApproversAnswerAndTheyCanDoNothingElse) {
  UseNetwork("unlisted = 'ask'\npublish = true\napprovers = ['bob']");
  const std::string session = StartWaiting("good.test/hello");
  ExpectRefusal(Ptyctl({"sandbox", "allow", "box", "good.test"}), "profiles.net.sandbox.approvers");
  const std::string id = Requests("bob")[0]["sandboxId"].text();
  EXPECT_EQ(Ptyctl({"sandbox", "publish", id, "3000"}, "bob").status, 125);
  EXPECT_EQ(Ptyctl({"sandbox", "log", id}, "bob").status, 125);
  EXPECT_EQ(Ptyctl({"sandbox", "rm", id}, "bob").status, 125);
  PtyctlOk({"sandbox", "allow", id, "good.test"}, "bob");
  AwaitOutput(session, "hello from outside");
  EXPECT_EQ(Box()["answers"][0]["uid"], LookUp("bob").uid);
}

TEST_F(AskingTest, WithoutApproversOtherUsersSeeAndAnswerNothing) {
  UseNetwork("unlisted = 'ask'");
  StartWaiting("good.test/hello");
  EXPECT_EQ(Requests("bob").size(), 0);
  EXPECT_EQ(Ptyctl({"sandbox", "allow", Box()["id"].text(), "good.test"}, "bob").status, 125);
  EXPECT_EQ(Requests().size(), 1);
}

}  // namespace
}  // namespace ptyd::test
