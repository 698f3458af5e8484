#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "ptyd/errors.h"
#include "ptyd/metrics.h"
#include "ptyd/requests.h"
#include "ptyd/sandbox.h"
#include "ptyd/session.h"
#include "ptyd/stream.h"
#include "ptyd/waiting.h"

// The way into the library: connect to a supervisor, then start and control sessions through it.
//
//   absl::StatusOr<ptyd::Client> client = ptyd::Client::Connect();
//   absl::StatusOr<ptyd::SessionInfo> session = client->Spawn({.argv = {"make"}});
//   session = client->With({.canceller = canceller}).Wait(session->id);
namespace ptyd {

// Names exactly one supervisor: `socket_path`, else the user's own daemon if `user`, else
// $PTYD_SOCKET, else the system's. No other is ever tried. Inside a sandbox that allows sessions,
// its inner socket stands for both the user's daemon and the system's.
struct Endpoint {
  std::string socket_path;
  bool user = false;
  // Who must be listening. Unset: root, or for any socket but the system's also the caller.
  std::optional<uid_t> peer_uid;
  // "[USER@]HOST": reach it through ssh. The other fields then apply on that host.
  std::string host;
};

struct ConnectOptions {
  Endpoint endpoint;
  // If set, only this owner's sessions exist, and spawns belong to it.
  std::string owner;
  // Also look among other users' sessions. Needs root or polkit's consent.
  bool all_users = false;
  // How long to keep trying after the connection breaks. Zero fails at once.
  std::chrono::milliseconds reconnect_timeout = std::chrono::seconds(60);
  // Connect even to a daemon whose policy is broken, which still serves the sessions that it has.
  // ServerInfo then has no `manager` and no `policy_path`.
  bool allow_broken_policy = false;
  // With `all_users`: be refused where polkit would ask for a password.
  bool no_ask_password = false;
  // For sessions that a person names. A `session` that names nothing as it stands can be the start
  // of an id, such as "pty_3fa8"; and with `all_users`, the name of another user's session.
  bool loose_sessions = false;
};

// For Client::With. What is left unset stays as the Client has it. A call that is cancelled or
// times out may still take effect.
struct CallOptions {
  // As in ConnectOptions. An empty one sees the sessions of all owners.
  std::optional<std::string> owner;
  // For each of the supervisor's answers, as with Client::set_call_timeout.
  std::optional<std::chrono::milliseconds> timeout;
  // From this time on, whatever needs the supervisor fails with kTimedOut: writes, waits and
  // streams too.
  std::optional<Deadline> deadline;
  std::optional<Canceller> canceller;
};

// One connection to a supervisor, with blocking calls and no thread of its own.
//
// One thread at a time may use a Client and its Streams; Clone gives another thread its own. When
// the connection breaks, open calls and streams make it again and carry on, and nothing happens
// twice. `session` is always an id, a name or a unit name.
class Client {
 public:
  // Succeeds only if the supervisor is who it should be, answers in time, and can start commands.
  static absl::StatusOr<Client> Connect(const ConnectOptions& options = {});

  Client(Client&& other) noexcept;
  Client& operator=(Client&& other) noexcept;
  ~Client();

  // Another Client of the same supervisor, for `owner`, which connects when first used (over ssh,
  // by a process of its own). Safe while another thread uses this one.
  absl::StatusOr<Client> Clone(std::string owner) const;

  // A Client on this same connection, and so for the same thread, whose calls and streams have
  // `options`. This one is unchanged. It is cheap, so make one for a single call:
  //
  //   client.With({.owner = "agent", .timeout = 5s}).List();
  //
  // The connection and its leases last until all Clients and Streams on it are destroyed.
  [[nodiscard]] Client With(const CallOptions& options) const;

  // As Connect found it. Safe while another thread uses this Client.
  const ServerInfo& server() const;
  const Endpoint& endpoint() const;
  Surroundings surroundings() const;

  // The setters change this Client for all later calls. Open streams keep their owner.
  const std::string& owner() const;
  void set_owner(std::string owner);

  // Also for the streams that it has opened. A cancelled call may still take effect.
  void set_canceller(std::optional<Canceller> canceller);
  // For each answer but Write's. The default leaves a person time to answer polkit: 2 minutes.
  void set_call_timeout(std::chrono::milliseconds timeout);

  // Whether the supervisor can still start commands.
  absl::Status Check();
  // Goes further than Check: takes a spawn in each profile that the caller may use through every
  // step but the command itself. That leaves no session and no history.
  absl::StatusOr<Readiness> TryProfiles();

  // Returns once the exec has succeeded.
  absl::StatusOr<SessionInfo> Spawn(const SpawnOptions& options);
  // What Spawn would decide, and why. Starts nothing.
  absl::StatusOr<Explanation> Explain(const SpawnOptions& options);
  // The same for a connection from that command's sandbox to "HOST" or "HOST:PORT". With no
  // `argv`, it is about any command of the profile.
  absl::StatusOr<Explanation> ExplainReach(const SpawnOptions& options, std::string_view host);

  // Oldest first.
  absl::StatusOr<std::vector<SessionInfo>> List(const ListOptions& options = {});
  absl::StatusOr<SessionInfo> Status(std::string_view session);
  // For a caller who goes on to read the session. With `all_users` it needs polkit's consent to
  // read, and not that to list as well, and a live session has no `usage` or `activity`.
  absl::StatusOr<SessionInfo> StatusForReading(std::string_view session);
  absl::StatusOr<SessionInfo> Update(std::string_view session, const UpdateOptions& options);
  // The same rules hold as for SpawnOptions::name. The old name is free at once.
  absl::StatusOr<SessionInfo> Rename(std::string_view session, std::string_view name);
  // Ends the stream of each viewer that has a WatchOptions::place, with kDetached.
  absl::StatusOr<SessionInfo> Detach(std::string_view session);

