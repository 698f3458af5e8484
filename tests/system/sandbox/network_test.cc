// What a sandbox can and cannot reach by its policy alone.

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <string>

#include "supervisor/helpers/relay/confine.h"
#include "tests/system/sandbox/network_fixture.h"

namespace ptyd::test {
namespace {

constexpr char kGreeting[] = "hello from outside";
const std::string kCurl = "curl -sS --fail-with-body --cacert cert.pem ";

std::string Python(const std::string& code) { return "python3 -uc 'import socket\n" + code + "'"; }

class NetworkModeTest : public NetworkTest, public testing::WithParamInterface<Mode> {
 protected:
  Mode mode() const override { return GetParam(); }
};
INSTANTIATE_TEST_SUITE_P(, NetworkModeTest, AllModes(), testing::PrintToStringParamName());

TEST_P(NetworkModeTest, CurlReachesOnlyWhatIsAllowed) {
  UseNetwork("hosts = ['*.test']\ndenied_hosts = ['other.test']");
  EXPECT_CONTAINS(Works("! env | grep -i _proxy; " + kCurl + "https://GOOD.test./hello"),
                  kGreeting);
  const Json closed = AwaitLogged("closed");
  EXPECT_EQ(closed["host"], "good.test");
  EXPECT_EQ(closed["port"], 443);
  EXPECT_EQ(closed["rule"], "hosts:*.test");
  EXPECT_GT(closed["receivedBytes"].number(), closed["sentBytes"].number());

  EXPECT_CONTAINS(Fails(kCurl + "https://other.test/"), "Could not resolve host");
  EXPECT_EQ(LastRefusal(), "other.test denied_hosts:other.test");
  EXPECT_CONTAINS(Fails(kCurl + "http://good.test:8080/"),
                  "ptyd: the sandbox may not reach good.test:8080: the policy does not list it.");
  EXPECT_EQ(LastRefusal(), "good.test:8080 unlisted");
  EXPECT_LACKS(SeenOutside(), "8080");
}

TEST_F(NetworkTest, GitAndPipWorkUnchanged) {
  UseNetwork("hosts = ['good.test', 'good.test:22', 'other.test:80']");
  const TempDir keys("alice", "/srv");
  MustShell("cd " + keys.path() + R"(; ssh-keygen -q -t ed25519 -N "" -f key
    git init -q project; cd project; echo text >file; git add .
    git -c user.name=a -c user.email=a@a.test commit -qm first; git update-server-info)",
            "alice");
  const ScopedFile key("/home/alice/.ssh/authorized_keys", Contents(keys / "key.pub"), "alice");
  MustShell("cd " + web_.path() + "; cp -r " + keys / "project/.git project.git" + R"(
    mkdir -p simple/tiny tiny-1.dist-info; echo 'print("tiny runs")' >tiny.py
    printf 'Metadata-Version: 2.1\nName: tiny\nVersion: 1\n' >tiny-1.dist-info/METADATA
    printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\n' >tiny-1.dist-info/WHEEL
    touch tiny-1.dist-info/RECORD
    python3 -m zipfile -c simple/tiny/tiny-1-py3-none-any.whl tiny.py tiny-1.dist-info)");

  const std::string git =
      "GIT_SSL_CAINFO=cert.pem GIT_SSH_COMMAND='ssh -F none -i " + keys / "key" +
      " -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null' git clone -q ";
  EXPECT_CONTAINS(Works(git + "https://good.test/project.git a; cat a/file"), "text");
  EXPECT_CONTAINS(Works(git + "good.test:" + keys / "project b; cat b/file"), "text");
  EXPECT_CONTAINS(Fails(git + "https://other.test/project.git c"), "Access was denied");
  EXPECT_EQ(LastRefusal(), "other.test:443 unlisted");
  EXPECT_CONTAINS(Fails(git + "other.test:project d"),
                  "may not reach other.test:22: the policy does not list it");

