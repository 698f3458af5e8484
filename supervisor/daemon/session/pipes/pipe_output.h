#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <memory>

#include "supervisor/daemon/session/pipes/pipe_end.h"
#include "supervisor/daemon/storage/session_file.h"

namespace ptyd {

// Moves a command's standard output and standard error into the ring, one read at a time, in the
// order in which they had something to read. Only a lossless lease or a requested recording makes
// it pause.
class PipeOutput {
 public:
  struct Callbacks {
    std::function<void()> on_output;
    // It is stored that the command has closed its standard output.
    std::function<void()> on_ended;
    // The last bytes have to wait for the lease's holder.
    std::function<void()> on_drain_stalled;
  };

  PipeOutput(Share& share, std::shared_ptr<SessionFile> file, Callbacks callbacks);

  absl::Status Open(UniqueFd fd, bool standard_error);
  PipeEnd& pipe(bool standard_error) { return standard_error ? error_ : output_; }

  // To be called when the lease, its acknowledged cursor or the stopper has changed.
  void ReadIfDue();
  // Reads the last bytes, retires both pipes and calls `done`. No process may be left to write
  // more.
  void Drain(std::function<void()> done);
  bool draining() const { return on_drained_ != nullptr; }

 private:
  // How much more may be read before the lease's holder has to catch up.
  size_t Room() const;
  void Read(bool standard_error, size_t limit);
  void OnRead(bool standard_error, int error);
  void MarkReady(bool standard_error);

  std::shared_ptr<SessionFile> file_;
  Callbacks callbacks_;
  PipeEnd output_;
  PipeEnd error_;
  // The pipes that are to be read next, each by whether it is standard error.
  std::deque<bool> ready_;
  std::function<void()> on_drained_;
  size_t drained_bytes_ = 0;
};

}  // namespace ptyd
