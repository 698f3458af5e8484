#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "client/command_line/options.h"
#include "ptyd/client.h"

// The frame of a program with subcommands, which ptyctl and ptyd-web share. The program defines
// Commands(). main.cc parses the global options, constructs the chosen Command, has it declare its
// own options, parses those, and runs it.
namespace ptyd::cli {

// ptyctl's own exit statuses, as those of timeout(1) and env(1).
inline constexpr int kExitTimedOut = 124;
inline constexpr int kExitFailure = 125;
inline constexpr int kExitCannotExecute = 126;
inline constexpr int kExitNotFound = 127;

// The options that every command takes.
struct Globals {
  // Its endpoint's host is the first of `hosts`.
  ConnectOptions connect{.allow_broken_policy = true};
  std::vector<std::string> hosts;
  bool json = false;
  // main's argv, for a command that hands over to another program.
  char** command_line = nullptr;
};

void DeclareGlobals(Options& options, Globals& globals);

// For completions and suggestions, which must not make ssh or polkit ask for a password.
bool ListsWithoutAsking(const Globals& globals);
absl::StatusOr<Client> ConnectQuietly(const Globals& globals);

// One subcommand of ptyctl. Only the chosen one is ever constructed.
class Command {
 public:
  virtual ~Command() = default;

  // Binds options to members.
  virtual void Declare(Options& options) = 0;

  // The exit status. An error is printed, and gives 125, 126 or 127 by its reason.
  virtual absl::StatusOr<int> Run(const Globals& globals) = 0;
};

struct CommandEntry {
  // One word, or two as in "policy check".
  std::string_view name;
  // For --help, which leaves out a command without one.
  std::string_view summary;
  std::unique_ptr<Command> (*make)();
  // What other tools call it.
  std::string_view alias;
  bool takes_many_hosts = false;

  bool IsCalled(std::string_view words) const {
    return words == name || (!alias.empty() && words == alias);
  }
};

// Each program defines this.
std::span<const CommandEntry> Commands();

}  // namespace ptyd::cli
