#include "client/cli/attach/detach_keys.h"

#include <sys/ttydefaults.h>

#include <chrono>
#include <cstdlib>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "terminal/keys.h"

namespace ptyd::cli {
namespace {

constexpr char kDetachVariable[] = "PTYD_DETACH_KEY";
// ESC, and ESC with one more byte, are also whole keys, for which a person waits.
constexpr std::chrono::milliseconds kWaitAfterEscape{20};
constexpr std::chrono::milliseconds kWaitInsideSequence{1000};
constexpr size_t kMaxWithheldBytes = 4096;

absl::StatusOr<std::string> KeyNamed(const std::string& name) {
  const std::optional<std::string> spelling = terminal::EncodeKey(name, {});
  if (!spelling) return absl::InvalidArgumentError("there is no key \"" + name + "\"");
  std::string_view rest = *spelling;
  const std::optional<InputPiece> piece = KeyDecoder().Next(rest);
  if (piece && piece->kind == InputPiece::kPress && rest.empty()) return piece->key;
  return absl::InvalidArgumentError(name + " cannot be told apart from other input");
}

void Pass(const InputPiece& piece, KeyFilter::Keys& out) {
  out.bytes += piece.bytes;
  if (piece.kind != InputPiece::kPress && piece.kind != InputPiece::kRepeat) return;
  out.typed_on = piece.key != std::string{CSUSP};
  if (!out.typed_on) out.suspend = true;
  if (piece.key == std::string{CINTR}) out.interrupt = true;
}

}  // namespace

absl::StatusOr<DetachKeys> ParseDetachKeys(std::string_view text) {
  if (text == "none") return DetachKeys{"", ""};
  const std::vector<std::string> names = absl::StrSplit(ToAbsl(text), ' ', absl::SkipEmpty());
  if (names.empty() || names.size() > 2) {
    return absl::InvalidArgumentError("must be one or two keys, such as 'C-b d' or F12, or none");
  }
  DetachKeys keys{"", ""};
  PTYD_ASSIGN_OR_RETURN(keys.first, KeyNamed(names[0]));
  if (names.size() == 2) {
    PTYD_ASSIGN_OR_RETURN(keys.second, KeyNamed(names[1]));
  }
  if (keys.first == "\r" || absl::ascii_isprint(static_cast<unsigned char>(keys.first[0]))) {
    return absl::InvalidArgumentError(names[0] + " is needed for typing; start with one like C-b");
  }
  return keys;
}

void DeclareDetachKeys(Options& options, std::optional<DetachKeys>& given) {
  options.Value("--detach-key", "KEYS", Parsing(ParseDetachKeys, given),
                "In place of 'C-] d'; also $PTYD_DETACH_KEY");
}

absl::StatusOr<DetachKeys> ChooseDetachKeys(const std::optional<DetachKeys>& given) {
  const char* variable = secure_getenv(kDetachVariable);
  if (given || variable == nullptr || *variable == '\0') return given.value_or(DetachKeys{});
  absl::StatusOr<DetachKeys> keys = ParseDetachKeys(variable);
  return keys.ok() ? keys : Annotate(keys.status(), kDetachVariable);
}

KeyFilter::Keys KeyFilter::Filter(std::string_view input) {
  Keys out;
  while (!out.detach) {
    const std::optional<InputPiece> piece = decoder_.Next(input);
    if (!piece) break;
    Take(*piece, out);
  }
  const size_t held = decoder_.held().size();
  const auto wait = held <= 2 && !withheld_ ? kWaitAfterEscape : kWaitInsideSequence;
  flush_time_ = held == 0 ? kNoDeadline : After(wait);
  return out;
}

KeyFilter::Keys KeyFilter::Flush() {
  flush_time_ = kNoDeadline;
  Keys out;
  Take(decoder_.GiveUpHeld(), out);
  return out;
}

void KeyFilter::Take(const InputPiece& piece, Keys& out) {
  const bool is_first = !piece.key.empty() && piece.key == keys_.first;
  if (!withheld_) {
    if (!is_first) return Pass(piece, out);
    out.detach = keys_.second.empty();
    withheld_ = piece.bytes;
    return;
  }
  const bool still_first = is_first && piece.kind == InputPiece::kRepeat;
  if (piece.kind == InputPiece::kReport) return Pass(piece, out);
  if (piece.kind == InputPiece::kSilentKey || still_first) {
    if (withheld_->size() < kMaxWithheldBytes) *withheld_ += piece.bytes;
    return;
  }
  out.detach = piece.key == keys_.second;
  if (out.detach) return;
  if (!is_first) Pass({InputPiece::kPress, *withheld_, keys_.first}, out);
  withheld_.reset();
  Pass(piece, out);
}

}  // namespace ptyd::cli
