// The private home, and what a sandbox gets of the real one.

#include <deque>

#include "tests/system/sandbox/agent_project.h"

namespace ptyd::test {
namespace {

class PrivateHomeTest : public AgentProjectTest {
 protected:
  void PutInHome(const std::string& name, const std::string& text) {
    files_.emplace_back("/home/alice/" + name, text, "alice");
  }

  Json Listed() {
    for (const Json& home : PtyctlJson({"sandbox", "homes"}).items()) {
      if (home["project"] == repo_) return home;
    }
    return nullptr;
  }

  const Afterwards clean_{"cd /home/alice; rm -rf .nvm .cargo .pyenv .local/bin .config/git"};
  std::deque<ScopedFile> files_;
};

TEST_F(PrivateHomeTest, LastsForItsProjectAndNoOther) {
  Inside("echo kept > ~/note; mkdir -p ~/.cache/pip ~/.npm ~/.cargo/registry");
  EXPECT_EQ(Inside("cat ~/note", repo_ + "/src"), "kept\n");
  EXPECT_FALSE(Exists("/home/alice/note"));
  Outside("git clone -q . ../other");
  Inside("test ! -e ~/note -a ! -e ~/.local/state/ptyd", top_ / "other");
}

TEST_F(PrivateHomeTest, OtherHomesStayHiddenWhereTheProfileShowsTheirPlace) {
  UsePolicy(
      "[profiles.agent]\nallow = ['*']\nsandbox = {home = 'private', readable = ['~/.local']}");
  EXPECT_EQ(Inside("ls -A ~/.local/state/ptyd/homes"), "");
}

TEST_F(PrivateHomeTest, IsMeasuredAndDeletedButNotWhileInUse) {
  InBox(
      "head -c 3000000 /dev/urandom > ~/big; mkdir -p ~/closed/deep; chmod 0 ~/closed; "
      "ln -s $PWD ~/link; ln -s $PWD/src/one ~/file");
  const Json home = Listed();
  EXPECT_EQ(home["profile"], "agent");
  EXPECT_EQ(home["inUse"], true);
  EXPECT_GE(home["bytes"].number(), 3'000'000);
  const Json status = PtyctlJson({"sandbox", "status", "box"});
  EXPECT_EQ(status["privateHome"], home["path"]);
  EXPECT_CONTAINS(status["writable"].Dump(), R"("/home/alice")");
  EXPECT_LACKS(status["hidden"].Dump(), R"("/home/alice")");
  ExpectRefusal(Ptyctl({"sandbox", "homes", "--rm", home["name"].text()}), "is in use");

  PtyctlOk({"sandbox", "rm", "box"});
  Outside("chmod 444 src/one");
  PtyctlOk({"sandbox", "homes", "--rm", repo_});
  EXPECT_EQ(Listed(), nullptr);
  EXPECT_EQ(Outside("stat -c %a src/one"), "444");
  ExpectRefusal(Ptyctl({"sandbox", "homes", "--rm", ".."}), "is no name or project");
  Inside("test ! -e ~/big");
}

TEST_F(PrivateHomeTest, ALinkPlantedInItLeadsNoMountAstray) {
  Inside("ln -s $PWD ~/.cargo; ln -sf $PWD/planted ~/.profile; ! mv " + top_.path() + " ~/moved");
  PutInHome(".cargo/bin/cargo", "");
  ExpectRefusal(RunAgent("true"), "ptyctl sandbox homes --rm");
  EXPECT_EQ(Outside("ls"), "src");
}

TEST_F(PrivateHomeTest, ToolchainsRunAndKeepTheirCachesInIt) {
  PutInHome(".nvm/versions/node/v22.0.0/lib/npm", "#!/usr/bin/env node\n");
  PutInHome(".nvm/versions/node/v22.0.0/bin/node", "#!/bin/sh\nmkdir ~/.npm && echo node\n");
  PutInHome(".cargo/bin/cargo", "#!/bin/sh\nmkdir ~/.cargo/registry && echo cargo\n");
  Outside(R"(cd; node=.nvm/versions/node/v22.0.0; chmod +x $node/*/* .cargo/bin/*
      ln -s ../lib/npm $node/bin/npm; mkdir -p .pyenv/bin; cp /usr/bin/python3 .pyenv/bin/python)");
  const Args path = {"--env",
                     "PATH=/home/alice/.nvm/versions/node/v22.0.0/bin:/home/alice/.cargo/bin:"
                     "/home/alice/.pyenv/bin:/usr/bin"};
  EXPECT_EQ(Inside(R"(npm; bash -lc cargo; python -m venv --without-pip .venv
      .venv/bin/python -c 'import sys; print(sys.prefix != sys.base_prefix)'
      ! touch ~/.cargo/bin/cargo 2>/dev/null)",
                   "", path),
            "node\ncargo\nTrue\n");
  EXPECT_FALSE(Exists("/home/alice/.cargo/registry"));
}

TEST_F(PrivateHomeTest, AProgramThatItHidesIsNotFoundAndTheErrorSaysWhy) {
  const TempDir tools("alice", "/home/alice");
  Outside("cp /usr/bin/true " + tools / "tool");
  for (const std::string& name : {std::string("tool"), tools / "tool"}) {
    const Finished run = Ptyctl(
        {"run", "--profile", "agent", "--cwd", repo_, "--env", "PATH=" + tools.path(), name});
    EXPECT_EQ(run.status, 127);
    EXPECT_CONTAINS(run.err, name + " in the sandbox, which hides most of the home");
  }
}

TEST_F(PrivateHomeTest, TokensAndKeysStayOut) {
  for (const char* name : {".npmrc", ".cargo/credentials.toml", ".git-credentials", ".ssh/id_test",
                           ".nvm/versions/node/v22.0.0/etc/npmrc"}) {
    PutInHome(name, "s3cret");
  }
  PutInHome(".cargo/bin/cargo", "");
  Outside(
      "git config --global credential.helper '!echo s3cret'; git config --global "
      "http.extraHeader s3cret; git config --global url.https://s3cret@example.org.insteadOf x");
  const std::string search = "grep -rs s3cret ~/.[!.]* /run/ptyd; git config --list; env";
  EXPECT_CONTAINS(Outside("set +e; " + search), "s3cret");
  EXPECT_LACKS(Inside("set +e; " + search), "s3cret");
}

TEST_F(PrivateHomeTest, AToolchainCanBeBehindTheUsersLinkButNotASandboxs) {
  const TempDir disk("alice", "/srv");
  PutFile(disk / "bin/cargo", "text", "alice");
  PutFile(disk / "credentials.toml", "s3cret", "alice");
  PutInHome(".ssh/id_test", "s3cret");
  Outside("ln -s " + disk.path() + " ~/.cargo; ln -s ~/.ssh bin; mkdir -p ~/.local; " +
          "ln -s $PWD/bin ~/.local/bin");
  EXPECT_EQ(Inside("cat ~/.cargo/bin/cargo ~/.local/bin/* ~/.ssh/* " + disk / "credentials.toml" +
                   " 2>/dev/null || :"),
            "text");
}

TEST_F(PrivateHomeTest, GitPicksTheProjectsAddressAndIgnoresWhatTheUserDoes) {
  PutInHome(".config/git/work", "[user]\nemail = work@example.org\n");
  PutInHome(".config/git/ignore", ".env\n");
  Outside(
      "git clone -q . ../other; touch .env; "
      "git config --global includeIf.gitdir:$PWD/.path .config/git/work");
  EXPECT_EQ(Inside("git status --short; git config user.email"), "work@example.org\n");
  EXPECT_EQ(Inside("git config --global a.b c; git config user.email", top_ / "other"),
            "alice@example.org\n");
}

TEST_F(PrivateHomeTest, ACredentialInTheEnvironmentPassesOnlyByName) {
  Command run = PtyctlCommand({"run", "--profile", "agent", "--env", "NAMED_TOKEN=2", "sh", "-c",
                               "echo $GH_TOKEN-$NAMED_TOKEN-$PLAIN"});
  run.cwd = repo_;
  run.env.insert(run.env.end(), {"GH_TOKEN=1", "PLAIN=3"});
  EXPECT_EQ(OutputOf(run), "-2-3");
}

TEST_F(PrivateHomeTest, GdbWorks) {
  EXPECT_CONTAINS(Inside(R"(echo 'int n = 42; int main(void) { return 0; }' > a.c; gcc -g a.c
      gdb -batch -ex 'break main' -ex run -ex 'print n + $_inferior' ./a.out | cat)"),
                  "$1 = 43");
}

TEST_F(PrivateHomeTest, SshReadsTheSystemsSettings) {
  const ScopedFile nested("/etc/ssh/nested.conf", "Port 2222\n");
  const ScopedFile linked("/usr/lib/linked.conf", "Host probe\nUser probed\nInclude nested.conf\n");
  const Afterwards unlink("rm /etc/ssh/ssh_config.d/linked.conf");
  MustShell("ln -s /usr/lib/linked.conf /etc/ssh/ssh_config.d");
  EXPECT_EQ(Inside("ssh -G probe | grep -E '^(user|port) '; ! touch /etc/ssh/nested.conf 2>&-"),
            "user probed\nport 2222\n");
}

}  // namespace
}  // namespace ptyd::test
