#include "supervisor/daemon/storage/writer_table.h"

#include <algorithm>

#include "proto/errors.h"
#include "proto/limits.h"

namespace ptyd {
namespace {

absl::Status InDoubt() {
  return MakeError(wire::Error::PARTLY_DELIVERED,
                   "the write was interrupted and may be partly delivered; it is not sent again");
}

absl::Status TooEarly() {
  return MakeError(wire::Error::LIMIT_REACHED, "an earlier write has not been delivered");
}

}  // namespace

absl::StatusOr<size_t> WriterTable::AlreadyDelivered(const wire::Write& write) const {
  if (write.writer() == 0) return 0;
  const size_t index = IndexOf(write.writer());
  if (index == kMaxWriters) {
    // It may have been pushed out, however long ago: a stopped client can retry hours later.
    const bool continues = write.contiguous() && write.offset() > 0;
    if ((write.retry() || continues) && forgotten_at_us_ != 0) return InDoubt();
    if (continues) return TooEarly();
    return 0;
  }
  const Entry& entry = entries_[index];
  const uint64_t end = write.offset() + write.data().size();
  if (write.offset() < entry.doubt_to && end > entry.doubt_from) return InDoubt();
  if (write.contiguous() && entry.doubt_to != 0 && write.offset() >= entry.doubt_to)
    return InDoubt();
  if (write.contiguous() && write.offset() > entry.settled) return TooEarly();
  return std::clamp<uint64_t>(entry.settled, write.offset(), end) - write.offset();
}

void WriterTable::Begin(const wire::Write& write, TimePoint now) {
  if (write.writer() == 0) return;
  Entry& entry = Claim(write.writer());
  entry.used_at_us = now.time_since_epoch().count();
  // What the writer skipped had failed. A retry of it must not pass for delivered.
  if (write.offset() > entry.settled) entry.DoubtUpTo(write.offset());
  entry.in_flight_to = write.offset() + write.data().size();
}

void WriterTable::Finish(const wire::Write& write, size_t delivered) {
  if (write.writer() == 0) return;
  Entry& entry = Claim(write.writer());
  entry.settled = write.offset() + delivered;
  entry.in_flight_to = 0;
}

void WriterTable::Recover() {
  for (Entry& entry : entries_) {
    if (entry.in_flight_to > entry.settled) entry.DoubtUpTo(entry.in_flight_to);
  }
}

void WriterTable::Entry::DoubtUpTo(uint64_t offset) {
  if (doubt_to == 0) doubt_from = settled.load();
  doubt_to = offset;
  settled = offset;
}

size_t WriterTable::IndexOf(uint64_t writer) const {
  const auto* found =
      std::ranges::find_if(entries_, [&](auto& entry) { return entry.writer == writer; });
  return static_cast<size_t>(found - entries_.data());
}

WriterTable::Entry& WriterTable::Claim(uint64_t writer) {
  if (const size_t index = IndexOf(writer); index < kMaxWriters) return entries_[index];
  Entry& oldest =
      *std::ranges::min_element(entries_, {}, [](auto& entry) { return entry.used_at_us.load(); });
  if (oldest.writer != 0) forgotten_at_us_ = oldest.used_at_us.load();
  oldest.writer = 0;
  oldest.in_flight_to = 0;
  oldest.settled = 0;
  oldest.doubt_to = 0;
  oldest.writer = writer;
  return oldest;
}

}  // namespace ptyd
