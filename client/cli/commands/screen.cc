#include "ptyd/screen.h"

#include "client/cli/commands.h"
#include "client/cli/json.h"
#include "client/command_line/print.h"

namespace ptyd::cli {
namespace {

class ScreenCommand final : public Command {
 public:
  void Declare(Options& options) override {
    options.Argument("ID", session_);
    options.Flag("--ansi", screen_.ansi, "With colours and attributes");
    options.Flag("--highlights", screen_.highlights, "Mark what stands out, such as a choice");
    options.Details("One line for each row. --json adds the cursor, the size and the title.");
    options.Example("ptyctl screen editor", "See what a full-screen program shows");
  }

  absl::StatusOr<int> Run(const Globals& globals) override {
    PTYD_ASSIGN_OR_RETURN(Client client, Client::Connect(globals.connect));
    PTYD_ASSIGN_OR_RETURN(Screen screen, ReadScreen(client, session_, screen_));
    screen.lines = MarkedLines(screen);
    PTYD_RETURN_IF_ERROR(globals.json ? PrintScreenJson(screen) : PrintRows(screen));
    return 0;
  }

 private:
  static absl::Status PrintRows(const Screen& screen) {
    if (screen.approximate) Warn("the screen is approximate: it missed some output");
    std::string out;
    for (const std::string& line : screen.lines) out.append(line).append(1, '\n');
    return Print(out);
  }

  std::string session_;
  ScreenOptions screen_;
};

}  // namespace

std::unique_ptr<Command> MakeScreenCommand() { return std::make_unique<ScreenCommand>(); }

}  // namespace ptyd::cli
