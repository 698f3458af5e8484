#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/status.h"

namespace ptyd::cli {

// The options and arguments of one command. They are declared once, and that gives the parser, the
// help and the shells' completions:
//
//   options.Argument("ID", session_);
//   options.Flag("-f,--follow", follow_, "Keep printing");
//
// Parse() then fills the variables. The texts are not copied, so they must be literals.
class Options {
 public:
  using Setter = std::function<absl::Status(const std::string& value)>;

  struct Option {
    char letter = 0;
    std::string name;
    // Empty for a flag.
    std::string_view value;
    std::string_view help;
    Setter set;
    bool inherited = false;
  };

  void Flag(std::string_view names, bool& target, std::string_view help);

  // An option with a value, such as Value("--tail", "N", tail_, "Only the last N lines").
  void Value(std::string_view names, std::string_view value, Setter set, std::string_view help);
  void Value(std::string_view names, std::string_view value, std::string& target,
             std::string_view help);
  void Value(std::string_view names, std::string_view value, std::optional<std::string>& target,
             std::string_view help);
  // Can be given many times.
  void Value(std::string_view names, std::string_view value, std::vector<std::string>& target,
             std::string_view help);
  void Value(std::string_view names, std::string_view value, std::optional<uint64_t>& target,
             std::string_view help);
  void Value(std::string_view names, std::string_view value,
             std::optional<std::chrono::milliseconds>& target, std::string_view help);

  // Arguments, in order: a required one, an optional one, or all the rest (at least one).
  void Argument(std::string_view name, std::string& target);
  void Argument(std::string_view name, std::optional<std::string>& target);
  void Argument(std::string_view name, std::vector<std::string>& target);
  // The same, but options end where it starts: they belong to the command that it names.
  void CommandLine(std::vector<std::string>& target);
  // Lets the argument that was declared last be left out.
  void MakeLastOptional() { positionals_.back().required = false; }

  // Text for --help, below the usage line; and a command line with what it does.
  void Details(std::string_view text) { details_ = text; }
  void Example(std::string_view command, std::string_view effect);

  // `arguments` starts with the command's own name. With --help among them, nothing is required.
  absl::Status Parse(std::span<char*> arguments);
  bool help_wanted() const { return help_wanted_; }
  // After Parse: each argument's name, such as "ID", with what was given for it.
  const std::vector<std::pair<std::string_view, std::string>>& given_arguments() const {
    return given_arguments_;
  }
  // Whether an argument or an option's value has this name.
  bool Takes(std::string_view name) const;

  // " ID [TEXT]", the table of options, and the examples.
  std::string Synopsis() const;
  std::string_view details() const { return details_; }
  std::string DescribeOptions() const;
  std::string DescribeExamples() const;

  // For completion. The name is empty if there is no argument at `index`.
  const std::vector<Option>& all() const { return options_; }
  bool has_command_line() const { return has_command_line_; }
  std::string_view ArgumentName(size_t index) const;

  // Also accepts `other`'s options, without describing them.
  void Inherit(const Options& other);

 private:
  struct Positional {
    std::string_view name;
    bool required = false;
    bool repeats = false;
    Setter set;
  };
  class Scanner;

  absl::Status TakeArguments(std::span<char*> arguments);

  std::vector<Option> options_;
  std::vector<Positional> positionals_;
  std::vector<std::pair<std::string_view, std::string>> given_arguments_;
  std::string_view details_;
  std::vector<std::pair<std::string_view, std::string_view>> examples_;
  bool has_command_line_ = false;
  bool help_wanted_ = false;
};

// A Setter that stores what `parse`, such as ParseBytes, makes of the value.
template <typename Parse, typename Target>
Options::Setter Parsing(Parse parse, Target& target) {
  return [parse, &target](const std::string& value) {
    auto parsed = parse(value);
    if (parsed.ok()) target = *parsed;
    return parsed.status();
  };
}

}  // namespace ptyd::cli
