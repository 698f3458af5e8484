#include "client/mcp/server.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/paths.h"
#include "client/mcp/jobs.h"
#include "client/tools/errors.h"
#include "client/tools/excerpt.h"
#include "client/tools/json.h"
#include "proto/limits.h"

namespace ptyd::mcp {
namespace {

using tools::Json;
using tools::JsonText;
using tools::Member;

// Newest first.
constexpr const char* kMcpVersions[] = {"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"};

constexpr size_t kMaxConcurrentCalls = 64;
constexpr size_t kMaxHeldNotices = 256;
// Copying JSON recurses, and adding a member to an object searches all the others.
constexpr int kMaxNesting = 32;
constexpr size_t kMaxMembers = 4096;
// opencode quotes all of its rules when one denies a command.
constexpr size_t kMaxDenialReasonChars = 1000;
// Lets `echo REQUEST | ptyctl mcp` get its answer. The MCP SDK waits 2 s before it sends TERM.
constexpr std::chrono::seconds kLastCallsGrace{1};

enum class RpcError {
  kParse = -32700,
  kInvalidRequest = -32600,
  kMethodNotFound = -32601,
  kInvalidParams = -32602,
  kInternal = -32603,
};

std::string StringOr(const Json& value, const std::string& fallback = "") {
  return value.is_string() ? value.get<std::string>() : fallback;
}

bool IsRequestId(const Json& id) { return id.is_string() || id.is_number(); }

bool IsOwner(const std::string& owner) { return !owner.empty() && owner.size() <= kMaxOwnerBytes; }

struct Parsed {
  Json message;
  // It was past a limit on its shape, and all but its id was dropped.
  bool too_complex = false;
};

Parsed ParseMessage(const std::string& text) {
  using Token = Json::parse_event_t;
  size_t members = 0;
  int nesting = 0;
  bool at_id = false;
  const auto measure = [&](int depth, Token event, const Json& token) {
    nesting = std::max(nesting, depth);
    if (event == Token::key) {
      ++members;
      at_id = depth == 1 && token == "id";
    }
    return depth == 0 || (at_id && depth == 1 && (event == Token::key || event == Token::value));
  };
  Json id_alone = Json::parse(text, measure, /*allow_exceptions=*/false);
  if (nesting > kMaxNesting || members > kMaxMembers) return {std::move(id_alone), true};
  return {Json::parse(text, nullptr, /*allow_exceptions=*/false)};
}

Json Greeting(const Json& params, const std::string& instructions) {
  const std::string wanted = StringOr(Member(params, "protocolVersion"));
  const bool known = std::ranges::any_of(kMcpVersions, [&](auto ours) { return wanted == ours; });
  Json greeting = {{"protocolVersion", known ? wanted : kMcpVersions[0]},
                   {"capabilities", {{"tools", Json::object()}}},
                   {"serverInfo", {{"name", "pty"}, {"version", Version()}}}};
  if (!instructions.empty()) greeting["instructions"] = instructions;
  return greeting;
}

Json TextContent(const std::string& text) {
  return Json::array({{{"type", "text"}, {"text", text}}});
}

// Some hosts show only the text, and others only the structured form, which must be an object.
Json ToolResult(const absl::StatusOr<Json>& result) {
  if (!result.ok()) {
    return {{"content", TextContent(tools::MessageForModel(result.status()))}, {"isError", true}};
  }
  return {{"content", TextContent(JsonText(*result))},
          {"structuredContent", result->is_array() ? Json{{"sessions", *result}} : *result}};
}

// Anything but a plain yes is a no.
absl::Status Verdict(const Json& result) {
  if (Member(result, "approved") == true) return absl::OkStatus();
  const std::string reason = tools::Clip(StringOr(Member(result, "reason")), kMaxDenialReasonChars);
  return tools::Refusal(absl::StrCat("PTY command denied", reason.empty() ? "" : ": ",
                                     absl::StripSuffix(reason, "."),
                                     ". Do not try another way; ask the user how to go on."));
}

// MCP has no message that reaches a model unasked, so notices wait for the owner's next result.
class Mailbox {
 public:
  void Put(const std::string& owner, Json notice) {
    const std::scoped_lock lock(mutex_);
    if (held_.size() == kMaxHeldNotices) held_.pop_front();
    held_.emplace_back(owner, std::move(notice));
  }

