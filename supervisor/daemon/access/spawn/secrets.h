#pragma once

#include <string_view>

namespace ptyd {

// Whether "NAME=value" looks like a password, token or key, by its name or by its value. It is a
// guess: a profile that must be sure lists its variables in `environment`.
bool LooksLikeCredential(std::string_view variable);

}  // namespace ptyd
