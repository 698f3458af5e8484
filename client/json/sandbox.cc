#include "client/json/sandbox.h"

#include <nlohmann/json.hpp>

namespace ptyd::json {
namespace {

Json ItemJson(const Reach::Request& request) {
  return {{"host", request.host},
          {"port", request.port},
          {"sinceMs", UnixMillis(request.since)},
          {"expiresAtMs", UnixMillis(request.expires)}};
}

Json ItemJson(const Reach::Refusal& refusal) {
  return {{"host", refusal.host},
          {"port", refusal.port != 0 ? Json(refusal.port) : Json()},
          {"rule", refusal.rule},
          {"text", refusal.text},
          {"count", refusal.count},
          {"lastAtMs", UnixMillis(refusal.last)},
          {"answerable", refusal.answerable}};
}

Json ItemJson(const Reach::Answer& answer) {
  return {{"host", answer.host},
          {"port", answer.port != 0 ? Json(answer.port) : Json()},
          {"allow", answer.allow},
          {"uid", answer.uid}};
}

Json ItemJson(const Reach::Published& published) {
  return {{"port", published.port}, {"hostPort", published.host_port}};
}

Json ItemJson(const FlaggedFile& file) { return {{"path", file.path}, {"reason", file.reason}}; }

template <typename Item>
Json ItemsJson(const std::vector<Item>& items) {
  Json array = Json::array();
  for (const Item& item : items) array.push_back(ItemJson(item));
  return array;
}

void AddReach(const Reach& reach, Json& object) {
  object["hosts"] = reach.hosts;
  object["deniedHosts"] = reach.denied_hosts;
  object["hostPorts"] = reach.host_ports;
  object["unlisted"] = reach.asks ? "ask" : "deny";
  object["mayPublish"] = reach.may_publish;
  object["requests"] = ItemsJson(reach.requests);
  object["refusals"] = ItemsJson(reach.refusals);
  object["answers"] = ItemsJson(reach.answers);
  object["published"] = ItemsJson(reach.published);
  object["networkClosed"] = reach.closed;
}

}  // namespace

Json SandboxJson(const SandboxInfo& sandbox) {
  Json object;
  object["id"] = sandbox.id;
  object["unitName"] = sandbox.unit_name;
  object["name"] = sandbox.name;
  object["uid"] = sandbox.uid;
  object["owner"] = sandbox.owner;
  object["profile"] = sandbox.profile;
  object["directory"] = sandbox.directory;
  object["state"] = StateName(sandbox.state);
  if (sandbox.started_at) object["startedAtMs"] = UnixMillis(*sandbox.started_at);
  return object;
}

Json SandboxJson(const SandboxInfo& sandbox, const SandboxStatus& status) {
  Json object = SandboxJson(sandbox);
  object["project"] = status.project;
  object["writable"] = status.writable;
  object["readable"] = status.readable;
  object["hidden"] = status.hidden;
  object["protected"] = status.protected_paths;
  if (!status.private_home.empty()) object["privateHome"] = status.private_home;
  object["ownProcesses"] = status.own_processes;
  object["innerSocket"] = status.inner_socket;
  object["flagged"] = ItemsJson(status.flagged);
  if (!status.flagged_incomplete.empty()) object["flaggedIncomplete"] = status.flagged_incomplete;
  object["network"] = status.network;
  AddReach(status.reach, object);
  return object;
}

Json RequestJson(const SandboxInfo& sandbox, const Reach::Request& request) {
  Json object = {{"sandbox", sandbox.name},
                 {"sandboxId", sandbox.id},
                 {"uid", sandbox.uid},
                 {"owner", sandbox.owner}};
  object.update(ItemJson(request));
  return object;
}

Json LogEntryJson(const SandboxLogEntry& entry) {
  Json object;
  if (entry.time) object["timeMs"] = UnixMillis(*entry.time);
  if (!entry.verdict.empty()) object["verdict"] = entry.verdict;
  if (!entry.host.empty()) object["host"] = entry.host;
  if (entry.port != 0) object["port"] = entry.port;
  if (!entry.rule.empty()) object["rule"] = entry.rule;
  if (entry.sent) object["sentBytes"] = *entry.sent;
  if (entry.received) object["receivedBytes"] = *entry.received;
  object["text"] = entry.text;
  return object;
}

}  // namespace ptyd::json