  void MoveInto(const std::string& owner, Json& result) {
    const std::scoped_lock lock(mutex_);
    for (const auto& [addressee, notice] : held_) {
      if (addressee == owner) result["notices"].push_back(notice);
    }
    std::erase_if(held_, [&](const auto& entry) { return entry.first == owner; });
  }

 private:
  std::mutex mutex_;
  std::deque<std::pair<std::string, Json>> held_;
};

class Server {
 public:
  Server(Channel& channel, const ServerOptions& options) : channel_(channel), options_(options) {}

  absl::Status Run() {
    const auto on_exit = [this](const std::string& owner, Json notice, bool due) {
      Notify(owner, std::move(notice), due);
    };
    PTYD_ASSIGN_OR_RETURN(toolbox_,
                          tools::Toolbox::Connect(options_.endpoint, options_.tools, on_exit));
    absl::Status status = ReadMessages();
    jobs_.Finish(After(kLastCallsGrace));
    closing_ = true;
    channel_.WriteSome();
    status.Update(toolbox_->RemoveLeasedSessions());
    channel_.Flush();
    return status;
  }

 private:
  // Shared with its job, as it can be large.
  using Request = std::shared_ptr<const Json>;

  absl::Status ReadMessages() {
    while (true) {
      PTYD_ASSIGN_OR_RETURN(const std::optional<Channel::Message> line, channel_.Receive());
      if (!line) return absl::OkStatus();
      if (line->too_long) {
        Fail(nullptr, RpcError::kInvalidRequest,
             absl::StrCat("the message is over the limit of ", kMaxMessageBytes, " bytes"));
      } else {
        Dispatch(ParseMessage(line->text));
      }
    }
  }

  void Dispatch(Parsed parsed) {
    const Request message = std::make_shared<const Json>(std::move(parsed.message));
    const Json& id = Member(*message, "id");
    const Json& method = Member(*message, "method");
    if (message->is_discarded()) {
      Fail(nullptr, RpcError::kParse, "the message is not JSON in UTF-8");
    } else if (parsed.too_complex) {
      Fail(id, RpcError::kInvalidRequest,
           absl::StrCat("the message is over the limit of ", kMaxNesting, " levels or ",
                        kMaxMembers, " members; send simpler parameters"));
    } else if (method.is_string() && IsRequestId(id)) {
      OnRequest(method.get<std::string>(), message);
    } else if (method.is_string() && !message->contains("id")) {
      OnNotification(method.get<std::string>(), Member(*message, "params"));
    } else if (message->contains("result") || message->contains("error")) {
      if (id.is_number_unsigned() && id != 0) {
        jobs_.Answer(id.get<uint64_t>(), Verdict(Member(*message, "result")));
      }
    } else {
      Fail(id, RpcError::kInvalidRequest,
           "expected one JSON-RPC message, with a method and a string or number as its id");
    }
  }

  void OnRequest(const std::string& method, const Request& request) {
    const Json& id = Member(*request, "id");
    if (method == "initialize") {
      Reply(id, Greeting(Member(*request, "params"), toolbox_->whereabouts()));
    } else if (method == "ping") {
      Reply(id, Json::object());
    } else if (method == "tools/list") {
      Reply(id, {{"tools", toolbox_->Definitions()}});
    } else if (method == "tools/call") {
      StartCall(request);
    } else if (options_.helper && (method == "ptyd/deleteOwner" || method == "ptyd/clearOwner")) {
      StartRemoval(request, method == "ptyd/deleteOwner");
    } else {
      Fail(id, RpcError::kMethodNotFound, "method not found");
    }
  }

  void OnNotification(const std::string& method, const Json& params) {
    const Json& request = Member(params, "requestId");
    if (method == "notifications/cancelled" && IsRequestId(request)) {
      jobs_.Withdraw(JsonText(request));
    }
  }

