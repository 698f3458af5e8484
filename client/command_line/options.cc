#include "client/command_line/options.h"

#include <getopt.h>

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/command_line/suggest.h"
#include "client/command_line/values.h"

namespace ptyd::cli {

// getopt_long's tables for a list of options, and one pass over a command line.
class Options::Scanner {
 public:
  Scanner(const std::vector<Option>& options, bool stop_at_argument)
      : options_(options), letters_(stop_at_argument ? "+:h" : "-:h") {
    for (const Option& option : options) {
      const bool has_value = !option.value.empty();
      if (option.letter != 0) letters_ += std::string{option.letter} + (has_value ? ":" : "");
      table_.push_back({option.name.c_str(), has_value ? required_argument : no_argument, nullptr,
                        CodeOf(option)});
    }
    table_.insert(table_.end(), {{"help", no_argument, nullptr, 'h'}, {}});
  }

  // Applies the options, and returns the other arguments.
  absl::StatusOr<std::vector<char*>> Scan(std::span<char*> arguments, bool& help_wanted) const {
    std::vector<char*> rest;
    optind = 0;
    for (int code = Next(arguments); code != -1; code = Next(arguments)) {
      if (code == kArgument) {
        rest.push_back(optarg);
      } else if (code == 'h') {
        help_wanted = true;
      } else {
        PTYD_RETURN_IF_ERROR(Apply(code, arguments[static_cast<size_t>(optind) - 1]));
      }
    }
    rest.insert(rest.end(), arguments.begin() + optind, arguments.end());
    return rest;
  }

 private:
  static constexpr int kArgument = 1;
  static constexpr int kFirstLongCode = 256;

  int CodeOf(const Option& option) const {
    return kFirstLongCode + static_cast<int>(&option - options_.data());
  }

  int Next(std::span<char*> arguments) const {
    return getopt_long(static_cast<int>(arguments.size()), arguments.data(), letters_.c_str(),
                       table_.data(), nullptr);
  }

  absl::Status Apply(int code, const char* word) const {
    for (const Option& option : options_) {
      if (code != option.letter && code != CodeOf(option)) continue;
      return Annotate(option.set(optarg != nullptr ? optarg : ""), "--" + option.name);
    }
    if (code == ':') return absl::InvalidArgumentError(absl::StrCat(word, " needs a value"));
    if (optopt >= kFirstLongCode) {
      return absl::InvalidArgumentError(absl::StrCat(word, ": this option takes no value"));
    }
    const std::string name = optopt == 0 ? word : std::string{'-', static_cast<char>(optopt)};
    return absl::InvalidArgumentError("unknown option " + name + SuggestOption(name));
  }

  std::string SuggestOption(std::string_view word) const {
    if (!word.starts_with("--")) return "";
    std::vector<std::string> names = {"--help"};
    for (const Option& option : options_) names.push_back("--" + option.name);
    return DidYouMean(word.substr(0, word.find('=')), names);
  }

