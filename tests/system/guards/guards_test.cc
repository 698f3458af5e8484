// What one user sends must not change what the daemon believes, keeps, or does for another.

#include <csignal>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "tests/support/driver.h"
#include "tests/support/system_test.h"

namespace ptyd::test {
namespace {

using Guards = SystemTest;

TEST_F(Guards, SignalsAreBelievedOnlyFromSystemd) {
  Driver client(daemon(), "alice");
  const wire::Session session = client.Spawn(ScriptRequest("read line; exit 3"));
  const std::string path = "/org/freedesktop/systemd1/unit/" +
                           absl::StrReplaceAll(session.unit_name(), {{"-", "_2d"}, {".", "_2e"}});
  const Finished sent =
      Shell(absl::StrCat("for name in $(busctl list --unique | awk '$2 == ", daemon().pid(),
                         " { print $1 }'); do busctl emit --destination=$name ", path,
                         " org.freedesktop.DBus.Properties PropertiesChanged 'sa{sv}as' "
                         "org.freedesktop.systemd1.Unit 3 InactiveEnterTimestampMonotonic t 1 "
                         "ExecMainCode i 1 ExecMainStatus i 0 0 && echo sent; done"),
            "carol");
  EXPECT_CONTAINS(sent.out, "sent");
  // A round trip on the bus, which comes after them.
  PtyctlOk({"check"});
  client.Write(session.id(), "\n");
  EXPECT_EQ(Ending(client.AwaitEnd(session.id())), "EXIT_CODE 1 3");
}

TEST_F(Guards, UnknownFieldsAreNotStored) {
  // Field 15, with 16,384 bytes.
  const std::string unknown = std::string("\x7a\x80\x80\x01") + std::string(16384, 'x');
  wire::Request request = ScriptRequest("exec cat");
  wire::Lease& lease = *request.mutable_spawn()->mutable_lease();
  ASSERT_TRUE(lease.ParseFromString(unknown));
  ASSERT_TRUE(request.mutable_spawn()->mutable_limits()->ParseFromString(unknown));
  lease.set_token("token");
  Driver before(daemon(), "alice");
  const std::string id = before.Spawn(request).id();
  daemon().Crash();
  const wire::Session session = Driver(daemon(), "alice").Status(id);
  EXPECT_EQ(session.state(), wire::STATE_RUNNING);
  EXPECT_TRUE(session.leased());
  EXPECT_LT(session.ByteSizeLong(), unknown.size());
}

TEST_F(Guards, ASessionTakes64Viewers) {
  Driver client(daemon(), "alice");
  const std::string id = client.Spawn("read line");
  wire::Request watch = WatchRequest(id);
  watch.mutable_watch()->set_viewer(true);
  for (int i = 0; i < 64; ++i) client.Call(watch);
  EXPECT_CONTAINS(client.Ask(watch).error().message(), "limit of 64 viewers");
  client.Write(id, "\n");
  EXPECT_EQ(Ending(client.AwaitEnd(id)), "SUCCESS 1 0");
}

TEST_F(Guards, AProfilesQuotaEvictsNobodyElsesResults) {
  UsePolicy(R"(version = 1
               [profiles.default]
               default_for = ["*"]
               [profiles.scarce]
               allow = ["*"]
               quotas = { sessions_per_host = 1 })");
  const std::string kept = Spawn("true", {}, "bob");
  AwaitEnd(kept, "bob");
  Spawn("exec cat", {"--profile", "scarce"});
  EXPECT_EQ(StatusOf(kept, "bob")["result"].text(), "success");
}

// Only root's signals are calls to systemd. Another user's are sent by a thread of the daemon.
TEST_F(Guards, CancelledCallsToSystemdStillCountAgainstTheirUser) {
  Driver root(daemon(), "root");
  Driver bob(daemon(), "bob");
  const std::string roots = root.Spawn("exec cat");
  const std::string bobs = bob.Spawn("exec cat");
  const pid_t bus = std::stoi(daemon().Property("dbus.service", "MainPID"));
  kill(bus, SIGSTOP);
  for (int i = 0; i < 512; ++i) {
    wire::Request cancel;
    cancel.mutable_cancel()->set_request(root.Send(SignalRequest(roots, SIGCONT)));
    root.Send(cancel);
  }
  const wire::Reply refused = root.Ask(SignalRequest(roots, SIGCONT));
  const uint64_t admitted = bob.Send(SignalRequest(bobs, SIGCONT));
  kill(bus, SIGCONT);
  EXPECT_CONTAINS(refused.error().message(), "limit of 512 waiting signals");
  EXPECT_EQ(Refusal(bob.Receive(admitted)), "none");
  EXPECT_TRUE(
      Eventually([&] { return Refusal(root.Ask(SignalRequest(roots, SIGCONT))) == "none"; }));
}

TEST_F(Guards, NobodyCanMakeTheDaemonCloseADescriptor) {
  const Finished sent = Shell(absl::StrCat(R"(python3 -c '
import socket, sys
client = socket.socket(socket.AF_UNIX)
try: client.getsockopt(socket.SOL_SOCKET, 83)
except OSError: sys.exit("this kernel has no SO_PASSRIGHTS")
client.connect(sys.argv[1])
socket.send_fds(client, [b"x"], [0])' )",
                                           daemon().socket_path()),
                              "alice");
  EXPECT_TRUE(Contains(sent.err, "PermissionError") || Contains(sent.err, "no SO_PASSRIGHTS"))
      << sent;
}

}  // namespace
}  // namespace ptyd::test
