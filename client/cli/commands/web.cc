// `ptyctl web` checks its options and then becomes ptyd-web, so that ptyctl carries no web server.

#include <unistd.h>

#include <cerrno>

#include "base/paths.h"
#include "client/cli/commands.h"
#include "client/command_line/web_options.h"

namespace ptyd::cli {
namespace {

class WebCommand : public Command {
 public:
  void Declare(Options& options) override { DeclareWebOptions(options, web_); }

  absl::StatusOr<int> Run(const Globals& globals) override {
    const std::string program = ProgramPath("ptyd-web");
    execv(program.c_str(), globals.command_line);
    const int error = errno;
    return ErrnoError(error, "the package ptyd-web is needed: cannot run " + program);
  }

 private:
  WebOptions web_;
};

}  // namespace

std::unique_ptr<Command> MakeWebCommand() { return std::make_unique<WebCommand>(); }

}  // namespace ptyd::cli
