#include "supervisor/daemon/recording/block_index.h"

#include <algorithm>
#include <iterator>
#include <string_view>
#include <utility>

#include "proto/errors.h"
#include "supervisor/daemon/recording/block_file.h"
#include "supervisor/daemon/storage/ring.h"

namespace ptyd {
namespace {

using Place = BlockIndex::Place;

constexpr uint64_t kMarkSpacingBytes = 256 * kKiB;
// How much of the file one call reads.
constexpr uint64_t kStepBytes = 1 * kMiB;
// A chunk of this size ends with its block, so that the next one need not read that block again.
constexpr size_t kAmpleChunkBytes = 720 * kKiB;
constexpr int kMaxSizesInChunk = 256;

void Pass(const wire::Recording::Entry& entry, Place& place) {
  place.cursor += entry.output().size();
  place.newlines += CountNewlines(entry.output());
  if (entry.has_resize()) {
    place.cols = entry.resize().cols();
    place.rows = entry.resize().rows();
  } else if (entry.has_gap()) {
    place.cursor = std::max(place.cursor, entry.gap().to());
    place.newlines = std::max(place.newlines, entry.newlines_before());
  }
}

// Makes a Chunk of the entries that follow a place, as the ring would have given it.
class ChunkBuilder {
 public:
  ChunkBuilder(uint64_t since, size_t max_bytes) : since_(since), max_bytes_(max_bytes) {
    chunk_.set_cursor(since);
  }

  // `at` is the place before `entry`. Gives whether the chunk can take more.
  bool Add(const wire::Recording::Entry& entry, const Place& at) {
    if (entry.has_output()) return AddOutput(entry, at);
    return !entry.has_gap() || AddGap(entry.gap());
  }

  size_t size() const { return chunk_.data().size(); }

  wire::Chunk Take(const Place& end) {
    if (size() == 0) chunk_.set_newlines_before(end.newlines);
    if (chunk_.parts_size() == 1) chunk_.clear_parts();
    return std::move(chunk_);
  }

 private:
  bool AddOutput(const wire::Recording::Entry& entry, const Place& at) {
    const std::string_view output = entry.output();
    if (at.cursor + output.size() <= since_) return true;
    const size_t skipped = since_ - std::min(since_, at.cursor);
    if (size() == 0) {
      chunk_.set_newlines_before(at.newlines + CountNewlines(output.substr(0, skipped)));
    }
    NoteSize(at);
    const std::string_view taken = output.substr(skipped, max_bytes_ - size());
    NotePart(entry.standard_error(), taken.size());
    chunk_.mutable_data()->append(taken);
    return size() < max_bytes_ && chunk_.sizes_size() < kMaxSizesInChunk;
  }

  bool AddGap(const wire::Gap& gap) {
    const bool misses_bytes = gap.to() > std::max(gap.from(), since_);
    if (!misses_bytes && !(gap.unknown_size() && gap.to() >= since_)) return true;
    if (size() > 0) return false;
    chunk_.mutable_gap()->set_from(since_);
    chunk_.mutable_gap()->set_to(gap.to());
    if (gap.unknown_size()) chunk_.mutable_gap()->set_unknown_size(true);
    chunk_.set_cursor(gap.to());
    return true;
  }

  void NotePart(bool standard_error, size_t bytes) {
    auto& parts = *chunk_.mutable_parts();
    while (parts.empty() || (parts.size() % 2 == 0) != standard_error) parts.Add(0);
    *parts.rbegin() += static_cast<uint32_t>(bytes);
  }

  void NoteSize(const Place& at) {
    if (!chunk_.sizes().empty()) {
      const wire::Size& last = chunk_.sizes().rbegin()->size();
      if (last.cols() == at.cols && last.rows() == at.rows) return;
    }
    wire::SizeChange& change = *chunk_.add_sizes();
    change.set_cursor(chunk_.cursor() + size());
    change.mutable_size()->set_cols(at.cols);
    change.mutable_size()->set_rows(at.rows);
  }

