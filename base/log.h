#pragma once

#include <string_view>

namespace ptyd {

// One line on standard error, for the operator. Never terminal bytes, input or environment values.
// They never wait for the reader: lines that find no room are counted, and a later one says so.
void LogInfo(std::string_view message);
void LogWarning(std::string_view message);
void LogError(std::string_view message);

}  // namespace ptyd
