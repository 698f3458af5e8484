#pragma once

#include <set>
#include <string>

#include "tests/system/policy/fixture.h"

namespace ptyd::test {

// One of alice's repositories, `main` in a directory of its own, under the shipped `agent` profile.
class AgentProjectTest : public SystemTest {
 protected:
  AgentProjectTest() {
    Outside("git init -q main; cd main; mkdir src; echo 1 > src/one; git add .; git commit -qm one",
            top_.path());
  }

  // Runs `script` as alice, in no sandbox. `cwd` is the repository unless given.
  std::string Outside(const std::string& script, const std::string& cwd = "") const {
    return OutputOf(
        {.argv = {"sh", "-ec", script}, .user = "alice", .cwd = cwd.empty() ? repo_ : cwd});
  }

  Finished RunAgent(const std::string& script, const std::string& cwd = "", Args options = {}) {
    options.insert(options.begin(), {"run", "--profile", "agent", "--env", "GIT_PAGER=cat", "--cwd",
                                     cwd.empty() ? repo_ : cwd});
    options.insert(options.end(), {"--", "sh", "-ec", script});
    return Ptyctl(options);
  }

  // It must succeed. Gives its output.
  std::string Inside(const std::string& script, const std::string& cwd = "",
                     const Args& options = {}) {
    const Finished finished = RunAgent(script, cwd, options);
    EXPECT_EQ(finished.status, 0) << script << "\n" << finished;
    return finished.out;
  }

  // In the sandbox called "box", which lasts until the test ends.
  std::string InBox(const std::string& script, const std::string& cwd = "") {
    has_box_ = true;
    return Inside(script, cwd, {"--sandbox", "box"});
  }

  // Relative to the repository.
  std::set<std::string> FlaggedInBox() {
    std::set<std::string> paths;
    for (const Json& file : PtyctlJson({"sandbox", "status", "box"})["flagged"].items()) {
      const std::string path = file["path"].text();
      paths.insert(path.starts_with(repo_) ? path.substr(repo_.size() + 1) : path);
    }
    return paths;
  }

  void TearDown() override {
    if (has_box_) Ptyctl({"sandbox", "rm", "box"});
    SystemTest::TearDown();
  }

  const ScopedFile identity_{"/home/alice/.gitconfig",
                             "[user]\nname = Alice\nemail = alice@example.org\n"
                             "[init]\ndefaultBranch = main\n",
                             "alice"};
  const TempDir top_{"alice", "/home/alice"};
  const std::string repo_ = top_ / "main";
  bool has_box_ = false;
};

}  // namespace ptyd::test
