#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "ptyd/session.h"
#include "ptyd/stream.h"
#include "ptyd/waiting.h"

// A server and the test that calls it must share a network and /tmp, and still be confined. So
// sessions can run in one sandbox. The first spawn that names it makes it:
//
//   client.Spawn({.argv = {"npm", "start"}, .profile = "agent", .sandbox = "shop"});
//   for (const auto& file : client.DescribeSandbox("shop")->flagged) Review(file.path);
//   client.RemoveSandbox("shop");
//
// These are the results of Client's calls on sandboxes. What runs inside chooses some of the paths
// and hosts in them, so escape those before showing them.
namespace ptyd {

struct SandboxInfo {
  std::string id;
  std::string name;
  // Of its keeper, the process that holds it open.
  std::string unit_name;
  uid_t uid = 0;
  std::string owner;
  std::string profile;
  // Where it looked for its project.
  std::string directory;
  SessionState state = SessionState::kStarting;
  std::optional<WallTime> started_at;
};

struct SandboxListOptions {
  // In place of the caller's own: those of any user whose requests the caller may answer.
  bool answerable = false;
};

class Client;

// The caller's own, and those of others for which the caller is an approver.
absl::StatusOr<std::vector<SandboxInfo>> SandboxesOfConcern(Client& client);

// What a sandbox without the host's network can reach, and what it has tried to.
struct Reach {
  // A connection waits for a person's answer.
  struct Request {
    std::string host;
    uint32_t port = 0;
    WallTime since;
    WallTime expires;
  };
  struct Refusal {
    std::string host;
    // 0 if the look-up of its name was refused.
    uint32_t port = 0;
    // What decided, such as "unlisted", and the same for people.
    std::string rule;
    std::string text;
    // How often, and when last.
    uint64_t count = 0;
    WallTime last;
    // Client::AnswerRequest could lift it. Otherwise only a change of the policy can.
    bool answerable = false;
  };
  struct Answer {
    std::string host;
    uint32_t port = 0;
    bool allow = false;
    uid_t uid = 0;
  };
  struct Published {
    uint32_t port = 0;
    uint32_t host_port = 0;
  };

  // As the policy has them.
  std::vector<std::string> hosts;
  std::vector<std::string> denied_hosts;
  std::vector<uint32_t> host_ports;
  // A connection to a host that is not listed waits for a person's answer.
  bool asks = false;
  bool may_publish = false;

  // Oldest first. Only the latest refusals are kept, and one that is allowed later is dropped.
  std::vector<Request> requests;
  std::vector<Refusal> refusals;
  std::vector<Answer> answers;
  std::vector<Published> published;
  // The relay has died, so nothing can be reached any more.
  bool closed = false;
};

// "example.org:443", or only the host if `port` is 0. Client::AnswerRequest takes this form.
std::string HostAndPort(std::string_view host, uint32_t port);

// A file that a program outside would run or obey, and that the sandbox has made or changed.
struct FlaggedFile {
  std::string path;
  // Such as "appeared, and git runs it as a hook".
  std::string reason;
};

struct SandboxStatus {
  std::string project;
  // Besides /tmp.
  std::vector<std::string> writable;
  // Shown read-only, though they lie in a hidden or writable place.
  std::vector<std::string> readable;
  std::vector<std::string> hidden;
  // Kept read-only, because programs outside would run what they say.
  std::vector<std::string> protected_paths;
  // Where its private home is kept on the host. Empty if it has none.
  std::string private_home;
  // It has the host's network. Otherwise it has its own loopback, and `reach`.
  bool network = false;
  Reach reach;
  // Its processes see no others.
  bool own_processes = false;
  // Clients work inside, for this sandbox's sessions.
  bool inner_socket = false;
  std::vector<FlaggedFile> flagged;
  // If set, there may be more flagged files, for this reason.
  std::string flagged_incomplete;
};

// One line of a sandbox's log. A field that does not apply is empty or unset.
struct SandboxLogEntry {
  std::optional<WallTime> time;
  // "allowed", "closed", "denied", "failed", "waiting", "approved", "rejected" or "published".
  // Empty if the line is not about the network.
  std::string verdict;
  std::string host;
  uint32_t port = 0;
  std::string rule;
  // Bytes, as seen from inside.
  std::optional<uint64_t> sent;
  std::optional<uint64_t> received;
  // For people.
  std::string text;
};

struct SandboxLogOptions {
  // Start with the lines that are still kept, and not at the present end.
  bool from_start = true;
  // Go on until the sandbox ends, and not only to the present end.
  bool follow = false;
};

// Reads a sandbox's log. Client::ReadSandboxLog opens one, which shares that Client's thread.
class SandboxLog {
 public:
  SandboxLog(Stream stream, bool follow);

  // Nullopt at the deadline, and once ended(). Lines that are no longer kept become one entry whose
  // verdict is "gap".
  absl::StatusOr<std::optional<SandboxLogEntry>> Next(Deadline deadline = kNoDeadline);
  bool ended() const { return ended_; }
  // As Stream's.
  int fd() const { return stream_.fd(); }

 private:
  std::optional<SandboxLogEntry> TakeLine();

  Stream stream_;
  bool follow_;
  bool ended_ = false;
  // A gap has taken the start of the next line.
  bool cut_ = false;
  std::string text_;
  size_t taken_ = 0;
};

}  // namespace ptyd
