#pragma once

#include <string>
#include <vector>

#include "supervisor/launch/record.h"

namespace ptyd {

// What a sandbox sees of the host's files, beyond a read-only view of the rest. Each path exists.
// Where two overlap, the deeper one decides.
struct FileView {
  std::string working_directory;
  // Replaced by empty directories.
  std::vector<std::string> covered;
  std::vector<std::string> readable;
  std::vector<std::string> writable;
  // As `covered`, but also files, and they prevail over all else at the same path.
  std::vector<std::string> hidden;
};

FileView PlanFileView(const SandboxRules& rules, const std::string& home,
                      const std::string& working_directory);

// Needs a mount namespace of its own, and to be in the working directory.
void EnterFileView(const FileView& view);

}  // namespace ptyd
