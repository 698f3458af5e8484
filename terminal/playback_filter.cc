#include "terminal/playback_filter.h"

#include <utility>

namespace ptyd::terminal {
namespace {

constexpr int kInsertionMode = 4;

bool IsOneOf(char code, std::string_view codes) { return codes.find(code) != codes.npos; }

// Some terminals take these for ESC [, ESC ] and so on.
bool IsC1(char32_t code_point) { return code_point >= 0x80 && code_point <= 0x9f; }

bool OnlyDraws(const Token& csi) {
  if (csi.leader != 0 || csi.intermediate != 0) return false;
  // 3 erases the scrollback.
  if (csi.code == 'J') return csi.parameter_count <= 1 && csi.Parameter(0) <= 2;
  // With more parameters it is xterm's mouse tracking.
  if (csi.code == 'T') return csi.parameter_count <= 1;
  return IsOneOf(csi.code, "@ABCDEFGHIKLMPSXZ`abdefmrsu");
}

bool IsDrawingMode(int mode) {
  return IsAlternateScreenMode(mode) || mode == kOriginMode || mode == kAutoWrap ||
         mode == kCursorVisible || mode == kReverseWrap || mode == kSideMargins;
}

void AppendCsi(const Token& csi, std::string& out) {
  out += "\x1b[";
  for (size_t i = 0; i < csi.parameter_count; ++i) {
    if (i > 0) out += csi.FollowsColon(i) ? ':' : ';';
    out += std::to_string(csi.Parameter(i));
  }
  out += csi.code;
}

}  // namespace

void PlaybackFilter::Feed(std::string_view bytes, std::string& out) {
  while (const Token* token = scanner_.Next(bytes)) {
    if (token->kind == Token::kText) out += token->text;
    if (token->kind == Token::kCharacter && !IsC1(token->code_point)) out += token->text;
    if (token->kind == Token::kControl) PassControl(*token, out);
    if (token->kind == Token::kEscape) PassEscape(*token, out);
    if (token->kind == Token::kCsi) PassCsi(*token, out);
    after_return_ = token->IsControl('\r');
  }
}

void PlaybackFilter::Restore(std::string& out) {
  Interrupt();
  out += std::exchange(modes_, {}).Undo();
  out += "\x1b[0m";
}

void PlaybackFilter::PassControl(const Token& token, std::string& out) {
  if (!IsOneOf(token.code, "\b\t\n\v\f\r\x0e\x0f")) return;
  // Output that was meant for a pipe has no CR. A full-screen program means a bare LF.
  if (token.code == '\n' && !after_return_ && !modes_.Has(kAlternateScreen)) out += '\r';
  modes_.Apply(token);
  out += token.code;
}

void PlaybackFilter::PassEscape(const Token& token, std::string& out) {
  // A real reset would also take the scrollback, and the viewer's own settings.
  if (token.IsEscape('c')) {
    out += std::exchange(modes_, {}).Undo() + "\x1b[0m\x1b[H\x1b[2J";
    return;
  }
  const bool moves = token.intermediate == 0 && IsOneOf(token.code, "78DEM");
  const bool picks_charset = IsOneOf(token.intermediate, "()") && IsOneOf(token.code, "0B");
  if (!moves && !picks_charset) return;
  modes_.Apply(token);
  out += kEsc;
  if (picks_charset) out += token.intermediate;
  out += token.code;
}

void PlaybackFilter::PassCsi(const Token& token, std::string& out) {
  if (OnlyDraws(token)) {
    modes_.Apply(token);
    return AppendCsi(token, out);
  }
  if (!IsOneOf(token.code, "hl") || token.intermediate != 0) return;
  for (size_t i = 0; i < token.parameter_count; ++i) {
    const int mode = token.Parameter(i);
    const bool is_private = token.leader == '?';
    if (is_private ? !IsDrawingMode(mode) : token.leader != 0 || mode != kInsertionMode) continue;
    Token one = token;
    one.parameter_count = 1;
    one.parameters[0] = token.parameters[i];
    modes_.Apply(one);
    out += Csi(is_private ? "?" : "", mode, {&token.code, 1});
  }
}

}  // namespace ptyd::terminal
