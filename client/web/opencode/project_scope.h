#pragma once

#include <string>

#include "ptyd/session.h"

namespace ptyd::web {

// The sessions that exist for one request of opencode's API, which keeps projects apart.
//
// A session that the API started belongs to the directory that its request named. Any other, such
// as an agent's, shows in each directory that holds its own, and to requests that name none.
class ProjectScope {
 public:
  // `named` can be empty, or relative to `fallback`.
  ProjectScope(const std::string& named, const std::string& fallback);

  const std::string& directory() const { return directory_; }
  std::string Resolve(const std::string& path) const;

  bool Holds(const SessionInfo& session) const;
  // What makes a new session belong here.
  Annotations Mark() const;

  static std::string DirectoryOf(const SessionInfo& session);

 private:
  bool named_;
  std::string directory_;
};

}  // namespace ptyd::web
