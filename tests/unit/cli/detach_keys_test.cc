#include "client/cli/attach/detach_keys.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>
#include <string>
#include <vector>

#include "client/cli/attach/loop_probe.h"

namespace ptyd::cli {
namespace {

// What the session gets, and then "<detach>" if that came. `input` is read in pieces of `step`.
std::string Filtered(std::string_view input, size_t step, const DetachKeys& detach_keys) {
  KeyFilter filter(detach_keys);
  std::string passed;
  for (size_t at = 0; at < input.size(); at += step) {
    const KeyFilter::Keys keys = filter.Filter(input.substr(at, step));
    passed += keys.bytes;
    if (keys.detach) return passed + "<detach>";
  }
  return filter.flush_time() == kNoDeadline ? passed : passed + filter.Flush().bytes;
}

void ExpectFiltered(const std::string& input, const std::string& expected,
                    std::string_view keys = "C-] d") {
  for (size_t step = 1; step <= input.size(); ++step) {
    ASSERT_EQ(Filtered(input, step, ParseDetachKeys(keys).value()), expected)
        << testing::PrintToString(input) << " in reads of " << step;
  }
}

TEST(DetachKeysTest, EverySpellingDetachesHoweverItIsSplit) {
  for (const std::string keys : {
           "\035d",
           "\033[27;5;93~d",                                  // modifyOtherKeys
           "\033[27;5;93~\033[27;1;100~",                     // the same, for all keys
           "\033[93;5ud",                                     // kitty
           "\033[93;133ud",                                   // Num Lock
           "\033[93;69u\033[100;65u",                         // Caps Lock
           "\033[93;5u\033[93;5:3ud",                         // a release
           "\033[93;5:1u\033[93;5:2u\033[93;5:2ud",           // repeats
           "\033[93:125;5ud",                                 // with its shifted key
           "\033[57:93;6ud",                                  // where ] takes Shift
           "\033[1098::93;5u\033[1074::100;;1074u",           // a Cyrillic layout
           "\033[93;5u\033[57442;1:3u\033[93;1:3u\033[100u",  // Ctrl is let go first
       }) {
    ExpectFiltered("a" + keys + "z", "a<detach>");
  }
}

TEST(DetachKeysTest, OtherKeysArriveAsTheyWereSpelled) {
  for (const std::string keys : {
           "\035x",
           "\035D",
           "\035\033",
           "\035\033[Ad",
           "\033[93;5u\033[93;5:3ux",
           "\033[93;5:3ud",             // only a release
           "\033[93;7ud",               // with Alt
           "\033[93;13ud",              // with Super
           "\033[93;6ud",               // with Shift
           "\033[93;5u\033[100;5u",     // C-d
           "\033[93;5u\033[101::100u",  // Dvorak's e, where others have d
           "\033[93;5u\033[200~d\033[201~",
       }) {
    ExpectFiltered(keys, keys);
  }
}

TEST(DetachKeysTest, TheFirstKeyTwiceIsPassedOnOnce) {
  ExpectFiltered("\035\035d", "\035d");
  ExpectFiltered("\033[93;5u\033[93;5:3u\033[93;5u\033[93;5:3ud", "\033[93;5u\033[93;5:3ud");
}

TEST(DetachKeysTest, TheTerminalsOwnReportsDoNotComeBetweenTheKeys) {
  const std::string reports = "\033[I\033[<35;9;9M\033[3;1R\033[?1u";
  ExpectFiltered("\035" + reports + "d", reports + "<detach>");
}

TEST(DetachKeysTest, NothingInAPasteCounts) {
  const std::string paste = "\033[200~\035d\033[93;5ud\033[201\033\033[201~";
  ExpectFiltered(paste + "\035d", paste + "<detach>");
  const KeyFilter::Keys keys = KeyFilter({}).Filter("\033[200~\003\032\033[201~");
  EXPECT_FALSE(keys.interrupt || keys.suspend);
}

TEST(DetachKeysTest, EscapeDoesNotWaitForEverAndALateEndStillCounts) {
  KeyFilter filter({});
  EXPECT_EQ(filter.Filter("\033").bytes, "");
  EXPECT_EQ(filter.Flush().bytes, "\033");
  EXPECT_EQ(filter.Filter("[200").bytes, "[200");
  EXPECT_EQ(filter.Filter("~\035d\033[201~\033").bytes, "~\035d\033[201~");
  EXPECT_EQ(filter.Flush().bytes, "\033");
  EXPECT_TRUE(filter.Filter("\035d").detach);
}

TEST(DetachKeysTest, FindsCtrlCAndCtrlZInEverySpelling) {
  for (const char* key : {"\003", "\033[99;133u", "\033[27;5;99~"}) {
    EXPECT_TRUE(KeyFilter({}).Filter(key).interrupt) << key + 1;
  }
  for (const char* key : {"\032", "\033[122;5u", "\033[27;5;122~"}) {
    EXPECT_TRUE(KeyFilter({}).Filter(key).suspend) << key + 1;
  }
  EXPECT_FALSE(KeyFilter({}).Filter("\033[122;5:3u").suspend);
}

TEST(DetachKeysTest, OtherKeysCanBeChosen) {
  ExpectFiltered("\035d\033[98;5ud", "\035d<detach>", "C-b d");
  ExpectFiltered("a\034", "a<detach>", "C-\\");
  ExpectFiltered("\033[24;2~\033[24;129:1~", "\033[24;2~<detach>", "F12");
  ExpectFiltered("\033OP\033[13~", "<detach>", "F1 F3");
  ExpectFiltered("\033[113;3u\033[100;2u", "<detach>", "M-q D");
  ExpectFiltered("\035d", "\035d", "none");
}

TEST(DetachKeysTest, AKeyThatCannotServeIsRefusedWithTheReason) {
  const auto refusal = [](const char* text) { return ParseDetachKeys(text).status().ToString(); };
  EXPECT_THAT(refusal(""), testing::HasSubstr("one or two keys"));
  EXPECT_THAT(refusal("C-a C-b d"), testing::HasSubstr("one or two keys"));
  EXPECT_THAT(refusal("ctrl-a"), testing::HasSubstr("no key \"ctrl-a\""));
  EXPECT_THAT(refusal("d"), testing::HasSubstr("needed for typing"));
  EXPECT_THAT(refusal("Escape"), testing::HasSubstr("cannot be told apart"));
}

TEST(DetachKeysTest, InputWithoutTheFirstKeyIsNeverChanged) {
  const std::vector<std::string> parts = {"\033", "[", "O", "200~", "201~", "1",
                                          ";",    ":", "u", "d",    "\r",   "\xc3"};
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    std::string input;
    for (size_t count = random() % 30; count > 0; --count) input += parts[random() % parts.size()];
    ASSERT_EQ(Filtered(input, 1 + random() % 8, {}), input);
  }
}

TEST(LoopProbeTest, FindsOnlyItsOwnMarkHoweverItIsSplit) {
  for (size_t step = 1; step < 100; ++step) {
    LoopProbe probe;
    ASSERT_FALSE(probe.FindsMarkIn(LoopProbe().mark()));
    const std::string output = std::string(50, 'a') + probe.mark() + "z";
    bool found = false;
    for (size_t at = 0; at < output.size(); at += step) {
      found = probe.FindsMarkIn(output.substr(at, step)) || found;
    }
    EXPECT_TRUE(found) << step;
  }
}

}  // namespace
}  // namespace ptyd::cli
