#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "client/tools/escapes.h"
#include "client/tools/excerpt.h"
#include "client/tools/permissions.h"
#include "client/tools/results.h"
#include "client/tools/slots.h"

namespace ptyd::tools {
namespace {

TEST(DecodeEscapes, DecodesTheSixAndNoOthers) {
  const std::pair<std::string, std::string> cases[] = {
      {R"(a\n\r\t\\b)", "a\n\r\t\\b"},   {R"(\x03\x1B\xffF)", "\x03\x1b\xff" + std::string("F")},
      {R"(\x00)", std::string(1, '\0')}, {R"(\u00e9\u20AC\ud83d\ude00)", "é€😀"},
      {R"(\\n\\\n)", "\\n\\\n"},         {R"(\d+\x1\x-1\u12 \)", R"(\d+\x1\x-1\u12 \)"},
  };
  for (const auto& [text, decoded] : cases) EXPECT_EQ(DecodeEscapes(text).value(), decoded) << text;
}

TEST(DecodeEscapes, RefusesHalfASurrogatePair) {
  for (const char* text : {R"(\ud83d)", R"(\ude00)", R"(\ud83d\u0041)"}) {
    EXPECT_FALSE(DecodeEscapes(text).ok()) << text;
  }
}

TEST(Clip, CutsBetweenCharacters) {
  EXPECT_EQ(Clip("aé😀", 3), "aé😀");
  EXPECT_EQ(Clip("aé😀z", 3), "aé…");
  EXPECT_EQ(Clip("", 0), "");
}

std::vector<Line> RandomLines(std::mt19937& random) {
  constexpr std::string_view kPieces[] = {"a", "\"", "\\", "\t", "é", "😀"};
  std::vector<Line> lines(1 + random() % 200);
  for (size_t i = 0; i < lines.size(); ++i) {
    lines[i].number = i + 1;
    const size_t longest = random() % 30 == 0 ? 5000 : 40;
    for (size_t n = random() % longest; n > 0; --n) lines[i].text += kPieces[random() % 6];
  }
  return lines;
}

TEST(Excerpt, FitsItsBudgetKeepsTheLastLineAndCountsTheRest) {
  std::mt19937 random(1);  // NOLINT(cert-*): repeatable on purpose
  for (int round = 0; round < 100; ++round) {
    const std::vector<Line> lines = RandomLines(random);
    const size_t budget = 200 + random() % 10'000;
    Json result;
    AddText({.lines = lines}, budget, result);
    ASSERT_LE(result["lines"].dump().size(), budget + 1) << round;
    ASSERT_EQ(result["lines"].back()["number"], lines.size()) << round;
    ASSERT_EQ(result["lines"].size() + result.value("omittedLines", 0U), lines.size()) << round;
  }
}

TEST(QuoteCommand, ShowsEachWordForWhatItIs) {
  EXPECT_EQ(QuoteCommand({"git", "log", "--format=%h", "a/b.c"}), "git log --format=%h a/b.c");
  EXPECT_EQ(QuoteCommand({"echo", "", "a b", "$HOME", "it's", ";", "*"}),
            R"(echo '' 'a b' '$HOME' 'it'\''s' ';' '*')");
  EXPECT_EQ(QuoteCommand({"echo", "a\n\x1b[2K'é"}), R"(echo $'a\n\x1b[2K\'é')");
  EXPECT_EQ(QuoteCommand({"A=b", "ls"}), "'A=b' ls");
}

TEST(AskToRun, NamesEveryCommandOfALine) {
  using Commands = std::vector<std::string>;
  const std::pair<std::string, Commands> cases[] = {
      {"git log 2>&1 &>x 'a;b' \"c|d\" e\\;f $'\\';' # it's; g",
       {"git log 2>&1 &>x 'a;b' \"c|d\" e\\;f $'\\';'"}},
      {"a; b && c || d | e & f\ng \\\n h", {"a", "b", "c", "d", "e", "f", "g h"}},
      {"a \"$(b \")\")\" `c` <(d)", {"b \")\"", "c", "d"}},
      {"if ! a; then { b; }; else (c); fi", {"a", "b", "c"}},
      {"A=1 B+='2 3' rm x", {"rm x"}},
      {"cat <<'E' >f\nit's $(a)\nE\nb", {"cat <<'E' >f", "b"}},
      {"cat <<-E\n\tit's $(a)\n\tE\nb", {"cat <<-E", "a", "b"}},
  };
  for (const auto& [line, commands] : cases) {
    const Commands asked = AskToRun(line).resources;
    EXPECT_EQ(Commands(asked.begin() + 1, asked.end()), commands) << line;
  }
  EXPECT_EQ(AskToRun("ls\t\x1b[2K\n").resources, Commands{R"(ls \x1b[2K)"});
}

TEST(AskToRun, TagsWhatItCannotFollow) {
  for (const std::string& line :
       std::vector<std::string>{"a 'b", "a \"$(case x in x) b;; esac)\"", "a `b \\`c\\``",
                                "a <<E\nb", std::string(100'000, '(')}) {
    EXPECT_EQ(AskToRun(line).resources.back(), "<unparsed> " + line);
  }
}

class SlotsTest : public testing::Test {
 protected:
  absl::StatusOr<Slots::Reservation> Reserve(const std::string& owner) {
    return slots_.Reserve(owner, [this] { return sessions_; });
  }

  void List(const Slots::Reservation& slot, const std::string& owner, SessionState state) {
    sessions_.push_back({.id = std::to_string(sessions_.size()), .owner = owner, .state = state});
    slot.Tag(sessions_.back().annotations);
  }

  Slots slots_{{.in_all = 3, .per_owner = 2}};
  std::vector<SessionInfo> sessions_;
};

TEST_F(SlotsTest, ASpawnThatIsListedWhileStillReservedCountsOnce) {
  const Slots::Reservation first = Reserve("a").value();
  List(first, "a", SessionState::kStarting);
  const auto second = Reserve("a");
  EXPECT_TRUE(second.ok());
  EXPECT_FALSE(Reserve("a").ok());
}

TEST_F(SlotsTest, OtherProcessesCountOnlyForTheirOwner) {
  sessions_.assign(3, {.owner = "a", .state = SessionState::kRunning});
  EXPECT_FALSE(Reserve("a").ok());
  EXPECT_TRUE(Reserve("b").ok());
}

TEST_F(SlotsTest, AFullProcessEvictsItsOldestFinishedSessionOfAnyOwner) {
  sessions_.push_back({.id = "foreign", .owner = "z", .state = SessionState::kExited});
  List(Reserve("a").value(), "a", SessionState::kRunning);
  List(Reserve("b").value(), "b", SessionState::kExited);
  List(Reserve("c").value(), "c", SessionState::kExited);
  List(Reserve("d").value(), "d", SessionState::kExited);
  EXPECT_THAT(slots_.Evictions(sessions_.back(), sessions_),
              testing::ElementsAre(testing::Field(&SessionInfo::owner, "b")));
}

}  // namespace
}  // namespace ptyd::tools
