#include "supervisor/daemon/recording/block_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <filesystem>
#include <tuple>

#include "base/io.h"
#include "google/protobuf/io/coded_stream.h"
#include "proto/errors.h"
#include "proto/frame.h"

namespace ptyd {
namespace {

constexpr std::string_view kRecordingVersion = "ptyd-recording 1\n";

}  // namespace

absl::StatusOr<BlockReader> BlockReader::Open(const std::string& path, uint64_t offset) {
  PTYD_ASSIGN_OR_RETURN(UniqueFd file, OpenFile(path, O_RDONLY | O_NOFOLLOW));
  BlockReader reader(std::move(file), std::max<uint64_t>(offset, kRecordingVersion.size()));
  PTYD_ASSIGN_OR_RETURN(const std::string version, reader.ReadAt(0, kRecordingVersion.size()));
  if (version != kRecordingVersion) {
    return MakeError(wire::Error::UNSUPPORTED,
                     path + " is not a recording that this ptyd can read");
  }
  return reader;
}

absl::StatusOr<std::string> BlockReader::ReadAt(uint64_t offset, size_t size) const {
  std::string bytes(size, '\0');
  const ssize_t count = pread(file_.get(), bytes.data(), size, static_cast<off_t>(offset));
  if (count < 0) return ErrnoError(errno, "cannot read the recording");
  bytes.resize(static_cast<size_t>(count));
  return bytes;
}

absl::StatusOr<size_t> BlockReader::PayloadSizeAt(uint64_t offset) const {
  PTYD_ASSIGN_OR_RETURN(const std::string header, ReadAt(offset, kFrameHeaderBytes));
  size_t size = 0;
  for (const char byte : header) size = size << 8 | static_cast<unsigned char>(byte);
  return header.size() < kFrameHeaderBytes || size > kMaxBlockBytes ? 0 : size;
}

absl::Status BlockReader::SkipToLast(uint64_t file_size) {
  for (uint64_t next = offset_;;) {
    PTYD_ASSIGN_OR_RETURN(const size_t size, PayloadSizeAt(next));
    if (size == 0 || next + kFrameHeaderBytes + size > file_size) return absl::OkStatus();
    offset_ = next;
    next += kFrameHeaderBytes + size;
  }
}

absl::StatusOr<std::optional<stored::Block>> BlockReader::Next() {
  PTYD_ASSIGN_OR_RETURN(const size_t size, PayloadSizeAt(offset_));
  // A power cut can leave zeros where blocks were to be.
  if (size == 0) return std::nullopt;
  PTYD_ASSIGN_OR_RETURN(const std::string payload, ReadAt(offset_ + kFrameHeaderBytes, size));
  stored::Block block;
  if (payload.size() < size || !block.ParseFromString(payload)) return std::nullopt;
  offset_ += kFrameHeaderBytes + size;
  return block;
}

stored::Block BlockAt(const std::string& path, uint64_t offset) {
  absl::StatusOr<BlockReader> reader = BlockReader::Open(path, offset);
  if (!reader.ok()) return {};
  return reader->Next().value_or(std::nullopt).value_or(stored::Block());
}

absl::StatusOr<uint64_t> AppendBlock(const std::string& path, uint64_t size,
                                     const stored::Block& block) {
  if (block.ByteSizeLong() > kMaxBlockBytes) {
    return absl::InvalidArgumentError(path + ": a block is too large to be read back");
  }
  std::string bytes(size == 0 ? kRecordingVersion : "");
  PTYD_RETURN_IF_ERROR(AppendFrame(block, bytes));
  const int flags = O_WRONLY | O_APPEND | O_NOFOLLOW | (size == 0 ? O_CREAT | O_EXCL : 0);
  PTYD_ASSIGN_OR_RETURN(const UniqueFd file, OpenFile(path, flags, 0600));
  const absl::Status written = WriteAll(file.get(), bytes);
  if (written.ok()) return size + bytes.size();
  // If even this fails, readers stop at the unfinished block.
  std::ignore = size == 0 ? unlink(path.c_str()) : ftruncate(file.get(), static_cast<off_t>(size));
  return Annotate(written, path);
}

absl::Status SetEndingOffset(const std::string& path, uint64_t offset) {
  PTYD_ASSIGN_OR_RETURN(BlockReader reader, BlockReader::Open(path));
  PTYD_ASSIGN_OR_RETURN(const std::optional<stored::Block> heading, reader.Next());
  if (!heading || !heading->has_ending_offset()) return absl::DataLossError(path + " is damaged");
  std::array<uint8_t, sizeof(offset)> bytes{};
  google::protobuf::io::CodedOutputStream::WriteLittleEndian64ToArray(offset, bytes.data());
  PTYD_ASSIGN_OR_RETURN(const UniqueFd file, OpenFile(path, O_WRONLY | O_NOFOLLOW));
  const auto at = static_cast<off_t>(reader.offset() - bytes.size());
  if (pwrite(file.get(), bytes.data(), bytes.size(), at) < 0) return ErrnoError(errno, path);
  return absl::OkStatus();
}

absl::Status SyncWithDirectory(const std::string& path) {
  PTYD_ASSIGN_OR_RETURN(const UniqueFd file, OpenFile(path, O_RDONLY | O_NOFOLLOW));
  PTYD_ASSIGN_OR_RETURN(const UniqueFd directory,
                        OpenFile(std::filesystem::path(path).parent_path(), O_RDONLY));
  if (fdatasync(file.get()) < 0 || fsync(directory.get()) < 0) return ErrnoError(errno, "sync");
  return absl::OkStatus();
}

uint64_t StoredSize(const stored::Block& block) {
  return kRecordingVersion.size() + kFrameHeaderBytes + block.ByteSizeLong();
}

}  // namespace ptyd
