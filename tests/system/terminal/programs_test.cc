#include "tests/system/terminal/fixture.h"

namespace ptyd::test {
namespace {

// Drives a real program as a script would. Every screen on the way is compared with tmux's.
class ProgramTest : public TerminalTest {
 protected:
  std::string Start(const std::string& command, const std::string& pattern) {
    Spawn(command, {"--name", "it", "--size", "80x24", "--cwd", directory_.path()});
    return ScreenAfter("0", pattern);
  }

  // Runs `ptyctl INPUT`. Returns the screen once the program has answered, and wants more.
  std::string Step(const Args& input, const std::string& pattern) {
    return ScreenAfter(PtyctlJson(input)["startCursor"].Dump(), pattern);
  }

  std::string Enter(const std::string& line, const std::string& pattern) {
    return Step({"write", "--enter", "it", line}, pattern);
  }

  void ExpectSuccessAfter(const Args& input) {
    PtyctlOk(input);
    EXPECT_EQ(AwaitEnd("it")["result"], "success");
    EXPECT_EQ(ScreenAsInTmux("it")["alternateScreen"], false);
  }

  const TempDir directory_;

 private:
  std::string ScreenAfter(const std::string& cursor, const std::string& pattern) {
    Await("it", {"--since", cursor, "--for", pattern});
    Await("it", {"--input"});
    return RowsOf(ScreenAsInTmux("it"));
  }
};

TEST_F(ProgramTest, Vim) {
  PutFile(directory_ / "notes", "first\n日本語 cafe\u0301\nthird\n", "alice");
  EXPECT_CONTAINS(Start("exec vim --clean notes", "third"), "first\n日本語 cafe\u0301\nthird\n~");
  EXPECT_EQ(PtyctlJson({"screen", "it"})["alternateScreen"], true);
  Step({"keys", "it", "Down", "A"}, "INSERT");
  // Typed rather than pasted, this would leave insert mode and delete the line.
  EXPECT_CONTAINS(Step({"write", "--paste", "it", " 한글\n\033ddpasted"}, "pasted"),
                  "cafe\u0301 한글\n^[ddpasted\nthird");
  PtyctlOk({"keys", "it", "Escape"});
  EXPECT_CONTAINS(Enter(":vsplit | set number", "4 third"), "  1 first");
  ExpectSuccessAfter({"write", "--enter", "it", ":wqa"});
  EXPECT_EQ(Contents(directory_ / "notes"), "first\n日本語 cafe\u0301 한글\n\033ddpasted\nthird\n");
}

TEST_F(ProgramTest, Less) {
  EXPECT_CONTAINS(Start("seq -f '行 %g' 500 >lines; exec less lines", "lines"), "行 23\nlines");
  EXPECT_CONTAINS(Step({"keys", "it", "PageDown"}, "行 46"), "行 46\n:");
  EXPECT_TRUE(Step({"keys", "it", "Up"}, "行 23").starts_with("行 23\n行 24\n"));
  EXPECT_TRUE(Enter("/321", "行 343").starts_with("行 321\n"));
  ExpectSuccessAfter({"keys", "it", "q"});
}

TEST_F(ProgramTest, Top) {
  EXPECT_CONTAINS(Start("exec top -d 1000 -p $$", "COMMAND"), "load average");
  EXPECT_CONTAINS(Step({"keys", "it", "h"}, "to continue"), "Help for Interactive Commands");
  EXPECT_CONTAINS(Step({"keys", "it", "q"}, "COMMAND"), StatusOf("it")["pid"].Dump() + " alice");
  ExpectSuccessAfter({"keys", "it", "q"});
}

TEST_F(ProgramTest, Python) {
  Start("exec python3 -q", ">>> ");
  EXPECT_CONTAINS(Enter("print('語' * 2, 6 * 7)", "42"), "\n語語 42\n>>>");
  EXPECT_EQ(Occurrences(Step({"keys", "it", "Up", "Enter"}, "42"), "語語 42"), 2U);
  PtyctlOk({"write", "--enter", "it", "print(10 ** 3); __import__('time').sleep(999)"});
  Await("it", {"--for", "^1000$"});
  EXPECT_CONTAINS(Step({"keys", "it", "C-c"}, "KeyboardInterrupt"), "KeyboardInterrupt\n>>>");
  Enter("2 ** 16", "65536");
  EXPECT_CONTAINS(PtyctlOk({"read", "it"}), "6 * 7)\n語語 42\n");
  ExpectSuccessAfter({"keys", "it", "C-d"});
}

TEST_F(ProgramTest, Gdb) {
  PutFile(directory_ / "a.c",
          "int twice(int n) {\n  return 2 * n;\n}\n"
          "int main(void) { return twice(21) - 42; }\n",
          "alice");
  Start("gcc -g a.c && exec gdb -q -nx a.out", R"(\(gdb\) $)");
  Enter("break twice", "Breakpoint 1 at");
  EXPECT_CONTAINS(Enter("run", R"((?s)return 2.*\(gdb\) $)"),
                  "Breakpoint 1, twice (n=21) at a.c:2");
  EXPECT_CONTAINS(Enter("print n * 2", R"(\$1 = )"), "$1 = 42\n(gdb)");
  Enter("continue", "exited normally");
  ExpectSuccessAfter({"keys", "it", "C-d"});
}

}  // namespace
}  // namespace ptyd::test