  const uint64_t since_;
  const size_t max_bytes_;
  wire::Chunk chunk_;
};

}  // namespace

// Goes through the blocks from a mark on, and leaves marks behind.
class BlockIndex::Walk {
 public:
  // From the last mark whose `field` is at most `value`.
  static absl::StatusOr<Walk> Before(uint64_t Place::*field, uint64_t value,
                                     const std::string& path, std::vector<Place>& marks) {
    const Place start = *std::prev(std::ranges::upper_bound(marks, value, {}, field));
    PTYD_ASSIGN_OR_RETURN(BlockReader reader, BlockReader::Open(path, start.offset));
    return Walk(std::move(reader), start, marks);
  }

  absl::StatusOr<std::optional<stored::Block>> Next() {
    PTYD_ASSIGN_OR_RETURN(std::optional<stored::Block> block, reader_.Next());
    if (!block) return block;
    if (block->has_session()) {
      place_.cols = block->session().size().cols();
      place_.rows = block->session().size().rows();
    }
    for (const wire::Recording::Entry& entry : block->entries()) Pass(entry, place_);
    place_.offset = reader_.offset();
    finished_ = finished_ || block->last() || block->has_ending();
    if (!finished_ && place_.offset >= marks_.back().offset + kMarkSpacingBytes) {
      marks_.push_back(place_);
    }
    return block;
  }

  const Place& place() const { return place_; }
  // The last entries have been read.
  bool finished() const { return finished_; }
  // It has passed some marks, from which the next call can go on.
  bool far_enough() const { return place_.offset - start_offset_ >= kStepBytes; }

 private:
  Walk(BlockReader reader, const Place& start, std::vector<Place>& marks)
      : reader_(std::move(reader)), place_(start), marks_(marks), start_offset_(start.offset) {}

  BlockReader reader_;
  Place place_;
  std::vector<Place>& marks_;
  uint64_t start_offset_;
  bool finished_ = false;
};

Step<wire::Recording> BlockIndex::PageAt(const std::string& path, uint64_t offset, bool open) {
  PTYD_ASSIGN_OR_RETURN(Walk walk, Walk::Before(&Place::offset, offset, path, marks_));
  while (walk.place().offset != offset) {
    if (walk.far_enough()) return std::nullopt;
    PTYD_ASSIGN_OR_RETURN(const std::optional<stored::Block> passed, walk.Next());
    if (!passed || walk.finished() || walk.place().offset > offset) {
      return MakeError(wire::Error::BAD_REQUEST, "no page of the recording starts at that offset");
    }
  }
  wire::Recording page;
  bool whole = false;
  while (walk.finished() || walk.place().offset - offset < kStepBytes) {
    PTYD_ASSIGN_OR_RETURN(std::optional<stored::Block> block, walk.Next());
    if (!block || block->has_ending()) {
      if (!whole && !open) page.add_entries()->mutable_cut();
      if (block) *page.mutable_ending() = block->ending();
      return page;
    }
    if (block->has_session()) *page.mutable_session() = block->session();
    for (auto& entry : *block->mutable_entries()) *page.add_entries() = std::move(entry);
    whole = block->last();
  }
  page.set_next_offset(walk.place().offset);
  return page;
}

Step<wire::Chunk> BlockIndex::ChunkAt(const std::string& path, uint64_t since, size_t max_bytes) {
  PTYD_ASSIGN_OR_RETURN(Walk walk, Walk::Before(&Place::cursor, since, path, marks_));
  ChunkBuilder chunk(since, max_bytes);
  while (!walk.finished() && chunk.size() < kAmpleChunkBytes) {
    Place at = walk.place();
    if (walk.far_enough() && at.cursor <= since) return std::nullopt;
    if (walk.far_enough() && chunk.size() > 0) break;
    PTYD_ASSIGN_OR_RETURN(const std::optional<stored::Block> block, walk.Next());
    if (!block) break;
    for (const wire::Recording::Entry& entry : block->entries()) {
      if (!chunk.Add(entry, at)) return chunk.Take(at);
      Pass(entry, at);
    }
  }
  return chunk.Take(walk.place());
}

Step<uint64_t> BlockIndex::FindEnd(const std::string& path) {
  PTYD_ASSIGN_OR_RETURN(Walk walk, Walk::Before(&Place::offset, UINT64_MAX, path, marks_));
  while (!walk.finished()) {
    if (walk.far_enough()) return std::nullopt;
    PTYD_ASSIGN_OR_RETURN(const std::optional<stored::Block> block, walk.Next());
    if (!block) break;
  }
  return walk.place().cursor;
}

}  // namespace ptyd
