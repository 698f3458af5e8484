#include "supervisor/helpers/keeper/view/guard/guard.h"

#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <csignal>
#include <cstdlib>
#include <string>
#include <utility>

#include "base/escape.h"
#include "base/socket.h"
#include "supervisor/helpers/launch/report.h"
#include "supervisor/ipc/keeper_messages.h"

namespace ptyd {
namespace {

constexpr std::chrono::seconds kLookPatience{12};
constexpr char kPatrolIsGone[] = "the process that looks for them has died";

[[noreturn]] void BecomePatrol(const Baseline& baseline, int socket, int init) {
  // A stop signals the whole unit, but the last survey comes after that.
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, nullptr);
  prctl(PR_SET_NAME, "ptyd-patrol");
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // The keeper's peers must see its descriptors close.
  if (dup2(socket, STDIN_FILENO) < 0 || dup2(init, STDOUT_FILENO) < 0) _exit(EXIT_FAILURE);
  close_range(STDERR_FILENO, UINT_MAX, 0);
  patrol::Run(baseline, UniqueFd(STDIN_FILENO), STDOUT_FILENO);
  _exit(EXIT_SUCCESS);
}

}  // namespace

Guard::Guard(helper::EventLoop& loop, SandboxLog& log, const Baseline& baseline, int init)
    : loop_(loop), log_(log) {
  absl::StatusOr<SocketPair> sockets = MakeSocketPair(SOCK_SEQPACKET);
  patrol_pid_ = RequireForSandbox(sockets.ok() ? fork() : -1, "watch its protected paths");
  if (patrol_pid_ == 0) BecomePatrol(baseline, sockets->theirs.get(), init);
  patrol_.emplace(std::move(sockets->ours), ipc::Blocking::kNo);
  patrol_watch_ = loop_.Watch(patrol_->fd(), EPOLLIN, [this](uint32_t) { OnPatrolReadable(); });
}

Guard::~Guard() {
  kill(patrol_pid_, SIGKILL);
  waitpid(patrol_pid_, nullptr, 0);
}

void Guard::Look(Findings done) {
  const uint64_t look = ++looks_;
  waiters_[look] = {std::move(done), loop_.After(kLookPatience, [this, look] {
                      AnswerUpTo(look, "the search for them did not end in time");
                    })};
  if (!patrol_watch_) return AnswerUpTo(look, kPatrolIsGone);
  patrol_->Send(patrol::Look{look});
}

void Guard::OnPatrolReadable() {
  keeper::MessageBuffer buffer;
  const ipc::Received<patrol::Report> received = patrol_->Receive(buffer);
  if (received.status == ipc::Arrival::kClosed) {
    patrol_watch_.reset();
    log_.Journal("unwatched", "the process that watches its protected paths has died");
    return AnswerUpTo(looks_, kPatrolIsGone);
  }
  if (received.status != ipc::Arrival::kMessage) return;
  const auto& findings = std::get<patrol::Findings>(received.message);
  wire::SandboxStatus found;
  if (!found.ParseFromString(std::string(findings.status))) return;
  LogNews(found);
  last_ = std::move(found);
  AnswerUpTo(findings.look, nullptr);
}

void Guard::LogNews(const wire::SandboxStatus& found) {
  const auto tell = [this](const std::string& news) {
    log_.Write(EscapeUnreadable(news));
    log_.Journal("flagged", news);
  };
  for (const wire::FlaggedFile& file : found.flagged()) {
    if (std::ranges::count(last_.flagged(), file.path(), &wire::FlaggedFile::path) == 0)
      tell("flagged " + file.path() + ": " + file.reason());
  }
  if (!found.flagged_incomplete().empty() && last_.flagged_incomplete().empty())
    tell("flagged files may be missed: " + found.flagged_incomplete());
}

void Guard::AnswerUpTo(uint64_t look, const char* failure) {
  wire::SandboxStatus status = last_;
  if (failure != nullptr) status.set_flagged_incomplete(failure);
  while (!waiters_.empty() && waiters_.begin()->first <= look) {
    waiters_.extract(waiters_.begin()).mapped().done(status);
  }
}

}  // namespace ptyd
