#include "supervisor/daemon/session/terminal/terminal_input.h"

#include <unistd.h>

#include <cerrno>
#include <string_view>
#include <utility>

#include "proto/errors.h"

namespace ptyd {

TerminalInput::TerminalInput(Loop& loop, SessionFile& file, const Pty* pty,
                             std::function<void(bool)> on_progress)
    : InputQueue(loop, file, std::move(on_progress)),
      loop_(loop),
      writers_(file.header().writers),
      pty_(pty) {}

std::optional<absl::StatusOr<wire::Written>> TerminalInput::Advance(Input& input) {
  if (input.write.end_input()) {
    return MakeError(wire::Error::UNSUPPORTED,
                     "only a pipe can be closed, and this session has a terminal: type C-d");
  }
  if (input.delivered == 0) {
    const absl::StatusOr<size_t> before = writers_.AlreadyDelivered(input.write);
    if (!before.ok()) return before.status();
    input.delivered = *before;
  }
  if (!input.complete()) {
    if (absl::Status status = WriteSome(input); !status.ok()) return status;
    if (!input.complete()) return std::nullopt;
  }
  wire::Written written = Receipt(input);
  written.set_canonical(is_open() && pty_->HasMode(ICANON));
  return written;
}

absl::Status TerminalInput::WriteSome(Input& input) {
  if (!is_open()) return EndedDuring(input);
  if (input.write.secret() && pty_->HasMode(ECHO)) {
    return MakeError(wire::Error::DENIED,
                     "the terminal's echo is on, so the secret would appear in the output");
  }
  const std::string_view rest = std::string_view(input.write.data()).substr(input.delivered);
  writers_.Begin(input.write, loop_.Now());
  const ssize_t count = write(pty_->master(), rest.data(), rest.size());
  const int error = errno;
  if (count > 0) NoteDelivered(input, static_cast<size_t>(count));
  writers_.Finish(input.write, input.delivered);

  if (count < 0 && error != EAGAIN)
    return ErrnoError(error, "cannot write to the terminal; " + input.Progress());
  return absl::OkStatus();
}

}  // namespace ptyd
