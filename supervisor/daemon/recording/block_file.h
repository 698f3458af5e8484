#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "base/status.h"
#include "base/unique_fd.h"
#include "proto/limits.h"
#include "supervisor/daemon/recording/block.pb.h"

namespace ptyd {

inline constexpr size_t kMaxBlockBytes = 1 * kMiB;

// Reads a recording's blocks in order. It blocks.
class BlockReader {
 public:
  // `offset` is 0, or the `offset()` of an earlier reader.
  static absl::StatusOr<BlockReader> Open(const std::string& path, uint64_t offset = 0);

  // Nothing at the end of the file, or at a block that a crash left unfinished.
  absl::StatusOr<std::optional<stored::Block>> Next();

  // Goes to the last whole block of a file that is `file_size` long, by their lengths alone.
  absl::Status SkipToLast(uint64_t file_size);

  // Just after the last block read.
  uint64_t offset() const { return offset_; }

 private:
  BlockReader(UniqueFd file, uint64_t offset) : file_(std::move(file)), offset_(offset) {}

  absl::StatusOr<std::string> ReadAt(uint64_t offset, size_t size) const;
  // 0 if no block starts there.
  absl::StatusOr<size_t> PayloadSizeAt(uint64_t offset) const;

  UniqueFd file_;
  uint64_t offset_;
};

// The heading if `offset` is 0. Empty if it cannot be read.
stored::Block BlockAt(const std::string& path, uint64_t offset);

// Adds `block` to a file that is `size` bytes long, or makes the file if that is 0. Gives the new
// size. After an error the file is as it was.
absl::StatusOr<uint64_t> AppendBlock(const std::string& path, uint64_t size,
                                     const stored::Block& block);

// Changes that field of the heading in place.
absl::Status SetEndingOffset(const std::string& path, uint64_t offset);

// A new file survives a power cut only once its directory is on disk too.
absl::Status SyncWithDirectory(const std::string& path);

// No less than what AppendBlock adds.
uint64_t StoredSize(const stored::Block& block);

}  // namespace ptyd
