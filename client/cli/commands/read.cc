#include <algorithm>

#include "absl/strings/str_cat.h"
#include "client/cli/commands.h"
#include "client/cli/json.h"
#include "client/cli/recording/pages.h"
#include "client/command_line/print.h"
#include "client/command_line/values.h"
#include "ptyd/text.h"

namespace ptyd::cli {
namespace {

class ReadCommand final : public Command {
 public:
  void Declare(Options& options) override {
    options.Argument("ID", session_);
    options.Value("--since", "CURSOR", since_, "Start at this byte of the output");
    options.Value("--offset", "N", offset_, "Skip the session's first N lines");
    options.Value("--grep", "RE", text_.pattern, "Only lines that match this RE2 expression");
    options.Flag("-i,--ignore-case", text_.ignore_case, "Let --grep ignore case");
    options.Value("--tail", "N", text_.tail, "Only the last N lines");
    options.Value("--limit", "N", text_.limit, "At most N lines");
    options.Flag("-n,--line-numbers", numbered_, "Put each line's number before it");
    options.Flag("-f,--follow", follow_, "Go on until the session ends");
    options.Flag("--raw", raw_, "The exact bytes, instead of clean text");
    options.Flag("--stdout", only_output_, "Of a session with pipes: only its standard output");
    options.Flag("--stderr", only_error_, "Of a session with pipes: only its standard error");
    options.Details(
        "Clean text has no escape sequences, and shows each line as it ended up. Output that is\n"
        "no longer kept is noted on standard error. Of a recorded session all is kept, even after\n"
        "`rm` or a reboot.");
    options.Example("ptyctl read --follow build", "Watch a build");
    options.Example("ptyctl read -i --grep 'error|warning' --tail 20 build", "See what went wrong");
  }

  absl::StatusOr<int> Run(const Globals& globals) override {
    if (raw_ && (globals.json || SelectsLines())) {
      return absl::InvalidArgumentError(
          "--raw gives bytes: it takes only --since, --follow, --stdout and --stderr");
    }
    if (only_output_ != only_error_) {
      text_.streams = only_error_ ? Streams::kStandardError : Streams::kStandardOutput;
    }
    PTYD_ASSIGN_OR_RETURN(Client client, Client::Connect(globals.connect));
    if (text_.streams != Streams::kBoth) PTYD_RETURN_IF_ERROR(RequirePipes(client));
    PTYD_RETURN_IF_ERROR(!raw_     ? PrintText(client, globals.json)
                         : follow_ ? FollowRaw(client)
                                   : PrintRaw(client));
    return 0;
  }

 private:
  absl::Status RequirePipes(Client& client) const {
    PTYD_ASSIGN_OR_RETURN(const SessionInfo session, client.StatusOrRecorded(session_));
    if (session.pipes) return absl::OkStatus();
    return absl::FailedPreconditionError(
        "this session has a terminal, which mixes the two streams; `spawn --pipe` keeps them "
        "apart");
  }

  bool SelectsLines() const {
    return offset_ || text_.tail || text_.limit || !text_.pattern.empty() || numbered_;
  }

  absl::Status PrintText(Client& client, bool json) {
    PTYD_RETURN_IF_ERROR(CheckPattern(text_.pattern));
    PTYD_ASSIGN_OR_RETURN(const SessionInfo session, client.StatusOrRecorded(session_));
    // The name may have been meant for a later session, which left no recording.
    if (session.gone && session.name == session_) {
      Warn(absl::StrCat("reading the recording of ", session.id, ", which started at ",
                        FormatTime(session.started_at.value_or(WallTime()))));
    }
    PTYD_RETURN_IF_ERROR(PrintTextOf(client, session, json));
    if (!session.recording_error.empty()) Warn(DescribeCut(session.recording_error));
    return absl::OkStatus();
  }

