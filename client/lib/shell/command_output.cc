#include "client/lib/shell/command_output.h"

#include <algorithm>
#include <utility>

namespace ptyd::client {
namespace {

constexpr size_t kMaxRecalledOutputBytes = size_t{32} << 10;

uint64_t NewlinesIn(std::string_view bytes) {
  return static_cast<uint64_t>(std::ranges::count(bytes, '\n'));
}

}  // namespace

CommandOutput::CommandOutput(const ShellCommand& command, TerminalSize size,
                             const ExecOptions& options)
    : options_(options),
      size_(size),
      cursor_(command.cursor),
      newlines_(command.newlines),
      kept_(options.max_text_bytes) {}

void CommandOutput::Skip(std::string_view bytes) {
  cursor_ += bytes.size();
  newlines_ += NewlinesIn(bytes);
}

absl::Status CommandOutput::Add(std::string_view bytes) {
  if (cursor_ < options_.since) {
    const std::string_view old = bytes.substr(0, options_.since - cursor_);
    Skip(old);
    recalled_ += old;
    recalled_.erase(0, recalled_.size() - std::min(recalled_.size(), kMaxRecalledOutputBytes));
    bytes.remove_prefix(old.size());
  }
  if (bytes.empty()) return absl::OkStatus();
  if (!text_) StartText();
  Skip(bytes);
  text_->Feed(bytes);
  if (options_.live_sink) text_->HandOverFinished();
  return FlushToSink();
}

void CommandOutput::StartText() {
  start_cursor_ = start_cursor_.value_or(cursor_);
  first_line_ = newlines_ + 1;
  newlines_before_text_ = newlines_ - NewlinesIn(recalled_);
  text_.emplace(static_cast<int>(size_.cols), static_cast<int>(size_.rows),
                [this](uint64_t number, std::string_view text) { OnLine(number, text); });
  if (!recalled_.empty()) text_->Recall(recalled_);
}

void CommandOutput::AddGap(const Gap& gap, uint64_t newlines) {
  cursor_ = gap.to;
  newlines_ = std::max(newlines, newlines_);
  recalled_.clear();
  if (gap.to < options_.since || (gap.to == options_.since && !gap.unknown_size)) return;
  gaps_.push_back({std::max(gap.from, options_.since), gap.to, gap.unknown_size});
  start_cursor_ = start_cursor_.value_or(gaps_.back().from);
  if (!text_) StartText();
  text_->Jump(newlines_ - newlines_before_text_);
}

void CommandOutput::Resize(TerminalSize size) {
  size_ = size;
  if (text_) text_->Resize(static_cast<int>(size.cols), static_cast<int>(size.rows));
}

void CommandOutput::OnLine(uint64_t number, std::string_view text) {
  last_line_ = newlines_before_text_ + number;
  kept_.Add(last_line_, text);
  if (options_.sink) for_sink_.append(text).push_back('\n');
}

absl::Status CommandOutput::FlushToSink() {
  return for_sink_.empty() ? absl::OkStatus() : options_.sink(std::exchange(for_sink_, {}));
}

absl::Status CommandOutput::Conclude(bool whole, ExecResult& result) {
  if (text_) whole ? text_->Finish() : text_->HandOverShowing();
  result.open_line = last_line_ > newlines_;
  result.start_cursor = start_cursor_.value_or(cursor_);
  result.text = {.gaps = std::move(gaps_),
                 .first_line = text_ ? first_line_ : newlines_ + 1,
                 .total_lines = std::max(last_line_, newlines_),
                 .cursor = cursor_ - (text_ ? text_->pending() : 0)};
  kept_.MoveInto(result.text);
  if (result.open_line && !for_sink_.empty()) for_sink_.pop_back();
  return FlushToSink();
}

}  // namespace ptyd::client
