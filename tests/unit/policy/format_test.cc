#include <gtest/gtest.h>

#include <filesystem>

#include "supervisor/daemon/recording/archive.h"
#include "tests/unit/policy/scratch.h"

namespace ptyd {
namespace {

// Recordings outlast upgrades. Add a file for each version, and never change one.
TEST(RecordingFormat, Version1StillOpens) {
  const Scratch scratch;
  std::filesystem::copy(
      PTYD_FIXTURES "/version1.recording",
      scratch.path() + "/ptyd-3fa85f6457174562b3fc2c963f66afa6.service.recording");
  Archive archive(scratch.path());
  archive.Load();
  const wire::Recording recording = archive.Export({{1000}, "build", 1000}, 0).value().value();
  EXPECT_EQ(recording.session().id(), "pty_3fa85f64");
  EXPECT_EQ(recording.session().size().cols(), 80);
  ASSERT_EQ(recording.entries_size(), 4);
  EXPECT_EQ(recording.entries(0).output(), "one\r\n");
  EXPECT_EQ(recording.entries(1).resize().rows(), 30);
  EXPECT_EQ(recording.entries(2).gap().to(), 9);
  EXPECT_EQ(recording.entries(3).output(), "two");
  EXPECT_EQ(recording.entries(3).time_us(), 4000);

  wire::Read read;
  read.set_since(5);
  read.set_max_bytes(100);
  const wire::Chunk chunk = archive.Read({{1000}, "build", 1000}, read).value().value();
  EXPECT_EQ(chunk.gap().to(), 9);
  EXPECT_EQ(chunk.data(), "two");
  EXPECT_EQ(chunk.newlines_before(), 1);
  EXPECT_EQ(chunk.sizes(0).size().rows(), 30);
  EXPECT_EQ(chunk.end_cursor(), 12);
}

}  // namespace
}  // namespace ptyd