  void StartCall(const Request& request) {
    const Json& id = Member(*request, "id");
    const Json& params = Member(*request, "params");
    const std::string owner =
        StringOr(Member(Member(params, "_meta"), "ai.opencode/sessionID"), options_.owner);
    if (!tools::Toolbox::HasTool(StringOr(Member(params, "name")))) {
      Fail(id, RpcError::kInvalidParams, "unknown tool; there are spawn, write, read, list, kill");
    } else if (!IsOwner(owner)) {
      FailForOwner(id);
    } else if (jobs_.running() >= kMaxConcurrentCalls) {
      Reply(id, ToolResult(tools::Refusal(absl::StrCat("The limit of ", kMaxConcurrentCalls,
                                                       " calls at once is reached. Call again "
                                                       "when one has returned."))));
    } else {
      StartJob(id, owner,
               [this, request, owner](Jobs::Job& job) { RunCall(job, *request, owner); });
    }
  }

  void RunCall(Jobs::Job& job, const Json& request, const std::string& owner) {
    const Json& params = Member(request, "params");
    tools::Caller caller = {.owner = owner, .canceller = job.canceller()};
    if (options_.helper) caller.approver = ApproverFor(job, request);
    absl::StatusOr<Json> result =
        toolbox_->Run(StringOr(Member(params, "name")), Member(params, "arguments"), caller);
    if (jobs_.IsWithdrawn(job)) return;
    if (result.ok() && result->is_object()) mailbox_.MoveInto(owner, *result);
    Reply(Member(request, "id"), ToolResult(result));
  }

  tools::Approver ApproverFor(Jobs::Job& job, const Json& request) {
    const Json& project = Member(Member(Member(request, "params"), "_meta"), "ptyd/project");
    const auto approve = [this, &job, &request](const tools::PermissionRequest& asked) {
      const Json params = {{"call", Member(request, "id")},
                           {"permission", asked.permission},
                           {"resources", asked.resources}};
      return jobs_.Ask(job, [&](uint64_t question) {
        Send({{"id", question}, {"method", "ptyd/approve"}, {"params", params}});
      });
    };
    return {.directory = StringOr(Member(project, "directory")),
            .worktree = StringOr(Member(project, "worktree")),
            .approve = approve};
  }

  void StartRemoval(const Request& request, bool for_good) {
    const Json& id = Member(*request, "id");
    const std::string owner = StringOr(Member(Member(*request, "params"), "owner"));
    if (!IsOwner(owner)) return FailForOwner(id);
    if (for_good) toolbox_->MarkDeleted(owner);
    jobs_.Interrupt(owner);
    StartJob(id, "", [this, id, owner](Jobs::Job&) {
      // A spawn that is past stopping has to finish first, or its session would be missed.
      jobs_.Await(owner);
      const absl::Status status = toolbox_->RemoveSessionsOf(owner);
      if (!status.ok()) return Fail(id, RpcError::kInternal, std::string(status.message()));
      Reply(id, Json::object());
    });
  }

  void StartJob(const Json& id, const std::string& owner, std::function<void(Jobs::Job&)> work) {
    const absl::Status started = jobs_.Start(JsonText(id), owner, std::move(work));
    if (!started.ok()) Fail(id, RpcError::kInternal, tools::MessageForModel(started));
  }

  void Notify(const std::string& owner, Json notice, bool due) {
    if (closing_) return;
    if (options_.helper) {
      Send({{"method", due ? "ptyd/exit" : "ptyd/expectExit"},
            {"params", {{"owner", owner}, {"notice", std::move(notice)}}}});
    } else if (due) {
      mailbox_.Put(owner, std::move(notice));
    }
  }

  void Reply(const Json& id, Json result) { Send({{"id", id}, {"result", std::move(result)}}); }

  void Fail(const Json& id, RpcError code, const std::string& message) {
    Send({{"id", IsRequestId(id) ? id : Json()},
          {"error", {{"code", static_cast<int>(code)}, {"message", message}}}});
  }

  void FailForOwner(const Json& id) {
    Fail(id, RpcError::kInvalidParams,
         absl::StrCat("the owner must have from 1 to ", kMaxOwnerBytes, " bytes"));
  }

  void Send(Json message) {
    message["jsonrpc"] = "2.0";
    channel_.Send(JsonText(message));
  }

  Channel& channel_;
  const ServerOptions& options_;
  Mailbox mailbox_;
  std::atomic<bool> closing_ = false;
  // The threads of these two use what is above them.
  std::unique_ptr<tools::Toolbox> toolbox_;
  Jobs jobs_;
};

}  // namespace

absl::Status Serve(Channel& channel, const ServerOptions& options) {
  return Server(channel, options).Run();
}

}  // namespace ptyd::mcp
