#include "supervisor/daemon/recording/archive.h"

#include <gtest/gtest.h>

#include <fstream>

#include "proto/errors.h"
#include "proto/frame.h"
#include "supervisor/daemon/recording/block_file.h"
#include "tests/unit/policy/scratch.h"

namespace ptyd {
namespace {

class ArchiveTest : public testing::Test {
 protected:
  // The unit's name serves as the id too.
  void Begin(const std::string& unit, uid_t uid = 1000, uint64_t max_bytes = 8 * kMiB) {
    wire::Session session;
    session.set_unit_name(unit);
    session.set_id(unit);
    session.set_uid(uid);
    session.set_owner("agent");
    ASSERT_TRUE(archive_.Begin(session, max_bytes).ok());
  }

  absl::Status Append(const std::string& unit, const std::string& output, bool last = false) {
    stored::Block block;
    block.add_entries()->set_output(output);
    block.set_cursor(cursor_ += output.size());
    block.set_last(last);
    return archive_.Append(unit, block);
  }

  void RecordWhole(const std::string& unit, uid_t uid, size_t size) {
    Begin(unit, uid);
    EXPECT_TRUE(Append(unit, std::string(size, 'x'), /*last=*/true).ok());
  }

  std::string Replay(const std::string& unit) const {
    std::string output;
    uint64_t offset = 0;
    do {
      const wire::Recording page = archive_.Read({}, unit, offset).value();
      for (const auto& entry : page.entries()) output += entry.has_cut() ? "<cut>" : entry.output();
      offset = page.next_offset();
    } while (offset != 0);
    return output;
  }

  void Reload() {
    archive_ = Archive(scratch_.path());
    archive_.Load();
  }

  std::string FileOf(const std::string& unit) const {
    return scratch_.path() + "/" + unit + ".recording";
  }

