#include "supervisor/daemon/storage/writer_table.h"

#include "tests/unit/session/session_fixture.h"

namespace ptyd::test {
namespace {

class WriterTableTest : public testing::Test {
 protected:
  static wire::Write TenBytes(uint64_t writer, uint64_t offset, bool retry = false) {
    wire::Write write;
    write.set_writer(writer);
    write.set_offset(offset);
    write.set_data("0123456789");
    write.set_retry(retry);
    return write;
  }

  void Deliver(uint64_t writer, uint64_t offset, size_t count = 10) {
    now_ += Duration(1);
    table_.Begin(TenBytes(writer, offset), now_);
    table_.Finish(TenBytes(writer, offset), count);
  }

  // The count, or the reason for having none.
  std::string Delivered(uint64_t writer, uint64_t offset, bool retry = true) const {
    const auto count = table_.AlreadyDelivered(TenBytes(writer, offset, retry));
    return count.ok() ? std::to_string(*count) : wire::Error::Reason_Name(ReasonOf(count.status()));
  }

  WriterTable table_{};
  TimePoint now_{std::chrono::hours(1)};
};

TEST_F(WriterTableTest, AContiguousWriteNeverFollowsAHole) {
  const auto verdict = [this](uint64_t offset) {
    wire::Write write = TenBytes(1, offset);
    write.set_contiguous(true);
    const absl::Status status = table_.AlreadyDelivered(write).status();
    return status.ok() ? "OK" : wire::Error::Reason_Name(ReasonOf(status));
  };
  EXPECT_EQ(verdict(0), "OK");
  EXPECT_EQ(verdict(10), "LIMIT_REACHED");
  Deliver(1, 0);
  EXPECT_EQ(verdict(10), "OK");
  EXPECT_EQ(verdict(20), "LIMIT_REACHED");
  table_.Begin(TenBytes(1, 10), now_);
  table_.Recover();
  EXPECT_EQ(verdict(0), "OK");
  EXPECT_EQ(verdict(20), "PARTLY_DELIVERED");
}

TEST_F(WriterTableTest, KnowsHowFarEachWriterGot) {
  Deliver(1, 0);
  Deliver(1, 10, 4);
  Deliver(0, 0);
  table_.Recover();
  EXPECT_EQ(Delivered(1, 0), "10");
  EXPECT_EQ(Delivered(1, 10), "4");
  EXPECT_EQ(Delivered(1, 20), "0");
  EXPECT_EQ(Delivered(2, 0), "0");
  EXPECT_EQ(Delivered(0, 0), "0");
}

TEST_F(WriterTableTest, OnlyAWriteThatAKillCutIsInDoubt) {
  Deliver(1, 0);
  table_.Begin(TenBytes(1, 10), now_);
  table_.Recover();
  EXPECT_EQ(Delivered(1, 0), "10");
  EXPECT_EQ(Delivered(1, 10), "PARTLY_DELIVERED");
  EXPECT_EQ(Delivered(1, 20), "0");
  Deliver(1, 20);
  EXPECT_EQ(Delivered(1, 10), "PARTLY_DELIVERED");
  EXPECT_EQ(Delivered(1, 20), "10");
}

TEST_F(WriterTableTest, WhatWasSkippedDoesNotPassForDelivered) {
  Deliver(1, 10);
  EXPECT_EQ(Delivered(1, 0), "PARTLY_DELIVERED");
}

TEST_F(WriterTableTest, AForgottenWritersRetryIsInDoubt) {
  for (uint64_t writer = 1; writer <= WriterTable::kMaxWriters + 1; ++writer) Deliver(writer, 0);
  EXPECT_EQ(Delivered(2, 0), "10");
  EXPECT_EQ(Delivered(1, 10, /*retry=*/false), "0");
  EXPECT_EQ(Delivered(1, 0), "PARTLY_DELIVERED");
}

}  // namespace
}  // namespace ptyd::test
