#pragma once

#include <map>
#include <string>
#include <vector>

#include "client/web/documents.h"
#include "client/web/opencode/project_scope.h"
#include "ptyd/stream.h"

namespace ptyd::web {

// Turns the daemon's list stream, which sends whole sessions, into opencode's events, which say
// what changed. One for each listener.
class PtyEvents {
 public:
  PtyEvents(Dialect dialect, ProjectScope scope) : dialect_(dialect), scope_(std::move(scope)) {}

  std::vector<std::string> Translate(const Event& event);

 private:
  std::vector<std::string> Changed(const SessionInfo& session);
  std::vector<std::string> Removed(const std::string& id);
  std::string Describe(PtyEvent event, const SessionInfo& session) const;

  Dialect dialect_;
  ProjectScope scope_;
  std::map<std::string, SessionInfo> known_;
  // Set once the daemon has sent its whole list. The sessions in that list give no events.
  bool connected_ = false;
};

}  // namespace ptyd::web
