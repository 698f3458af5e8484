#include "ptyd/client.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/random.h"
#include "client/lib/connection/link.h"
#include "client/lib/connection/local.h"
#include "client/lib/connection/round_trip.h"
#include "client/lib/convert.h"
#include "client/lib/field_checks.h"
#include "client/lib/monitoring.h"
#include "client/lib/sandbox/answers.h"
#include "client/lib/shell/feature.h"
#include "client/lib/stream_impl.h"
#include "client/lib/trial.h"
#include "proto/errors.h"
#include "proto/features.h"
#include "proto/limits.h"

namespace ptyd {
namespace {

using client::Decode;
using client::Encode;
using wire::Reply;

static_assert(static_cast<int>(ErrorReason::kDetached) == wire::Error::Reason_MAX);

constexpr size_t kTokenDigits = 32;
constexpr std::chrono::minutes kDefaultCallTimeout{2};
constexpr auto kNoTimeout = std::chrono::milliseconds::max();

// Fixes which socket is meant, whatever later happens to the environment and the directory.
ConnectOptions Pinned(ConnectOptions options) {
  if (!options.endpoint.host.empty()) return options;
  std::error_code ignored;
  options.endpoint.socket_path =
      std::filesystem::absolute(client::SocketPath(options.endpoint), ignored);
  return options;
}

// A login without a terminal has no TERM. As ssh does, we pass on ours.
std::optional<Surroundings> WithOwnTerm(std::optional<Surroundings> remote) {
  const char* term = secure_getenv("TERM");
  if (!remote || term == nullptr) return remote;
  std::erase_if(remote->env, [](const std::string& entry) { return entry.starts_with("TERM="); });
  remote->env.push_back(absl::StrCat("TERM=", term));
  return remote;
}

}  // namespace

class Client::Impl {
 public:
  // What Connect learned. It never changes, and clones share it.
  struct Facts {
    ConnectOptions options;
    ServerInfo server;
    std::optional<Surroundings> remote;
  };

  Impl(std::shared_ptr<const Facts> facts, std::shared_ptr<client::Link> connection,
       std::string scope)
      : known(std::move(facts)), link(std::move(connection)), owner(std::move(scope)) {}

  wire::Request NewRequest(std::string_view session = {}) const {
    wire::Request request;
    request.set_owner(owner);
    request.set_session(session.data(), session.size());
    request.set_all_users(known->options.all_users);
    request.set_no_ask_password(known->options.no_ask_password);
    request.set_loose_session(known->options.loose_sessions);
    return request;
  }

  wire::Request NewSandboxRequest(std::string_view sandbox = {}) const {
    wire::Request request = NewRequest(sandbox);
    request.set_sandboxes(true);
    return request;
  }

  absl::StatusOr<Reply> Ask(wire::Request request, Reply::BodyCase expected,
                            std::optional<std::chrono::milliseconds> timeout = std::nullopt) const {
    PTYD_RETURN_IF_ERROR(client::CheckFields(request, known->server));
    return client::RoundTrip::Make(*link, std::move(request), expected,
                                   timeout.value_or(call_timeout), *cutoff);
  }

  absl::Status Do(wire::Request request) const {
    return Ask(std::move(request), Reply::kDone).status();
  }

  absl::StatusOr<SessionInfo> AskForSession(wire::Request request) const {
    PTYD_ASSIGN_OR_RETURN(const Reply reply, Ask(std::move(request), Reply::kSession));
    return Decode(reply.session());
  }

  absl::StatusOr<std::vector<SessionInfo>> AskForList(wire::Request request) const {
    std::vector<SessionInfo> sessions;
    do {
      PTYD_ASSIGN_OR_RETURN(const Reply reply, Ask(request, Reply::kSessions));
      for (const auto& session : reply.sessions().sessions()) sessions.push_back(Decode(session));
      request.mutable_list()->set_page(reply.sessions().next_page());
    } while (request.list().page() != 0);
    return sessions;
  }

  absl::StatusOr<client::KeeperAnswer> AskKeeper(std::string_view sandbox,
                                                 wire::SandboxQuery query) const {
    wire::Request request = NewSandboxRequest(sandbox);
    *request.mutable_ask_sandbox() = std::move(query);
    PTYD_ASSIGN_OR_RETURN(const Reply reply, Ask(std::move(request), Reply::kSandboxAnswer));
    return client::DecodeKeeperAnswer(reply.sandbox_answer());
  }

