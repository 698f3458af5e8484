#include <algorithm>
#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "base/utf8.h"
#include "client/cli/commands.h"
#include "client/cli/json.h"
#include "client/command_line/print.h"

namespace ptyd::cli {
namespace {

// Writes asciicast v2: a header, then one [seconds, code, text] on each line.
class AsciicastWriter {
 public:
  static absl::Status WriteHeader(const SessionInfo& session) {
    const auto started =
        std::chrono::floor<std::chrono::seconds>(session.started_at.value_or(WallTime()));
    Json header = {{"version", 2},
                   {"width", session.size.cols},
                   {"height", session.size.rows},
                   {"timestamp", started.time_since_epoch().count()},
                   {"command", PrintableCommand(session.argv)}};
    const std::string& title = session.title.empty() ? session.name : session.title;
    if (!title.empty()) header["title"] = title;
    return PrintJson(header);
  }

  absl::Status Write(const RecordingPage::Entry& entry) {
    // The format forbids going back in time, which a change of the clock could cause.
    time_ = std::max(time_, entry.time);
    return std::visit([this](const auto& what) { return WriteEntry(what); }, entry.what);
  }

  // No more output follows what has come.
  absl::Status Flush() { return WriteEvent("o", std::exchange(held_, {})); }

 private:
  absl::Status WriteEvent(const char* code, const std::string& text) const {
    if (text.empty()) return absl::OkStatus();
    return PrintJson(Json::array({std::chrono::duration<double>(time_).count(), code, text}));
  }

  absl::Status WriteEntry(const std::string& output) {
    std::string text = held_ + output;
    held_ = text.substr(text.size() - UnfinishedUtf8Bytes(text));
    text.resize(text.size() - held_.size());
    return WriteEvent("o", text);
  }

  absl::Status WriteEntry(const TerminalSize& size) const {
    return WriteEvent("r", absl::StrCat(size.cols, "x", size.rows));
  }

  absl::Status WriteEntry(const Gap& gap) {
    return WriteLoss(gap.to > gap.from ? absl::StrCat(gap.to - gap.from, " bytes were not recorded")
                                       : "some output may be missing: the daemon was killed");
  }

  absl::Status WriteEntry(RecordingPage::Cut /*cut*/) {
    return WriteLoss("the recording ends early: it reached a size limit, or could not be written");
  }

  absl::Status WriteLoss(const std::string& notice) {
    Warn(notice);
    PTYD_RETURN_IF_ERROR(Flush());
    return WriteEvent("m", notice);
  }

  std::chrono::microseconds time_{0};
  std::string held_;
};

class ExportCommand : public Command {
 public:
  void Declare(Options& options) override {
    options.Argument("ID", session_);
    options.Details(
        "Only sessions of a profile with a `recording` table have one. It outlives the session,\n"
        "and a reboot. Missing output is noted on standard error and by a marker.");
    options.Example("ptyctl export build > build.cast", "Save it for `asciinema play`");
  }

  absl::StatusOr<int> Run(const Globals& globals) override {
    PTYD_ASSIGN_OR_RETURN(Client client, Client::Connect(globals.connect));
    AsciicastWriter writer;
    uint64_t offset = 0;
    do {
      PTYD_ASSIGN_OR_RETURN(const RecordingPage page, client.Export(session_, offset));
      if (page.session) {
        // Go on by id: between two pages, the name could pass to another session.
        session_ = page.session->id;
        PTYD_RETURN_IF_ERROR(AsciicastWriter::WriteHeader(*page.session));
      }
      for (const auto& entry : page.entries) PTYD_RETURN_IF_ERROR(writer.Write(entry));
      offset = page.next_offset;
    } while (offset != 0);
    PTYD_RETURN_IF_ERROR(writer.Flush());
    return 0;
  }

 private:
  std::string session_;
};

}  // namespace

std::unique_ptr<Command> MakeExportCommand() { return std::make_unique<ExportCommand>(); }

}  // namespace ptyd::cli
