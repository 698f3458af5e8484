#include "ptyd/text.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "client/lib/text/line_selector.h"
#include "client/lib/text/text_feed.h"
#include "proto/limits.h"

namespace ptyd {
namespace {

using client::LineSelector;
using client::TextFeed;

using TextSink = std::function<absl::Status(const Text&)>;

// Each try for a tail goes back this many times as far as the one before.
constexpr uint64_t kTailStride = 8;

// A feed, and the selection of its lines.
class Reading {
 public:
  // It has read up to where the output ends now, or has reached the limit. If there is a `sink`, it
  // has had the parts that were certain on the way, and gets later ones in the same way.
  static absl::StatusOr<std::unique_ptr<Reading>> Start(Client& client, const SessionInfo& session,
                                                        const ReadOptions& options,
                                                        const TextSink& sink) {
    PTYD_ASSIGN_OR_RETURN(const LineSelector selector, LineSelector::Create(options));
    uint64_t back = std::max<uint64_t>(session.cursor - session.first_cursor, kDefaultRingBytes);
    for (;; back *= kTailStride) {
      const uint64_t recent = session.cursor - std::min(session.cursor, back);
      const bool tries_recent = session.recorded && options.tail && recent > options.since &&
                                options.streams == Streams::kBoth;
      auto reading = std::make_unique<Reading>(
          client, session, tries_recent ? recent : options.since, options.streams, selector);
      if (sink) reading->SendPartsTo(sink);
      PTYD_RETURN_IF_ERROR(reading->UnlessAtLimit(reading->feed.CatchUp()));
      if (!tries_recent || reading->selector_.tail_is_full()) return reading;
    }
  }

  Reading(Client& client, const SessionInfo& session, uint64_t since, Streams streams,
          LineSelector selector)
      : feed(
            client, session, since,
            [this](uint64_t number, std::string_view text) { selector_.Add(number, text); },
            streams),
        selector_(std::move(selector)) {}

  absl::StatusOr<Text> Take() {
    Text text = feed.TakeSummary();
    PTYD_RETURN_IF_ERROR(selector_.MoveInto(text));
    return text;
  }

  // Reaching the limit ends the feed's work as an error would.
  absl::Status UnlessAtLimit(const absl::Status& fed) const {
    return stopped_ ? absl::OkStatus() : fed;
  }
  bool limit_reached() const { return selector_.limit_reached(); }

  TextFeed feed;

 private:
  void SendPartsTo(const TextSink& sink) {
    feed.set_between_chunks([this, &sink]() -> absl::Status {
      if (selector_.keeps_tail()) return absl::OkStatus();
      PTYD_ASSIGN_OR_RETURN(const Text part, Take());
      if (!part.lines.empty() || !part.gaps.empty()) PTYD_RETURN_IF_ERROR(sink(part));
      stopped_ = limit_reached();
      return stopped_ ? absl::CancelledError() : absl::OkStatus();
    });
  }

  LineSelector selector_;
  bool stopped_ = false;
};

}  // namespace

absl::StatusOr<Text> ReadText(Client& client, std::string_view session,
                              const ReadOptions& options) {
  PTYD_RETURN_IF_ERROR(CheckPattern(options.pattern));
  PTYD_ASSIGN_OR_RETURN(const SessionInfo info, client.StatusOrRecorded(session));
  PTYD_ASSIGN_OR_RETURN(const auto reading, Reading::Start(client, info, options, nullptr));
  reading->feed.text().HandOverShowing();
  return reading->Take();
}

absl::Status ReadTextInParts(Client& client, const SessionInfo& session, const ReadOptions& options,
                             const TextSink& sink) {
  PTYD_ASSIGN_OR_RETURN(const auto reading, Reading::Start(client, session, options, sink));
  reading->feed.text().HandOverShowing();
  PTYD_ASSIGN_OR_RETURN(const Text last, reading->Take());
  return sink(last);
}

absl::Status FollowText(Client& client, std::string_view session, const ReadOptions& options,
                        const TextSink& sink) {
  PTYD_RETURN_IF_ERROR(CheckPattern(options.pattern));
  PTYD_ASSIGN_OR_RETURN(const SessionInfo info, client.StatusOrRecorded(session));
  PTYD_ASSIGN_OR_RETURN(const auto reading, Reading::Start(client, info, options, sink));
  TextFeed& feed = reading->feed;
  std::optional<Stream> stream;
  if (!feed.exited() && !reading->limit_reached()) {
    PTYD_ASSIGN_OR_RETURN(stream, feed.Watch(/*activity=*/false));
  }
  while (true) {
    feed.text().HandOverFinished();
    PTYD_ASSIGN_OR_RETURN(const Text text, reading->Take());
    if (!text.lines.empty() || !text.gaps.empty()) PTYD_RETURN_IF_ERROR(sink(text));
    if (!stream || text.exited || reading->limit_reached()) return absl::OkStatus();
    PTYD_ASSIGN_OR_RETURN(const std::optional<Event> event, stream->Next());
    if (event) PTYD_RETURN_IF_ERROR(reading->UnlessAtLimit(feed.Take(*event)));
  }
}

absl::Status CheckPattern(std::string_view pattern) {
  return client::Pattern::Compile(pattern, /*ignore_case=*/false).status();
}

}  // namespace ptyd
