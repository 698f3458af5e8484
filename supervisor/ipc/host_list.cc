#include "supervisor/ipc/host_list.h"

#include <algorithm>

namespace ptyd {
namespace {

constexpr std::string_view kBelow = "*.";

struct Preset {
  std::string_view name;
  std::vector<std::string_view> hosts;
};

// A preset names no host on which anybody can have a bucket or a site, such as those of S3.
const std::vector<Preset>& Presets() {
  static const auto* presets = new std::vector<Preset>{
      {"@npm", {"registry.npmjs.org", "registry.yarnpkg.com", "repo.yarnpkg.com"}},
      {"@pypi", {"pypi.org", "files.pythonhosted.org"}},
      {"@crates", {"crates.io", "index.crates.io", "static.crates.io"}},
      {"@go", {"proxy.golang.org", "sum.golang.org"}},
      {"@maven", {"repo.maven.apache.org", "repo1.maven.org"}},
      {"@rubygems", {"rubygems.org", "index.rubygems.org"}},
      {"@nuget", {"api.nuget.org"}},
      {"@github",
       {"github.com", "github.com:22", "api.github.com", "codeload.github.com",
        "*.githubusercontent.com"}},
      {"@anthropic", {"api.anthropic.com"}},
      {"@openai", {"api.openai.com"}},
      {"@gemini", {"generativelanguage.googleapis.com"}},
      {"@openrouter", {"openrouter.ai"}},
      {"@opencode", {"opencode.ai", "models.dev"}},
  };
  return *presets;
}

// Empty for a preset that does not exist.
std::vector<std::string_view> ExpandPreset(std::string_view entry) {
  if (!entry.starts_with('@')) return {entry};
  const auto preset = std::ranges::find(Presets(), entry, &Preset::name);
  return preset == Presets().end() ? std::vector<std::string_view>() : preset->hosts;
}

std::string_view WithoutWildcard(std::string_view entry) {
  return entry.substr(entry.starts_with(kBelow) ? kBelow.size() : 0);
}

}  // namespace

std::optional<std::string> CheckHostEntry(std::string_view entry) {
  if (entry.starts_with('@')) {
    if (!ExpandPreset(entry).empty()) return std::nullopt;
    std::string complaint = "is not a preset; there are";
    for (const Preset& preset : Presets()) complaint.append(" ").append(preset.name);
    return complaint;
  }
  if (entry == "*" || entry.starts_with("*:")) {
    return R"(would be every host; write names such as "*.example.org". To allow all, set )"
           "network = true; what is not listed is denied anyway";
  }
  const std::string_view host = WithoutWildcard(entry);
  if (const std::optional<Destination> destination = ParseDestination(host)) {
    if (destination->host != "localhost") return std::nullopt;
    return "is the sandbox's own loopback; to reach a port of the host's, list it in host_ports";
  }
  if (host.starts_with('.') || host.find('*') < host.find_first_of(":/"))
    return R"(must start with "*." to mean the names below one, as in "*.example.org")";
  return WhyNoDestination(host);
}

HostList::HostList(const NetworkRules& rules)
    : allowed_(Compile(rules.hosts)), denied_(Compile(rules.denied_hosts)), ask_(rules.ask) {}

std::vector<HostList::Pattern> HostList::Compile(const std::vector<std::string>& entries) {
  std::vector<Pattern> patterns;
  for (const std::string& entry : entries) {
    for (const std::string_view text : ExpandPreset(entry)) {
      if (const auto destination = ParseDestination(WithoutWildcard(text)))
        patterns.push_back({*destination, text.starts_with(kBelow), entry});
    }
  }
  return patterns;
}

bool HostList::Pattern::Names(std::string_view host) const {
  if (!below) return host == destination.host;
  return host.ends_with(destination.host) &&
         host.substr(0, host.size() - destination.host.size()).ends_with('.');
}

HostVerdict HostList::Judge(const Destination& destination) const {
  const uint16_t port = destination.port;
  for (const Pattern& pattern : denied_) {
    const uint16_t listed = pattern.destination.port;
    if (pattern.Names(destination.host) && (listed == 0 || listed == port))
      return {HostVerdict::kDeny, "denied_hosts", pattern.entry};
  }
  for (const Pattern& pattern : allowed_) {
    const uint16_t listed = pattern.destination.port;
    const bool on_port = listed == 0 ? port == kHttpPort || port == kHttpsPort : port == listed;
    if (pattern.Names(destination.host) && (port == 0 || on_port))
      return {HostVerdict::kAllow, "hosts", pattern.entry};
  }
  return {ask_ ? HostVerdict::kAsk : HostVerdict::kDeny, "unlisted"};
}

}  // namespace ptyd
