#include "client/tools/output.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "client/tools/digest.h"
#include "client/tools/errors.h"
#include "client/tools/results.h"
#include "client/tools/screen_view.h"
#include "ptyd/screen.h"

namespace ptyd::tools {
namespace {

// Enough of the newest output to hold a frame or two of a program that draws.
constexpr uint64_t kLastFramesBytes = 65'536;
// More than a digest has room for.
constexpr uint64_t kMaxRecoveredErrors = 200;
// A recording can hold any number of huge lines.
constexpr size_t kMaxSelectedBytes = size_t{8} << 20;

absl::StatusOr<Text> Search(const ToolCall& call, const std::string& id, ReadOptions options) {
  options.max_bytes = kMaxSelectedBytes;
  if (options.pattern.empty()) return ReadText(call.client, id, options);
  call.shared.searches.acquire();
  const absl::Cleanup release = [&] { call.shared.searches.release(); };
  options.search_timeout = kSearchTimeout;
  absl::StatusOr<Text> text = ReadText(call.client, id, options);
  if (text.ok() || GetErrorReason(text.status()) != ErrorReason::kTimedOut) return text;
  return Refusal(absl::StrCat("pattern took over the limit of ", kSearchTimeout.count(),
                              " ms. Simplify it, or search less with offset or since."));
}

// Screens

void AddCompactScreen(const ToolCall& call, const std::string& id, const Screen& screen,
                      const std::optional<SeenScreen>& before, size_t offset, Json& result) {
  ScreenView view = ViewScreen(screen, before, kCompactBudgetBytes, offset);
  call.shared.ledger.SetSeenScreen(id, std::move(view.seen));
  result["showsScreen"] = true;
  result["shows"] = view.summary;
  result["text"] = view.text;
  NoteIfApproximate(screen, result);
}

bool IsDrawn(const ToolCall& call, const SessionInfo& session, const Screen& screen,
             const Text& text, uint64_t since) {
  if (screen.alternate) return true;
  if (!call.compact()) return false;
  // As after a key that the program ignored.
  if (text.lines.empty() && call.shared.ledger.LastSeenScreen(session.id)) return true;
  if (screen.cursor <= since) return false;
  const uint64_t bytes = std::min(screen.cursor - since, kLastFramesBytes);
  const absl::StatusOr<Chunk> output =
      call.client.Read(session.id, screen.cursor - bytes, static_cast<uint32_t>(bytes));
  const Activity activity = session.activity.value_or(Activity{});
  // A shell's prompt can be painted, but is no menu.
  const bool waits =
      activity.waiting_for_input == Activity::Waiting::kYes && activity.shell_at_prompt.empty();
  return output.ok() && IsDrawnOnScreen(screen, text.lines, output->data, waits);
}

// A program that draws moves the cursor about, so its output means little as lines.
std::optional<Screen> ScreenIfDrawn(const ToolCall& call, const SessionInfo& session,
                                    const Text& text, uint64_t since) {
  absl::StatusOr<Screen> screen =
      ReadScreen(call.client, session.id, {.highlights = call.compact()});
  if (!screen.ok() || !IsDrawn(call, session, *screen, text, since)) return std::nullopt;
  return *std::move(screen);
}

absl::Status AddWholeScreen(const ToolCall& call, const std::string& id, uint64_t offset,
                            Json& result) {
  PTYD_ASSIGN_OR_RETURN(const Screen screen,
                        ReadScreen(call.client, id, {.highlights = call.compact()}));
  call.shared.ledger.AdvanceReadMark(id, screen.cursor);
  if (call.compact()) {
    AddCompactScreen(call, id, screen, std::nullopt, offset, result);
    return absl::OkStatus();
  }
  PTYD_ASSIGN_OR_RETURN(const Text text, ReadText(call.client, id, {.since = screen.cursor}));
  AddText({.total_lines = text.total_lines, .cursor = screen.cursor}, 0, result);
  AddScreen(screen, result);
  return absl::OkStatus();
}

// Lines

// Only whole lines that are exactly what was typed: any other could be the program's answer.
void DropEcho(std::string_view typed, std::vector<Line>& lines) {
  auto line = lines.begin();
  for (; line != lines.end() && !typed.empty(); ++line) {
    const size_t end = std::min(typed.find_first_of("\r\n"), typed.size());
    if (line->text != typed.substr(0, end)) break;
    typed.remove_prefix(std::min(end + 1, typed.size()));
  }
  lines.erase(lines.begin(), line);
}

// Of a very long text, a wait keeps only the start and the end.
void RecoverErrors(const ToolCall& call, const std::string& id, uint64_t since,
                   std::vector<Line>& lines) {
  absl::StatusOr<Text> errors = ReadText(call.client, id,
                                         {.since = since,
                                          .pattern = ErrorPattern(),
                                          .limit = kMaxRecoveredErrors,
                                          .max_bytes = kMaxSelectedBytes});
  if (!errors.ok() || lines.empty()) return;
  std::erase_if(errors->lines, [&](const Line& line) { return line.number > lines.back().number; });
  std::vector<Line> merged;
  std::ranges::set_union(lines, errors->lines, std::back_inserter(merged), {}, &Line::number,
                         &Line::number);
  lines = std::move(merged);
}

void AddDigest(const ToolCall& call, const std::string& id, Text text, uint64_t since,
               Json& result) {
  const bool has_holes = text.omitted_lines > 0;
  if (has_holes) RecoverErrors(call, id, since, text.lines);
  result["text"] = Digest(text.lines, kWaitBudgetBytes, has_holes);
  AddGaps(text, result);
  if (!text.lines.empty()) call.shared.ledger.SetSeenScreen(id, std::nullopt);
}

// Returns whether there are more lines after it.
bool AddCompactPage(const Text& text, const ReadParameters& read, Json& result) {
  const Page page = MakePage(text.lines, {.budget = kCompactBudgetBytes,
                                          .numbered = !read.pattern.empty(),
                                          .from_end = read.tail && !read.limit,
                                          .column = read.column});
  result["text"] = page.text;
  AddGaps(text, result);
  if (page.begin == page.end) {
    result["shows"] = absl::StrCat("none of ", text.total_lines, " lines");
    return false;
  }
  const uint64_t last = text.lines[page.end - 1].number;
  const bool more = page.end < text.lines.size() || text.omitted_lines > 0;
  result["shows"] = absl::StrCat(read.pattern.empty() ? "lines " : "matches in lines ",
                                 text.lines[page.begin].number, "-", last, " of ", text.total_lines,
                                 page.begin > 0 ? ", all that fit" : "",
                                 more ? absl::StrCat("; more: offset ", last) : "");
  return more;
}

bool AddJsonPage(Text text, Json& result) {
  const bool more = std::exchange(text.omitted_lines, 0) > 0 && !text.lines.empty();
  if (more) result["nextOffset"] = text.lines.back().number;
  AddText(std::move(text), kReadBudgetBytes, result);
  return more;
}

absl::Status AddPage(const ToolCall& call, const std::string& id, const ReadParameters& read,
                     uint64_t since, Json& result) {
  const uint64_t limit = read.limit.value_or(read.tail.value_or(kDefaultReadLines));
  PTYD_ASSIGN_OR_RETURN(Text text, Search(call, id,
                                          {.since = since,
                                           .offset = read.offset.value_or(0),
                                           .pattern = read.pattern,
                                           .ignore_case = read.ignore_case,
                                           .tail = read.tail,
                                           .limit = limit}));
  const uint64_t cursor = text.cursor;
  const bool more =
      call.compact() ? AddCompactPage(text, read, result) : AddJsonPage(std::move(text), result);
  if (!more && read.pattern.empty()) call.shared.ledger.AdvanceReadMark(id, cursor);
  return absl::OkStatus();
}

}  // namespace

void AddNewOutput(const ToolCall& call, NewOutput output, std::string_view typed, Json& result) {
  auto& [session, text, since, may_draw] = output;
  const std::optional<Screen> screen =
      may_draw ? ScreenIfDrawn(call, session, text, since) : std::nullopt;
  if (!call.compact()) {
    if (screen) text = {.total_lines = text.total_lines, .cursor = text.cursor};
    AddText(std::move(text), kWaitBudgetBytes, result);
    if (screen) AddScreen(*screen, result);
  } else if (screen) {
    const std::optional<SeenScreen> before = call.shared.ledger.LastSeenScreen(session.id);
    AddCompactScreen(call, session.id, *screen, before, 0, result);
  } else {
    DropEcho(typed, text.lines);
    AddDigest(call, session.id, std::move(text), since, result);
  }
}

absl::Status AddSelection(const ToolCall& call, const std::string& id, const ReadParameters& read,
                          uint64_t since, Json& result) {
  return read.screen ? AddWholeScreen(call, id, read.offset.value_or(0), result)
                     : AddPage(call, id, read, since, result);
}

}  // namespace ptyd::tools
