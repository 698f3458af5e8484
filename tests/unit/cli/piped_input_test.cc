#include "client/cli/attach/piped_input.h"

#include <gtest/gtest.h>

namespace ptyd::cli {
namespace {

TEST(PipedInputTest, QuotesTheTerminalsSpecialCharacters) {
  EXPECT_EQ(PipedInputEncoder().Encode("a\x04\x16\x03\n"), "a\x16\x04\x16\x16\x03\n");
}

TEST(PipedInputTest, GivesExactlyOneEofAtTheEnd) {
  PipedInputEncoder encoder;
  EXPECT_EQ(encoder.End(), "\x04");
  encoder.Encode("line\n");
  EXPECT_EQ(encoder.Flush(), "");
  encoder.Encode("part");
  EXPECT_EQ(encoder.End(), "\x04\x04");
}

TEST(PipedInputTest, PassesOnALongLineInPiecesAcrossCalls) {
  PipedInputEncoder encoder;
  EXPECT_EQ(encoder.Encode(std::string(4093, 'x')), std::string(4093, 'x'));
  EXPECT_EQ(encoder.Encode("y"), "y\x04");
  EXPECT_EQ(encoder.End(), "\x04");
}

}  // namespace
}  // namespace ptyd::cli
