#include "client/lib/text/text_feed.h"

#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "proto/errors.h"
#include "proto/limits.h"

namespace ptyd::client {
namespace {

// This much of the output before a cursor is nearly always enough to give the screen at it.
constexpr uint64_t kRecalledBytes = uint64_t{32} << 10;

}  // namespace

absl::StatusOr<std::optional<Pattern>> Pattern::Compile(std::string_view pattern,
                                                        bool ignore_case) {
  if (pattern.empty()) return std::nullopt;
  RE2::Options options(RE2::Quiet);
  options.set_case_sensitive(!ignore_case);
  auto compiled = std::make_shared<const RE2>("(?m)" + std::string(pattern), options);
  if (compiled->ok()) return Pattern(std::move(compiled));
  // The message quotes the pattern, so it is taken from the one that the caller wrote.
  const RE2 as_written(std::string(pattern), options);
  const std::string& why = as_written.ok() ? compiled->error() : as_written.error();
  return MakeError(wire::Error::BAD_REQUEST, "invalid pattern (RE2): " + why);
}

bool Pattern::Matches(std::string_view text) const {
  return RE2::PartialMatch({text.data(), text.size()}, *compiled_);
}

std::optional<std::string_view> Pattern::Find(std::string_view text) const {
  re2::StringPiece match;
  if (!compiled_->Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED, &match, 1)) {
    return std::nullopt;
  }
  return std::string_view(match.data(), match.size());
}

TextFeed::TextFeed(Client& client, const SessionInfo& session, uint64_t since,
                   terminal::CleanText::LineSink sink, Streams streams)
    : client_(client),
      session_(session.id),
      streams_(streams),
      cursor_(since),
      text_(static_cast<int>(session.size.cols), static_cast<int>(session.size.rows),
            std::move(sink)) {}

absl::Status TextFeed::CatchUp() {
  uint64_t end = UINT64_MAX;
  do {
    PTYD_ASSIGN_OR_RETURN(const Chunk chunk, client_.Read(session_, cursor_));
    if (!first_line_ && !chunk.gap && cursor_ > 0) PTYD_RETURN_IF_ERROR(RecallBefore(chunk));
    TakeChunk(chunk);
    end = std::min(end, chunk.end_cursor);
    if (cursor_ < end && between_chunks_) PTYD_RETURN_IF_ERROR(between_chunks_());
  } while (cursor_ < end);
  return absl::OkStatus();
}

absl::Status TextFeed::RecallBefore(const Chunk& first) {
  const uint64_t cursor = first.cursor;
  const auto bytes = static_cast<uint32_t>(std::min(cursor, kRecalledBytes));
  PTYD_ASSIGN_OR_RETURN(const Chunk chunk, client_.Read(session_, cursor - bytes, bytes));
  // By now the ring may have dropped more than was asked for.
  if (chunk.cursor > 0) JumpTo(chunk, std::min(chunk.newlines_before, first.newlines_before));
  Play(chunk, cursor, &terminal::CleanText::Recall);
  return absl::OkStatus();
}

void TextFeed::JumpTo(const Chunk& chunk, uint64_t newlines_before) {
  if (!chunk.sizes.empty()) Resize(chunk.sizes.front().size);
  text_.Jump(newlines_before);
}

// A shell's line editing and a progress display make sense only at the size that they were for.
void TextFeed::Play(const Chunk& chunk, uint64_t end,
                    void (terminal::CleanText::*take)(std::string_view)) {
  if (!chunk.parts.empty() || streams_ == Streams::kStandardError) {
    return (text_.*take)(BytesOf(chunk, streams_, end));
  }
  uint64_t at = chunk.cursor;
  const auto play_to = [&](uint64_t cursor) {
    const uint64_t to = std::clamp(cursor, at, chunk.next_cursor());
    if (to > at) (text_.*take)(std::string_view(chunk.data).substr(at - chunk.cursor, to - at));
    at = to;
  };
  for (const SizeChange& change : chunk.sizes) {
    if (change.cursor > end) break;
    play_to(change.cursor);
    Resize(change.size);
  }
  play_to(end);
}

void TextFeed::Resize(TerminalSize size) {
  text_.Resize(static_cast<int>(std::clamp<uint32_t>(size.cols, 1, kMaxCols)),
               static_cast<int>(std::clamp<uint32_t>(size.rows, 1, kMaxRows)));
}

void TextFeed::TakeChunk(const Chunk& chunk) {
  if (chunk.gap) {
    gaps_.push_back(*chunk.gap);
    JumpTo(chunk, chunk.newlines_before);
  }
  first_line_ = first_line_.value_or(chunk.newlines_before + 1);
  Play(chunk, chunk.next_cursor(), &terminal::CleanText::Feed);
  cursor_ = chunk.next_cursor();
  if (chunk.exited && cursor_ == chunk.end_cursor) Finish();
}

absl::StatusOr<Stream> TextFeed::Watch(bool activity) const {
  return client_.Watch(session_, {.since = cursor_, .activity = activity});
}

absl::Status TextFeed::Take(const Event& event) {
  if (exited_) return absl::OkStatus();
  // Only a read tells how many lines a gap held. The stream may then be behind.
  if (const auto* gap = std::get_if<Gap>(&event); gap && gap->to >= cursor_) return CatchUp();
  const auto* output = std::get_if<event::Output>(&event);
  if (output != nullptr && output->next_cursor() > cursor_) {
    const size_t seen = cursor_ - std::min(cursor_, output->cursor);
    if (Includes(streams_, output->standard_error)) {
      text_.Feed(std::string_view(output->data).substr(seen));
    }
    cursor_ = output->next_cursor();
  }
  if (const auto* resized = std::get_if<event::Resized>(&event)) Resize(resized->size);
  if (std::holds_alternative<event::Ended>(event)) Finish();
  return absl::OkStatus();
}

void TextFeed::Finish() {
  text_.Finish();
  exited_ = true;
}

Text TextFeed::TakeSummary() {
  return {.gaps = std::exchange(gaps_, {}),
          .first_line = first_line_.value_or(1),
          .total_lines = text_.line_count(),
          .cursor = cursor_ - text_.pending(),
          .exited = exited_};
}

}  // namespace ptyd::client
