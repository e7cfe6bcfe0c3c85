// Each connection has a thread that reads a message, runs it and replies, so a slow command holds up only its sender.
// The main thread accepts connections, and looks round a few times a second for clients that have gone.
#include "shell/server.h"

#include <poll.h>
#include <sys/stat.h>

#include <algorithm>
#include <asio/basic_socket_acceptor.hpp>
#include <asio/generic/stream_protocol.hpp>
#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/local/stream_protocol.hpp>
#include <asio/write.hpp>
#include <filesystem>
#include <list>

#include "api/commands/commands.h"
#include "api/wire/message.h"
#include "lib/base/fail.h"
#include "lib/base/text.h"

namespace docfold::shell {
namespace {

namespace wire = api::wire;
using Protocol = asio::generic::stream_protocol;

constexpr std::chrono::milliseconds round_period(50);
/// Buffers grow by what has arrived, and not by what a header claims. An idle connection keeps little more than this.
constexpr std::size_t read_size = 256 << 10;

/// Clients must not take the descriptors that the store needs. It is 600 under the usual limit of 1,024.
std::size_t connection_limit() {
  constexpr std::size_t most = 600;
  constexpr std::size_t always_open = 14;
  const std::size_t share = descriptor_limit() * 3 / 5;
  return std::clamp(share, always_open + 1, always_open + most) - always_open;
}

void log_line(std::string_view line) { fmt::print(stderr, "{}\n", line); }

class Connection {
 public:
  Connection(Protocol::socket socket, api::Instance& instance, std::uint64_t number)
      : socket_(std::move(socket)),
        context_{
            .instance = instance, .interrupt = Interrupt(cancel_.get_token()), .print = log_line, .client = number},
        thread_([this] { run(); }) {}

  bool is_done() const { return done_; }

  void close() {
    cancel_.request_stop();
    ::shutdown(socket_.native_handle(), SHUT_RDWR);
  }

  // A client may well leave after a write that it wants no reply to, and that write still counts.
  void cancel_if_abandoned() {
    pollfd watched{socket_.native_handle(), POLLRDHUP, 0};
    if (awaited_ && ::poll(&watched, 1, 0) > 0 && awaited_) cancel_.request_stop();
  }

 private:
  void run() {
    try {
      for (;;) answer_next();
    } catch (const asio::system_error&) {
      // The client has gone.
    } catch (const std::exception& error) {
      log_line(fmt::format("closed connection {}: {}", context_.client, error.what()));
    }
    ::shutdown(socket_.native_handle(), SHUT_RDWR);
    context_.instance.sessions.abort_transactions_of(context_.client);
    done_ = true;
  }

  void receive(std::size_t size) {
    while (received_.size() < size) {
      const std::size_t before = received_.size();
      received_.truncate(before + socket_.read_some(asio::buffer(received_.extend(read_size), read_size)));
    }
  }

  void answer_next() {
    receive(start_ + wire::header_size);
    const wire::Header header(received_.data() + start_);
    const std::size_t end = start_ + wire::header_size + header.body_size;
    receive(end);
    const std::string_view body(received_.data() + start_ + wire::header_size, header.body_size);
    awaited_ = wire::wants_reply(header, body);
    run_message(header, body);
    if (awaited_.exchange(false)) asio::write(socket_, asio::buffer(reply_.view()));

    if (reply_.size() > read_size) reply_ = {};
    start_ = end;
    if (end > read_size) {
      received_ = Buffer(received_.view(end));
      start_ = 0;
    }
    if (start_ == received_.size()) {
      received_.clear();
      start_ = 0;
    }
  }

  void run_message(const wire::Header& header, std::string_view body) {
    try {
      Buffer scratch;
      const wire::Request request = wire::parse_request(header, body, scratch);
      wire::write_reply(header, reply_, [&] { api::run_command(context_, request.database, request.command, reply_); });
    } catch (const Error& error) {
      wire::write_refusal(header, reply_, error);
    }
  }

