#include "client/cli/session_cells.h"

#include <algorithm>
#include <span>

#include "client/command_line/values.h"

namespace ptyd::cli {
namespace {

// A row is one line, however long the command.
constexpr size_t kMaxListedArguments = 32;

std::string StateText(const SessionInfo& session) {
  if (session.outcome) return FormatOutcome(*session.outcome);
  if (session.frozen) return "frozen";
  std::string text(StateName(session.state));
  const Activity activity = session.activity.value_or(Activity{});
  if (activity.password_prompt) return text + ", password";
  if (activity.waiting_for_input == Activity::Waiting::kYes) return text + ", input";
  return activity.busy ? text + ", busy" : text;
}

}  // namespace

std::string OrDash(const std::string& text) { return text.empty() ? "-" : text; }

Table::Cell StateCell(const SessionInfo& session) { return {StateText(session), ColorOf(session)}; }

Table::Cell CommandCell(const SessionInfo& session) {
  const size_t shown = std::min(session.argv.size(), kMaxListedArguments);
  std::string text = PrintableCommand(std::span(session.argv).first(shown));
  if (session.argv_cut || shown < session.argv.size()) text += " …";
  return {session.title.empty() ? text : "[" + session.title + "] " + text};
}

}  // namespace ptyd::cli