  absl::StatusOr<Stream> Subscribe(wire::Request request, bool manual_ack) const {
    PTYD_RETURN_IF_ERROR(client::CheckFields(request, known->server));
    auto stream = std::make_unique<Stream::Impl>(link, cutoff, std::move(request), manual_ack);
    PTYD_RETURN_IF_ERROR(stream->Start(call_timeout));
    return Stream(std::move(stream));
  }

  const std::shared_ptr<const Facts> known;
  const std::shared_ptr<client::Link> link;
  std::string owner;
  std::chrono::milliseconds call_timeout = kDefaultCallTimeout;
  // Shared with its streams, so that set_canceller reaches them.
  const std::shared_ptr<client::Cutoff> cutoff = std::make_shared<client::Cutoff>();
};

absl::StatusOr<Client> Client::Connect(const ConnectOptions& options) {
  auto known = std::make_shared<Impl::Facts>(Impl::Facts{.options = Pinned(options)});
  PTYD_ASSIGN_OR_RETURN(auto link, client::Link::Create(known->options, /*may_prompt=*/true));
  wire::Request request;
  request.mutable_check();
  const auto reply =
      client::RoundTrip::Make(*link, request, Reply::kHealth, link->connect_timeout(), {});
  const ErrorReason reason = GetErrorReason(reply.status());
  if (reason == ErrorReason::kTimedOut) return link->ConnectTimedOut();
  const bool tolerated = reason == ErrorReason::kBrokenPolicy && options.allow_broken_policy;
  if (!reply.ok() && !tolerated) return reply.status();
  known->server = Decode(link->welcome(), reply.ok() ? reply->health() : wire::Health());
  known->remote = WithOwnTerm(link->remote_surroundings());
  return Client(std::make_unique<Impl>(std::move(known), std::move(link), options.owner));
}

Client::Client(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Client::Client(Client&& other) noexcept = default;
Client& Client::operator=(Client&& other) noexcept = default;
Client::~Client() = default;

absl::StatusOr<Client> Client::Clone(std::string owner) const {
  PTYD_ASSIGN_OR_RETURN(auto link,
                        client::Link::Create(impl_->known->options, /*may_prompt=*/false));
  return Client(std::make_unique<Impl>(impl_->known, std::move(link), std::move(owner)));
}

Client Client::With(const CallOptions& options) const {
  auto other =
      std::make_unique<Impl>(impl_->known, impl_->link, options.owner.value_or(impl_->owner));
  other->call_timeout = options.timeout.value_or(impl_->call_timeout);
  other->cutoff->deadline = options.deadline.value_or(impl_->cutoff->deadline);
  other->cutoff->canceller = options.canceller.value_or(impl_->cutoff->canceller);
  return Client(std::move(other));
}

const ServerInfo& Client::server() const { return impl_->known->server; }
const Endpoint& Client::endpoint() const { return impl_->known->options.endpoint; }
const std::string& Client::owner() const { return impl_->owner; }
void Client::set_owner(std::string owner) { impl_->owner = std::move(owner); }
void Client::set_call_timeout(std::chrono::milliseconds timeout) { impl_->call_timeout = timeout; }
int Client::fd() const { return impl_->link->fd(); }

void Client::set_canceller(std::optional<Canceller> canceller) {
  impl_->cutoff->canceller = std::move(canceller).value_or(Canceller::None());
}

Surroundings Client::surroundings() const {
  const std::optional<Surroundings>& remote = impl_->known->remote;
  return remote ? *remote : client::OwnSurroundings();
}

absl::Status Client::Check() {
  wire::Request request;
  request.mutable_check();
  return impl_->Ask(std::move(request), Reply::kHealth).status();
}

absl::StatusOr<Readiness> Client::TryProfiles() {
  // Inside a sandbox there is one profile, and the caller is proof that it works.
  if (!server().sandbox_id.empty()) return Readiness{.refusal = Check()};
  return client::TryProfiles([this](const wire::Request& body, Reply::BodyCase expected) {
    wire::Request request = body;
    request.set_owner(owner());
    return impl_->Ask(std::move(request), expected);
  });
}

absl::StatusOr<SessionInfo> Client::Spawn(const SpawnOptions& options) {
  wire::Request request = impl_->NewRequest();
  PTYD_ASSIGN_OR_RETURN(*request.mutable_spawn(), Encode(options, surroundings()));
  if (options.token.empty()) request.mutable_spawn()->set_token(RandomHex(kTokenDigits));
  if (options.lease) impl_->link->RememberLease(request.spawn().lease());
  return impl_->AskForSession(std::move(request));
}

absl::StatusOr<Explanation> Client::Explain(const SpawnOptions& options) {
  return ExplainReach(options, "");
}

absl::StatusOr<Explanation> Client::ExplainReach(const SpawnOptions& options,
                                                 std::string_view host) {
  wire::Request request = impl_->NewRequest();
  PTYD_ASSIGN_OR_RETURN(*request.mutable_explain(), Encode(options, surroundings()));
  request.mutable_explain()->set_reach(std::string(host));
  if (options.argv.empty() && !host.empty()) client::MakeTrial(*request.mutable_explain());
  PTYD_ASSIGN_OR_RETURN(const Reply reply, impl_->Ask(std::move(request), Reply::kExplanation));
  return Decode(reply.explanation());
}

absl::StatusOr<std::vector<SessionInfo>> Client::List(const ListOptions& options) {
  wire::Request request = impl_->NewRequest();
  request.mutable_list()->set_brief_activity(options.brief_activity);
  return impl_->AskForList(std::move(request));
}

absl::StatusOr<SessionInfo> Client::Status(std::string_view session) {
  wire::Request request = impl_->NewRequest(session);
  request.mutable_status();
  return impl_->AskForSession(std::move(request));
}

absl::StatusOr<SessionInfo> Client::StatusForReading(std::string_view session) {
  if (!impl_->known->options.all_users) return Status(session);
  PTYD_ASSIGN_OR_RETURN(const Stream stream, Watch(session, {.no_output = true}));
  return stream.session();
}

absl::StatusOr<SessionInfo> Client::Update(std::string_view session, const UpdateOptions& options) {
  wire::Request request = impl_->NewRequest(session);
  *request.mutable_update() = Encode(options);
  return impl_->AskForSession(std::move(request));
}

absl::StatusOr<SessionInfo> Client::Rename(std::string_view session, std::string_view name) {
  if (name.empty()) return MakeError(wire::Error::BAD_REQUEST, "the new name is empty");
  // By its id, since a request that is repeated after a reconnect would not find the old name.
  PTYD_ASSIGN_OR_RETURN(const SessionInfo before, Status(session));
  wire::Request request = impl_->NewRequest(before.id);
  request.mutable_update()->set_name(std::string(name));
  PTYD_ASSIGN_OR_RETURN(SessionInfo after, impl_->AskForSession(std::move(request)));
  if (after.name == name) return after;
  return MakeError(wire::Error::UNSUPPORTED,
                   absl::StrCat("ptyd ", server().version, " is too old to rename a session"));
}

absl::StatusOr<SessionInfo> Client::Detach(std::string_view session) {
  wire::Request request = impl_->NewRequest(session);
  request.mutable_detach();
  absl::StatusOr<SessionInfo> detached = impl_->AskForSession(std::move(request));
  if (GetErrorReason(detached.status()) != ErrorReason::kUnsupported) return detached;
  return MakeError(wire::Error::UNSUPPORTED,
                   absl::StrCat("ptyd ", server().version, " is too old to detach others"));
}

absl::StatusOr<Chunk> Client::Read(std::string_view session, uint64_t since, uint32_t max_bytes) {
  wire::Request request = impl_->NewRequest(session);
  request.mutable_read()->set_since(since);
  request.mutable_read()->set_max_bytes(max_bytes);
  PTYD_ASSIGN_OR_RETURN(Reply reply, impl_->Ask(std::move(request), Reply::kChunk));
  return Decode(std::move(*reply.mutable_chunk()));
}

absl::StatusOr<Snapshot> Client::QueryScreen(std::string_view session, std::string_view query) {
  wire::Request request = impl_->NewRequest(session);
  request.mutable_screen()->set_query(query.data(), query.size());
  PTYD_ASSIGN_OR_RETURN(const Reply reply, impl_->Ask(std::move(request), Reply::kSnapshot));
  return Snapshot{reply.snapshot().payload(), reply.snapshot().cursor()};
}

absl::StatusOr<Stream> Client::Watch(std::string_view session, const WatchOptions& options) {
  wire::Request request = impl_->NewRequest(session);
  *request.mutable_watch() = Encode(options);
  PTYD_ASSIGN_OR_RETURN(Stream stream, impl_->Subscribe(std::move(request), options.manual_ack));
  stream.impl_->input().set_key_lifetime(options.key_lifetime);
  return stream;
}

absl::StatusOr<Stream> Client::WatchList(const WatchListOptions& options) {
  wire::Request request = impl_->NewRequest();
  request.mutable_watch_list()->set_activity(options.activity);
  return impl_->Subscribe(std::move(request), /*manual_ack=*/true);
}

absl::StatusOr<Written> Client::Write(std::string_view session, std::string_view data,
                                      const WriteOptions& options) {
  if (options.if_inputs || options.command)
    PTYD_RETURN_IF_ERROR(client::CheckShellCommands(server()));
  wire::Request request = impl_->NewRequest(session);
  wire::Write& write = *request.mutable_write() = Encode(options);
  write.set_writer(RandomUint64());
  wire::Written total;
  do {
    write.set_data(std::string(data.substr(write.offset(), kMaxWriteBytes)));
    write.set_end_input(options.end_input && data.size() - write.offset() <= kMaxWriteBytes);
    PTYD_ASSIGN_OR_RETURN(const Reply reply, impl_->Ask(request, Reply::kWritten, kNoTimeout));
    if (write.offset() == 0) total = reply.written();
    if (total.overtaken()) break;
    total.set_cursor(reply.written().cursor());
    write.set_offset(write.offset() + write.data().size());
  } while (write.offset() < data.size());
  return Decode(total, data);
}

absl::Status Client::EndCommand(std::string_view session, uint64_t id,
                                const ShellCommand::End& end) {
  wire::Request request = impl_->NewRequest(session);
  wire::CommandEnd& told = *request.mutable_end_command();
  told.set_id(id);
  told.set_exit_code(end.exit_code);
  told.set_duration_us(static_cast<uint64_t>(end.duration.count()));
  told.set_not_run(end.not_run);
  return impl_->Do(std::move(request));
}

absl::Status Client::Resize(std::string_view session, TerminalSize size, PixelSize pixels) {
  wire::Request request = impl_->NewRequest(session);
  *request.mutable_resize()->mutable_size() = Encode(size, pixels);
  return impl_->Do(std::move(request));
}

absl::Status Client::Signal(std::string_view session, int number, SignalTarget target) {
  // The Ctrl-C that led to this signal may also be ending ssh. A signal is never sent again after
  // a reconnect, so get any reconnect over with first.
  if (!endpoint().host.empty()) PTYD_RETURN_IF_ERROR(Check());
  wire::Request request = impl_->NewRequest(session);
  request.mutable_signal()->set_number(number);
  request.mutable_signal()->set_target(static_cast<wire::Signal::Target>(target));
  return impl_->Do(std::move(request));
}

absl::StatusOr<SessionInfo> Client::Wait(std::string_view session, Deadline deadline) {
  PTYD_ASSIGN_OR_RETURN(Stream stream, Watch(session, {.no_output = true}));
  while (!stream.session().outcome) {
    PTYD_ASSIGN_OR_RETURN(const std::optional<Event> event, stream.Next(deadline));
    if (!event) return MakeError(wire::Error::TIMED_OUT, "the session is still running");
  }
  return stream.session();
}

absl::StatusOr<SessionInfo> Client::Stop(std::string_view session) {
  wire::Request request = impl_->NewRequest(session);
  request.mutable_stop();
  return impl_->AskForSession(std::move(request));
}

std::vector<absl::StatusOr<SessionInfo>> Client::StopAll(const std::vector<std::string>& sessions) {
  std::vector<wire::Request> requests;
  for (const std::string& session : sessions)
    requests.emplace_back(impl_->NewRequest(session)).mutable_stop();
  std::vector<absl::StatusOr<SessionInfo>> results;
  for (const absl::StatusOr<Reply>& reply : client::RoundTrip::MakeAll(
           *impl_->link, requests, Reply::kSession, impl_->call_timeout, *impl_->cutoff)) {
    if (reply.ok()) {
      results.emplace_back(Decode(reply->session()));
    } else {
      results.emplace_back(reply.status());
    }
  }
  return results;
}

absl::Status Client::Remove(std::string_view session, const RemoveOptions& options) {
  wire::Request request = impl_->NewRequest(session);
  request.mutable_remove()->set_background(options.background);
  return impl_->Do(std::move(request));
}

Lease Client::NewLease() const {
  return {.token = RandomHex(kTokenDigits),
          .grace = endpoint().host.empty() ? std::chrono::seconds(0) : kReconnectGrace};
}

absl::Status Client::HoldLease(const Lease& lease) {
  wire::Request request = impl_->NewRequest();
  *request.mutable_hold_lease() = Encode(lease);
  PTYD_RETURN_IF_ERROR(impl_->Do(request));
  impl_->link->RememberLease(request.hold_lease());
  return absl::OkStatus();
}

absl::Status Client::DropLease(std::string_view session, const Lease& lease) {
  wire::Request request = impl_->NewRequest(session);
  *request.mutable_drop_lease() = Encode(lease);
  return impl_->Do(std::move(request));
}

absl::Status Client::KeepConnected(Deadline deadline) {
  return impl_->link->KeepConnected(deadline, *impl_->cutoff);
}

absl::StatusOr<std::vector<HistoryRecord>> Client::History(uint32_t limit) {
  PTYD_ASSIGN_OR_RETURN(HistoryResult result, SearchHistory({.limit = limit, .commands = false}));
  return std::move(result.records);
}

absl::StatusOr<HistoryResult> Client::SearchHistory(const HistoryQuery& query) {
  const bool filtered =
      query.since || query.until || query.uid || query.denials_only || !query.session.empty();
  if (filtered && !server().Has(feature::kHistoryFilters)) {
    return MakeError(wire::Error::UNSUPPORTED,
                     absl::StrCat("ptyd ", server().version, " is too old to filter history"));
  }
  wire::Request request = impl_->NewRequest(query.session);
  wire::History& history = *request.mutable_history() = Encode(query);
  if (query.uid) request.set_all_users(*query.uid != server().uid);
  HistoryResult result;
  // The pages come newest first.
  do {
    PTYD_ASSIGN_OR_RETURN(const Reply reply, impl_->Ask(request, Reply::kRecords));
    const auto& page = reply.records().records();
    for (auto record = page.rbegin(); record != page.rend(); ++record)
      result.records.push_back(Decode(*record));
    result.more = reply.records().more();
    if (page.empty() || result.records.size() >= query.limit) break;
    history.set_until_us(page.begin()->time_us());
    history.set_limit(query.limit - static_cast<uint32_t>(result.records.size()));
  } while (result.more);
  std::ranges::reverse(result.records);
  return result;
}

absl::StatusOr<Metrics> Client::ReadMetrics() {
  if (!server().Has(feature::kMetrics)) {
    return MakeError(wire::Error::UNSUPPORTED,
                     absl::StrCat("ptyd ", server().version, " is too old to give metrics"));
  }
  wire::Request request = impl_->NewRequest();
  request.mutable_metrics();
  PTYD_ASSIGN_OR_RETURN(const Reply reply, impl_->Ask(std::move(request), Reply::kMetrics));
  return Decode(reply.metrics());
}

absl::StatusOr<RecordingPage> Client::Export(std::string_view session, uint64_t offset) {
  wire::Request request = impl_->NewRequest(session);
  request.mutable_export_recording()->set_offset(offset);
  PTYD_ASSIGN_OR_RETURN(const Reply reply, impl_->Ask(std::move(request), Reply::kRecording));
  return Decode(reply.recording());
}

absl::StatusOr<RecordingList> Client::ListRecordings(const RecordingFilter& filter) {
  wire::Request request = impl_->NewRequest(filter.session);
  *request.mutable_list_recordings() = Encode(filter);
  if (filter.uid && filter.uid != server().uid) request.set_all_users(true);
  RecordingList list;
  do {
    PTYD_ASSIGN_OR_RETURN(const Reply reply, impl_->Ask(request, Reply::kRecordings));
    const wire::RecordingList& page = reply.recordings();
    for (const auto& recording : page.recordings()) list.recordings.push_back(Decode(recording));
    list.share_bytes = page.share_bytes();
    list.used_bytes = page.used_bytes();
    request.mutable_list_recordings()->set_page(page.next_page());
  } while (request.list_recordings().page() != 0);
  return list;
}

absl::Status Client::DeleteRecording(std::string_view session) {
  wire::Request request = impl_->NewRequest(session);
  request.mutable_delete_recording();
  return impl_->Do(std::move(request));
}

absl::StatusOr<SessionInfo> Client::StatusOrRecorded(std::string_view session) {
  absl::StatusOr<SessionInfo> kept = StatusForReading(session);
  const bool gone = GetErrorReason(kept.status()) == ErrorReason::kSessionNotFound;
  if (!gone || session.empty() || !server().Has(feature::kRecordOnRequest)) return kept;
  const absl::StatusOr<RecordingList> found = ListRecordings({.session = std::string(session)});
  if (GetErrorReason(found.status()) == ErrorReason::kSessionNotFound) return kept;
  PTYD_RETURN_IF_ERROR(found.status());
  if (found->recordings.empty()) return kept;
  SessionInfo recorded = found->recordings.back().session;
  recorded.gone = true;
  recorded.state = SessionState::kExited;
  recorded.outcome = recorded.outcome.value_or(Outcome{});
  return recorded;
}

absl::StatusOr<std::vector<SandboxInfo>> Client::ListSandboxes(const SandboxListOptions& options) {
  wire::Request request = impl_->NewSandboxRequest();
  request.mutable_list()->set_brief_activity(true);
  request.mutable_list()->set_answerable(options.answerable);
  PTYD_ASSIGN_OR_RETURN(const auto keepers, impl_->AskForList(std::move(request)));
  std::vector<SandboxInfo> sandboxes(keepers.size());
  std::ranges::transform(keepers, sandboxes.begin(), client::SandboxKeptBy);
  return sandboxes;
}

absl::StatusOr<SandboxInfo> Client::FindSandbox(std::string_view sandbox) {
  wire::Request request = impl_->NewSandboxRequest(sandbox);
  request.mutable_status();
  PTYD_ASSIGN_OR_RETURN(const SessionInfo keeper, impl_->AskForSession(std::move(request)));
  return client::SandboxKeptBy(keeper);
}

absl::StatusOr<SandboxStatus> Client::DescribeSandbox(std::string_view sandbox) {
  wire::SandboxQuery query;
  query.mutable_status();
  PTYD_ASSIGN_OR_RETURN(client::KeeperAnswer answer, impl_->AskKeeper(sandbox, std::move(query)));
  return std::move(answer.status);
}

absl::StatusOr<Reach> Client::DescribeReach(std::string_view sandbox) {
  wire::SandboxQuery query;
  query.mutable_reach();
  PTYD_ASSIGN_OR_RETURN(client::KeeperAnswer answer, impl_->AskKeeper(sandbox, std::move(query)));
  return std::move(answer.status.reach);
}

absl::Status Client::AnswerRequest(std::string_view sandbox, std::string_view host, bool allow) {
  wire::SandboxQuery query;
  query.mutable_answer()->set_host(std::string(host));
  query.mutable_answer()->set_allow(allow);
  return impl_->AskKeeper(sandbox, std::move(query)).status();
}

absl::StatusOr<uint32_t> Client::PublishPort(std::string_view sandbox, uint32_t port,
                                             uint32_t host_port) {
  wire::SandboxQuery query;
  query.mutable_publish()->set_port(port);
  query.mutable_publish()->set_host_port(host_port);
  PTYD_ASSIGN_OR_RETURN(const auto answer, impl_->AskKeeper(sandbox, std::move(query)));
  return answer.published_port;
}

absl::StatusOr<SandboxLog> Client::ReadSandboxLog(std::string_view sandbox,
                                                  const SandboxLogOptions& options) {
  wire::Request request = impl_->NewSandboxRequest(sandbox);
  *request.mutable_watch() = Encode(WatchOptions{});
  if (options.from_start) request.mutable_watch()->set_since(0);
  PTYD_ASSIGN_OR_RETURN(Stream stream, impl_->Subscribe(std::move(request), /*manual_ack=*/false));
  return SandboxLog(std::move(stream), options.follow);
}

absl::Status Client::RemoveSandbox(std::string_view sandbox) {
  wire::Request request = impl_->NewSandboxRequest(sandbox);
  request.mutable_remove();
  return impl_->Do(std::move(request));
}

}  // namespace ptyd
