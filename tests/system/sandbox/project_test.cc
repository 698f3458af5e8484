// Which files make up a sandbox's project, and that git works on them.

#include "absl/strings/str_replace.h"
#include "tests/system/sandbox/agent_project.h"

namespace ptyd::test {
namespace {

constexpr char kBuildTestAndCommit[] = R"(
  echo 'int main(void) { return 0; }' > app.c
  printf 'check: app\n\t./app\n' > Makefile
  make -s CC=gcc check; rm app
  git add -A; git commit -qm app)";

using ProjectTest = AgentProjectTest;

TEST_F(ProjectTest, BuildsTestsAndCommitsFromASubdirectory) {
  const Finished run = RunAgent(kBuildTestAndCommit, repo_ + "/src");
  EXPECT_EQ(run.status, 0) << run;
  EXPECT_EQ(run.err, "");
  EXPECT_EQ(Outside("git show --format='%an <%ae>' --name-only; git status --short --ignored"),
            "Alice <alice@example.org>\n\nsrc/Makefile\nsrc/app.c");
  EXPECT_EQ(Outside("ls -A"), ".git\nsrc");
}

TEST_F(ProjectTest, OneSessionFetchesFromAnothersServerAndKillsIt) {
  const std::string server = Spawn("exec python3 -um http.server --bind 127.0.0.1 8000",
                                   {"--profile", "agent", "--sandbox", "box", "--cwd", repo_});
  AwaitOutput(server, "Serving");
  EXPECT_EQ(InBox("curl -sS localhost:8000/src/one; kill $(pgrep -x python3)"), "1\n");
  EXPECT_EQ(AwaitEnd(server)["exitSignal"], "SIGTERM");
}

TEST_F(ProjectTest, CommitsAndRebasesInALinkedWorktree) {
  Outside("git worktree add -q ../topic; echo 2 > two; git add two; git commit -qm two; git gc -q");
  EXPECT_EQ(Inside(std::string(kBuildTestAndCommit) + R"(
      git rebase -q main; git branch spare; git branch -q -d spare 2>/dev/null
      echo 3 > one; git stash -q; git stash pop -q; git commit -qam three
      test ! -e ../../main/src)",
                   top_ / "topic/src"),
            "");
  EXPECT_EQ(Outside("git fsck --no-dangling; git log --format=%s topic"), "three\napp\ntwo\none");
}

TEST_F(ProjectTest, CommitsInASubmodule) {
  Outside("git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add ../lib");
  Inside("git commit -q --allow-empty -m inner; test ! -e ../src", repo_ + "/lib");
  EXPECT_EQ(Outside("git -C lib log -1 --format=%s"), "inner");
}

TEST_F(ProjectTest, LeavesThePersonsOtherWorktreesAlone) {
  Outside("git worktree add -q ../topic; git worktree add -q ../other; echo 2 > two; git add two");
  const std::string before = Outside("git worktree list; git status --short");
  const std::string harm = "git worktree prune; git gc -q || :; git worktree remove -f other || :";
  Inside(harm, repo_);
  Inside(harm + "; for f in HEAD index; do ! rm -f ../main/.git/$f || exit; done", top_ / "topic");
  EXPECT_EQ(Outside("git worktree list; git status --short"), before);
  EXPECT_EQ(Outside("git -C ../other status --short; git -C ../topic status --short"), "");
}

TEST_F(ProjectTest, LeavesAloneAWorktreeThatIsAddedLater) {
  InBox("true");
  Outside("git worktree add -q ../late");
  EXPECT_EQ(FlaggedInBox().size(), 0);
  InBox("git worktree prune");
  EXPECT_EQ(Outside("git -C ../late branch --show-current"), "late");
}

TEST_F(ProjectTest, LeavesAloneTheWorktreesInsideABareRepository) {
  Outside(
      "git clone -q --bare . ../bare; cd ../bare; git worktree add -q a; git worktree add -q b");
  Inside("git commit -q --allow-empty -m a; ! touch ../b/x", top_ / "bare/a");
}

