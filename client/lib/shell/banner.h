#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "ptyd/session.h"

namespace ptyd::client {

// The line that was typed to make a shell read a command (see scripts.h), as the terminal saw it.
struct TypedLine {
  TerminalSize size;
  // The output that ends with the prompt, and the output from there to the ready mark.
  std::string_view prompt;
  std::string_view echo;
  size_t length = 0;
};

// What the shell prints so that a person sees `command` after the prompt, as if it had been typed.
// If something else has written to the terminal meanwhile, it erases nothing.
std::string CommandBanner(const TypedLine& typed, std::string_view command);

}  // namespace ptyd::client
