#include <poll.h>
#include <sys/socket.h>

#include <filesystem>

#include "base/io.h"
#include "base/socket.h"
#include "tests/support/system_test.h"

namespace ptyd::test {
namespace {

class ConnectTest : public SystemTest {
 protected:
  std::string socket_path() const { return dir_ / "ptyd.sock"; }

  UniqueFd ListenAs(const std::string& user) const {
    std::filesystem::permissions(dir_.path(), std::filesystem::perms::all);
    const ActAs server(user);
    return Must(ListenUnix(socket_path(), 0666));
  }

  // Both `check` and `run` fail in time, and the working system daemon is not used instead.
  void ExpectRefusal(const std::string& words) {
    daemon();
    const TimePoint start = MonotonicNow();
    Process check({.argv = {"ptyctl", "--socket", socket_path(), "check"}, .user = "alice"});
    Process run({.argv = {"ptyctl", "run", "--", "touch", dir_ / "ran"},
                 .user = "alice",
                 .env = {"PTYD_SOCKET=" + socket_path()}});
    for (const Finished& finished : {check.Wait(), run.Wait()}) {
      EXPECT_EQ(finished.status, 125);
      EXPECT_CONTAINS(finished.err, words);
      EXPECT_CONTAINS(finished.err, socket_path());
    }
    EXPECT_LT(MonotonicNow() - start, std::chrono::seconds(5));
    EXPECT_FALSE(Exists(dir_ / "ran"));
  }

  static std::string Complaint(const Args& argv, const std::string& user) {
    const Finished finished = Execute({.argv = argv, .user = user});
    EXPECT_EQ(finished.status, 125) << finished;
    return finished.err;
  }

  TempDir dir_;
};

UniqueFd AcceptOne(const UniqueFd& listener) {
  pollfd ready{.fd = listener.get(), .events = POLLIN};
  poll(&ready, 1, std::chrono::milliseconds(kPatience).count());
  return UniqueFd(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
}

TEST_F(ConnectTest, AMissingSocket) { ExpectRefusal("ENOENT"); }

TEST_F(ConnectTest, ARefusingSocket) {
  ListenAs("root").Reset();
  ExpectRefusal("ECONNREFUSED");
}

TEST_F(ConnectTest, ASilentSocket) {
  const UniqueFd listener = ListenAs("root");
  ExpectRefusal("ETIMEDOUT");
}

TEST_F(ConnectTest, AnotherUsersSocketIsSentNothing) {
  const UniqueFd listener = ListenAs("bob");
  ExpectRefusal("served by uid " + std::to_string(LookUp("bob").uid));
  EXPECT_EQ(Must(ReadAll(AcceptOne(listener).get(), 1024)), "");
}

TEST_F(ConnectTest, ASocketOfAnotherProtocol) {
  const UniqueFd listener = ListenAs("alice");
  Process check({.argv = {"ptyctl", "--socket", socket_path(), "check"}, .user = "alice"});
  const UniqueFd connection = AcceptOne(listener);
  Must(WriteAll(connection.get(), "HTTP/1.1 400 Bad Request\r\n\r\n"));
  const Finished finished = check.Wait();
  EXPECT_EQ(finished.status, 125);
  EXPECT_CONTAINS(finished.err, "EPROTO");
}

TEST_F(ConnectTest, PeerUidReplacesRoot) {
  EXPECT_EQ(Ptyctl({"--peer-uid", "0", "check"}).status, 0);
  EXPECT_CONTAINS(Ptyctl({"--peer-uid", "65534", "check"}).err,
                  "served by uid 0, not by uid 65534");
}

TEST_F(ConnectTest, SaysHowToJoinTheGroup) {
  daemon();
  const std::string outsider = Complaint({"ptyctl", "check"}, "carol");
  EXPECT_CONTAINS(outsider, "EACCES");
  EXPECT_CONTAINS(outsider, "usermod -aG ptyd carol");
  const Args old_login = {"setpriv",        "--reuid=alice", "--regid=alice",
                          "--clear-groups", "ptyctl",        "check"};
  EXPECT_CONTAINS(Complaint(old_login, "root"), "log in again, or run: newgrp ptyd");
}

TEST_F(ConnectTest, SaysHowToStartTheSocket) {
  daemon().Stop();
  const std::string complaint = Complaint({"ptyctl", "check"}, "alice");
  daemon().Start();
  EXPECT_CONTAINS(complaint, "systemctl enable --now ptyd.socket");
}

TEST_F(ConnectTest, SaysThatTheDaemonIsNotInstalled) {
  const std::string hide = "for d in /run /usr/lib/systemd; do mount -t tmpfs none $d; done";
  EXPECT_CONTAINS(Complaint({"unshare", "--mount", "sh", "-c", hide + "; ptyctl check"}, "root"),
                  "The daemon is not installed");
}

TEST_F(ConnectTest, SuggestsDirectModeWithoutSystemd) {
  const Args argv = {"unshare", "--mount", "sh", "-c", "mount -t tmpfs none /run; ptyctl check"};
  EXPECT_CONTAINS(Complaint(argv, "root"), "ptyd --direct");
}

TEST_F(ConnectTest, SaysHowToGetAUserManager) {
  EXPECT_CONTAINS(Complaint({"ptyctl", "--user", "check"}, "carol"),
                  "loginctl enable-linger carol");
}

class CheckTest : public ModeTest {};
INSTANTIATE_TEST_SUITE_P(, CheckTest, AllModes(), testing::PrintToStringParamName());

TEST_P(CheckTest, ExplainsEverythingThatIsMissing) {
  const Json server = PtyctlJson({"check"});
  const std::string text = PtyctlOk({"check"});
  EXPECT_EQ(server["socket"], daemon().socket_path());
  EXPECT_CONTAINS(text, server["mode"].text());
  for (const Json& feature : server["missing"].items())
    EXPECT_CONTAINS(text, feature.text() + ": ");
  EXPECT_EQ(Contains(text, "sessions end when the daemon does"), mode() == Mode::kDirect);
  EXPECT_EQ(Contains(text, "no memory cgroup controller. Fix:"),
            mode() != Mode::kDirect && Contains(server["missing"].Dump(), "memory-limit"));
}

}  // namespace
}  // namespace ptyd::test
