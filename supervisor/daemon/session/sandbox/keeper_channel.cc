#include "supervisor/daemon/session/sandbox/keeper_channel.h"

#include <sys/epoll.h>

#include <cerrno>
#include <span>
#include <utility>
#include <variant>

#include "proto/errors.h"

namespace ptyd {

absl::Status SandboxEnded() {
  return MakeError(wire::Error::SESSION_ENDED, "the sandbox has ended");
}

class KeeperChannel::Question : public Subscription {
 public:
  Question(KeeperChannel& channel, Done done)
      : channel_(channel.shared_from_this()), id_(++channel.last_id_), done_(std::move(done)) {
    channel_->questions_[id_] = this;
  }
  ~Question() override { channel_->questions_.erase(id_); }

  uint64_t id() const { return id_; }

  void FailAfter(Duration delay, const absl::Status& cause) {
    timer_ = channel_->share_.After(delay, [this, cause] { Finish(cause); });
  }

  // It may destroy the question.
  void Finish(absl::StatusOr<std::string> result) {
    channel_->questions_.erase(id_);
    timer_.reset();
    std::exchange(done_, nullptr)(std::move(result));
  }

 private:
  std::shared_ptr<KeeperChannel> channel_;
  uint64_t id_;
  Done done_;
  std::unique_ptr<Subscription> timer_;
};

absl::Status KeeperChannel::Open(UniqueFd socket) {
  PTYD_ASSIGN_OR_RETURN(watch_,
                        share_.Watch(socket.get(), EPOLLIN, [this](uint32_t) { OnReadable(); }));
  channel_.emplace(std::move(socket), ipc::Blocking::kNo);
  return absl::OkStatus();
}

absl::Status KeeperChannel::Send(const keeper::Order& order, int attached) const {
  if (!channel_) return SandboxEnded();
  if (channel_->Send(order, std::span(&attached, attached < 0 ? 0 : 1))) return absl::OkStatus();
  if (errno == EPIPE || errno == ECONNRESET) return SandboxEnded();
  return WithReason(wire::Error::UNAVAILABLE,
                    ErrnoError(errno, "cannot reach the sandbox's keeper"));
}

std::unique_ptr<Subscription> KeeperChannel::Ask(uid_t asker, std::optional<std::string_view> query,
                                                 Duration patience, Done done) {
  auto question = std::make_unique<Question>(*this, std::move(done));
  absl::Status sent = channel_ ? absl::OkStatus() : SandboxEnded();
  if (query) sent = Send(keeper::Query{question->id(), asker, *query});
  // If the keeper has just gone, its last status may still be unread.
  if (sent.ok() || (channel_ && ReasonOf(sent) == wire::Error::SESSION_ENDED)) {
    question->FailAfter(patience,
                        MakeError(wire::Error::TIMED_OUT, "the sandbox's keeper does not answer"));
  } else {
    question->FailAfter(Duration::zero(), sent);
  }
  return question;
}

void KeeperChannel::OnReadable() {
  keeper::MessageBuffer buffer;
  const ipc::Received<keeper::Report> received = channel_->Receive(buffer);
  if (received.status == ipc::Arrival::kClosed) {
    watch_.reset();
    channel_.reset();
    for (const auto& [id, question] : questions_) question->FailAfter({}, SandboxEnded());
  }
  if (received.status != ipc::Arrival::kMessage) return;
  const auto* answer = std::get_if<keeper::Answer>(&received.message);
  answer != nullptr ? OnAnswer(*answer) : on_client_();
}

void KeeperChannel::OnAnswer(const keeper::Answer& answer) {
  if (answer.id == keeper::kLastStatus) {
    last_status_ = answer.answer;
    last_status_memory_.Resize(answer.answer.size());
  } else if (const auto question = questions_.find(answer.id); question != questions_.end()) {
    question->second->Finish(std::string(answer.answer));
  }
}

}  // namespace ptyd
