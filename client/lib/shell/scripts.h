#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "client/lib/shell/marks.h"

// What a shell is sent to run one command. It takes two steps, since a line editor would echo the
// text, and take its tabs and other controls for keys:
//
//  1. A short line is typed at the prompt. It turns the echo off, prints a "ready" mark, and reads.
//  2. What it reads is the command, quoted, and the tokens of its marks. The shell checks that the
//     text is complete, shows it in place of the typed line, and evaluates it between the marks.
//
// The line needs nothing but the shell itself, so it works the first time, and after `exec bash`.
namespace ptyd::client {

enum class ShellKind { kBash, kZsh };

// From a program's name.
std::optional<ShellKind> ShellKindOf(std::string_view program);

// Without its Enter. After half a command that a person has typed, it is a syntax error.
std::string ReadingLine(ShellKind kind, std::string_view ready_token);

// Whether the fields of the ready mark say that the shell has this release's functions.
bool HasFunctions(std::string_view ready_fields);

struct CommandToSend {
  std::string_view text;
  const CommandKey& key;
  // What the shell prints before the start mark.
  std::string_view banner;
  // What the command finds in $?.
  int last_status = 0;
  bool define_functions = true;
};

// Printable ASCII, which no setting of the terminal changes.
std::string EncodeForShell(ShellKind kind, const CommandToSend& command);

}  // namespace ptyd::client
