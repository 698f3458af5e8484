#include "base/utf8.h"

#include <gtest/gtest.h>

#include <tuple>

namespace ptyd {
namespace {

using Decoded = std::tuple<Utf8Character::Kind, uint32_t, size_t>;

Decoded FirstOf(std::string_view text) {
  const Utf8Character character = DecodeUtf8(text);
  return {character.kind, character.code_point, character.size};
}

TEST(Utf8, DecodesEachSize) {
  EXPECT_EQ(FirstOf("az"), Decoded(Utf8Character::kValid, 'a', 1));
  EXPECT_EQ(FirstOf("éz"), Decoded(Utf8Character::kValid, 0xe9, 2));
  EXPECT_EQ(FirstOf("€z"), Decoded(Utf8Character::kValid, 0x20ac, 3));
  EXPECT_EQ(FirstOf("\U0010ffffz"), Decoded(Utf8Character::kValid, 0x10ffff, 4));
}

TEST(Utf8, RefusesOverlongFormsSurrogatesAndStrayBytes) {
  for (const char* text : {"\x80", "\xff", "\xc0\xaf", "\xe0\x9f\xbf", "\xed\xa0\x80",
                           "\xf0\x8f\xbf\xbf", "\xf4\x90\x80\x80"}) {
    EXPECT_EQ(FirstOf(text), Decoded(Utf8Character::kInvalid, 0xfffd, 1));
    EXPECT_FALSE(IsUtf8(text));
  }
}

TEST(Utf8, TellsAnUnfinishedCharacterFromABrokenOne) {
  EXPECT_EQ(FirstOf("\xf0\x9f\x98"), Decoded(Utf8Character::kUnfinished, 0xfffd, 3));
  EXPECT_EQ(FirstOf("\xf0\x9f\x98z"), Decoded(Utf8Character::kInvalid, 0xfffd, 3));
  EXPECT_EQ(UnfinishedUtf8Bytes("é\xf0\x9f\x98"), 3U);
  EXPECT_EQ(UnfinishedUtf8Bytes("é😀"), 0U);
  EXPECT_EQ(UnfinishedUtf8Bytes("é\xff"), 0U);
}

}  // namespace
}  // namespace ptyd
