#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/unique_fd.h"

// Init makes mount points and small files while it builds the view, some of them in a private home
// that an earlier sandbox has filled as it liked. So none of these follows a link, or replaces what
// is there. Each makes the directories above `path` too.
namespace ptyd {

// An O_PATH descriptor, or none and errno. With O_NOFOLLOW the last name may be a link.
UniqueFd TryOpenWithoutLinks(const std::string& path, uint64_t flags = 0);

// A failure shows when the caller opens it.
void MakeMountPoint(const std::string& path, bool directory);

// False sets errno.
bool MakeNewFile(const std::string& path, std::string_view text);
bool MakeNewLink(const std::string& path, const std::string& target);

}  // namespace ptyd
