#include "client/cli/attach/key_decoder.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "terminal/keys.h"
#include "terminal/scanner.h"

namespace ptyd::cli {
namespace {

using terminal::kEsc;

constexpr size_t kMaxSequenceBytes = 128;
constexpr std::string_view kPasteStart = "\x1b[200~";
constexpr std::string_view kPasteEnd = "\x1b[201~";

// A sequence's modifier is one more than the sum of these.
constexpr int kShiftBit = 1;
constexpr int kAltBit = 2;
constexpr int kCtrlBit = 4;
constexpr int kLockBits = 64 | 128;

// From kitty's protocol. Its codes for keys without a character are in the private use area.
constexpr int kRepeatEvent = 2;
constexpr int kReleaseEvent = 3;
constexpr int kCapsLockCode = 57358;
constexpr int kNumLockCode = 57360;
constexpr int kFirstModifierCode = 57441;
constexpr int kLastModifierCode = 57454;
constexpr int kNumberOfF3 = 13;
// xterm's form is CSI 27 ; modifier ; code ~.
constexpr int kOtherKeyNumber = 27;
constexpr int kLastAscii = 0x7f;

// The parameters of CSI code:shifted:base ; modifier:event ; third. An absent one is 0.
struct KeyFields {
  int code = 0;
  int shifted = 0;
  int base = 0;
  int modifiers = 0;
  int event = 0;
  int third = 0;
};

KeyFields FieldsOf(const terminal::Token& csi) {
  std::array<std::array<int, 3>, 3> groups = {};
  for (size_t i = 0, group = 0, part = 0; i < csi.parameter_count; ++i) {
    part = csi.FollowsColon(i) ? part + 1 : 0;
    if (i > 0 && part == 0) ++group;
    if (group < 3 && part < 3) groups[group][part] = csi.Parameter(i);
  }
  return {.code = groups[0][0],
          .shifted = groups[0][1],
          .base = groups[0][2],
          .modifiers = std::max(groups[1][0] - 1, 0) & ~kLockBits,
          .event = groups[1][1],
          .third = groups[2][0]};
}

std::string NameOfCharacterKey(int code, int modifiers) {
  if (code <= 0 || code > kLastAscii || modifiers > (kShiftBit | kAltBit | kCtrlBit)) return "";
  const std::string name =
      absl::StrCat(modifiers & kCtrlBit ? "C-" : "", modifiers & kAltBit ? "M-" : "",
                   modifiers & kShiftBit ? "S-" : "", std::string{static_cast<char>(code)});
  return terminal::EncodeKey(name, {}).value_or("");
}

std::string NameOfKittyKey(const KeyFields& key) {
  // On a Cyrillic layout, for one, shortcuts go by where the key is.
  if (key.code > kLastAscii) return NameOfCharacterKey(key.base, key.modifiers);
  if (key.shifted != 0 && (key.modifiers & kShiftBit) != 0) {
    return NameOfCharacterKey(key.shifted, key.modifiers & ~kShiftBit);
  }
  return NameOfCharacterKey(key.code, key.modifiers);
}

// For arrows, F1 and their like.
std::string NameOfFunctionKey(int number, int modifiers, char last) {
  if (last == '~' && number == kNumberOfF3) return NameOfFunctionKey(1, modifiers, 'R');
  return absl::StrCat("\x1b[", std::max(number, 1), ";", modifiers + 1, std::string{last});
}

bool IsModifierKey(int code) {
  return (code >= kCapsLockCode && code <= kNumLockCode) ||
         (code >= kFirstModifierCode && code <= kLastModifierCode);
}

InputPiece DecodeCsi(std::string_view sequence) {
  // Not R: with a modifier, F3 cannot be told from a report of the cursor's position.
  constexpr std::string_view kEndsOfKeys = "u~ABCDEFHPQSZ";
  terminal::Scanner scanner;
  const terminal::Token* csi = scanner.Next(sequence);
  if (csi == nullptr || !csi->IsCsi(csi->code) || kEndsOfKeys.find(csi->code) == sequence.npos) {
    return {.kind = InputPiece::kReport};
  }
  const KeyFields key = FieldsOf(*csi);
  if (key.event == kReleaseEvent || IsModifierKey(key.code))
    return {.kind = InputPiece::kSilentKey};
  InputPiece piece{.kind = key.event == kRepeatEvent ? InputPiece::kRepeat : InputPiece::kPress};
  if (csi->code == 'u') {
    piece.key = NameOfKittyKey(key);
  } else if (csi->code == '~' && key.code == kOtherKeyNumber) {
    // Shift has been applied to the code already.
    piece.key = NameOfCharacterKey(key.third, key.modifiers & ~kShiftBit);
  } else {
    piece.key = NameOfFunctionKey(key.code, key.modifiers, csi->code);
  }
  return piece;
}

InputPiece DecodeSequence(std::string_view sequence) {
  if (sequence.size() <= 2) return {.kind = InputPiece::kPress, .key = std::string(sequence)};
  if (sequence[1] == '[') return DecodeCsi(sequence);
  return {.kind = InputPiece::kPress, .key = NameOfFunctionKey(1, 0, sequence[2])};
}

}  // namespace

std::optional<InputPiece> KeyDecoder::Next(std::string_view& input) {
  if (input.empty()) return std::nullopt;
  if (sequence_.empty() && input.front() != kEsc) {
    const std::string bytes(input.substr(0, in_paste_ ? input.find(kEsc) : 1));
    input.remove_prefix(bytes.size());
    if (in_paste_) return InputPiece{InputPiece::kData, bytes};
    return InputPiece{InputPiece::kPress, bytes, bytes};
  }
  while (!input.empty()) {
    if (!Continues(input.front())) return TakeSequence();
    sequence_ += input.front();
    input.remove_prefix(1);
    if (IsComplete()) return TakeSequence();
  }
  // Once the start has gone on its way, the rest does not wait either.
  return given_up_ > 0 ? std::optional(GiveUpHeld()) : std::nullopt;
}

InputPiece KeyDecoder::GiveUpHeld() {
  InputPiece piece{InputPiece::kData, std::string(held())};
  given_up_ = sequence_.size();
  return piece;
}

bool KeyDecoder::Continues(char byte) const {
  if (sequence_.empty()) return true;
  // After a pause, ESC was the Escape key and no Alt.
  if (sequence_.size() == 1 && given_up_ > 0) return byte == '[';
  return absl::ascii_isprint(static_cast<unsigned char>(byte)) &&
         sequence_.size() < kMaxSequenceBytes;
}

bool KeyDecoder::IsComplete() const {
  if (sequence_.size() < 2) return false;
  if (sequence_.size() == 2) return sequence_[1] != '[' && sequence_[1] != 'O';
  return sequence_[1] == 'O' || sequence_.back() >= '@';
}

InputPiece KeyDecoder::TakeSequence() {
  const bool pasted = in_paste_ || sequence_ == kPasteStart;
  in_paste_ = pasted && sequence_ != kPasteEnd;
  const bool abandoned = sequence_.size() == given_up_;
  InputPiece piece = pasted || abandoned ? InputPiece{} : DecodeSequence(sequence_);
  piece.bytes = held();
  sequence_.clear();
  given_up_ = 0;
  return piece;
}

}  // namespace ptyd::cli
