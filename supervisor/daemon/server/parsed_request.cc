#include "supervisor/daemon/server/parsed_request.h"

#include "proto/limits.h"

namespace ptyd {
namespace {

// The call, its task and its timers.
constexpr size_t kCallBytes = 1 * kKiB;
// Such a request always fits, so that a user who is at the limit can still stop the cause.
constexpr size_t kSmallBytes = 6 * kKiB;
// A larger one must leave some room, so that ordinary spawns and writes go on working.
constexpr size_t kOrdinaryBytes = 256 * kKiB;

google::protobuf::ArenaOptions GrowingBlocks() {
  google::protobuf::ArenaOptions options;
  options.start_block_size = 512;
  options.max_block_size = 64 * kKiB;
  return options;
}

absl::Status CheckRoomFor(const wire::Request& request, size_t bytes, const Allowance& memory) {
  const bool large_reply = request.has_read() || request.has_screen() ||
                           request.has_export_recording() || request.has_history() ||
                           request.has_ask_sandbox() || request.has_list_recordings();
  if (large_reply || bytes > kOrdinaryBytes) return memory.CheckRoom(bytes + kMaxFrameBytes);
  return bytes > kSmallBytes ? memory.CheckRoom(bytes) : absl::OkStatus();
}

}  // namespace

ParsedRequest::ParsedRequest(Allowance& memory) : claim_(memory), arena_(GrowingBlocks()) {
  Clear();
}

std::unique_ptr<ParsedRequest> ParsedRequest::Parse(std::string_view frame, Allowance& memory) {
  std::unique_ptr<ParsedRequest> parsed(new ParsedRequest(memory));
  if (!parsed->request_->ParseFromArray(frame.data(), static_cast<int>(frame.size())))
    return nullptr;
  // Long strings keep their bytes outside the arena.
  const size_t bytes = kCallBytes + parsed->arena_.SpaceAllocated() + frame.size();
  parsed->refusal_ = CheckRoomFor(parsed->get(), bytes, memory);
  if (parsed->refusal_.ok()) {
    parsed->claim_.Resize(bytes);
    return parsed;
  }
  const uint64_t id = parsed->get().id();
  parsed->Clear();
  parsed->request_->set_id(id);
  return parsed;
}

bool ParsedRequest::is_huge() const { return arena_.SpaceAllocated() > kOrdinaryBytes; }

void ParsedRequest::Clear() {
  arena_.Reset();
  request_ = google::protobuf::Arena::CreateMessage<wire::Request>(&arena_);
}

void FreeRequest(std::unique_ptr<ParsedRequest> request, Share& share) {
  if (!request || !request->is_huge()) return;
  share.long_work.Run(
      [freed_with_the_job = std::shared_ptr(std::move(request))] { return Worker::Completion(); });
}

}  // namespace ptyd