  const std::string pip =
      "PYTHONPATH=$(echo /usr/share/python-wheels/pip-*.whl) python3 -m pip install --quiet "
      "--no-cache-dir --retries 0 --disable-pip-version-check --cert cert.pem --target lib tiny "
      "--index-url ";
  EXPECT_CONTAINS(Fails(pip + "https://elsewhere.test/simple"), "No matching distribution");
  EXPECT_EQ(LastRefusal(), "elsewhere.test unlisted");
  EXPECT_CONTAINS(Works(pip + "https://good.test/simple; python3 lib/tiny.py"), "tiny runs");
}

TEST_F(NetworkTest, ANameIsConnectedOnlyToAnAddressThatPassed) {
  UseNetwork("hosts = ['*.test']");
  EXPECT_CONTAINS(Fails(kCurl + "private.test/where"), "its address 127.0.0.3 is not public");
  EXPECT_EQ(LastRefusal(), "private.test:80 private_addresses");
  EXPECT_CONTAINS(Works(kCurl + "mixed.test/where"), "at 127.0.0.2");
  // Its second look-up gives a private address, so one more for the connection would reach that.
  EXPECT_CONTAINS(Works(kCurl + "moving.test/where"), "at 127.0.0.2");
  EXPECT_CONTAINS(Fails(kCurl + "moving.test/where"), "its address 127.0.0.3 is not public");
  EXPECT_CONTAINS(Works(kCurl + "six.test/where"), "at ::1");
}

TEST_F(NetworkTest, AnAllowedHostsAddressServesNoOtherName) {
  UseNetwork("hosts = ['good.test']");
  EXPECT_CONTAINS(Fails(kCurl + "--connect-to ::good.test: https://other.test/hello"),
                  "access denied");
  EXPECT_EQ(LastRefusal(), "good.test:443 name");
  EXPECT_CONTAINS(Fails(kCurl + "-H 'Host: other.test' good.test/hello"),
                  "its Host header names other.test");
  EXPECT_CONTAINS(
      Fails(kCurl + "good.test/hello --next -sSf -H 'Host: other.test' good.test/hello"),
      kGreeting);
  EXPECT_LACKS(SeenOutside(), "other.test");
}

TEST_F(NetworkTest, NoQueryLeavesTheSandbox) {
  UseNetwork("hosts = ['*.good.test']");
  Fails("getent hosts c2VjcmV0.evil.test");
  EXPECT_EQ(LastRefusal(), "c2vjcmv0.evil.test unlisted");
  EXPECT_CONTAINS(Works("getent hosts secret.good.test"), "198.19.");
  // A TXT query, whose name would forge a line of the log.
  Works(Python(R"(s = socket.socket(type=socket.SOCK_DGRAM)
s.sendto(b"id\1\0\0\1\0\0\0\0\0\0\5a\n\33 b\4test\0\0\20\0\1", ("127.0.0.1", 53))
assert s.recv(512)[3] & 15 == 3)"));
  EXPECT_EQ(LastRefusal(), "a???b.test unlisted");
  EXPECT_LACKS(SeenOutside(), "dns ");
  EXPECT_CONTAINS(Shell("journalctl --sync; journalctl PTYD_EVENT=denied").out,
                  "Sandbox box: refused c2vjcmv0.evil.test: the policy does not list it");
}

TEST_F(NetworkTest, AFloodOfRefusalsIsAllInTheLogButNotInTheJournal) {
  UseNetwork("hosts = ['good.test']");
  Fails("getent hosts $(seq -f h%g.flood.test 30)");
  EXPECT_CONTAINS(PtyctlOk({"sandbox", "log", "--denied", "box"}), "h30.flood.test");
  const std::string journal = Shell("journalctl --sync; journalctl PTYD_EVENT=denied").out;
  EXPECT_CONTAINS(journal, "h1.flood.test");
  EXPECT_LACKS(journal, "h21.flood.test");
}

TEST_F(NetworkTest, AddressesAndDatagramsGoNowhere) {
  UseNetwork("hosts = ['good.test', 'good.test:53']");
  EXPECT_CONTAINS(Fails(kCurl + "127.0.0.2/hello"), "Failed to connect");
  EXPECT_CONTAINS(Fails(kCurl + "198.19.9.9/hello"), "reaches hosts only by name");
  // It has no other device, and no route to try one by.
  EXPECT_EQ(Works("grep -c : /proc/net/dev; wc -l </proc/net/route"), "1\n1\n");
  EXPECT_CONTAINS(Fails(Python(R"(s = socket.socket(type=socket.SOCK_DGRAM)
s.connect(("good.test", 53)); s.send(b"x"); s.recv(1))")),
                  "Connection refused");
  EXPECT_CONTAINS(Fails(Python("socket.socket(type=socket.SOCK_RAW, proto=1)")), "not permitted");
}

TEST_F(NetworkTest, AHalfClosedConnectionStillReceives) {
  UseNetwork("hosts = ['good.test:7000']");
  EXPECT_EQ(Works(Python(R"(s = socket.create_connection(("good.test", 7000))
s.sendall(b"no newline"); s.shutdown(socket.SHUT_WR); print(s.makefile().read(), end=""))")),
            "no newline10 bytes\n");
}

TEST_F(NetworkTest, ItsOwnServerCanHaveAnAllowedPort) {
  UseNetwork("hosts = ['good.test:8080']");
  EXPECT_CONTAINS(Works(kCurl + "good.test:8080/hello; " + Python(R"(import os
own = socket.create_server(("", 8080), family=socket.AF_INET6, dualstack_ipv6=True)
socket.create_connection(("127.0.0.1", 8080)); own.accept()
os.system("curl -sS good.test:8080/where"))")),
                  "at 127.0.0.2");
}

TEST_F(NetworkTest, ItKeepsItsOwnResolverWhenTheHostReplacesItsFiles) {
  UseNetwork("hosts = ['good.test']");
  const std::string id =
      Spawn("echo READY; while read -r _; do getent hosts good.test; done", InBox());
  AwaitOutput(id, "READY");
  const ScopedFile names("/etc/hosts", "127.0.0.2 good.test\n");
  MustShell("cd /etc; ln -s /run/nowhere new; cp resolv.conf /run/nowhere; mv new resolv.conf");
  const Afterwards remove("rm /run/nowhere");
  EXPECT_TRUE(Eventually([&] {
    PtyctlOk({"write", id, "\n"});
    return Contains(RawOutput(id), "198.19.");
  }));
  EXPECT_CONTAINS(Works(kCurl + "good.test/hello"), kGreeting);
}

TEST_F(NetworkTest, ConnectsThroughTheHostsProxy) {
  UseNetwork("hosts = ['*.test']\nproxy = 'http://localhost:3128'");
  EXPECT_CONTAINS(Works(kCurl + "https://behind.test/where"), "at 127.0.0.4");
  Fails(kCurl + "good.test/hello");
  EXPECT_EQ(AwaitLogged("failed")["text"], "the proxy said HTTP/1.1 403 Not here");
  EXPECT_CONTAINS(Fails(kCurl + "private.test"), "is not public");
  EXPECT_LACKS(SeenOutside(), "CONNECT private.test");
}

TEST_P(NetworkModeTest, PortsCrossOnlyWhereThePolicyOrAPersonSays) {
  UseNetwork("host_ports = [8080]\npublish = true");
  EXPECT_CONTAINS(Works(kCurl + "127.0.0.1:8080/hello [::1]:8080/hello"), kGreeting);
  EXPECT_CONTAINS(Fails(kCurl + "127.0.0.1:80/hello"), "Failed to connect");

  PutFile(work_ / "page", "from inside", "alice");
  AwaitOutput(Spawn("exec python3 -um http.server --bind ::1 5173", InBox()), "Serving");
  EXPECT_EQ(PtyctlOk({"sandbox", "publish", "box", "5173"}), "127.0.0.1:5173");
  const Json published = AwaitLogged("published");
  EXPECT_EQ(published["host"], "localhost");
  EXPECT_EQ(published["port"], 5173);
  EXPECT_EQ(published["text"], "at 127.0.0.1:5173");
  EXPECT_EQ(Shell("curl -sS 127.0.0.1:5173/page").out, "from inside");
  EXPECT_CONTAINS(Shell("curl -sS 127.0.0.2:5173/page").err, "Failed to connect");
  ExpectRefusal(Ptyctl({"sandbox", "publish", "box", "7000:7000"}), "Address already in use");
  EXPECT_NE(PtyctlOk({"sandbox", "publish", "box", "7000"}), "127.0.0.1:7000");
  EXPECT_CONTAINS(Fails("ptyctl sandbox publish box 9000 || exit 1"), "inside a sandbox");
  PtyctlOk({"sandbox", "rm", "box"});
  EXPECT_CONTAINS(Shell("curl -sS 127.0.0.1:5173/page").err, "Failed to connect");
}

const std::string kEchoEachLine = Python(R"(import sys
far = socket.create_connection(("good.test", 7000)).makefile("rw"); print("READY")
for line in sys.stdin:
    try: far.write(line); far.flush(); print("far:", far.readline() or "ended")
    except OSError: print("ended"))");

TEST_F(NetworkTest, AConnectionRidesThroughARestartOfTheDaemon) {
  UseNetwork("hosts = ['good.test:7000']");
  const std::string id = Spawn(kEchoEachLine, InBox());
  AwaitOutput(id, "READY");
  AwaitLogged("allowed");
  MustShell("systemctl restart ptyd");
  PtyctlOk({"write", id, "after\n"});
  AwaitOutput(id, "far: after");
}

TEST_F(NetworkTest, WithoutItsRelayTheNetworkIsClosed) {
  UseNetwork("hosts = ['good.test', 'good.test:7000']\nhost_ports = [8080]");
  const std::string id = Spawn(kEchoEachLine, InBox());
  AwaitOutput(id, "READY");
  const std::string address = Works("getent hosts good.test | awk '{ printf $1 }'");
  const std::string relay = OutputOf({.argv = {"sh", "-c",
                                               "pgrep -x ptyd-relay -P $(systemctl show "
                                               "--value -p MainPID " +
                                                   Box()["unitName"].text() + ")"}});
  EXPECT_CONTAINS(Contents("/proc/" + relay + "/status"), "Seccomp:\t2");
  kill(std::stoi(relay), SIGKILL);
  AwaitLogged("failed");
  EXPECT_EQ(Box()["networkClosed"], true);
  PtyctlOk({"write", id, "after\n"});
  AwaitOutput(id, "ended");
  EXPECT_CONTAINS(Fails(kCurl + "good.test/hello"), "Could not resolve host");
  EXPECT_CONTAINS(Fails(kCurl + "-H 'Host: good.test' " + address), "Failed to connect");
  EXPECT_CONTAINS(Fails(kCurl + "localhost:8080/hello"), "Failed to connect");
}

TEST_F(NetworkTest, ConnectionsPastTheLimitAreRefusedAtOnce) {
  UseNetwork("hosts = ['good.test:7001']");
  // It accepts none of them, so each costs only its place in the backlog.
  Process server({.argv = {"sh", "-c", Python(R"(import signal
s = socket.create_server(("127.0.0.2", 7001), backlog=4096); print("READY"); signal.pause())")}});
  server.Expect("READY");
  const ScopedFile names("/etc/hosts", "127.0.0.2 good.test\n");
  EXPECT_CONTAINS(Fails("ulimit -n 4096; " + Python(R"(far = socket.gethostbyname("good.test"), 7001
held = [socket.create_connection(far) for _ in range(2048)]
socket.create_connection(far).recv(1))")),
                  "Connection reset");
  EXPECT_EQ(Box()["refusals"][0]["count"], 1);
  EXPECT_EQ(LastRefusal(), "good.test:7001 limit");
}

// What becomes of `attempt` in a child that is confined as ptyd-relay is.
std::string AsRelay(bool (*attempt)()) {
  const pid_t child = fork();
  if (child == 0) _exit(!relay::Confine().empty() ? 3 : attempt() ? 0 : 2);
  int status = 0;
  waitpid(child, &status, 0);
  if (WIFSIGNALED(status)) return WTERMSIG(status) == SIGSYS ? "killed" : "crashed";
  return WEXITSTATUS(status) == 0 ? "allowed" : WEXITSTATUS(status) == 2 ? "refused" : "unconfined";
}

TEST(RelayConfinement, LeavesNoWayToAnotherFileSocketOrProcess) {
  EXPECT_EQ(AsRelay([] { return close(STDIN_FILENO) == 0; }), "allowed");
  EXPECT_EQ(AsRelay([] { return open("/dev/null", O_RDONLY | O_CLOEXEC) >= 0; }), "refused");
  EXPECT_EQ(AsRelay([] { return socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0) >= 0; }), "killed");
  EXPECT_EQ(AsRelay([] { return connect(-1, nullptr, 0) == 0; }), "killed");
  EXPECT_EQ(AsRelay([] { return send(-1, "", 0, MSG_FASTOPEN) == 0; }), "killed");
  EXPECT_EQ(AsRelay([] { return execl("/bin/true", "true", nullptr) == 0; }), "killed");
  EXPECT_EQ(AsRelay([] { return kill(0, 0) == 0; }), "killed");
}

}  // namespace
}  // namespace ptyd::test
