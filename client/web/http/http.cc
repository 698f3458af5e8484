#include "client/web/http/http.h"

#include <fcntl.h>

#include <exception>
#include <sstream>
#include <utility>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/buffers_to_string.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>
#include <boost/beast/websocket.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace ptyd::web {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace http = beast::http;

using ErrorCode = boost::system::error_code;
using Instant = std::chrono::steady_clock::time_point;
using TcpSocket = asio::ip::tcp::socket;
using ParsedRequest = http::request<http::string_body>;
using RequestParser = http::request_parser<http::string_body>;

constexpr size_t kSocketReadBytes = size_t{64} * 1024;
// A request with its headers and the framing of its chunks.
constexpr size_t kMaxWireBytes = 2 * kMaxBodyBytes;
constexpr size_t kMaxCloseReasonBytes = 123;

Instant FromNow(std::chrono::seconds delay) { return std::chrono::steady_clock::now() + delay; }

// One handler type for every operation, so that each of Beast's templates is instantiated once.
struct Completion {
  void operator()(const ErrorCode& error, size_t bytes = 0) const {
    *result = error;
    if (size != nullptr) *size = bytes;
  }

  std::optional<ErrorCode>* result = nullptr;
  size_t* size = nullptr;
};

// A socket with an event loop of its own, which runs only inside these calls.
class BlockingSocket {
 public:
  explicit BlockingSocket(UniqueFd fd) {
    socket_.assign(asio::ip::tcp::v4(), fd.get());
    std::ignore = fd.Release();
    socket_.set_option(asio::ip::tcp::no_delay(true));
  }

  TcpSocket& socket() { return socket_; }

  // Runs the operation that `start` begins to its end. At the deadline the socket is closed.
  ErrorCode Await(Instant deadline, const std::function<void(Completion)>& start) {
    std::optional<ErrorCode> result;
    start(Completion{&result});
    while (!result.has_value()) {
      if (!socket_.is_open()) {
        io_.run_one();
      } else if (io_.run_one_until(deadline) == 0) {
        Drop();
      }
    }
    return *result;
  }

  ErrorCode Read(beast::flat_buffer& buffer, Instant deadline) {
    size_t size = 0;
    const ErrorCode error = Await(deadline, [&](Completion done) {
      done.size = &size;
      socket_.async_read_some(buffer.prepare(kSocketReadBytes), done);
    });
    buffer.commit(size);
    return error;
  }

  void Write(std::string_view data) {
    const auto start = [&](Completion done) {
      asio::async_write(socket_, asio::buffer(data.data(), data.size()), done);
    };
    if (Await(FromNow(kSendTimeout), start)) Drop();
  }

  void Poll() { io_.poll(); }

  void Wait(int fd, Instant deadline) {
    if (!other_.is_open()) other_.assign(fcntl(fd, F_DUPFD_CLOEXEC, 0));
    if (!std::exchange(watching_other_, true)) {
      other_.async_wait(asio::posix::descriptor_base::wait_read,
                        [this](const ErrorCode& /*error*/) { watching_other_ = false; });
    }
    io_.run_one_until(deadline);
  }

  // Closing a socket with unread input resets it, and the peer would lose our answer.
  void Linger() {
    ErrorCode ignored;
    socket_.shutdown(TcpSocket::shutdown_send, ignored);
    const Instant deadline = FromNow(kCloseTimeout);
    beast::flat_buffer unread;
    while (!Read(unread, deadline)) unread.clear();
  }

  void Drop() {
    ErrorCode ignored;
    socket_.close(ignored);
  }

 private:
  asio::io_context io_{1};
  asio::executor_work_guard<asio::io_context::executor_type> keep_running_{io_.get_executor()};
  TcpSocket socket_{io_};
  asio::posix::stream_descriptor other_{io_};
  bool watching_other_ = false;
};

