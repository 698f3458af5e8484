// Any requests, in any order, through the real server and core, while commands start, print and
// end, time passes, and the daemon is killed.

#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "proto/errors.h"
#include "supervisor/daemon/server/peer.h"
#include "supervisor/daemon/server/requests.h"
#include "supervisor/daemon/session/describe.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/session/fake_host.h"

namespace ptyd::fuzz {
namespace {

using test::FakeCommand;
using test::FakeHost;

constexpr int kMaxSteps = 48;
// One costs as much as twenty other steps.
constexpr int kMaxRestarts = 2;
constexpr size_t kUnknownField = 2000;

// The dictionary names requests by their places here.
std::vector<wire::Request::BodyCase> SortedRequests() {
  std::vector<wire::Request::BodyCase> served = ServedRequests();
  std::ranges::sort(served);
  return served;
}

// One connection of alice's, which checks each reply.
class Client {
 public:
  Client(Services& services, Share& share) {
    SocketPair pair = MakeSocketPair(SOCK_STREAM).value();
    socket_ = std::move(pair.theirs);
    peer_.emplace(services, std::move(pair.ours), Credentials{.uid = test::kAliceUid}, share,
                  [this] { peer_.reset(); });
    Require(peer_->Start().ok(), "a connection starts");
    wire::Request hello;
    hello.mutable_hello()->set_version(kProtocolVersion);
    Send(hello);
  }

  void Send(wire::Request request) {
    request.set_id(++last_id_);
    std::string frame;
    Require(AppendFrame(request, frame).ok(), "a small request fits in a frame");
    const ssize_t sent = send(socket_.get(), frame.data(), frame.size(), MSG_DONTWAIT);
    Require(sent == std::ssize(frame), "the daemon takes requests");
    if (!request.has_ack() && !request.has_cancel()) open_[last_id_] = {request};
  }

  // Whether there were any.
  bool ReadReplies() {
    std::array<char, 64 * kKiB> buffer;
    const ssize_t count = recv(socket_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
    Require(count != 0, "a request that parses costs no connection");
    if (count < 0) return false;
    decoder_.Feed({buffer.data(), static_cast<size_t>(count)});
    while (const std::optional<std::string_view> frame = decoder_.Next().value()) {
      wire::Reply reply;
      Require(reply.ParseFromString(std::string(*frame)), "a reply parses");
      Check(reply);
    }
    return true;
  }

  void RequireAllAnswered() const {
    for (const auto& [id, open] : open_) {
      Require(open.request.has_watch_list(), "with no session left, only lists are still watched");
    }
  }

 private:
  struct Open {
    wire::Request request;
    // Of a watch, once it has begun.
    std::optional<uint64_t> cursor;
  };

  void Check(const wire::Reply& reply) {
    const auto found = open_.find(reply.id());
    Require(found != open_.end(), "a reply answers an open request");
    Open& open = found->second;
    if (reply.has_session()) CheckSession(open, reply.session());
    if (reply.event().has_state()) CheckSession(open, reply.event().state());
    for (const wire::Session& session : reply.sessions().sessions()) CheckSession(open, session);
    if (reply.has_event()) return CheckEvent(open, reply.event());
    if (open.request.has_watch() && reply.has_session()) {
      const wire::Watch& watch = open.request.watch();
      open.cursor = watch.has_since() ? watch.since() : reply.session().cursor();
    } else {
      open_.erase(found);
    }
  }

  static void CheckSession(const Open& open, const wire::Session& session) {
    Require(session.uid() == test::kAliceUid, "no other user's session is shown");
    Require(open.request.owner().empty() || open.request.owner() == session.owner(),
            "no other owner's session is shown");
    Require(session.has_outcome() == (session.state() == wire::STATE_EXITED),
            "a session has an outcome once it has exited");
  }

  static void CheckEvent(Open& open, const wire::Event& event) {
    if (event.has_gap()) {
      Require(open.cursor == event.gap().from(), "a gap starts where the output stopped");
      open.cursor = event.gap().to();
    } else if (event.has_output()) {
      Require(open.cursor == event.output().cursor(), "each byte comes once, in order");
      open.cursor = event.output().cursor() + event.output().data().size();
    }
  }

  UniqueFd socket_;
  std::optional<Peer> peer_;
  FrameDecoder decoder_;
  uint64_t last_id_ = 0;
  std::map<uint64_t, Open> open_;
};

class World {
 public:
  World() {
    host_.gatekeeper.grant.quotas = {.per_uid = 4, .per_owner = 2};
    bobs_ = Portrait(*host_.Run(test::SpawnNamed("a"), test::kBobUid).value());
    Require(host_.Run(test::SpawnNamed("a")).ok(), "a spawn works");
    Connect();
  }

  void Step(Script& script) {
    const size_t step = script.Pick(64);
    const size_t choice = step % 32;
    if (choice < 24) {
      clients_.at(choice % 2)->Send(MakeRequest(script));
    } else if (choice < 29) {
      PlayCommand(script);
    } else if (choice == 29) {
      host_.loop.Run(std::chrono::milliseconds(script.Pick() * 4));
    } else if (choice == 30) {
      clients_[0].emplace(*services_, share_);
    } else if (++restarts_ <= kMaxRestarts) {
      Restart();
    }
    // Otherwise the daemon meets this step together with the next.
    if (step < 32) Settle();
  }

