#include "tests/system/terminal/tmux.h"

namespace ptyd::test {

Tmux::Tmux(const std::string& script, TerminalSize size)
    : server_({.argv = {"tmux", "-D", "-f", "/dev/null", "-S", directory_ / "socket"},
               .user = "alice"}) {
  const Command ping = {
      .argv = {"tmux", "-N", "-S", directory_ / "socket", "set", "-g", "status", "off"},
      .user = "alice"};
  if (!Eventually([&] { return Execute(ping).status == 0; })) Abandon("tmux did not start");
  Run({"new-session", "-d", "-x", std::to_string(size.cols), "-y", std::to_string(size.rows), "sh",
       "-c", script});
}

std::string Tmux::Run(Args args) const {
  args.insert(args.begin(), {"tmux", "-N", "-S", directory_ / "socket"});
  return OutputOf({.argv = args, .user = "alice"});
}

std::string Tmux::Await(const std::string& text) const {
  std::string screen;
  if (!Eventually([&] { return (screen = Screen()).find(text) != std::string::npos; })) {
    Abandon("tmux never showed " + Printable(text) + " but:\n" + screen);
  }
  return screen;
}

void Tmux::AwaitFormat(const std::string& format, const std::string& value) const {
  if (!Eventually([&] { return Format(format) == value; })) {
    Abandon(format + " stayed " + Format(format) + ", not " + value + ", with:\n" + Screen());
  }
}

}  // namespace ptyd::test
