// `ptyctl complete -- WORD...` serves the shells' completions. The last word is the one being
// typed. It prints a candidate on each line, with a tab and a description, or else one of
// ":files", ":directories", ":hosts", and ":command N" if a command line starts at the Nth word.

#include <algorithm>
#include <csignal>
#include <cstring>
#include <utility>

#include "absl/strings/str_cat.h"
#include "client/cli/commands.h"
#include "client/command_line/print.h"

namespace ptyd::cli {
namespace {

// Follows a command line as far as it has been typed. Mistakes in it are passed over.
class PartialLine {
 public:
  PartialLine() { DeclareGlobals(options_, globals_); }
  PartialLine(const PartialLine&) = delete;
  PartialLine& operator=(const PartialLine&) = delete;

  void Take(const std::string& word) {
    if (foreign_start_ != 0) return;
    ++words_;
    if (awaiting_value_ != nullptr) {
      std::exchange(awaiting_value_, nullptr)->set(word).IgnoreError();
    } else if (IsOption(word)) {
      TakeOption(word);
    } else if (command_ == nullptr) {
      TakeCommandWord(word);
    } else if (options_.has_command_line()) {
      foreign_start_ = words_;
    } else {
      ++arguments_;
    }
  }

  std::string Complete(const std::string& word) {
    typed_ = word;
    if (foreign_start_ != 0) return absl::StrCat(":command ", foreign_start_, "\n");
    if (awaiting_value_ != nullptr && awaiting_value_->name == "profile") return OfferProfiles();
    if (awaiting_value_ != nullptr) return OfferValues(awaiting_value_->value);
    if (IsOption(word)) return OfferOptions();
    if (command_ == nullptr) return OfferCommands();
    if (options_.has_command_line()) return absl::StrCat(":command ", words_ + 1, "\n");
    return OfferValues(options_.ArgumentName(arguments_));
  }

 private:
  bool IsOption(const std::string& word) const { return !options_ended_ && word.starts_with('-'); }

  void TakeOption(const std::string& word) {
    options_ended_ = word == "--";
    const size_t equals = word.find('=');
    for (const Options::Option& option : options_.all()) {
      const std::string name = word.substr(0, equals);
      if (name != "--" + option.name && name != std::string{'-', option.letter}) continue;
      if (equals != std::string::npos) {
        option.set(word.substr(equals + 1)).IgnoreError();
      } else if (option.value.empty()) {
        option.set("").IgnoreError();
      } else {
        awaiting_value_ = &option;
      }
    }
  }

  void TakeCommandWord(const std::string& word) {
    if (word == "help" && first_word_.empty()) return;
    const auto entry = std::ranges::find_if(
        Commands(), [&](const CommandEntry& each) { return each.IsCalled(first_word_ + word); });
    if (entry == Commands().end()) {
      first_word_ += word + " ";
      return;
    }
    command_ = entry->make();
    command_->Declare(options_);
  }

  std::string Offer(std::string_view candidate, std::string_view description) const {
    if (!candidate.starts_with(typed_)) return "";
    return Printable(candidate) + "\t" + Printable(description) + "\n";
  }

  std::string OfferOptions() const {
    std::string lines = Offer("--help", "Describe the options");
    for (const Options::Option& option : options_.all()) {
      lines += Offer("--" + option.name, option.help);
    }
    return lines;
  }

  std::string OfferCommands() const {
    std::string lines;
    std::string_view last;
    for (const CommandEntry& entry : Commands()) {
      if (entry.summary.empty() || !entry.name.starts_with(first_word_)) continue;
      const std::string_view rest = entry.name.substr(first_word_.size());
      const std::string_view word = rest.substr(0, rest.find(' '));
      if (std::exchange(last, word) != word) lines += Offer(word, entry.summary);
    }
    return lines;
  }

  // `kind` is what --help calls the value.
  std::string OfferValues(std::string_view kind) const {
    if (kind == "ID") return OfferSessions();
    if (kind == "SANDBOX") return OfferSandboxes();
    if (kind == "SIGNAL") return OfferSignals();
    if (kind == "TIME") return Offer("today", "0:00") + Offer("yesterday", "0:00 the day before");
    if (kind == "DIR") return ":directories\n";
    if (kind == "PATH" || kind == "FILE") return ":files\n";
    if (kind.ends_with("HOST")) return ":hosts\n";
    return "";
  }

  std::string OfferSignals() const {
    std::string lines;
    for (int number = SIGHUP; number <= SIGSYS; ++number) {
      const std::string name = SignalName(number);
      lines += Offer(typed_.starts_with("SIG") ? name : name.substr(3), sigdescr_np(number));
    }
    return lines;
  }

  std::string OfferProfiles() const {
    const absl::StatusOr<Client> client = ConnectQuietly(globals_);
    if (!client.ok()) return "";

    std::string lines;
    for (const std::string& profile : client->server().profiles) lines += Offer(profile, "profile");
    return lines;
  }

  std::string OfferSandboxes() const {
    absl::StatusOr<Client> client = ConnectQuietly(globals_);
    if (!client.ok()) return "";

    std::string lines;
    for (const auto& sandbox : client->ListSandboxes().value_or(std::vector<SandboxInfo>{})) {
      lines += Offer(sandbox.name, sandbox.directory);
    }
    return lines;
  }

  std::string OfferSessions() const {
    absl::StatusOr<Client> client = ConnectQuietly(globals_);
    if (!client.ok()) return "";

    std::string lines;
    for (const SessionInfo& session :
         client->List({.brief_activity = true}).value_or(std::vector<SessionInfo>{})) {
      const std::string command = session.argv.empty() ? "" : session.argv.front();
      const std::string by_name = session.name.empty() ? "" : Offer(session.name, command);
      lines += by_name.empty() ? Offer(session.id, command) : by_name;
    }
    return lines;
  }

  Globals globals_;
  Options options_;
  std::unique_ptr<Command> command_;
  // With its space, while the second word of the command's name is still to come.
  std::string first_word_;
  const Options::Option* awaiting_value_ = nullptr;
  bool options_ended_ = false;
  size_t words_ = 0;
  size_t arguments_ = 0;
  // The number of the word at which a command to run starts, counted from 1.
  size_t foreign_start_ = 0;
  std::string typed_;
};

class CompleteCommand final : public Command {
 public:
  void Declare(Options& options) override { options.CommandLine(words_); }

  absl::StatusOr<int> Run(const Globals&) override {
    PartialLine line;
    for (size_t i = 0; i + 1 < words_.size(); ++i) line.Take(words_[i]);
    PTYD_RETURN_IF_ERROR(Print(line.Complete(words_.back())));
    return 0;
  }

 private:
  std::vector<std::string> words_;
};

}  // namespace

std::unique_ptr<Command> MakeCompleteCommand() { return std::make_unique<CompleteCommand>(); }

}  // namespace ptyd::cli
