#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/unique_fd.h"
#include "supervisor/ipc/launch_record.h"

namespace ptyd {

// What a sandbox sees of the host's files, beyond a read-only view of the rest. Each path exists.
// Where two overlap, the deeper one decides.
struct FileView {
  // The project's root. Empty in a trial, which has none.
  std::string working_directory;
  bool working_directory_is_writable = true;
  // Replaced by empty directories.
  std::vector<std::string> covered;
  std::vector<std::string> readable;
  std::vector<std::string> writable;
  // As `covered`, but also files, and they prevail over all else at the same path.
  std::vector<std::string> hidden;
  // Directories and links that must not be renamed or removed, because that would take a hidden or
  // read-only path out of the next sandbox's rules. Children come first.
  std::set<std::string, std::greater<>> pinned;
  // Made read-only as the view shows them, so they never show more.
  std::vector<std::string> protected_paths;

  std::string home;
  // If set, this directory of the host's takes the place of `home`.
  std::string private_home;
  // The directories in it that lead to writable or hidden paths. They cannot be renamed, or one
  // sandbox could move them away while the view of the next, which has the same home, is built.
  std::set<std::string> anchored;
  // Texts by path, to put in covered directories.
  std::map<std::string, std::string> own_files;
  // Texts and links' targets by path, to put in the home unless it has something there.
  std::map<std::string, std::string> first_files;
  std::map<std::string, std::string> first_links;

  // As in SandboxRules.
  uint64_t scratch_bytes = 0;
  // A socket to bind to kInnerSocketPath, or -1.
  int inner_socket = -1;
};

// Fails the launch if it cannot tell what a rule's path leads to.
FileView PlanFileView(const LaunchRules& rules, const std::string& working_directory);

// A /proc for the caller's pid namespace, attached nowhere yet. Unset if the kernel forbids one.
UniqueFd MakeOwnProc();

// Needs a mount namespace of its own, and to be in the working directory. It ends in "/". Without
// `own_proc`, the host's /proc stays.
void EnterFileView(const FileView& view, UniqueFd own_proc);

// Makes `path` read-only, for sessions that are running too, if the view has it. Call it in init's
// mount namespace. False sets errno.
bool ProtectInView(const std::string& path);

}  // namespace ptyd
