// ptyd-web. `ptyctl web` becomes this program, which has ptyctl's main() and that one command.

#include <cstdlib>
#include <thread>

#include "absl/strings/str_cat.h"
#include "base/random.h"
#include "client/command_line/command.h"
#include "client/command_line/print.h"
#include "client/command_line/web_options.h"
#include "client/web/http/listener.h"
#include "client/web/router.h"

namespace ptyd::web {
namespace {

constexpr char kPasswordVariable[] = "PTYD_WEB_PASSWORD";
constexpr size_t kPasswordDigits = 32;
// Longer than a restart of the daemon. After it a request gets 503, and a socket is closed.
constexpr std::chrono::seconds kReconnectTimeout{10};

// Commands inherit this process's environment, so the password has to leave it.
absl::StatusOr<std::optional<std::string>> TakePassword() {
  const char* value = std::getenv(kPasswordVariable);
  if (value == nullptr) return std::nullopt;
  if (*value == '\0')
    return absl::InvalidArgumentError(absl::StrCat(kPasswordVariable, " is empty"));
  std::string password = value;
  unsetenv(kPasswordVariable);
  return password;
}

// A browser keeps what follows the '#' to itself.
absl::Status PrintAddress(uint16_t port, const std::optional<std::string>& password, bool json) {
  const std::string url = absl::StrCat("http://127.0.0.1:", port, "/");
  if (json) return cli::Print(AddressJson(url, password) + "\n");
  return cli::Print(url + (password ? "#password=" + *password : "") + "\n");
}

class ServeCommand : public cli::Command {
 public:
  void Declare(cli::Options& options) override { cli::DeclareWebOptions(options, options_); }

  absl::StatusOr<int> Run(const cli::Globals& globals) override {
    PTYD_ASSIGN_OR_RETURN(const std::optional<std::string> given, TakePassword());
    const std::string password = given.value_or(RandomHex(kPasswordDigits));
    ConnectOptions connect = globals.connect;
    connect.reconnect_timeout = kReconnectTimeout;
    PTYD_ASSIGN_OR_RETURN(Client client, Client::Connect(connect));
    PTYD_ASSIGN_OR_RETURN(Client sweeper, client.Clone(client.owner()));
    PTYD_ASSIGN_OR_RETURN(const Listener listener, ListenOnLoopback(options_.port));
    PTYD_RETURN_IF_ERROR(
        PrintAddress(listener.port, given ? std::nullopt : std::optional(password), globals.json));

    Gateway gateway{.access = Access(password, listener.port, options_.origins),
                    .clients = ClientPool(std::move(client)),
                    .workspace = Workspace(options_.max_busy_shells)};
    std::thread(RemoveIdleShellsForever, std::move(sweeper), options_.shell_idle_timeout).detach();
    // All state is the daemon's, so a signal can simply end the process.
    ServeForever(listener, [&gateway](Exchange& exchange) { Dispatch(gateway, exchange); });
  }

 private:
  cli::WebOptions options_;
};

std::unique_ptr<cli::Command> MakeServeCommand() { return std::make_unique<ServeCommand>(); }

constexpr cli::CommandEntry kOnlyCommand[] = {{"web", "", MakeServeCommand}};

}  // namespace
}  // namespace ptyd::web

std::span<const ptyd::cli::CommandEntry> ptyd::cli::Commands() { return web::kOnlyCommand; }
