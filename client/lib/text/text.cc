#include "ptyd/text.h"

#include "client/lib/text/line_selector.h"
#include "client/lib/text/text_feed.h"

namespace ptyd {
namespace {

using client::LineSelector;
using client::TextFeed;

terminal::CleanText::LineSink Into(LineSelector& selector) {
  return [&selector](uint64_t number, std::string_view text) { selector.Add(number, text); };
}

absl::StatusOr<Text> TakeText(TextFeed& feed, LineSelector& selector) {
  Text text = feed.TakeSummary();
  PTYD_RETURN_IF_ERROR(selector.MoveInto(text));
  return text;
}

}  // namespace

absl::StatusOr<Text> ReadText(Client& client, std::string_view session,
                              const ReadOptions& options) {
  PTYD_ASSIGN_OR_RETURN(LineSelector selector, LineSelector::Create(options));
  PTYD_ASSIGN_OR_RETURN(const SessionInfo info, client.StatusForReading(session));
  TextFeed feed(client, info, options.since, Into(selector), options.streams);
  PTYD_RETURN_IF_ERROR(feed.CatchUp());
  feed.text().HandOverShowing();
  return TakeText(feed, selector);
}

absl::Status FollowText(Client& client, std::string_view session, const ReadOptions& options,
                        const std::function<absl::Status(const Text&)>& sink) {
  PTYD_ASSIGN_OR_RETURN(LineSelector selector, LineSelector::Create(options));
  PTYD_ASSIGN_OR_RETURN(const SessionInfo info, client.StatusForReading(session));
  TextFeed feed(client, info, options.since, Into(selector), options.streams);
  PTYD_RETURN_IF_ERROR(feed.CatchUp());
  PTYD_ASSIGN_OR_RETURN(Stream stream, feed.Watch(/*activity=*/false));
  while (true) {
    feed.text().HandOverFinished();
    PTYD_ASSIGN_OR_RETURN(const Text text, TakeText(feed, selector));
    if (!text.lines.empty() || !text.gaps.empty()) PTYD_RETURN_IF_ERROR(sink(text));
    if (text.exited || selector.limit_reached()) return absl::OkStatus();
    PTYD_ASSIGN_OR_RETURN(const std::optional<Event> event, stream.Next());
    if (event) PTYD_RETURN_IF_ERROR(feed.Take(*event));
  }
}

absl::Status CheckPattern(std::string_view pattern) {
  return client::Pattern::Compile(pattern, /*ignore_case=*/false).status();
}

}  // namespace ptyd
