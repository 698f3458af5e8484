#include "supervisor/daemon/recording/archive.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <random>

#include "proto/errors.h"
#include "proto/frame.h"
#include "supervisor/daemon/recording/block_file.h"
#include "tests/unit/policy/scratch.h"

namespace ptyd {
namespace {

// The recordings whose units start with "my" are requested ones.
RecordingName Named(const std::string& unit) {
  return {unit, unit.starts_with("my") ? RecordingName::kRequested : RecordingName::kAudit};
}

template <typename Call>
auto Finished(Call call) -> absl::StatusOr<std::decay_t<decltype(**call())>> {
  while (true) {
    PTYD_ASSIGN_OR_RETURN(auto answer, call());
    if (answer) return *std::move(answer);
  }
}

class ArchiveTest : public testing::Test {
 protected:
  // The unit's name serves as the id too.
  absl::Status TryToBegin(const std::string& unit, uid_t uid = 1000,
                          uint64_t max_bytes = 8 * kMiB) {
    stored::Block heading = heading_;
    wire::Session& session = *heading.mutable_session();
    session.set_unit_name(unit);
    session.set_id(unit);
    session.set_uid(uid);
    session.set_owner("agent");
    session.set_started_at_us(++started_at_us_);
    return archive_.Begin(Named(unit), heading, max_bytes);
  }

  void Begin(const std::string& unit, uid_t uid = 1000, uint64_t max_bytes = 8 * kMiB) {
    ASSERT_TRUE(TryToBegin(unit, uid, max_bytes).ok());
  }

  absl::Status Append(const std::string& unit, const std::string& output, bool last = false) {
    stored::Block block;
    block.add_entries()->set_output(output);
    block.set_cursor(cursors_[unit] += output.size());
    block.set_last(last);
    return archive_.Append(Named(unit), block);
  }

  void RecordWhole(const std::string& unit, uid_t uid, size_t size) {
    Begin(unit, uid);
    EXPECT_TRUE(Append(unit, std::string(size, 'x'), /*last=*/true).ok());
  }

  absl::StatusOr<wire::Recording> Page(const Scope& scope, const std::string& key,
                                       uint64_t offset) {
    return Finished([&] { return archive_.Export({scope, key}, offset); });
  }

  wire::Chunk Chunk(const std::string& key, uint64_t since, uint32_t max_bytes = kMaxChunkBytes) {
    wire::Read read;
    read.set_since(since);
    read.set_max_bytes(max_bytes);
    return Finished([&] { return archive_.Read({{}, key}, read); }).value();
  }

