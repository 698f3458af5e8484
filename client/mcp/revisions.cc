#include "client/mcp/revisions.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/paths.h"

namespace ptyd::mcp {
namespace {

using tools::Member;

constexpr char kStatelessRevision[] = "2026-07-28";
// Newest first.
constexpr const char* kHandshakeRevisions[] = {"2025-11-25", "2025-06-18", "2025-03-26",
                                               "2024-11-05"};

constexpr char kRevisionKey[] = "io.modelcontextprotocol/protocolVersion";
constexpr char kCapabilitiesKey[] = "io.modelcontextprotocol/clientCapabilities";
constexpr char kServerKey[] = "io.modelcontextprotocol/serverInfo";

bool HasHandshake(const Json& revision) {
  return std::ranges::any_of(kHandshakeRevisions, [&](auto ours) { return revision == ours; });
}

bool IsStateless(const Json& request) {
  return Meta(request, kRevisionKey) == kStatelessRevision ||
         Member(request, "method") == "server/discover";
}

Json AllRevisions() {
  Json revisions = Json::array({kStatelessRevision});
  for (const char* revision : kHandshakeRevisions) revisions.push_back(revision);
  return revisions;
}

Json Identity() { return {{"name", "pty"}, {"version", Version()}}; }

Json Lacking(const char* name, const char* type) {
  return RpcError(ErrorCode::kInvalidParams, absl::StrCat("_meta needs ", name, ", ", type));
}

}  // namespace

Json RpcError(ErrorCode code, const std::string& message) {
  return {{"code", static_cast<int>(code)}, {"message", message}};
}

const Json& Meta(const Json& request, const char* name) {
  return Member(Member(Member(request, "params"), "_meta"), name);
}

std::optional<Json> CheckRevision(const Json& request) {
  const Json& revision = Meta(request, kRevisionKey);
  if (!IsStateless(request) && (revision.is_null() || HasHandshake(revision))) return std::nullopt;
  if (!revision.is_string()) return Lacking(kRevisionKey, "a string");
  if (revision != kStatelessRevision && !HasHandshake(revision)) {
    Json error = RpcError(ErrorCode::kUnsupportedRevision, "unsupported protocol version");
    error["data"] = {{"supported", AllRevisions()}, {"requested", revision}};
    return error;
  }
  if (!Meta(request, kCapabilitiesKey).is_object()) return Lacking(kCapabilitiesKey, "an object");
  return std::nullopt;
}

Json Greeting(const Json& request, const std::string& instructions) {
  const Json& wanted = Member(Member(request, "params"), "protocolVersion");
  Json greeting = {
      {"protocolVersion", HasHandshake(wanted) ? wanted : Json(kHandshakeRevisions[0])},
      {"capabilities", {{"tools", Json::object()}}},
      {"serverInfo", Identity()}};
  if (!instructions.empty()) greeting["instructions"] = instructions;
  return greeting;
}

Json Discovery(const Json& extensions, const std::string& instructions) {
  Json discovery = {{"supportedVersions", AllRevisions()},
                    {"capabilities", {{"tools", Json::object()}, {"extensions", extensions}}}};
  if (!instructions.empty()) discovery["instructions"] = instructions;
  return discovery;
}

Json ResultIn(const Json& request, Json result) {
  if (!IsStateless(request)) return result;
  result["resultType"] = "complete";
  result["_meta"][kServerKey] = Identity();
  // Both describe the user's sandbox, which the next server may find changed.
  const Json& method = Member(request, "method");
  if (method == "server/discover" || method == "tools/list") {
    result["ttlMs"] = 0;
    result["cacheScope"] = "private";
  }
  return result;
}

}  // namespace ptyd::mcp
