#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "client/cli/commands.h"
#include "client/cli/json.h"
#include "client/command_line/password_agent.h"
#include "client/command_line/print.h"
#include "client/command_line/values.h"
#include "client/json/session.h"

namespace ptyd::cli {
namespace {

const char* KindOf(const RecordingInfo& recording) {
  return recording.audit ? "audit" : "requested";
}

Table::Cell RecordingResultCell(const RecordingInfo& recording) {
  const SessionInfo& session = recording.session;
  if (recording.open) return {"recording", Color::kGreen};
  const char* unfinished = session.state == SessionState::kRunning ? "running" : "unknown";
  const std::string result = session.outcome ? FormatOutcome(*session.outcome) : unfinished;
  if (!session.recording_error.empty()) return {result + ", cut short", Color::kYellow};
  return {result, session.outcome ? ColorOf(session) : Color::kDim};
}

std::string RenderRecordings(const RecordingList& list, const Endpoint& endpoint) {
  Table table;
  table.AddHeader({"STARTED", "USER", "ID", "NAME", "KIND", "SIZE", "RESULT", "COMMAND"});
  for (const RecordingInfo& recording : list.recordings) {
    const SessionInfo& session = recording.session;
    table.AddRow({{FormatTime(session.started_at.value_or(WallTime()))},
                  {FormatUser(session.uid, endpoint)},
                  {session.id},
                  {session.name.empty() ? "-" : session.name},
                  {KindOf(recording)},
                  {FormatBytes(recording.disk_bytes)},
                  RecordingResultCell(recording),
                  {PrintableCommand(session.argv) + (session.argv_cut ? " …" : "")}});
  }
  if (list.used_bytes == 0) return table.Render();
  return absl::StrCat(table.Render(), "\nYour requested recordings use ",
                      FormatBytes(list.used_bytes), " of ", FormatBytes(list.share_bytes), ".\n");
}

Json RecordingsJson(const RecordingList& list) {
  Json all = Json::array();
  for (const RecordingInfo& recording : list.recordings) {
    const SessionInfo& session = recording.session;
    Json& object = all.emplace_back();
    json::AddIdentity(session, object);
    object["kind"] = KindOf(recording);
    object["open"] = recording.open;
    object["diskBytes"] = recording.disk_bytes;
    if (!session.recording_error.empty()) object["recordingError"] = session.recording_error;
    json::AddAccounting(session, object);
    json::AddOutcome(session, object);
  }
  return all;
}

class RecordingsCommand final : public Command {
 public:
  void Declare(Options& options) override {
    options.Argument("ID", sessions_);
    options.MakeLastOptional();
    options.Value("-S,--since", "TIME", Parsing(ParseTimestamp, filter_.since),
                  "Only those that ran at or after TIME, such as yesterday or -2h");
    options.Value("-U,--until", "TIME", Parsing(ParseTimestamp, filter_.until),
                  "Only those that started by TIME");
    options.Value("--uid", "USER", Parsing(NotEmpty, user_), "Only this user's");
    options.Flag("--delete", delete_, "Delete the recordings that these sessions asked for");
    options.Details(
        "Oldest first, also of sessions that are gone. An audit recording was made by a profile,\n"
        "and cannot be deleted. A requested one was made by --record.");
    options.Example("ptyctl recordings --uid alice --since yesterday",
                    "See what can be replayed of alice's day");
    options.Example("ptyctl recordings --delete build", "Make room in your share");
  }

  absl::StatusOr<int> Run(const Globals& globals) override {
    PTYD_RETURN_IF_ERROR(CheckUse());
    if (!user_.empty()) {
      PTYD_ASSIGN_OR_RETURN(filter_.uid, TakeUidOption(user_, globals.connect));
    }
    PTYD_ASSIGN_OR_RETURN(Client client, Client::Connect(globals.connect));
    if (delete_) return DeleteEach(client);
    PTYD_ASSIGN_OR_RETURN(const RecordingList list, List(client));
    PTYD_RETURN_IF_ERROR(globals.json ? PrintJson(RecordingsJson(list))
                                      : Print(RenderRecordings(list, client.endpoint())));
    return 0;
  }

 private:
  absl::Status CheckUse() const {
    if (delete_ && sessions_.empty()) {
      return absl::InvalidArgumentError("--delete needs the sessions' ids or names");
    }
    if (!sessions_.empty() && (filter_.since || filter_.until || !user_.empty())) {
      return absl::InvalidArgumentError("give either sessions, or --since, --until and --uid");
    }
    if (filter_.since && filter_.until && filter_.since > filter_.until) {
      return absl::InvalidArgumentError("--since is later than --until");
    }
    for (const std::string& session : sessions_) PTYD_RETURN_IF_ERROR(NotEmpty(session).status());
    return absl::OkStatus();
  }

  absl::StatusOr<RecordingList> List(Client& client) const {
    if (sessions_.empty()) return client.ListRecordings(filter_);
    RecordingList all;
    for (const std::string& session : sessions_) {
      PTYD_ASSIGN_OR_RETURN(RecordingList one, client.ListRecordings({.session = session}));
      one.recordings.insert(one.recordings.begin(), all.recordings.begin(), all.recordings.end());
      all = std::move(one);
    }
    return all;
  }

  // One that fails does not spare the others.
  int DeleteEach(Client& client) const {
    int status = 0;
    for (const std::string& session : sessions_) {
      if (const absl::Status deleted = client.DeleteRecording(session); !deleted.ok()) {
        Warn(ToStd(deleted.message()));
        status = kExitFailure;
      }
    }
    return status;
  }

  std::vector<std::string> sessions_;
  RecordingFilter filter_;
  std::string user_;
  bool delete_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeRecordingsCommand() { return std::make_unique<RecordingsCommand>(); }

}  // namespace ptyd::cli
