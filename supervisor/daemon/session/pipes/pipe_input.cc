#include "supervisor/daemon/session/pipes/pipe_input.h"

#include <sys/epoll.h>
#include <unistd.h>

#include <cerrno>
#include <string_view>
#include <utility>

#include "proto/errors.h"

namespace ptyd {
namespace {

// Field by field: a copy of the message would keep its unknown fields, of any size.
std::shared_ptr<const wire::Write> CopyForJob(const wire::Write& write) {
  const auto copy = std::make_shared<wire::Write>();
  copy->set_writer(write.writer());
  copy->set_offset(write.offset());
  copy->set_data(write.data());
  return copy;
}

}  // namespace

PipeInput::PipeInput(Share& share, std::shared_ptr<SessionFile> file,
                     std::function<void()> on_ended)
    : InputQueue(share, *file, [](bool) {}),
      share_(share),
      file_(std::move(file)),
      on_ended_(std::move(on_ended)),
      pipe_(share) {}

absl::Status PipeInput::Open(UniqueFd fd) {
  return pipe_.Open(std::move(fd), EPOLLOUT, [this] {
    full_ = false;
    Flush();
  });
}

std::optional<absl::StatusOr<wire::Written>> PipeInput::Advance(Input& input) {
  // The job has the table of writers to itself.
  if (pipe_.in_use()) return closed() ? std::optional(EndedDuring(input)) : std::nullopt;
  const absl::Status obstacle = Obstacle(input);
  if (!input.copy) {
    const absl::StatusOr<size_t> before = file_->header().writers.AlreadyDelivered(input.write);
    if (!before.ok()) return obstacle.ok() ? before.status() : obstacle;
    input.delivered = *before;
  }
  if (!input.complete()) {
    if (!obstacle.ok()) return obstacle;
    if (!full_) WriteSome(input);
    return std::nullopt;
  }
  if (input.write.end_input()) End();
  wire::Written written = Receipt(input);
  written.set_pipes(true);
  return written;
}

absl::Status PipeInput::Obstacle(const Input& input) const {
  const auto no_reader = [&](const std::string& why) {
    return WithErrno(MakeError(wire::Error::SESSION_ENDED, why + "; " + input.Progress()), EPIPE);
  };
  if (closed()) return EndedDuring(input);
  if (file_->status().input_ended()) return no_reader("the session's input has been ended");
  if (!pipe_.is_open()) return EndedDuring(input);
  if (error_ == EPIPE) return no_reader("the command has closed its input");
  if (error_ != 0) return ErrnoError(error_, "cannot write to the pipe; " + input.Progress());
  return absl::OkStatus();
}

// The job notes its own result in the file, since a daemon that is leaving runs no completion.
void PipeInput::WriteSome(Input& input) {
  if (!input.copy) input.copy = CopyForJob(input.write);
  pipe_.Use([this, file = file_, copy = input.copy, from = input.delivered,
             now = share_.Now()](int fd) -> Worker::Completion {
    const std::string_view rest = std::string_view(copy->data()).substr(from);
    WidenIfBusy(fd, rest.size());
    WriterTable& writers = file->header().writers;
    writers.Begin(*copy, now);
    const ssize_t count = write(fd, rest.data(), rest.size());
    const int error = count < 0 && errno != EAGAIN ? errno : 0;
    const size_t bytes = count < 0 ? 0 : static_cast<size_t>(count);
    writers.Finish(*copy, from + bytes);
    return [this, copy, bytes, error, full = error == 0 && bytes < rest.size()] {
      full_ = full;
      error_ = error;
      OnWritten(copy.get(), bytes);
    };
  });
}

void PipeInput::OnWritten(const wire::Write* copy, size_t bytes) {
  // The write may have been withdrawn meanwhile.
  Input* input = oldest();
  if (input != nullptr && input->copy.get() == copy && bytes > 0) NoteDelivered(*input, bytes);
  if (full_ && pipe_.is_open()) pipe_.Await();
  Flush();
}

// Stored first: the next daemon then closes the pipe if this one does not get that far.
void PipeInput::End() {
  if (closed() || !pipe_.is_open()) return;
  file_->Update([](stored::Status& status) { status.set_input_ended(true); });
  on_ended_();
}

}  // namespace ptyd
