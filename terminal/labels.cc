#include "terminal/labels.h"

#include <string_view>

#include "terminal/unicode.h"

namespace ptyd::terminal {
namespace {

constexpr size_t kMaxLabelBytes = 1024;
constexpr size_t kMaxSavedTitles = 10;
constexpr int kSaveTitle = 22;
constexpr int kRestoreTitle = 23;
constexpr int kIconNameOnly = 1;

std::string LabelOf(const Token& osc) {
  std::string label = PrintableText(osc.text.substr(2)).substr(0, kMaxLabelBytes);
  label.resize(label.size() - UnfinishedUtf8Bytes(label));
  return label;
}

std::string SetTitle(const std::string& title) { return "\x1b]2;" + title + '\a'; }

}  // namespace

void Labels::Apply(const Token& token) {
  if (token.IsOsc("0;") || token.IsOsc("2;")) title_ = LabelOf(token);
  if (token.IsOsc("7;")) directory_ = token.text.size() > kMaxLabelBytes ? "" : LabelOf(token);
  if (!token.IsCsi('t') || token.Parameter(1) == kIconNameOnly) return;
  if (token.Parameter(0) == kSaveTitle) {
    if (saved_titles_.size() == kMaxSavedTitles) saved_titles_.erase(saved_titles_.begin());
    saved_titles_.push_back(title_);
  }
  if (token.Parameter(0) == kRestoreTitle && !saved_titles_.empty()) {
    title_ = saved_titles_.back();
    saved_titles_.pop_back();
  }
}

std::string Labels::Establish() const {
  // A terminal keeps its own title if the program never set one.
  return (title_.empty() && saved_titles_.empty() ? "" : SetTitle(title_)) +
         (directory_.empty() ? "" : "\x1b]7;" + directory_ + '\a');
}

std::string Labels::EstablishSavedTitles() const {
  std::string output;
  for (const std::string& title : saved_titles_) {
    if (!title.empty() || !output.empty()) output += SetTitle(title);
    output += "\x1b[22;2t";
  }
  return output;
}

}  // namespace ptyd::terminal
