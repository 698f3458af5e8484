#pragma once

#include <string>
#include <vector>

#include "tests/system/policy/fixture.h"

namespace ptyd::test {

// A sandbox called "box", and the hosts of mock_hosts.py outside it. No proxy variable is set.
class NetworkTest : public SystemTest {
 protected:
  void SetUp() override {
    PutFile(web_ / "hello", "hello from outside\n");
    MustShell(
        "cd " + web_.path() +
        "; openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=mock"
        " -addext subjectAltName=DNS:good.test,DNS:other.test,DNS:behind.test"
        " -keyout key.pem -out cert.pem; cp cert.pem " +
        work_.path());
    hosts_.Expect("READY\n");
  }

  // `keys` are those of the profile's `sandbox`. Of the mock's addresses, only the usual one and
  // ::1 may be reached.
  void UseNetwork(const std::string& keys) {
    UsePolicy(DefaultProfileWith(
        "[profiles.net]\nallow = ['*']\n[profiles.net.sandbox]\nsessions = true\n"
        "private_addresses = ['127.0.0.2', '::1']\n" +
        keys));
  }

  Args InBox() const { return {"--profile", "net", "--cwd", work_.path(), "--sandbox", "box"}; }

  Finished RunInBox(const std::string& script) {
    Args args = InBox();
    args.insert(args.begin(), "run");
    args.insert(args.end(), {"--", "sh", "-ec", "exec 2>&1; " + script});
    return Ptyctl(args);
  }

  std::string Works(const std::string& script) {
    const Finished finished = RunInBox(script);
    EXPECT_EQ(finished.status, 0) << script << "\n" << finished;
    return finished.out;
  }

  std::string Fails(const std::string& script) {
    const Finished finished = RunInBox(script);
    EXPECT_TRUE(finished.status != 0 && finished.status != 125 && finished.status != 127)
        << script << "\n"
        << finished;
    return finished.out;
  }

  Json Box() { return PtyctlJson({"sandbox", "status", "box"}); }

  // Such as "other.test:443 unlisted".
  std::string LastRefusal() {
    const std::vector<Json> refusals = Box()["refusals"].items();
    if (refusals.empty()) return "none";
    const Json& last = refusals.back();
    return last["host"].text() + (last["port"] == nullptr ? "" : ":" + last["port"].Dump()) + " " +
           last["rule"].text();
  }

  // The first line of the log that has `verdict`.
  Json AwaitLogged(const std::string& verdict) {
    Process log(PtyctlCommand({"--json", "sandbox", "log", "--follow", "box"}));
    while (true) {
      Json line = Json::Parse(log.ReadLine());
      if (line.has("verdict") && line["verdict"] == verdict) return line;
    }
  }

  // All that the mock hosts have seen.
  std::string SeenOutside() {
    MustShell("curl -sS http://127.0.0.1/where?mark");
    hosts_.Expect("?mark");
    return hosts_.out();
  }

  TempDir work_{"alice", "/home/alice"};
  TempDir web_{"root", "/srv"};
  ScopedFile resolver_{"/etc/resolv.conf", "nameserver 127.0.0.1\n"};
  Process hosts_{{.argv = {"python3", "/src/tests/system/sandbox/mock_hosts.py", web_.path()}}};
};

}  // namespace ptyd::test
