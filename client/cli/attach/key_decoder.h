#pragma once

#include <optional>
#include <string>
#include <string_view>

// One key has many spellings. C-] is the byte 0x1d, until a program turns on xterm's
// modifyOtherKeys or kitty's keyboard protocol. Then it is an escape sequence, which can also tell
// of lock keys, other layouts, repeats and releases. The KeyDecoder cuts a terminal's input into
// pieces, and gives each key the same name however it was spelled:
//
//   while (std::optional<InputPiece> piece = decoder.Next(bytes)) Handle(*piece);
namespace ptyd::cli {

struct InputPiece {
  enum Kind {
    kPress,
    // The key is held down. Only kitty's protocol tells this from a press.
    kRepeat,
    // A key was let go, or one such as Ctrl or Num Lock was pressed by itself.
    kSilentKey,
    // From the terminal itself: the mouse, the focus, or the answer to a query.
    kReport,
    // Part of a bracketed paste, or the start of a sequence whose end is late.
    kData,
  };

  Kind kind = kData;
  // Those of its bytes that no earlier piece had.
  std::string bytes;
  // For a press or a repeat. For most keys, it is what a plain terminal sends. It is empty for one
  // that such a terminal cannot send.
  std::string key;
};

class KeyDecoder {
 public:
  // Takes one piece off the front of `input`. Unset once that is used up.
  std::optional<InputPiece> Next(std::string_view& input);

  // The start of a sequence, which is kept back until its end comes.
  std::string_view held() const { return std::string_view(sequence_).substr(given_up_); }
  // Stops keeping it back. If the end does come, its key is still recognised.
  InputPiece GiveUpHeld();

 private:
  // Whether `byte` belongs to the unfinished sequence.
  bool Continues(char byte) const;
  bool IsComplete() const;
  InputPiece TakeSequence();

  std::string sequence_;
  size_t given_up_ = 0;
  bool in_paste_ = false;
};

}  // namespace ptyd::cli
