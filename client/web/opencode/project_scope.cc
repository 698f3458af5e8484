#include "client/web/opencode/project_scope.h"

#include <filesystem>

namespace ptyd::web {
namespace {

constexpr char kDirectoryKey[] = "web.directory";

// By its text alone: with -H the directories are another host's.
std::string JoinPaths(const std::filesystem::path& base, const std::string& path) {
  const std::filesystem::path joined = (base / path).lexically_normal();
  return joined.has_filename() ? joined : joined.parent_path();
}

}  // namespace

ProjectScope::ProjectScope(const std::string& named, const std::string& fallback)
    : named_(!named.empty()), directory_(JoinPaths(fallback, named)) {}

std::string ProjectScope::Resolve(const std::string& path) const {
  return JoinPaths(directory_, path);
}

bool ProjectScope::Holds(const SessionInfo& session) const {
  if (session.annotations.contains(kDirectoryKey)) return DirectoryOf(session) == directory_;
  return !named_ || directory_ == "/" || (session.cwd + "/").starts_with(directory_ + "/");
}

Annotations ProjectScope::Mark() const { return {{kDirectoryKey, directory_}}; }

std::string ProjectScope::DirectoryOf(const SessionInfo& session) {
  const auto mark = session.annotations.find(kDirectoryKey);
  return mark == session.annotations.end() ? session.cwd : mark->second;
}

}  // namespace ptyd::web
