#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>

// A session's id, and its descriptors' names in the fd store. systemd passes all names in one
// environment variable of at most 128 KiB, so they are short.
namespace ptyd {

inline constexpr std::string_view kIdPrefix = "pty_";

// The prefix and the first 8 of the unit's hex digits.
std::string SessionIdFor(std::string_view hex);
bool IsSessionId(std::string_view text);

// "3fa85f64".
std::string MasterName(std::string_view id);
// "3fa85f64-3e8". The uid says whom to tell if the file cannot be read.
std::string FileName(std::string_view id, uid_t uid);
// "k3fa85f64".
std::string KeeperChannelName(std::string_view id);
// "3fa85f64.0" for standard input.
std::string PipeName(std::string_view id, int stream);

struct ParsedFileName {
  std::string id;
  uid_t uid = 0;
};
std::optional<ParsedFileName> ParseFileName(std::string_view name);

}  // namespace ptyd
