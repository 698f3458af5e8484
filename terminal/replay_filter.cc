#include "terminal/replay_filter.h"

#include <utility>

#include "terminal/queries.h"

namespace ptyd::terminal {
namespace {

std::string_view CloserOf(const Token& token) {
  if (token.kind == Token::kBroken) return {&kCancel, 1};
  return token.kind == Token::kString && !token.ended_by_bell ? "\x1b\\" : "";
}

}  // namespace

void ReplayFilter::Feed(std::string_view bytes, std::string& out) {
  while (!bytes.empty()) {
    if (const size_t plain = scanner_.pending() == 0 ? TextAndColors(bytes) : 0) {
      out += bytes.substr(0, plain);
      closer_ = {};
      drop_terminator_ = false;
      bytes.remove_prefix(plain);
      continue;
    }
    const std::string_view before = bytes;
    const Token* token = scanner_.Next(bytes);
    const std::string_view taken = before.substr(0, before.size() - bytes.size());
    if (scanner_.pending() > 0) {
      Hold(taken, out);
    } else {
      EndSequence(*token, taken, out);
    }
  }
}

void ReplayFilter::Interrupt(std::string& out) {
  if (released_ || !closer_.empty()) out += kCancel;
  closer_ = {};
  scanner_.Reset();
  held_.clear();
  released_ = drop_terminator_ = false;
}

void ReplayFilter::Restore(std::string& out) {
  Interrupt(out);
  out += std::exchange(modes_, {}).Undo();
  if (std::exchange(in_link_, false)) out += "\x1b]8;;\x1b\\";
  out += "\x1b[0m";
}

void ReplayFilter::Hold(std::string_view bytes, std::string& out) {
  released_ = released_ || answering_ || held_.size() + bytes.size() > kMaxHeldBytes;
  if (!released_) {
    held_ += bytes;
    return;
  }
  out.append(held_).append(bytes);
  held_.clear();
}

void ReplayFilter::EndSequence(const Token& token, std::string_view last_bytes, std::string& out) {
  modes_.Apply(token);
  if (token.IsOsc("8;")) in_link_ = token.text != "8;;";
  const bool ends_query = std::exchange(drop_terminator_, false) && token.IsEscape('\\');
  if (!answering_ && IsQuery(token)) {
    DropQuery(token, last_bytes, out);
  } else if (!ends_query || released_) {
    out.append(held_).append(last_bytes);
    closer_ = CloserOf(token);
  }
  held_.clear();
  released_ = false;
}

void ReplayFilter::DropQuery(const Token& token, std::string_view last_bytes, std::string& out) {
  drop_terminator_ = token.kind == Token::kString && !token.ended_by_bell;
  if (!drop_terminator_) last_bytes.remove_suffix(1);
  Hold(last_bytes, out);
  out += released_ ? std::string_view(&kCancel, 1) : closer_;
  closer_ = {};
  if (token.kind == Token::kString) return;
  // A terminal acts on controls even in the middle of a sequence.
  for (const char byte : held_) {
    if (byte != kEsc && byte < ' ') out += byte;
  }
}

}  // namespace ptyd::terminal