  Protocol::socket socket_;
  std::stop_source cancel_;
  api::Context context_;
  Buffer received_;
  /// Where the next message starts in what has been received.
  std::size_t start_ = 0;
  Buffer reply_;
  std::atomic<bool> awaited_ = false;
  std::atomic<bool> done_ = false;
  std::jthread thread_;
};

class Server {
 public:
  explicit Server(api::Instance& instance) : instance_(instance) {}
  ~Server() {
    if (!socket_path_.empty()) ::unlink(socket_path_.c_str());
    for (Connection& connection : connections_) connection.close();
  }

  /// Each returns the URI.
  std::string listen(std::uint16_t port) {
    asio::ip::tcp::acceptor bound(io_, {asio::ip::address_v4::loopback(), port});
    bound.set_option(asio::ip::tcp::no_delay(true));  // connections inherit it
    const asio::ip::tcp::endpoint endpoint = bound.local_endpoint();
    acceptor_.assign(endpoint.protocol(), bound.release());
    return fmt::format("mongodb://127.0.0.1:{}", endpoint.port());
  }

  std::string listen(const std::string& path) {
    if (path.size() >= sizeof(sockaddr_un::sun_path))
      fail(ErrorCode::BadValue, "{} is too long for the path of a socket; use --socket or --port", path);
    const asio::local::stream_protocol::endpoint endpoint(path);
    remove_if_stale(endpoint);
    acceptor_.open(endpoint.protocol());
    // The socket's file gets this mode, so there is no moment at which others could connect.
    if (::fchmod(acceptor_.native_handle(), S_IRUSR | S_IWUSR) != 0) fail_with_errno("cannot protect " + path);
    acceptor_.bind(endpoint);
    socket_path_ = path;
    acceptor_.listen();
    return "mongodb://" + percent_encode(path);
  }

  void run(const Interrupt& interrupt) {
    const auto keeps_running = asio::make_work_guard(io_);
    while (!interrupt.fired()) {
      if (!accepting_) accept();
      io_.run_for(round_period);
      connections_.remove_if([](const Connection& connection) { return connection.is_done(); });
      for (Connection& connection : connections_) connection.cancel_if_abandoned();
      const auto now = std::chrono::steady_clock::now();
      instance_.cursors.expire(now);
      instance_.sessions.expire(now);
    }
  }

 private:
  /// A server that was killed leaves its socket behind.
  void remove_if_stale(const asio::local::stream_protocol::endpoint& endpoint) {
    asio::error_code refusal;
    asio::local::stream_protocol::socket(io_).connect(endpoint, refusal);
    if (refusal == asio::error::connection_refused && std::filesystem::is_socket(endpoint.path()))
      ::unlink(endpoint.path().c_str());
  }

  // After a failure, such as running out of descriptors, the next round starts it again.
  void accept() {
    accepting_ = true;
    acceptor_.async_accept([this](const asio::error_code& failure, Protocol::socket socket) {
      accepting_ = false;
      if (failure) return;
      try {
        if (connections_.size() >= most_connections_) fail(ErrorCode::Overflow, "the limit is {}", most_connections_);
        connections_.emplace_back(std::move(socket), instance_, ++last_number_);
      } catch (const std::exception& error) {
        log_line(fmt::format("refused a connection: {}", error.what()));
      }
      accept();
    });
  }

  api::Instance& instance_;
  asio::io_context io_;
  asio::basic_socket_acceptor<Protocol> acceptor_{io_};
  std::string socket_path_;
  std::size_t most_connections_ = connection_limit();
  bool accepting_ = false;
  std::uint64_t last_number_ = 0;
  std::list<Connection> connections_;
};

}  // namespace

void serve(api::Instance& instance, const Address& address, const Interrupt& interrupt,
           const std::function<void(const std::string&)>& listening) {
  Server server(instance);
  std::visit(
      [&](const auto& where) {
        try {
          listening(server.listen(where));
        } catch (const asio::system_error& error) {
          fail(ErrorCode::FileNotOpen, "cannot listen on {}: {}", where, error.code().message());
        }
      },
      address);
  server.run(interrupt);
}

}  // namespace docfold::shell
