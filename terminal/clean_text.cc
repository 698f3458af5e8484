#include "terminal/clean_text.h"

#include "base/utf8.h"
#include "terminal/unicode.h"

namespace ptyd::terminal {

void CleanText::Feed(std::string_view bytes) {
  while (cut_bytes_ > 0 && !bytes.empty()) {
    const bool cut = IsContinuationByte(bytes.front());
    if (cut) bytes.remove_prefix(1);
    cut_bytes_ = cut ? cut_bytes_ - 1 : 0;
  }
  for (size_t end = 0; (end = bytes.find('\n')) != std::string_view::npos;) {
    if (RenderUnedited(bytes.substr(0, end))) {
      sink_(newlines_ + 1, rendered_);
    } else {
      FeedWithinLine(bytes.substr(0, end));
      ShowCutCharacter();
      EndLine(/*even_if_empty=*/true);
    }
    bytes.remove_prefix(end + 1);
    ++newlines_;
  }
  FeedWithinLine(bytes);
}

void CleanText::Finish() {
  ShowCutCharacter();
  EndLine(/*even_if_empty=*/false);
}

void CleanText::Jump(uint64_t newlines_before, bool from_start) {
  EndLine(/*even_if_empty=*/false);
  newlines_ = newlines_before;
  cut_bytes_ = from_start ? 0 : 3;
}

std::string CleanText::Unfinished() const {
  std::string text;
  line_.Render(text);
  return text;
}

// Most lines come whole and only add text, which needs no LineEditor. Returns false for the others.
bool CleanText::RenderUnedited(std::string_view line) {
  if (!line_.empty() || scanner_.pending() > 0 || line.size() > kMaxCleanLineBytes / 4)
    return false;
  // Readline wraps a line with a space and a return, which only LineEditor understands.
  if (line.ends_with('\r') && !line.ends_with(" \r")) line.remove_suffix(1);
  rendered_.clear();
  bool only_text = true;
  for (const Token* token = nullptr; only_text && (token = scanner_.Next(line)) != nullptr;) {
    if (IsVisible(*token)) rendered_ += token->text;
    only_text = IsVisible(*token) || token->IsCsi('m');
  }
  only_text = only_text && scanner_.pending() == 0;
  scanner_.Reset();
  if (only_text) line_.Clear();
  return only_text;
}

void CleanText::FeedWithinLine(std::string_view bytes) {
  while (const Token* token = scanner_.Next(bytes)) {
    line_.Apply(*token);
    if (line_.settled_bytes() >= kMaxCleanLineBytes) sink_(newlines_ + 1, line_.TakeSettled());
  }
}

void CleanText::EndLine(bool even_if_empty) {
  line_.Render(rendered_);
  line_.Clear();
  scanner_.Reset();
  if (even_if_empty || !rendered_.empty()) sink_(newlines_ + 1, rendered_);
}

void CleanText::ShowCutCharacter() {
  // NUL shows as nothing, but tells the scanner that the character will not be completed.
  if (scanner_.in_character()) FeedWithinLine(std::string_view("\0", 1));
}

}  // namespace ptyd::terminal
