#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "supervisor/daemon/session/input_queue.h"
#include "supervisor/daemon/session/pipes/pipe_end.h"

namespace ptyd {

// Hands writes to a command's standard input, until one of them ends it.
class PipeInput final : public InputQueue {
 public:
  // `on_ended` is called once it is stored that the input has ended, and releases the pipe.
  PipeInput(Share& share, std::shared_ptr<SessionFile> file, std::function<void()> on_ended);

  absl::Status Open(UniqueFd fd);
  PipeEnd& pipe() { return pipe_; }

 private:
  std::optional<absl::StatusOr<wire::Written>> Advance(Input& input) override;
  // Why no more bytes can be delivered, or OK.
  absl::Status Obstacle(const Input& input) const;
  void WriteSome(Input& input);
  void OnWritten(const wire::Write* copy, size_t bytes);
  void End();

  Share& share_;
  std::shared_ptr<SessionFile> file_;
  std::function<void()> on_ended_;
  PipeEnd pipe_;
  bool full_ = false;
  // Of the first write(2) that failed. None is tried after it, so the data has no hole.
  int error_ = 0;
};

}  // namespace ptyd
