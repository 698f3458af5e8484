#pragma once

#include <string>

#include "client/tools/json.h"

// A result as plain text, for a model that pays for every byte: one status line in brackets, and
// then the output. The status comes first, so that no output can pass for it.
//
// Calls make the same JSON in both styles, but for the output. In place of `lines` or `screen`, a
// compact one has `text`, and `shows` if the status line must say what that is. One that is
// about a shell's command has its `status` as a phrase.
namespace ptyd::tools {

// Of any tool's result, with its `notices` if it has some; or of one notice.
std::string CompactText(const Json& result);

// "exit 2", "killed by SIGSEGV", "waiting for input", from the fields of a session's state.
std::string StatePhrase(const Json& state);

}  // namespace ptyd::tools