  absl::Status PrintTextOf(Client& client, const SessionInfo& session, bool json) {
    text_.since = since_.value_or(0);
    text_.offset = offset_.value_or(0);
    const auto print = [this, json](const Text& text) {
      for (const Gap& gap : text.gaps) WarnOfGap(gap);
      return json ? PrintTextJson(text) : PrintLines(text.lines);
    };
    if (follow_) return FollowText(client, session.id, text_, print);
    if (!json) return ReadTextInParts(client, session, text_, print);
    // Only a whole reading counts the omitted lines, and the limit bounds its memory.
    if (text_.limit) {
      PTYD_ASSIGN_OR_RETURN(const Text text, ReadText(client, session.id, text_));
      return print(text);
    }
    TextJsonPrinter printer;
    PTYD_RETURN_IF_ERROR(ReadTextInParts(client, session, text_, [&printer](const Text& part) {
      for (const Gap& gap : part.gaps) WarnOfGap(gap);
      return printer.Add(part);
    }));
    return printer.Finish();
  }

  absl::Status PrintLines(const std::vector<Line>& lines) const {
    std::string out;
    for (const Line& line : lines) {
      if (numbered_) out += std::to_string(line.number) + ':';
      out.append(line.text).append(1, '\n');
    }
    return Print(out);
  }

  // Up to where the output ended at the start, however fast it grows.
  absl::Status PrintRaw(Client& client) const {
    PTYD_ASSIGN_OR_RETURN(const SessionInfo session, client.StatusOrRecorded(session_));
    uint64_t cursor = since_.value_or(0);
    uint64_t end = UINT64_MAX;
    do {
      PTYD_ASSIGN_OR_RETURN(const Chunk chunk, client.Read(session.id, cursor));
      if (chunk.gap) WarnOfGap(*chunk.gap);
      PTYD_RETURN_IF_ERROR(Print(BytesOf(chunk, text_.streams)));
      cursor = chunk.next_cursor();
      end = std::min(end, chunk.end_cursor);
    } while (cursor < end);
    // One that was broken off does not know how much it lacks, and so has no gap to show for it.
    if (!session.recording_error.empty()) Warn(DescribeCut(session.recording_error));
    return absl::OkStatus();
  }

  absl::Status FollowRaw(Client& client) const {
    absl::StatusOr<Stream> watched = client.Watch(session_, {.since = since_.value_or(0)});
    // It may have left a recording.
    if (GetErrorReason(watched.status()) == ErrorReason::kSessionNotFound) return PrintRaw(client);
    PTYD_ASSIGN_OR_RETURN(Stream stream, std::move(watched));
    while (true) {
      PTYD_ASSIGN_OR_RETURN(const std::optional<Event> event, stream.Next());
      if (!event || std::holds_alternative<event::Ended>(*event)) return absl::OkStatus();
      if (const auto* gap = std::get_if<Gap>(&*event)) {
        PTYD_RETURN_IF_ERROR(FillOrWarn(client, stream.session(), *gap));
      }
      const auto* output = std::get_if<event::Output>(&*event);
      if (output != nullptr && Includes(text_.streams, output->standard_error)) {
        PTYD_RETURN_IF_ERROR(Print(output->data));
      }
    }
  }

  // A stream has only the ring, but a read reaches the recording.
  absl::Status FillOrWarn(Client& client, const SessionInfo& session, Gap gap) const {
    while (session.recorded && gap.from < gap.to) {
      PTYD_ASSIGN_OR_RETURN(const Chunk chunk, client.Read(session.id, gap.from));
      if (chunk.cursor >= gap.to) break;
      if (chunk.gap) WarnOfGap(*chunk.gap);
      PTYD_RETURN_IF_ERROR(Print(BytesOf(chunk, text_.streams, gap.to)));
      gap.from = std::min(chunk.next_cursor(), gap.to);
    }
    WarnOfGap(gap);
    return absl::OkStatus();
  }

  std::string session_;
  bool raw_ = false;
  bool only_output_ = false;
  bool only_error_ = false;
  bool follow_ = false;
  bool numbered_ = false;
  std::optional<uint64_t> since_;
  std::optional<uint64_t> offset_;
  ReadOptions text_;
};

}  // namespace

std::unique_ptr<Command> MakeReadCommand() { return std::make_unique<ReadCommand>(); }

}  // namespace ptyd::cli