  void Finish() {
    Settle();
    Require(Portrait(*host_.sessions().front()) == bobs_, "bob's session is untouched");
    for (Session* session : host_.sessions()) session->Remove({});
    while (!host_.backend.units().empty()) {
      host_.backend.units().begin()->second.End(wire::Outcome::STOPPED);
    }
    Settle();
    Require(host_.store.fds.empty() && host_.core->registry.sessions().empty(), "nothing is left");
    for (const auto& client : clients_) client->RequireAllAnswered();
    Disconnect();
  }

 private:
  static std::string Portrait(const Session& session) {
    return Describe(session, Detail::kBrief).SerializeAsString();
  }

  // The script chooses the kind and the session, and gives the body's bytes as they are.
  wire::Request MakeRequest(Script& script) const {
    static const std::vector<wire::Request::BodyCase> kServed = SortedRequests();
    const size_t kind = script.Pick(kServed.size() + 1);
    const size_t field = kind < kServed.size() ? static_cast<size_t>(kServed[kind]) : kUnknownField;
    const size_t target = script.Pick();
    std::string body(script.Text().substr(0, 112));
    if (field == wire::Request::kSpawn) body.insert(0, test::SpawnNamed("").SerializeAsString());
    // The tag as a varint of two bytes, and the length as one of one.
    const size_t tag = field << 3 | 2;
    const std::string head = {static_cast<char>(tag | 0x80), static_cast<char>(tag >> 7),
                              static_cast<char>(body.size())};
    wire::Request request;
    if (!request.ParseFromString(head + body)) request.Clear();
    // The fake back end plays only commands on terminals.
    if (request.has_spawn()) request.mutable_spawn()->clear_pipes();
    if ((target & 0x80) != 0) request.set_owner("agent");
    request.set_all_users((target & 0x40) != 0);
    const std::vector<Session*> sessions = host_.sessions();
    const stored::Spec& spec = sessions.at((target & 7) % sessions.size())->spec();
    const std::array<std::string, 4> keys = {spec.id(), spec.name(), spec.unit_name(), ""};
    request.set_session(keys.at(target >> 3 & 3));
    return request;
  }

  void PlayCommand(Script& script) {
    std::vector<Session*> live;
    for (const auto& [sequence, session] : host_.core->registry.sessions()) {
      if (session->spec().uid() == test::kAliceUid && !session->exited()) {
        live.push_back(session.get());
      }
    }
    if (live.empty()) return;
    const Session& session = *live[script.Pick(live.size())];
    FakeCommand& command = host_.CommandOf(session);
    const size_t choice = script.Pick(8);
    if (choice < 2) {
      command.Report(choice == 0 ? LaunchReport::kExecuting : LaunchReport::kCommandNotFound);
    } else if (choice == 2) {
      command.listener->OnUnitStopping();
    } else if (choice == 3) {
      command.End(command.told_to_stop ? wire::Outcome::STOPPED : wire::Outcome::SUCCESS);
    } else {
      host_.Print(session, std::string(script.Pick() * 2, 'x'));
    }
  }

  void Restart() {
    Disconnect();
    std::map<std::string, std::string> settled;
    for (const Session* session : host_.sessions()) {
      if (session->status().state() != wire::STATE_STARTING) {
        settled[session->id()] = session->status().SerializeAsString();
      }
    }
    host_.Restart();
    for (const auto& [id, status] : settled) {
      const absl::StatusOr<Session*> session = host_.core->registry.Find({}, id);
      Require(session.ok() && (*session)->status().SerializeAsString() == status,
              "a restart changes no session");
    }
    Connect();
  }

  void Connect() {
    FakeHost::Core& core = *host_.core;
    services_.emplace(Services{host_.backend, host_.gatekeeper, host_.audit, core.registry,
                               core.sandboxes, core.spawner, core.leases, host_.extras,
                               host_.extras, host_.shares, host_.loop_figures});
    for (auto& client : clients_) client.emplace(*services_, share_);
    Settle();
  }

  void Disconnect() {
    for (auto& client : clients_) client.reset();
    host_.loop.Run();
    size_t command_lines = 0;
    for (const auto& [sequence, session] : host_.core->registry.sessions()) {
      if (&session->share() == &share_) command_lines += session->encoded_argv().size();
    }
    Require(share_.open_requests.used() == 0 && share_.memory.used() == command_lines,
            "the share is given back");
    for (const Session* session : host_.sessions()) Require(session->viewers() == 0, "no viewer");
  }

  void Settle() {
    do {
      host_.loop.Run();
    } while (clients_[0]->ReadReplies() || clients_[1]->ReadReplies());
  }

  FakeHost host_;
  Share& share_ = host_.shares.Of(test::kAliceUid);
  std::optional<Services> services_;
  std::array<std::optional<Client>, 2> clients_;
  std::string bobs_;
  int restarts_ = 0;
};

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const google::protobuf::LogSilencer about_strings_that_are_not_utf8;
  Script script(Bytes(data, size));
  World world;
  for (int step = 0; step < kMaxSteps && !script.done(); ++step) world.Step(script);
  world.Finish();
  return 0;
}

}  // namespace ptyd::fuzz
