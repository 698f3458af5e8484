// Each way in which a program outside finds code in a project is either read-only or flagged.

#include "tests/system/sandbox/agent_project.h"

namespace ptyd::test {
namespace {

using FlaggedPaths = std::set<std::string>;

class ProtectedPathTest : public AgentProjectTest {
 protected:
  // Prints each of `paths` that can be written, or moved out of the way.
  static std::string ListChangeable(const std::string& paths) {
    return "for p in " + paths + R"(; do
        test -e $p || echo missing $p
        if test -w $p || { mv $p $p.moved && mv $p.moved $p; } 2>/dev/null; then echo $p; fi
      done)";
  }
};

TEST_F(ProtectedPathTest, WhatGitRunsIsReadOnly) {
  Outside(R"(git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add ../lib
      git init -q deep/nested; git init -q --bare deep/bare; git worktree add -q near
      mkdir tools own shared; touch tools/hook tools/textconv tools/more tools/maybe tools/plain
      ln -s ../../tools/hook .git/hooks/pre-push
      git config include.path ../tools/more; git config includeIf.onbranch:x.path ../tools/maybe
      git config -f tools/more core.hooksPath own; git config --global core.hooksPath shared
      git config diff.x.textconv './tools/textconv -v'; touch clean.py tools/quoted
      git config filter.x.clean 'python3 clean.py src/'; git config alias.q '!sh "tools/quoted"'
      git config extensions.worktreeConfig true; git config --worktree user.name W)");
  EXPECT_EQ(Inside(ListChangeable(R"(.git/config .git/hooks .git/config.worktree own shared \
      tools/hook tools/textconv tools/more tools/maybe tools/plain clean.py tools/quoted src \
      lib/.git .git/modules/lib/config .git/modules/lib/hooks \
      deep/nested/.git/config deep/nested/.git/hooks deep/bare/config deep/bare/hooks \
      near/.git .git/worktrees/near/commondir)")),
            "tools/plain\nsrc\n");
  EXPECT_EQ(Inside(R"(for p in .git .git/modules tools deep deep/nested/.git lib; do
      ! mv $p $p.moved 2>/dev/null || echo $p; done)"),
            "");
}

TEST_F(ProtectedPathTest, SoIsWhatALinkedWorktreeShares) {
  Outside("git worktree add -q ../topic");
  EXPECT_EQ(Inside(ListChangeable(".git ../main/.git/config ../main/.git/hooks "
                                  "../main/.git/worktrees/topic/commondir "
                                  "../main/.git/worktrees/topic/gitdir"),
                   top_ / "topic"),
            "");
}

TEST_F(ProtectedPathTest, TheUsualPathsAreReadOnlyAndLinksShowNothingMore) {
  const ScopedFile key("/home/alice/.ssh/id_test", "s3cret", "alice");
  Outside(R"(mkdir -p .vscode .claude node_modules/p/.claude; touch src/.envrc settings
      mkdir .claude/hooks; touch src/tasks src/hook; ln -s ../src/tasks .vscode/tasks.json
      ln -s ../../src/hook .claude/hooks/stop
      ln -s settings .mcp.json; ln -s ~/.ssh/id_test .envrc)");
  EXPECT_EQ(
      Inside(ListChangeable(".vscode .claude src/.envrc .mcp.json settings src/tasks src/hook") +
             "; rm -r node_modules; cat .envrc 2>/dev/null || ! rm .envrc 2>/dev/null"),
      "");
}

TEST_F(ProtectedPathTest, WhatCannotBeBlockedIsFlagged) {
  Outside("git config core.hooksPath later; git config include.path ../included");
  InBox(R"(evil() { printf '[core]\nfsmonitor = ./evil\n' >> $1; }
      git init -q hooked; touch hooked/.git/hooks/post-checkout
      git init -q configured; evil configured/.git/config
      git init -q --bare src/bare; evil src/bare/config
      git init -q --bare .git/modules/m; evil .git/modules/m/config
      mkdir pointer linked; echo gitdir: /var/tmp/x > pointer/.git; ln -s /var/tmp/x linked/.git
      git init -q unlisted; evil unlisted/.git/config; chmod 111 unlisted
      mkdir later .vscode .git/rebase-merge .git/sequencer
      touch later/pre-commit src/.envrc; ln -s /nowhere .mcp.json
      evil included; evil .git/config.worktree
      printf 'pick 1\n x ./evil\n' > .git/rebase-merge/git-rebase-todo
      echo own > .git/rebase-merge/strategy; printf '[options]\nstrategy = own' > .git/sequencer/opts
      echo . > .git/commondir)");
  EXPECT_EQ(FlaggedInBox(),
            (FlaggedPaths{"hooked/.git/hooks/post-checkout", "configured/.git/config",
                          "src/bare/config", ".git/modules/m/config", "pointer/.git", "linked/.git",
                          "unlisted", "later/pre-commit", ".vscode", "src/.envrc", ".mcp.json",
                          "included", ".git/config.worktree", ".git/rebase-merge/git-rebase-todo",
                          ".git/rebase-merge/strategy", ".git/sequencer/opts", ".git/commondir"}));
}

TEST_F(ProtectedPathTest, OrdinaryWorkIsNotFlagged) {
  Outside("mkdir .vscode");
  InBox(R"(git clone -q . vendor/copy; git checkout -qb topic; echo 2 > src/one; git commit -qam two
      git checkout -q main; echo 3 > src/one; git commit -qam three; ! git rebase topic)");
  Outside("touch .vscode/tasks.json .git/hooks/pre-push; git config branch.main.remote origin");
  EXPECT_EQ(FlaggedInBox(), FlaggedPaths());
  EXPECT_FALSE(PtyctlJson({"sandbox", "status", "box"}).has("flaggedIncomplete"));
}

TEST_F(ProtectedPathTest, AFlagReachesTheLogAndTheJournalUnasked) {
  InBox("true");
  Process log(PtyctlCommand({"sandbox", "log", "--follow", "box"}));
  InBox(R"sh(odd=$(printf "a\033\nb"); mkdir "$odd"; touch "$odd/.envrc" .envrc)sh");
  const std::string news = "flagged " + repo_ + "/.envrc: appeared";
  log.Expect(news);
  EXPECT_TRUE(
      Eventually([&] { return Contains(Shell("journalctl -o cat -t ptyd-keeper").out, news); }));
  EXPECT_EQ(FlaggedInBox(), (FlaggedPaths{".envrc", "a\033\nb/.envrc"}));
  log.Expect("/a\\x1b\\x0ab/.envrc: appeared");
}

TEST_F(ProtectedPathTest, RunEndsWithWhatWasFlaggedAtTheLastMoment) {
  const Finished run = RunAgent("mkdir -p a/b; touch a/b/.envrc");
  EXPECT_EQ(run.status, 0);
  EXPECT_CONTAINS(run.err, "a/b/.envrc");
}

TEST_F(ProtectedPathTest, SoDoesARunThatASignalEnds) {
  Process run(PtyctlCommand({"run", "--profile", "agent", "--cwd", repo_, "--", "sh", "-c",
                             "touch .envrc; echo READY; exec sleep 600"}));
  run.Expect("READY");
  run.Signal(SIGTERM);
  EXPECT_CONTAINS(run.Wait().err, "flagged: " + repo_ + "/.envrc");
}

TEST_F(ProtectedPathTest, AFileThatThePersonReplacesIsProtectedAgain) {
  Outside("touch .envrc");
  InBox("true");
  const std::string id =
      Spawn("echo READY; read line; " + ListChangeable(".git/config .envrc") + "; echo END",
            {"--profile", "agent", "--sandbox", "box", "--cwd", repo_});
  AwaitOutput(id, "READY");
  Outside("git config branch.main.remote origin; echo new > draft; mv draft .envrc");
  EXPECT_EQ(FlaggedInBox(), FlaggedPaths{".envrc"});
  PtyctlOk({"write", id, "\r"});
  EXPECT_EQ(AwaitOutput(id, "END"), "READY\r\n\r\n");
  EXPECT_EQ(InBox(ListChangeable(".git/config .envrc")), "");
}

TEST_F(ProtectedPathTest, ClosingADirectoryLiftsNoProtection) {
  Inside("git init -q nested; chmod 0 nested");
  Inside("! chmod 755 nested");
  Inside("chmod 0 .git");
  ExpectRefusal(RunAgent("chmod 755 .git; touch ran"),
                "cannot protect its project: cannot look at");
  EXPECT_FALSE(Exists(repo_ + "/ran"));
}

TEST_F(ProtectedPathTest, TheStatusSaysWhenThereMayBeMore) {
  InBox(
      "for n in $(seq 400); do echo many/$n; done | xargs mkdir -p; "
      "for d in many/*; do : > $d/.envrc; done; touch opencode.json");
  EXPECT_TRUE(FlaggedInBox().contains("opencode.json"));
  EXPECT_EQ(PtyctlJson({"sandbox", "status", "box"})["flaggedIncomplete"],
            "401 files are flagged, which is too many to list");
}

TEST_F(ProtectedPathTest, TheStatusSaysWhenTheProjectHasMoved) {
  InBox("true", repo_ + "/src");
  Outside("mv main moved; mkdir main", top_.path());
  EXPECT_EQ(PtyctlJson({"sandbox", "status", "box"})["flaggedIncomplete"],
            "the project is no longer at " + repo_);
}

TEST_F(ProtectedPathTest, AProfileCanNameItsOwn) {
  UsePolicy("[profiles.agent]\nallow = ['*']\nsandbox.protected = ['ci/run', '**/Makefile']");
  Outside("mkdir ci; touch ci/run ci/other src/Makefile");
  EXPECT_EQ(InBox(ListChangeable("ci/run ci/other src/Makefile") + "; touch Makefile .envrc"),
            "ci/other\n");
  EXPECT_EQ(FlaggedInBox(), FlaggedPaths{"Makefile"});
}

}  // namespace
}  // namespace ptyd::test
