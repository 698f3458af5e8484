#include <unistd.h>

#include <cerrno>
#include <utility>

#include "base/io.h"
#include "client/cli/commands.h"
#include "client/cli/json.h"
#include "client/cli/secret.h"
#include "client/command_line/print.h"
#include "proto/limits.h"
#include "ptyd/typing.h"

namespace ptyd::cli {
namespace {

// Standard input is otherwise sent as it comes, and can be of any size.
constexpr size_t kMaxTypedBytes = 64 * kMiB;

class WriteCommand final : public Command {
 public:
  void Declare(Options& options) override {
    options.Argument("ID", session_);
    options.Argument("TEXT", text_);
    options.Flag("--enter", enter_, "Then press Enter");
    options.Flag("--paste", paste_, "Send it as a paste, in brackets if the program wants them");
    options.Flag("--secret", secret_, "Ask for a line without echo, and answer a password prompt");
    options.Flag("--force", force_, "With --secret: trust a raw-mode program not to show it");
    options.Flag("--eof", eof_, "Then end the input of a session that has pipes");
    options.Details("TEXT is sent as it is. Without it, standard input is sent.");
    options.Example("ptyctl write --enter repl 'print(6 * 7)'", "Type a line");
    options.Example("ptyctl write --secret deploy", "Give sudo your password");
    options.Example("ptyctl write --eof sorter ''", "End a pipe's input");
  }

  absl::StatusOr<int> Run(const Globals& globals) override {
    if (secret_ && (text_ || paste_)) {
      return absl::InvalidArgumentError(
          "--secret reads a line from standard input: it takes no TEXT, which ps would show, "
          "and no --paste");
    }
    PTYD_ASSIGN_OR_RETURN(Client client, Client::Connect(globals.connect));
    if (eof_) PTYD_RETURN_IF_ERROR(RequirePipes(client));
    PTYD_RETURN_IF_ERROR(secret_ ? SendSecret(client) : SendText(client));
    if (eof_) PTYD_RETURN_IF_ERROR(Send(client, {.write = {.end_input = true}}));
    if (globals.json) PTYD_RETURN_IF_ERROR(PrintWrittenJson(total_.value_or(Written{})));
    return 0;
  }

 private:
  absl::Status RequirePipes(Client& client) const {
    PTYD_ASSIGN_OR_RETURN(const Written probe, client.Write(session_, ""));
    if (probe.pipes) return absl::OkStatus();
    return absl::FailedPreconditionError(
        "--eof closes a pipe, and this session has a terminal: use `ptyctl keys ID C-d`");
  }

  absl::Status SendText(Client& client) {
    if (!text_ && !paste_ && !enter_) return SendStandardInput(client);
    if (!text_) {
      absl::StatusOr<std::string> input = ReadAll(STDIN_FILENO, kMaxTypedBytes);
      PTYD_RETURN_IF_ERROR(Annotate(input.status(), "standard input"));
      text_ = *std::move(input);
    }
    return Send(client, {.text = *text_, .paste = paste_, .enter = enter_});
  }

  absl::Status SendStandardInput(Client& client) {
    std::string buffer(kMaxWriteBytes, '\0');
    while (true) {
      const ssize_t count = read(STDIN_FILENO, buffer.data(), buffer.size());
      if (count < 0) return ErrnoError(errno, "standard input");
      if (count == 0 && total_) return absl::OkStatus();
      PTYD_RETURN_IF_ERROR(Send(client, {.text = buffer.substr(0, static_cast<size_t>(count))}));
    }
  }

  absl::Status SendSecret(Client& client) {
    PTYD_ASSIGN_OR_RETURN(const std::string asker, WhoAsks(client));
    PTYD_ASSIGN_OR_RETURN(std::string secret, ReadSecret("Secret for " + Printable(asker) + ": "));
    // The prompt may have timed out meanwhile, and a shell would show what it is sent.
    PTYD_RETURN_IF_ERROR(WhoAsks(client).status());
    return Send(client, {.text = std::move(secret), .enter = true, .write = {.secret = true}});
  }

  absl::StatusOr<std::string> WhoAsks(Client& client) {
    PTYD_ASSIGN_OR_RETURN(const SessionInfo session, client.Status(session_));
    session_ = session.id;
    const Activity activity = session.activity.value_or(Activity{});
    if (!activity.password_prompt && !force_) {
      return absl::FailedPreconditionError(
          "the session is not at a password prompt, so it could echo the secret; nothing was sent");
    }
    return activity.foreground_program + " in " + session.id;
  }

  absl::Status Send(Client& client, const Typing& typing) {
    PTYD_ASSIGN_OR_RETURN(const Written written, Type(client, session_, typing));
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
  bool paste_ = false;
  bool secret_ = false;
  bool force_ = false;
  bool eof_ = false;
  std::optional<Written> total_;
  bool warned_ = false;
};

class KeysCommand final : public Command {
 public:
  void Declare(Options& options) override {
    options.Argument("ID", session_);
    options.Argument("KEY", typing_.keys);
    options.Details(
        "A KEY is one character, or Enter, Tab, BTab, Escape, Space, BSpace, Up, Down, Left,\n"
        "Right, Home, End, PageUp, PageDown, Insert, Delete or F1 to F12, after any of C-, M- and\n"
        "S-. For words, use `ptyctl write`. The mouse is Click, DoubleClick, MiddleClick,\n"
        "RightClick, WheelUp or WheelDown, and then @ROW,COLUMN, counted from 1.");
    options.Example("ptyctl keys shell C-c Up Enter", "Interrupt a command and run it again");
    options.Example("ptyctl keys editor Click@3,10", "Click in the third row");
  }

  absl::StatusOr<int> Run(const Globals& globals) override {
    PTYD_ASSIGN_OR_RETURN(Client client, Client::Connect(globals.connect));
    PTYD_ASSIGN_OR_RETURN(const Written written, Type(client, session_, typing_));
    if (globals.json) PTYD_RETURN_IF_ERROR(PrintWrittenJson(written));
    return 0;
  }

 private:
  std::string session_;
  Typing typing_;
};

}  // namespace

std::unique_ptr<Command> MakeWriteCommand() { return std::make_unique<WriteCommand>(); }
std::unique_ptr<Command> MakeKeysCommand() { return std::make_unique<KeysCommand>(); }

}  // namespace ptyd::cli
