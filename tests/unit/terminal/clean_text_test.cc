#include "terminal/clean_text.h"

#include <gtest/gtest.h>

#include <string>
#include <utility>
#include <vector>

namespace ptyd::terminal {
namespace {

using Lines = std::vector<std::string>;

Lines Cleaned(std::string_view bytes, int cols = 80, int rows = 5) {
  Lines lines;
  CleanText text(cols, rows,
                 [&lines](uint64_t, std::string_view line) { lines.emplace_back(line); });
  text.Feed(bytes);
  text.Finish();
  return lines;
}

// What a reader gets, as "NUMBER:TEXT ".
struct Reader {
  std::string Take() { return std::exchange(seen, {}); }
  std::string Finish() {
    text.Finish();
    return Take();
  }

  std::string seen;
  CleanText text{20, 5, [this](uint64_t number, std::string_view line) {
                   seen += std::to_string(number) + ':' + std::string(line) + ' ';
                 }};
};

std::string ReadSince(std::string_view before, std::string_view after) {
  Reader reader;
  reader.text.Recall(before);
  reader.text.Feed(after);
  return reader.Finish();
}

TEST(CleanText, AFinalNewlineStartsNoLine) {
  EXPECT_EQ(Cleaned("one\r\ntwo\r\n"), (Lines{"one", "two"}));
  EXPECT_EQ(Cleaned("one\n\n>>> "), (Lines{"one", "", ">>> "}));
  EXPECT_EQ(Cleaned("one\n\033[0m"), Lines{"one"});
}

TEST(CleanText, RemovesSequencesAndControls) {
  EXPECT_EQ(Cleaned("localhost:\033[1m5173\033[0m"), Lines{"localhost:5173"});
  EXPECT_EQ(Cleaned("\033]0;title\aa\033]8;;http://x\033\\b\033(Bc\033P+q\033\\"), Lines{"abc"});
  EXPECT_EQ(Cleaned("a\a\x7f\u009bb\tc"), Lines{"ab\tc"});
}

TEST(CleanText, AppliesEdits) {
  EXPECT_EQ(Cleaned("abcdef\rXY\n"), Lines{"XYcdef"});
  EXPECT_EQ(Cleaned("step 10\r\033[Kstep 9"), Lines{"step 9"});
  EXPECT_EQ(Cleaned("abc\b \b\r\n"), Lines{"ab"});
  EXPECT_EQ(Cleaned("abcdef\033[3D\033[1K\r\n"), Lines{"    ef"});
  EXPECT_EQ(Cleaned("abcdef\033[2K\033[1Gx"), Lines{"x"});
  EXPECT_EQ(Cleaned("abcdef\033[2G\033[2P\033[@X"), Lines{"aXdef"});
  EXPECT_EQ(Cleaned("a\033[3Cb"), Lines{"a   b"});
  EXPECT_EQ(Cleaned("N\bNA\bA_\bM_\bE"), Lines{"NAME"});
}

TEST(CleanText, KeepsTheSpaceOfARedrawnPrompt) {
  EXPECT_EQ(Cleaned(">>> abc\r>>> \033[K"), Lines{">>> "});
}

TEST(CleanText, EditsByColumn) {
  EXPECT_EQ(Cleaned("日本\b\bab"), Lines{"日ab"});
  EXPECT_EQ(Cleaned("日本\rx"), Lines{"x 本"});
  EXPECT_EQ(Cleaned("e\u0301x\rA"), Lines{"Ax"});
}

TEST(CleanText, ReplacesWhatIsNotUtf8) {
  EXPECT_EQ(Cleaned(std::string("x\377y\0z", 5)), Lines{"x\uFFFDyz"});
  EXPECT_EQ(Cleaned("\xf0\x9f\nb\xe2"), (Lines{"\uFFFD", "b\uFFFD"}));
  EXPECT_EQ(Cleaned("\xed\xa0\x80"), Lines{"\uFFFD\uFFFD\uFFFD"});
  EXPECT_EQ(Cleaned("\xc0\xaf"), Lines{"\uFFFD\uFFFD"});
}

TEST(CleanText, HoldsBackHalfACharacter) {
  CleanText text(80, 5, [](uint64_t, std::string_view) {});
  text.Feed("a\xf0\x9f");
  EXPECT_EQ(text.Showing().at(0).text, "a");
  EXPECT_EQ(text.pending(), 2);
  text.Feed("\x8c\xb2");
  EXPECT_EQ(text.Showing().at(0).text, "a🌲");
  EXPECT_EQ(text.pending(), 0);
}

TEST(CleanText, AJumpKeepsNumbersAndSkipsHalfACharacter) {
  std::string seen;
  CleanText text(80, 5, [&seen](uint64_t number, std::string_view line) {
    seen += std::to_string(number) + ':' + std::string(line) + ' ';
  });
  text.Feed("a\nb");
  text.Jump(41);
  text.Feed("\x8c\xb2x\ny\n");
  text.Finish();
  EXPECT_EQ(seen, "1:a 2:b 42:x 43:y ");
}

TEST(CleanText, AnUnterminatedStringHidesOnlyItsLine) {
  EXPECT_EQ(Cleaned("a\033]0;oops\nb\n"), (Lines{"a", "b"}));
}

TEST(CleanText, KeepsWhatIsDrawnOnOtherRows) {
  EXPECT_EQ(Cleaned("\033[2;1Hfirst\033[4;3Hsecond\033[4;3HS"), (Lines{"first", "", "  Second"}));
}

TEST(CleanText, JoinsALineThatReadlineWrapped) {
  EXPECT_EQ(Cleaned("$ echo 123 \r456\r\n", 10), Lines{"$ echo 123456"});
}

TEST(CleanText, ARowThatALineEditorGaveUpIsNumberedAnew) {
  Reader reader;
  reader.text.Feed("$ echo 1234567890123 \r\033[A\033[19C\033[K3\r\n1234567890123\r\n$ ");
  EXPECT_EQ(reader.Finish(), "1:$ echo 1234567890123 2:1234567890123 3:$  ");
}

TEST(CleanText, ARowThatIsRedrawnIsThereOnceInItsLastForm) {
  EXPECT_EQ(Cleaned("a 0\r\nb 0\r\n\033[2Aa 1\r\033[2B\033[1Ab 1\r\033[1BERROR\r\n"),
            (Lines{"a 1", "b 1", "ERROR"}));
  Reader reader;
  reader.text.Feed("a\r\nb\r\n");
  for (int i = 0; i < 300; ++i)
    reader.text.Feed("\033[2A\033[2Ka" + std::to_string(i) + "\r\nb\r\n");
  reader.text.Feed("ERROR\r\n");
  EXPECT_EQ(reader.Finish(), "1:a299 2:b 603:ERROR ");
  EXPECT_EQ(reader.text.line_count(), 603);
}

TEST(CleanText, ShowsLineDrawing) { EXPECT_EQ(Cleaned("\033(0lqqk\033(Bq"), Lines{"┌──┐q"}); }

TEST(CleanText, AFullRowIsNotJoinedToTheNextAndLosesNothing) {
  EXPECT_EQ(Cleaned("0123456789\033[m\033[K\r\nnext", 10), (Lines{"0123456789", "next"}));
  EXPECT_EQ(Cleaned("012345678日 012345 日", 10), Lines{"012345678日 012345 日"});
}

TEST(CleanText, ClearingTheScreenKeepsItsLines) {
  EXPECT_EQ(Cleaned("error\r\n\033[H\033[2J\033[3Jafter\r\n\033cend"),
            (Lines{"error", "after", "end"}));
  EXPECT_EQ(Cleaned("frame 1\r\n\033[H\033[Jframe 2"), Lines{"frame 2"});
}

TEST(CleanText, AFullScreenProgramIsThereOnlyWhileItShows) {
  EXPECT_EQ(Cleaned("$ vi\r\n\033[?1049h\033[Hfile"), (Lines{"$ vi", "file"}));
  EXPECT_EQ(Cleaned("$ vi\r\n\033[?1049h\033[Hfile\033[?1049l$ "), (Lines{"$ vi", "$ "}));
}

TEST(CleanText, DraftsHaveWhatIsOverwritten) {
  Reader reader;
  Lines drafts;
  reader.text.set_draft_sink([&drafts](std::string_view line) { drafts.emplace_back(line); });
  reader.text.Feed("1\033[1m0%\r20%\r\n\033[A\033[2K\033[?1049hmenu\033[?1049lend");
  EXPECT_EQ(drafts, (Lines{"10%", "20%", "menu"}));
  EXPECT_EQ(reader.Finish(), "1:end ");
}

TEST(CleanText, AFollowerGetsALineAgainOnlyIfItChanges) {
  Reader reader;
  const auto follow = [&reader](std::string_view bytes) {
    reader.text.Feed(bytes);
    reader.text.HandOverFinished();
    return reader.Take();
  };
  EXPECT_EQ(follow("a0\r\na line that is too long for a row\r\npart"),
            "1:a0 2:a line that is too long for a row ");
  EXPECT_EQ(follow("\033[3A\ra1\033[3B\r"), "1:a1 ");
  reader.text.Resize(12, 5);
  EXPECT_EQ(follow("\r\n\r\n\r\n\r\n\r\nend"), "3:part 4: 5: 6: 7: ");
  EXPECT_EQ(reader.Finish(), "8:end ");
}

TEST(CleanText, FromACursorGivesOnlyWhatWasWrittenSince) {
  EXPECT_EQ(ReadSince("old\r\n\r\n$ ", "ls\r\nfile\r\n"), "3:ls 4:file ");
  EXPECT_EQ(ReadSince("$ ", "\r\n$ "), "1: 2:$  ");
  EXPECT_EQ(ReadSince("$ ", ""), "");
  EXPECT_EQ(ReadSince("a\t", "  b"), "1:  b ");
  EXPECT_EQ(ReadSince("a\033[3", "1mb"), "1:b ");
  EXPECT_EQ(ReadSince("a\xf0\x9f", "\x8c\xb2x"), "1:x ");
  EXPECT_EQ(ReadSince("a 0\r\nb 0\r\nc 0\r\n", "\033[2Ab 1\r\033[2BERROR"), "2:b 1 4:ERROR ");
  EXPECT_EQ(ReadSince("$ echo 12345678901", "23 \r456\r\n"), "1:23456 ");
}

TEST(CleanText, AJumpIntoASequenceShowsNothingOfIt) {
  for (const std::string sequence :
       {"\033[38;5;196m", "\033[?25l", "\033[2 q", "\033(B", "\033]0;a title\a",
        "\033]8;;https://example.org/日本\033\\"}) {
    for (size_t cut = 1; cut < sequence.size(); ++cut) {
      Reader reader;
      reader.text.Jump(6);
      reader.text.Feed(sequence.substr(cut) + "text\r\n\033[mmore");
      EXPECT_EQ(reader.Finish(), "7:text 8:more ") << sequence.substr(cut);
    }
  }
  Reader reader;
  reader.text.Jump(6);
  reader.text.Feed("plain text\r\n");
  EXPECT_EQ(reader.Finish(), "7:plain text ");
}

TEST(CleanText, HandsOverAVeryLongLineInParts) {
  const std::string line(kMaxCleanLineBytes + 20000, 'x');
  const Lines parts = Cleaned(line + "\r\n", 1000);
  ASSERT_EQ(parts.size(), 2);
  EXPECT_TRUE(parts[0] + parts[1] == line);
}

}  // namespace
}  // namespace ptyd::terminal
