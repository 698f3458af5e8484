#include "base/paths.h"

#include <filesystem>
#include <system_error>

namespace ptyd {

std::string UserSocketPath(uid_t uid) {
  return "/run/user/" + std::to_string(uid) + "/ptyd/ptyd.sock";
}

std::string ProgramPath(std::string_view name) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  const fs::path own_directory = fs::read_symlink("/proc/self/exe", ignored).parent_path();
  if (fs::exists(own_directory / name, ignored)) return own_directory / name;
  return own_directory.parent_path() / PTYD_LIBEXECDIR / name;
}

const char* Version() { return PTYD_VERSION; }

}  // namespace ptyd
