#include "terminal/scanner.h"

#include <algorithm>
#include <cstring>

namespace ptyd::terminal {
namespace {

constexpr char kSubstitute = '\x1a';

bool IsAscii(char byte) { return static_cast<unsigned char>(byte) < 0x80; }
bool IsPrintable(char byte) { return byte >= ' ' && byte <= '~'; }
bool IsIntermediate(char byte) { return byte >= ' ' && byte <= '/'; }
bool IsCancel(char byte) { return byte == kCancel || byte == kSubstitute; }

}  // namespace

// Most output is runs of text, so this looks at eight bytes at a time.
size_t PrintablePrefix(std::string_view bytes) {
  constexpr uint64_t kEach = 0x0101010101010101;
  size_t length = 0;
  for (uint64_t word = 0; length + sizeof word <= bytes.size(); length += sizeof word) {
    std::memcpy(&word, bytes.data() + length, sizeof word);
    // A top bit comes out set if, and only if, some byte is below ' ' or above '~'.
    if (((word - kEach * ' ') | (word + kEach) | word) & kEach * 0x80) break;
  }
  while (length < bytes.size() && IsPrintable(bytes[length])) ++length;
  return length;
}

size_t TextAndColors(std::string_view bytes) {
  size_t escape = bytes.find(kEsc);
  while (escape != std::string_view::npos && bytes.substr(escape).starts_with("\x1b[")) {
    size_t end = escape + 2;
    while (end < bytes.size() && bytes[end] >= '0' && bytes[end] <= ';') ++end;
    if (end == bytes.size() || (bytes[end] != 'm' && bytes[end] != 'K')) break;
    escape = bytes.find(kEsc, end);
  }
  return std::min(escape, bytes.size());
}

const Token* Scanner::Next(std::string_view& input) {
  while (!input.empty()) {
    const size_t before = input.size();
    const bool ready = state_ == State::kGround      ? ScanGround(input)
                       : state_ == State::kCharacter ? ScanCharacter(input)
                       : state_ == State::kString    ? ScanString(input)
                                                     : ScanSequence(input);
    pending_ = state_ == State::kGround ? 0 : pending_ + before - input.size();
    if (ready) return &token_;
  }
  return nullptr;
}

bool Scanner::ScanGround(std::string_view& input) {
  const char byte = input.front();
  if (IsPrintable(byte)) {
    token_.text = input.substr(0, PrintablePrefix(input));
    input.remove_prefix(token_.text.size());
    return Finish(Token::kText);
  }
  if (!IsAscii(byte)) return StartCharacter(input);
  input.remove_prefix(1);
  if (byte == kEsc) {
    StartSequence();
    return false;
  }
  token_.code = byte;
  return Finish(Token::kControl);
}

bool Scanner::StartCharacter(std::string_view& input) {
  const Utf8Character character = DecodeUtf8(input);
  const std::string_view bytes = input.substr(0, character.size);
  input.remove_prefix(character.size);
  if (character.kind != Utf8Character::kUnfinished) return FinishCharacter(character, bytes);
  collected_ = bytes;
  state_ = State::kCharacter;
  return false;
}

bool Scanner::ScanCharacter(std::string_view& input) {
  collected_ += input.front();
  const Utf8Character character = DecodeUtf8(collected_);
  // The byte that breaks a character off starts the next token.
  if (character.kind != Utf8Character::kInvalid) input.remove_prefix(1);
  return character.kind != Utf8Character::kUnfinished && FinishCharacter(character, collected_);
}

bool Scanner::FinishCharacter(const Utf8Character& character, std::string_view bytes) {
  token_.code_point = character.code_point;
  token_.text = character.valid() ? bytes : kReplacementCharacter;
  return Finish(Token::kCharacter);
}

void Scanner::StartSequence() {
  state_ = State::kEscape;
  malformed_ = parameters_full_ = token_.ended_by_bell = false;
  token_.leader = token_.intermediate = 0;
  token_.parameter_count = token_.colons = 0;
}

bool Scanner::ScanSequence(std::string_view& input) {
  while (!input.empty() && state_ != State::kString) {
    const char byte = input.front();
    if (byte == kEsc || !IsAscii(byte)) return Finish(Token::kBroken);
    input.remove_prefix(1);
    if (IsCancel(byte)) return Finish(Token::kBroken);
    if (!IsPrintable(byte)) {
      token_.kind = Token::kControl;
      token_.code = byte;
      return true;
    }
    if (state_ == State::kEscape ? AddToEscape(byte) : AddToCsi(byte)) return true;
  }
  return false;
}

bool Scanner::AddToEscape(char byte) {
  if (IsIntermediate(byte)) {
    AddIntermediate(byte);
    return false;
  }
  token_.code = byte;
  if (token_.intermediate != 0) return Finish(malformed_ ? Token::kBroken : Token::kEscape);
  if (byte == '[') {
    state_ = State::kCsi;
    return false;
  }
  if (std::string_view("]P_^X").find(byte) == std::string_view::npos) return Finish(Token::kEscape);
  state_ = State::kString;
  collected_.clear();
  return false;
}

bool Scanner::AddToCsi(char byte) {
  if (byte >= '@') {
    token_.code = byte;
    return Finish(malformed_ ? Token::kBroken : Token::kCsi);
  }
  if (IsIntermediate(byte)) {
    AddIntermediate(byte);
  } else if (token_.intermediate == 0 && byte <= ';') {
    AddToParameters(byte);
  } else if (token_.intermediate == 0 && token_.leader == 0 && token_.parameter_count == 0) {
    token_.leader = byte;
  } else {
    malformed_ = true;
  }
  return false;
}

void Scanner::AddToParameters(char byte) {
  size_t& count = token_.parameter_count;
  if (count == 0) token_.parameters[count++] = 0;
  if (byte > '9' && count == kMaxParameters) parameters_full_ = true;
  if (parameters_full_) return;
  if (byte > '9') {
    if (byte == ':') token_.colons |= 1U << count;
    token_.parameters[count++] = 0;
    return;
  }
  uint16_t& value = token_.parameters[count - 1];
  value = static_cast<uint16_t>(std::min(value * 10 + (byte - '0'), kMaxParameterValue));
}

void Scanner::AddIntermediate(char byte) {
  // No sequence that matters to a terminal has two.
  if (token_.intermediate != 0) malformed_ = true;
  token_.intermediate = byte;
}

bool Scanner::ScanString(std::string_view& input) {
  const bool bell_ends = token_.code == ']';
  const auto end = std::ranges::find_if(input, [bell_ends](char byte) {
    return byte == kEsc || IsCancel(byte) || (bell_ends && byte == '\a');
  });
  const auto length = static_cast<size_t>(end - input.begin());
  collected_ += input.substr(0, std::min(length, kMaxStringBytes - collected_.size()));
  input.remove_prefix(length);
  if (input.empty()) return false;
  const char terminator = input.front();
  if (terminator != kEsc) input.remove_prefix(1);
  token_.text = collected_;
  token_.ended_by_bell = terminator == '\a';
  return Finish(IsCancel(terminator) ? Token::kBroken : Token::kString);
}

bool Scanner::Finish(Token::Kind kind) {
  token_.kind = kind;
  state_ = State::kGround;
  return true;
}

}  // namespace ptyd::terminal
