#include "client/tools/shell_line.h"

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"

namespace ptyd::tools {
namespace {

constexpr int kMaxShellNesting = 32;
constexpr char kEndOfLine = '\0';

// A command can follow each of these.
constexpr std::string_view kReservedWords[] = {"!",    "{",    "}",     "do",   "done",
                                               "elif", "else", "esac",  "fi",   "if",
                                               "then", "time", "until", "while"};

bool IsReservedWord(const std::string& word) {
  return std::ranges::count(kReservedWords, word) > 0;
}

bool IsAssignment(const std::string& word) {
  const auto in_name = [](unsigned char c) { return absl::ascii_isalnum(c) || c == '_'; };
  const auto after_name = std::ranges::find_if_not(word, in_name);
  const std::string_view rest(after_name, word.end());
  return after_name != word.begin() && (rest.starts_with('=') || rest.starts_with("+="));
}

// NOLINTBEGIN(misc-no-recursion): no deeper than kMaxShellNesting
class LineSplitter {
 public:
  LineSplitter(std::string_view text, ShellLine& found) : rest_(text), found_(found) {}

  // Up to and with `closer`.
  void SkipCommands(char closer) {
    if (++depth_ > kMaxShellNesting) GiveUp();
    std::vector<std::string> words;
    while (!rest_.empty() && rest_[0] != closer) {
      if (Skip({" ", "\t", "\\\n"})) continue;
      if (rest_[0] == '#') {
        rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size()));
      } else if (!AtEndOfWord(closer)) {
        words.push_back(TakeWord(closer));
        // The ) after one of its patterns would pass for the closer.
        if (words.back() == "case" && closer != kEndOfLine) GiveUp();
      } else {
        AddCommand(std::exchange(words, {}));
        SkipOperator();
      }
    }
    AddCommand(words);
    if (closer != kEndOfLine && !Skip({{&closer, 1}})) GiveUp();
    --depth_;
  }

 private:
  struct HereDocument {
    std::string delimiter;
    bool expands = false;
    bool drops_tabs = false;
  };

  bool Skip(std::initializer_list<std::string_view> choices) {
    for (const std::string_view choice : choices) {
      if (!rest_.starts_with(choice)) continue;
      rest_.remove_prefix(choice.size());
      return true;
    }
    return false;
  }

  void GiveUp() {
    found_.understood = false;
    rest_.remove_prefix(rest_.size());
  }

  void SkipOperator() {
    const char symbol = rest_[0];
    rest_.remove_prefix(1);
    if (symbol == '(') SkipCommands(')');
    if (symbol != '\n') return;
    for (const HereDocument& document : std::exchange(documents_, {})) SkipBody(document);
  }

  bool AtEndOfWord(char closer) const {
    if (rest_.empty() || rest_[0] == closer) return true;
    return std::string_view(" \t\n;&|()").find(rest_[0]) != std::string_view::npos &&
           !rest_.starts_with("&>");
  }

  // A redirection counts as part of a word.
  std::string TakeWord(char closer) {
    const char* start = rest_.data();
    while (!AtEndOfWord(closer)) {
      if (Skip({"<<<", ">&", "<&", "&>", ">|"})) continue;
      if (Skip({"<(", ">("})) {
        SkipCommands(')');
      } else if (Skip({"<<"})) {
        TakeDelimiter(closer);
      } else {
        SkipQuoteOrCharacter();
      }
    }
    return {start, rest_.data()};
  }

  void SkipQuoteOrCharacter() {
    if (Skip({"'"})) {
      const size_t end = rest_.find('\'');
      if (end == std::string_view::npos) return GiveUp();
      rest_.remove_prefix(end + 1);
    } else if (Skip({"$'"})) {
      while (!rest_.empty() && rest_[0] != '\'') SkipCharacter();
      if (!Skip({"'"})) GiveUp();
    } else if (Skip({"\""})) {
      while (!rest_.empty() && rest_[0] != '"') SkipSubstitutionOrCharacter();
      if (!Skip({"\""})) GiveUp();
    } else {
      SkipSubstitutionOrCharacter();
    }
  }

  void SkipSubstitutionOrCharacter() {
    if (Skip({"$("})) return SkipCommands(')');
    if (!Skip({"`"})) return SkipCharacter();
    // Backslashes nest these, by rules of their own.
    const size_t end = rest_.find('`');
    if (rest_.substr(0, end).find('\\') != std::string_view::npos) return GiveUp();
    SkipCommands('`');
  }

  void SkipCharacter() { rest_.remove_prefix(rest_[0] == '\\' && rest_.size() > 1 ? 2 : 1); }

  void TakeDelimiter(char closer) {
    HereDocument document = {.drops_tabs = Skip({"-"})};
    while (Skip({" ", "\t"})) continue;
    const char* start = rest_.data();
    while (!AtEndOfWord(closer) && rest_[0] != '>' && rest_[0] != '<') SkipQuoteOrCharacter();
    document.delimiter.assign(start, rest_.data());
    const auto quotes = [](char c) { return c == '\'' || c == '"' || c == '\\'; };
    document.expands = std::erase_if(document.delimiter, quotes) == 0;
    documents_.push_back(std::move(document));
  }

  void SkipBody(const HereDocument& document) {
    while (!rest_.empty()) {
      std::string_view line = rest_.substr(0, rest_.find('\n'));
      const size_t size = std::min(line.size() + 1, rest_.size());
      while (document.drops_tabs && line.starts_with('\t')) line.remove_prefix(1);
      const bool last = line == document.delimiter;
      if (last || !document.expands) {
        rest_.remove_prefix(size);
        if (last) return;
        continue;
      }
      while (!rest_.empty() && !Skip({"\n"})) SkipSubstitutionOrCharacter();
    }
    GiveUp();
  }

  void AddCommand(const std::vector<std::string>& words) {
    const auto first = std::ranges::find_if_not(words, IsReservedWord);
    const auto program = std::find_if_not(first, words.end(), IsAssignment);
    if (first != program) found_.commands.push_back(absl::StrJoin(first, words.end(), " "));
    if (program != words.end()) found_.commands.push_back(absl::StrJoin(program, words.end(), " "));
  }

  std::string_view rest_;
  ShellLine& found_;
  // Their bodies start on the next line.
  std::vector<HereDocument> documents_;
  int depth_ = 0;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

ShellLine SplitShellLine(std::string_view line) {
  ShellLine found;
  LineSplitter(line, found).SkipCommands(kEndOfLine);
  return found;
}

}  // namespace ptyd::tools
