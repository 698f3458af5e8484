#include "client/cli/attach/choice.h"

#include <unistd.h>

#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "client/cli/attach/loop_probe.h"
#include "client/command_line/print.h"
#include "client/command_line/values.h"

namespace ptyd::cli {
namespace {

std::string RenderChoices(const std::vector<SessionInfo>& sessions, const Endpoint& endpoint) {
  Table table;
  table.AddHeader({"", "ID", "NAME", "ATTACHED", "COMMAND"});
  for (size_t i = 0; i < sessions.size(); ++i) {
    const SessionInfo& session = sessions[i];
    const std::string viewer =
        session.attached.empty() ? "" : FormatViewer(session.attached.back(), endpoint);
    table.AddRow({{absl::StrCat(i + 1), Color::kBold},
                  {session.id},
                  {session.name},
                  {viewer},
                  {PrintableCommand(session.argv)}});
  }
  return table.Render();
}

// A byte at a time, so that what is typed ahead is left for the session.
std::string ReadAnswer() {
  std::string line;
  for (char byte = 0; read(STDIN_FILENO, &byte, 1) == 1 && byte != '\n' && byte != '\r';) {
    line += byte;
  }
  return std::string(absl::StripAsciiWhitespace(line));
}

}  // namespace

absl::StatusOr<SessionInfo> ChooseSession(Client& client) {
  PTYD_ASSIGN_OR_RETURN(std::vector<SessionInfo> sessions, client.List({.brief_activity = true}));
  std::erase_if(sessions, [own = OwnSessionId()](const SessionInfo& session) {
    return session.outcome || session.pipes || session.id == own;
  });
  if (sessions.empty()) {
    return absl::NotFoundError(
        "there is no session to attach to; `ptyctl attach --create NAME` starts one");
  }
  if (sessions.size() == 1) return sessions.front();
  PTYD_RETURN_IF_ERROR(Print(absl::StrCat(RenderChoices(sessions, client.endpoint()),
                                          "Attach to which? [1-", sessions.size(), "] ")));
  const std::string answer = ReadAnswer();
  if (answer.empty()) return absl::CancelledError("no session was chosen");
  const uint64_t number = ParseCount(answer).value_or(0);
  // Its size may have changed while the person was choosing.
  return client.Status(number >= 1 && number <= sessions.size() ? sessions[number - 1].id : answer);
}

}  // namespace ptyd::cli
