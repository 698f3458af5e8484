#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "base/status.h"
#include "base/unique_fd.h"
#include "proto/limits.h"
#include "supervisor/daemon/storage/ring.h"
#include "supervisor/daemon/storage/stored.pb.h"
#include "supervisor/daemon/storage/writer_table.h"

namespace ptyd {

// Bytes that are replaced whole or not at all, whenever the daemon is killed.
template <size_t kCapacity>
class AtomicBytes {
 public:
  std::string_view Load() const {
    const Slot& slot = slots_[current_ % 2];
    return std::string_view(slot.bytes.data(), kCapacity).substr(0, slot.size);
  }

  // False, with nothing changed, if `bytes` does not fit.
  bool Store(std::string_view bytes) {
    if (bytes.size() > kCapacity) return false;
    const uint64_t next = (current_ + 1) % 2;
    slots_[next].size = bytes.copy(slots_[next].bytes.data(), kCapacity);
    current_ = next;
    return true;
  }

 private:
  struct Slot {
    uint64_t size;
    std::array<char, kCapacity> bytes;
  };
  std::atomic<uint64_t> current_;
  std::array<Slot, 2> slots_;
};

inline constexpr size_t kMaxCheckpointBytes = 4 * kKiB;

// The start of a session's memfd. The Spec follows it, then the ring's marks if it has any, and
// then its bytes. Any change here needs a new version, and a way to read the old one.
struct SessionHeader {
  static constexpr uint64_t kMagic = 0x7373657364797470;  // "ptydsess"
  static constexpr uint64_t kVersion = 1;
  // Only for a session with pipes, whose ring has marks.
  static constexpr uint64_t kPipesVersion = 2;

  uint64_t magic;
  uint64_t version;
  uint64_t spec_bytes;
  uint64_t ring_bytes;
  // Set from before a read of the master until its bytes are in the ring.
  // With pipes: whether the latest splice is of standard error.
  std::atomic<uint64_t> reading;
  // How far the holder of a lossless lease has consumed the output.
  std::atomic<uint64_t> acknowledged;
  Ring::State ring;
  WriterTable writers;
  AtomicBytes<kMaxCheckpointBytes> checkpoint;
  AtomicBytes<16 * kKiB> status;
};

// All of a session that must outlive the daemon, in one memfd that systemd keeps a copy of.
//
// The daemon can be killed at any instant and has no chance to save anything, so it works on the
// mapped file directly, and every change leaves the file valid. A page costs memory once touched.
class SessionFile {
 public:
  // Starts a file with the arguments alone. They can be large, so any thread may call this.
  static absl::StatusOr<UniqueFd> Begin(std::string_view encoded_argv);
  // Completes `fd`, the file from Begin. Without one, the session has no arguments.
  static absl::StatusOr<std::unique_ptr<SessionFile>> Create(const stored::Spec& spec,
                                                             stored::Status status,
                                                             size_t ring_bytes, UniqueFd fd = {});
  // Takes over an earlier daemon's file, and marks what that daemon was killed in the middle of.
  static absl::StatusOr<std::unique_ptr<SessionFile>> Recover(UniqueFd fd);

  SessionFile(const SessionFile&) = delete;
  SessionFile& operator=(const SessionFile&) = delete;
  ~SessionFile();

  int fd() const { return fd_.get(); }
  SessionHeader& header() const { return *reinterpret_cast<SessionHeader*>(memory_.data()); }
  Ring ring() const;
  // Without its arguments, which stay in the file.
  const stored::Spec& spec() const { return spec_; }
  std::string_view encoded_argv() const { return encoded_argv_; }
  const stored::Status& status() const { return status_; }

  // Output from a pipe is put in the ring by a splice(2) to fd(), between these two calls. That
  // moves the file's position, which the fd store's copy shares. So the next daemon can finish what
  // this one began, and no byte is in doubt. The first gives the splice's size, the second its
  // count.
  size_t BeginSplice(size_t max_bytes, bool standard_error);
  size_t FinishSplice();

  // The first byte that a lossless lease or a requested recording still needs, if there is either.
  // The command has to wait rather than overwrite it.
  std::optional<uint64_t> FirstNeededCursor() const;
  // This is not stored: the next daemon learns it from the recording.
  void set_unrecorded_from(std::optional<uint64_t> cursor) { unrecorded_from_ = cursor; }

  // Changes the sequence number in memory, and not in the file.
  void Renumber(uint64_t sequence) { spec_.set_sequence(sequence); }

  // Applies `change` to the status and stores it. The protocol's limits make it fit.
  template <typename Change>
  void Update(Change change) {
    change(status_);
    header().status.Store(status_.SerializeAsString());
  }

 private:
  SessionFile(UniqueFd fd, std::span<char> memory) : fd_(std::move(fd)), memory_(memory) {}

  static absl::StatusOr<std::unique_ptr<SessionFile>> Map(UniqueFd fd, size_t size);
  absl::Status Load();
  bool LoadSpec();
  size_t mark_bytes() const;
  size_t ring_position() const { return memory_.size() - header().ring_bytes; }
  void SeekToRingEnd() const;
  size_t SplicedBytes() const;
  bool SpliceFits() const;

  UniqueFd fd_;
  std::span<char> memory_;
  stored::Spec spec_;
  std::string_view encoded_argv_;
  // What that views, if the file is of release 0.1.0.
  std::string converted_argv_;
  stored::Status status_;
  std::optional<uint64_t> unrecorded_from_;
};

}  // namespace ptyd