class EndlessBody : public BodyStream {
 public:
  // The peer has nothing more to say, so whatever comes is its hang-up.
  explicit EndlessBody(BlockingSocket& peer) : peer_(peer) {
    peer.socket().async_wait(TcpSocket::wait_read,
                             [&peer](const ErrorCode& /*error*/) { peer.Drop(); });
  }

  void Send(std::string_view data) override { peer_.Write(data); }
  void Wait(int fd, Instant deadline) override { peer_.Wait(fd, deadline); }
  bool open() const override { return peer_.socket().is_open(); }

 private:
  BlockingSocket& peer_;
};

// Peers refuse a reason that is not whole UTF-8, wherever it was cut.
std::string CloseReason(std::string_view text) {
  std::string reason(text.substr(0, kMaxCloseReasonBytes));
  for (char& c : reason) {
    if (!absl::ascii_isprint(c)) c = '?';
  }
  return reason;
}

// The socket's loop must not run again once this is destroyed.
class BeastWebSocket : public WebSocket {
 public:
  BeastWebSocket(BlockingSocket& peer, const ParsedRequest& request)
      : peer_(peer), stream_(peer.socket()) {
    // Receive applies the limit, so that the peer is told what it is.
    stream_.read_message_max(0);
    stream_.auto_fragment(false);
    Run(kSendTimeout, [&](Completion done) { stream_.async_accept(request, done); });
    if (open_) StartReading();
  }

  void SendText(std::string_view text) override { Send(false, text); }
  void SendBinary(std::string_view data) override { Send(true, data); }
  void Wait(int fd, Instant deadline) override { peer_.Wait(fd, deadline); }
  bool open() const override { return open_; }

  std::optional<Message> Receive() override {
    for (peer_.Poll(); open_ && read_.has_value(); peer_.Poll()) {
      if (read_->failed()) {
        open_ = false;
      } else if (inbox_.size() > kMaxMessageBytes) {
        Close(CloseCode::kTooBig, absl::StrCat("The limit is ", kMaxMessageBytes, " bytes"));
      } else if (stream_.is_message_done()) {
        return TakeMessage();
      } else {
        StartReading();
      }
    }
    return std::nullopt;
  }

  void Close(CloseCode code, std::string_view reason) override {
    const beast::websocket::close_reason frame(static_cast<beast::websocket::close_code>(code),
                                               CloseReason(reason));
    Run(kCloseTimeout, [&](Completion done) { stream_.async_close(frame, done); });
    open_ = false;
  }

 private:
  void Run(std::chrono::seconds timeout, const std::function<void(Completion)>& start) {
    if (open_ && peer_.Await(FromNow(timeout), start)) open_ = false;
  }

  void Send(bool binary, std::string_view data) {
    stream_.binary(binary);
    Run(kSendTimeout, [&](Completion done) {
      stream_.async_write(asio::buffer(data.data(), data.size()), done);
    });
  }

  // A read stays under way during sends too, because that is what answers pings.
  void StartReading() {
    read_.reset();
    stream_.async_read_some(inbox_, kSocketReadBytes, Completion{&read_});
  }

  Message TakeMessage() {
    Message message{stream_.got_binary(), beast::buffers_to_string(inbox_.data())};
    inbox_.clear();
    StartReading();
    return message;
  }

  BlockingSocket& peer_;
  beast::flat_buffer inbox_;
  std::optional<ErrorCode> read_;
  beast::websocket::stream<TcpSocket&, /*deflateSupported=*/false> stream_;
  bool open_ = true;
};

std::string Head(const Response& response, std::optional<size_t> length, bool keep_alive) {
  http::response<http::empty_body> head;
  head.result(response.status);
  for (const auto& [name, value] : response.headers) head.set(name, value);
  if (length && head.result() != http::status::no_content) head.content_length(*length);
  head.keep_alive(keep_alive);
  std::ostringstream text;
  text << head.base();
  return text.str();
}

