#pragma once

#include <string_view>

namespace ptyd {

// One line on standard error, for the operator. Never terminal bytes, input or environment values.
// They never wait for the reader. A line that finds no room is dropped, and a later line says how
// many were.
void LogInfo(std::string_view message);
void LogWarning(std::string_view message);
void LogError(std::string_view message);

}  // namespace ptyd
