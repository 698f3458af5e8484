#include "client/command_line/options.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace ptyd::cli {
namespace {

using Words = std::vector<std::string>;

class OptionsTest : public testing::Test {
 protected:
  OptionsTest() {
    options_.Flag("-i,--ignore-case", flag_, "");
    options_.Value("--tail", "N", tail_, "");
    options_.Value("--env", "X", repeated_, "");
  }

  // The error's message.
  std::string Parse(Words words) {
    words.insert(words.begin(), "command");
    std::vector<char*> argv(words.size());
    std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });
    return std::string(options_.Parse(argv).message());
  }

  Options options_;
  bool flag_ = false;
  std::optional<uint64_t> tail_;
  Words repeated_;
  std::string id_;
  Words rest_;
};

TEST_F(OptionsTest, OptionsAndArgumentsMix) {
  options_.Argument("ID", id_);
  options_.Argument("KEY", rest_);
  EXPECT_EQ(Parse({"--env=a", "x", "-i", "[1,2]", "--tail", "3", "--env", "-b", "--", "-i", ""}),
            "");
  EXPECT_EQ(id_, "x");
  EXPECT_TRUE(flag_);
  EXPECT_EQ(tail_, 3);
  EXPECT_EQ(repeated_, (Words{"a", "-b"}));
  EXPECT_EQ(rest_, (Words{"[1,2]", "-i", ""}));
}

TEST_F(OptionsTest, ACommandLineKeepsItsOwnOptions) {
  options_.CommandLine(rest_);
  EXPECT_EQ(Parse({"--tail", "1", "grep", "-i", "--", "--help"}), "");
  EXPECT_EQ(rest_, (Words{"grep", "-i", "--", "--help"}));
  EXPECT_FALSE(flag_);
  EXPECT_FALSE(options_.help_wanted());
}

TEST_F(OptionsTest, MistakesAreNamed) {
  options_.Argument("ID", id_);
  EXPECT_EQ(Parse({}), "ID is missing");
  EXPECT_EQ(Parse({"a", "b"}), "unexpected argument \"b\"");
  EXPECT_EQ(Parse({"a", "--nope"}), "unknown option --nope");
  EXPECT_EQ(Parse({"a", "-xi"}), "unknown option -x");
  EXPECT_EQ(Parse({"a", "--tail"}), "--tail needs a value");
  EXPECT_EQ(Parse({"a", "--ignore-case=1"}), "--ignore-case=1: this option takes no value");
  EXPECT_TRUE(Parse({"a", "--tail", "-1"}).starts_with("--tail: \"-1\" is not a whole number"));
}

}  // namespace
}  // namespace ptyd::cli
