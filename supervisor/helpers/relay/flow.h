#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "base/unique_fd.h"
#include "supervisor/helpers/relay/name_check.h"

namespace ptyd::relay {

// splice(2) moves bytes between sockets without a copy, but only through a pipe. The kernel rations
// pipes' memory for each user, so all connections share a few, and hold one only while it has
// bytes.
class PipePool {
 public:
  struct Pipe {
    UniqueFd read_end;
    UniqueFd write_end;
  };

  std::optional<Pipe> Borrow();
  void Return(Pipe pipe, bool empty);

 private:
  std::optional<Pipe> idle_;
  size_t lent_ = 0;
};

// One direction of a connection, between two non-blocking sockets that it does not own.
//
// It has no buffer. Bytes stay in the source's socket until the destination takes them, or lie in a
// borrowed pipe. So a reader that stalls holds its writer back, and costs the relay no memory.
class Flow {
 public:
  enum class Progress : uint8_t {
    // One of the sockets must become ready first.
    kBlocked,
    // It has had its turn, and could go on.
    kMore,
    // The source has ended, and the destination has been told so.
    kEnded,
    kSourceFailed,
    kDestinationFailed,
    // The check has found fault().
    kRefused,
  };

  Flow(int source, int destination, PipePool& pipes, std::optional<NameCheck> check);
  Flow(const Flow&) = delete;
  Flow& operator=(const Flow&) = delete;
  ~Flow();

  Progress Pump();

  uint64_t delivered() const { return delivered_; }
  const std::string& fault() const { return fault_; }
  // The first few bytes that were checked.
  const std::string& opening() const { return opening_; }

 private:
  Progress Inspect();
  Progress FillPipe();
  Progress EmptyPipe();
  Progress Copy();
  Progress AfterFailedRead(ssize_t result) const;
  void ReturnPipe();

  int source_;
  int destination_;
  PipePool& pipes_;
  std::optional<NameCheck> check_;
  // How many of the source's next bytes may pass.
  uint64_t cleared_;
  std::optional<PipePool::Pipe> pipe_;
  size_t in_pipe_ = 0;
  uint64_t delivered_ = 0;
  std::string fault_;
  std::string opening_;
};

inline constexpr size_t kOpeningBytes = 32;

}  // namespace ptyd::relay
