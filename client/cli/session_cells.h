#pragma once

#include <string>

#include "client/command_line/print.h"
#include "ptyd/session.h"

// The cells that the tables of `list` and `top` share.
namespace ptyd::cli {

std::string OrDash(const std::string& text);
// "running, busy", "exit-code 3".
Table::Cell StateCell(const SessionInfo& session);
// Its title and the start of its command line.
Table::Cell CommandCell(const SessionInfo& session);

}  // namespace ptyd::cli
