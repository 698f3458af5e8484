#include "client/web/opencode/pty_events.h"

#include <utility>
#include <variant>

namespace ptyd::web {

std::vector<std::string> PtyEvents::Translate(const Event& event) {
  if (const auto* changed = std::get_if<event::Changed>(&event)) return Changed(changed->session);
  if (const auto* removed = std::get_if<event::Removed>(&event)) return Removed(removed->id);
  if (std::holds_alternative<event::Synced>(event) && !std::exchange(connected_, true)) {
    return {PtyEventJson(dialect_, PtyEvent::kConnected)};
  }
  return {};
}

std::vector<std::string> PtyEvents::Changed(const SessionInfo& session) {
  // /api/event is for all projects at once.
  const bool in_scope = dialect_ == Dialect::kApi || scope_.Holds(session);
  if (!in_scope || session.state == SessionState::kStarting) return {};
  const auto [known, created] = known_.try_emplace(session.id);
  const SessionInfo before = std::exchange(known->second, session);
  std::vector<std::string> news;
  if (!connected_) return news;
  if (created) {
    news.push_back(Describe(PtyEvent::kCreated, session));
  } else if (session.title != before.title || session.size != before.size) {
    news.push_back(Describe(PtyEvent::kUpdated, session));
  }
  if (session.outcome && !before.outcome) news.push_back(Describe(PtyEvent::kExited, session));
  return news;
}

std::vector<std::string> PtyEvents::Removed(const std::string& id) {
  const auto known = known_.extract(id);
  if (known.empty() || !connected_) return {};
  return {Describe(PtyEvent::kDeleted, known.mapped())};
}

std::string PtyEvents::Describe(PtyEvent event, const SessionInfo& session) const {
  return PtyEventJson(dialect_, event, session, ProjectScope::DirectoryOf(session));
}

}  // namespace ptyd::web
