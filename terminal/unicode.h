#pragma once

#include <string>
#include <string_view>

#include "terminal/scanner.h"

// How characters show on a terminal. base/utf8.h decodes them.
namespace ptyd::terminal {

// C1 controls have no picture, and some terminals act on them.
inline bool IsC1Control(char32_t code_point) { return code_point >= 0x80 && code_point < 0xa0; }

// The columns that a character takes: 0, 1 or 2, whatever the process's locale. The first call
// reads the C library's tables from disk.
int CharacterWidth(char32_t code_point);

// A grapheme cluster is several characters that show as one: a letter with its accents, a flag, or
// emoji that are joined. If `next` continues `cluster`, which takes `width` columns, this gives the
// columns that both take together. Otherwise it gives 0.
int JoinedWidth(std::string_view cluster, int width, char32_t next);

// False if JoinedWidth is 0 for `next`, whatever the cluster.
bool MayJoin(char32_t next);

void AppendUtf8(char32_t code_point, std::string& text);

// Whether the token is text that a terminal would draw.
inline bool IsVisible(const Token& token) {
  return token.kind == Token::kText ||
         (token.kind == Token::kCharacter && !IsC1Control(token.code_point));
}

// `bytes` as valid UTF-8 with no escape sequence or control character in it.
std::string PrintableText(std::string_view bytes);

}  // namespace ptyd::terminal
