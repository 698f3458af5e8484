#include <unistd.h>

#include <cerrno>

#include "client/cli/commands.h"
#include "client/cli/json.h"
#include "client/cli/print.h"
#include "proto/limits.h"

namespace ptyd::cli {
namespace {

class WriteCommand final : public Command {
 public:
  void Declare(Options& options) override {
    options.Argument("ID", session_);
    options.Argument("TEXT", text_);
    options.Flag("--enter", enter_, "Then press Enter");
    options.Details("TEXT is sent as it is. Without it, standard input is sent.");
    options.Example("ptyctl write --enter repl 'print(6 * 7)'", "Type a line");
  }

  absl::StatusOr<int> Run(const Globals& globals) override {
    PTYD_ASSIGN_OR_RETURN(Client client, Client::Connect(globals.connect));
    PTYD_RETURN_IF_ERROR(text_ ? Send(client, *text_) : SendStandardInput(client));
    if (enter_) PTYD_RETURN_IF_ERROR(Send(client, "\r"));
    if (globals.json) PTYD_RETURN_IF_ERROR(PrintWrittenJson(total_.value_or(Written{})));
    return 0;
  }

 private:
  absl::Status SendStandardInput(Client& client) {
    std::string buffer(kMaxWriteBytes, '\0');
    while (true) {
      const ssize_t count = read(STDIN_FILENO, buffer.data(), buffer.size());
      if (count < 0) return ErrnoError(errno, "standard input");
      if (count == 0 && total_) return absl::OkStatus();
      PTYD_RETURN_IF_ERROR(Send(client, {buffer.data(), static_cast<size_t>(count)}));
    }
  }

  absl::Status Send(Client& client, std::string_view data) {
    PTYD_ASSIGN_OR_RETURN(const Written written, client.Write(session_, data));
    if (written.line_cut && !std::exchange(warned_, true)) {
      Warn(
          "warning: the terminal is in canonical mode, where the kernel cuts a line at 4095 bytes");
    }
    if (!total_) total_ = written;
    total_->cursor = written.cursor;
    return absl::OkStatus();
  }

  std::string session_;
  std::optional<std::string> text_;
  bool enter_ = false;
  std::optional<Written> total_;
  bool warned_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeWriteCommand() { return std::make_unique<WriteCommand>(); }

}  // namespace ptyd::cli
