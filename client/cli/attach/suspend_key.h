#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "ptyd/client.h"
#include "terminal/scanner.h"

// Ctrl-Z should suspend `ptyctl run` whenever it would have suspended the command in a shell. But
// the command leads its session, with no shell above it, and the kernel discards a TSTP for such a
// job without telling anyone. So the key is passed on, and this judges whether it meant to suspend:
//
//   - Not if the foreground job belongs to a shell inside the session, which deals with it.
//   - Yes if the terminal turns it into a TSTP that the job does not ignore, as for `sleep`.
//   - If the job reads it as a key: yes once the job hands the terminal back, as vim does, and as
//   an
//     editor whose Ctrl-Z is "undo" does not. That shows in its output, or in the terminal's
//     settings.
namespace ptyd::cli {

class SuspendKeyWatch {
 public:
  SuspendKeyWatch(Client& client, std::string session);

  // Call it before the key is sent.
  void OnKey();
  // What the job does from now on may be for that key's sake.
  void OnOtherKey();
  void OnOutput(std::string_view output);

  // True once for each key that meant to suspend. Ask no later than next_check().
  bool IsTimeToSuspend();
  Deadline next_check() const { return next_check_; }

 private:
  enum class State { kIdle, kWatching, kDue };

  // Unset if the foreground job is not the session's own command, or the supervisor does not say.
  std::optional<Activity::SuspendKey> AskMeaning() const;
  void SuspendSoon();

  Client& client_;
  const std::string session_;
  State state_ = State::kIdle;
  Deadline next_check_ = kNoDeadline;
  Deadline watch_until_;
  // ssh and its like pass on the output of programs that suspend themselves somewhere else.
  bool output_counts_ = false;
  terminal::Scanner scanner_;
};

}  // namespace ptyd::cli