  // Exact bytes, at most 1 MiB. Never waits for output. What has left the ring comes from the
  // session's recording, if it has one, and so does all of it once the session is gone.
  absl::StatusOr<Chunk> Read(std::string_view session, uint64_t since = 0, uint32_t max_bytes = 0);
  absl::StatusOr<Snapshot> QueryScreen(std::string_view session, std::string_view query);
  absl::StatusOr<Stream> Watch(std::string_view session, const WatchOptions& options = {});
  absl::StatusOr<Stream> WatchList(const WatchListOptions& options = {});

  // Returns once the terminal has taken all of `data`, which can be of any size.
  absl::StatusOr<Written> Write(std::string_view session, std::string_view data,
                                const WriteOptions& options = {});
  // Tells how the session's last ShellCommand ended. Nothing happens if `id` is another's, or if
  // that has been told already.
  absl::Status EndCommand(std::string_view session, uint64_t id, const ShellCommand::End& end);
  absl::Status Resize(std::string_view session, TerminalSize size, PixelSize pixels = {});
  absl::Status Signal(std::string_view session, int number,
                      SignalTarget target = SignalTarget::kMain);

  // The session once it has exited, or kTimedOut.
  absl::StatusOr<SessionInfo> Wait(std::string_view session, Deadline deadline = kNoDeadline);
  // Returns when no process is left. The output is kept.
  absl::StatusOr<SessionInfo> Stop(std::string_view session);
  // The same for all of them at once, with a result for each.
  std::vector<absl::StatusOr<SessionInfo>> StopAll(const std::vector<std::string>& sessions);
  // Stops the session and forgets it.
  absl::Status Remove(std::string_view session, const RemoveOptions& options = {});

  // A random token, with the grace that suits this endpoint.
  Lease NewLease() const;
  // This Client holds `lease` until it is destroyed, and again after each reconnect.
  absl::Status HoldLease(const Lease& lease);
  // The session lives on without its lease.
  absl::Status DropLease(std::string_view session, const Lease& lease);
  // Only a Client that is in use notices a broken connection. A lease holder with nothing else to
  // do waits here: until the deadline (OK), a cancel, or a reconnect that failed.
  absl::Status KeepConnected(Deadline deadline = kNoDeadline);
  // For poll loops: call KeepConnected(kNoWait) when it is readable. Its Streams' fd is the same.
  int fd() const;

  // The newest `limit` records, oldest first. Zero takes the daemon's default.
  absl::StatusOr<std::vector<HistoryRecord>> History(uint32_t limit = 0);
  // With a filter, a daemon without the feature "history-filters" gives kUnsupported.
  absl::StatusOr<HistoryResult> SearchHistory(const HistoryQuery& query);
  // The caller's figures or, with `all_users`, everybody's. They are not kept by owner.
  absl::StatusOr<Metrics> ReadMetrics();
  // `offset` is the `next_offset` of the page before.
  absl::StatusOr<RecordingPage> Export(std::string_view session, uint64_t offset = 0);
  // These two give kUnsupported with a daemon that lacks the feature "record-on-request".
  absl::StatusOr<RecordingList> ListRecordings(const RecordingFilter& filter = {});
  // Only one that its spawn asked for, once it is no longer open.
  absl::Status DeleteRecording(std::string_view session);
  // Like StatusForReading, but a session that is gone is described by its recording, if it has one.
  // Its result is kLost if the recording does not have it.
  absl::StatusOr<SessionInfo> StatusOrRecorded(std::string_view session);

  // `sandbox` is a name or an id. A daemon without the feature "shared-sandboxes" gives
  // kUnsupported.

  // Oldest first.
  absl::StatusOr<std::vector<SandboxInfo>> ListSandboxes(const SandboxListOptions& options = {});
  absl::StatusOr<SandboxInfo> FindSandbox(std::string_view sandbox);
  // Looks for flagged files first. A sandbox that ended with the session for which it was made
  // still answers, with how it was at its end, until that session is removed.
  absl::StatusOr<SandboxStatus> DescribeSandbox(std::string_view sandbox);
  // Only that part of its status, which is quick. An approver who is another user gives the id.
  absl::StatusOr<Reach> DescribeReach(std::string_view sandbox);
  // Allows or denies "HOST" or "HOST:PORT" for as long as the sandbox lasts, whether or not a
  // request for it waits. Only for the profile's approvers.
  absl::Status AnswerRequest(std::string_view sandbox, std::string_view host, bool allow);
  // Makes `port` reachable on 127.0.0.1 of the supervisor's host, and returns the port there.
  // Without `host_port`, that is the same number if it is free.
  absl::StatusOr<uint32_t> PublishPort(std::string_view sandbox, uint32_t port,
                                       uint32_t host_port = 0);
  absl::StatusOr<SandboxLog> ReadSandboxLog(std::string_view sandbox,
                                            const SandboxLogOptions& options = {});
  // Stops its sessions, and ends it.
  absl::Status RemoveSandbox(std::string_view sandbox);

 private:
  class Impl;

  explicit Client(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl_;
};

}  // namespace ptyd