  std::string Replay(const std::string& unit) {
    std::string output;
    uint64_t offset = 0;
    do {
      const wire::Recording page = Page({}, unit, offset).value();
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
  stored::Block heading_;
  int64_t started_at_us_ = 0;
  std::map<std::string, uint64_t> cursors_;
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
  EXPECT_NE(Page({}, "a", 0).value().next_offset(), 0);
  EXPECT_TRUE(Replay("a") == all);
  EXPECT_EQ(archive_.Resume(Named("a"), kMiB).value(), std::nullopt);
}

TEST_F(ArchiveTest, TakesOnlyOffsetsOfRealBlocksEvenFromBeforeARestart) {
  stored::Block forged;
  forged.add_entries()->set_output("forged");
  std::string printed;
  ASSERT_TRUE(AppendFrame(forged, printed).ok());
  Begin("a");
  const uint64_t heading_end = std::filesystem::file_size(FileOf("a"));
  ASSERT_TRUE(Append("a", printed).ok());
  const uint64_t first_block_end = std::filesystem::file_size(FileOf("a"));
  for (const char letter : {'a', 'b', 'c', 'd', 'e'})
    ASSERT_TRUE(Append("a", std::string(600 * kKiB, letter)).ok());
  const uint64_t second = Page({}, "a", 0).value().next_offset();
  const uint64_t third = Page({}, "a", second).value().next_offset();

  Reload();
  EXPECT_EQ(Page({}, "a", third).value().entries(0).output()[0], 'e');
  std::vector<uint64_t> wrong = {second - 1, second + 1, third + 1, third * 2};
  for (uint64_t offset = 1; offset < first_block_end; ++offset) {
    if (offset != heading_end) wrong.push_back(offset);
  }
  for (const uint64_t offset : wrong)
    EXPECT_EQ(ReasonOf(Page({}, "a", offset).status()), wire::Error::BAD_REQUEST) << offset;
}

TEST_F(ArchiveTest, GoesOnAfterABlockThatWasLeftUnfinished) {
  Begin("a");
  ASSERT_TRUE(Append("a", "one ").ok());
  ASSERT_TRUE(Append("a", "torn").ok());
  std::filesystem::resize_file(FileOf("a"), std::filesystem::file_size(FileOf("a")) - 3);
  Reload();
  EXPECT_EQ(Replay("a"), "one <cut>");
  EXPECT_EQ(archive_.Resume(Named("a"), kMiB).value(), 4);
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
  EXPECT_TRUE(archive_.Has(Named("bobs")) && archive_.Has(Named("c")) && archive_.Has(Named("d")));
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
  EXPECT_TRUE(archive_.Has(Named("bobs")) && archive_.Has(Named("carols")));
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
  EXPECT_TRUE(archive_.Has(Named("new")));
}

TEST_F(ArchiveTest, OthersRecordingsDoNotExist) {
  RecordWhole("a", 1000, 1);
  Reload();
  EXPECT_TRUE(Page({1000, "agent"}, "a", 0).ok());
  for (const Scope& scope : {Scope{1001, ""}, Scope{1000, "other"}}) {
    EXPECT_EQ(ReasonOf(Page(scope, "a", 0).status()), wire::Error::SESSION_NOT_FOUND);
  }
  EXPECT_FALSE(Page({1000, ""}, "", 0).ok());
  EXPECT_EQ(ReasonOf(Page({}, "a", UINT64_MAX).status()), wire::Error::BAD_REQUEST);
}

TEST_F(ArchiveTest, AChunkFromAnyCursorHasTheRightBytesAndLineNumber) {
  std::mt19937 random(1);
  Begin("mine");
  std::string all;
  while (all.size() < 4 * kMiB) {
    std::string part(random() % 2 == 0 ? random() % 100 : random() % (200 * kKiB), '\0');
    for (size_t i = 0; i < part.size(); i += 1 + random() % 500) part[i] = "\nab"[random() % 3];
    ASSERT_TRUE(Append("mine", part).ok());
    all += part;
  }
  for (int round = 0; round < 40; ++round) {
    if (round % 10 == 0) Reload();
    const size_t since = random() % all.size();
    const uint32_t max_bytes = round % 2 == 0 ? kMaxChunkBytes : 1 + random() % 5000;
    const wire::Chunk chunk = Chunk("mine", since, max_bytes);
    ASSERT_TRUE(!chunk.data().empty() && chunk.data().size() <= max_bytes && !chunk.has_gap());
    EXPECT_TRUE(chunk.data() == all.substr(since, chunk.data().size())) << since;
    EXPECT_EQ(chunk.newlines_before(), std::count(all.data(), all.data() + since, '\n'));
    EXPECT_EQ(chunk.end_cursor(), all.size());
  }
}

TEST_F(ArchiveTest, AChunkStopsBeforeAGapAndTheNextTellsOfIt) {
  Begin("a");
  stored::Block block;
  block.add_entries()->set_output("a\n");
  wire::Recording::Entry& lost = *block.add_entries();
  lost.mutable_gap()->set_from(2);
  lost.mutable_gap()->set_to(10);
  lost.set_newlines_before(5);
  block.add_entries()->set_output("b");
  wire::Recording::Entry& on_error = *block.add_entries();
  on_error.set_output("cd");
  on_error.set_standard_error(true);
  block.set_cursor(13);
  ASSERT_TRUE(archive_.Append(Named("a"), block).ok());
  EXPECT_EQ(Chunk("a", 0).data(), "a\n");
  const wire::Chunk after = Chunk("a", 4);
  EXPECT_EQ(std::pair(after.gap().from(), after.gap().to()), std::pair(4UL, 10UL));
  EXPECT_EQ(after.data(), "bcd");
  EXPECT_EQ(after.newlines_before(), 5);
  EXPECT_EQ(std::vector(after.parts().begin(), after.parts().end()), std::vector({1U, 2U}));
  EXPECT_FALSE(Chunk("a", 10).has_gap());
}

TEST_F(ArchiveTest, OneThatWasCutStillHasItsEndingAndSaysWhatIsMissing) {
  Begin("a", 1000, 200);
  ASSERT_TRUE(Append("a", "fits").ok());
  EXPECT_FALSE(Append("a", std::string(200, 'x')).ok());
  wire::Session ending;
  ending.set_cursor(900);
  ending.mutable_outcome()->set_exec_main_status(7);
  ASSERT_TRUE(archive_.End(Named("a"), ending).ok());
  Reload();
  const wire::Session listed = archive_.List({}, {}).value().recordings(0).session();
  EXPECT_EQ(listed.outcome().exec_main_status(), 7);
  EXPECT_EQ(listed.recording_error(), "it has reached recording.max_size, 200B");
  EXPECT_EQ(Page({}, "a", 0).value().ending().cursor(), 900);
  EXPECT_EQ(Replay("a"), "fits<cut>");
  const wire::Gap gap = Chunk("a", 4).gap();
  EXPECT_EQ(std::pair(gap.from(), gap.to()), std::pair(4UL, 900UL));
}

TEST_F(ArchiveTest, NeitherKindTakesRoomFromTheOther) {
  archive_.SetRules({.total_bytes = 300 * kKiB, .user_bytes = 500 * kKiB, .keep_free_bytes = 0});
  RecordWhole("audit", 1000, 100 * kKiB);
  RecordWhole("my-first", 1000, 450 * kKiB);
  EXPECT_TRUE(absl::IsResourceExhausted(TryToBegin("my-second")));
  RecordWhole("my-bob", 1001, 450 * kKiB);
  EXPECT_TRUE(archive_.Has(Named("audit")));
  for (const char* unit : {"a", "b", "c"}) RecordWhole(unit, 1000, 100 * kKiB);
  EXPECT_TRUE(archive_.Has(Named("my-first")) && archive_.Has(Named("my-bob")));
  ASSERT_TRUE(archive_.DeleteRequested({{1000}, "my-first"}).ok());
  Begin("my-second");
}

TEST_F(ArchiveTest, RequestedOnesLeaveTheDiskThatAuditOnesMayNeed) {
  archive_.SetRules({.total_bytes = uint64_t{1} << 50, .keep_free_bytes = 0});
  Begin("my-first");
  archive_.SetRules({.total_bytes = uint64_t{1} << 50, .any_profile_records = true});
  EXPECT_TRUE(absl::IsResourceExhausted(Append("my-first", "more")));
  EXPECT_TRUE(absl::IsResourceExhausted(TryToBegin("my-second")));
  Begin("audit");
}

TEST_F(ArchiveTest, ASandboxSeesOnlyWhatItsSessionsAskedForAndHasHalfTheShare) {
  archive_.SetRules({.user_bytes = 400 * kKiB, .keep_free_bytes = 0});
  RecordWhole("my-outside", 1000, 1);
  heading_.mutable_session()->set_sandbox_id("box");
  heading_.set_from_inside(true);
  RecordWhole("audit", 1000, 1);
  RecordWhole("my-inside", 1000, 150 * kKiB);
  const auto seen = archive_.List({{.uid = 1000, .sandbox_id = "box"}}, {}).value().recordings();
  ASSERT_EQ(seen.size(), 1);
  EXPECT_EQ(seen[0].session().id(), "my-inside");
  EXPECT_TRUE(absl::IsResourceExhausted(TryToBegin("my-next")));
  heading_.Clear();
  Begin("my-next");
}

TEST_F(ArchiveTest, ASandboxLeavesItsUserHalfOfTheNumber) {
  archive_.SetRules({.keep_free_bytes = 0});
  heading_.set_from_inside(true);
  for (int i = 0; i < 5000; ++i) Begin("my-" + std::to_string(i));
  EXPECT_TRUE(absl::IsResourceExhausted(TryToBegin("my-next")));
  heading_.Clear();
  Begin("my-next");
}

TEST_F(ArchiveTest, OnlyOnesOwnNameComesBeforeTheStartOfAnId) {
  RecordWhole("pty_3fa85f64", 1000, 1);
  heading_.mutable_session()->set_name("pty_3fa8");
  RecordWhole("pty_00000000", 1001, 1);
  const Scope all{.id_prefixes = true, .others_names = true};
  EXPECT_EQ(ReasonOf(archive_.List({all, "pty_3fa8", 0}, {}).status()), wire::Error::BAD_REQUEST);
  EXPECT_EQ(archive_.List({all, "pty_3fa8", 1001}, {}).value().recordings(0).session().uid(), 1001);
}

TEST_F(ArchiveTest, ListsEachOnceInPages) {
  for (int i = 0; i < 150; ++i) Begin("r" + std::to_string(i));
  wire::ListRecordings filter;
  int listed = 0;
  do {
    const wire::RecordingList page = archive_.List({}, filter).value();
    ASSERT_LT(page.recordings_size(), 150);
    for (const auto& each : page.recordings()) {
      EXPECT_EQ(each.session().id(), "r" + std::to_string(listed++));
    }
    filter.set_page(page.next_page());
  } while (filter.page() != 0);
  EXPECT_EQ(listed, 150);
}

TEST_F(ArchiveTest, AnotherVersionIsNotMisread) {
  std::ofstream(FileOf("a")) << "ptyd-recording 2\n";
  Reload();
  EXPECT_EQ(ReasonOf(Page({}, "a", 0).status()), wire::Error::UNSUPPORTED);
}

}  // namespace
}  // namespace ptyd
