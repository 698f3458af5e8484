#pragma once

#include <string>

#include "tests/support/system_test.h"

namespace ptyd::test {

// Gives alice this ~/.ssh/config, and a key with which she can log in as any of the three users.
inline void SetUpSsh(const std::string& config) {
  const std::string key = LookUp("alice").home + "/.ssh/id_ed25519";
  PutFile(LookUp("alice").home + "/.ssh/config", config, "alice");
  if (!Exists(key)) {
    OutputOf({.argv = {"ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key}, .user = "alice"});
  }
  for (const char* user : {"alice", "bob", "carol"}) {
    PutFile(LookUp(user).home + "/.ssh/authorized_keys", Contents(key + ".pub"), user);
  }
}

// An ssh-agent with one key, whose comment is `name`.
class SshAgent {
 public:
  explicit SshAgent(const std::string& name)
      : process_({.argv = {"ssh-agent", "-D", "-a", socket()}, .user = "alice"}) {
    const std::string script =
        "ssh-keygen -q -t ed25519 -N '' -C $0 -f key; until ssh-add key; do sleep 0.01; done";
    OutputOf({.argv = {"sh", "-ec", script, name},
              .user = "alice",
              .env = {variable()},
              .cwd = directory_.path()});
  }

  std::string socket() const { return directory_ / "socket"; }
  std::string variable() const { return "SSH_AUTH_SOCK=" + socket(); }

 private:
  TempDir directory_;
  Process process_;
};

}  // namespace ptyd::test
