#include <gtest/gtest.h>

#include <random>

#include "client/web/http/url.h"
#include "client/web/opencode/utf16.h"

namespace ptyd::web {
namespace {

constexpr std::string_view kMixed = "aé€😀z";

TEST(Utf16Test, CountsAddUpWhereverTextIsCut) {
  for (size_t cut = 0; cut <= kMixed.size(); ++cut) {
    EXPECT_EQ(CountUnits(kMixed.substr(0, cut)) + CountUnits(kMixed.substr(cut)), 6U);
  }
}

TEST(Utf16Test, NeverCutsACharacter) {
  const char* const starts[] = {"", "a", "aé", "aé€", "aé€", "aé€😀", "aé€😀z", "aé€😀z"};
  for (uint64_t units = 0; units < std::size(starts); ++units) {
    EXPECT_EQ(kMixed.substr(0, BytesWithinUnits(kMixed, units)), starts[units]);
  }
}

TEST(Utf8AssemblerTest, ReplacesWhatIsMalformedAndKeepsTheRest) {
  EXPECT_EQ(Utf8Assembler().Feed("a\xffz"), "a�z");
  EXPECT_EQ(Utf8Assembler().Feed("\xf0\x9fz\xe2é"), "�z�é");
  // A surrogate, an overlong slash, and a code point beyond Unicode.
  EXPECT_EQ(Utf8Assembler().Feed("\xed\xa0\x80|\xe0\x80\xaf|\xf4\x90\x80\x80"), "�|�|�");
}

TEST(Utf8AssemblerTest, GivesTheSameTextHoweverBytesArrive) {
  constexpr std::string_view kBytes = "aé€😀\xff\xed\xc0";
  std::minstd_rand random(1);
  for (int round = 0; round < 2000; ++round) {
    std::string input;
    std::string text;
    Utf8Assembler assembler;
    for (int i = 0; i < 12; ++i) {
      input += kBytes[random() % kBytes.size()];
      text += assembler.Feed(input.substr(input.size() - 1));
    }
    ASSERT_EQ(text, Utf8Assembler().Feed(input));
    ASSERT_EQ(text, Utf8Assembler().Feed(text));
  }
}

TEST(UrlTest, DecodesAfterSplitting) {
  const Url url = ParseUrl("/pty/a%2Fb+c/?location%5Bdirectory%5D=%2Fa+b%26c&x=1=2&x=3&flag");
  EXPECT_EQ(url.path, (std::vector<std::string>{"pty", "a/b+c"}));
  const decltype(url.query) query = {{"location[directory]", "/a b&c"}, {"x", "1=2"}, {"flag", ""}};
  EXPECT_EQ(url.query, query);
}

TEST(UrlTest, KeepsAPercentSignThatStartsNoEscape) {
  EXPECT_EQ(PercentDecode("100% %4z %-1 %41 %4"), "100% %4z %-1 A %4");
}

}  // namespace
}  // namespace ptyd::web
