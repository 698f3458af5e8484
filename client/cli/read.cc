#include "client/cli/commands.h"
#include "client/cli/print.h"

namespace ptyd::cli {
namespace {

class ReadCommand final : public Command {
 public:
  void Declare(Options& options) override {
    options.Argument("ID", session_);
    options.Flag("--raw", raw_, "The exact bytes");
    options.Value("--since", "CURSOR", since_, "Start at this byte of the output");
    options.Flag("-f,--follow", follow_, "Go on until the session ends");
    options.Example("ptyctl read --follow build", "Watch a build");
  }

  absl::StatusOr<int> Run(const Globals& globals) override {
    PTYD_ASSIGN_OR_RETURN(Client client, Client::Connect(globals.connect));
    PTYD_RETURN_IF_ERROR(follow_ ? FollowRaw(client) : PrintRaw(client));
    return 0;
  }

 private:
  // Up to where the output ended at the start, however fast it grows.
  absl::Status PrintRaw(Client& client) const {
    uint64_t cursor = since_.value_or(0);
    uint64_t end = UINT64_MAX;
    do {
      PTYD_ASSIGN_OR_RETURN(const Chunk chunk, client.Read(session_, cursor));
      if (chunk.gap) WarnOfGap(*chunk.gap);
      PTYD_RETURN_IF_ERROR(Print(chunk.data));
      cursor = chunk.next_cursor();
      end = std::min(end, chunk.end_cursor);
    } while (cursor < end);
    return absl::OkStatus();
  }

  absl::Status FollowRaw(Client& client) const {
    PTYD_ASSIGN_OR_RETURN(Stream stream, client.Watch(session_, {.since = since_.value_or(0)}));
    while (true) {
      PTYD_ASSIGN_OR_RETURN(const std::optional<Event> event, stream.Next());
      if (!event || std::holds_alternative<event::Ended>(*event)) return absl::OkStatus();
      if (const auto* gap = std::get_if<Gap>(&*event)) WarnOfGap(*gap);
      if (const auto* output = std::get_if<event::Output>(&*event)) {
        PTYD_RETURN_IF_ERROR(Print(output->data));
      }
    }
  }

  std::string session_;
  bool raw_ = false;
  bool follow_ = false;
  std::optional<uint64_t> since_;
};

}  // namespace

std::unique_ptr<Command> MakeReadCommand() { return std::make_unique<ReadCommand>(); }

}  // namespace ptyd::cli
