#include "terminal/keys.h"

#include <gtest/gtest.h>

#include <map>
#include <string>

namespace ptyd::terminal {
namespace {

TEST(Keys, HaveTmuxsNames) {
  const std::map<std::string, std::string> keys = {{"Enter", "\r"},
                                                   {"enter", "\r"},
                                                   {"C-c", "\x03"},
                                                   {"^D", "\x04"},
                                                   {"C-]", "\x1d"},
                                                   {"C-Space", {'\0'}},
                                                   {"M-x", "\033x"},
                                                   {"C-M-a", "\033\x01"},
                                                   {"M-Enter", "\033\r"},
                                                   {"BSpace", "\x7f"},
                                                   {"BTab", "\033[Z"},
                                                   {"S-Tab", "\033[Z"},
                                                   {"Up", "\033[A"},
                                                   {"C-Left", "\033[1;5D"},
                                                   {"F1", "\033OP"},
                                                   {"F5", "\033[15~"},
                                                   {"S-F5", "\033[15;2~"},
                                                   {"NPage", "\033[6~"},
                                                   {"q", "q"},
                                                   {"-", "-"},
                                                   {"M--", "\033-"},
                                                   {"é", "é"}};
  for (const auto& [name, bytes] : keys) EXPECT_EQ(EncodeKey(name, Modes()), bytes) << name;
}

TEST(Keys, UnknownOnesAreRefused) {
  for (const char* name : {"", "Entr", "F13", "C-", "X-a", "C-é", "S-1"}) {
    EXPECT_EQ(EncodeKey(name, Modes()), std::nullopt) << name;
  }
}

TEST(Keys, FollowApplicationCursorMode) {
  const Modes modes = Modes::After("\033[?1h");
  EXPECT_EQ(EncodeKey("Up", modes), "\033OA");
  EXPECT_EQ(EncodeKey("C-Up", modes), "\033[1;5A");
  EXPECT_TRUE(KeyDependsOnModes("Home"));
  EXPECT_FALSE(KeyDependsOnModes("Enter"));
}

TEST(Paste, IsBracketedOnlyOnRequest) {
  EXPECT_EQ(EncodePaste("a\nb\r\nc", Modes()), "a\rb\rc");
  EXPECT_EQ(EncodePaste("a\n", Modes::After("\033[?2004h")), "\033[200~a\r\033[201~");
}

TEST(Paste, CannotCloseItsOwnBrackets) {
  EXPECT_EQ(EncodePaste("a\033[20\033[201~1~b", Modes::After("\033[?2004h")),
            "\033[200~ab\033[201~");
}

}  // namespace
}  // namespace ptyd::terminal
