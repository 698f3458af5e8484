#pragma once

#include <string>

#include "terminal/modes.h"
#include "terminal/scanner.h"

// A query is a sequence that asks the terminal something, such as where its cursor is. The terminal
// types the answer, and the program waits for it. So each query needs exactly one answer: from one
// viewer's terminal, or from ptyd-screen if no viewer answers.
namespace ptyd::terminal {

// Whether some terminal would answer `token` by typing at the program.
bool IsQuery(const Token& token);

// What answers are made from. The cursor's place counts from 1, and in origin mode from the
// margins.
struct TerminalFacts {
  const Modes& modes;
  int cols = 0;
  int rows = 0;
  int cursor_row = 0;
  int cursor_col = 0;
};

// Our own answer to a query; empty where many terminals give none. It never holds text that the
// program chose, so printing a hostile file cannot type a command.
std::string Answer(const Token& query, const TerminalFacts& facts);

}  // namespace ptyd::terminal
