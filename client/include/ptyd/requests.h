#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "ptyd/session.h"

// The arguments and results of Client's calls.
namespace ptyd {

enum class Mode { kUnknown, kSystem, kUser, kDirect };

// "system", "user" or "direct".
std::string_view ModeName(Mode mode);

struct ServerInfo {
  Mode mode = Mode::kUnknown;
  std::string version;
  // What this daemon gives and what it does not, such as "survival" or "memory-limit".
  std::vector<std::string> features;
  std::vector<std::string> missing;
  // The caller, as the daemon sees it.
  uid_t uid = 0;
  // The service manager's name and version.
  std::string manager;
  std::string policy_path;
  // Set if the caller is inside a sandbox. It then sees and starts only that sandbox's sessions.
  std::string sandbox_id;
  // The names of the policy's profiles, whoever may use them. Empty from release 0.1.0.
  std::vector<std::string> profiles;

  bool Has(std::string_view feature) const;
};

// What came of trying the policy on this host.
struct Readiness {
  // Why the caller's spawns would fail: those in their default profile or, if they have none, in
  // every profile. OK otherwise.
  absl::Status refusal;
  // All that cannot work, or could not be tried, in any profile. One sentence each.
  std::vector<std::string> problems;
};

// What a command inherits unless its spawn says otherwise: this process's, or over ssh the remote
// login's.
struct Surroundings {
  // Empty if the directory has been deleted.
  std::string cwd;
  // "NAME=value".
  std::vector<std::string> env;
  mode_t umask = 0;
};

// A session with a lease is stopped and removed once no connection has held the token for the
// grace time. One token can cover many sessions. Client::NewLease makes one.
struct Lease {
  std::string token;
  std::chrono::milliseconds grace{0};
  // Pause the command rather than overwrite output that the holder's stream has not acknowledged.
  bool lossless = false;
  // A named sandbox that a spawn with this lease makes is removed in the same way.
  bool covers_sandbox = false;
};

struct DirectoryIdentity {
  uint64_t device = 0;
  uint64_t inode = 0;
};

struct SpawnOptions {
  // argv[0] is looked up on the command's own PATH.
  std::vector<std::string> argv;
  // "NAME=value", set on top of the inherited environment; with `clean_env`, all that there is.
  // A bare "NAME" passes on the inherited value. A profile that holds back credentials passes those
  // that are named here.
  std::vector<std::string> env;
  bool clean_env = false;
  // Relative to the inherited directory.
  std::string cwd;
  // If set, `cwd` must still be this directory when the command enters it.
  std::optional<DirectoryIdentity> cwd_identity;
  std::optional<mode_t> umask;
  // Zero gives 120x40.
  TerminalSize size;
  // Unique among one owner's live sessions.
  std::string name;
  std::string title;
  std::string profile;
  Limits limits;
  // A repeat with the same token gets the same session. Empty gives a random one.
  std::string token;
  // The Client holds it from this call on.
  std::optional<Lease> lease;
  // Input is data: no echo, signals, erasing, flow control or CR mapping. The terminal stays
  // canonical, so ^D ends a line or the input, and ^V quotes the next byte.
  bool piped_input = false;
  // Newlines are not turned into CRLF.
  bool piped_output = false;
  Annotations annotations;
  // Run in the owner's sandbox of this name, which is made first if need be.
  std::string sandbox;
  // Where a new sandbox looks for its project, if not in `cwd`. Relative as that is.
  std::string sandbox_directory;
  // Only with `size`.
  PixelSize pixels;
  // No terminal: standard input, output and error are three pipes.
  bool pipes = false;
  // Keep all output on disk, within the user's share. The command waits while the disk lags.
  bool record = false;
  // SSH_AUTH_SOCK names a link, which leads to the ssh agent of whichever viewer came or typed
  // last. It has no effect with `clean_env`, or if `env` names that variable.
  bool follow_ssh_agent = false;
  // What it is for. The history keeps the first 512 bytes.
  std::string description;
};

struct Explanation {
  struct Finding {
    // The rule that decides, such as "profiles.sandbox.directories", and what it says here.
    std::string rule;
    std::string text;
  };

  // OK if the spawn would be admitted.
  absl::Status refusal;
  std::string profile;
  std::vector<Finding> findings;
  // The profile has a sandbox whose project is the repository.
  bool repository_sandbox = false;
};

struct UpdateOptions {
  std::optional<std::string> title;
  // An empty value deletes its key.
  Annotations annotations;
};

enum class SignalTarget {
  kMain,
  kAll,
  // The terminal's foreground job. Only INT, QUIT and TSTP.
  kForeground,
};

struct ListOptions {
  // Faster with many sessions: `activity` lacks `foreground_program` and `waiting_for_input`, and
  // a live session has no `usage`.
  bool brief_activity = false;
};

struct RemoveOptions {
  // Return as soon as the session is forgotten, without waiting for its unit to be unloaded.
  bool background = false;
};

// Output from `from` up to `to` is gone.
struct Gap {
  uint64_t from = 0;
  uint64_t to = 0;
  // The daemon was killed during a read: bytes that never got a cursor may be missing at `to`.
  bool unknown_size = false;
};

// The output from `cursor` on was written for this size.
struct SizeChange {
  uint64_t cursor = 0;
  TerminalSize size;
};

// Consecutive output. Read again from `next_cursor()` until that is `end_cursor`.
struct Chunk {
  // Set if something is missing just before `data`.
  std::optional<Gap> gap;
  uint64_t cursor = 0;
  std::string data;
  // LF bytes before `cursor`, so that line numbers hold as old output is dropped.
  uint64_t newlines_before = 0;
  uint64_t end_cursor = 0;
  // `end_cursor` is final.
  bool exited = false;
  // The size at `cursor`, and then each change up to the end of `data`. Empty from release 0.1.0.
  std::vector<SizeChange> sizes;
  // With pipes: the lengths of `data`'s parts, which are of standard output and of standard error
  // in turn. The first can be 0.
  std::vector<uint32_t> parts;

