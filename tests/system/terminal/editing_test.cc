// Clean text of real programs that move around the screen as they edit a line or show progress.

#include "tests/system/terminal/fixture.h"

namespace ptyd::test {
namespace {

// It reads a line with the prompt "$ ", and runs `echo`.
struct LineEditor {
  const char* name;
  const char* command;
};

class LineEditingTest : public TerminalTest, public testing::WithParamInterface<LineEditor> {
 protected:
  void SetUp() override {
    TerminalTest::SetUp();
    Spawn(GetParam().command, {"--name", "it", "--size", "20x12"});
    Await("it", {"--for", R"(^\$ $)"});
    Await("it", {"--input"});
  }

  // One at a time, as a person types. An editor that has more input waiting draws less.
  void Press(const Args& keys) {
    for (const std::string& key : keys) {
      PtyctlOk({"keys", "it", key});
      Await("it", {"--input"});
    }
  }

  void Type(const std::string& text) {
    PtyctlOk({"write", "it", "--", text});
    Await("it", {"--input"});
  }

  // Presses Enter, and expects the session's text to be these lines and a new prompt.
  void ExpectAfterEnter(const std::string& lines) {
    const std::string since = PtyctlJson({"keys", "it", "Enter"})["startCursor"].Dump();
    Await("it", {"--since", since, "--for", R"(\n\$ \z)"});
    Await("it", {"--input"});
    ScreenAsInTmux("it");
    EXPECT_EQ(Ptyctl({"read", "it"}).out, lines + "\n$ \n") << Printable(RawOutput("it"));
  }
};

TEST_P(LineEditingTest, ALineThatFillsItsRow) {
  Type("echo 123456789012");
  Press({"3"});
  ExpectAfterEnter("$ echo 1234567890123\n1234567890123");
}

TEST_P(LineEditingTest, ALongLineIsOneLine) {
  Type("echo 12345678901");
  Press({"2", "3", "4", "5"});
  Type("-abcdefghijklmnopqrstuvwxyz");
  ExpectAfterEnter(
      "$ echo 123456789012345-abcdefghijklmnopqrstuvwxyz\n"
      "123456789012345-abcdefghijklmnopqrstuvwxyz");
}

TEST_P(LineEditingTest, TheStartOfAWrappedLineIsEdited) {
  Type("xcho one two three four five six seven");
  Press({"C-a", "Delete", "e", "C-f", "C-f", "C-f", "Space", "0"});
  ExpectAfterEnter(
      "$ echo 0 one two three four five six seven\n0 one two three four five six seven");
}

TEST_P(LineEditingTest, AWrappedLineIsCutBackToOneRow) {
  Type("echo kept andthislongwordgoesaway");
  Press({"C-w", "x"});
  ExpectAfterEnter("$ echo kept x\nkept x");
}

INSTANTIATE_TEST_SUITE_P(
    , LineEditingTest,
    testing::Values(
        LineEditor{"bash", "PS1='$ ' exec bash --norc"},
        LineEditor{
            "zsh",
            R"(d=$(mktemp -d); echo 'PS1="$ "; bindkey -e; bindkey "\e[3~" delete-char' >$d/.zshrc
ZDOTDIR=$d exec zsh -d)"},
        LineEditor{
            "fish",
            R"(exec fish --no-config --private -C 'set fish_greeting; function fish_prompt; printf "\$ "; end')"}),
    [](const auto& editor) { return editor.param.name; });

}  // namespace
}  // namespace ptyd::test
