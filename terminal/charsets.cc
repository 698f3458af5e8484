#include "terminal/charsets.h"

#include <string_view>
#include <utility>

namespace ptyd::terminal {
namespace {

// What the line-drawing set has in place of '_' to '~'.
constexpr std::u32string_view kLineDrawing = U" ◆▒␉␌␍␊°±␤␋┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·";
constexpr std::array<std::string_view, 4> kShiftTo = {"\x0f", "\x0e", "\x1bn", "\x1bo"};

}  // namespace

void Charsets::Apply(const Token& token) {
  if (token.IsControl('\x0f')) in_use_ = 0;
  if (token.IsControl('\x0e')) in_use_ = 1;
  if (token.kind != Token::kEscape) return;
  if (token.IsEscape('n')) in_use_ = 2;
  if (token.IsEscape('o')) in_use_ = 3;
  if (token.IsEscape('N')) for_next_ = 2;
  if (token.IsEscape('O')) for_next_ = 3;
  if (token.intermediate >= '(' && token.intermediate <= '+') {
    sets_[token.intermediate - '('] = token.code == '0' || token.code == 'A' ? token.code : kAscii;
  }
}

char32_t Charsets::Translate(char32_t code_point) {
  const char set = sets_[for_next_ != 0 ? std::exchange(for_next_, 0) : in_use_];
  if (set == '0' && code_point >= '_' && code_point <= '~') return kLineDrawing[code_point - '_'];
  return set == 'A' && code_point == '#' ? U'£' : code_point;
}

std::string Charsets::ChangeFrom(const Charsets& before) const {
  std::string output;
  for (size_t i = 0; i < sets_.size(); ++i) {
    if (sets_[i] != before.sets_[i]) output += {kEsc, static_cast<char>('(' + i), sets_[i]};
  }
  if (in_use_ != before.in_use_) output += kShiftTo[in_use_];
  if (for_next_ != 0) output += for_next_ == 2 ? "\x1bN" : "\x1bO";
  return output;
}

Charsets Charsets::Lasting() const {
  Charsets lasting = *this;
  lasting.for_next_ = 0;
  return lasting;
}

}  // namespace ptyd::terminal
