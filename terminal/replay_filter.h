#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "terminal/modes.h"
#include "terminal/scanner.h"

namespace ptyd::terminal {

inline constexpr size_t kMaxHeldBytes = 128;

// A terminal answers every query that it is shown (see queries.h), even one from a replay, and the
// answer would be typed into the session. This stands between a session's output and one viewer's
// terminal. It takes out the queries that this terminal must not answer, however they are split,
// and leaves every other byte as it is.
//
// An unfinished sequence is held back, up to kMaxHeldBytes. If a sequence that was let through
// turns out to be a query after all, it is ended with CAN, which makes the terminal drop it.
class ReplayFilter {
 public:
  // While this is true nothing is taken out or held back. It starts as false.
  void set_answering(bool answering) { answering_ = answering; }

  // Appends to `out` what the terminal is to get.
  void Feed(std::string_view bytes, std::string& out);

  // The output has ended, or goes on after a gap: drops or cancels an unfinished sequence.
  void Interrupt(std::string& out);

  // For a viewer that leaves: interrupts, and undoes the modes and colours that the output has set.
  void Restore(std::string& out);

  // What the output since the last Restore has done to the terminal.
  const Modes& modes() const { return modes_; }

  // How many of the last bytes fed are held back.
  size_t held() const { return held_.size(); }

 private:
  void Hold(std::string_view bytes, std::string& out);
  void EndSequence(const Token& token, std::string_view last_bytes, std::string& out);
  void DropQuery(const Token& token, std::string_view last_bytes, std::string& out);

  Scanner scanner_;
  Modes modes_;
  bool in_link_ = false;
  std::string held_;
  // The terminal can be inside a sequence that only the next ESC will end. If that ESC is taken out
  // with a query, this is sent to end the sequence.
  std::string_view closer_;
  bool answering_ = false;
  // The terminal has the start of the unfinished sequence.
  bool released_ = false;
  // The last sequence was a query whose terminator is still to come.
  bool drop_terminator_ = false;
};

}  // namespace ptyd::terminal