Request PlainRequest(ParsedRequest& parsed) {
  Request request{.method = std::string(parsed.method_string()),
                  .target = std::string(parsed.target()),
                  .body = std::move(parsed.body()),
                  .wants_websocket = beast::websocket::is_upgrade(parsed)};
  for (const auto& field : parsed) {
    const std::string name = absl::AsciiStrToLower(std::string(field.name_string()));
    const auto [header, first] = request.headers.try_emplace(name);
    absl::StrAppend(&header->second, first ? "" : ", ", std::string(field.value()));
  }
  return request;
}

class BeastExchange : public Exchange {
 public:
  BeastExchange(BlockingSocket& peer, ParsedRequest parsed)
      : peer_(peer), parsed_(std::move(parsed)), request_(PlainRequest(parsed_)) {}

  const Request& request() const override { return request_; }

  void Respond(const Response& response) override {
    reusable_ = parsed_.keep_alive() && !request_.wants_websocket;
    const std::string head = Head(response, response.body.size(), reusable_);
    peer_.Write(parsed_.method() == http::verb::head ? head : head + response.body);
  }

  std::unique_ptr<BodyStream> StartBody(const Response& head) override {
    peer_.Write(Head(head, std::nullopt, /*keep_alive=*/false));
    return std::make_unique<EndlessBody>(peer_);
  }

  std::unique_ptr<WebSocket> Upgrade() override {
    return std::make_unique<BeastWebSocket>(peer_, parsed_);
  }

  bool reusable() const { return reusable_; }

 private:
  BlockingSocket& peer_;
  ParsedRequest parsed_;
  Request request_;
  bool reusable_ = false;
};

Response AnswerToMalformed(const ErrorCode& error) {
  const Headers headers = {{"content-type", "text/plain"}};
  if (error == http::error::body_limit) {
    return {413, headers, absl::StrCat("The body is over the limit of ", kMaxBodyBytes, " bytes")};
  }
  if (error == http::error::header_limit) {
    return {431, headers,
            absl::StrCat("The headers are over the limit of ", kMaxHeaderBytes, " bytes")};
  }
  return {400, headers, "Malformed HTTP request: " + error.message()};
}

// Beast 1.74's own reading loop overlooks both limits, depending on how the bytes arrive.
ErrorCode Parse(BlockingSocket& peer, beast::flat_buffer& buffer, RequestParser& parser) {
  const Instant deadline = FromNow(kRequestTimeout);
  size_t parsed = 0;
  while (true) {
    ErrorCode error = http::error::need_more;
    const bool in_header = !parser.is_header_done();
    const size_t taken = buffer.size() == 0 ? 0 : parser.put(buffer.data(), error);
    buffer.consume(taken);
    parsed += taken;
    if (in_header && parsed > kMaxHeaderBytes) return http::error::header_limit;
    if (parsed + buffer.size() > kMaxWireBytes) return http::error::body_limit;
    if (error == http::error::need_more) error = peer.Read(buffer, deadline);
    if (error || parser.is_done()) return error;
  }
}

std::optional<ParsedRequest> ReadRequest(BlockingSocket& peer, beast::flat_buffer& buffer) {
  RequestParser parser;
  parser.header_limit(kMaxHeaderBytes);
  parser.body_limit(kMaxBodyBytes);
  const ErrorCode error = Parse(peer, buffer, parser);
  if (!error) return parser.release();
  if (parser.got_some()) {
    const Response refusal = AnswerToMalformed(error);
    peer.Write(Head(refusal, refusal.body.size(), /*keep_alive=*/false) + refusal.body);
    peer.Linger();
  }
  return std::nullopt;
}

}  // namespace

absl::Status ServeHttp(UniqueFd socket, const Handler& handler) try {
  BlockingSocket peer(std::move(socket));
  beast::flat_buffer buffer;
  while (std::optional<ParsedRequest> parsed = ReadRequest(peer, buffer)) {
    BeastExchange exchange(peer, *std::move(parsed));
    handler(exchange);
    if (!exchange.reusable()) break;
  }
  return absl::OkStatus();
} catch (const std::exception& error) {
  // Asio throws when it cannot get a descriptor or memory.
  return absl::ResourceExhaustedError(error.what());
}

}  // namespace ptyd::web
