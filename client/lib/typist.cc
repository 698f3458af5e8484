#include "client/lib/typist.h"

#include <iterator>
#include <utility>

#include "base/random.h"
#include "client/lib/convert.h"
#include "proto/errors.h"
#include "proto/limits.h"

namespace ptyd::client {
namespace {

// Enough to hide a slow link's round trips, and far from the connection's limit of open requests.
constexpr size_t kMaxOpenWrites = 64;

}  // namespace

Typist::Typist(Link& link, Report report)
    : link_(link), report_(std::move(report)), writer_(RandomUint64()) {}

absl::Status Typist::Type(wire::Request request) {
  wire::Write& write = *request.mutable_write();
  if (queued_bytes_ + write.data().size() > kMaxWriteBytes) {
    return MakeError(wire::Error::LIMIT_REACHED,
                     "the limit of 1 MiB of input that the command has not read was reached");
  }
  write.set_writer(writer_);
  write.set_offset(offset_);
  offset_ += write.data().size();
  queued_bytes_ += write.data().size();
  waiting_.push_back(std::move(request));
  StartWaiting();
  return absl::OkStatus();
}

void Typist::Abandon() {
  waiting_.clear();
  // Newest first, lest a later write be delivered in the place of a withdrawn one.
  while (!open_.empty()) open_.erase(std::prev(open_.end()));
  queued_bytes_ = 0;
}

void Typist::StartWaiting() {
  while (!waiting_.empty() && open_.size() < kMaxOpenWrites) {
    const uint64_t offset = waiting_.front().write().offset();
    const auto done = [this, offset](const auto& reply) { OnAnswer(offset, reply); };
    const auto [write, added] =
        open_.try_emplace(offset, link_, std::move(waiting_.front()), wire::Reply::kWritten, done);
    waiting_.pop_front();
    write->second.Start();
  }
}

void Typist::OnAnswer(uint64_t offset, const absl::StatusOr<wire::Reply>& reply) {
  const auto write = open_.extract(offset);
  const std::string& data = write.mapped().request().write().data();
  queued_bytes_ -= data.size();
  if (reply.ok()) {
    report_(Decode(reply->written(), data));
  } else {
    report_(reply.status());
  }
  StartWaiting();
}

}  // namespace ptyd::client
