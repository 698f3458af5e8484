#pragma once

#include <functional>
#include <initializer_list>
#include <memory>
#include <string>
#include <vector>

#include "supervisor/daemon/session/pipes/pipe_input.h"
#include "supervisor/daemon/session/pipes/pipe_output.h"
#include "supervisor/daemon/storage/fd_store.h"

namespace ptyd {

// What a session has in place of a terminal: a pipe for each of its command's standard streams.
// The fd store has a copy of the daemon's ends, so while no daemon runs the command merely waits.
// It reads no end of its input, and gets no SIGPIPE.
class Pipes {
 public:
  struct Callbacks {
    std::function<void()> on_output;
    // The input or the standard output has ended.
    std::function<void()> on_change;
    std::function<void()> on_drain_stalled;
  };

  Pipes(Share& share, const std::shared_ptr<SessionFile>& file, FdStore& store,
        const Callbacks& callbacks);

  // Makes the pipes, and gives the command's ends by descriptor number.
  absl::StatusOr<std::vector<UniqueFd>> Open();
  // Takes an earlier daemon's ends out of `stored`.
  absl::Status Recover(StoredFds& stored);

  absl::Status Keep();
  // Both the daemon's ends and the store's copies.
  void Close();

  InputQueue& input() { return input_; }
  PipeOutput& output() { return output_; }
  // Fails all writes, reads the last bytes, and calls `done`. No process may be left.
  void Drain(std::function<void()> done);

 private:
  absl::Status OpenEnd(int stream, UniqueFd fd);
  void Close(std::initializer_list<int> streams);
  PipeEnd& EndOf(int stream);
  std::string NameOf(int stream) const;

  Share& share_;
  const SessionFile& file_;
  FdStore& store_;
  PipeInput input_;
  PipeOutput output_;
};

}  // namespace ptyd
