#pragma once

#include <cstddef>
#include <string>
#include <string_view>

// What clean text can tell about output without the emulator.
namespace ptyd::terminal {

// The length of the whole lines at the start of `bytes` that only print text and tabs in colour.
size_t PlainLines(std::string_view bytes);

// The text of one such line, which is given with its end. It is valid until `buffer` changes.
std::string_view TextOfPlainLine(std::string_view line, std::string& buffer);

// For output whose start is missing: how many of its first bytes may be the rest of a character or
// an escape sequence. Nothing tells the end of a sequence from a letter, so it can be a few too
// many.
size_t CutSequenceLength(std::string_view bytes);

}  // namespace ptyd::terminal