  uint64_t next_cursor() const { return cursor + data.size(); }
};

// Which of a session's output to take. All that a terminal shows counts as standard output.
enum class Streams { kBoth, kStandardOutput, kStandardError };

bool Includes(Streams streams, bool standard_error);
// The bytes of `chunk` that are of `streams`, and lie before the cursor `end`.
std::string BytesOf(const Chunk& chunk, Streams streams, uint64_t end = UINT64_MAX);

struct WriteOptions {
  // Give up once the terminal has taken nothing for this long. Zero waits for ever.
  std::chrono::milliseconds stall_timeout{0};
  // Refuse unless the terminal's echo is off, so that the text cannot reach the output.
  bool secret = false;
  // For a session with pipes: then close its input, so that the command reads the end of it.
  bool end_input = false;
  // These two need the feature "shell-commands", and at most 1 MiB of data.
  // Deliver nothing unless Activity::inputs is still this, and no other write waits.
  std::optional<uint64_t> if_inputs;
  // The write starts this command, which becomes the session's last.
  std::optional<ShellCommand> command;
};

struct Written {
  // The output cursor when the terminal took the first byte, and when it took the last.
  uint64_t start_cursor = 0;
  uint64_t cursor = 0;
  // The terminal was in canonical mode, where the kernel drops what a line has beyond 4,095 bytes.
  bool canonical = false;
  // So it was, and this write had such a line.
  bool line_cut = false;
  // Activity::inputs, once the terminal had taken the last byte.
  uint64_t inputs = 0;
  // Nothing was delivered, because of `if_inputs`.
  bool overtaken = false;
  // The session has pipes, and no terminal.
  bool pipes = false;
};

// The screen process's answer to a query, both in that process's own encoding.
struct Snapshot {
  std::string payload;
  // The screen shows the output up to here.
  uint64_t cursor = 0;
};

struct HistoryRecord {
  enum class Kind { kSpawn, kDenial, kStop, kEnd, kCommand };

  Kind kind = Kind::kSpawn;
  WallTime time;
  // The fields that the journal holds.
  SessionInfo session;
  // Why a denial was given.
  std::string reason;
  // For kCommand, which only SearchHistory gives.
  std::optional<ShellCommand> command;
};

// A record must pass every filter that is set.
struct HistoryQuery {
  // The newest so many of those that pass.
  uint32_t limit = 200;
  // From this time on, and before that one.
  std::optional<WallTime> since;
  std::optional<WallTime> until;
  // An id, a name or a unit name.
  std::string session;
  // Another user's needs root or polkit's consent.
  std::optional<uid_t> uid;
  bool denials_only = false;
  // Records of the kind kCommand too.
  bool commands = true;
};

struct HistoryResult {
  // Oldest first.
  std::vector<HistoryRecord> records;
  // Older ones passed the filters too, and were left out for the limit.
  bool more = false;
};

struct RecordingPage {
  // The size cap was reached; nothing follows.
  struct Cut {};
  struct Entry {
    // Since the session's start.
    std::chrono::microseconds time{0};
    // Output, a resize, a gap or the cut.
    std::variant<std::string, TerminalSize, Gap, Cut> what;
    // The output is of standard error. Only in a session with pipes.
    bool standard_error = false;
  };

  // As it was at the start. Only in the first page.
  std::optional<SessionInfo> session;
  std::vector<Entry> entries;
  // 0 at the end.
  uint64_t next_offset = 0;
  // As it was at the end, without `argv`. Only in the last page, and only if that is known.
  std::optional<SessionInfo> ending;
};

struct RecordingInfo {
  // It has an outcome if that is known.
  SessionInfo session;
  // A profile had it made, and it cannot be deleted. Otherwise the spawn asked for it.
  bool audit = false;
  // More output may be added.
  bool open = false;
  uint64_t disk_bytes = 0;
};

struct RecordingFilter {
  // Only those that overlap this time.
  std::optional<WallTime> since;
  std::optional<WallTime> until;
  std::optional<uid_t> uid;
  // Only those of this session, which need not be kept. With none, the call is kSessionNotFound.
  std::string session;
};

struct RecordingList {
  // Oldest first.
  std::vector<RecordingInfo> recordings;
  // The caller's share of the disk for the recordings that they ask for, and how much is in use.
  uint64_t share_bytes = 0;
  uint64_t used_bytes = 0;
};

}  // namespace ptyd
