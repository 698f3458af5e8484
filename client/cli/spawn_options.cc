#include "client/cli/spawn_options.h"

#include "client/command_line/tty.h"
#include "client/command_line/values.h"

namespace ptyd::cli {
namespace {

absl::StatusOr<uint32_t> ParsePercent(std::string_view text) {
  if (text.ends_with('%')) text.remove_suffix(1);
  return ParseCount32(text);
}

// To the daemon zero means "no limit", which is not what someone who types it is asking for.
template <typename Parse>
auto AboveZero(Parse parse) {
  return [parse](std::string_view text) {
    auto parsed = parse(text);
    using Value = typename decltype(parsed)::value_type;
    if (parsed.ok() && *parsed == Value{}) parsed = absl::InvalidArgumentError("must be above 0");
    return parsed;
  };
}

void DeclareLimits(Options& options, Limits& limits) {
  options.Value("--memory", "SIZE", Parsing(AboveZero(ParseBytes), limits.memory_bytes),
                "Limit its memory, such as 512M");
  options.Value("--tasks", "N", Parsing(AboveZero(ParseCount), limits.tasks),
                "Limit its processes and threads");
  options.Value("--cpu", "PERCENT", Parsing(AboveZero(ParsePercent), limits.cpu_percent),
                "Limit its CPU time; 100 is one core");
}

}  // namespace

void DefaultToOwnSize(SpawnOptions& spawn) {
  if (spawn.size != TerminalSize{}) return;
  spawn.size = OwnTerminalSize().value_or(TerminalSize{});
  spawn.pixels = OwnTerminalPixels();
}

void DeclareSessionOptions(Options& options, SpawnOptions& spawn) {
  options.Value("--title", "TEXT", spawn.title, "A description for listings");
  options.Value("--cwd", "DIR", Parsing(NotEmpty, spawn.cwd), "Start in DIR");
  options.Value("--env", "NAME[=VALUE]", spawn.env,
                "Set a variable, or pass on yours by name; can be repeated");
  options.Flag("--clean-env", spawn.clean_env, "Pass on no variables but those of --env");
  options.Value("--size", "COLSxROWS", Parsing(ParseTerminalSize, spawn.size),
                "The terminal's size; by default yours, else 120x40");
  options.Value("--profile", "NAME", Parsing(NotEmpty, spawn.profile),
                "The policy's profile to run under");
  options.Value("--sandbox", "SANDBOX", Parsing(NotEmpty, spawn.sandbox),
                "Run in this sandbox, which is made if need be");
  options.Flag("--record", spawn.record, "Keep all its output on disk, for `read` and `replay`");
  DeclareLimits(options, spawn.limits);
}

void DeclareSpawnOptions(Options& options, SpawnOptions& spawn) {
  options.Value("--name", "NAME", Parsing(NotEmpty, spawn.name),
                "A name to use in place of the id");
  DeclareSessionOptions(options, spawn);
  options.Value("--timeout", "DURATION", Parsing(ParseDuration, spawn.limits.timeout),
                "End it after this long, such as 90s or 2min");
  options.CommandLine(spawn.argv);
}

}  // namespace ptyd::cli
