#pragma once

#include <ostream>
#include <string>

#include "tests/system/policy/fixture.h"

namespace ptyd::test {

inline std::string ConnectTo(const std::string& family, const std::string& address) {
  return "python3 -c 'import socket; socket.socket(socket." + family + ").connect(" + address +
         ")'";
}

inline std::string ConnectToPath(const std::string& path) {
  return ConnectTo("AF_UNIX", "\"" + path + "\"");
}

struct SandboxKind {
  Mode mode = Mode::kSystem;
  // It has a name and a keeper. Otherwise it is the session's own.
  bool shared = false;
};

inline std::ostream& operator<<(std::ostream& stream, const SandboxKind& kind) {
  return stream << kind.mode << (kind.shared ? "_shared" : "_own");
}

// Runs commands under the profile `sandbox`, each in a new sandbox of the kind that is given.
class SandboxTest : public SystemTest, public testing::WithParamInterface<SandboxKind> {
 protected:
  Mode mode() const override { return GetParam().mode; }

  // The options of `run` and `spawn`.
  Args In(const std::string& profile, const std::string& cwd = "") {
    Args options = {"--profile", profile, "--cwd", cwd.empty() ? work_.path() : cwd};
    if (GetParam().shared && profile == "sandbox") {
      options.insert(options.end(), {"--sandbox", "box" + std::to_string(++sandboxes_)});
    }
    return options;
  }

  Finished RunIn(const std::string& profile, const std::string& script, const std::string& cwd = "",
                 const std::string& user = "alice") {
    Args args = In(profile, cwd);
    args.insert(args.begin(), "run");
    args.insert(args.end(), {"--", "sh", "-ec", script});
    return Ptyctl(args, user);
  }

  std::string Sandboxed(const std::string& script) {
    const Finished finished = RunIn("sandbox", script);
    EXPECT_EQ(finished.status, 0) << script << "\n" << finished;
    return finished.out;
  }

  // It is also tried in `default`, where it must work.
  void ExpectBlocked(const std::string& script) {
    EXPECT_CONTAINS(Sandboxed("if (" + script + "); then echo ESCAPED; else echo BLOCKED; fi"),
                    "BLOCKED")
        << script;
    const Finished outside = RunIn("default", script);
    EXPECT_EQ(outside.status, 0) << script << "\n" << outside;
  }

  void UseSandbox(const std::string& settings) {
    UsePolicy(DefaultProfileWith("[profiles.sandbox]\nallow = ['*']\n[profiles.sandbox.sandbox]\n" +
                                 settings));
  }

  TempDir work_{"alice", "/home/alice"};
  // Alice's too, and neither hidden nor covered.
  TempDir elsewhere_{"alice", "/srv"};

 private:
  int sandboxes_ = 0;
};

// For what depends on the daemon's mode.
class SandboxModeTest : public SandboxTest {};
// For what needs programs that only the testbed has.
class SandboxToolsTest : public SandboxTest {};

// Sandboxes with names, under a profile `shared` that allows sessions from inside.
class SharedSandboxTest : public ModeTest {
 protected:
  void SetUp() override { UseShared(""); }

  // `settings` follow the profile's `sandbox.sessions`.
  void UseShared(const std::string& settings) {
    UsePolicy(
        DefaultProfileWith("[profiles.sandbox]\nallow = ['*']\nsandbox = {}\n"
                           "[profiles.shared]\nallow = ['*']\nsandbox.sessions = true\n" +
                           settings));
  }

  Args In(const std::string& sandbox) const {
    return {"--profile", "shared", "--cwd", work_.path(), "--sandbox", sandbox};
  }

  Finished RunIn(const std::string& sandbox, const std::string& script) {
    Args args = In(sandbox);
    args.insert(args.begin(), "run");
    args.insert(args.end(), {"--", "sh", "-ec", script});
    return Ptyctl(args);
  }

  std::string OutputIn(const std::string& sandbox, const std::string& script) {
    const Finished finished = RunIn(sandbox, script);
    EXPECT_EQ(finished.status, 0) << script << "\n" << finished;
    return finished.out;
  }

  // Returns once `script` has printed READY.
  std::string StartIn(const std::string& sandbox, const std::string& script) {
    std::string id = Spawn(script, In(sandbox));
    AwaitOutput(id, "READY");
    return id;
  }

  Json Sandboxes() { return PtyctlJson({"sandbox", "list"}); }

  TempDir work_{"alice", "/home/alice"};
};

}  // namespace ptyd::test
