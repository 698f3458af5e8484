// Programs that must work in any sandbox.

#include "tests/system/sandbox/fixture.h"

namespace ptyd::test {
namespace {

TEST_P(SandboxToolsTest, DevelopersToolsWork) {
  PutFile(work_ / "hello.c", "int puts(const char*); int main() { return puts(\"built\") < 0; }",
          "alice");
  EXPECT_EQ(Sandboxed("make -s CC=gcc hello; ./hello; mkdir d; python3 -c 'import os; "
                      "os.rename(\"hello\", \"d/h\")'"),
            "built\n");
  EXPECT_EQ(
      Sandboxed(
          "git init -q -b main; git add .; git -c user.name=a -c user.email=a@b commit -qm one;"
          "git --no-pager log --format=%s"),
      "one\n");
  EXPECT_EQ(Sandboxed("python3 -c 'import multiprocessing as m; print(m.Pool(2).map(abs, [-1]))'"),
            "[1]\n");
  EXPECT_EQ(Sandboxed("tty; echo ok > /dev/tty; echo ok > /dev/stdout"), "/dev/console\nok\nok\n");
}

TEST_P(SandboxToolsTest, VimAndTmuxWork) {
  const Args options = In("sandbox");
  const std::string vim = Spawn("exec vim note", options);
  AwaitOutput(vim, "[New]");
  PtyctlOk({"write", vim, "ihello\x1b:wq\r"});
  EXPECT_EQ(AwaitEnd(vim)["result"], "success");
  EXPECT_LACKS(RawOutput(vim), "E138");
  EXPECT_EQ(Contents(work_ / "note"), "hello\n");

  const std::string tmux = Spawn("exec tmux new 'echo pane-$((6 * 7)); read line'", options);
  AwaitOutput(tmux, "pane-42");
  PtyctlOk({"write", tmux, "\r"});
  EXPECT_EQ(AwaitEnd(tmux)["result"], "success");
}

}  // namespace
}  // namespace ptyd::test
