#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

// The marks that a shell prints around a command. Each is an OSC sequence, which terminals ignore:
//
//   ESC ] 7770 ; TOKEN ; FIELDS BEL
//
// A token is random, and is used for one mark of one command. The shell is sent those of the start
// and the end while its echo is off, so no output can have either before the shell has printed it.
namespace ptyd::client {

// What is needed to follow a command. The daemon keeps it, as ShellCommand::key.
struct CommandKey {
  static CommandKey New(pid_t shell);
  static std::optional<CommandKey> Parse(std::string_view text);
  std::string Text() const;

  std::string begin_token;
  std::string end_token;
  // The terminal's foreground job while the shell is at its prompt.
  pid_t shell = 0;
};

// The field of a start mark after which nothing is run.
inline constexpr std::string_view kIncompleteField = "incomplete";

// The fields of an end mark.
struct EndMark {
  static std::optional<EndMark> Parse(std::string_view fields);

  int exit_code = 0;
  // Unset if the shell has no clock, as before bash 5.
  std::optional<std::chrono::microseconds> duration;
  std::string cwd;
};

// Looks for one mark in output that comes in pieces.
class MarkSearch {
 public:
  explicit MarkSearch(std::string_view token);

  struct Split {
    // What is now known to come before the mark.
    std::string before;
    // Set once the mark is whole.
    std::optional<std::string> fields;
    std::string after;
  };
  Split Feed(std::string_view bytes);

  // What may be the start of the mark, and so has not been given yet.
  size_t held() const { return held_.size(); }
  std::string TakeHeld() { return std::exchange(held_, {}); }

 private:
  std::string opening_;
  std::string held_;
};

}  // namespace ptyd::client