  const std::vector<Option>& options_;
  std::string letters_;
  std::vector<::option> table_;
};

namespace {

template <typename Target>
Options::Setter Assigning(Target& target) {
  return [&target](const std::string& value) {
    target = value;
    return absl::OkStatus();
  };
}

Options::Setter Appending(std::vector<std::string>& target) {
  return [&target](const std::string& value) {
    target.push_back(value);
    return absl::OkStatus();
  };
}

}  // namespace

void Options::Flag(std::string_view names, bool& target, std::string_view help) {
  const auto set = [&target](const std::string&) {
    target = true;
    return absl::OkStatus();
  };
  Value(names, "", set, help);
}

void Options::Value(std::string_view names, std::string_view value, Setter set,
                    std::string_view help) {
  const char letter = names.starts_with("--") ? '\0' : names[1];
  const std::string name(names.substr(names.find("--") + 2));
  options_.push_back({letter, name, value, help, std::move(set)});
}

void Options::Value(std::string_view names, std::string_view value, std::string& target,
                    std::string_view help) {
  Value(names, value, Assigning(target), help);
}

void Options::Value(std::string_view names, std::string_view value,
                    std::optional<std::string>& target, std::string_view help) {
  Value(names, value, Assigning(target), help);
}

void Options::Value(std::string_view names, std::string_view value,
                    std::vector<std::string>& target, std::string_view help) {
  Value(names, value, Appending(target), help);
}

void Options::Value(std::string_view names, std::string_view value, std::optional<uint64_t>& target,
                    std::string_view help) {
  Value(names, value, Parsing(ParseCount, target), help);
}

void Options::Value(std::string_view names, std::string_view value,
                    std::optional<std::chrono::milliseconds>& target, std::string_view help) {
  Value(names, value, Parsing(ParseDuration, target), help);
}

void Options::Argument(std::string_view name, std::string& target) {
  positionals_.push_back({.name = name, .required = true, .set = Assigning(target)});
}

void Options::Argument(std::string_view name, std::optional<std::string>& target) {
  positionals_.push_back({.name = name, .set = Assigning(target)});
}

void Options::Argument(std::string_view name, std::vector<std::string>& target) {
  positionals_.push_back(
      {.name = name, .required = true, .repeats = true, .set = Appending(target)});
}

void Options::CommandLine(std::vector<std::string>& target) {
  has_command_line_ = true;
  Argument("COMMAND", target);
}

void Options::Example(std::string_view command, std::string_view effect) {
  examples_.emplace_back(command, effect);
}

void Options::Inherit(const Options& other) {
  for (const Option& option : other.options_) options_.emplace_back(option).inherited = true;
}

absl::Status Options::Parse(std::span<char*> arguments) {
  PTYD_ASSIGN_OR_RETURN(std::vector<char*> rest,
                        Scanner(options_, has_command_line_).Scan(arguments, help_wanted_));
  return help_wanted_ ? absl::OkStatus() : TakeArguments(rest);
}

absl::Status Options::TakeArguments(std::span<char*> arguments) {
  for (const Positional& positional : positionals_) {
    if (arguments.empty() && positional.required) {
      return absl::InvalidArgumentError(absl::StrCat(ToAbsl(positional.name), " is missing"));
    }
    const size_t count = positional.repeats || arguments.empty() ? arguments.size() : 1;
    for (const char* value : arguments.first(count)) {
      PTYD_RETURN_IF_ERROR(positional.set(value));
      given_arguments_.emplace_back(positional.name, value);
    }
    arguments = arguments.subspan(count);
  }
  if (arguments.empty()) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat("unexpected argument \"", arguments[0], "\""));
}

bool Options::Takes(std::string_view name) const {
  return std::ranges::count(positionals_, name, &Positional::name) > 0 ||
         std::ranges::count(options_, name, &Option::value) > 0;
}

std::string_view Options::ArgumentName(size_t index) const {
  if (index < positionals_.size()) return positionals_[index].name;
  return !positionals_.empty() && positionals_.back().repeats ? positionals_.back().name : "";
}

std::string Options::Synopsis() const {
  std::string text = has_command_line_ ? " --" : "";
  for (const Positional& positional : positionals_) {
    const std::string name = absl::StrCat(ToAbsl(positional.name), positional.repeats ? "..." : "");
    text += positional.required ? " " + name : " [" + name + "]";
  }
  return text;
}

std::string Options::DescribeOptions() const {
  std::string text;
  for (const Option& option : options_) {
    if (option.inherited) continue;
    const std::string letter = option.letter != 0 ? std::string{'-', option.letter, ','} : "";
    const std::string name = absl::StrCat(option.name, " ", ToAbsl(option.value));
    absl::StrAppendFormat(&text, "  %3s --%-19s %s\n", letter, name, option.help);
  }
  return text;
}

std::string Options::DescribeExamples() const {
  std::string text;
  for (const auto& [command, effect] : examples_) {
    absl::StrAppendFormat(&text, "  %s\n      %s\n", command, effect);
  }
  return text;
}

}  // namespace ptyd::cli
