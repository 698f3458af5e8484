#include "supervisor/daemon/session/pipes/pipes.h"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <map>
#include <utility>

#include "base/io.h"
#include "supervisor/daemon/loop/fd_reserve.h"
#include "supervisor/daemon/storage/stored_names.h"

namespace ptyd {
namespace {

constexpr std::array kStandardStreams = {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO};

}  // namespace

Pipes::Pipes(Share& share, const std::shared_ptr<SessionFile>& file, FdStore& store,
             const Callbacks& callbacks)
    : share_(share),
      file_(*file),
      store_(store),
      input_(share, file,
             [this, on_change = callbacks.on_change] {
               Close({STDIN_FILENO});
               on_change();
             }),
      output_(share, file, {callbacks.on_output, callbacks.on_change, callbacks.on_drain_stalled}) {
}

absl::StatusOr<std::vector<UniqueFd>> Pipes::Open() {
  std::vector<UniqueFd> theirs;
  for (const int stream : kStandardStreams) {
    PTYD_ASSIGN_OR_RETURN(Pipe pipe, MakePipe());
    PTYD_RETURN_IF_ERROR(CheckFdReserve(pipe.write_end.get()));
    UniqueFd& ours = stream == STDIN_FILENO ? pipe.write_end : pipe.read_end;
    // Only its owner can open a pipe again, which is what /dev/stdout does.
    if (fchown(ours.get(), file_.spec().run_as_uid(), static_cast<gid_t>(-1)) < 0)
      return ErrnoError(errno, "cannot give a pipe to its user");
    PTYD_RETURN_IF_ERROR(SetNonBlocking(ours.get()));
    PTYD_RETURN_IF_ERROR(OpenEnd(stream, std::move(ours)));
    theirs.push_back(std::move(stream == STDIN_FILENO ? pipe.read_end : pipe.write_end));
  }
  return theirs;
}

absl::Status Pipes::Recover(StoredFds& stored) {
  absl::Status all;
  for (const int stream : kStandardStreams) {
    // Left in `stored`, it is closed with all else that belongs to no session.
    if (stream == STDIN_FILENO && file_.status().input_ended()) continue;
    auto kept = stored.extract(NameOf(stream));
    all.Update(kept.empty() ? absl::DataLossError("a pipe was not kept")
                            : OpenEnd(stream, std::move(kept.mapped())));
  }
  return all;
}

absl::Status Pipes::OpenEnd(int stream, UniqueFd fd) {
  return stream == STDIN_FILENO ? input_.Open(std::move(fd))
                                : output_.Open(std::move(fd), stream == STDERR_FILENO);
}

absl::Status Pipes::Keep() {
  for (const int stream : kStandardStreams) {
    PTYD_RETURN_IF_ERROR(store_.Keep(NameOf(stream), EndOf(stream).fd()));
  }
  return absl::OkStatus();
}

void Pipes::Close() { Close({STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}); }

void Pipes::Close(std::initializer_list<int> streams) {
  std::map<std::string, SharedFd> fds;
  for (const int stream : streams) {
    if (SharedFd fd = EndOf(stream).Release()) fds[NameOf(stream)] = std::move(fd);
  }
  ForgetAndClose(share_, store_, std::move(fds));
}

void Pipes::Drain(std::function<void()> done) {
  input_.Close();
  output_.Drain(std::move(done));
}

PipeEnd& Pipes::EndOf(int stream) {
  return stream == STDIN_FILENO ? input_.pipe() : output_.pipe(stream == STDERR_FILENO);
}

std::string Pipes::NameOf(int stream) const { return PipeName(file_.spec().id(), stream); }

}  // namespace ptyd
