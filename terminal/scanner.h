#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/utf8.h"

// A program's output is text mixed with escape sequences, and a read can end anywhere in it. The
// Scanner cuts it into tokens. The rest of terminal/ works on those, and does no I/O:
//
//   emulator.h        the one model of a terminal, on which the next two are built
//   clean_text.h      output as plain lines, for reading and searching
//   screen_model.h    output as the screen that a person would see, kept by ptyd-screen
//   replay_filter.h   output for a viewer's own terminal, without the queries
//   keys.h            the other direction: what a terminal sends for keys and pastes
namespace ptyd::terminal {

inline constexpr char kEsc = '\x1b';
inline constexpr char kCancel = '\x18';

// Further parameters are dropped, larger values clamped, and longer strings cut.
inline constexpr size_t kMaxParameters = 32;
inline constexpr int kMaxParameterValue = 65535;
inline constexpr size_t kMaxStringBytes = 4096;

// One unit of terminal output, as ECMA-48 divides it.
struct Token {
  enum Kind : uint8_t {
    // A run of printable ASCII, in `text`.
    kText,
    // One other character, in `text` and `code_point`. U+FFFD stands for bytes that are not UTF-8.
    kCharacter,
    // A C0 control or DEL, in `code`. It can come in the middle of a sequence, which then goes on.
    kControl,
    // ESC `intermediate` `code`.
    kEscape,
    // ESC [ `leader` parameters `intermediate` `code`.
    kCsi,
    // ESC `code` `text`: OSC, DCS, APC, PM or SOS. Unless BEL ended it, the next token starts with
    // ESC, and is normally the terminator, ESC \.
    kString,
    // A sequence that was malformed or cancelled. It does nothing.
    kBroken,
  };

  // A parameter that is absent or 0 gives `otherwise`.
  int Parameter(size_t index, int otherwise = 0) const {
    return index < parameter_count && parameters[index] != 0 ? parameters[index] : otherwise;
  }
  bool FollowsColon(size_t index) const {
    return index < parameter_count && (colons >> index & 1U) != 0;
  }
  bool IsCsi(char with_code, char with_leader = 0, char with_intermediate = 0) const {
    return kind == kCsi && code == with_code && leader == with_leader &&
           intermediate == with_intermediate;
  }
  bool IsControl(char with_code) const { return kind == kControl && code == with_code; }
  bool IsOsc(std::string_view with_start) const {
    return kind == kString && code == ']' && text.starts_with(with_start);
  }
  bool IsEscape(char with_code) const {
    return kind == kEscape && code == with_code && intermediate == 0;
  }

  Kind kind = kText;
  char code = 0;
  char leader = 0;
  char intermediate = 0;
  bool ended_by_bell = false;
  char32_t code_point = 0;
  std::string_view text;
  size_t parameter_count = 0;
  // Bit N is set if parameter N follows a colon, and not a semicolon.
  uint32_t colons = 0;
  std::array<uint16_t, kMaxParameters> parameters = {};
};

// The length of the start of `bytes` that is printable ASCII.
size_t PrintablePrefix(std::string_view bytes);

// The length of the start of `bytes` whose only escape sequences set colours or erase in a line.
// Logs are made of this, and it is much quicker to pass over than to scan.
size_t TextAndColors(std::string_view bytes);

// Cuts terminal output into tokens. Apart from where runs of text end, the tokens do not depend on
// how the input is split. Its memory is bounded.
//
//   while (const Token* token = scanner.Next(bytes)) Apply(*token);
//
// It is in kGround between tokens, and returns there at the end of each:
//
//   kGround --the input ends inside a character--> kCharacter
//   kGround --ESC--> kEscape --[--> kCsi
//                    kEscape --one of ] P _ ^ X--> kString
class Scanner {
 public:
  // Takes one token off the front of `input`, valid until the next call. Null means that `input`
  // is used up, perhaps in the middle of a token.
  const Token* Next(std::string_view& input);

  // How many of the bytes taken belong to a token that is not finished.
  size_t pending() const { return pending_; }
  bool in_character() const { return state_ == State::kCharacter; }

  // Forgets the unfinished token.
  void Reset() {
    state_ = State::kGround;
    pending_ = 0;
  }

 private:
  enum class State : uint8_t { kGround, kCharacter, kEscape, kCsi, kString };

  // Each takes what it can from `input`, which is not empty, and says whether a token is ready.
  bool ScanGround(std::string_view& input);
  bool ScanCharacter(std::string_view& input);
  bool ScanSequence(std::string_view& input);
  bool ScanString(std::string_view& input);

  bool StartCharacter(std::string_view& input);
  void StartSequence();
  bool AddToEscape(char byte);
  bool AddToCsi(char byte);
  void AddToParameters(char byte);
  void AddIntermediate(char byte);
  bool Finish(Token::Kind kind);
  bool FinishCharacter(const Utf8Character& character, std::string_view bytes);

  State state_ = State::kGround;
  Token token_;
  size_t pending_ = 0;
  bool malformed_ = false;
  bool parameters_full_ = false;
  // The string or character being collected.
  std::string collected_;
};

}  // namespace ptyd::terminal
