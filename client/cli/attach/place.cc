#include "client/cli/attach/place.h"

#include <sys/utsname.h>
#include <unistd.h>

#include <cstdlib>
#include <string>
#include <string_view>

#include "client/command_line/print.h"

namespace ptyd::cli {
namespace {

std::string OwnTerminalName() {
  constexpr std::string_view kDevices = "/dev/";
  const char* path = ttyname(STDIN_FILENO);
  const std::string_view name = path != nullptr ? path : "";
  return Printable(name.starts_with(kDevices) ? name.substr(kDevices.size()) : name);
}

std::string OwnHostName() {
  utsname system{};
  return uname(&system) == 0 ? Printable(system.nodename) : "";
}

// The address that this login came from, as who(1) shows it.
std::string SshClientAddress() {
  const char* variable = secure_getenv("SSH_CONNECTION");
  const std::string_view connection = variable != nullptr ? variable : "";
  return Printable(connection.substr(0, connection.find(' ')));
}

}  // namespace

Place OwnPlace(const Endpoint& endpoint) {
  return {OwnTerminalName(), endpoint.host.empty() ? SshClientAddress() : OwnHostName()};
}

}  // namespace ptyd::cli
