#include "ptyd/typing.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "client/lib/text/screen_query.h"
#include "proto/errors.h"
#include "ptyd/text.h"
#include "terminal/keys.h"
#include "terminal/mouse.h"

namespace ptyd {
namespace {

// How long a key waits for the program to read the text before it.
constexpr std::chrono::milliseconds kReadingTime{250};

// For its modes and size. Asking starts a screen process, so it is done only if they matter.
absl::StatusOr<terminal::ScreenSnapshot> ScreenFor(Client& client, std::string_view session,
                                                   const Typing& typing) {
  const auto matters = [](const std::string& key) {
    return terminal::KeyDependsOnModes(key) || terminal::ParseMouseAction(key);
  };
  if (!typing.paste && std::ranges::none_of(typing.keys, matters))
    return terminal::ScreenSnapshot();
  PTYD_ASSIGN_OR_RETURN(client::ScreenAnswer answer,
                        client::AskScreen(client, session, {terminal::Detail::kModes}));
  return std::move(answer.snapshot);
}

absl::StatusOr<std::string> BytesOfKey(const std::string& key, const terminal::Modes& modes,
                                       TerminalSize size) {
  const std::optional<terminal::MouseAction> mouse = terminal::ParseMouseAction(key);
  if (!mouse) return terminal::EncodeKey(key, modes).value_or("");
  if (std::cmp_greater(mouse->row, size.rows) || std::cmp_greater(mouse->col, size.cols)) {
    return MakeError(wire::Error::BAD_REQUEST,
                     absl::StrCat("nothing was sent: ", key, " is outside the screen's ", size.rows,
                                  " rows and ", size.cols, " columns"));
  }
  terminal::MouseReport report = terminal::EncodeMouse(*mouse, modes);
  if (report.problem.empty()) return std::move(report.bytes);
  return MakeError(wire::Error::BAD_REQUEST, "nothing was sent: " + std::string(report.problem));
}

absl::StatusOr<Written> TypeIntoPipe(Client& client, std::string_view session,
                                     const Typing& typing) {
  if (!typing.keys.empty() || typing.paste) {
    return MakeError(wire::Error::UNSUPPORTED,
                     "the session has pipes and no terminal, so it takes no keys and no paste; "
                     "write text to it, end its input, or send it a signal");
  }
  return client.Write(session, typing.text + '\n', typing.write);
}

// Several writes, reported as one.
class WriteSeries {
 public:
  WriteSeries(Client& client, std::string_view session) : client_(client), session_(session) {}

  absl::Status Write(std::string_view data, const WriteOptions& options) {
    PTYD_ASSIGN_OR_RETURN(const Written written, client_.Write(session_, data, options));
    if (!started_) total_ = written;
    total_.cursor = written.cursor;
    started_ = true;
    return absl::OkStatus();
  }

  absl::Status LetProgramRead() {
    if (!started_ || total_.canonical) return absl::OkStatus();
    const WaitOptions wait = {.since = total_.cursor,
                              .input = true,
                              .deadline = After(kReadingTime),
                              .max_text_bytes = 0};
    return WaitFor(client_, session_, wait).status();
  }

  const Written& total() const { return total_; }

 private:
  Client& client_;
  std::string_view session_;
  Written total_;
  bool started_ = false;
};

}  // namespace

absl::Status CheckKeys(const std::vector<std::string>& keys) {
  for (const std::string& key : keys) {
    if (terminal::EncodeKey(key, {}) || terminal::ParseMouseAction(key)) continue;
    return MakeError(
        wire::Error::BAD_REQUEST,
        "unknown key \"" + key +
            "\": give one character, or a name such as Enter, C-c, Up, F5, M-x or Click@ROW,COL");
  }
  return absl::OkStatus();
}

absl::StatusOr<Written> Type(Client& client, std::string_view session, const Typing& typing) {
  PTYD_RETURN_IF_ERROR(CheckKeys(typing.keys));
  if (typing.enter || !typing.keys.empty()) {
    // An empty write tells what the session has, and needs only the right to type.
    PTYD_ASSIGN_OR_RETURN(const Written probe,
                          client.Write(session, "", {.stall_timeout = typing.write.stall_timeout}));
    if (probe.pipes) return TypeIntoPipe(client, session, typing);
  }
  PTYD_ASSIGN_OR_RETURN(const terminal::ScreenSnapshot screen, ScreenFor(client, session, typing));
  const terminal::Modes modes = terminal::Modes::After(screen.modes);
  std::vector<std::string> keys = typing.keys;
  if (typing.enter) keys.emplace_back("Enter");
  for (std::string& key : keys) {
    PTYD_ASSIGN_OR_RETURN(key, BytesOfKey(key, modes, {screen.cols, screen.rows}));
  }
  WriteSeries series(client, session);
  if (!typing.text.empty() || keys.empty()) {
    PTYD_RETURN_IF_ERROR(series.Write(
        typing.paste ? terminal::EncodePaste(typing.text, modes) : typing.text, typing.write));
  }
  if (!keys.empty()) PTYD_RETURN_IF_ERROR(series.LetProgramRead());
  for (const std::string& key : keys) {
    PTYD_RETURN_IF_ERROR(series.Write(key, {.stall_timeout = typing.write.stall_timeout}));
  }
  return series.total();
}

}  // namespace ptyd
