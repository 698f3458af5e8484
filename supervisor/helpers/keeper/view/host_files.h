#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The keeper reads files that a sandbox has written, and may be writing now. Any of them can be
// huge, a FIFO or a link to a device. These functions neither block on such a file nor fill memory.
namespace ptyd {

inline constexpr size_t kMaxSmallFileBytes = size_t{1} << 20;

// Nothing, unless `path` leads to a regular file of at most kMaxSmallFileBytes.
std::optional<std::string> ReadSmallFile(const std::string& path);

// Calls `visit` with each name in `directory` until it returns false. `directory` must have no link
// in it. Returns an errno, or 0.
using EntryVisitor = std::function<bool(std::string_view name, bool is_directory)>;
int ForEachEntry(const std::string& directory, const EntryVisitor& visit);

// What `pattern`, a shell's pattern below `directory`, matches.
std::vector<std::string> Matches(const std::string& directory, const std::string& pattern);

// Even a link that leads nowhere is there.
bool IsThere(const std::string& path);

// `path` as a file in `directory` means it: absolute, but with its links not yet followed.
std::string PathFrom(const std::string& directory, std::string_view path);

// An absolute `path` with every link followed, as far as it exists.
std::string Followed(const std::string& path);

std::string ParentOf(const std::string& path);

// Whether `path` is one of `directories`, or lies below one.
bool IsWithinAny(std::string_view path, const std::vector<std::string>& directories);

}  // namespace ptyd
