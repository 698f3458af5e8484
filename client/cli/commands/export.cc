#include <algorithm>
#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/utf8.h"
#include "client/cli/commands.h"
#include "client/cli/json.h"
#include "client/cli/recording/pages.h"
#include "client/command_line/print.h"

namespace ptyd::cli {
namespace {

// Writes asciicast: a header, then one [seconds, code, text] on each line. In version 2 the seconds
// count from the start, and in version 3 from the event before.
class AsciicastWriter {
 public:
  explicit AsciicastWriter(int version) : version_(version) {}

  absl::Status Write(const RecordingPage& page) {
    if (page.session) PTYD_RETURN_IF_ERROR(WriteHeader(*page.session));
    if (page.ending) ending_ = page.ending;
    for (const RecordingPage::Entry& entry : page.entries) {
      AdvanceTo(entry.time);
      PTYD_RETURN_IF_ERROR(
          std::visit([this](const auto& what) { return WriteEntry(what); }, entry.what));
    }
    return absl::OkStatus();
  }

  absl::Status Finish() {
    PTYD_RETURN_IF_ERROR(Flush());
    if (version_ < 3 || !ending_ || !ending_->outcome) return absl::OkStatus();
    AdvanceTo(ending_->ended_at.value_or(started_at_) - started_at_);
    return WriteEvent("x", std::to_string(ExitStatus(*ending_->outcome)));
  }

 private:
  absl::Status WriteHeader(const SessionInfo& session) {
    started_at_ = session.started_at.value_or(WallTime());
    // Version 2 stays byte for byte what it has always been for a terminal.
    adds_returns_ = session.pipes || (version_ >= 3 && session.piped_output);
    Json header = {{"version", version_}};
    if (version_ >= 3) {
      header["term"] = {{"cols", session.size.cols}, {"rows", session.size.rows}};
    } else {
      header["width"] = session.size.cols;
      header["height"] = session.size.rows;
    }
    header["timestamp"] =
        std::chrono::floor<std::chrono::seconds>(started_at_).time_since_epoch().count();
    header["command"] = PrintableCommand(session.argv);
    const std::string& title = session.title.empty() ? session.name : session.title;
    if (!title.empty()) header["title"] = title;
    return PrintJson(header);
  }

  // The format forbids going back in time, which a change of the clock could cause.
  void AdvanceTo(std::chrono::microseconds time) { time_ = std::max(time_, time); }

  // No more output follows what has come.
  absl::Status Flush() { return WriteEvent("o", std::exchange(held_, {})); }

  absl::Status WriteEvent(const char* code, const std::string& text) {
    if (text.empty()) return absl::OkStatus();
    const std::chrono::duration<double> seconds = time_ - origin_;
    if (version_ >= 3) origin_ = time_;
    return PrintJson(Json::array({seconds.count(), code, text}));
  }

  absl::Status WriteEntry(const std::string& output) {
    std::string text = held_ + output;
    held_ = text.substr(text.size() - UnfinishedUtf8Bytes(text));
    text.resize(text.size() - held_.size());
    return WriteEvent("o", adds_returns_ ? absl::StrReplaceAll(text, {{"\n", "\r\n"}}) : text);
  }

  absl::Status WriteEntry(const TerminalSize& size) {
    return WriteEvent("r", absl::StrCat(size.cols, "x", size.rows));
  }

  absl::Status WriteEntry(const Gap& gap) { return WriteLoss(DescribeLoss(gap)); }

  absl::Status WriteEntry(RecordingPage::Cut /*cut*/) {
    return WriteLoss(DescribeCut(ending_ ? ending_->recording_error : ""));
  }

  absl::Status WriteLoss(const std::string& notice) {
    Warn(notice);
    PTYD_RETURN_IF_ERROR(Flush());
    return WriteEvent("m", notice);
  }

  const int version_;
  // No terminal turned this output's LF into CRLF, and a player would draw it as a staircase.
  bool adds_returns_ = false;
  WallTime started_at_;
  std::optional<SessionInfo> ending_;
  std::chrono::microseconds time_{0};
  std::chrono::microseconds origin_{0};
  std::string held_;
};

absl::StatusOr<int> ParseAsciicastFormat(const std::string& text) {
  if (text == "asciicast-v2") return 2;
  if (text == "asciicast-v3") return 3;
  return absl::InvalidArgumentError("it must be asciicast-v2 or asciicast-v3");
}

class ExportCommand : public Command {
 public:
  void Declare(Options& options) override {
    options.Argument("ID", session_);
    options.Value("--format", "FORMAT", Parsing(ParseAsciicastFormat, version_),
                  "asciicast-v2, the default; or asciicast-v3, with the exit status");
    options.Details(
        "A session has a recording if it was started with --record, or if its profile records. It\n"
        "outlives the session, and a reboot. Missing output is noted on standard error and by a\n"
        "marker.");
    options.Example("ptyctl export build > build.cast", "Save it for `asciinema play`");
  }

  absl::StatusOr<int> Run(const Globals& globals) override {
    PTYD_ASSIGN_OR_RETURN(Client client, Client::Connect(globals.connect));
    AsciicastWriter writer(version_);
    RecordingPages pages(client, session_);
    while (true) {
      PTYD_ASSIGN_OR_RETURN(const std::optional<RecordingPage> page, pages.Next());
      if (!page) break;
      PTYD_RETURN_IF_ERROR(writer.Write(*page));
    }
    PTYD_RETURN_IF_ERROR(writer.Finish());
    return 0;
  }

 private:
  std::string session_;
  int version_ = 2;
};

}  // namespace

std::unique_ptr<Command> MakeExportCommand() { return std::make_unique<ExportCommand>(); }

}  // namespace ptyd::cli
