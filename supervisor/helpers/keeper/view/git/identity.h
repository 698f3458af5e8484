#pragma once

#include <map>
#include <string>

// A commit needs the user's name, but ~/.gitconfig also holds tokens, credential helpers and
// commands. So a sandbox gets copies of the user's files, with only a few settings left in them.
// The copies include each other as the originals do, so git itself picks the address for a project.
namespace ptyd {

// Inside the sandbox, the copy that includes the others.
inline constexpr char kGitIdentityPath[] = "/run/ptyd/git/config";

// The copies' texts, by their paths inside.
std::map<std::string, std::string> CopyGitIdentity(const std::string& home);

}  // namespace ptyd