  Scratch scratch_;
  Archive archive_{scratch_.path()};
  uint64_t cursor_ = 0;
};

TEST_F(ArchiveTest, GivesEveryByteBackInPages) {
  Begin("a");
  std::string all;
  for (char letter = 'a'; letter <= 'z'; ++letter) {
    const std::string part(100 * kKiB, letter);
    ASSERT_TRUE(Append("a", part, letter == 'z').ok());
    all += part;
  }
  Reload();
  EXPECT_NE(archive_.Read({}, "a", 0).value().next_offset(), 0);
  EXPECT_TRUE(Replay("a") == all);
  EXPECT_EQ(archive_.Resume("a", kMiB).value(), std::nullopt);
}

TEST_F(ArchiveTest, TakesOnlyOffsetsThatItGaveOutEvenBeforeARestart) {
  stored::Block forged;
  forged.add_entries()->set_output("forged");
  std::string printed;
  ASSERT_TRUE(AppendFrame(forged, printed).ok());
  Begin("a");
  ASSERT_TRUE(Append("a", printed).ok());
  const uint64_t first_block_end = std::filesystem::file_size(FileOf("a"));
  for (const char letter : {'a', 'b', 'c', 'd', 'e'})
    ASSERT_TRUE(Append("a", std::string(600 * kKiB, letter)).ok());
  const uint64_t second = archive_.Read({}, "a", 0).value().next_offset();
  const uint64_t third = archive_.Read({}, "a", second).value().next_offset();

  Reload();
  EXPECT_EQ(archive_.Read({}, "a", third).value().entries(0).output()[0], 'e');
  std::vector<uint64_t> wrong = {second - 1, second + 1, third + 1, third * 2};
  for (uint64_t offset = 1; offset < first_block_end; ++offset) wrong.push_back(offset);
  for (const uint64_t offset : wrong)
    EXPECT_EQ(ReasonOf(archive_.Read({}, "a", offset).status()), wire::Error::BAD_REQUEST)
        << offset;
}

TEST_F(ArchiveTest, GoesOnAfterABlockThatWasLeftUnfinished) {
  Begin("a");
  ASSERT_TRUE(Append("a", "one ").ok());
  ASSERT_TRUE(Append("a", "torn").ok());
  std::filesystem::resize_file(FileOf("a"), std::filesystem::file_size(FileOf("a")) - 3);
  Reload();
  EXPECT_EQ(Replay("a"), "one <cut>");
  EXPECT_EQ(archive_.Resume("a", kMiB).value(), 4);
  ASSERT_TRUE(Append("a", "two").ok());
  EXPECT_EQ(Replay("a"), "one two");
}

TEST_F(ArchiveTest, StopsAtTheCapAndSaysSo) {
  Begin("a", 1000, 200);
  ASSERT_TRUE(Append("a", "fits").ok());
  EXPECT_TRUE(absl::IsOutOfRange(Append("a", std::string(200, 'x'))));
  EXPECT_FALSE(Append("a", "late").ok());
  EXPECT_EQ(Replay("a"), "fits<cut>");
  EXPECT_LE(std::filesystem::file_size(FileOf("a")), 200);
}

TEST_F(ArchiveTest, AFloodEvictsItsMakersRecordingsFirst) {
  archive_.SetRules({.total_bytes = 300 * kKiB});
  RecordWhole("bobs", 1001, 50 * kKiB);
  for (const char* unit : {"a", "b", "c", "d"}) RecordWhole(unit, 1000, 100 * kKiB);
  EXPECT_TRUE(archive_.Has("bobs") && archive_.Has("c") && archive_.Has("d"));
  EXPECT_FALSE(std::filesystem::exists(FileOf("a")) || std::filesystem::exists(FileOf("b")));
}

TEST_F(ArchiveTest, NoRoomComesFromAnOpenRecordingOrFromAUserWhoHasLess) {
  archive_.SetRules({.total_bytes = 300 * kKiB});
  RecordWhole("bobs", 1001, 80 * kKiB);
  Begin("carols", 1002);
  ASSERT_TRUE(Append("carols", std::string(110 * kKiB, 'x')).ok());
  Begin("a");
  ASSERT_TRUE(Append("a", std::string(100 * kKiB, 'x')).ok());
  EXPECT_TRUE(absl::IsResourceExhausted(Append("a", std::string(20 * kKiB, 'x'))));
  EXPECT_TRUE(archive_.Has("bobs") && archive_.Has("carols"));
}

TEST_F(ArchiveTest, OneUsersOpenRecordingsLeaveHalfForOthers) {
  archive_.SetRules({.total_bytes = 300 * kKiB});
  Begin("a");
  Begin("b");
  ASSERT_TRUE(Append("a", std::string(100 * kKiB, 'x')).ok());
  EXPECT_TRUE(absl::IsResourceExhausted(Append("b", std::string(100 * kKiB, 'x'))));
  RecordWhole("bobs", 1001, 140 * kKiB);
  ASSERT_TRUE(Append("a", "", /*last=*/true).ok());
  RecordWhole("c", 1000, 140 * kKiB);
}

TEST_F(ArchiveTest, WritesNoBlockThatItCouldNotReadBack) {
  Begin("a");
  ASSERT_TRUE(Append("a", "kept").ok());
  EXPECT_FALSE(Append("a", std::string(kMaxBlockBytes, 'x')).ok());
  EXPECT_LT(std::filesystem::file_size(FileOf("a")), kKiB);
  EXPECT_EQ(Replay("a"), "kept<cut>");
}

TEST_F(ArchiveTest, OldRecordingsGo) {
  RecordWhole("old", 1000, 1);
  RecordWhole("new", 1000, 1);
  std::filesystem::last_write_time(
      FileOf("old"), std::filesystem::file_time_type::clock::now() - std::chrono::days(31));
  Reload();
  archive_.Prune();
  EXPECT_FALSE(std::filesystem::exists(FileOf("old")));
  EXPECT_TRUE(archive_.Has("new"));
}

TEST_F(ArchiveTest, OthersRecordingsDoNotExist) {
  RecordWhole("a", 1000, 1);
  Reload();
  EXPECT_TRUE(archive_.Read({1000, "agent"}, "a", 0).ok());
  for (const Scope& scope : {Scope{1001, ""}, Scope{1000, "other"}}) {
    EXPECT_EQ(ReasonOf(archive_.Read(scope, "a", 0).status()), wire::Error::SESSION_NOT_FOUND);
  }
  EXPECT_FALSE(archive_.Read({1000, ""}, "", 0).ok());
  EXPECT_EQ(ReasonOf(archive_.Read({}, "a", UINT64_MAX).status()), wire::Error::BAD_REQUEST);
}

TEST_F(ArchiveTest, AnotherVersionIsNotMisread) {
  std::ofstream(FileOf("a")) << "ptyd-recording 2\n";
  Reload();
  EXPECT_EQ(ReasonOf(archive_.Read({}, "a", 0).status()), wire::Error::UNSUPPORTED);
}

}  // namespace
}  // namespace ptyd
