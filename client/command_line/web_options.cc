#include "client/command_line/web_options.h"

#include <limits>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "base/units.h"
#include "client/command_line/values.h"

namespace ptyd::cli {
namespace {

absl::StatusOr<uint16_t> ParsePort(const std::string& text) {
  const absl::StatusOr<uint64_t> port = ParseCount(text);
  if (port.ok() && *port <= std::numeric_limits<uint16_t>::max()) return *port;
  return absl::InvalidArgumentError("\"" + text + "\" is not a port from 0 to 65535");
}

// As a browser writes it in the Origin header.
absl::StatusOr<std::string> ParseOrigin(const std::string& text) {
  const std::string origin = absl::AsciiStrToLower(absl::StripSuffix(text, "/"));
  absl::string_view host = origin;
  const bool http = absl::ConsumePrefix(&host, "http://") || absl::ConsumePrefix(&host, "https://");
  if (http && !host.empty() && host.find_first_of("/?#@* ") == absl::string_view::npos)
    return origin;
  return absl::InvalidArgumentError("\"" + text + "\" is not an origin like http://localhost:3000");
}

absl::StatusOr<std::chrono::milliseconds> ParseIdleTimeout(const std::string& text) {
  PTYD_ASSIGN_OR_RETURN(const std::chrono::milliseconds timeout, ParseDuration(text));
  if (timeout.count() == 0) return absl::InvalidArgumentError("must be more than zero");
  return timeout;
}

}  // namespace

void DeclareWebOptions(Options& options, WebOptions& web) {
  const auto add_origin = [&web](const std::string& text) {
    return Parsing(ParseOrigin, web.origins.emplace_back())(text);
  };
  options.Details(
      "It listens on 127.0.0.1 and prints its address. The user name is opencode. The password is\n"
      "$PTYD_WEB_PASSWORD, or else a new one, which is then part of the address.");
  options.Value("--port", "PORT", Parsing(ParsePort, web.port), "Default 7683; 0 picks a free one");
  options.Value("--origin", "URL", add_origin, "Also accept this Origin, and its Host; repeatable");
  options.Value("--max-busy-shells", "N", Parsing(ParseCount, web.max_busy_shells),
                "Start no shell while N run a job; default 8");
  options.Value("--shell-idle-timeout", "DURATION",
                Parsing(ParseIdleTimeout, web.shell_idle_timeout),
                "Remove the page's idle, unwatched shells; default 30min");
  options.Example("ptyctl -H build1 web", "Supervise another host's sessions");
}

}  // namespace ptyd::cli
