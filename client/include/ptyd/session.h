#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// What the supervisor knows about a session. Strings hold any bytes, and come from its user.
namespace ptyd {

using WallTime = std::chrono::time_point<std::chrono::system_clock, std::chrono::microseconds>;

// A few small values for clients' own use.
using Annotations = std::map<std::string, std::string>;

struct TerminalSize {
  uint32_t cols = 0;
  uint32_t rows = 0;

  bool operator==(const TerminalSize&) const = default;
};

// A terminal's whole text area, for programs that draw images. Zero if it is not known.
struct PixelSize {
  uint32_t width = 0;
  uint32_t height = 0;

  bool operator==(const PixelSize&) const = default;
};

// Zero leaves a limit to the profile.
struct Limits {
  std::chrono::milliseconds timeout{0};
  uint64_t memory_bytes = 0;
  uint64_t tasks = 0;
  // 100 is one core.
  uint32_t cpu_percent = 0;
};

enum class SessionState { kStarting, kRunning, kStopping, kExited };

struct Outcome {
  enum class Result { kLost, kSuccess, kExitCode, kSignal, kTimeout, kStopped, kOomKill };

  Result result = Result::kLost;
  // As in waitid(2): 1 exited, 2 killed, 3 dumped core; then the exit code or the signal.
  int exec_main_code = 0;
  int exec_main_status = 0;
  // The command was killed, and its sandbox had ended, which kills all that is in it.
  bool sandbox_ended = false;

  // At most one of the two is set. Only `result` says whether the command succeeded.
  std::optional<int> exit_code() const;
  std::optional<int> exit_signal() const;
};

struct Stopper {
  enum class Kind {
    // systemctl, a shutdown, or the daemon's own stop.
    kManager,
    kUser,
    kLease,
    // The profile requires a recording, and it could not be written.
    kRecording,
    // Its sandbox was ending.
    kSandbox,
  };

  Kind kind = Kind::kManager;
  uid_t uid = 0;
};

struct Usage {
  std::optional<std::chrono::microseconds> cpu;
  std::optional<uint64_t> peak_memory_bytes;
  // What a live session holds now: its cgroup's charge or, without the memory controller, the sum
  // of its processes' resident memory.
  std::optional<uint64_t> memory_bytes;
};

// What the kernel says that a live session is doing.
struct Activity {
  enum class Waiting { kUnknown, kYes, kNo };
  // What Ctrl-Z means to the foreground job.
  enum class SuspendKey {
    kNothing,
    // The terminal sends TSTP, and the job does not ignore that.
    kSignal,
    // The job reads it as a key. It catches TSTP or CONT, as programs that suspend themselves do.
    kUpToJob,
  };

  pid_t foreground_pid = 0;
  std::string foreground_program;
  // The foreground job is not the session's own command.
  bool busy = false;
  // Echo is off, and the terminal is in canonical mode or sudo is asking.
  bool password_prompt = false;
  Waiting waiting_for_input = Waiting::kUnknown;
  SuspendKey suspend_key = SuspendKey::kNothing;
  // Set while an interactive shell waits in its line editor: the name of that program.
  std::string shell_at_prompt;
  // Only on a session's stream: a count that rises whenever the terminal takes input. It is 0 only
  // if it never has.
  uint64_t inputs = 0;
};

// Where a person sits, in their client's own words. Each is cut to 64 bytes.
struct Place {
  // Such as "pts/3".
  std::string terminal;
  // Empty for the supervisor's own host.
  std::string host;
};

// One of the streams that show a session on a terminal.
struct ViewerInfo {
  uid_t uid = 0;
  bool read_only = false;
  WallTime since;
  // Empty if its client did not say, as a browser's does not.
  Place place;
};

// A command that was run in a session's shell, as by Exec in shell.h. The supervisor checks none of
// it: it is the caller's word.
struct ShellCommand {
  struct End {
    int exit_code = 0;
    std::chrono::microseconds duration{0};
    // The shell ran none of it, so it is left out of the history.
    bool not_run = false;
  };

  // Random, and not 0.
  uint64_t id = 0;
  // Its first 2 KiB, if `text_cut`.
  std::string text;
  bool text_cut = false;
  std::string description;
  // What a client needs to know its end. Only those who may type are given it.
  std::string key;

  // The supervisor sets the rest.

  // The caller.
  uid_t uid = 0;
  // The time, the output's cursor and its count of LFs when the command was sent.
  WallTime started_at;
  uint64_t cursor = 0;
  uint64_t newlines = 0;
  // Activity::inputs after that.
  uint64_t inputs = 0;
  // Unset unless a client has told of it.
  std::optional<End> end;
  // So many commands before this one are not in the history, for the limit on their rate.
  uint64_t omitted_before = 0;
};

struct SessionInfo {
  std::string id;
  std::string unit_name;
  std::string name;
  std::string title;
  uid_t uid = 0;
  // The account that runs the command. A profile can make it differ from `uid`.
  uid_t run_as_uid = 0;
  std::string owner;
  std::string profile;
  // Events carry only the start of a long command line, and then set `argv_cut`.
  std::vector<std::string> argv;
  bool argv_cut = false;
  std::string cwd;
  pid_t pid = 0;
  TerminalSize size;
  // Output bytes since the start, and the first of them that is still kept.
  uint64_t cursor = 0;
  uint64_t first_cursor = 0;
  // LF bytes since the start.
  uint64_t newlines = 0;
  SessionState state = SessionState::kStarting;
  bool frozen = false;
  // Set once exited.
  std::optional<Outcome> outcome;
  // Set if someone asked for a stop before the command ended.
  std::optional<Stopper> stopper;
  std::optional<WallTime> started_at;
  std::optional<WallTime> ended_at;
  // For a live session, only from Client::Status and Client::List.
  Usage usage;
  // As granted.
  Limits limits;
  // From Client::Status and Client::List, and on streams that asked for it.
  std::optional<Activity> activity;
  Annotations annotations;
  // Open streams that show it on a terminal.
  uint32_t viewers = 0;
  bool leased = false;
  bool recorded = false;
  // Once exited: processes that the command started had left its unit, as under `sudo -i` or `su`,
  // and were still running at the end.
  bool processes_escaped = false;
  // The name and id of the sandbox that it runs in, if that is one that sessions can share.
  std::string sandbox;
  std::string sandbox_id;
  // It has pipes and no terminal, so its `size` means nothing.
  bool pipes = false;
  // With pipes: a write has ended its input.
  bool input_ended = false;
  // With pipes: the command has closed its standard output, which has no byte past `cursor`.
  bool output_ended = false;
  // Why its recording ends early, if it does.
  std::string recording_error;
  // Only its recording is left. Client::StatusOrRecorded sets this.
  bool gone = false;
  // The `viewers`, oldest first. Empty from release 0.1.0.
  std::vector<ViewerInfo> attached;
  // As in SpawnOptions.
  std::string description;
  // Its last one. Only at the start of a stream that asked for it.
  std::optional<ShellCommand> command;
  // As in SpawnOptions.
  bool piped_output = false;
};

// "running", "exit-code", "SIGTERM": the words of `ptyctl --json`.
std::string_view StateName(SessionState state);
std::string_view ResultName(Outcome::Result result);
std::string SignalName(int number);

// As a shell would report it: the exit code, 128 + a signal, or 124 for a deadline. It is 0 only
// for a success.
int ExitStatus(const Outcome& outcome);

}  // namespace ptyd