TEST_F(ProjectTest, MakesAndRemovesWorktreesOfItsOwn) {
  InBox("git worktree add -q /tmp/try; git worktree add -q near; cd near; " +
        std::string(kBuildTestAndCommit));
  EXPECT_EQ(FlaggedInBox().size(), 0);
  InBox("git worktree remove /tmp/try; git worktree remove near");
}

TEST_F(ProjectTest, AForgedPointerMakesNothingElseWritable) {
  Outside("git clone -q . ../other; git -C ../other worktree add -q ../its");
  const std::string other = top_ / "other/.git";
  for (const std::string& forgery :
       {"echo gitdir: " + other + " > .git", "echo gitdir: " + other + "/worktrees/its > .git",
        "ln -s " + other + " .git"}) {
    Outside("rm -f .git; " + forgery, repo_ + "/src");
    ExpectRefusal(RunAgent("touch ran", repo_ + "/src"), "which does not name it in turn");
  }
  EXPECT_FALSE(Exists(repo_ + "/src/ran"));

  Outside("rm src/.git; git worktree add -q ../topic; echo " + other +
          " | tee .git/commondir > .git/worktrees/topic/commondir");
  for (const char* project : {"main", "topic"}) Inside("test ! -e " + other, top_ / project);
}

TEST_F(ProjectTest, TheRepositoryMustPassTheRulesForADirectory) {
  {
    const Afterwards undo("rm -rf /home/alice/.git");
    Outside("git init -q ~");
    ExpectRefusal(RunAgent("touch ran", top_.path()), "it is or holds the home directory");
    EXPECT_FALSE(Exists(top_ / "ran"));
    Inside("true");
  }
  Outside("git worktree add -q ../topic");
  UsePolicy("[profiles.agent]\nallow = ['*']\nsandbox.project = 'repository'\ndirectories = ['" +
            repo_ + "/src', '" + top_ / "topic" + "']");
  ExpectRefusal(RunAgent("true", repo_ + "/src"), repo_ + " is not an allowed working directory");
  ExpectRefusal(RunAgent("true", top_ / "topic"), repo_ + "/.git is not an allowed");
}

TEST_F(ProjectTest, ADirectoryWithoutARepositoryIsItsOwnProject) {
  Outside("mkdir ../plain");
  EXPECT_EQ(Inside("git init -q; git commit -q --allow-empty -m one; ls ..", top_ / "plain"),
            "plain\n");
}

TEST_F(ProjectTest, TheProjectIsFixedWhenTheSandboxIsMade) {
  Outside("git clone -q . ../other");
  InBox("true", repo_ + "/src");
  InBox("touch here");
  ExpectRefusal(RunAgent("true", top_ / "other", {"--sandbox", "box"}), "outside the view");
  EXPECT_EQ(PtyctlJson({"sandbox", "status", "box"})["project"], repo_);
}

TEST_F(ProjectTest, TheReleasedProfileGainsNothing) {
  const ScopedFile tool("/home/alice/.local/bin/tool", "", "alice");
  PtyctlOk({"run", "--profile", "sandbox", "--cwd", repo_ + "/src", "sh", "-c",
            "test ! -e ../.git -a ! -e ~/.local -a ! -e ~/.gitconfig && ! touch ~/new"});
}

TEST_F(ProjectTest, AConfinedAccountCanWorkUnderTheShippedExample) {
  const std::string shipped = Contents("/src/policy/policy.toml");
  // A testbed may have no cgroup controllers, so the lines with limits stay comments.
  UsePolicy(absl::StrReplaceAll(shipped.substr(shipped.find("# [profiles.confined]")),
                                {{"# limits", "#"},
                                 {"# shared_limits", "#"},
                                 {"# ", ""},
                                 {"\"agent\"", "\"alice\""},
                                 {"/srv/projects", top_.path()}}));
  PtyctlOk({"run", "--cwd", repo_ + "/src", "sh", "-ec",
            std::string("mkdir ~/.cache") + kBuildTestAndCommit});
  EXPECT_EQ(Outside("git log -1 --format='%an: %s'"), "Alice: app");
}

}  // namespace
}  // namespace ptyd::test
