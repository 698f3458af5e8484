#pragma once

#include <sys/types.h>
#include <termios.h>

#include <cstdint>
#include <functional>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/unique_fd.h"
#include "tests/support/check.h"

namespace ptyd::test {

using Args = std::vector<std::string>;

struct TerminalSize {
  uint16_t cols = 80;
  uint16_t rows = 24;
  uint16_t width_pixels = 0;
  uint16_t height_pixels = 0;
};

struct Command {
  Args argv;
  std::string user = "root";
  // "NAME=value", over a login's PATH, HOME, USER, LOGNAME, SHELL, LANG, TERM and XDG_RUNTIME_DIR.
  Args env;
  // Empty: the user's home.
  std::string cwd;
  // If set, all three streams are a new controlling terminal; otherwise they are pipes.
  std::optional<TerminalSize> terminal;
  // For each wait on the process.
  Duration patience = kPatience;
};

struct Finished {
  // The exit code, or 128 + `signal`.
  int status = -1;
  int signal = 0;
  std::string out;
  std::string err;
};
std::ostream& operator<<(std::ostream& stream, const Finished& finished);

// A child in a session of its own, whose process group is killed with this object. Its output is
// read only during a call that waits, so a test that makes none is a stalled reader.
class Process {
 public:
  explicit Process(Command command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  // All that has been read so far.
  const std::string& out() const { return result_.out; }
  const std::string& err() const { return result_.err; }

  // Returns once the bytes are taken, or the child has closed its input.
  void Write(std::string_view bytes);
  void CloseInput() { input_.Reset(); }
  void CloseOutput() { output_.Reset(); }
  void Signal(int signal) const;

  // Waits for `text` on standard output, after the previous match. Returns what came in between.
  std::string Expect(const std::string& text);
  std::string ReadLine() { return Expect("\n"); }
  // Waits for `text` anywhere on standard error.
  void ExpectError(const std::string& text);
  // Reads until `condition` holds. `what` is for the failure message.
  void ReadUntil(const std::string& what, const std::function<bool()>& condition);

  bool Running();
  // Waits for the exit, and takes what had been written by then.
  Finished Wait();

  // With a terminal only.
  void Resize(TerminalSize size) const;
  termios TerminalModes() const;
  // As when a terminal's window is closed.
  void HangUp();

 private:
  // Returns whether anything happened.
  bool Pump(Duration timeout);
  void Reap();

  Command command_;
  pid_t pid_ = 0;
  UniqueFd pidfd_;
  UniqueFd input_;
  UniqueFd output_;
  UniqueFd errors_;
  // Keeps the master readable, and its modes in place, after the child has gone.
  UniqueFd slave_;
  std::string_view unsent_;
  size_t matched_ = 0;
  Finished result_;
};

// Runs to the end, with `input` and then EOF on standard input.
Finished Execute(Command command, std::string_view input = {});
Finished Shell(const std::string& script, const std::string& user = "root");
// The standard output, without a last newline, of a command that must succeed.
std::string OutputOf(Command command);

// Zombies do not count.
bool IsAlive(pid_t pid);

}  // namespace ptyd::test
