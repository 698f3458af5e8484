#include "client/mcp/server.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <memory>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/random.h"
#include "client/mcp/chat.h"
#include "client/mcp/jobs.h"
#include "client/mcp/progress.h"
#include "client/mcp/revisions.h"
#include "client/tools/compact.h"
#include "client/tools/errors.h"
#include "client/tools/excerpt.h"
#include "client/tools/json.h"
#include "proto/limits.h"

namespace ptyd::mcp {
namespace {

using tools::JsonText;
using tools::Member;

// Codex's extension for a server that it shares. It holds a lease for each chat, names it in each
// call, and releases it when the chat is closed.
constexpr char kCodexExtension[] = "codex/connection-lease";
constexpr char kCodexLeaseKey[] = "codex/connectionLease";

// Claude Code and Codex show a model no tool of a server until it searches for one. This is all
// that tells it when to.
constexpr char kPurpose[] =
    "Terminals that last between calls. Use them for servers, REPLs, debuggers, editors, long "
    "builds, and any command that asks for input.";

constexpr size_t kOwnerDigits = 16;
constexpr size_t kMaxChats = 1024;
constexpr size_t kMaxConcurrentCalls = 64;
// Copying JSON recurses, and adding a member to an object searches all the others.
constexpr int kMaxNesting = 32;
constexpr size_t kMaxMembers = 4096;
// opencode quotes all of its rules when one denies a command.
constexpr size_t kMaxDenialReasonChars = 1000;
// Lets `echo REQUEST | ptyctl mcp` get its answer. The MCP SDK waits 2 s before it sends TERM.
constexpr std::chrono::seconds kLastCallsGrace{1};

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

Json TextContent(const std::string& text) {
  return Json::array({{{"type", "text"}, {"text", text}}});
}

// Some hosts show only the text, and others only the structured form, which must be an object.
Json ToolResult(const absl::StatusOr<Json>& result, bool compact = false) {
  if (!result.ok()) {
    return {{"content", TextContent(tools::MessageForModel(result.status()))}, {"isError", true}};
  }
  if (compact) return {{"content", TextContent(tools::CompactText(*result))}};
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

class Server {
 public:
  Server(Channel& channel, const ServerOptions& options) : channel_(channel), options_(options) {}

  absl::Status Run() {
    chats_.emplace("", NewChat());
    PTYD_ASSIGN_OR_RETURN(toolbox_, chats_.at("")->Tools());
    absl::Status status = ReadMessages();
    jobs_.Finish(After(kLastCallsGrace));
    closing_ = true;
    channel_.WriteSome();
    for (const auto& entry : chats_) status.Update(entry.second->End());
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
        Fail(nullptr, ErrorCode::kInvalidRequest,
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
      Fail(nullptr, ErrorCode::kParse, "the message is not JSON in UTF-8");
    } else if (parsed.too_complex) {
      Fail(id, ErrorCode::kInvalidRequest,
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
      Fail(id, ErrorCode::kInvalidRequest,
           "expected one JSON-RPC message, with a method and a string or number as its id");
    }
  }

  void OnRequest(const std::string& method, const Request& request) {
    const Json& id = Member(*request, "id");
    if (std::optional<Json> error = CheckRevision(*request)) {
      Send({{"id", id}, {"error", *std::move(error)}});
    } else if (method == "initialize") {
      Reply(*request, Greeting(*request, Instructions()));
    } else if (method == "server/discover") {
      Reply(*request, Discovery({{kCodexExtension, Json::object()}}, Instructions()));
    } else if (method == "ping" || method == "codex/connection/open") {
      Reply(*request, Json::object());
    } else if (method == "tools/list") {
      Reply(*request, {{"tools", toolbox_->Definitions()}});
    } else if (method == "tools/call") {
      StartCall(request);
    } else if (method == "subscriptions/listen") {
      // The tools never change, so the subscription is to nothing, and stays open unanswered.
      Send({{"method", "notifications/subscriptions/acknowledged"},
            {"params",
             {{"_meta", {{"io.modelcontextprotocol/subscriptionId", id}}},
              {"notifications", Json::object()}}}});
    } else if (method == "codex/connection/release") {
      StartRelease(request);
    } else if (options_.helper && (method == "ptyd/deleteOwner" || method == "ptyd/clearOwner")) {
      StartRemoval(request, method == "ptyd/deleteOwner");
    } else {
      Fail(id, ErrorCode::kMethodNotFound, "method not found");
    }
  }

  void OnNotification(const std::string& method, const Json& params) {
    const Json& request = Member(params, "requestId");
    if (method == "notifications/cancelled" && IsRequestId(request)) {
      jobs_.Withdraw(JsonText(request));
    }
  }

  std::string Instructions() const {
    const std::string& whereabouts = toolbox_->whereabouts();
    if (!options_.tools.compact) return whereabouts;
    return absl::StrCat(kPurpose, whereabouts.empty() ? "" : " ", whereabouts);
  }

  std::string OwnerOf(const Json& request) const {
    const Json& session = Meta(request, "ai.opencode/sessionID");
    if (session.is_string()) return session.get<std::string>();
    if (!options_.owner.empty()) return options_.owner;
    // With this process in the name, two servers of one chat do not see each other's sessions.
    const std::string chat =
        StringOr(Meta(request, "threadId"), StringOr(Meta(request, kCodexLeaseKey)));
    return chat.empty() ? own_name_ : absl::StrCat(own_name_, "-", chat);
  }

  std::shared_ptr<Chat> NewChat() {
    return std::make_shared<Chat>([this](Mailbox& mailbox) {
      const auto on_exit = [this, &mailbox](const std::string& owner, Json notice, bool due) {
        Notify(mailbox, owner, std::move(notice), due);
      };
      return tools::Toolbox::Connect(options_.endpoint, options_.tools, on_exit);
    });
  }

  void StartCall(const Request& request) {
    const Json& id = Member(*request, "id");
    const Json& params = Member(*request, "params");
    const std::string owner = OwnerOf(*request);
    const std::string lease = StringOr(Meta(*request, kCodexLeaseKey));
    if (!toolbox_->HasTool(StringOr(Member(params, "name")))) {
      Fail(id, ErrorCode::kInvalidParams, "unknown tool; there are " + toolbox_->ToolNames());
    } else if (!IsOwner(owner) || lease.size() > kMaxOwnerBytes) {
      FailForOwner(id);
    } else if (jobs_.running() >= kMaxConcurrentCalls) {
      Refuse(*request,
             absl::StrCat("The limit of ", kMaxConcurrentCalls,
                          " calls at once is reached. Call again when one has returned."));
    } else if (chats_.size() > kMaxChats && !chats_.contains(lease)) {
      Refuse(*request, absl::StrCat("The limit of ", kMaxChats,
                                    " open chats is reached. Ask the user to close one."));
    } else {
      std::shared_ptr<Chat>& chat = chats_[lease];
      if (chat == nullptr) chat = NewChat();
      StartJob(id, lease.empty() ? owner : lease, [this, request, chat, owner](Jobs::Job& job) {
        RunCall(job, *request, *chat, owner);
      });
    }
  }

  void RunCall(Jobs::Job& job, const Json& request, Chat& chat, const std::string& owner) {
    absl::StatusOr<Json> result = RunTool(job, request, chat, owner);
    if (jobs_.IsWithdrawn(job)) return;
    if (result.ok() && result->is_object()) {
      for (Json& notice : chat.mailbox().Take(owner)) {
        (*result)["notices"].push_back(std::move(notice));
      }
    }
    Reply(request, ToolResult(result, options_.tools.compact));
  }

  absl::StatusOr<Json> RunTool(Jobs::Job& job, const Json& request, Chat& chat,
                               const std::string& owner) {
    PTYD_ASSIGN_OR_RETURN(tools::Toolbox* const toolbox, chat.Tools());
    const Json& params = Member(request, "params");
    tools::Caller caller = {.owner = owner, .canceller = job.canceller()};
    if (options_.helper) caller.approver = ApproverFor(job, request);
    std::optional<ProgressTicker> ticker;
    if (const Json& token = Meta(request, "progressToken"); IsRequestId(token)) {
      ticker.emplace([&, token](std::chrono::seconds elapsed) {
        const std::string line = toolbox->LatestLine(caller);
        if (!jobs_.IsWithdrawn(job)) SendProgress(token, elapsed, line);
      });
    }
    return toolbox->Run(StringOr(Member(params, "name")), Member(params, "arguments"), caller);
  }

  void SendProgress(const Json& token, std::chrono::seconds elapsed, const std::string& message) {
    Json params = {{"progressToken", token}, {"progress", elapsed.count()}};
    if (!message.empty()) params["message"] = message;
    Send({{"method", "notifications/progress"}, {"params", std::move(params)}});
  }

  tools::Approver ApproverFor(Jobs::Job& job, const Json& request) {
    const Json& project = Meta(request, "ptyd/project");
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
    CleanUpAfter(owner, request, [this, owner] { return toolbox_->RemoveSessionsOf(owner); });
  }

  void StartRelease(const Request& request) {
    const std::string lease = StringOr(Member(Member(*request, "params"), "leaseId"));
    if (lease.empty()) {
      return Fail(Member(*request, "id"), ErrorCode::kInvalidParams, "leaseId is missing");
    }
    const auto entry = chats_.extract(lease);
    if (entry.empty()) return Reply(*request, Json::object());
    CleanUpAfter(lease, request, [chat = entry.mapped()] { return chat->End(); });
  }

  // Ends the calls of `group`, and then answers `request` with the outcome of `clean_up`.
  void CleanUpAfter(const std::string& group, const Request& request,
                    const std::function<absl::Status()>& clean_up) {
    jobs_.Interrupt(group);
    StartJob(Member(*request, "id"), "", [this, group, request, clean_up](Jobs::Job&) {
      // A spawn that is past stopping has to finish first, or its session would be missed.
      jobs_.Await(group);
      const absl::Status status = clean_up();
      if (status.ok()) return Reply(*request, Json::object());
      Fail(Member(*request, "id"), ErrorCode::kInternal, std::string(status.message()));
    });
  }

  void StartJob(const Json& id, const std::string& group, std::function<void(Jobs::Job&)> work) {
    const absl::Status started = jobs_.Start(JsonText(id), group, std::move(work));
    if (!started.ok()) Fail(id, ErrorCode::kInternal, tools::MessageForModel(started));
  }

  void Notify(Mailbox& mailbox, const std::string& owner, Json notice, bool due) {
    if (closing_) return;
    if (options_.helper) {
      Send({{"method", due ? "ptyd/exit" : "ptyd/expectExit"},
            {"params", {{"owner", owner}, {"notice", std::move(notice)}}}});
    } else if (due) {
      mailbox.Put(owner, std::move(notice));
    }
  }

  void Reply(const Json& request, Json result) {
    Send({{"id", Member(request, "id")}, {"result", ResultIn(request, std::move(result))}});
  }

  // An error for the model, where Fail's is for the host.
  void Refuse(const Json& request, const std::string& message) {
    Reply(request, ToolResult(tools::Refusal(message)));
  }

  void Fail(const Json& id, ErrorCode code, const std::string& message) {
    Send({{"id", IsRequestId(id) ? id : Json()}, {"error", RpcError(code, message)}});
  }

  void FailForOwner(const Json& id) {
    Fail(id, ErrorCode::kInvalidParams,
         absl::StrCat("the owner must have from 1 to ", kMaxOwnerBytes, " bytes"));
  }

  void Send(Json message) {
    message["jsonrpc"] = "2.0";
    channel_.Send(JsonText(message));
  }

  Channel& channel_;
  const ServerOptions& options_;
  const std::string own_name_ = absl::StrCat("mcp-", RandomHex(kOwnerDigits));
  std::atomic<bool> closing_ = false;
  // By lease. Calls that name none belong to the chat "". Only the reading thread uses the map.
  std::map<std::string, std::shared_ptr<Chat>> chats_;
  // That of the chat "".
  tools::Toolbox* toolbox_ = nullptr;
  // Last, because its threads use the others.
  Jobs jobs_;
};

}  // namespace

absl::Status Serve(Channel& channel, const ServerOptions& options) {
  return Server(channel, options).Run();
}

}  // namespace ptyd::mcp
