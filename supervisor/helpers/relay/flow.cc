#include "supervisor/helpers/relay/flow.h"

#include <fcntl.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

namespace ptyd::relay {
namespace {

constexpr size_t kMaxPipes = 8;
constexpr size_t kPipeBytes = 512 * 1024;
constexpr size_t kInspectedBytes = 8 * 1024;
constexpr size_t kCopiedBytes = 64 * 1024;
constexpr int kStepsPerTurn = 16;

Flow::Progress AfterFailedWrite() {
  return errno == EAGAIN ? Flow::Progress::kBlocked : Flow::Progress::kDestinationFailed;
}

}  // namespace

std::optional<PipePool::Pipe> PipePool::Borrow() {
  if (!idle_) {
    std::array<int, 2> ends{};
    if (lent_ == kMaxPipes || pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) < 0) return std::nullopt;
    // Over the user's ration this fails, and the pipe is merely slower.
    fcntl(ends[1], F_SETPIPE_SZ, kPipeBytes);
    idle_ = Pipe{UniqueFd(ends[0]), UniqueFd(ends[1])};
  }
  ++lent_;
  return std::exchange(idle_, std::nullopt);
}

void PipePool::Return(Pipe pipe, bool empty) {
  --lent_;
  if (empty && !idle_) idle_ = std::move(pipe);
}

Flow::Flow(int source, int destination, PipePool& pipes, std::optional<NameCheck> check)
    : source_(source),
      destination_(destination),
      pipes_(pipes),
      check_(std::move(check)),
      cleared_(check_ ? 0 : Finding::kEverything) {}

Flow::~Flow() { ReturnPipe(); }

Flow::Progress Flow::Pump() {
  Progress progress = Progress::kMore;
  for (int step = 0; step < kStepsPerTurn && progress == Progress::kMore; ++step) {
    if (in_pipe_ > 0) {
      progress = EmptyPipe();
    } else if (cleared_ == 0) {
      progress = Inspect();
    } else {
      if (!pipe_) pipe_ = pipes_.Borrow();
      progress = pipe_ ? FillPipe() : Copy();
    }
  }
  if (in_pipe_ == 0) ReturnPipe();
  return progress;
}

Flow::Progress Flow::Inspect() {
  std::array<char, kInspectedBytes> buffer;
  const ssize_t size = recv(source_, buffer.data(), buffer.size(), MSG_PEEK);
  if (size <= 0) return AfterFailedRead(size);
  const std::string_view bytes(buffer.data(), static_cast<size_t>(size));
  if (opening_.empty()) opening_ = bytes.substr(0, kOpeningBytes);
  Finding finding = check_->Inspect(bytes);
  cleared_ = finding.cleared;
  fault_ = std::move(finding.fault);
  if (cleared_ == Finding::kEverything) check_.reset();
  return cleared_ == 0 ? Progress::kRefused : Progress::kMore;
}

Flow::Progress Flow::FillPipe() {
  const ssize_t size = splice(source_, nullptr, pipe_->write_end.get(), nullptr,
                              std::min<uint64_t>(cleared_, kPipeBytes), SPLICE_F_NONBLOCK);
  if (size <= 0) return AfterFailedRead(size);
  in_pipe_ = static_cast<size_t>(size);
  cleared_ -= in_pipe_;
  return Progress::kMore;
}

Flow::Progress Flow::EmptyPipe() {
  const ssize_t size =
      splice(pipe_->read_end.get(), nullptr, destination_, nullptr, in_pipe_, SPLICE_F_NONBLOCK);
  if (size < 0) return AfterFailedWrite();
  in_pipe_ -= static_cast<size_t>(size);
  delivered_ += static_cast<size_t>(size);
  return Progress::kMore;
}

// Takes from the source only as much as the destination has accepted.
Flow::Progress Flow::Copy() {
  std::array<char, kCopiedBytes> buffer;
  const ssize_t size =
      recv(source_, buffer.data(), std::min<uint64_t>(cleared_, buffer.size()), MSG_PEEK);
  if (size <= 0) return AfterFailedRead(size);
  const ssize_t sent = send(destination_, buffer.data(), static_cast<size_t>(size), 0);
  if (sent < 0) return AfterFailedWrite();
  const auto count = static_cast<size_t>(sent);
  cleared_ -= count;
  delivered_ += count;
  return recv(source_, buffer.data(), count, MSG_TRUNC) == sent ? Progress::kMore
                                                                : Progress::kSourceFailed;
}

Flow::Progress Flow::AfterFailedRead(ssize_t result) const {
  if (result < 0) return errno == EAGAIN ? Progress::kBlocked : Progress::kSourceFailed;
  return shutdown(destination_, SHUT_WR) == 0 ? Progress::kEnded : Progress::kDestinationFailed;
}

void Flow::ReturnPipe() {
  if (pipe_) pipes_.Return(*std::exchange(pipe_, std::nullopt), in_pipe_ == 0);
}

}  // namespace ptyd::relay
