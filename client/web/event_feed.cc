#include "client/web/event_feed.h"

#include "absl/strings/str_cat.h"

namespace ptyd::web {

absl::Status FeedEvents(Call& call, Client& client, const WatchListOptions& options,
                        const std::string& heartbeat, const EventTranslator& translate) {
  PTYD_ASSIGN_OR_RETURN(Stream changes, client.WatchList(options));
  call.response_headers["content-type"] = "text/event-stream";
  const std::unique_ptr<BodyStream> body = call.exchange.StartBody({kOk, call.response_headers});
  const auto send = [&](const std::string& json) {
    body->Send(absl::StrCat("data: ", json, "\n\n"));
  };
  for (Deadline beat = After(kHeartbeatInterval); body->open();) {
    const absl::StatusOr<std::optional<Event>> event = changes.Next(kNoWait);
    if (!event.ok()) break;
    if (const std::optional<Event>& change = *event) {
      for (const std::string& json : translate(*change)) send(json);
    } else {
      body->Wait(changes.fd(), beat);
    }
    if (beat <= std::chrono::steady_clock::now()) {
      send(heartbeat);
      beat = After(kHeartbeatInterval);
    }
  }
  return absl::OkStatus();
}

}  // namespace ptyd::web
