#include "tests/support/system_test.h"

#include "base/socket.h"
#include "tests/support/connection.h"

namespace ptyd::test {
namespace {

void RemoveAll(const Daemon& daemon, bool sandboxes) {
  Connection connection(daemon.socket_path(), daemon.user());
  wire::Request list;
  list.set_all_users(daemon.mode() == Mode::kSystem);
  list.set_sandboxes(sandboxes);
  list.mutable_list();
  while (true) {
    const wire::Reply page = connection.Call(list);
    if (page.sessions().sessions().empty()) return;
    std::vector<uint64_t> removals;
    for (const wire::Session& session : page.sessions().sessions()) {
      wire::Request remove = RequestOn(session.id());
      remove.mutable_remove();
      removals.push_back(connection.Send(remove));
      if (removals.size() == 256) break;
    }
    for (const uint64_t id : removals) {
      const wire::Reply reply = connection.Receive(id);
      if (reply.has_error() && reply.error().reason() != wire::Error::SESSION_NOT_FOUND) {
        Abandon("cannot remove a session: " + reply.error().message());
      }
    }
  }
}

}  // namespace

void SystemTest::TearDown() {
  if (mode() == Mode::kDirect) {
    for (const auto& [user, running] : daemons_) running->Stop();
    return;
  }
  for (auto& [changed, policy] : policies_) {
    policy.reset();
    changed->Restart();
  }
  // Tests of clients reach the system's daemon without asking for it.
  if (mode() == Mode::kSystem) daemon();
  for (const auto& [user, running] : daemons_) {
    if (!ConnectUnix(running->socket_path()).ok()) running->Start();
    for (const bool sandboxes : {false, true}) RemoveAll(*running, sandboxes);
  }
}

Daemon& SystemTest::daemon(const std::string& user) {
  const std::string runs_as = mode() == Mode::kSystem ? "root" : user;
  if (!daemons_.contains(runs_as)) {
    daemons_.emplace(runs_as, std::make_unique<Daemon>(mode(), runs_as));
  }
  return *daemons_.at(runs_as);
}

void SystemTest::UsePolicy(const std::string& toml, const std::string& user) {
  Daemon& target = daemon(user);
  std::unique_ptr<ScopedFile>& policy = policies_[&target];
  policy.reset();
  policy = std::make_unique<ScopedFile>(target.policy_path(), toml, target.user());
  target.Restart();
}

Command SystemTest::PtyctlCommand(const Args& args, const std::string& user) {
  Args argv = daemon(user).ClientOptions();
  argv.insert(argv.begin(), "ptyctl");
  argv.insert(argv.end(), args.begin(), args.end());
  return {.argv = argv, .user = user};
}

Finished SystemTest::Ptyctl(const Args& args, const std::string& user) {
  return Execute(PtyctlCommand(args, user));
}

std::string SystemTest::PtyctlOk(const Args& args, const std::string& user) {
  return OutputOf(PtyctlCommand(args, user));
}

Json SystemTest::PtyctlJson(const Args& args, const std::string& user) {
  Args with_json = args;
  with_json.insert(with_json.begin(), "--json");
  return Json::Parse(PtyctlOk(with_json, user));
}

std::string SystemTest::Spawn(const std::string& script, const Args& options,
                              const std::string& user) {
  Args args = options;
  args.insert(args.begin(), "spawn");
  args.insert(args.end(), {"--", "sh", "-c", script});
  return PtyctlOk(args, user);
}

Json SystemTest::StatusOf(const std::string& id, const std::string& user) {
  return PtyctlJson({"status", id}, user);
}

std::string SystemTest::RawOutput(const std::string& id, const std::string& user) {
  const Finished read = Ptyctl({"read", "--raw", id}, user);
  if (read.status != 0) Abandon("cannot read " + id + ": " + read.err);
  return read.out;
}

std::string SystemTest::AwaitOutput(const std::string& id, const std::string& text,
                                    const std::string& user) {
  return Process(PtyctlCommand({"read", "--raw", "--follow", id}, user)).Expect(text);
}

Json SystemTest::AwaitEnd(const std::string& id, const std::string& user) {
  Ptyctl({"wait", id}, user);
  return StatusOf(id, user);
}

}  // namespace ptyd::test
