#include "client/lib/text/text_feed.h"

#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "proto/errors.h"

namespace ptyd::client {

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
                   terminal::CleanText::LineSink sink)
    : client_(client),
      session_(session.id),
      cursor_(since),
      text_([this, sink = std::move(sink)](uint64_t number, std::string_view text) {
        last_line_ = number;
        sink(number, text);
      }) {
  text_.set_columns(session.size.cols);
}

absl::Status TextFeed::CatchUp() {
  const uint64_t start = cursor_;
  uint64_t end = UINT64_MAX;
  do {
    PTYD_ASSIGN_OR_RETURN(const Chunk chunk, client_.Read(session_, cursor_));
    TakeChunk(chunk);
    end = std::min(end, chunk.end_cursor);
  } while (cursor_ < end);
  const bool saw_text = last_line_ > 0 || !text_.Unfinished().empty();
  return saw_text || start == 0 || !gaps_.empty() ? absl::OkStatus() : CountLineBefore(start);
}

// A prompt that ends at `cursor` is a line of the session, though none of it was asked for.
absl::Status TextFeed::CountLineBefore(uint64_t cursor) {
  constexpr uint64_t kLookBack = 4096;
  const auto bytes = static_cast<uint32_t>(std::min(cursor, kLookBack));
  PTYD_ASSIGN_OR_RETURN(const Chunk chunk, client_.Read(session_, cursor - bytes, bytes));
  terminal::CleanText before([](uint64_t /*number*/, std::string_view /*text*/) {});
  before.Feed(chunk.data);
  if (!before.Unfinished().empty()) last_line_ = text_.unfinished_number();
  return absl::OkStatus();
}

void TextFeed::TakeChunk(const Chunk& chunk) {
  if (chunk.gap) gaps_.push_back(*chunk.gap);
  if (chunk.gap || !first_line_) {
    text_.Jump(chunk.newlines_before, /*from_start=*/chunk.cursor == 0);
    first_line_ = first_line_.value_or(chunk.newlines_before + 1);
  }
  text_.Feed(chunk.data);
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
    text_.Feed(std::string_view(output->data).substr(cursor_ - std::min(cursor_, output->cursor)));
    cursor_ = output->next_cursor();
  }
  if (const auto* resized = std::get_if<event::Resized>(&event)) {
    text_.set_columns(resized->size.cols);
  }
  if (std::holds_alternative<event::Ended>(event)) Finish();
  return absl::OkStatus();
}

void TextFeed::Finish() {
  text_.Finish();
  exited_ = true;
}

Text TextFeed::TakeSummary() {
  const Line last = Unfinished();
  return {.gaps = std::exchange(gaps_, {}),
          .first_line = first_line_.value_or(1),
          .total_lines = std::max(last_line_, last.text.empty() ? last.number - 1 : last.number),
          .cursor = cursor_ - text_.pending(),
          .exited = exited_};
}

}  // namespace ptyd::client
